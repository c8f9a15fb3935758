// Package dispatch gets a task to an agent that does not wait for it: one that it
// starts, one that is idle in a terminal, or a command that the person configured.
// Listening then costs no tokens. It knows nothing of tools.
package dispatch

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/agents/roster"
	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/agents/track"
	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/terminal"
)

const (
	// recheck notices that an agent has stopped listening, or a person typing, which
	// is only the absence of their next move.
	recheck = time.Second

	commandAgent = "command"
)

// Dispatcher hands out queued tasks until Life ends.
type Dispatcher struct {
	Life     context.Context
	Queue    *tasks.Queue
	Roster   *roster.Roster
	Tracker  *track.Tracker
	Sessions *terminal.Registry
	Config   *config.File
	Env      func() spawn.Env

	// Folder is ours to keep files in.
	Folder string

	// Asks reports whether a call of an agent waits for a person's consent.
	Asks func(*roster.Agent) bool

	work sync.WaitGroup

	// starting makes counting the children, and starting one, a single step.
	starting sync.Mutex

	mu      sync.Mutex
	busy    map[string]bool // the takers that have a task
	stopped bool
}

// Run dispatches until Life ends, and returns when its work has. Resume comes first.
func (d *Dispatcher) Run() {
	defer d.stop()
	retire := time.NewTicker(time.Minute)
	defer retire.Stop()
	var later <-chan time.Time
	for {
		changed := d.Queue.Changed()
		var tracked <-chan struct{}
		if d.Queue.HasQueued() {
			tracked = d.Tracker.Changed()
			if later == nil {
				later = time.After(recheck)
			}
			d.offer()
		}
		select {
		case <-changed:
		case <-tracked:
		case <-later:
			later = nil
			d.Queue.Notify() // an agent of another project may now take what was kept from it
		case <-retire.C:
			d.retireOrphans()
		case <-d.Life.Done():
			return
		}
	}
}

func (d *Dispatcher) stop() {
	d.mu.Lock()
	d.stopped = true
	d.mu.Unlock()
	d.work.Wait()
}

// Available reports whether a task like this one would start without a waiting agent.
func (d *Dispatcher) Available(task tasks.Task) bool {
	cfg, err := d.Config.Get()
	return err == nil && (cfg.Agent.Command != "" || len(candidates(d.terminals(cfg), task)) > 0)
}

// HasTerminal reports whether a project has an agent that a person's task can be typed to.
func (d *Dispatcher) HasTerminal(project string) bool {
	return len(candidates(d.terminals(d.Config.Last()), tasks.Task{Project: project})) > 0
}

// terminals lists the agents that take a person's tasks, the oldest first. A child is its parent's.
func (d *Dispatcher) terminals(cfg *config.Config) []track.Standing {
	if !cfg.Agent.UseTerminals {
		return nil
	}
	all := slices.DeleteFunc(d.Tracker.InTerminals(), func(s track.Standing) bool { return s.Agent.Parent != "" })
	slices.SortFunc(all, func(a, b track.Standing) int { return a.Agent.Since.Compare(b.Agent.Since) })
	return all
}

// candidates are the agents in the sender's project. A person's task from no project
// goes to those of the only project that has any: nothing guesses between projects.
func candidates(all []track.Standing, task tasks.Task) []track.Standing {
	project := task.Project
	if project == "" && task.Person && len(all) > 0 {
		project = all[0].Agent.Details().Project
	}
	found := slices.DeleteFunc(slices.Clone(all), func(s track.Standing) bool { return s.Agent.Details().Project != project })
	if task.Project == "" && len(found) != len(all) {
		return nil
	}
	return found
}

// offer gives each taker only its oldest task: one that became free during the round
// would take a later task out of turn.
func (d *Dispatcher) offer() {
	cfg := d.Config.Last()
	offered := d.takers()
	terminals := d.terminals(cfg)
	for _, task := range d.Queue.Queued() {
		if task.Sender != "" {
			if !offered[task.To] {
				offered[task.To] = true
				d.converse(task, task.To, d.Roster.Find(task.To))
			}
			continue
		}
		found := candidates(terminals, task)
		free := slices.IndexFunc(found, func(s track.Standing) bool { return s.Ready && !offered[s.Agent.ID] })
		switch {
		case free >= 0:
			agent := found[free].Agent
			offered[agent.ID] = true
			d.converse(task, agent.ID, agent)
		case cfg.Agent.Command != "" && !offered[commandAgent]:
			offered[commandAgent] = true
			taker := tasks.Agent{ID: commandAgent, Name: "the agent command", Patient: true}
			d.start(task, taker, func(ctx context.Context) outcome { return d.runCommand(ctx, cfg.Agent, task) })
		}
	}
}

func (d *Dispatcher) takers() map[string]bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	busy := map[string]bool{}
	for id := range d.busy {
		busy[id] = true
	}
	return busy
}

// outcome is how the work on a task ended.
type outcome struct {
	reply string
	ok    bool

	// gone says that its agent has ended.
	gone bool
}

// reserve reports whether a taker was free. If so, release must follow.
func (d *Dispatcher) reserve(id string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.busy[id] || d.stopped {
		return false
	}
	if d.busy == nil {
		d.busy = map[string]bool{}
	}
	d.busy[id] = true
	d.work.Add(1)
	return true
}

func (d *Dispatcher) release(id string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.busy, id)
	d.work.Done()
}

// start gives a taker a queued task, unless it has one.
func (d *Dispatcher) start(task tasks.Task, taker tasks.Agent, work func(context.Context) outcome) {
	if !d.reserve(taker.ID) {
		return
	}
	if given, _ := d.Queue.Take(task.ID, taker); given == nil { // on an error it stays queued
		d.release(taker.ID)
		return
	}
	go d.carryOut(task, taker, work)
}

// carryOut does the work on a task that a reserved taker holds. The work's context
// ends when the task does, as by a cancel.
func (d *Dispatcher) carryOut(task tasks.Task, taker tasks.Agent, work func(context.Context) outcome) {
	defer d.Queue.Notify()
	defer d.release(taker.ID)
	ctx, cancel := context.WithCancel(d.Life)
	defer cancel()
	defer d.Queue.Observe(func(e tasks.Event) {
		if e.Task != nil && e.Task.ID == task.ID && e.Task.State == tasks.Cancelled {
			cancel()
		}
	})()
	if now, _ := d.Queue.Get(task.ID); now.State == tasks.Cancelled {
		cancel()
	}
	ended := work(ctx)
	if ended.gone && task.Sender == "" && d.Life.Err() == nil { // the person can send it again
		d.Queue.Abandon(task.ID)
		return
	}
	// If the disk is full, the reply is kept here until there is room.
	for d.Life.Err() == nil {
		if _, err := d.Queue.Complete(task.ID, taker, ended.reply, ended.ok); !fault.Is(err, fault.Unavailable) {
			break
		}
		pause(d.Life, recheck)
	}
	d.Queue.Heard(taker)
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-time.After(length):
	case <-ctx.Done():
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
