package dispatch

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/agents/hooks"
	"github.com/deskrig/deskrig/internal/agents/launch"
	"github.com/deskrig/deskrig/internal/agents/roster"
	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/agents/track"
	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/terminal"
)

// orphanLimit is how long an idle child outlasts its parent.
const orphanLimit = 10 * time.Minute

// Child is an agent to start for a task.
type Child struct {
	Profile launch.Profile
	Without launch.Without

	// Launcher is the path of deskrig, whose agent command starts a client.
	Launcher string

	// Spec says where it runs and for whom. Project is the one that it works in.
	Spec    terminal.Spec
	Project string

	// Prepare, unless it is nil, makes its folder ready.
	Prepare func(context.Context) error
}

// Send queues a task for a running agent.
func (d *Dispatcher) Send(task tasks.Task, to *roster.Agent) (tasks.Task, error) {
	task.To = to.ID
	task.Agent = to.Name
	task.Terminal = to.Details().Session
	task, err := d.Queue.Add(task)
	if err != nil {
		return task, err
	}
	return d.Queue.Release(task.ID, task.Duplex, true)
}

// CheckRoom returns an error if no further child may be started. At depth 0 a person
// starts it, who may start any number.
func (d *Dispatcher) CheckRoom(depth int) error {
	var names []string
	for _, agent := range d.Roster.List() {
		if agent.Depth > 0 {
			names = append(names, agent.Name)
		}
	}
	if depth == 0 || len(names) < d.Config.Last().Agent.MaxChildren {
		return nil
	}
	return fault.New(fault.Busy, "Agents have started %d others already (%.200s), which is max_children under [agent] in config.toml. "+
		"Give the prompt to one of them with agent, or end one with session_close.", len(names), strings.Join(names, ", "))
}

// Start starts a child, and gives it a task.
func (d *Dispatcher) Start(task tasks.Task, child Child) (tasks.Task, error) {
	d.starting.Lock()
	defer d.starting.Unlock()
	if err := d.CheckRoom(task.Depth); err != nil {
		return task, err
	}
	identity := roster.Identity{Name: child.Profile.Name, Kind: child.Profile.Kind, Parent: task.Sender, Depth: task.Depth}
	agent := d.Roster.Reserve(identity, roster.Origin{Dir: child.Spec.Dir, Project: child.Project, Kind: child.Profile.Kind})
	if !d.reserve(agent.ID) {
		agent.End()
		return task, fault.New(fault.Unavailable, "The daemon is stopping. Try again.")
	}
	taker := takerOf(agent.ID, agent)
	task.FewerTools = child.Without != (launch.Without{})
	task, err := d.Send(task, agent)
	if err == nil {
		_, err = d.Queue.Take(task.ID, taker)
	}
	var work func(context.Context) outcome
	if err == nil && child.Prepare != nil {
		work = func(ctx context.Context) outcome { return d.prepareAndStart(ctx, task, agent, child) }
	} else if err == nil {
		work, err = d.startChild(task, agent, child)
	}
	if err != nil {
		failed, _ := d.Queue.Complete(task.ID, taker, err.Error(), false) // the caller gets the error itself
		d.Queue.Fetched(failed)
		agent.End()
		d.release(agent.ID)
		return task, err
	}
	go d.carryOut(task, taker, work)
	return task, nil
}

func (d *Dispatcher) prepareAndStart(ctx context.Context, task tasks.Task, agent *roster.Agent, child Child) outcome {
	preparing, cancel := d.limited(ctx, task)
	err := child.Prepare(preparing)
	cancel()
	var work func(context.Context) outcome
	if err == nil {
		d.starting.Lock()
		work, err = d.startChild(task, agent, child)
		d.starting.Unlock()
	}
	if err != nil {
		agent.End()
		return outcome{reply: agent.Name + " did not start. " + err.Error()}
	}
	return work(ctx)
}

