package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/guard/audit"
	"github.com/deskrig/deskrig/internal/history"
	"github.com/deskrig/deskrig/internal/tool"
)

const (
	// lookAllowance is how long the look after a command may take once the call's time is up.
	lookAllowance = 5 * time.Second

	// maxWhat bounds the command that history keeps, in bytes.
	maxWhat = 1000
)

// beginSpan has history give the changes from now on to the call's commands. It
// returns nil for a call without any that may write. The set-up of a child agent's
// worktree runs there, and the call goes on long after it.
func (c *call) beginSpan(ctx context.Context) (*history.Span, error) {
	if !c.verdict.MayWrite || c.effects.DryRun || c.effects.Starts != "" {
		return nil, nil
	}
	var dirs, texts []string
	for _, cmd := range c.effects.Commands {
		dirs = append(dirs, cmd.Dir)
		texts = append(texts, cmp.Or(cmd.Text, spell(cmd.Words)))
	}
	act := history.Act{
		Cause: c.caller.Cause(c.what()),
		Roots: c.History.Projects(c.caller.Project, dirs, c.verdict.Written, c.verdict.Roots),
		Paths: c.verdict.Written,
		Text:  strings.Join(texts, "\n"),
	}
	act.Action = history.ActionCommand
	return c.History.Begin(ctx, act)
}

// what is the command, if there is just one. Keystrokes may be a password, so they are not kept.
func (c *call) what() string {
	commands := slices.DeleteFunc(slices.Clone(c.effects.Commands), func(cmd tool.Command) bool { return len(cmd.Words) == 1 })
	if len(commands) == 0 {
		commands = c.effects.Commands
	}
	if len(commands) > 1 || commands[0].Typed || c.effects.Secret {
		return c.tool.Name
	}
	text := cmp.Or(commands[0].Text, spell(commands[0].Words))
	masked := secret.Text(c.who.secrets.Mask(text[:min(len(text), 4*maxWhat)]))
	return strings.ToValidUTF8(masked[:min(len(masked), maxWhat)], "")
}

// endSpan puts what the commands have changed so far into the reply.
func (c *call) endSpan(ctx context.Context, reply *tool.Reply) {
	span := c.span
	if span == nil || reply.Stream != nil {
		return
	}
	deadline := time.Now().Add(lookAllowance)
	if calls, _ := ctx.Deadline(); calls.After(deadline) {
		deadline = calls
	}
	ctx, cancel := context.WithDeadline(c.Life, deadline)
	defer cancel()
	settle := span.End
	if reply.Later != nil && !reply.Serves {
		settle = span.Detach
	}
	outcome := settle(ctx)
	if outcome.ID != "" && reply.UndoID == "" {
		reply.UndoID = outcome.ID
		reply.Paths = outcome.Paths
		reply.Changed = len(outcome.Paths)
	}
}

// follow waits for work that goes on after the reply, and then completes its records.
func (c *call) follow(reply *tool.Reply) {
	span, later, stream := c.span, reply.Later, reply.Stream
	if later == nil && stream != nil {
		span.End(c.Life)
	}
	if later == nil {
		return
	}
	if reply.Serves {
		span = nil
	}
	end := c.end(reply)
	told := reply.Changed
	finish := func(ending tool.Ending) history.Outcome {
		outcome := span.Finish(c.Life, ending.ByItself())
		if late := c.outcomeOf(ending); end.Outcome == audit.OK && c.Life.Err() == nil {
			end.Outcome = late
			if audit.IsFailure(late) && c.isCounted() {
				c.Audit.CountFailure(c.request.Tool)
			}
		}
		end.ExitCode = ending.ExitCode
		end.DurationMS = c.milliseconds()
		end.UndoID = cmp.Or(outcome.ID, end.UndoID)
		if c.intent != nil && c.Life.Err() == nil {
			if err := c.intent.Finish(end, outcome.Paths); err != nil {
				c.Log.Warn("the audit log lacks the end of a command", "tool", c.request.Tool, "error", err)
			}
		}
		return outcome
	}
	switch {
	case stream != nil:
		// The call is in effect still running, for as long as any other could.
		outlasted := time.AfterFunc(c.caller.LongestWait(), func() { span.Detach(c.Life) })
		finished := make(chan struct{})
		go func() {
			defer close(finished)
			ending := later(c.Life)
			outlasted.Stop()
			finish(ending)
		}()
		reply.Stream = awaiting(stream, later, finished)
	default:
		go func() {
			ending := later(c.Life)
			if outcome := finish(ending); len(outcome.Paths) > told && ending.ByItself() {
				files := english.Plural(len(outcome.Paths), "file", "")
				c.caller.Agent.Tell(fmt.Sprintf("%.60q has ended, and changed %s (undo_id %s).", c.what(), files, outcome.ID))
			}
		}()
	}
}

// awaiting has a stream whose work is over return only once that is on record.
func awaiting(stream tool.Stream, later func(context.Context) tool.Ending, recorded <-chan struct{}) tool.Stream {
	return func(ctx context.Context, peer io.ReadWriter) error {
		err := stream(ctx, peer)
		now, cancel := context.WithCancel(ctx)
		cancel()
		if later(now).ExitCode != nil {
			select {
			case <-recorded:
			case <-ctx.Done():
			}
		}
		return err
	}
}
