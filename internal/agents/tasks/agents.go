package tasks

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/deskrig/deskrig/internal/base/event"
)

// DefaultWatch is how long an agent listens unless it says otherwise.
const DefaultWatch = 12 * time.Hour

// betweenWaits is how long an agent counts as listening after a wait returns.
const betweenWaits = 30 * time.Second

// Agent is whoever takes tasks.
type Agent struct {
	ID, Name string
	Project  string

	// Record is the ID on the roster. A task that was typed to the agent is held under it.
	Record string

	// Gone is closed when its connection ends. It is nil if it keeps none.
	Gone <-chan struct{}

	// Patient says that silence does not interrupt its tasks.
	Patient bool
}

// watch is one agent's listening.
type watch struct {
	project  string
	gone     <-chan struct{}
	until    time.Time
	lastWait time.Time
	waits    int
}

// Watch starts an agent's watch, or renews it.
func (q *Queue) Watch(agent Agent, length time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.watchOf(agent).until = time.Now().Add(length)
	q.Notify()
}

// Leave ends an agent's watch, and interrupts its tasks.
func (q *Queue) Leave(agent Agent) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.watchOf(agent).until = time.Now()
	for _, task := range q.heldBy(agent.ID) {
		q.interrupt(task, "stopped listening")
	}
	q.Notify()
}

func (q *Queue) watchOf(agent Agent) *watch {
	w := q.watches[agent.ID]
	if w == nil {
		maps.DeleteFunc(q.watches, func(_ string, old *watch) bool {
			return old.waits == 0 && (event.Closed(old.gone) || time.Since(old.until) > DefaultWatch)
		})
		w = &watch{until: time.Now().Add(DefaultWatch)}
		q.watches[agent.ID] = w
	}
	w.gone = agent.Gone
	w.project = agent.Project
	return w
}

// Next waits for a task and gives it to the agent. It returns none when ctx or
// the watch ends, or when the agent has a cancel to hear of.
func (q *Queue) Next(ctx context.Context, agent Agent) (*Task, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	w := q.watchOf(agent)
	q.addWait(w, 1)
	defer q.addWait(w, -1)
	for {
		// A cancelled caller would never see the task. One whose time is up does.
		if ctx.Err() == context.Canceled || event.Closed(agent.Gone) || !time.Now().Before(w.until) {
			return nil, nil
		}
		if task := q.firstFor(agent); task != nil && (ctx.Err() != nil || q.leastBusy(agent.ID, task)) {
			return q.give(task, agent)
		}
		if ctx.Err() != nil || slices.ContainsFunc(q.tasks, func(t *Task) bool { return t.Untold && t.AgentID == agent.ID }) {
			return nil, nil
		}
		changed, expiry := q.Changed(), time.NewTimer(time.Until(w.until))
		q.mu.Unlock()
		select {
		case <-changed:
		case <-expiry.C:
		case <-agent.Gone:
		case <-ctx.Done():
		}
		expiry.Stop()
		q.mu.Lock()
	}
}

// Take gives one queued task to an agent that does not wait, unless one that listens
// has as good a claim.
func (q *Queue) Take(id string, agent Agent) (*Task, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	task := q.byID[id]
	switch {
	case task == nil || task.State != Queued:
		return nil, nil
	case task.Sender != "":
	case q.listens(task.Project) || (q.online() && (task.Project == "" || task.Project != agent.Project)):
		return nil, nil
	}
	return q.give(task, agent)
}

func (q *Queue) give(task *Task, agent Agent) (*Task, error) {
	err := q.change(task, func(t *Task) {
		t.State, t.Agent, t.AgentID = Working, agent.Name, agent.ID
		t.Started = time.Now()
		t.addStep(StepStarted, agent.Name+" has the task.")
	})
	if err != nil {
		return nil, err
	}
	q.renew(task, agent)
	return new(*task), nil
}

// HasQueued reports whether a task waits for an agent.
func (q *Queue) HasQueued() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.ContainsFunc(q.tasks, func(t *Task) bool { return t.State == Queued })
}

// Queued returns the tasks that an agent which does not listen may be given, the oldest
// first. Of a long line for one taker it has only the head, since it is asked at each change.
func (q *Queue) Queued() (queued []Task) {
	const head = 32
	q.mu.Lock()
	defer q.mu.Unlock()
	lines := map[[2]string]int{}
	for _, task := range q.tasks {
		line := [2]string{task.Project, task.To}
		if task.State == Queued && lines[line] < head && !q.spokenOver(task) {
			lines[line]++
			queued = append(queued, *task)
		}
	}
	return queued
}

// firstFor returns the oldest task that a listening agent may take.
func (q *Queue) firstFor(agent Agent) *Task {
	served := map[string]bool{}
	for _, task := range q.tasks {
		if task.State != Queued || task.Sender != "" || (task.Over != agent.ID && q.spokenOver(task)) {
			continue
		}
		if _, known := served[task.Project]; !known {
			served[task.Project] = task.Project != agent.Project && q.hasOwnAgent(task.Project)
		}
		if !served[task.Project] {
			return task
		}
	}
	return nil
}

// hasOwnAgent reports whether a project's tasks need not go to another's agent.
func (q *Queue) hasOwnAgent(project string) bool {
	return project != "" && (q.listens(project) || q.HasTerminal(project))
}

// leastBusy reports whether no other waiting agent that may take a task holds fewer.
func (q *Queue) leastBusy(id string, next *Task) bool {
	own := q.hasOwnAgent(next.Project)
	held := map[string]int{}
	for _, task := range q.tasks {
		if task.State == Working {
			held[task.AgentID]++
		}
	}
	for other, w := range q.watches {
		if w.waits > 0 && held[other] < held[id] && next.Over != id && (!own || w.project == next.Project) {
			return false
		}
	}
	return true
}

func (q *Queue) addWait(w *watch, by int) {
	before := q.waiting()
	w.waits, w.lastWait = w.waits+by, time.Now()
	if now := q.waiting(); now != before {
		q.announce(Event{Waiting: now})
	} else if by < 0 {
		q.Notify() // another agent may have left a task to this one
	}
}

func (q *Queue) waiting() bool {
	for _, w := range q.watches {
		if w.waits > 0 {
			return true
		}
	}
	return false
}

// online reports whether some agent waits, or will as soon as it has finished.
func (q *Queue) online() bool {
	for id := range q.watches {
		if q.listening(id) {
			return true
		}
	}
	return false
}

// listens is online for the agents of one project.
func (q *Queue) listens(project string) bool {
	for id, w := range q.watches {
		if w.project == project && q.listening(id) {
			return true
		}
	}
	return false
}

func (q *Queue) listening(id string) bool {
	w := q.watches[id]
	present := !event.Closed(w.gone) && time.Now().Before(w.until)
	return w.waits > 0 || (present && (time.Since(w.lastWait) < betweenWaits || len(q.heldBy(id)) > 0))
}

// Presence is who listens.
type Presence struct {
	Online  bool `json:"agent_online"`
	Waiting bool `json:"agent_waiting"`
}

// Presence tells whether an agent listens, and whether one waits right now.
func (q *Queue) Presence() Presence {
	q.mu.Lock()
	defer q.mu.Unlock()
	return Presence{Online: q.online(), Waiting: q.waiting()}
}

// Remaining is what is left of an agent's watch.
func (q *Queue) Remaining(id string) time.Duration {
	q.mu.Lock()
	defer q.mu.Unlock()
	if w := q.watches[id]; w != nil {
		return max(0, time.Until(w.until))
	}
	return 0
}
