package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/deskrig/deskrig/internal/tools/workbench"
)

func workbenchCommands(a *app) []*cobra.Command {
	return []*cobra.Command{openCommand(a), agentCommand(a), hookCommand(a)}
}

func openCommand(a *app) *cobra.Command {
	var printOnly bool
	cmd := &cobra.Command{
		Use:   "open",
		Short: "Open the workbench page: every terminal, agent and service",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			page, err := workbench.OpenPage.Call(cmd.Context(), a.tools(), workbench.OpenInput{Print: printOnly})
			if err != nil {
				return err
			}
			if !printOnly {
				if err := browse(a.claim.Env, page.URL); err != nil {
					fmt.Fprintf(os.Stderr, "No browser was opened: %v\n", err)
				}
				fmt.Fprintln(os.Stderr, "This address opens the workbench once, within ten minutes:")
			}
			fmt.Println(page.URL)
			return nil
		},
	}
	cmd.Flags().BoolVar(&printOnly, "print", false, "only print the one-time address")
	return cmd
}
