package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"github.com/deskrig/deskrig/internal/tools/guard"
)

func guardCommands(a *app) []*cobra.Command {
	policy := group("policy", "Ask what the policy would say", policyCheckCommand(a))
	return []*cobra.Command{approveCommand(a), auditCommand(a), statsCommand(a), policy}
}

func policyCheckCommand(a *app) *cobra.Command {
	var shell, client string
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "check COMMAND",
		Short:   "Print allow, ask or deny, and why, without running anything",
		Long:    "Print the verdict on a command in this folder: allow, ask or deny, and then the reasons.\nOne argument is shell text; several are the words of one command.",
		Example: "  deskrig policy check 'git clean -fdx'\n  deskrig policy check --client writer git push",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			// Flags end at the command, whose own flags follow it. Ours may
			// still follow shell text, which has no words after it.
			if strings.Contains(args[0], " ") || (len(args) == 2 && args[1] == "--json") {
				if err := cmd.Flags().Parse(args[1:]); err != nil {
					return err
				}
				args = append(args[:1:1], cmd.Flags().Args()...)
			}
			text := args[0]
			if len(args) > 1 {
				text = ""
				for _, word := range args {
					quoted, err := syntax.Quote(word, syntax.LangBash)
					if err != nil {
						return err
					}
					text += quoted + " "
				}
			}
			if client != "" {
				a.claim.Client = client
			}
			check, err := guard.PolicyCheck.Call(cmd.Context(), a.tools(), guard.CheckInput{Command: text, Shell: shell})
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(check)
			}
			rows := [][]string{{string(check.Verdict)}}
			for _, reason := range check.Reasons {
				rows = append(rows, []string{reason})
			}
			return printTable(rows...)
		},
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVar(&shell, "shell", "", "the shell that would read it (default bash, or PowerShell on Windows)")
	cmd.Flags().StringVar(&client, "client", "", "judge as for this [clients.NAME]")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
