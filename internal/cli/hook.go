package cli

import (
	"context"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/deskrig/deskrig/internal/agents/hooks"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/tools/agents"
)

// hookCommand prints no decision and never exits with 2, which agents take for one.
func hookCommand(a *app) *cobra.Command {
	var home string
	cmd := &cobra.Command{
		Use:    "hook KIND",
		Short:  "Report the hook event on standard input",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		PersistentPreRunE: func(*cobra.Command, []string) error {
			if home != "" {
				os.Setenv("DESKRIG_HOME", home)
			}
			return a.setUp()
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			report, err := hooks.Read(args[0], os.Stdin)
			if err != nil || report.Event == "" {
				return err
			}
			if notice := a.reportHook(cmd.Context(), report); notice != "" {
				_, err = os.Stdout.Write(report.Answer(notice))
			}
			return err
		},
	}
	cmd.Flags().StringVar(&home, "home", "", "Deskrig's `folder`, for a client that does not pass DESKRIG_HOME on")
	return cmd
}

// reportHook returns the notice for the agent, if there is one. It ignores failure,
// and leaves a daemon that does not answer in time: the agent works all the same.
func (a *app) reportHook(ctx context.Context, report hooks.Report) string {
	if !report.Repeats() {
		a.neverStartDaemon()
	}
	giveUp := time.NewTimer(hooks.Patience)
	notice := make(chan string, 1)
	go func() {
		if a.service.Connect(ctx) != nil && !report.Repeats() {
			notice <- ""
			return
		}
		if report.Changes() || report.BoundsTurn() {
			giveUp.Reset(hooks.SnapshotPatience)
		}
		heard, err := agents.Report.Call(ctx, a.tools(), report)
		if fault.Is(err, fault.OutcomeUnknown) && report.Repeats() {
			heard, _ = agents.Report.Call(ctx, a.tools(), report)
		}
		notice <- heard.Context
	}()
	select {
	case text := <-notice:
		return text
	case <-giveUp.C:
		return ""
	}
}
