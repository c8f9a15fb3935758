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

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/agents"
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
	var asJSON, all bool
	cmd := &cobra.Command{
		Use:   "ls",
		Short: "List the live sessions, services and agents of every project",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			listed, err := a.sessions(cmd.Context())
			for _, host := range slices.Sorted(maps.Keys(listed.Unreachable)) {
				fmt.Fprintf(os.Stderr, "deskrig: the sessions of %s are missing: %s\n", host, listed.Unreachable[host])
			}
			if err != nil {
				return err
			}
			// While the config is broken or [clients.cli] withholds the tool, the sessions must do.
			live, _ := agents.List.Call(cmd.Context(), a.tools(), tool.None{})
			// An older daemon's tool of that name lists the kinds, which have no folder.
			live.Agents = slices.DeleteFunc(live.Agents, func(agent agents.Listed) bool { return agent.Folder == "" })
			total := len(listed.Sessions)
			if !all {
				listed.Sessions = slices.DeleteFunc(listed.Sessions, hasEnded)
			}
			if asJSON {
				return printJSON(struct {
					*terminaltools.Listing
					Agents []agents.Listed `json:"agents,omitempty"`
				}{listed, live.Agents})
			}
			return cmp.Or(printSessions(listed.Sessions, total-len(listed.Sessions)), printAgents(live.Agents))
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVarP(&all, "all", "a", false, "also list the sessions that have ended")
	return cmd
}

func hasEnded(s terminaltools.Listed) bool {
	return !slices.Contains([]terminal.Status{terminal.Idle, terminal.Running, terminal.WaitingInput}, s.Status)
}

func printSessions(sessions []terminaltools.Listed, hidden int) error {
	if hidden > 0 {
		defer fmt.Printf("--all adds %s that ended.\n", english.Plural(hidden, "session", ""))
	}
	if len(sessions) == 0 {
		fmt.Println("There are no live sessions.")
		return nil
	}
	rows := [][]string{{"ID", "NAME", "KIND", "STATUS", "CLIENT", "AGENT", "FOLDER", "COMMAND"}}
	for _, s := range sessions {
		rows = append(rows, []string{
			s.ID, cmp.Or(s.Name, "-"), string(s.Kind), describeStatus(&s.Info), s.Client, cmp.Or(s.Agent.Name, "-"), s.Dir, fmt.Sprintf("%.60s", s.Command),
		})
	}
	return printTable(rows...)
}

func printAgents(live []agents.Listed) error {
	if len(live) == 0 {
		return nil
	}
	rows := [][]string{{"AGENT", "KIND", "STATE", "SESSION", "PARENT", "FOLDER"}}
	for _, each := range live {
		rows = append(rows, []string{
			each.Name, cmp.Or(each.Kind, "-"), cmp.Or(string(each.State), "-"), cmp.Or(each.SessionID, "-"), cmp.Or(each.Parent, "-"), each.Folder,
		})
	}
	fmt.Println()
	return printTable(rows...)
}

func describeStatus(s *terminal.Info) string {
	status := string(s.Status)
	if s.ExitCode != nil && s.Status != terminal.Idle {
		status += " " + strconv.Itoa(*s.ExitCode)
	}
	if s.State != "" && s.Status == terminal.WaitingInput { // an agent always reads its keyboard
		status = string(terminal.Running)
	}
	if s.State != "" {
		status += " (" + s.Agent.Kind + " " + s.State + ")"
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
