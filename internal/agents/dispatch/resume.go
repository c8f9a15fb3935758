package dispatch

import (
	"context"
	"errors"
	"time"

	"github.com/deskrig/deskrig/internal/agents/hooks"
	"github.com/deskrig/deskrig/internal/agents/roster"
	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/agents/track"
	"github.com/deskrig/deskrig/internal/terminal"
)

// repeatLimit is how long a hook whose daemon died may take to reach the next one.
const repeatLimit = 5 * hooks.Patience

// Resume takes up the tasks that the last daemon had given to an agent in a session. It
// must return before any hook is heard, since the first may bring a reply.
func (d *Dispatcher) Resume() {
	for _, task := range d.Queue.List(tasks.Working) {
		if (task.Terminal == "" && task.Sender == "") || !d.reserve(task.AgentID) {
			continue
		}
		agent := d.Roster.Find(task.AgentID)
		taker := takerOf(task.AgentID, agent)
		taker.Name = task.Agent
		d.Queue.Heard(taker)
		go d.carryOut(task, taker, d.remainder(task, agent))
	}
}

// remainder returns the work that is left of a task. It never sends a prompt again that
// may have arrived.
func (d *Dispatcher) remainder(task tasks.Task, agent *roster.Agent) func(context.Context) outcome {
	s, err := d.Sessions.Find("", task.Terminal)
	if err == nil && s.Kind == terminal.OneShot {
		var turn *track.Turn
		if agent != nil {
			turn = d.Tracker.Current(agent)
		}
		return func(ctx context.Context) outcome {
			ctx, cancel := d.limited(ctx, task)
			defer cancel()
			if turn == nil {
				return d.awaitCommand(ctx, s)
			}
			return d.awaitProfile(ctx, task.ID, agent, s, turn)
		}
	}
	wasPasted := err == nil && s.LastLabel() == task.ID
	if agent == nil || (task.Turn == "" && !task.Sent && !wasPasted) {
		return d.conversation(task, agent, (*conversation).paste)
	}
	begun := d.Tracker.Rejoin(agent, task.ID, task.Text)
	return d.conversation(task, agent, func(c *conversation, ctx context.Context) error { return c.rejoin(ctx, begun) })
}

func (c *conversation) rejoin(ctx context.Context, begun <-chan track.Arrival) error {
	c.prompt.closing = "." // the last daemon may have added to it, so only its end is known
	switch {
	case c.task.Turn != "":
	case c.agent.Details().Conversation == "": // it is still starting, and may show a question
		return c.awaitTurn(ctx, begun, 0)
	default:
		return c.awaitTurn(ctx, begun, enterTries)
	}
	select {
	case arrival := <-begun:
		c.turn = arrival.Turn
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(repeatLimit):
		return errors.New("its turn ended while the daemon was away. Look at its terminal")
	}
}

// AwaitStored returns once the task of a turn that has ended has its reply on the disk, or
// when ctx ends. The hook that brought the reply can bring it again until then.
func (d *Dispatcher) AwaitStored(ctx context.Context, agent *roster.Agent) {
	ctx, cancel := context.WithTimeout(ctx, hooks.Patience/2)
	defer cancel()
	for {
		changed := d.Queue.Changed()
		if held := d.Queue.Held(agent.ID); len(held) == 0 || held[0].Turn == "" {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}
