package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/link/client"
	"github.com/deskrig/deskrig/internal/tools/companion"
)

// redialPause is how often ask looks for a daemon, whose start no event tells.
const redialPause = 250 * time.Millisecond

func relayCommands(a *app) []*cobra.Command { return []*cobra.Command{askCommand(a), tasksCommand(a)} }

func askCommand(a *app) *cobra.Command {
	var in companion.SendInput
	var again string
	var noWait bool
	cmd := &cobra.Command{
		Use:   "ask TEXT",
		Short: "Give your agent a task, and print its reply",
		Long:  "Give your agent a task, and print its reply. Progress goes to standard error.\nWith \"-\" the text is standard input. Ctrl-C cancels the task.",
		RunE: func(cmd *cobra.Command, args []string) error {
			if in.Text = strings.Join(args, " "); in.Text == "-" {
				text, err := io.ReadAll(io.LimitReader(os.Stdin, tasks.MaxText+1))
				if in.Text = string(text); err != nil {
					return err
				}
			}
			request := companion.Send.Request(in)
			if again != "" {
				request = companion.Resend.Request(companion.TaskID{ID: again})
			}
			task, err := companion.Send.Output(a.tools().Call(cmd.Context(), request))
			if err != nil {
				return err
			}
			if noWait {
				fmt.Println(task.ID)
				return nil
			}
			return a.awaitReply(cmd.Context(), *task)
		},
	}
	cmd.Flags().BoolVar(&in.Aloud, "speak", false, "also speak the reply")
	cmd.Flags().BoolVar(&noWait, "no-wait", false, "print the task's id, and leave it in the queue")
	cmd.Flags().StringVar(&again, "again", "", "send the task with this id again")
	return cmd
}

func (a *app) awaitReply(ctx context.Context, task tasks.Task) error {
	id := task.ID
	task, err := a.follow(ctx, task)
	if ctx.Err() != nil {
		var cancelled *tasks.Task
		cancelled, err = companion.Cancel.Call(context.WithoutCancel(ctx), a.tools(), companion.CancelInput{TaskID: id})
		task = *cancelled
	}
	switch {
	case err != nil:
		return fmt.Errorf("%w Task %s is kept: see deskrig tasks", err, id)
	case task.State == tasks.Cancelled:
		return fault.New(fault.Cancelled, "The task was cancelled.")
	case task.State == tasks.Interrupted:
		return fault.New(fault.Unavailable, "%s Use: deskrig ask --again %s", task.Reply, id)
	}
	fmt.Println(printable(strings.ReplaceAll(task.Reply, "\r\n", "\n")))
	if task.State == tasks.Failed {
		return exitCode(1)
	}
	return nil
}

// follow shows a task's steps until it is settled. The task outlasts the daemon,
// so this waits for the next one, but never starts one that was told to stop.
func (a *app) follow(ctx context.Context, task tasks.Task) (tasks.Task, error) {
	running := client.New(client.Running(a.home))
	defer running.Close()
	conn := running.Open(a.claim)
	for shown, told := 0, false; ; {
		var err error
		task, err = companion.Follow(ctx, conn, task, func(step tasks.Step) {
			if step.Number > shown {
				shown, told = step.Number, false
				fmt.Fprintln(os.Stderr, "·", printable(step.Message))
			}
		})
		if !fault.Is(err, fault.Unavailable) && !fault.Is(err, fault.OutcomeUnknown) {
			return task, err
		}
		if !told {
			told = true
			fmt.Fprintln(os.Stderr, "· The daemon has gone. The task is kept, and goes on when it is back.")
		}
		select {
		case <-ctx.Done():
			return task, nil
		case <-time.After(redialPause):
		}
	}
}

func tasksCommand(a *app) *cobra.Command {
	var asJSON bool
	var cancel string
	var count int
	cmd := &cobra.Command{
		Use:   "tasks",
		Short: "List the latest tasks, or cancel one",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cancel != "" {
				_, err := companion.Cancel.Call(cmd.Context(), a.tools(), companion.CancelInput{TaskID: cancel})
				return err
			}
			listed, err := companion.List.Call(cmd.Context(), a.tools(), companion.ListInput{Count: count})
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(listed)
			}
			rows := [][]string{{"ID", "STATE", "AGENT", "TASK", "REPLY"}}
			for _, task := range listed.Tasks {
				rows = append(rows, []string{task.ID, string(task.State), task.Agent, fmt.Sprintf("%.40s", task.Text), fmt.Sprintf("%.60s", task.Reply)})
			}
			return printTable(rows...)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().IntVarP(&count, "count", "n", 20, "how many")
	cmd.Flags().StringVar(&cancel, "cancel", "", "cancel the task with this id")
	return cmd
}
