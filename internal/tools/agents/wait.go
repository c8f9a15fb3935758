package agents

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/tool"
)

// Result is how a prompt stands. Its body is the reply, or what is in the way of one.
type Result struct {
	tool.Content
	TaskID    string `json:"task_id"`
	Agent     string `json:"agent"`
	SessionID string `json:"session_id,omitempty"`
	Status    string `json:"status"`
	Changed   int    `json:"changed"`
	Worktree  string `json:"worktree,omitempty"`
}

// WaitInput is the arguments of agent_wait.
type WaitInput struct {
	TaskID string `json:"task_id" desc:"Default: the first of yours to end"`
	Wait   *int   `json:"wait" desc:"ms; default as long as the client allows" min:"0" max:"2147483647" is:"wait"`
}

func (t *Toolset) wait() tool.Tool {
	return tool.Define(tool.Spec[WaitInput, Result]{
		Name:        Wait,
		Description: "Wait for the reply to an agent_run. Returns as that does.",
		ReadOnly:    true,
		Effects: func(_ context.Context, c *tool.Caller, in *WaitInput) (tool.Effects, error) {
			if in.TaskID == "" {
				return tool.Effects{}, nil
			}
			task, err := t.Queue.Get(in.TaskID)
			// One that is resumed after a restart is a new agent, and still wants its reply.
			if err == nil && !c.Person && task.Sender != senderOf(c) && (task.Sender == "" || t.Roster.Find(task.Sender) != nil) {
				err = fault.New(fault.NotOwned, "Task %s is %s's. Wait for one that you handed on.", task.ID, task.From)
			}
			return tool.Effects{Project: task.Project}, err
		},
		Run: func(ctx context.Context, c *tool.Caller, in *WaitInput) (*Result, error) {
			return t.await(ctx, c, in.TaskID, in.Wait)
		},
	})
}

// await returns when a task has ended or newly needs a person, or when time is up.
// Without an id, any task of the caller's will do.
func (t *Toolset) await(ctx context.Context, c *tool.Caller, id string, wait *int) (*Result, error) {
	if wait != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(*wait)*time.Millisecond)
		defer cancel()
	}
	for {
		changed := t.Queue.Changed()
		task, err := t.mostPressing(c, id)
		if err != nil {
			return nil, err
		}
		if !task.State.Ended() && !task.News && ctx.Err() == nil {
			select {
			case <-changed:
			case <-ctx.Done():
			}
			continue
		}
		// The result of a cancelled call never arrives, and somebody else's look is not the sender's.
		if !errors.Is(ctx.Err(), context.Canceled) && (task.Sender == senderOf(c) || !c.Person) {
			t.Queue.Fetched(task)
		}
		return resultOf(task), nil
	}
}

func (t *Toolset) mostPressing(c *tool.Caller, id string) (tasks.Task, error) {
	if id != "" {
		return t.Queue.Get(id)
	}
	sent := t.Queue.Sent(senderOf(c))
	if len(sent) == 0 {
		return tasks.Task{}, fault.New(fault.NotFound,
			"You have no task that is open or unread. Give a task_id, or hand a prompt on with agent_run.")
	}
	rank := func(task tasks.Task) int {
		return slices.Index([]bool{task.State.Ended(), task.News, task.Needs != "", true}, true)
	}
	return slices.MinFunc(sent, func(a, b tasks.Task) int { return cmp.Or(rank(a)-rank(b), a.Finished.Compare(b.Finished)) }), nil
}

func resultOf(task tasks.Task) *Result {
	result := &Result{TaskID: task.ID, Agent: task.Agent, SessionID: task.Terminal, Status: statusOf(task), Changed: task.Changed}
	result.Worktree = task.Worktree
	switch {
	case task.State == tasks.Cancelled:
		result.Body = "The person cancelled this task."
	case task.State.Ended():
		result.Body = task.Reply
	case task.Needs != "":
		result.Body = task.Needs + " The person can step in with `deskrig attach " + task.Agent + "` or `deskrig open`. " +
			"Tell them, then call agent_wait."
	}
	if task.Changed > 0 {
		result.UndoID = task.Turn
	}
	return result
}

func statusOf(task tasks.Task) string {
	switch {
	case task.State == tasks.Done:
		return "done"
	case task.State.Ended():
		return "failed"
	case task.Needs != "":
		return "needs_person"
	}
	return "running"
}
