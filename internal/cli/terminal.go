package cli

import (
	"github.com/deskrig/deskrig/internal/base/config"
	terminaltools "github.com/deskrig/deskrig/internal/tools/terminal"

	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/deskrig/deskrig/internal/terminal"
)

func terminalCommands(a *app) []*cobra.Command {
	return []*cobra.Command{runCommand(a), lsCommand(a), attachCommand(a)}
}

func target(id string) terminaltools.Target { return terminaltools.Target{SessionID: id} }

func (a *app) sessions(ctx context.Context) (*terminaltools.Listing, error) {
	return terminaltools.List.Call(ctx, a.tools(), terminaltools.ListInput{All: true, Hosts: []string{config.ThisHost, "*"}})
}

func (a *app) closeSession(ctx context.Context, id string) error {
	_, err := terminaltools.Close.Call(ctx, a.tools(), terminaltools.CloseInput{Target: target(id)})
	return err
}

func lsCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "ls",
		Short: "List the sessions and services of every project",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			listed, err := a.sessions(cmd.Context())
			for _, host := range slices.Sorted(maps.Keys(listed.Unreachable)) {
				fmt.Fprintf(os.Stderr, "deskrig: the sessions of %s are missing: %s\n", host, listed.Unreachable[host])
			}
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(listed)
			case len(listed.Sessions) == 0:
				fmt.Println("There are no sessions.")
				return nil
			}
			rows := [][]string{{"ID", "NAME", "KIND", "STATUS", "CLIENT", "FOLDER", "COMMAND"}}
			for _, s := range listed.Sessions {
				rows = append(rows, []string{s.ID, cmp.Or(s.Name, "-"), string(s.Kind), describeStatus(&s.Info), s.Client, s.Dir, fmt.Sprintf("%.60s", s.Command)})
			}
			return printTable(rows...)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func describeStatus(s *terminal.Info) string {
	status := string(s.Status)
	if s.ExitCode != nil && s.Status != terminal.Idle {
		status += " " + strconv.Itoa(*s.ExitCode)
	}
	if agent := strings.TrimSpace(s.Agent.Kind + " " + s.State); agent != "" {
		status += " (" + agent + ")"
	}
	return status
}

// completeSessions offers ids and names, without starting a daemon for it.
func completeSessions(a *app) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) (choices []cobra.Completion, _ cobra.ShellCompDirective) {
		if len(args) == 0 && a.setUp() == nil {
			a.neverStartDaemon()
			listed, _ := a.sessions(cmd.Context())
			for _, s := range listed.Sessions {
				choices = append(choices, cobra.CompletionWithDesc(cmp.Or(s.Name, s.ID), describeStatus(&s.Info)))
			}
		}
		return choices, cobra.ShellCompDirectiveNoFileComp
	}
}
