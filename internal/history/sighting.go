package history

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
)

const (
	// maxSightings is how many files the callers are at least remembered to have seen.
	maxSightings = 20_000

	maxRanActs = 256
)

// sighting is a file as a caller last read or wrote it.
type sighting struct {
	version uint64
	changed int64
	time    time.Time

	// seq is a change that had been recorded by then.
	seq uint64
}

type sightingKey struct{ author, path string }

// sightings forgets the older half when it is full.
type sightings struct {
	mu            sync.Mutex
	recent, older map[sightingKey]sighting
}

func (s *sightings) get(key sightingKey) (sighting, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen, found := s.recent[key]
	if !found {
		seen, found = s.older[key]
	}
	return seen, found
}

func (s *sightings) set(key sightingKey, seen sighting) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.recent == nil || len(s.recent) >= maxSightings {
		s.older = s.recent
		s.recent = map[sightingKey]sighting{}
	}
	s.recent[key] = seen
}

// Saw notes that an author knows a file as it is described.
func (h *History) Saw(author Author, path string, info fs.FileInfo) {
	seen := sighting{version: StateOf(info).Version, changed: factsOf(info).changed, time: time.Now(), seq: h.journal.latest.Load()}
	h.seen.set(sightingKey{author.ID, path}, seen)
}

// SawEdit notes that an author has changed a part of a file. That shows it
// nothing of what others have done to the rest since it last looked.
func (h *History) SawEdit(author Author, path string, before, after fs.FileInfo) {
	if seen, found := h.seen.get(sightingKey{author.ID, path}); !found || seen.isOf(before) {
		h.Saw(author, path, after)
	}
}

func (s sighting) isOf(info fs.FileInfo) bool {
	return s.version == StateOf(info).Version && s.changed == factsOf(info).changed
}

// CheckSeen fails with CONFLICT if somebody else has changed a file since the
// author last saw it. Now is the state that info describes.
func (r *Recorder) CheckSeen(by Cause, path string, info fs.FileInfo, now State) error {
	h := r.history
	seen, found := h.seen.get(sightingKey{by.Author.ID, path})
	if !found || by.Author.ID == "" || seen.isOf(info) {
		return nil
	}
	observer := r.observer(path)
	if observer != nil {
		observer.look([]string{path}, false)
	}
	v, err := h.view()
	if err != nil {
		return err
	}
	defer v.close()
	other, explained := v.traceBack(by, path, now, seen)
	switch {
	case other != nil:
		return errUnseen(path, v.describe(other))
	case explained, observer != nil && observer.since.Before(seen.time), h.wasRunning(by, factsOf(info).changed):
		return nil
	}
	return errUnseen(path, "another program")
}

func errUnseen(path, who string) error {
	return fault.New(fault.Conflict, "%s has been changed by %s since you last read or wrote it, so it was left alone. Read it again.", path, who)
}

// traceBack follows a file from its present state to the one that was seen. It
// returns the first change by somebody else, and whether the author's own explain it all.
func (v *view) traceBack(by Cause, path string, state State, seen sighting) (other *Change, explained bool) {
	unbroken := true
	// A record that cannot be read explains nothing.
	_ = v.each(slices.Backward(v.after(seen.seq)), func(c *Change) bool { return c.mayTouch(path) }, func(c *Change) bool {
		at := slices.IndexFunc(c.Entries, func(e Entry) bool { return e.Path == path })
		if at < 0 {
			return true
		}
		e := &c.Entries[at]
		if e.After.Version == seen.version && e.Before.Version != seen.version {
			explained = unbroken && state.SameContent(e.After)
			return false // it was made before the sighting, and recorded after
		}
		if (!c.isBy(by) || c.Likely) && !e.Before.SameContent(e.After) {
			other = c
			return false
		}
		unbroken = unbroken && (e.Skip > 0 || state.SameContent(e.After))
		state = e.Before
		explained = unbroken && state.Version == seen.version
		return !explained
	})
	return other, explained
}

// describe names a change in a sentence.
func (v *view) describe(c *Change) string {
	id := v.history.id(c.group())
	if c.Action == ActionOutside || c.Likely {
		return fmt.Sprintf("a person or program outside Deskrig (%s)", id)
	}
	return fmt.Sprintf("%s, with %.80q (%s)", c.By(), c.What, id)
}

// ranAct is when an act ran. Where nothing is observed, that is all that tells whose a change is.
type ranAct struct {
	by           Cause
	began, ended time.Time
}

// noteRan needs h.mu.
func (h *History) noteRan(s *Span) {
	by := Cause{Author: s.act.Author, Caller: s.act.Caller}
	h.ran = append(h.ran[max(0, len(h.ran)+1-maxRanActs):], ranAct{by, s.began, cmp.Or(s.detached, time.Now())})
}

func (h *History) wasRunning(by Cause, fileTime int64) bool {
	const lag = 10 * time.Millisecond // of a file's times behind the clock
	at := time.Unix(0, fileTime)
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.ContainsFunc(h.ran, func(act ranAct) bool {
		return act.by.isBy(by) && at.After(act.began.Add(-lag)) && at.Before(act.ended)
	})
}
