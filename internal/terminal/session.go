// Package terminal owns sessions: programs that run on a terminal or on pipes,
// outlive whoever started them, and can be read, driven and watched by several
// callers at once. It knows nothing of tools, policy or MCP.
//
// Output flows one way. The pty package reads it, escape splits it, and the
// session hands each token to the screen, to attached viewers and, while a
// command runs, to the transcript, whose log is what offsets count. The marks of
// the shell package say where each command starts and ends.
package terminal

import (
	"io"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/terminal/escape"
	"github.com/deskrig/deskrig/internal/terminal/pty"
	"github.com/deskrig/deskrig/internal/terminal/screen"
	"github.com/deskrig/deskrig/internal/terminal/shell"
	"github.com/deskrig/deskrig/internal/terminal/textlog"
	"github.com/deskrig/deskrig/internal/terminal/transcript"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

// Status is the state of a session or of one of its commands.
type Status string

// The statuses are part of the public interface.
const (
	Done         Status = "done"
	Running      Status = "running"
	WaitingInput Status = "waiting_input"
	TimedOut     Status = "timed_out"
	Idle         Status = "idle"
	Exited       Status = "exited"
	Lost         Status = "lost"
)

// phase is where a session is in the round from prompt to prompt.
type phase uint8

const (
	starting phase = iota
	atPrompt
	queued
	running
	ended
)

// Session is one started program and all that it has said.
type Session struct {
	ID      string
	Kind    Kind
	Project string
	Creator any

	// Confined says that it runs in a sandbox.
	Confined bool

	registry *Registry
	client   string
	created  time.Time
	env      spawn.Env
	masker   *secret.Masker
	log      *textlog.Log
	tree     *tree.Tree

	// process is nil for a session of an earlier daemon, screen for one on pipes
	// too, and link for all that need no scripts.
	process *pty.Process
	screen  *screen.Screen
	link    *shell.Link
	raw     io.Closer

	changed  event.Signal
	lookout  lookout
	exited   chan struct{}
	released chan struct{}
	release  sync.Once
	workers  sync.WaitGroup

	mu         sync.Mutex
	name       string
	shell      string
	dir        string
	phase      phase
	scanner    escape.Scanner
	transcript *transcript.Transcript
	history    []*Run
	prompt     prompt
	gap        gap
	keyboard   keyboard
	viewers    []*viewer
	positions  map[string]int64
	timeline   []moment
	lastOutput time.Time
	lastUse    time.Time
	agent      Agent
	keepTimer  *time.Timer
	exitCode   int

	// words and image identify the shell's program, to notice when it execs another.
	words []string
	image string

	// kept says that it is listed and on disk, and forgotten that it never will be again.
	kept, forgotten bool
	lost, closed    bool
}

// Agent is an agent program that runs in a session, and what it is doing.
type Agent struct {
	Kind  string `json:"agent,omitempty"`
	State string `json:"agent_state,omitempty"`
}

// Info describes a session in a list.
type Info struct {
	ID       string    `json:"session_id"`
	Name     string    `json:"name,omitempty"`
	Kind     Kind      `json:"kind"`
	Status   Status    `json:"status"`
	ExitCode *int      `json:"exit_code,omitempty"`
	Dir      string    `json:"cwd"`
	PID      int       `json:"pid"`
	Shell    string    `json:"shell,omitempty"`
	Command  string    `json:"command,omitempty"`
	Client   string    `json:"client,omitempty"`
	Project  string    `json:"project,omitempty"`
	Cols     int       `json:"cols,omitempty"`
	Rows     int       `json:"rows,omitempty"`
	Created  time.Time `json:"created,omitzero"`
	Viewers  int       `json:"viewers,omitempty"`

	// Driver is who last gave it a command or input: Person, or a client's name.
	Driver   string    `json:"driver,omitempty"`
	DrivenAt time.Time `json:"driven_at,omitzero"`
	Agent
}

// Info describes the session as it is now.
func (s *Session) Info() Info {
	wants := s.probe()
	s.mu.Lock()
	defer s.mu.Unlock()
	info := Info{
		ID: s.ID, Name: s.name, Kind: s.Kind, Dir: s.dir, PID: s.PID(), Shell: s.shell, Client: s.client, Project: s.Project,
		Created: s.created.Truncate(time.Second), Viewers: len(s.viewers),
		Driver: s.keyboard.driver, DrivenAt: s.keyboard.drivenAt.Truncate(time.Second), Agent: s.agent,
	}
	run := s.lastRun()
	if info.Status, info.ExitCode = s.status(run, wants); s.phase == atPrompt {
		info.Status = Idle
	}
	if run != nil {
		info.Command = run.Command
	}
	if s.screen != nil {
		info.Cols, info.Rows = s.screen.Size()
	}
	return info
}

// PID is the number of the process that was started.
func (s *Session) PID() int { return s.tree.Root.PID }

// PIDs lists every live process of the session.
func (s *Session) PIDs() []int {
	if event.Closed(s.released) {
		return nil
	}
	return s.registry.census.PIDs(s.tree)
}

// PIDsOf is PIDs for many sessions, at the cost of one.
func PIDsOf(sessions []*Session) [][]int {
	trees := make([]*tree.Tree, len(sessions))
	for i, s := range sessions {
		if trees[i] = s.tree; event.Closed(s.released) {
			trees[i] = tree.Empty()
		}
	}
	return tree.PIDsOf(trees)
}

// Name is the session's name, or "".
func (s *Session) Name() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.name
}

// Env is the environment that the session started with.
func (s *Session) Env() spawn.Env { return s.env }

// Changed returns a channel that the next output or change of state closes.
func (s *Session) Changed() <-chan struct{} { return s.changed.Changed() }

// Done is closed once the started process has ended and its output is in.
func (s *Session) Done() <-chan struct{} { return s.exited }

// ExitCode is the started process's, once Done is closed.
func (s *Session) ExitCode() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.exitCode
}

// Live reports whether the started process still runs.
func (s *Session) Live() bool { return !event.Closed(s.exited) }

// Lingering reports whether the started process left others behind.
func (s *Session) Lingering() bool { return event.Closed(s.exited) && !event.Closed(s.released) }

// Closed reports whether somebody ended the session on purpose.
func (s *Session) Closed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closed
}

// Agent returns what SetAgent last set.
func (s *Session) Agent() Agent {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.agent
}

// SetAgent notes which agent program runs in the session, and its state.
func (s *Session) SetAgent(kind, state string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.agent = Agent{Kind: kind, State: state}
	s.announce()
}

// Define returns what a name stands for in the session's shell.
func (s *Session) Define(name string) (shell.Definition, bool) {
	if s.Kind != Shell || s.link == nil {
		return shell.Definition{}, false
	}
	return s.link.Define(name)
}

// announce tells of a change that lists show. The caller holds s.mu.
func (s *Session) announce() {
	s.changed.Notify()
	if s.kept {
		s.registry.changed.Notify()
	}
}
