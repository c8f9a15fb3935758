package tasks

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/fault"
)

// Queue is the tasks, and the agents that wait for them.
type Queue struct {
	event.Signal

	// HasTerminal reports whether a project has an agent that a task can be typed to.
	// It is set before the first wait, and must not use the queue.
	HasTerminal func(project string) bool

	// life ends when the daemon stops, which interrupts no task.
	life context.Context

	// involved counts the tasks that an agent holds or must be told about, so
	// that every other call can pass without the lock.
	involved atomic.Int64

	mu          sync.Mutex
	journal     journal
	broken      error
	tasks       []*Task
	byID        map[string]*Task
	open, ended tally
	watches     map[string]*watch
	observers   map[*func(Event)]bool
}

// tally is how many tasks there are of a kind, and their size.
type tally struct{ count, size int }

// Event is a change that onlookers may show. Without a task, it says that the
// first agent has begun to wait, or the last has ceased to.
type Event struct {
	Task    *Task
	Was     State
	Waiting bool
}

// Open returns the queue that is stored at path, or with no path one that
// lives in memory. If the file cannot be read, every change says so.
func Open(life context.Context, path string) *Queue {
	q := &Queue{life: life, journal: journal{path: path}, byID: map[string]*Task{}, watches: map[string]*watch{}, observers: map[*func(Event)]bool{}}
	q.HasTerminal = func(string) bool { return false }
	q.mu.Lock()
	defer q.mu.Unlock()
	q.tasks, q.broken = q.journal.load()
	for _, task := range q.tasks {
		q.byID[task.ID] = task
		switch task.State {
		case Preparing:
			task.State = Queued
			task.Duplex.Deferred = true
		case Working:
			q.bind(task, nil, returnLimit)
		}
		q.count(task, 1)
	}
	return q
}

// Close stops the queue's timers and closes its file.
func (q *Queue) Close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, task := range q.tasks {
		task.release()
	}
	q.journal.close()
	q.broken = fault.New(fault.Unavailable, "The daemon is stopping. Try again.")
}

// Observe calls back for every event, in order, until stop is called. The
// callback must neither block nor use the queue.
func (q *Queue) Observe(observer func(Event)) (stop func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.observers[&observer] = true
	return func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		delete(q.observers, &observer)
	}
}

func (q *Queue) announce(e Event) {
	for observer := range q.observers {
		(*observer)(e)
	}
	q.Notify()
}

// CheckText returns an error for a text that cannot be a task.
func CheckText(text string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return fault.New(fault.InvalidArgument, "The task is empty. Say what the agent should do.")
	case len(text) > MaxText:
		return fault.New(fault.TooLarge, "A task may have %d KiB. Put the rest in a file, and name that.", MaxText>>10)
	}
	return nil
}