// startChild runs under d.starting, so that the launcher's first call finds its record.
// It returns the rest of the work.
func (d *Dispatcher) startChild(task tasks.Task, agent *roster.Agent, child Child) (func(context.Context) outcome, error) {
	if child.Profile.Kind == "" {
		return func(ctx context.Context) outcome { return d.runProfile(ctx, task, agent, child) }, nil
	}
	spec := child.Spec
	spec.Kind = terminal.Program
	spec.Command = "deskrig agent " + child.Profile.Name
	// As flags, its limits hold even if it cannot reach a daemon.
	spec.Words = append([]string{child.Launcher, "agent", child.Profile.Name}, child.Without.Flags()...)
	s, _, err := d.Sessions.Create(d.Life, spec)
	if err != nil {
		return nil, err
	}
	agent.Bind(s.PID(), s.ID)
	d.Tracker.Report(d.Life, agent, nil, hooks.Report{Kind: agent.Kind, Event: hooks.Started})
	d.Roster.Flush()
	deliver := (*conversation).paste
	if launch.FitsCommandLine(promptOf(task, agent).String()) {
		task.Delivery = tasks.Delivery{Terminal: s.ID, Sent: true}
		d.Queue.Deliver(task.ID, task.Delivery)
		begun := d.Tracker.Expect(agent, task.ID, task.Text)
		deliver = func(c *conversation, ctx context.Context) error { return c.awaitTurn(ctx, begun, 0) }
	}
	converse := d.conversation(task, agent, deliver)
	return func(ctx context.Context) outcome {
		// A client that never began would go on to the prompt when its question is answered.
		defer func() {
			if ctx.Err() != nil && d.Life.Err() == nil && agent.Details().Conversation == "" {
				s.Stop(terminal.Grace)
			}
		}()
		return converse(ctx)
	}, nil
}

// Launched returns the record of a process that is about to become an agent, and the prompt
// for its command line if it was started for a task. That comes from the queue, since
// the daemon that started it may have gone.
func (d *Dispatcher) Launched(name string, from roster.Origin) (_ *roster.Agent, prompt string) {
	d.starting.Lock()
	defer d.starting.Unlock()
	agent := d.Roster.Launched(name, from)
	if held := d.Queue.Held(agent.ID); len(held) > 0 && held[0].Sent && held[0].Turn == "" {
		prompt = promptOf(held[0], agent).String()
	}
	return agent, prompt
}

// runProfile runs a program without hooks to its end, as one turn.
func (d *Dispatcher) runProfile(ctx context.Context, task tasks.Task, agent *roster.Agent, child Child) outcome {
	ctx, cancel := d.limited(ctx, task)
	defer cancel()
	text := promptOf(task, agent).String()
	spec := child.Spec
	args, hasPrompt := child.Profile.CommandArgs(text)
	spec.Kind = terminal.OneShot
	spec.Command = strings.Join(slices.Concat(child.Profile.Command, child.Profile.Args), " ")
	spec.Words = slices.Concat([]string{child.Profile.Program(spec.Env)}, args)
	if !hasPrompt {
		spec.Stdin = strings.NewReader(text)
	}
	d.Tracker.Report(ctx, agent, spec.Env, hooks.Report{Event: hooks.Prompted, Text: task.Text})
	turn := d.Tracker.Current(agent)
	s, _, err := d.Sessions.Create(ctx, spec)
	if err != nil {
		agent.End()
		return outcome{reply: child.Profile.Name + " did not start. " + err.Error()}
	}
	s.Keep()
	agent.Bind(s.PID(), s.ID)
	d.Roster.Flush()
	d.Queue.Deliver(task.ID, tasks.Delivery{Terminal: s.ID, Turn: turn.ID})
	return d.awaitProfile(ctx, task.ID, agent, s, turn)
}

// awaitProfile ends the turn of a program without hooks with the program, and notes what it changed.
func (d *Dispatcher) awaitProfile(ctx context.Context, taskID string, agent *roster.Agent, s *terminal.Session, turn *track.Turn) outcome {
	ended := d.awaitCommand(ctx, s)
	if d.Life.Err() != nil {
		return outcome{} // the next daemon has the turn
	}
	defer agent.End()
	if ctx.Err() != nil {
		ended = outcome{reply: agent.Name + " has not answered: " + context.Cause(ctx).Error() + "."}
	}
	d.Tracker.Report(d.Life, agent, nil, hooks.Report{Event: hooks.Stopped})
	if event.Closed(turn.Done) {
		d.Queue.Deliver(taskID, tasks.Delivery{Terminal: s.ID, Turn: turn.ID, Changed: turn.Changed})
	}
	return ended
}

// retireOrphans ends the idle children of agents that have gone, unless a person has
// taken one over or is looking at it.
func (d *Dispatcher) retireOrphans() {
	busy := d.takers()
	for _, each := range d.Tracker.InTerminals() {
		orphaned := strings.HasPrefix(each.Agent.Parent, roster.IDPrefix) && d.Roster.Find(each.Agent.Parent) == nil
		if !orphaned || !each.Ready || busy[each.Agent.ID] {
			continue
		}
		info := each.Session.Info()
		if info.Viewers == 0 && info.Driver != terminal.Person && time.Since(each.Since) > orphanLimit {
			each.Session.Stop(terminal.Grace)
		}
	}
}
