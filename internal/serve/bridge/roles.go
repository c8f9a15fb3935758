package bridge

import (
	"context"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/tools/companion"
)

// retryPause is the wait after a refusal, such as for a broken config.
const retryPause = time.Second

// register gives a connection its role, and starts what is pushed to it.
func (c *connection) register(role string) error {
	if role != "cursor" && role != "companion" {
		return fault.New(fault.InvalidArgument, `There is no role %.40q. Use "cursor" for any agent, or "companion".`, role)
	}
	if c.role != "" && c.role != role {
		return fault.New(fault.Conflict, "This connection is the %s already. Open another for the other role.", c.role)
	}
	if err := c.call("companion_connection_status", nil, nil); err != nil {
		return err
	}
	registered := event{"type": "agent.registered", "role": role}
	switch first := c.role == ""; {
	case !first:
		c.send(registered)
	case role == "cursor":
		c.Queue.Watch(tasks.Agent{ID: c.relay.ID, Gone: c.ctx.Done()}, tasks.DefaultWatch)
		c.send(registered)
		c.tasks.Go(c.takeTasks)
	default:
		// Nothing is pushed before the answer, and nothing after it is missed.
		answer := sync.OnceFunc(func() { c.send(registered) })
		c.accompany(func(e event) { answer(); c.send(e) })
		answer()
	}
	c.role = role
	return nil
}

// takeTasks waits for tasks as any agent does, and pushes each.
func (c *connection) takeTasks() {
	// The queue's lock is held during a callback, so this is never taken around a call.
	var mu sync.Mutex
	pushed := map[string]bool{}
	forget := func(task *tasks.Task) {
		mu.Lock()
		defer mu.Unlock()
		if pushed[task.ID] && task.State == tasks.Cancelled {
			c.send(event{"type": "task.cancelled", "task_id": task.ID})
		}
		if task.State.Ended() {
			delete(pushed, task.ID)
		}
	}
	defer c.Queue.Observe(func(e tasks.Event) {
		if e.Task != nil {
			forget(e.Task)
		}
	})()
	for c.ctx.Err() == nil {
		var got companion.Waited
		if err := c.call("companion_socket_connect_and_wait", nil, &got); err != nil {
			c.send(failure(nil, err))
			select {
			case <-time.After(retryPause):
			case <-c.ctx.Done():
			}
		}
		var id string
		if typed := got.Pending; typed != nil {
			id = typed.TaskID
			c.send(event{"type": "task.request", "task_id": id, "text": typed.Text, "duplex": typed.Duplex})
		} else if spoken := got.VoicePending; spoken != nil {
			id = spoken.UtteranceID
			c.send(event{"type": "voice.user.message", "utterance_id": id, "text": spoken.Text, "session_id": spoken.SessionID, "duplex": spoken.Duplex})
		} else {
			continue
		}
		mu.Lock()
		pushed[id] = true
		mu.Unlock()
		if task, err := c.Queue.Get(id); err == nil { // it may have been cancelled on the way
			forget(&task)
		}
	}
}

// accompany pushes what a companion shows and says, until the connection ends.
func (c *connection) accompany(push func(event)) {
	leave := c.Mouth.Join(func(speech tasks.Speech) {
		push(event{"type": "voice.speak", "speak_id": speech.ID, "text": speech.Text, "utterance_id": speech.Utterance, "final": speech.Final, "interrupt": speech.Interrupt})
	})
	stop := c.Queue.Observe(func(e tasks.Event) {
		switch task := e.Task; {
		case task == nil:
			push(event{"type": "agent.wait.state", "waiting": e.Waiting})
		case task.State == e.Was:
		case task.State == tasks.Working:
			push(event{"type": "agent.task.started", "task_id": task.ID, "text": task.Text, "agent": task.Agent})
		case task.Voice && task.Call != c.id && (task.State.Ended() || task.State == tasks.Interrupted):
			push(turnDone(task))
		}
	})
	if c.Queue.Presence().Waiting {
		push(event{"type": "agent.wait.state", "waiting": true})
	}
	context.AfterFunc(c.ctx, func() {
		leave()
		stop()
	})
}