// Add stores a new task, which is Preparing until Release or Answer.
func (q *Queue) Add(task Task) (Task, error) {
	if err := CheckText(task.Text); err != nil {
		return task, err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.open.count >= MaxOpen || q.open.size+task.size() > MaxOpenSize {
		return task, fault.New(fault.Busy, "%d tasks of %d MiB in all are open already. Start an agent, or cancel some.", q.open.count, q.open.size>>20)
	}
	task.ID, task.State, task.Created = "task_"+strings.ToLower(rand.Text()[:10]), Preparing, time.Now()
	if task.Voice && task.Duplex.Deferred {
		task.Over = q.workingFor(&task)
	}
	if task.Duplex.Ack != "" {
		task.addStep(StepAck, task.Duplex.Ack)
	}
	stored := new(Task)
	if err := q.change(stored, func(t *Task) { *t = task }); err != nil {
		return task, err
	}
	q.tasks, q.byID[task.ID] = append(q.tasks, stored), stored
	return task, nil
}

// Release hands a prepared task to the agents. Startable says that one can be
// started for it.
func (q *Queue) Release(id string, duplex Duplex, startable bool) (Task, error) {
	return q.update(id, func(t *Task) error {
		if t.State == Preparing {
			t.State, t.Duplex = Queued, duplex
			if !startable && !q.online() {
				t.addStep(StepQueued, "No agent is listening yet. The task waits for one.")
			}
		}
		return nil
	})
}

// Answer ends a task that the edge tier has done itself.
func (q *Queue) Answer(id string, duplex Duplex, reply string, ok bool) (Task, error) {
	return q.update(id, func(t *Task) error {
		if t.State == Preparing {
			t.Duplex = duplex
			t.end(reply, ok)
		}
		return nil
	})
}

// Cancel ends a task. Its agent, if it has one, is told at its next call.
func (q *Queue) Cancel(id string) (Task, error) {
	return q.update(id, func(t *Task) error {
		if !t.State.Ended() {
			t.State, t.Untold, t.Reply = Cancelled, t.AgentID != "", ""
		}
		return nil
	})
}

// Supersede cancels a task that has stalled or ended, and returns it for
// sending again under a new id, so that its old agent cannot complete both.
func (q *Queue) Supersede(id string) (Task, error) {
	return q.update(id, func(t *Task) error {
		switch {
		case t.State == Interrupted:
			t.State, t.Untold = Cancelled, true
		case !t.State.Ended():
			return fault.New(fault.Busy, "Task %s is still %s. Cancel it first.", id, t.State)
		}
		return nil
	})
}

// Get returns a task.
func (q *Queue) Get(id string) (Task, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	task, err := q.find(id)
	if err != nil {
		return Task{}, err
	}
	return *task, nil
}

// List returns the tasks that are in these states, or all, the oldest first.
func (q *Queue) List(states ...State) []Task {
	q.mu.Lock()
	defer q.mu.Unlock()
	tasks := []Task{}
	for _, task := range q.tasks {
		if len(states) == 0 || slices.Contains(states, task.State) {
			tasks = append(tasks, *task)
		}
	}
	return tasks
}

// Busy reports whether a task is waiting or being worked on.
func (q *Queue) Busy() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.ContainsFunc(q.tasks, func(t *Task) bool { return !t.State.Ended() && t.State != Interrupted })
}

func (q *Queue) find(id string) (*Task, error) {
	if task := q.byID[id]; task != nil {
		return task, nil
	}
	return nil, fault.New(fault.NotFound, "There is no task %.60q. Use the id that came with the task.", id)
}

func (q *Queue) update(id string, edit func(*Task) error) (Task, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	task, err := q.find(id)
	if err != nil {
		return Task{}, err
	}
	next := *task
	if err = edit(&next); err == nil {
		err = q.change(task, func(t *Task) { *t = next })
	}
	return *task, err
}

// change stores an edit before anybody can see it.
func (q *Queue) change(task *Task, edit func(*Task)) error {
	if q.broken != nil {
		return q.broken
	}
	next := *task
	edit(&next)
	if next.State.Ended() && !task.State.Ended() {
		next.Finished = time.Now()
		next.Needs = ""
		next.Unread = next.Sender != ""
		next.News = next.Unread
	}
	if err := q.journal.record(&next, q.tasks); err != nil {
		return err
	}
	was := task.State
	q.count(task, -1)
	if *task = next; task.State != Working {
		task.release()
	}
	q.count(task, 1)
	q.announce(Event{Task: &next, Was: was})
	for q.ended.count > keptEnded || q.ended.size > keptEndedSize {
		q.forgetOne()
	}
	return nil
}

// forgetOne drops the task that ended first. The one that came first may have
// ended just now, with its sender yet to read the reply. Unread ones go last.
func (q *Queue) forgetOne() {
	sooner := func(a, b *Task) bool {
		if a.Unread != b.Unread && time.Since(a.Finished) > time.Minute && time.Since(b.Finished) > time.Minute {
			return b.Unread
		}
		return a.Finished.Before(b.Finished)
	}
	first := -1
	for i, task := range q.tasks {
		if task.State.Ended() && (first < 0 || sooner(task, q.tasks[first])) {
			first = i
		}
	}
	q.count(q.tasks[first], -1)
	delete(q.byID, q.tasks[first].ID)
	q.tasks = slices.Delete(q.tasks, first, first+1)
}

func (q *Queue) count(task *Task, by int) {
	kind := &q.open
	if task.State.Ended() {
		kind = &q.ended
	}
	if task.ID != "" {
		kind.count, kind.size = kind.count+by, kind.size+by*task.size()
	}
	if task.State == Working || task.Untold || task.News || (task.State == Queued && task.Over != "") {
		q.involved.Add(int64(by))
	}
}

func (t *Task) end(reply string, ok bool) {
	if t.State, t.Reply = Done, reply; !ok {
		t.State = Failed
	}
}
