package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/terminal"
)

// runCommand gives the task to the configured command on its standard input,
// where it can be nothing but text.
func (d *Dispatcher) runCommand(ctx context.Context, settings config.Agent, task tasks.Task) outcome {
	env := terminal.Environment(d.Env())
	dir := cmp.Or(env.Expand(settings.Dir), task.Project, env.Home())
	text := task.Text
	if task.Project != "" && task.Project != dir {
		text += "\n\n(The person sent this from " + task.Project + ".)"
	}
	s, _, err := d.Sessions.Create(ctx, terminal.Spec{
		Kind: terminal.OneShot, Project: dir, Client: "relay", Command: settings.Command, Dir: dir, Env: env, Stdin: strings.NewReader(text),
	})
	if err != nil {
		return outcome{reply: "The agent command did not start. " + err.Error()}
	}
	s.Keep()
	d.Queue.Deliver(task.ID, tasks.Delivery{Terminal: s.ID})
	return d.awaitCommand(ctx, s)
}

// awaitCommand takes a command's output for its reply.
func (d *Dispatcher) awaitCommand(ctx context.Context, s *terminal.Session) outcome {
	select {
	case <-s.Done():
	case <-ctx.Done():
		if d.Life.Err() != nil {
			return outcome{} // the next daemon may have the session
		}
		s.Stop(terminal.Grace)
	}
	page, err := s.Read(max(0, s.End()-tasks.MaxReply/2), s.End(), tasks.MaxReply/2)
	if err != nil {
		return outcome{reply: err.Error()}
	}
	if s.Lost() {
		return outcome{reply: "How the agent command ended was lost with the daemon.\n\n" + fenced(page.Text), gone: true}
	}
	if code := s.ExitCode(); code != 0 {
		return outcome{reply: fmt.Sprintf("The agent command exited with %d.\n\n%s", code, fenced(page.Text))}
	}
	return outcome{reply: strings.TrimSpace(page.Text), ok: true}
}
