package cli

import (
	"github.com/deskrig/deskrig/internal/guard/audit"
	"github.com/deskrig/deskrig/internal/tools/guard"

	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"
)

const sinceUsage = "an age such as 30m, 2h or 3d, a date, or an RFC 3339 time"

func auditCommand(a *app) *cobra.Command {
	var in guard.QueryInput
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "audit [TEXT | PATH]",
		Short:   "List the commands, changes and refusals, the latest last",
		Example: "  deskrig audit --since 1h --client claude\n  deskrig audit --outcome refused\n  deskrig audit package.json",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				in.Text = args[0]
			}
			found, err := guard.AuditQuery.Call(cmd.Context(), a.tools(), in)
			if err != nil {
				return err
			}
			slices.Reverse(found.Entries)
			if asJSON {
				return printJSON(found)
			}
			rows := [][]string{{"TIME", "BY", "TOOL", "OUTCOME", "MS", "UNDO", "ARGUMENTS"}}
			for _, e := range found.Entries {
				if e.ExitCode != nil && *e.ExitCode != 0 && (e.Outcome == audit.Failed || e.Outcome == audit.OK) {
					e.Outcome = "exit " + strconv.Itoa(*e.ExitCode)
				}
				if e.Consent != "" {
					e.Outcome += " (" + e.Consent + ")"
				}
				if e.Host != "" {
					e.Tool += "@" + e.Host
				}
				rows = append(rows, []string{
					e.Time.Local().Format(time.DateTime), cmp.Or(e.Agent, e.Client), e.Tool, e.Outcome,
					milliseconds(e.DurationMS), cmp.Or(e.UndoID, "-"), gist(e.Arguments),
				})
			}
			return printTable(rows...)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&in.Client, "client", "", "only this client's or agent's")
	flags.StringVar(&in.Tool, "tool", "", "only this tool's")
	flags.StringVar(&in.Outcome, "outcome", "", "ok, failed, timed_out, stopped, refused, started (no end on record) or an error code")
	flags.StringVar(&in.Since, "since", "", sinceUsage)
	flags.BoolVar(&in.Destructive, "destructive", false, "only acts that could lose work")
	flags.IntVarP(&in.Limit, "limit", "n", 100, "the most entries, up to 10000")
	flags.BoolVar(&asJSON, "json", false, "print JSON, with the arguments in full")
	return cmd
}

// gist is the part of a call's arguments that fits on a line.
func gist(arguments []byte) string {
	const most = 160
	var main struct{ Command, Path string }
	_ = json.Unmarshal(arguments, &main) // otherwise they are shown as they are
	text := []rune(cmp.Or(main.Command, main.Path, string(arguments)))
	if len(text) > most {
		return string(text[:most]) + "…"
	}
	return string(text)
}

func milliseconds(ms float64) string {
	if ms >= 100 {
		return fmt.Sprintf("%.0f", ms)
	}
	return fmt.Sprintf("%.2f", ms)
}

func statsCommand(a *app) *cobra.Command {
	var since string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "stats",
		Short: "Show each tool's calls, success rate and latency over the last week",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			stats, err := guard.AuditStats.Call(cmd.Context(), a.tools(), guard.StatsInput{Since: since})
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(stats)
			}
			rows := [][]string{{"TOOL", "CALLS", "FAILED", "SUCCESS", "P50 MS", "P95 MS"}}
			for _, s := range stats.Tools {
				rows = append(rows, []string{
					s.Tool, strconv.Itoa(s.Calls), strconv.Itoa(s.Failures),
					fmt.Sprintf("%.1f%%", 100*s.SuccessRate), milliseconds(s.P50MS), milliseconds(s.P95MS),
				})
			}
			return printTable(rows...)
		},
	}
	cmd.Flags().StringVar(&since, "since", "", sinceUsage)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
