package cli

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/link/client"
	"github.com/deskrig/deskrig/internal/services/workflow"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/process"
)

// personalWait lets a command wait for as long as the person does.
const personalWait = 7 * 24 * time.Hour

func processCommands(a *app) []*cobra.Command {
	return []*cobra.Command{upCommand(a), downCommand(a), restartCommand(a), logsCommand(a), initCommand(a), worktreeCommand(a)}
}

func upCommand(a *app) *cobra.Command {
	var dryRun, asJSON bool
	cmd := &cobra.Command{
		Use:   "up [WORKFLOW]",
		Short: "Bring up this project's services",
		Long: `Bring up a workflow (dev, by default), or one service or step with all that it needs.
The stack comes from deskrig.toml or a Procfile, or else is detected from the project's manifests.
Services whose definition or env file has changed are restarted. All keep running afterwards.
If one fails, what this run started is rolled back and the exit code is 1.`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeWorkflow,
		RunE: func(cmd *cobra.Command, args []string) error {
			name := append(args, workflow.Default)[0]
			return runStack(cmd.Context(), a, printable(name),
				process.RunWorkflow.Request(process.WorkflowInput{Name: name, DryRun: dryRun}), asJSON)
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "check the file, ports and policy, and tell what would run")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}

func restartCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "restart [NAME...]",
		Short: "Start services again, or all of this project's",
		Long:  "Stop services and start them again, on the same ports, with deskrig.toml and their env files as they are now.",
		RunE: func(cmd *cobra.Command, names []string) error {
			title := "The stack"
			if len(names) == 1 {
				title = printable(names[0])
			}
			return runStack(cmd.Context(), a, title, process.Restart.Request(process.RestartInput{Names: names}), asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}

// runStack makes a call whose result is a workflow's, and shows its progress.
func runStack(ctx context.Context, a *app, title string, request tool.Request, asJSON bool) error {
	a.claim.MaxWait = personalWait
	progress := newProgress(asJSON)
	reply := a.tools().Call(tool.WithProgress(ctx, progress.line), request)
	report, err := process.RunWorkflow.Output(reply)
	switch {
	case ctx.Err() != nil:
		return fault.New(fault.Cancelled, "The workflow goes on. Follow it with deskrig up, or end it with deskrig down.")
	case asJSON:
		fmt.Println(string(reply.Head()))
	case err != nil:
		return printableError(err)
	default:
		for _, line := range report.Reasons() {
			progress.line(line)
		}
		progress.finish(report.Steps)
		printVerdict(title, report.Report, report.Body, time.Since(progress.started))
	}
	if err != nil || (report.Status != workflow.Ready && report.Status != workflow.Planned) {
		return exitCode(1)
	}
	return nil
}

func initCommand(a *app) *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "init [CHOICE]",
		Short: "Write the stack that is detected here as a deskrig.toml",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			stack, err := process.DetectStack.Call(cmd.Context(), a.tools(), process.DetectInput{Name: append(args, "")[0]})
			if err != nil {
				return printableError(err)
			}
			if !dryRun {
				if err := writeStack(cmd.Context(), a, stack); err != nil {
					return err
				}
				defer fmt.Fprintf(os.Stderr, "\nWrote %s. deskrig up starts it.\n", stack.Path)
			}
			fmt.Println(printable(stack.Body))
			return nil
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only print it")
	return cmd
}

// writeStack adds to a file that has only a [worktree] table, and replaces nothing.
func writeStack(ctx context.Context, a *app, stack *process.DetectedStack) error {
	text := stack.Body
	if _, err := os.Lstat(stack.Path); err == nil {
		listed, err := process.ListWorkflows.Call(ctx, a.tools(), process.WorkflowListInput{Cwd: filepath.Dir(stack.Path)})
		if err != nil || listed.File == stack.Path {
			return fault.New(fault.AlreadyExists, "%s exists. Edit it; deskrig init --dry-run prints what is detected.", stack.Path)
		}
		text = "\n" + text
	}
	args := tool.Args{"path": stack.Path, "content": text, "append": true}
	reply := a.tools().Call(ctx, tool.Request{Tool: "file_write", Args: args.JSON()})
	return reply.Err()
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
	case workflow.Starting:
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
			progress := newProgress(asJSON)
			request := process.Stop.Request(process.StopInput{Workflow: append(args, workflow.Everything)[0], Force: force, DryRun: dryRun})
			reply := a.tools().Call(tool.WithProgress(cmd.Context(), progress.line), request)
			outcome, err := process.Stop.Output(reply)
			switch {
			case asJSON:
				fmt.Println(string(reply.Head()))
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
	var in process.LogStreamInput
	cmd := &cobra.Command{
		Use:   "logs [NAME...]",
		Short: "Print the output of this project's services and steps",
		RunE: func(cmd *cobra.Command, names []string) error {
			in.Names = names
			return a.printLogs(cmd.Context(), in)
		},
	}
	cmd.Flags().BoolVarP(&in.Follow, "follow", "f", false, "keep printing, across restarts, until Ctrl-C")
	cmd.Flags().IntVarP(&in.Lines, "lines", "n", 100, "how many earlier lines of each")
	cmd.Flags().StringVar(&in.Since, "since", "", "only what is newer than an age (10m) or a time")
	cmd.Flags().StringVar(&in.Keyword, "keyword", "", "only lines with this text, in any letter case")
	cmd.Flags().StringVar(&in.Regex, "regex", "", "only lines that match")
	return cmd
}

// printLogs follows on with the next daemon, from the start of the second in which the last one went.
func (a *app) printLogs(ctx context.Context, in process.LogStreamInput) error {
	for {
		reply, err := process.StreamLogs.Open(ctx, a.tools(), in)
		if err == nil {
			err = receive(ctx, reply.Stream, os.Stdout)
		}
		if err != nil || !in.Follow {
			return err
		}
		in.Since = time.Now().Format(time.RFC3339)
		in.Lines = math.MaxInt32
		if running, _ := client.AwaitReturn(ctx, a.home); !running {
			return nil
		}
	}
}

func (a *app) completeWorkflow(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	listed, _ := process.ListWorkflows.Call(cmd.Context(), a.tools(), process.WorkflowListInput{})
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

// printableError is for an error that may quote a project's text. It may be nil.
func printableError(err error) error {
	if err == nil {
		return nil
	}
	return fault.New(fault.From(err).Code, "%s", printable(err.Error()))
}
