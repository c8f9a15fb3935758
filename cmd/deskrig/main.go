// Deskrig hands a person's desktop workbench to AI agents over MCP.
package main

import (
	"os"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/cli"
	"github.com/deskrig/deskrig/internal/files/documents"
)

func main() {
	// The daemon starts this program again to read documents.
	if len(os.Args) == 2 && os.Args[1] == documents.WorkerCommand {
		home, err := config.FindHome()
		if err != nil {
			os.Exit(1)
		}
		documents.Serve(home.Path("cache", "pdf"))
		return
	}
	os.Exit(cli.Main(os.Args[1:]))
}
