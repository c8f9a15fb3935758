package terminal

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/terminal/keeper"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

// Registry is all the sessions of one daemon.
type Registry struct {
	dir     string
	limits  Limits
	secrets func() []string
	owner   func() owner
	changed event.Signal
	lister  tree.Lister
	keeper  *keeperLink

	// loaded is closed once an earlier daemon's sessions are in.
	loaded  chan struct{}
	stopped chan struct{}
	janitor sync.WaitGroup

	// starting is held for reading while a program runs but is not listed yet.
	starting sync.RWMutex

	// admitting lets one session at a time count the descriptors that are left, and take some.
	admitting sync.Mutex

	mu        sync.Mutex
	sessions  map[string]*Session
	nameLocks map[nameKey]*nameLock
	observers []func(*Session, []byte)
}

// New returns the registry that keeps its sessions in dir, to be used once it is Open.
// secrets gives values to mask in every session, besides those in its environment.
func New(dir string, limits Limits, secrets func() []string) *Registry {
	return &Registry{
		dir:       dir,
		limits:    limits,
		secrets:   secrets,
		loaded:    make(chan struct{}),
		stopped:   make(chan struct{}),
		sessions:  map[string]*Session{},
		nameLocks: map[nameKey]*nameLock{},
	}
}

// Open takes over the sessions that the keeper holds; without keeping, none outlives
// this process. In the background it ends what is left without an owner, and then
// keeps the limits.
func (r *Registry) Open(keeping *Keeping) {
	var daemon int64
	if keeping != nil {
		daemon = time.Now().UnixNano()
	}
	r.owner = sync.OnceValue(func() owner { return owner{tree.Self(), tree.Boot(), daemon} })
	var forfeited []*keeper.Held
	if keeping != nil && runtime.GOOS != "windows" {
		r.keeper = &keeperLink{Keeping: *keeping}
		forfeited = r.adoptAll()
	}
	r.janitor.Go(func() { r.runJanitor(forfeited) })
}

// Changed returns a channel that the next change to the list closes. Output is
// not such a change.
func (r *Registry) Changed() <-chan struct{} { return r.changed.Changed() }

// Create starts a session, and for a Shell waits for its prompt. If a live one
// of the project has that name, it returns that one as existing.
func (r *Registry) Create(ctx context.Context, spec Spec) (s *Session, existing bool, err error) {
	if spec.Name != "" {
		key := nameKey{spec.Project, spec.Name, spec.Kind == Service}
		unlock, err := r.lockName(ctx, key)
		if err != nil {
			return nil, false, err
		}
		defer unlock()
		if holder := r.holderOf(key); holder != nil {
			return holder, true, nil
		}
	}
	s, err = r.add(ctx, &spec)
	if err != nil {
		return nil, false, err
	}
	if s.Kind == Shell {
		if err := awaitFirstPrompt(ctx, s); err != nil {
			if spec.revives != nil {
				s.markLost() // so that it can be tried again
			}
			r.closeAll([]*Session{s}, 0)
			return nil, false, err
		}
	}
	return s, false, nil
}

func (r *Registry) add(ctx context.Context, spec *Spec) (*Session, error) {
	way := admission{registry: r, began: time.Now()}
	defer way.leave()
	s, err := r.start(spec, func() error { return way.enter(ctx) })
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

// List returns the sessions of every project, the oldest first.
func (r *Registry) List() []*Session {
	<-r.loaded
	return slices.DeleteFunc(r.all(), func(s *Session) bool {
		s.console.mu.Lock()
		defer s.console.mu.Unlock()
		return !s.storage.kept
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
	live := slices.DeleteFunc(r.all(), func(s *Session) bool { return s.program.isReleased() })
	r.starting.Unlock()
	if len(live) == 0 {
		return nil
	}
	lineage := tree.LineageOf(pid)
	for _, belongs := range []func(*tree.Tree, tree.Lineage) bool{(*tree.Tree).Holds, (*tree.Tree).Claims} {
		if i := slices.IndexFunc(live, func(s *Session) bool { return belongs(s.program.tree, lineage) }); i >= 0 {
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

func (r *Registry) notifyInput(s *Session, keys []byte) {
	r.mu.Lock()
	observers := r.observers
	r.mu.Unlock()
	for _, observe := range observers {
		observe(s, keys)
	}
}

// Busy reports whether any session still has a process.
func (r *Registry) Busy() bool {
	return slices.ContainsFunc(r.all(), func(s *Session) bool { return !s.program.isReleased() })
}

// Close stops a session as Session.Stop does, and then forgets it and its output.
func (r *Registry) Close(s *Session, grace time.Duration) (forced bool) {
	forced = s.Stop(grace)
	r.mu.Lock()
	if r.sessions[s.ID] == s { // a lost one may have a successor
		delete(r.sessions, s.ID)
	}
	r.mu.Unlock()
	s.discard()
	return forced
}

// Running returns the sessions that have a process.
func (r *Registry) Running() []*Session {
	return slices.DeleteFunc(r.all(), func(s *Session) bool { return s.program.isReleased() })
}

// Shutdown closes every session that has a process, and ends the keeper. Ended ones
// stay on disk.
func (r *Registry) Shutdown() {
	r.stop()
	r.closeAll(r.Running(), Grace)
	r.keeper.close(false)
}

// stop lets no more sessions start.
func (r *Registry) stop() {
	r.starting.Lock()
	close(r.stopped)
	r.starting.Unlock()
	r.janitor.Wait()
}

// closeAll leaves the output of a session that counts as lost.
func (r *Registry) closeAll(sessions []*Session, grace time.Duration) {
	var closing sync.WaitGroup
	for _, s := range sessions {
		if s.Lost() {
			closing.Go(func() { s.Stop(grace) })
		} else {
			closing.Go(func() { r.Close(s, grace) })
		}
	}
	closing.Wait()
}
