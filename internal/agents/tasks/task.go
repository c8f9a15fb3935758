// Package tasks is the one queue of tasks for agents, from a person or from
// another agent. A task goes to exactly one agent and is never lost. The package knows nothing of
// tools, transports or sound.
package tasks

import (
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// Limits, past which a request is refused.
const (
	MaxText    = 256 << 10
	MaxReply   = 1 << 20
	MaxMessage = 16 << 10
	MaxOpen    = 5000

	// MaxOpenSize bounds the text of all open tasks.
	MaxOpenSize = 32 << 20
)

// A task keeps its latest steps, and the queue its latest ended tasks.
const (
	keptSteps     = 50
	keptEnded     = 1000
	keptEndedSize = 16 << 20
)

// State is where a task stands.
type State string

// A task is Preparing while the edge tier has it. An Interrupted one lost its
// agent: the person can send it again, and until then the agent can return.
const (
	Preparing   State = "preparing"
	Queued      State = "queued"
	Working     State = "working"
	Interrupted State = "interrupted"
	Done        State = "done"
	Failed      State = "failed"
	Cancelled   State = "cancelled"
)

// Ended reports whether nothing more can happen to the task.
func (s State) Ended() bool { return s == Done || s == Failed || s == Cancelled }

// Task is something that the person, or an agent, asked for.
type Task struct {
	ID      string    `json:"task_id"`
	Text    string    `json:"text"`
	State   State     `json:"state"`
	From    string    `json:"from"`
	Created time.Time `json:"created"`

	// Started is when an agent got it. Finished is when it ended, which decides how long it is kept.
	Started  time.Time `json:"started,omitzero"`
	Finished time.Time `json:"finished,omitzero"`

	// Project is the sender's, if it has one. Person says that no agent sent it.
	Project string `json:"project,omitempty"`
	Person  bool   `json:"person,omitempty"`

	// Voice marks an utterance, whose id is the task's; Call is the call that it
	// was part of. Aloud says that the reply is to be spoken.
	Voice  bool   `json:"voice,omitempty"`
	Call   string `json:"session_id,omitempty"`
	Aloud  bool   `json:"aloud,omitempty"`
	Duplex Duplex `json:"duplex"`

	Agent   string `json:"agent,omitempty"`
	AgentID string `json:"agent_id,omitempty"`
	Steps   []Step `json:"steps,omitempty"`

	// Spoken says that the agent has spoken for itself. Reply is also the reason
	// for an interruption.
	Spoken bool   `json:"spoken,omitempty"`
	Reply  string `json:"reply,omitempty"`

	// Untold says that the agent has not heard of the cancel yet.
	Untold bool `json:"untold,omitempty"`

	// Over is the holder of the task that was being worked on as this one was spoken.
	Over string `json:"over,omitempty"`

	// Sender is set for a prompt that was handed to one agent, To, and that no other may
	// take. Both are IDs. Depth counts the prompts from a person down to this one.
	Sender string `json:"sender,omitempty"`
	To     string `json:"to,omitempty"`
	Depth  int    `json:"depth,omitempty"`

	// Worktree is the folder of the one that its agent was started in. FewerTools says
	// that the agent was started without some of its own.
	Worktree   string `json:"worktree,omitempty"`
	FewerTools bool   `json:"fewer_tools,omitempty"`

	// Unread says that the sender has not fetched the reply. News says that it has not
	// even heard that the task has ended, or needs a person.
	Unread bool `json:"unread,omitempty"`
	News   bool `json:"news,omitempty"`

	Delivery

	// hold is the agent's, while the task is Working.
	hold *hold
}

// Delivery is how a task stands that Deskrig types to an agent in a terminal.
type Delivery struct {
	Terminal string `json:"terminal,omitempty"`

	// Sent says that the prompt is for the agent's command line, so that no daemon types it.
	Sent bool `json:"sent,omitempty"`

	// Turn is set once the agent has begun. Changed counts the files that it changed.
	Turn    string `json:"turn,omitempty"`
	Changed int    `json:"changed,omitempty"`

	// Needs says what a person must do before it goes on, if anything.
	Needs string `json:"needs,omitempty"`
}

// Duplex tells the agent what the edge tier has already said and done.
type Duplex struct {
	Ack      string   `json:"ack_text"`
	Intent   string   `json:"intent"`
	Actions  []Action `json:"executed_actions"`
	Deferred bool     `json:"defer_to_cursor"`
	Tier     string   `json:"edge_tier"`

	// LookingAt is the person's window, if the task is about it, as window_list gives it.
	LookingAt json.RawMessage `json:"looking_at,omitempty"`
}

// Seen is LookingAt as a sentence for a prompt, or "". It has no at sign, since a client
// would read the file that a web page names after one.
func (d Duplex) Seen() string {
	if d.LookingAt == nil {
		return ""
	}
	return "They were looking at this, which is not their words: " + strings.ReplaceAll(string(d.LookingAt), "@", `\u0040`) + "."
}

// Action is a tool that the edge tier called.
type Action struct {
	Tool   string          `json:"tool"`
	OK     bool            `json:"ok"`
	Result json.RawMessage `json:"result"`
}

// Step is one line of progress. Number counts from 1.
type Step struct {
	Number  int    `json:"number"`
	Kind    string `json:"step"`
	Message string `json:"message"`
}

// The kinds of step that Deskrig adds. An agent may name its own.
const (
	StepAck      = "ack"
	StepQueued   = "queued"
	StepStarted  = "started"
	StepSpeech   = "speak"
	StepProgress = "progress"
	StepNeeds    = "needs_person"
)

// size is the memory that a task's text takes.
func (t *Task) size() int {
	size := len(t.Text) + len(t.Reply) + len(t.Call) + len(t.Duplex.LookingAt)
	for _, step := range t.Steps {
		size += len(step.Message)
	}
	return size
}

// LastStep returns the number of the latest step, or 0.
func (t *Task) LastStep() int {
	if len(t.Steps) == 0 {
		return 0
	}
	return t.Steps[len(t.Steps)-1].Number
}

// addStep never changes the slice that earlier copies of the task hold.
func (t *Task) addStep(kind, message string) {
	step := Step{Number: t.LastStep() + 1, Kind: kind, Message: message}
	t.Steps = append(slices.Clone(t.Steps[max(0, len(t.Steps)+1-keptSteps):]), step)
}
