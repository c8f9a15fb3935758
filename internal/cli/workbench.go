package cli

import (
	"github.com/deskrig/deskrig/internal/tools/workbench"

	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/deskrig/deskrig/internal/agents/connect"
	"github.com/deskrig/deskrig/internal/agents/launch"
)

// reportTime is below the time that agents give a hook.
const reportTime = 2 * time.Second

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

func agentCommand(a *app) *cobra.Command {
	var options launch.Launch
	cmd := &cobra.Command{
		Use:       "agent " + strings.Join(launch.Names(), "|") + " [-- ARG…]",
		Short:     "Start an agent that is connected to Deskrig and shows its state",
		Long:      "Start an agent that is connected to Deskrig. In one of Deskrig's terminals, its state\nshows on the page and in `deskrig ls`. The agent's own settings are not changed.",
		Args:      cobra.MinimumNArgs(1),
		ValidArgs: launch.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			kind, err := launch.Lookup(args[0])
			if err != nil {
				return err
			}
			path, err := a.claim.Env.LookPath(a.claim.Dir, kind.Name)
			if err != nil {
				return err
			}
			options.Env, options.Folder = a.claim.Env, a.home.Path("agents")
			if options.Program, err = connect.Program(options.Env); err != nil {
				return err
			}
			if options.Server, err = missingEntry(a, kind.Name, options.Program); err != nil {
				return err
			}
			plan, err := kind.Prepare(options)
			if err != nil {
				return err
			}
			reportAgent(cmd.Context(), a, launch.Report{Agent: kind.Name, Event: launch.Started, Conversation: options.Conversation})
			return become(path, append(plan.Args, args[1:]...), plan.Env)
		},
	}
	cmd.Flags().BoolVar(&options.Resume, "resume", false, "continue this folder's latest conversation")
	cmd.Flags().StringVar(&options.Conversation, "conversation", "", "continue the conversation with this `ID`")
	return cmd
}

// missingEntry returns Deskrig's entry for a client, or nil if the user's own
// configuration has one that starts.
func missingEntry(a *app, name, program string) (map[string]any, error) {
	client, err := connect.Lookup(name)
	if err != nil {
		return nil, err
	}
	place := connect.Here(a.claim.Env, a.claim.Dir)
	if slices.ContainsFunc(connect.Survey(place), func(s connect.Status) bool { return s.Name == name && s.Connected && s.Problem == "" }) {
		return nil, nil
	}
	data, err := json.Marshal(client.Entry(place, connect.Options{Program: program}).Fields)
	if err != nil {
		return nil, err
	}
	var entry map[string]any
	return entry, json.Unmarshal(data, &entry)
}

// hookCommand prints nothing and never exits with 2, since agents take either
// as a hook's decision.
func hookCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:    "hook AGENT",
		Short:  "Report the hook event on standard input",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			report, err := launch.ReadHook(args[0], os.Stdin)
			if err == nil && report.Event != "" {
				reportAgent(cmd.Context(), a, report)
			}
			return err
		},
	}
}

// reportAgent ignores failure: outside a session, or without a daemon, the
// agent works all the same.
func reportAgent(ctx context.Context, a *app, report launch.Report) {
	ctx, cancel := context.WithTimeout(ctx, reportTime)
	defer cancel()
	a.neverStartDaemon()
	_, _ = workbench.Report.Call(ctx, a.tools(), report)
}
