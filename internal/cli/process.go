package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/services/workflow"
	"github.com/deskrig/deskrig/internal/tool"
)

// personalWait lets a command wait for as long as the person does.
const personalWait = 7 * 24 * time.Hour

func processCommands(a *app) []*cobra.Command {
	return []*cobra.Command{upCommand(a), downCommand(a), logsCommand(a)}
}

func upCommand(a *app) *cobra.Command {
	var dryRun, asJSON bool
	cmd := &cobra.Command{
		Use:   "up [WORKFLOW]",
		Short: "Bring up this project's services",
		Long: `Bring up a workflow of deskrig.toml or a Procfile (dev, by default), or one service or step with all that it needs.
The services keep running afterwards. If one fails, what this run started is rolled back and the exit code is 1.`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeWorkflow,
		RunE: func(cmd *cobra.Command, args []string) error {
			a.claim.MaxWait = personalWait
			var report workflow.Report
			name := append(args, workflow.Default)[0]
			progress := newProgress(asJSON)
			reply, err := a.call(tool.WithProgress(cmd.Context(), progress.line), "workflow_run", map[string]any{"name": name, "dry_run": dryRun}, &report)
			switch {
			case cmd.Context().Err() != nil:
				return fault.New(fault.Cancelled, "The workflow goes on. Follow it with deskrig up, or end it with deskrig down.")
			case asJSON:
				fmt.Println(string(reply.Head))
			case err != nil:
				return err
			default:
				progress.finish(report.Steps)
				printVerdict(printable(name), report, reply.Body, time.Since(progress.started))
			}
			if err != nil || report.Status == workflow.Failed {
				return exitCode(1)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "check the file, ports and policy, and tell what would run")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}

func printVerdict(name string, report workflow.Report, output string, took time.Duration) {
	if report.Note != "" {
		defer fmt.Println(report.Note)
	}
	switch report.Status {
	case workflow.Planned:
		fmt.Println("Nothing stands in the way. Nothing was started.")
	case workflow.Failed:
		if output != "" {
			fmt.Fprintf(os.Stderr, "\nLast output:\n%s\n", printable(output))
		}
		fmt.Fprintf(os.Stderr, "%s failed.\n", name)
	default:
		fmt.Printf("%s is %s after %.1fs.\n", name, report.Status, took.Seconds())
	}
}

func downCommand(a *app) *cobra.Command {
	var dryRun, force, asJSON bool
	cmd := &cobra.Command{
		Use:               "down [WORKFLOW]",
		Short:             "Stop this project's services, or one workflow's",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeWorkflow,
		RunE: func(cmd *cobra.Command, args []string) error {
			a.claim.MaxWait = personalWait
			var outcome workflow.Outcome
			progress := newProgress(asJSON)
			request := map[string]any{"workflow": append(args, workflow.Everything)[0], "force": force, "dry_run": dryRun}
			reply, err := a.call(tool.WithProgress(cmd.Context(), progress.line), "process_stop", request, &outcome)
			switch {
			case asJSON:
				fmt.Println(string(reply.Head))
			case err != nil:
				return err
			case len(outcome.Steps) == 0:
				fmt.Println("Nothing was running.")
			default:
				progress.finish(outcome.Steps)
			}
			if err != nil || outcome.Status == workflow.Failed {
				return exitCode(1)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "tell what would be stopped")
	cmd.Flags().BoolVar(&force, "force", false, "kill at once, with no time to clean up")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}

func logsCommand(a *app) *cobra.Command {
	var follow bool
	var lines int
	var since, keyword, regex string
	cmd := &cobra.Command{
		Use:   "logs [NAME...]",
		Short: "Print the output of this project's services and steps",
		RunE: func(cmd *cobra.Command, names []string) error {
			reply, err := a.stream(cmd.Context(), "log_stream", map[string]any{
				"names": names, "follow": follow, "lines": lines, "since": since, "keyword": keyword, "regex": regex,
			})
			if err != nil {
				return err
			}
			// The stream lasts until its input ends, so it gets one that never does.
			silence, end := io.Pipe()
			defer end.Close()
			return reply.Stream(cmd.Context(), struct {
				io.Reader
				io.Writer
			}{silence, os.Stdout})
		},
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing, across restarts, until Ctrl-C")
	cmd.Flags().IntVarP(&lines, "lines", "n", 100, "how many earlier lines of each")
	cmd.Flags().StringVar(&since, "since", "", "only what is newer than an age (10m) or a time")
	cmd.Flags().StringVar(&keyword, "keyword", "", "only lines with this text, in any letter case")
	cmd.Flags().StringVar(&regex, "regex", "", "only lines that match")
	return cmd
}

func (a *app) completeWorkflow(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	var listed struct{ Workflows []string }
	if len(args) == 0 {
		_, _ = a.call(cmd.Context(), "workflow_list", nil, &listed)
	}
	return listed.Workflows, cobra.ShellCompDirectiveNoFileComp
}

// stackProgress prints each change of a service as it happens.
type stackProgress struct {
	started time.Time
	quiet   bool
	printed map[string]bool
}

func newProgress(quiet bool) *stackProgress {
	return &stackProgress{started: time.Now(), quiet: quiet, printed: map[string]bool{}}
}

func (p *stackProgress) line(text string) {
	if !p.quiet && !p.printed[text] {
		p.printed[text] = true
		fmt.Printf("%5.1fs  %s\n", time.Since(p.started).Seconds(), printable(text))
	}
}

// finish prints the states that did not come as progress.
func (p *stackProgress) finish(steps []workflow.Step) {
	for _, step := range steps {
		p.line(step.String())
	}
}

// printable keeps a project's text from steering the person's terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return ' '
		}
		return r
	}, strings.TrimRight(text, "\n"))
}
