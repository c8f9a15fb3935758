package terminal

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

const (
	maxSessions = 2000
	maxName     = 64
)

// Registry is all the sessions of one daemon.
type Registry struct {
	dir     string
	limits  Limits
	owner   func() owner
	changed event.Signal
	census  tree.Census

	// loaded is closed once an earlier daemon's sessions are in.
	loaded  chan struct{}
	stopped chan struct{}
	janitor sync.WaitGroup

	// starting is held for reading while a program runs but is not listed yet.
	starting sync.RWMutex

	mu        sync.Mutex
	sessions  map[string]*Session
	creating  map[nameKey]chan struct{}
	observers []func(*Session, []byte)
}

type nameKey struct {
	project, name string
	service       bool
}

// Open returns the registry that keeps its sessions in dir. In the background
// it ends what a dead daemon left running there, and then keeps the limits.
func Open(dir string, limits Limits) *Registry {
	r := &Registry{
		dir: dir, limits: limits, owner: sync.OnceValue(thisOwner), loaded: make(chan struct{}), stopped: make(chan struct{}),
		sessions: map[string]*Session{}, creating: map[nameKey]chan struct{}{},
	}
	r.janitor.Go(r.tend)
	return r
}

// Changed returns a channel that the next change to the list closes. Output is
// not such a change.
func (r *Registry) Changed() <-chan struct{} { return r.changed.Changed() }

// Create starts a session, and for a Shell waits for its prompt. If a live one
// of the project has that name, it returns that one as existing.
func (r *Registry) Create(ctx context.Context, spec Spec) (s *Session, existing bool, err error) {
	if spec.Name != "" {
		key := nameKey{spec.Project, spec.Name, spec.Kind == Service}
		if s, err := r.claimName(ctx, key); s != nil || err != nil {
			return s, s != nil, err
		}
		defer r.releaseName(key)
	}
	if s, err = r.add(&spec); err != nil {
		return nil, false, err
	}
	if s.Kind == Shell {
		if err := s.awaitPrompt(ctx); err != nil {
			r.Close(s, 0)
			return nil, false, err
		}
	}
	return s, false, nil
}

func (r *Registry) add(spec *Spec) (*Session, error) {
	r.starting.RLock()
	defer r.starting.RUnlock()
	r.mu.Lock()
	count := len(r.sessions)
	r.mu.Unlock()
	if event.Closed(r.stopped) {
		return nil, fault.New(fault.Unavailable, "Deskrig's daemon is stopping. Call again to start a new one.")
	}
	if count >= maxSessions {
		return nil, fault.New(fault.Busy, "There are already %d sessions. Close some with session_close.", count)
	}
	s, err := r.start(spec)
	if err != nil {
		return nil, err
	}
	s.follow()
	r.mu.Lock()
	r.sessions[s.ID] = s
	r.mu.Unlock()
	if s.Kind != OneShot {
		r.changed.Notify()
	}
	return s, nil
}

