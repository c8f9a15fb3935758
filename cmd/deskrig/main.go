// Deskrig hands a person's desktop workbench to AI agents over MCP.
package main

import (
	"fmt"
	"os"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/cli"
	"github.com/deskrig/deskrig/internal/files/documents"
	"github.com/deskrig/deskrig/internal/guard/sandbox"
	"github.com/deskrig/deskrig/internal/terminal/keeper"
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
	if len(os.Args) == 2 && os.Args[1] == keeper.Command {
		// Whoever can talk to the keeper can run anything, so a sandboxed process must not.
		err := keeper.Serve(os.Getenv("DESKRIG_HOME"), func(pid int) bool { return !sandbox.Holds(pid) })
		if err != nil {
			fmt.Fprintln(os.Stderr, "deskrig:", err)
			os.Exit(1)
		}
		return
	}
	os.Exit(cli.Main(os.Args[1:]))
}
