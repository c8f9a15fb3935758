package proc

import (
	"encoding/json"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/terminal/keeper"
)

// The keeper holds two notes for each service, from which the next daemon goes on
// watching it. They have its variables, and so stay off the disk. They may only gain members.
const (
	specPrefix  = "service/spec/"
	statePrefix = "service/state/"
)

// statLimit is how long a project's folder may hold up the others as they are adopted.
const statLimit = 200 * time.Millisecond

type savedSpec struct {
	Spec    Spec            `json:"spec"`
	Project string          `json:"project"`
	Client  string          `json:"client"`
	Env     spawn.Env       `json:"env"`
	Creator json.RawMessage `json:"creator"`
	Created time.Time       `json:"created"`
}

type savedState struct {
	State      State      `json:"state"`
	Project    string     `json:"project"`
	WasReady   bool       `json:"was_ready"`
	Failure    string     `json:"failure"`
	Membership Membership `json:"membership"`
	Sessions   []string   `json:"sessions"`
}

func (s *Service) noteKey(prefix string) string {
	return prefix + strconv.FormatInt(s.created.UnixNano(), 10) + "/" + s.spec.Name
}

// saveSpec comes before each launch, so that no process runs that the next daemon would not know.
func (s *Service) saveSpec() {
	sessions := s.registry.sessions
	value, _ := json.Marshal(savedSpec{
		Spec: s.spec, Project: s.Project(), Client: s.owner.Client, Env: s.owner.Env,
		Creator: sessions.SaveCreator(s.owner.Creator), Created: s.created,
	})
	sessions.Remember(keeper.Note{Key: s.noteKey(specPrefix), Value: value})
}

func (s *Service) saveState() {
	s.saving.Lock()
	defer s.saving.Unlock()
	if s.forgotten {
		return
	}
	s.mu.Lock()
	saved := savedState{State: s.state, Project: s.Project(), WasReady: s.wasReady, Membership: s.membership}
	if s.failure != nil {
		saved.Failure = s.failure.Error()
	}
	for _, session := range s.sessions {
		saved.Sessions = append(saved.Sessions, session.ID)
	}
	s.mu.Unlock()
	value, _ := json.Marshal(saved)
	s.registry.sessions.Remember(keeper.Note{Key: s.noteKey(statePrefix), Value: value, Pending: saved.State.Status == Restarting})
}

// dropNotes is for a service that has left the registry.
func (s *Service) dropNotes() {
	s.saving.Lock()
	defer s.saving.Unlock()
	s.forgotten = true
	s.registry.sessions.Remember(keeper.Note{Key: s.noteKey(statePrefix)})
	s.registry.sessions.Remember(keeper.Note{Key: s.noteKey(specPrefix)})
}

// adopt takes over the services of earlier daemons: those that the keeper has notes
// of, and those that only a lost session tells of.
func (r *Registry) adopt(confineOf func(creator any) Confine) {
	defer close(r.adopted)
	notes := map[string][]byte{}
	for _, note := range r.sessions.Remembered() {
		notes[note.Key] = note.Value
	}
	var found []*Service
	for name, value := range notes {
		id, isSpec := strings.CutPrefix(name, specPrefix)
		var spec savedSpec
		if isSpec && json.Unmarshal(value, &spec) == nil && spec.Spec.Compile() == nil {
			state := savedState{Project: spec.Project, State: State{Status: Starting}}
			_ = json.Unmarshal(notes[statePrefix+id], &state) // there is none until its first session has started
			found = append(found, r.rebuild(&spec, &state, confineOf))
		}
	}
	slices.SortFunc(found, func(a, b *Service) int { return b.created.Compare(a.created) })
	for _, s := range found {
		at := key{s.Project(), s.spec.Name}
		if r.services[at] != nil || !s.resume() {
			s.cancel()
			s.dropNotes()
			continue
		}
		r.services[at] = s
	}
	r.listLost()
}

func (r *Registry) rebuild(spec *savedSpec, state *savedState, confineOf func(any) Confine) *Service {
	creator := r.sessions.RestoreCreator(spec.Creator)
	owner := Owner{Project: state.Project, Client: spec.Client, Env: spec.Env, Creator: creator, Confine: confineOf(creator)}
	s := newService(r, owner, spec.Spec, nil)
	s.created = spec.Created
	s.state = state.State
	s.state.Name = spec.Spec.Name
	s.wasReady = state.WasReady
	s.membership = state.Membership
	if state.Failure != "" {
		s.failure = fault.New(fault.NotReady, "%s", state.Failure)
	}
	for _, id := range state.Sessions {
		if session, err := r.sessions.Find("", id); err == nil {
			s.sessions = append(s.sessions, session)
		}
	}
	return s
}

// resume goes on watching an adopted service, and reports whether there is anything of it.
func (s *Service) resume() bool {
	// The last daemon may have died between a launch and its note.
	unnoted, err := s.registry.sessions.Find(s.Project(), s.sessionName())
	isNew := err == nil && unnoted.Live() && unnoted.Kind != terminal.Shell && !slices.Contains(s.sessions, unnoted)
	if isNew && s.state.Live() {
		s.sessions = append(s.sessions, unnoted)
		s.state = s.startingIn(unnoted)
	}
	if len(s.sessions) == 0 {
		return false
	}
	if !s.state.Live() {
		s.cancel()
		close(s.supervisorDone)
		return true
	}
	s.folder = statBriefly(s.Project())
	session := s.latest()
	switch s.state.Status {
	case Restarting:
		session = nil
	case Stopping:
		s.beginStop(false)
	}
	s.registry.work.Go(func() { s.supervise(session) })
	return true
}

// statBriefly returns nil for a folder on a disk that does not answer.
func statBriefly(path string) os.FileInfo {
	found := make(chan os.FileInfo, 1)
	go func() {
		info, _ := os.Stat(path)
		found <- info
	}()
	select {
	case info := <-found:
		return info
	case <-time.After(statLimit):
		return nil
	}
}

// listLost adds the services whose latest session was lost. The disk has only a masked
// start of their command, so they cannot be started again from that.
func (r *Registry) listLost() {
	seen := map[key]bool{}
	for _, session := range slices.Backward(r.sessions.List()) {
		at := key{session.Project, session.Name()}
		if session.Kind != terminal.Service || seen[at] || r.services[at] != nil {
			continue
		}
		seen[at] = true
		if !session.Lost() {
			continue
		}
		info := session.Info()
		spec := Spec{Settings: Settings{Name: at.name, Command: info.Command, Cwd: info.Dir}, Written: Settings{Name: at.name}}
		s := newService(r, Owner{Project: at.project, Client: info.Client}, spec, nil)
		s.created = info.Created
		s.sessions = []*terminal.Session{session}
		s.forgotten = true
		s.recordLoss(session)
		s.cancel()
		close(s.supervisorDone)
		r.services[at] = s
	}
}

// recordLoss needs mu, if others know of the service.
func (s *Service) recordLoss(session *terminal.Session) {
	s.failure = fault.New(fault.NotReady, "%s was lost in a crash or a reboot. Start it again.", s.spec.Name).With("session_id", session.ID)
	s.state = State{Name: s.spec.Name, Status: Lost, SessionID: session.ID, Ports: []int{}, Restarts: s.state.Restarts}
}