// claimName returns the live session of that name, or else holds the name until
// releaseName.
func (r *Registry) claimName(ctx context.Context, key nameKey) (*Session, error) {
	if len(key.name) > maxName || strings.HasPrefix(key.name, "sess_") || strings.Contains(key.name, ":") || strings.ContainsFunc(key.name, unicode.IsControl) {
		return nil, fault.New(fault.InvalidArgument, "A session cannot be named %.80q. Use at most %d bytes of printable text, without a colon, that do not start with sess_.", key.name, maxName)
	}
	for {
		r.mu.Lock()
		busy := r.creating[key]
		if busy == nil {
			r.creating[key] = make(chan struct{})
		}
		r.mu.Unlock()
		if busy == nil {
			break
		}
		select {
		case <-busy:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	for _, s := range r.named(key.project, key.name) {
		// A service may share the name of a session that came first, but no session hides a service.
		if !event.Closed(s.exited) && (s.Kind == Service || !key.service) {
			r.releaseName(key)
			return s, nil
		}
	}
	return nil, nil
}

func (r *Registry) releaseName(key nameKey) {
	r.mu.Lock()
	defer r.mu.Unlock()
	close(r.creating[key])
	delete(r.creating, key)
}

// Rename gives a session another name, or none.
func (r *Registry) Rename(ctx context.Context, s *Session, name string) error {
	if name != "" {
		key := nameKey{s.Project, name, s.Kind == Service}
		holder, err := r.claimName(ctx, key)
		if err != nil || holder == s {
			return err
		}
		if holder != nil {
			return fault.New(fault.AlreadyExists, "Session %s is already named %q. Choose another name.", holder.ID, name)
		}
		defer r.releaseName(key)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.name = name
	s.save()
	s.announce()
	return nil
}

// Find returns the session with this id, or else the project's with this name:
// a live one before an ended one, and a service last.
func (r *Registry) Find(project, ref string) (*Session, error) {
	<-r.loaded
	r.mu.Lock()
	found := r.sessions[ref]
	r.mu.Unlock()
	if found != nil {
		return found, nil
	}
	if named := r.named(project, ref); len(named) > 0 {
		return named[0], nil
	}
	return nil, fault.New(fault.NotFound, "Session %.80s does not exist; it may have been closed. See session_list, or create one with session_create.", ref)
}

// named returns a project's sessions of one name, in the order that Find prefers.
func (r *Registry) named(project, name string) []*Session {
	r.mu.Lock()
	named := slices.Collect(maps.Values(r.sessions))
	r.mu.Unlock()
	named = slices.DeleteFunc(named, func(s *Session) bool { return name == "" || s.Project != project || s.Name() != name })
	rank := func(s *Session) (n int) {
		if event.Closed(s.exited) {
			n += 2
		}
		if s.Kind == Service {
			n++
		}
		return n
	}
	slices.SortFunc(named, func(a, b *Session) int { return cmp.Or(rank(a)-rank(b), b.created.Compare(a.created)) })
	return named
}

// List returns the sessions of every project, the oldest first.
func (r *Registry) List() []*Session {
	<-r.loaded
	return slices.DeleteFunc(r.all(), func(s *Session) bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return !s.kept
	})
}

func (r *Registry) all() []*Session {
	r.mu.Lock()
	all := slices.Collect(maps.Values(r.sessions))
	r.mu.Unlock()
	slices.SortFunc(all, func(a, b *Session) int { return cmp.Or(a.created.Compare(b.created), strings.Compare(a.ID, b.ID)) })
	return all
}

// Holding returns the session that a process descends from, or nil.
func (r *Registry) Holding(pid int) *Session {
	r.starting.Lock()
	live := slices.DeleteFunc(r.all(), func(s *Session) bool { return event.Closed(s.released) })
	r.starting.Unlock()
	if len(live) == 0 {
		return nil
	}
	lineage := tree.LineageOf(pid)
	for _, belongs := range []func(*tree.Tree, tree.Lineage) bool{(*tree.Tree).Holds, (*tree.Tree).Claims} {
		if i := slices.IndexFunc(live, func(s *Session) bool { return belongs(s.tree, lineage) }); i >= 0 {
			return live[i]
		}
	}
	return nil
}

// OnInput has observe called after each input to any session.
func (r *Registry) OnInput(observe func(s *Session, keys []byte)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.observers = append(r.observers, observe)
}

func (r *Registry) heardInput(s *Session, keys []byte) {
	r.mu.Lock()
	observers := r.observers
	r.mu.Unlock()
	for _, observe := range observers {
		observe(s, keys)
	}
}

// Busy reports whether any session still has a process.
func (r *Registry) Busy() bool {
	return slices.ContainsFunc(r.all(), func(s *Session) bool { return !event.Closed(s.released) })
}

// Close stops a session as Session.Stop does, and then forgets it and its output.
func (r *Registry) Close(s *Session, grace time.Duration) (forced bool) {
	forced = s.Stop(grace)
	r.mu.Lock()
	delete(r.sessions, s.ID)
	r.mu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.keepTimer != nil {
		s.keepTimer.Stop()
	}
	s.log.Discard()
	if s.kept || s.link != nil {
		_ = os.RemoveAll(s.storeDir())
	}
	s.announce()
	s.kept, s.forgotten = false, true
	return forced
}

// Shutdown closes every session that has a process. Ended ones stay on disk.
func (r *Registry) Shutdown() {
	r.starting.Lock()
	close(r.stopped)
	r.starting.Unlock()
	r.janitor.Wait()
	var closing sync.WaitGroup
	for _, s := range r.all() {
		if !event.Closed(s.released) {
			closing.Go(func() { r.Close(s, Grace) })
		}
	}
	closing.Wait()
}
