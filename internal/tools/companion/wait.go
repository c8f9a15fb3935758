package companion

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/tool"
)

// Pending is a typed task, as an agent gets it.
type Pending struct {
	TaskID string       `json:"task_id"`
	Text   string       `json:"text"`
	Duplex tasks.Duplex `json:"duplex"`

	// Project is the sender's, if that is not the agent's own.
	Project string `json:"project,omitempty"`
}

// VoicePending is an utterance, as an agent gets it.
type VoicePending struct {
	UtteranceID string       `json:"utterance_id"`
	Text        string       `json:"text"`
	SessionID   string       `json:"session_id"`
	Duplex      tasks.Duplex `json:"duplex"`
	Project     string       `json:"project,omitempty"`
}

// Offer is the next task of each kind.
type Offer struct {
	Pending      *Pending      `json:"pending"`
	VoicePending *VoicePending `json:"voice_pending"`
}

func (o *Offer) add(c *tool.Caller, task tasks.Task) {
	if task.Project == c.Project {
		task.Project = ""
	}
	if task.Voice {
		o.VoicePending = cmp.Or(o.VoicePending, &VoicePending{task.ID, task.Text, task.Call, task.Duplex, task.Project})
	} else {
		o.Pending = cmp.Or(o.Pending, &Pending{task.ID, task.Text, task.Duplex, task.Project})
	}
}

// Waited is the result of a wait.
type Waited struct {
	Received     bool          `json:"task_received"`
	Pending      *Pending      `json:"pending,omitempty"`
	VoicePending *VoicePending `json:"voice_pending,omitempty"`
	Reason       string        `json:"reason,omitempty"`
	Continue     *bool         `json:"continue_waiting,omitempty"`
	Next         string        `json:"agent_next,omitempty"`

	// Unfinished is the agent's earlier tasks, whose arrival it may have missed.
	Unfinished []unfinished `json:"unfinished,omitempty"`
}

func pollTimeout() Waited {
	return Waited{Reason: "poll_timeout", Continue: new(true), Next: "companion_socket_wait"}
}

type unfinished struct {
	TaskID string `json:"task_id"`
	Text   string `json:"text"`
}

type WaitInput struct {
	TimeoutSec *float64 `json:"timeout_sec" desc:"Default: as long as the client allows" min:"0" max:"86400"`
}

func (t *Toolset) next(ctx context.Context, c *tool.Caller, in WaitInput) (Waited, error) {
	if in.TimeoutSec != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(*in.TimeoutSec*float64(time.Second)))
		defer cancel()
	}
	task, err := t.Queue.Next(ctx, agentOf(c))
	var out Waited
	switch {
	case task != nil:
		t.watchPeer(tool.Peer(ctx), c.ID, task.ID)
		var offer Offer
		offer.add(c, *task)
		out = Waited{Received: true, Pending: offer.Pending, VoicePending: offer.VoicePending, Next: "companion_task_complete"}
	case t.Queue.Remaining(c.ID) > 0:
		out = pollTimeout()
	default:
		out = Waited{Reason: "watch_expired", Continue: new(false)}
	}
	for _, held := range t.Queue.Held(c.ID) {
		if (task == nil || held.ID != task.ID) && len(out.Unfinished) < 5 {
			out.Unfinished = append(out.Unfinished, unfinished{held.ID, fmt.Sprintf("%.500s", held.Text)})
		}
	}
	return out, err
}

const waitResult = "With task_received, do what pending or voice_pending says, then call companion_task_complete. " +
	"Otherwise call companion_socket_wait at once while continue_waiting is true."

type ConnectInput struct {
	WatchMinutes float64 `json:"watch_minutes" desc:"How long to listen in all; default 720" min:"0.001" max:"10080"`
	WaitInput
}

func (t *Toolset) connectAndWait() tool.Tool {
	return tool.Define(tool.Spec[ConnectInput, Waited]{
		Name:        ConnectAndWait,
		Description: "Start listening for tasks that the person types or speaks, and wait for the first. " + waitResult,
		Run: func(ctx context.Context, c *tool.Caller, in *ConnectInput) (*Waited, error) {
			t.Queue.Watch(agentOf(c), cmp.Or(time.Duration(in.WatchMinutes*float64(time.Minute)), tasks.DefaultWatch))
			waited, err := t.next(ctx, c, in.WaitInput)
			return &waited, err
		},
	})
}

func (t *Toolset) wait() tool.Tool {
	return tool.Define(tool.Spec[WaitInput, Waited]{
		Name:        "companion_socket_wait",
		Description: "Wait for the person's next task. " + waitResult + " unfinished lists tasks of yours that still need completing.",
		Run: func(ctx context.Context, c *tool.Caller, in *WaitInput) (*Waited, error) {
			waited, err := t.next(ctx, c, *in)
			return &waited, err
		},
	})
}

func (t *Toolset) pending() tool.Tool {
	return tool.Define(tool.Spec[tool.None, Offer]{
		Name:        Peek,
		Description: "Look at the next typed and the next spoken task, without taking them.",
		ReadOnly:    true,
		Run: func(_ context.Context, c *tool.Caller, _ *tool.None) (*Offer, error) {
			var offer Offer
			for _, task := range t.Queue.List(tasks.Queued) {
				if task.Sender == "" {
					offer.add(c, task)
				}
			}
			return &offer, nil
		},
	})
}

func (t *Toolset) disconnect() tool.Tool {
	return tool.Define(tool.Spec[tool.None, connection]{
		Name:        "companion_socket_disconnect",
		Description: "Stop listening for tasks. The person is told of any that you have not completed.",
		Run: func(_ context.Context, c *tool.Caller, _ *tool.None) (*connection, error) {
			t.Queue.Leave(agentOf(c))
			return t.connection(c), nil
		},
	})
}

func (t *Toolset) status() tool.Tool {
	return tool.Define(tool.Spec[tool.None, connection]{
		Name:        "companion_connection_status",
		Description: "Whether any agent listens for tasks (cursor_online), whether the person has a companion open, and what is left of your watch.",
		ReadOnly:    true,
		Run: func(_ context.Context, c *tool.Caller, _ *tool.None) (*connection, error) {
			return t.connection(c), nil
		},
	})
}

type connection struct {
	CompanionOnline bool `json:"companion_online"`
	AgentOnline     bool `json:"cursor_online"`
	WatchRemaining  int  `json:"watch_remaining_sec"`
}

func (t *Toolset) connection(c *tool.Caller) *connection {
	return &connection{
		CompanionOnline: t.Speech.Joined() || t.Shown(),
		AgentOnline:     t.Queue.Presence().Online,
		WatchRemaining:  int(t.Queue.Remaining(c.ID).Seconds()),
	}
}
