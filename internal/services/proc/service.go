package proc

import (
	"context"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/ports"
	"github.com/deskrig/deskrig/internal/terminal"
)

// How many sessions keep their output. A step's two are a run and its undo.
const (
	keptStarts   = 5
	keptStepRuns = 2
)

// Status is where a service is in its life.
type Status string

// Done is a step's success. Exited is a service's own end with code 0. Lost is its end
// with the keeper or the machine.
const (
	Starting   Status = "starting"
	Ready      Status = "ready"
	Restarting Status = "restarting"
	Stopping   Status = "stopping"
	Stopped    Status = "stopped"
	Done       Status = "done"
	Exited     Status = "exited"
	Failed     Status = "failed"
	Lost       Status = "lost"
)

// State is a service at one moment.
type State struct {
	Name      string `json:"-"`
	Status    Status `json:"status"`
	PID       int    `json:"pid,omitempty"`
	SessionID string `json:"session_id,omitempty"`

	// Ports are those that it had when it became ready.
	Ports      []int  `json:"ports"`
	URL        string `json:"url,omitempty"`
	Restarts   int    `json:"restarts,omitempty"`
	ExitCode   *int   `json:"exit_code,omitempty"`
	WaitingFor string `json:"waiting_for,omitempty"`

	// Question is what it asks on its terminal while it starts.
	Question string `json:"question,omitempty"`
}

// recordExit changes the state to that of a service whose process has ended.
func (s *State) recordExit(status Status, code int) {
	s.Status = status
	s.PID = 0
	s.Ports = []int{}
	s.ExitCode = &code
	s.URL = ""
	s.WaitingFor = ""
	s.Question = ""
}

// Live reports whether it has a process, or is about to get a new one.
func (s State) Live() bool {
	return s.Status == Starting || s.Status == Ready || s.Status == Restarting || s.Status == Stopping
}

// Succeeded reports whether what needs it may go ahead.
func (s State) Succeeded() bool { return s.Status == Ready || s.Status == Done }

// Service is one start of a spec, with its restarts.
type Service struct {
	registry *Registry
	owner    Owner
	spec     Spec
	created  time.Time
	changed  event.Signal

	// project is the owner's until that folder, which is known by itself too, is renamed.
	project atomic.Pointer[string]
	folder  os.FileInfo

	// waiters counts the calls that would see a failure to start.
	waiters atomic.Int32
	retired atomic.Bool

	// When ctx ends, the supervisor returns and closes supervisorDone.
	ctx            context.Context
	cancel         context.CancelFunc
	supervisorDone chan struct{}

	// portsBefore is every port that was listened on before its latest start.
	portsBefore []int

	// forced and stopErr are set before stopped is closed.
	stopOnce sync.Once
	stopped  chan struct{}
	forced   bool
	stopErr  error

	// saving keeps its notes in order. One that is forgotten has none.
	saving    sync.Mutex
	forgotten bool

	mu      sync.Mutex
	state   State
	failure error

	membership Membership

	// wasReady says that an exit is a crash to recover from, not a failed start.
	wasReady bool

	// sessions are oldest first, and include those of earlier services of its name.
	sessions []*terminal.Session
}

func newService(r *Registry, owner Owner, spec Spec, previous *Service) *Service {
	s := &Service{
		registry: r, owner: owner, spec: spec, created: time.Now(), state: State{Name: spec.Name},
		supervisorDone: make(chan struct{}), stopped: make(chan struct{}),
	}
	s.project.Store(&owner.Project)
	s.ctx, s.cancel = context.WithCancel(r.ctx)
	if previous != nil {
		s.sessions = previous.history()
		if previous.retired.Load() {
			s.membership = previous.Membership()
		}
	}
	return s
}

// Project is the folder of the project that it belongs to.
func (s *Service) Project() string { return *s.project.Load() }

// Spec is what it runs. It must not be modified.
func (s *Service) Spec() *Spec { return &s.spec }

// Owner is who started it.
func (s *Service) Owner() Owner {
	owner := s.owner
	owner.Project = s.Project()
	return owner
}

// State returns the service as it is now.
func (s *Service) State() State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

// Listed reports whether there is anything left to show of it, or to stop.
func (s *Service) Listed() bool {
	status := s.State().Status
	return status != Stopped && (status != Done || len(s.pids()) > 0)
}

// Ports returns the ports that it has now.
func (s *Service) Ports() []int {
	open := openPorts(s.registry.ctx, s.pids())
	if s.State().Status == Ready {
		return withPort(open, s.spec.OwnPort())
	}
	return open
}

