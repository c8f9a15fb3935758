package bridge

import (
	"time"

	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/tool"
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
	registered := event{"type": "agent.registered", "role": role}
	if c.role != "" {
		c.send(registered)
		return nil
	}
	begin := c.beginAsCompanion
	if role == "cursor" {
		begin = c.beginAsAgent
	}
	push, err := begin()
	if err != nil {
		return err
	}
	// Nothing is pushed before the answer, and nothing after it is missed.
	c.role = role
	c.send(registered)
	c.tasks.Go(push)
	return nil
}

// beginAsAgent waits for tasks as any agent does. Its first wait ends at once.
func (c *connection) beginAsAgent() (push func(), err error) {
	first, err := companion.ConnectAndWait.Call(c.ctx, c.relay, companion.ConnectInput{WaitInput: companion.WaitInput{TimeoutSec: new(0.0)}})
	return func() {
		c.pushTask(first)
		for c.ctx.Err() == nil {
			c.awaitTask()
		}
	}, err
}

func (c *connection) awaitTask() {
	got, err := companion.ConnectAndWait.Call(c.ctx, c.relay, companion.ConnectInput{})
	if err == nil {
		c.pushTask(got)
		return
	}
	c.send(failure(nil, err))
	select {
	case <-time.After(retryPause):
	case <-c.ctx.Done():
	}
}

func fromProject(project string, task event) event {
	if project != "" {
		task["project"] = project
	}
	return task
}

// pushTask sends the task that a wait brought, if any, and later its cancellation.
func (c *connection) pushTask(got *companion.Waited) {
	var id string
	if typed := got.Pending; typed != nil {
		id = typed.TaskID
		c.send(fromProject(typed.Project, event{"type": "task.request", "task_id": id, "text": typed.Text, "duplex": typed.Duplex}))
	} else if spoken := got.VoicePending; spoken != nil {
		id = spoken.UtteranceID
		c.send(fromProject(spoken.Project, event{
			"type": "voice.user.message", "utterance_id": id, "text": spoken.Text, "session_id": spoken.SessionID, "duplex": spoken.Duplex,
		}))
	} else {
		return
	}
	c.tasks.Go(func() {
		ended, _ := companion.Follow(c.ctx, c.relay, tasks.Task{ID: id}, func(tasks.Step) {})
		if ended.State == tasks.Cancelled {
			c.send(event{"type": "task.cancelled", "task_id": id})
		}
	})
}

// beginAsCompanion follows what a companion shows and says.
func (c *connection) beginAsCompanion() (push func(), err error) {
	updates, err := companion.Accompany.Open(c.ctx, c.relay, tool.None{})
	return func() {
		defer c.drop()
		_ = updates.Stream(c.ctx, sink[companion.Update](c.pushUpdate)) // it ends when the program has gone, or lags
	}, err
}

func (c *connection) pushUpdate(update companion.Update) {
	speech, task := update.Speech, update.Task
	switch {
	case speech != nil:
		c.send(event{
			"type": "voice.speak", "speak_id": speech.ID, "text": speech.Text,
			"utterance_id": speech.Utterance, "final": speech.Final, "interrupt": speech.Interrupt,
		})
	case task == nil:
		c.send(event{"type": "agent.wait.state", "waiting": update.Waiting})
	case task.State == tasks.Working:
		c.send(event{"type": "agent.task.started", "task_id": task.ID, "text": task.Text, "agent": task.Agent})
	case task.Voice && task.Call != c.id && (task.State.Ended() || task.State == tasks.Interrupted):
		c.send(turnDone(task))
	}
}
