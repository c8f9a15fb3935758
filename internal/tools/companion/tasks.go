package companion

import (
	"cmp"
	"context"
	"slices"

	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/tool"
)

// asPerson is the effects of speaking for the person. Agents take a task for
// the person's own words, so a program in one of their sessions may send none.
func asPerson[In any](_ context.Context, c *tool.Caller, _ *In) (tool.Effects, error) {
	return tool.Effects{Change: true, PersonOnly: c.Via == tool.ViaCLI}, nil
}

// SendInput is the arguments of task_send.
type SendInput struct {
	Text      string `json:"text" required:"true" is:"secret"`
	Voice     bool   `json:"voice,omitempty" desc:"It was spoken"`
	SessionID string `json:"session_id,omitempty" desc:"The call that it was spoken in"`
	Aloud     bool   `json:"aloud,omitempty" desc:"Speak the reply, though it was typed"`
}

func (t *Toolset) send() tool.Tool {
	return tool.Define(tool.Spec[SendInput, tasks.Task]{
		Name:        Send,
		Description: "Give a task to the edge tier and then, unless that does it, to an agent. Returns the task.",
		Effects: func(ctx context.Context, c *tool.Caller, in *SendInput) (tool.Effects, error) {
			effects, err := asPerson(ctx, c, in)
			effects.Secret = in.Voice // an open microphone hears more than tasks
			return effects, err
		},
		Run: func(ctx context.Context, c *tool.Caller, in *SendInput) (*tasks.Task, error) {
			task, err := t.accept(ctx, c, *in)
			return &task, err
		},
	})
}

// TaskID names a task.
type TaskID struct {
	ID string `json:"task_id" required:"true"`
}

func (t *Toolset) resend() tool.Tool {
	return tool.Define(tool.Spec[TaskID, tasks.Task]{
		Name:        Resend,
		Description: "Send an interrupted or ended task again. Returns the new task.",
		Effects:     asPerson[TaskID],
		Run: func(ctx context.Context, c *tool.Caller, in *TaskID) (*tasks.Task, error) {
			old, err := t.Queue.Supersede(in.ID)
			if err != nil {
				return nil, err
			}
			task, err := t.accept(ctx, c, SendInput{Text: old.Text, Voice: old.Voice, SessionID: old.Call, Aloud: old.Aloud})
			return &task, err
		},
	})
}

type CancelInput struct {
	TaskID string `json:"task_id" desc:"Default: the latest open task"`
}

func (t *Toolset) cancel() tool.Tool {
	return tool.Define(tool.Spec[CancelInput, tasks.Task]{
		Name:        Cancel,
		Description: "Cancel a task. Its agent is told at its next call. Returns the task.",
		Effects:     asPerson[CancelInput],
		Run: func(_ context.Context, _ *tool.Caller, in *CancelInput) (*tasks.Task, error) {
			id := cmp.Or(in.TaskID, t.latestOpen())
			if id == "" {
				return nil, fault.New(fault.NotFound, "No task is open, so there is nothing to cancel.")
			}
			task, err := t.Queue.Cancel(id)
			return &task, err
		},
	})
}

func (t *Toolset) latestOpen() string {
	for _, task := range slices.Backward(t.Queue.List(tasks.Queued, tasks.Working)) {
		if task.Sender == "" {
			return task.ID
		}
	}
	return ""
}

type FollowInput struct {
	TaskID
	After int `json:"after" desc:"The number of the last step seen"`
}

func (t *Toolset) follow() tool.Tool {
	return tool.Define(tool.Spec[FollowInput, tasks.Task]{
		Name:        AwaitStep,
		Description: "Wait until a task has a new step, has ended or is interrupted. Returns the task.",
		ReadOnly:    true,
		Run: func(ctx context.Context, _ *tool.Caller, in *FollowInput) (*tasks.Task, error) {
			for {
				changed := t.Queue.Changed()
				task, err := t.Queue.Get(in.ID)
				if err != nil || ctx.Err() != nil || settled(task) || task.LastStep() > in.After {
					return &task, err
				}
				select {
				case <-changed:
				case <-ctx.Done():
				}
			}
		},
	})
}

func settled(task tasks.Task) bool { return task.State.Ended() || task.State == tasks.Interrupted }

// Follow passes on each step of a task until it has ended or is interrupted,
// and returns it as it then stands, or as it stood when ctx ended.
func Follow(ctx context.Context, conn tool.Conn, task tasks.Task, each func(tasks.Step)) (tasks.Task, error) {
	for seen := 0; ; {
		for _, step := range task.Steps {
			if step.Number > seen {
				each(step)
			}
		}
		seen = task.LastStep()
		if settled(task) || ctx.Err() != nil {
			return task, nil
		}
		next, err := AwaitStep.Call(ctx, conn, FollowInput{TaskID{task.ID}, seen})
		if err != nil {
			return task, err
		}
		task = *next
	}
}

// Listing is the result of task_list.
type Listing struct {
	tasks.Presence
	Tasks []tasks.Task `json:"tasks"`

	// Omitted counts the older tasks, all of which have ended.
	Omitted int `json:"omitted,omitempty"`
}

type ListInput struct {
	Count int `json:"count" desc:"How many of the latest; default 50" min:"1"`
}

func (t *Toolset) list() tool.Tool {
	return tool.Define(tool.Spec[ListInput, Listing]{
		Name:        List,
		Description: "List the latest tasks and all that have not ended, the newest first, and tell whether an agent listens.",
		ReadOnly:    true,
		Run: func(_ context.Context, _ *tool.Caller, in *ListInput) (*Listing, error) {
			all := t.Queue.List()
			// A long task is among the latest when it ends, however early it came.
			ended := slices.DeleteFunc(slices.Clone(all), func(task tasks.Task) bool { return !task.State.Ended() })
			slices.SortStableFunc(ended, func(a, b tasks.Task) int { return a.Finished.Compare(b.Finished) })
			omitted := map[string]bool{}
			for _, task := range ended[:max(len(ended)-cmp.Or(in.Count, 50), 0)] {
				omitted[task.ID] = true
			}
			all = slices.DeleteFunc(all, func(task tasks.Task) bool { return omitted[task.ID] })
			slices.Reverse(all)
			return &Listing{Presence: t.Queue.Presence(), Tasks: all, Omitted: len(omitted)}, nil
		},
	})
}
