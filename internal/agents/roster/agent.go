// Package roster keeps one record for each live agent, and tells which agent a
// process, a connection or a hook belongs to. It knows nothing of tools, or of
// what a client's hooks say.
package roster

import (
	"cmp"
	"slices"
	"time"

	"github.com/deskrig/deskrig/internal/terminal/tree"
)

// maxNotices is how many notices wait for one agent. Beyond it the oldest go.
const maxNotices = 20

// State is what a person needs to know of an agent. One without hooks has none.
type State string

// The states.
const (
	Working         State = "working"
	WaitingInput    State = "waiting_input"
	WaitingApproval State = "waiting_approval"
	Finished        State = "finished"
	Failed          State = "failed"
)

// Identity is the part of a record that never changes.
type Identity struct {
	// ID is never used again. Name is short, and unique among the live agents.
	ID   string `json:"id"`
	Name string `json:"name"`

	// Kind is the maker's client, such as claude or vscode, or "" for an unknown one.
	Kind string `json:"kind,omitempty"`

	// Parent is who had Deskrig start it for a task: an agent's ID, or another
	// caller's. Depth counts the prompts from a person down to its first.
	Parent string `json:"parent,omitempty"`
	Depth  int    `json:"depth,omitempty"`

	// Outer is the ID of the agent in whose own shell it was started.
	Outer string `json:"outer,omitempty"`

	Since time.Time `json:"since"`
}

// Details is the part of a record that changes as the agent works.
type Details struct {
	Dir     string `json:"dir"`
	Project string `json:"project"`

	// Session is the Deskrig terminal that it runs in, if any.
	Session string `json:"session,omitempty"`

	// Conversation is the client's own id for what was said so far, and Transcript
	// the file in which the client keeps that.
	Conversation string `json:"conversation,omitempty"`
	Transcript   string `json:"transcript,omitempty"`

	State State `json:"state,omitempty"`

	// Turn is the id of the work on its latest prompt, while that goes on, and
	// Prompt is the start of that prompt, without secrets.
	Turn   string `json:"turn,omitempty"`
	Prompt string `json:"prompt,omitempty"`

	// Companion says that a person started it while the companion was on.
	Companion bool `json:"companion,omitempty"`

	// Calls is the uses of its own shell and edit tools that are under way. It is
	// replaced, never edited.
	Calls []Call `json:"calls,omitempty"`

	Limits
}

func (d *Details) runsCommand() bool {
	return slices.ContainsFunc(d.Calls, func(c Call) bool { return c.Command != "" })
}

// Call is what the next daemon needs to go on recording a use of an agent's own tool.
type Call struct {
	ID   string `json:"id"`
	Tool string `json:"tool"`
	Dir  string `json:"dir,omitempty"`

	// Command is the start of what it runs, without secrets. Paths is what it edits.
	Command string   `json:"command,omitempty"`
	Paths   []string `json:"paths,omitempty"`

	// Doubted says that the tool may not be at work.
	Doubted bool `json:"doubted,omitempty"`
}

// Limits is what an agent's entry for Deskrig says. It also binds the calls that
// come from the agent's own shell.
type Limits struct {
	Client  string   `json:"client,omitempty"`
	Sandbox bool     `json:"sandbox,omitempty"`
	Roots   []string `json:"roots,omitempty"`
}

// Agent is one live agent. A pointer to it stays usable after it has ended.
type Agent struct {
	Identity

	roster *Roster
	gone   chan struct{}

	// The rest is under the roster's lock.
	details Details
	ties    ties
	notices []string
}

// ties is how an agent is recognised, and known to be alive.
type ties struct {
	// Process is the one that the agent ends with. Where Owns is set, all that
	// descends from it is the agent. An editor's is not owned: the person's
	// terminals descend from it too.
	Process tree.Process `json:"process,omitzero"`
	Owns    bool         `json:"owns,omitempty"`

	// Program starts its hooks and servers. It is Process, or a child of a launcher.
	Program tree.Process `json:"program,omitzero"`

	// Shared says that Program also runs other agents, each with a conversation of its own.
	Shared bool `json:"shared,omitempty"`

	Connections []Connection `json:"connections,omitempty"`
}

// Details returns how the agent stands.
func (a *Agent) Details() Details {
	a.roster.mu.Lock()
	defer a.roster.mu.Unlock()
	return a.details
}

// Update edits the agent's details. The edit must not use the roster.
func (a *Agent) Update(edit func(*Details)) {
	a.roster.mu.Lock()
	defer a.roster.mu.Unlock()
	edit(&a.details)
	a.roster.changed()
}

// Process returns the process that the agent ends with, if it has one.
func (a *Agent) Process() tree.Process {
	a.roster.mu.Lock()
	defer a.roster.mu.Unlock()
	return a.ties.Process
}

// Program returns the process that starts the agent's commands.
func (a *Agent) Program() tree.Process {
	a.roster.mu.Lock()
	defer a.roster.mu.Unlock()
	return cmp.Or(a.ties.Program, a.ties.Process)
}

// SharesProcess reports whether the agent can end while its process goes on.
func (a *Agent) SharesProcess() bool {
	a.roster.mu.Lock()
	defer a.roster.mu.Unlock()
	return a.ties.Shared
}

// Aliases returns its ID and those of its connections, under any of which it may hold a task.
func (a *Agent) Aliases() []string {
	a.roster.mu.Lock()
	defer a.roster.mu.Unlock()
	ids := []string{a.ID}
	for _, conn := range a.ties.Connections {
		ids = append(ids, conn.ID)
	}
	return ids
}

// Gone is closed once the agent is known to have ended.
func (a *Agent) Gone() <-chan struct{} { return a.gone }

// Live reports whether the agent is still there. A nil one is not.
func (a *Agent) Live() bool {
	if a == nil {
		return false
	}
	a.roster.mu.Lock()
	defer a.roster.mu.Unlock()
	return a.roster.check(a)
}

// End takes the agent off the roster, which frees its name.
func (a *Agent) End() {
	a.roster.mu.Lock()
	defer a.roster.mu.Unlock()
	a.roster.remove(a)
}

// Tell queues a sentence that the agent gets once: in its next result or hook,
// also after a restart of the daemon. A nil agent is told nothing.
func (a *Agent) Tell(sentence string) {
	if a == nil {
		return
	}
	a.roster.mu.Lock()
	defer a.roster.mu.Unlock()
	if slices.Contains(a.notices, sentence) {
		return
	}
	a.notices = append(a.notices, sentence)
	a.notices = a.notices[max(0, len(a.notices)-maxNotices):]
	a.roster.changed()
}

// TakeNotices returns what the agent has not been told yet, and forgets it.
func (a *Agent) TakeNotices() []string {
	a.roster.mu.Lock()
	defer a.roster.mu.Unlock()
	notices := a.notices
	if notices != nil {
		a.notices = nil
		a.roster.changed()
	}
	return notices
}
