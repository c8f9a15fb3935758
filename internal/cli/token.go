package cli

import (
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/admin"
	"github.com/deskrig/deskrig/internal/tools/workbench"

	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

func tokenCommand(a *app) *cobra.Command {
	return group("token", "Give clients of the loopback ports their own tokens", tokenAddCommand(a), tokenListCommand(a), &cobra.Command{
		Use:   "revoke NAME",
		Short: "Remove a token and end its connections",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := admin.RevokeToken.Call(cmd.Context(), a.tools(), admin.TokenName{Name: args[0]}); err != nil {
				return err
			}
			uses, _ := workbench.TokenUses.Call(cmd.Context(), a.tools(), tool.None{}) // an older daemon cannot tell
			for _, s := range uses.Running[args[0]] {
				fmt.Fprintf(os.Stderr, "It started %s, which is still running: %q\n", s.ID, cmp.Or(s.Command, s.Shell))
			}
			if len(uses.Running[args[0]]) > 0 {
				fmt.Fprintln(os.Stderr, "End those on the page, or with `deskrig call session_close`.")
			}
			return nil
		},
	})
}

func tokenAddCommand(a *app) *cobra.Command {
	var in admin.TokenInput
	cmd := &cobra.Command{
		Use:   "add NAME",
		Short: "Make a token and print it, this once",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			in.Name = args[0]
			added, err := admin.AddToken.Call(cmd.Context(), a.tools(), in)
			if err != nil {
				return err
			}
			fmt.Println(added.Token)
			return nil
		},
	}
	cmd.Flags().StringVar(&in.Dir, "dir", "", "the client's folder (default: this one)")
	cmd.Flags().StringSliceVar(&in.Tools, "tools", nil, `exactly these toolsets or tools; also "default" and "all"`)
	cmd.Flags().StringVar(&in.Mode, "mode", "", "read_only, standard, strict or trusted (default: the config's)")
	return cmd
}

func tokenListCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the tokens",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			listed, err := admin.ListTokens.Call(cmd.Context(), a.tools(), tool.None{})
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(listed)
			}
			rows := [][]string{{"NAME", "TOOLS", "MODE", "FOLDER", "MADE"}}
			for _, t := range listed.Tokens {
				rows = append(rows, []string{t.Name, cmp.Or(strings.Join(t.Tools, ","), "default"), cmp.Or(t.Mode, "-"), t.Dir, t.Created.Local().Format(time.DateOnly)})
			}
			return printTable(rows...)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
