// Package dispatch finds an agent for a task that none waits for: one that is
// idle in a terminal, or a command that the person configured. Listening then
// costs no tokens. It knows nothing of tools.
package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/deskrig/deskrig/internal/agents/launch"
	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/terminal"
)

const (
	// recheck notices that an agent has stopped listening, which is only the
	// absence of its next call.
	recheck = 5 * time.Second

	// maxTyped is the longest task that is typed into a terminal.
	maxTyped = 4000

	// pastePause keeps Enter apart from the text: agents take a burst that ends
	// in Enter for a paste, and do not send it.
	pastePause = 300 * time.Millisecond

	// startLimit is how long an agent gets to report that it has begun.
	startLimit = time.Minute

	commandAgent = "command"
)

// Dispatcher hands out queued tasks until its context ends.
type Dispatcher struct {
	Queue    *tasks.Queue
	Sessions *terminal.Registry
	Config   *config.File
	Env      func() spawn.Env

	// Idle lists the sessions whose agent waits for a new request.
	Idle func() []*terminal.Session

	work sync.WaitGroup
	busy sync.Map // ids of the agents that have a task
}

// Run dispatches until ctx ends, and returns when its work has.
func (d *Dispatcher) Run(ctx context.Context) {
	defer d.work.Wait()
	for {
		changed := d.Queue.Changed()
		var sessions <-chan struct{}
		var later <-chan time.Time
		if d.Queue.HasQueued() {
			sessions, later = d.Sessions.Changed(), time.After(recheck)
			d.offer(ctx)
		}
		select {
		case <-changed:
		case <-sessions:
		case <-later:
		case <-ctx.Done():
			return
		}
	}
}

// Available reports whether a task like this one would start without a waiting agent.
func (d *Dispatcher) Available(task tasks.Task) bool {
	cfg, err := d.Config.Get()
	return err == nil && (cfg.Agent.Command != "" || cfg.Agent.UseTerminals && choose(d.ready(), task) != nil)
}

func (d *Dispatcher) offer(ctx context.Context) {
	cfg, err := d.Config.Get()
	if err != nil || d.Queue.Presence().Online {
		return
	}
	var ready []*terminal.Session
	if cfg.Agent.UseTerminals {
		ready = d.ready()
	}
	// An agent is offered only its oldest task: if it became free during the
	// round, it would take a later one out of turn.
	_, commandBusy := d.busy.Load(commandAgent)
	offered, commandFree := map[*terminal.Session]bool{}, cfg.Agent.Command != "" && !commandBusy
	if !commandFree && len(ready) == 0 { // a long queue is not copied at each change
		return
	}
	for _, task := range d.Queue.List(tasks.Queued) {
		if !commandFree && len(offered) == len(ready) {
			return
		}
		switch s := choose(ready, task); {
		case s != nil && !offered[s]:
			offered[s] = true
			taker := tasks.Agent{ID: s.ID, Name: s.Agent().Kind + " in " + cmp.Or(s.Name(), s.ID), Gone: s.Done(), Patient: true}
			d.start(ctx, task, taker, func(ctx context.Context) (string, bool) { return d.typeInto(ctx, s, task) })
		case s == nil && commandFree:
			commandFree = false
			taker := tasks.Agent{ID: commandAgent, Name: "the agent command", Patient: true}
			d.start(ctx, task, taker, func(ctx context.Context) (string, bool) { return d.runCommand(ctx, cfg.Agent, task) })
		}
	}
}

// ready lists the idle agents that can be typed to. One that has not finished a
// turn yet may be showing a dialog about trust, which Enter would accept. One
// with a half-typed line is the person's.
func (d *Dispatcher) ready() []*terminal.Session {
	return slices.DeleteFunc(slices.Clone(d.Idle()), func(s *terminal.Session) bool {
		return s.Agent().State != string(launch.Finished) || s.Foreground().Line != ""
	})
}

// choose prefers an agent in the sender's project. Elsewhere it takes the only
// idle one for a person, and never guesses between projects.
func choose(idle []*terminal.Session, task tasks.Task) *terminal.Session {
	if len(task.Text) > maxTyped {
		return nil
	}
	for _, s := range idle {
		if s.Project == task.Project {
			return s
		}
	}
	if len(idle) == 1 && task.Person && task.Project == "" {
		return idle[0]
	}
	return nil
}

