package terminal

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/lock"
)

const maxName = 64

type nameKey struct {
	project, name string
	service       bool
}

// nameLock is held while a name is being given. The registry's lock guards users,
// which counts the holder and the waiters.
type nameLock struct {
	lock.Mutex
	users int
}

// lockName keeps others from taking a name until unlock is called.
func (r *Registry) lockName(ctx context.Context, key nameKey) (unlock func(), err error) {
	if !validName(key.name) {
		return nil, fault.New(fault.InvalidArgument, "A session cannot be named %.80q. "+
			"Use at most %d printable characters, without a colon, that do not start with sess_.", key.name, maxName)
	}
	r.mu.Lock()
	held := cmp.Or(r.nameLocks[key], &nameLock{})
	held.users++
	r.nameLocks[key] = held
	r.mu.Unlock()
	leave := func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		held.users--
		if held.users == 0 {
			delete(r.nameLocks, key)
		}
	}
	if err := held.Lock(ctx); err != nil {
		leave()
		return nil, err
	}
	return func() {
		held.Unlock()
		leave()
	}, nil
}

func validName(name string) bool {
	return utf8.RuneCountInString(name) <= maxName && !strings.HasPrefix(name, "sess_") &&
		!strings.Contains(name, ":") && !strings.ContainsFunc(name, unicode.IsControl)
}

// holderOf returns the live session that has a name, or nil. A service may share
// the name of a session that came first, but no session hides a service.
func (r *Registry) holderOf(key nameKey) *Session {
	for _, s := range r.named(key.project, key.name) {
		if s.Live() && (s.Kind == Service || !key.service) {
			return s
		}
	}
	return nil
}

// Rename gives a session another name, or none.
func (r *Registry) Rename(ctx context.Context, s *Session, name string) error {
	if name != "" {
		key := nameKey{s.Project, name, s.Kind == Service}
		unlock, err := r.lockName(ctx, key)
		if err != nil {
			return err
		}
		defer unlock()
		holder := r.holderOf(key)
		if holder == s {
			return nil
		}
		if holder != nil {
			return fault.New(fault.AlreadyExists, "Session %s is already named %q. Choose another name.", holder.ID, name)
		}
	}
	s.console.mu.Lock()
	defer s.console.mu.Unlock()
	s.name = name
	s.save()
	s.console.commit()
	s.console.announce()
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
	return nil, fault.New(fault.NotFound,
		"Session %.80s does not exist; it may have been closed. See session_list, or create one with session_create.", ref)
}

// named returns a project's sessions of one name, in the order that Find prefers.
func (r *Registry) named(project, name string) []*Session {
	r.mu.Lock()
	named := slices.Collect(maps.Values(r.sessions))
	r.mu.Unlock()
	named = slices.DeleteFunc(named, func(s *Session) bool { return name == "" || s.Project != project || s.Name() != name })
	rank := func(s *Session) (n int) {
		if !s.Live() {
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
