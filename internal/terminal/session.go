// Package terminal owns sessions: programs that run on a terminal or on pipes,
// outlive whoever started them, and can be read, driven and watched by several
// callers at once. It knows nothing of tools, policy or MCP.
//
// A Session is the public face of these parts, each of which knows only those
// above it:
//
//	program        the processes and their descriptors
//	console        what was shown and typed, and the commands, under one lock
//	shellDriver    gives a shell its commands, and follows its marks
//	inputDetector  tells whether a command waits for input
//	typist         sends input at the pace that its reader needs
//	stopper        ends a command, or every process
//	checkpoint     saves all of that for the next daemon, if the keeper holds the program
//
// Output flows one way. The pty package reads it, escape splits it, and the
// console hands each token to the screen, to attached viewers and, while a
// command runs, to the transcript, whose log is what offsets count.
package terminal

import (
	"sync/atomic"
	"time"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/lock"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/terminal/shell"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

// Session is one started program and all that it has printed.
type Session struct {
	ID      string
	Kind    Kind
	Project string
	Creator any

	// Confined says that it runs in a sandbox.
	Confined bool

	client  string
	created time.Time
	env     spawn.Env

	program  *program
	console  *console
	shell    *shellDriver // nil unless it is a Shell that this daemon has seen running
	detector *inputDetector
	typist   *typist
	stopper  *stopper
	keeper   *keeperLink

	// reviving is held while a lost shell is being started again.
	reviving lock.Mutex

	attached   atomic.Bool
	disposable bool

	// console.mu guards these too.
	storage   storage
	name      string
	agent     Agent
	positions readPositions
	closed    bool
}

// Agent is an agent program that runs in a session, and what it is doing.
type Agent struct {
	Name  string `json:"agent,omitempty"`
	Kind  string `json:"agent_kind,omitempty"`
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

// assemble makes the parts that act on the program and the console. onInput is
// called after each input.
func (s *Session) assemble(onInput func(*Session, []byte)) {
	s.detector = &inputDetector{console: s.console, shell: s.shell}
	s.stopper = &stopper{kind: s.Kind, program: s.program, console: s.console, detector: s.detector}
	s.typist = &typist{
		console:  s.console,
		shell:    s.shell,
		detector: s.detector,
		onInput:  func(keys []byte) { onInput(s, keys) },
	}
}

// Info describes the session as it is now.
func (s *Session) Info() Info {
	waiting := s.detector.probe()
	c := s.console
	c.mu.Lock()
	defer c.mu.Unlock()
	info := Info{
		ID:       s.ID,
		Name:     s.name,
		Kind:     s.Kind,
		Dir:      c.dir,
		PID:      s.PID(),
		Shell:    c.shellName,
		Client:   s.client,
		Project:  s.Project,
		Created:  s.created.Truncate(time.Second),
		Driver:   c.keyboard.driver,
		DrivenAt: c.keyboard.drivenAt.Truncate(time.Second),
		Agent:    s.agent,
	}
	run := c.history.last()
	info.Status, info.ExitCode = c.status(run, waiting)
	if c.phase == atPrompt {
		info.Status = Idle
	}
	if run != nil {
		info.Command = run.Command
	}
	if c.display != nil {
		info.Cols, info.Rows = c.display.screen.Size()
		info.Viewers = len(c.display.viewers)
	}
	return info
}

// PID is the number of the process that was started.
func (s *Session) PID() int { return s.program.pid() }

// PIDs lists every live process of the session.
func (s *Session) PIDs() []int { return s.program.pids() }

// PIDsOf is PIDs for many sessions, at the cost of one.
func PIDsOf(sessions []*Session) [][]int {
	trees := make([]*tree.Tree, len(sessions))
	for i, s := range sessions {
		trees[i] = s.program.tree
		if s.program.isReleased() {
			trees[i] = tree.Empty()
		}
	}
	return tree.PIDsOf(trees)
}

// Name is the session's name, or "".
func (s *Session) Name() string {
	s.console.mu.Lock()
	defer s.console.mu.Unlock()
	return s.name
}

// Env is the environment that the session started with.
func (s *Session) Env() spawn.Env { return s.env }

// Changed returns a channel that the next output or change of state closes.
func (s *Session) Changed() <-chan struct{} { return s.console.changed.Changed() }

// Done is closed once the started process has ended and its output is in.
func (s *Session) Done() <-chan struct{} { return s.program.exited }

// ExitCode is the started process's, once Done is closed.
func (s *Session) ExitCode() int {
	s.console.mu.Lock()
	defer s.console.mu.Unlock()
	return s.console.exitCode
}

// Live reports whether the started process still runs.
func (s *Session) Live() bool { return !event.Closed(s.program.exited) }

// Lingering reports whether the started process left others behind.
func (s *Session) Lingering() bool { return !s.Live() && !s.program.isReleased() }

// Closed reports whether somebody ended the session on purpose.
func (s *Session) Closed() bool {
	s.console.mu.Lock()
	defer s.console.mu.Unlock()
	return s.closed
}

// Agent returns what SetAgent last set.
func (s *Session) Agent() Agent {
	s.console.mu.Lock()
	defer s.console.mu.Unlock()
	return s.agent
}

// SetAgent notes which agent program runs in the session, and its state.
func (s *Session) SetAgent(agent Agent) {
	s.console.mu.Lock()
	defer s.console.mu.Unlock()
	s.agent = agent
	s.console.commit()
	s.console.announce()
}

// Define returns what a name stands for in the session's shell.
func (s *Session) Define(name string) (shell.Definition, bool) {
	if s.shell == nil {
		return shell.Definition{}, false
	}
	return s.shell.integration.Define(name)
}