// start gives an agent a task, unless it has one. The work's context ends when
// the task is cancelled.
func (d *Dispatcher) start(life context.Context, task tasks.Task, taker tasks.Agent, work func(context.Context) (reply string, ok bool)) {
	if _, taken := d.busy.LoadOrStore(taker.ID, true); taken {
		return
	}
	ctx, cancel := context.WithCancel(life)
	stop := d.Queue.Observe(func(e tasks.Event) {
		if e.Task != nil && e.Task.ID == task.ID && e.Task.State == tasks.Cancelled {
			cancel()
		}
	})
	given, _ := d.Queue.Take(task.ID, taker) // on an error it stays queued
	finish := func() {
		stop()
		cancel()
		d.busy.Delete(taker.ID)
	}
	if given == nil {
		finish()
		return
	}
	d.work.Go(func() {
		defer d.Queue.Notify()
		defer finish()
		if reply, ok := work(ctx); life.Err() == nil {
			_, _ = d.Queue.Complete(task.ID, taker, reply, ok)
			d.Queue.Heard(taker)
		}
	})
}

// runCommand gives the task to the configured command on its standard input,
// where it can be nothing but text.
func (d *Dispatcher) runCommand(ctx context.Context, settings config.Agent, task tasks.Task) (string, bool) {
	env := terminal.Environment(d.Env())
	dir := cmp.Or(env.Expand(settings.Dir), task.Project, env.Home())
	s, _, err := d.Sessions.Create(ctx, terminal.Spec{
		Kind: terminal.OneShot, Project: dir, Client: "relay", Command: settings.Command, Dir: dir, Env: env, Stdin: strings.NewReader(task.Text),
	})
	if err != nil {
		return "The agent command did not start. " + err.Error(), false
	}
	s.Keep()
	select {
	case <-s.Done():
	case <-ctx.Done():
		s.Stop(terminal.Grace)
	}
	page, err := s.Read(max(0, s.End()-tasks.MaxReply/2), s.End(), tasks.MaxReply/2)
	if err != nil {
		return err.Error(), false
	}
	if code := s.ExitCode(); code != 0 {
		return fmt.Sprintf("The agent command exited with %d.\n\n%s", code, fenced(page.Text)), false
	}
	return strings.TrimSpace(page.Text), true
}

// typeInto types the task as one line, and waits until the agent has worked and
// is idle again. The prefix keeps "/" and "!" from reading as its commands.
func (d *Dispatcher) typeInto(ctx context.Context, s *terminal.Session, task tasks.Task) (string, bool) {
	line := "Task: " + strings.Join(strings.FieldsFunc(task.Text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	program := s.Foreground().Program
	send := func(text string, patience time.Duration) error {
		front := s.Foreground()
		if front.Own || front.Program != program {
			return fmt.Errorf("%s has left that terminal", program)
		}
		// Send waits for the program to want more, which is no concern here.
		waiting, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		_, err := s.Send(waiting, terminal.Input{By: "relay", Text: text, Expect: &front})
		<-waiting.Done()
		return err
	}
	err := send(line, pastePause)
	if err == nil {
		err = send("\r", time.Millisecond)
	}
	if err != nil {
		return "The task could not be typed: " + err.Error(), false
	}
	deadline := time.After(startLimit)
	for began := false; ; {
		changed := d.Sessions.Changed()
		state := launch.State(s.Agent().State)
		if state == launch.Working || state == launch.WaitingApproval {
			began, deadline = true, nil
		} else if began && (state != launch.WaitingInput || slices.Contains(d.Idle(), s)) {
			screen, _ := s.Screen()
			return fenced(screen), state == launch.Finished
		}
		select {
		case <-changed:
		case <-deadline:
			return "The task was typed, but the agent did not report that it began. Look at its terminal.", false
		case <-ctx.Done():
			_ = send("\x1b", time.Millisecond)
			return "", false
		}
	}
}

// fenced keeps a program's output from being read as Markdown.
func fenced(text string) string {
	fence := "```"
	for strings.Contains(text, fence) && len(fence) < 64 {
		fence += "`"
	}
	return fence + "\n" + strings.TrimSpace(text) + "\n" + fence
}
