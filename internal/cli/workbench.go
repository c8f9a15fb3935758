package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/deskrig/deskrig/internal/tools/workbench"
)

func workbenchCommands(a *app) []*cobra.Command {
	return []*cobra.Command{openCommand(a), agentCommand(a), hookCommand(a)}
}

func openCommand(a *app) *cobra.Command {
	var in workbench.OpenInput
	cmd := &cobra.Command{
		Use:   "open",
		Short: "Open the workbench page: every terminal, agent and service",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			page, err := workbench.OpenPage.Call(cmd.Context(), a.tools(), in)
			if err != nil {
				return err
			}
			if in.Print {
				fmt.Println(page.URL)
				return nil
			}
			if !in.Phone {
				if err := browse(a.claim.Env, page.URL); err != nil {
					fmt.Fprintf(os.Stderr, "No browser was opened: %v\n", err)
				}
			}
			fmt.Fprintln(os.Stderr, "This address opens the workbench once, within ten minutes:")
			fmt.Println(page.URL)
			printQR(page.QR)
			return nil
		},
	}
	cmd.Flags().BoolVar(&in.Print, "print", false, "only print the one-time address")
	cmd.Flags().BoolVar(&in.Phone, "phone", false, "print an address under [http] public_url, and its QR code")
	return cmd
}

// printQR draws two rows of squares a line. On a terminal it sets black on white, since
// not every camera reads a code whose colours a dark theme has turned round.
func printQR(rows []string) {
	var colours, reset string
	if term.IsTerminal(int(os.Stdout.Fd())) {
		colours, reset = "\x1b[38;5;16;48;5;231m", "\x1b[m"
	}
	blocks := map[string]string{"  ": " ", "# ": "▀", " #": "▄", "##": "█"}
	for pair := range slices.Chunk(rows, 2) {
		upper, lower := pair[0], pair[len(pair)-1] // a last row that is alone is margin
		var line strings.Builder
		for x := range len(upper) {
			line.WriteString(blocks[upper[x:x+1]+lower[x:x+1]])
		}
		fmt.Println(colours + line.String() + reset)
	}
}
