package dispatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/agents/hooks"
	"github.com/deskrig/deskrig/internal/agents/roster"
	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/agents/track"
	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/terminal"
)

// lookPause is how often a wait looks at what sends no event: the time, and consent.
const lookPause = 200 * time.Millisecond

var errGone = errors.New("the agent has ended")

// conversation is one task's way to an agent in a terminal, and its reply's way back.
type conversation struct {
	*Dispatcher
	task    tasks.Task
	agent   *roster.Agent
	session *terminal.Session
	prompt  prompt

	delivery tasks.Delivery

	// turn is set once the agent's hook has shown the prompt.
	turn *track.Turn
}

// deliverer gets a conversation's prompt to its agent, and sets its turn.
type deliverer func(*conversation, context.Context) error

// converse has a task typed to the agent with this ID, which is nil if it has ended.
func (d *Dispatcher) converse(task tasks.Task, id string, agent *roster.Agent) {
	d.start(task, takerOf(id, agent), d.conversation(task, agent, (*conversation).paste))
}

func takerOf(id string, agent *roster.Agent) tasks.Agent {
	if agent == nil {
		return tasks.Agent{ID: id, Name: "The agent", Patient: true}
	}
	return tasks.Agent{ID: id, Name: agent.Name, Project: agent.Details().Project, Patient: true}
}

func (d *Dispatcher) conversation(task tasks.Task, agent *roster.Agent, deliver deliverer) func(context.Context) outcome {
	return func(ctx context.Context) outcome {
		session := d.Tracker.Standing(agent).Session
		if session == nil {
			return outcome{reply: "The agent ended before it had answered.", gone: true}
		}
		c := &conversation{Dispatcher: d, task: task, agent: agent, session: session, prompt: promptOf(task, agent)}
		c.note("")
		ctx, cancel := d.limited(ctx, task)
		defer cancel()
		err := deliver(c, ctx)
		if err == nil {
			err = c.await(ctx, false, func() bool { return event.Closed(c.turn.Done) }, nil)
		}
		return c.conclude(ctx, err)
	}
}

// limited ends the work on another agent's prompt after max_minutes. A person's task has no limit.
func (d *Dispatcher) limited(ctx context.Context, task tasks.Task) (context.Context, context.CancelFunc) {
	if task.Depth == 0 {
		return context.WithCancel(ctx)
	}
	minutes := d.Config.Last().Agent.MaxMinutes
	cause := fmt.Errorf("it was stopped after %d minutes, which is max_minutes under [agent] in config.toml", minutes)
	started := cmp.Or(task.Started, time.Now()) // an earlier daemon may have begun it
	return context.WithDeadlineCause(ctx, started.Add(time.Duration(minutes)*time.Minute), cause)
}

// await returns once holds does. Meanwhile the task tells whether it needs a person:
// for a question of the agent's, or for what stuck returns. With onScreen, any output
// is a reason to look again.
func (c *conversation) await(ctx context.Context, onScreen bool, holds func() bool, stuck func() string) error {
	look := time.NewTicker(lookPause)
	defer look.Stop()
	for {
		tracked := c.Tracker.Changed()
		var drawn <-chan struct{}
		if onScreen {
			drawn = c.session.Changed()
		}
		if holds() {
			return nil
		}
		if event.Closed(c.agent.Gone()) {
			return errGone
		}
		needs := c.Tracker.Standing(c.agent).Needs
		if c.Asks(c.agent) {
			needs = "waits for consent to a call. It is on the page (deskrig open)"
		} else if needs == "" && stuck != nil {
			needs = stuck()
		}
		c.note(needs)
		select {
		case <-tracked:
		case <-drawn:
		case <-look.C:
		case <-c.agent.Gone():
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// note stores how the task stands, if that has changed.
func (c *conversation) note(needs string) {
	now := tasks.Delivery{Terminal: c.session.ID, Sent: c.task.Sent, Turn: c.task.Turn}
	if needs != "" {
		now.Needs = fmt.Sprintf("%s %s. Its terminal is %s.", c.agent.Name, needs, c.session.ID)
	}
	if c.turn != nil {
		now.Turn = c.turn.ID
	}
	if c.turn != nil && event.Closed(c.turn.Done) {
		now.Changed = c.turn.Changed
	}
	if now != c.delivery {
		c.delivery = now
		c.Queue.Deliver(c.task.ID, now)
	}
}

// conclude stops an agent whose task has been given up, and says how the task ended.
func (c *conversation) conclude(ctx context.Context, err error) outcome {
	if c.Life.Err() != nil {
		return outcome{}
	}
	if c.turn != nil && err != nil {
		if ctx.Err() != nil {
			c.interrupt()
		}
		select {
		case <-c.turn.Done:
		case <-time.After(time.Second): // for its changes to be counted
		}
	}
	c.note("")
	_ = os.Remove(c.exactCopy()) // most prompts have none
	name := c.agent.Name
	switch {
	case errors.Is(err, errGone), err == nil && c.turn.Ending == hooks.Ended:
		return outcome{reply: name + " ended before it had answered." + c.lastWords(), gone: true}
	case err != nil:
		return outcome{reply: fmt.Sprintf("%s has not answered: %v.", name, err)}
	case c.turn.Ending == hooks.Interrupted:
		return outcome{reply: "The person interrupted " + name + ", or refused what it asked to do."}
	case c.turn.Ending == hooks.Errored:
		return outcome{reply: strings.TrimSpace(name + "'s turn failed. " + c.session.Mask(c.turn.Text))}
	}
	return outcome{reply: c.session.Mask(c.turn.Text), ok: true}
}

// lastWords is the end of the screen, where a program says why it quit.
func (c *conversation) lastWords() string {
	lines := strings.Split(strings.TrimSpace(c.screen()), "\n")
	if lines[0] == "" {
		return ""
	}
	return "\n\n" + fenced(strings.Join(lines[max(0, len(lines)-12):], "\n"))
}
