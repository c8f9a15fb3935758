// Package companion declares the tools of the relay: those with which an agent
// takes, speaks about and completes the person's tasks, and the unlisted ones
// with which every interface sends them. The queue is internal/agents/tasks's.
package companion

import (
	"context"
	"sync"

	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/companion/edge"
	"github.com/deskrig/deskrig/internal/tool"
)

// Unlisted is the toolset behind the bridge and the /agent and /voice routes. A
// token may use it if it may use the companion toolset.
func Unlisted() tool.Toolset {
	return tool.Toolset{Name: "bridge", Via: []tool.Via{tool.ViaCLI, tool.ViaPage, tool.ViaBridge}, SelectedAs: Name}
}

// Name is the toolset's.
const Name = "companion"

// Toolset is the tools over one queue.
type Toolset struct {
	// Life ends when the daemon stops.
	Life   context.Context
	Queue  *tasks.Queue
	Speech *tasks.SpeechRouter
	Model  *edge.Model
	Config *config.File

	// Available reports whether a task would start without a waiting agent.
	Available func(tasks.Task) bool

	// Shown reports whether an overlay or a page shows the companion.
	Shown func() bool

	// Hearing reports whether the person is in the middle of saying something.
	Hearing func() bool

	// Unsaid returns what this machine's voice has yet to say, or was just kept from saying.
	Unsaid func() []string

	// Finished is told when a caller no longer needs the mouse and keyboard.
	Finished func(agentID string)

	pauses     pauses
	background sync.WaitGroup
	mu         sync.Mutex
	reads      []*read
}

// Tools returns the relay's part of the companion toolset.
func (t *Toolset) Tools() []tool.Tool {
	return []tool.Tool{
		t.connectAndWait(), t.wait(), t.pending(), t.progress(), t.complete(), t.speak(),
		t.disconnect(), t.status(), t.readStart(), t.readStatus(),
	}
}

// Bridge returns the tools behind deskrig ask, the page, the overlay, the
// bridge and the HTTP routes.
func (t *Toolset) Bridge() []tool.Tool {
	return []tool.Tool{t.send(), t.resend(), t.follow(), t.cancel(), t.list(), t.accompany(), t.confirmSpeech()}
}

// Wait returns when the background work has stopped, after Life has ended.
func (t *Toolset) Wait() { t.background.Wait() }

// TaskOf names the latest task that a caller works on, or returns "".
func TaskOf(queue *tasks.Queue, c *tool.Caller) string {
	if held := heldBy(queue, c); len(held) > 0 {
		return held[len(held)-1].ID
	}
	return ""
}

// heldBy returns the tasks that a caller has taken, and those that were typed to its agent.
func heldBy(queue *tasks.Queue, c *tool.Caller) []tasks.Task {
	if c.Agent == nil {
		return queue.Held(c.ID)
	}
	return append(queue.Held(c.ID), queue.Held(c.Agent.ID)...)
}

// Annotate tells an agent, in the reply to any call, of its cancelled tasks.
func Annotate(queue *tasks.Queue, c *tool.Caller, reply *tool.Reply) {
	if reply.Question != nil { // the agent never sees this reply
		return
	}
	if ids := queue.Heard(agentOf(c)); len(ids) > 0 {
		reply.TaskCancelled = ids
		reply.Tell("The person cancelled that task. Stop working on it, and call companion_socket_wait.")
	}
}

func agentOf(c *tool.Caller) tasks.Agent {
	agent := tasks.Agent{ID: c.ID, Name: c.Who(), Project: c.Project, Gone: c.Disconnected}
	if c.Agent != nil {
		agent.Record = c.Agent.ID
	}
	if c.Via == tool.ViaCLI { // it disconnects after every call
		agent.Gone = nil
	}
	return agent
}
