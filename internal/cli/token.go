package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/deskrig/deskrig/internal/guard/token"
)

func tokenCommand(a *app) *cobra.Command {
	return group("token", "Give clients of the loopback ports their own tokens", tokenAddCommand(a), tokenListCommand(a), &cobra.Command{
		Use:   "revoke NAME",
		Short: "Remove a token and end its connections",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, err := a.call(cmd.Context(), "token_revoke", map[string]string{"name": args[0]}, nil)
			return err
		},
	})
}

func tokenAddCommand(a *app) *cobra.Command {
	var in struct {
		Name  string   `json:"name"`
		Dir   string   `json:"dir,omitempty"`
		Tools []string `json:"tools,omitempty"`
		Mode  string   `json:"mode,omitempty"`
	}
	cmd := &cobra.Command{
		Use:   "add NAME",
		Short: "Make a token and print it, this once",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			in.Name = args[0]
			var added struct {
				Token string `json:"token"`
			}
			if _, err := a.call(cmd.Context(), "token_add", in, &added); err != nil {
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
			var listed struct {
				Tokens []token.Token `json:"tokens"`
			}
			if _, err := a.call(cmd.Context(), "token_list", nil, &listed); err != nil {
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
