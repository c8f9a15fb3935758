package tasks

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// A task is interrupted when its agent has made no call for silenceLimit, or
// none within returnLimit of the daemon's restart.
const (
	silenceLimit = 30 * time.Minute
	returnLimit  = time.Minute
)

// hold is the watch for an agent's disappearance.
type hold struct {
	gone    <-chan struct{}
	silence *time.Timer
	stop    context.CancelFunc
}

func (t *Task) release() {
	if t.hold != nil {
		t.hold.silence.Stop()
		t.hold.stop()
		t.hold = nil
	}
}

// renew notes that a task's agent is still there.
func (q *Queue) renew(task *Task, agent Agent) {
	switch {
	case agent.Patient:
		q.bind(task, agent.Gone, math.MaxInt64)
	case task.hold != nil && task.hold.gone != nil: // it stays with the connection that took it
		task.hold.silence.Reset(silenceLimit)
	default:
		q.bind(task, agent.Gone, silenceLimit)
	}
}

func (q *Queue) bind(task *Task, gone <-chan struct{}, limit time.Duration) {
	task.release()
	ctx, stop := context.WithCancel(q.life)
	h := &hold{gone: gone, silence: time.NewTimer(limit), stop: stop}
	task.hold = h
	go func() {
		why := "went away"
		select {
		case <-gone:
		case <-h.silence.C:
			why = "has gone silent"
		case <-ctx.Done():
		}
		q.mu.Lock()
		defer q.mu.Unlock()
		// A stopping daemon may end the connection before it has ended ctx.
		if ctx.Err() == nil && q.life.Err() == nil {
			q.interrupt(task, why)
		}
	}()
}

func (q *Queue) interrupt(task *Task, why string) {
	// If it cannot be stored, the task stays Working, where the person sees it.
	_ = q.change(task, func(t *Task) {
		t.State, t.Reply = Interrupted, fmt.Sprintf("%s %s before it had finished. Send the task again if you still want it.", t.Agent, why)
	})
}

// Abandon interrupts a task whose agent is known to have gone.
func (q *Queue) Abandon(id string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if task := q.byID[id]; task != nil && task.State == Working {
		q.interrupt(task, "went away")
	}
}

func (q *Queue) heldBy(id string) (held []*Task) {
	for _, task := range q.tasks {
		if task.State == Working && task.AgentID == id {
			held = append(held, task)
		}
	}
	return held
}

// Held returns the tasks that an agent is working on, the oldest first.
func (q *Queue) Held(id string) (held []Task) {
	if q.involved.Load() == 0 {
		return nil
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, task := range q.heldBy(id) {
		held = append(held, *task)
	}
	return held
}

// Heard notes a call by an agent, and returns, once, the ids of its tasks that
// were cancelled since its last.
func (q *Queue) Heard(agent Agent) (cancelled []string) {
	if q.involved.Load() == 0 {
		return nil
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, task := range q.tasks {
		switch {
		case task.AgentID != agent.ID:
		case task.State == Working:
			q.renew(task, agent)
		case task.Untold:
			cancelled = append(cancelled, task.ID)
			_ = q.change(task, func(t *Task) { t.Untold = false }) // at worst it is told twice
		}
	}
	return cancelled
}

// Report adds a line of progress.
func (q *Queue) Report(id string, agent Agent, kind, message string) (Task, error) {
	if len(message) > MaxMessage || len(kind) > 64 {
		return Task{}, fault.New(fault.TooLarge, "A message may have %d KiB. Send it in parts.", MaxMessage>>10)
	}
	return q.work(id, agent, func(t *Task) {
		if t.addStep(kind, message); q.open.size > MaxOpenSize {
			t.Steps = t.Steps[len(t.Steps)-1:]
		}
		t.Spoken = t.Spoken || kind == StepSpeech
	})
}

// Complete ends a task with the agent's reply. A task that has ended already
// stays as it is, so that a lost reply can be sent again.
func (q *Queue) Complete(id string, agent Agent, reply string, ok bool) (Task, error) {
	if len(reply) > MaxReply {
		return Task{}, fault.New(fault.TooLarge, "A reply may have %d MiB. Put the rest in a file, and name that.", MaxReply>>20)
	}
	return q.work(id, agent, func(t *Task) { t.end(reply, ok) })
}

// work applies an agent's edit to a task that is its own, or nobody's yet.
func (q *Queue) work(id string, agent Agent, edit func(*Task)) (Task, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	task, err := q.find(id)
	switch {
	case err != nil:
		return Task{}, err
	case task.AgentID != "" && task.AgentID == agent.Record: // it was typed to this agent
		agent = Agent{ID: agent.Record, Name: task.Agent, Patient: true}
	case task.Sender != "" && task.AgentID == "":
		return Task{}, fault.New(fault.NotOwned, "Task %s is for another agent.", id)
	case task.AgentID != "" && task.AgentID != agent.ID:
		return Task{}, fault.New(fault.NotOwned, "Task %s went to %s. Wait for one of your own with companion_socket_wait.", id, task.Agent)
	}
	if task.State.Ended() {
		return *task, nil
	}
	err = q.change(task, func(t *Task) {
		t.State, t.Agent, t.AgentID, t.Reply = Working, agent.Name, agent.ID, ""
		edit(t)
	})
	if task.State == Working {
		q.renew(task, agent)
	}
	return *task, err
}