// Await returns when the service is ready or, with an error, has ended. If ctx
// ends first, or it asks another question than known, it returns the state so far.
func (s *Service) Await(ctx context.Context, known string) (State, error) {
	s.waiters.Add(1)
	defer s.waiters.Add(-1)
	if s.State().Question != "" {
		s.Question() // it may have been answered a moment ago
	}
	for {
		changed := s.changed.Changed()
		s.mu.Lock()
		state := s.state
		failure := s.failure
		coming := state.Status == Starting || (state.Status == Restarting && s.wasReady)
		s.mu.Unlock()
		switch {
		case state.Succeeded(), coming && (ctx.Err() != nil || state.Question != known):
			return state, nil
		case !coming && failure != nil:
			return state, failure
		case !coming:
			return state, fault.New(fault.NotReady, "%s was stopped by another call. Start it again if it is needed.", state.Name)
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// AwaitEnd returns when the service has ended for good or is being stopped, or when ctx ends.
func (s *Service) AwaitEnd(ctx context.Context) State {
	select {
	case <-s.supervisorDone:
	case <-ctx.Done():
	}
	return s.State()
}

// launch runs the command in a new session.
func (s *Service) launch() (*terminal.Session, error) {
	spec := terminal.Spec{
		Kind:    terminal.Service,
		Name:    s.sessionName(),
		Project: s.Project(),
		Client:  s.owner.Client,
		Creator: s.owner.Creator,
		Command: s.spec.Command,
		Dir:     s.spec.Cwd,
		Shell:   shellPath(s.owner.Env),
		Env:     s.spec.Environ(s.owner.Env),
		Confine: s.owner.Confine,
	}
	if s.spec.Step {
		// Without a terminal, a step that asks a question fails instead of hanging.
		spec.Kind = terminal.OneShot
	} else {
		// The terminal hangs up when the command exits, before a daemon that it
		// has forked can leave. Like nohup, this spares the daemon.
		spec.NoHangUp = runtime.GOOS != "windows"
		s.portsBefore = ports.All(s.ctx)
	}
	s.saveSpec()
	session, existing, err := s.registry.sessions.Create(s.ctx, spec)
	if err != nil {
		return nil, err
	}
	if existing {
		return nil, fault.New(fault.AlreadyExists,
			"Session %s is already named %q. Close it with session_close, or choose another name.", session.ID, spec.Name)
	}
	session.Keep()
	s.mu.Lock()
	s.sessions = append(s.sessions, session)
	s.mu.Unlock()
	s.update(func(state *State) {
		*state = s.startingIn(session)
		s.failure = nil
	})
	return session, nil
}

func (s *Service) sessionName() string {
	if s.spec.Step {
		return stepPrefix + s.spec.Name
	}
	return s.spec.Name
}

// startingIn returns the state at the start of a session. It needs mu.
func (s *Service) startingIn(session *terminal.Session) State {
	return State{
		Name:       s.state.Name,
		Status:     Starting,
		PID:        session.PID(),
		SessionID:  session.ID,
		Ports:      []int{},
		Restarts:   s.state.Restarts,
		WaitingFor: s.spec.firstCheck(),
	}
}

// update changes the state, with mu held, unless a stop has taken it over.
func (s *Service) update(change func(*State)) {
	s.mu.Lock()
	if s.state.Status != Stopping && s.state.Status != Stopped {
		change(&s.state)
	}
	s.mu.Unlock()
	s.notify()
}

func (s *Service) notify() {
	s.saveState()
	s.changed.Notify()
	s.registry.changed.Notify()
}

func (s *Service) history() []*terminal.Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.sessions)
}

func (s *Service) latest() *terminal.Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sessions[len(s.sessions)-1]
}

// forgetOldStarts spares a session in which a step left something running.
func (s *Service) forgetOldStarts() {
	history, keep := s.history(), keptStarts
	if s.spec.Step {
		keep = keptStepRuns
	}
	for _, old := range history[:max(len(history)-keep, 0)] {
		if len(old.PIDs()) == 0 {
			s.registry.sessions.Close(old, 0)
			s.mu.Lock()
			s.sessions = slices.DeleteFunc(s.sessions, func(session *terminal.Session) bool { return session == old })
			s.mu.Unlock()
		}
	}
}

func (s *Service) pids() []int { return pidsOf(s)[0] }

// pidsOf lists each service's processes, from one look at the system's.
func pidsOf(services ...*Service) [][]int {
	var sessions []*terminal.Session
	var owners []int
	for i, s := range services {
		for _, session := range s.history() {
			if !event.Closed(session.Done()) || session.Lingering() {
				sessions, owners = append(sessions, session), append(owners, i)
			}
		}
	}
	pids := make([][]int, len(services))
	if len(sessions) > 0 {
		for i, found := range terminal.PIDsOf(sessions) {
			pids[owners[i]] = append(pids[owners[i]], found...)
		}
	}
	return pids
}
