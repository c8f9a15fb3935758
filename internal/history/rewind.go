package history

import (
	"io/fs"
	"slices"

	"github.com/deskrig/deskrig/internal/history/linediff"
)

// maxMerged bounds a file whose lines are compared.
const maxMerged = 64 << 20

// place is one path while changes are taken back, in memory, from newest to oldest.
type place struct {
	now, wanted State

	// skip is how many bytes at the file's start the states leave out.
	skip int64

	// left, if set, is why the path stays as it is.
	left string

	// change is the oldest that has been taken back here.
	change *Change
}

// conflict is a path where a change cannot be taken back without losing later work.
type conflict struct {
	path   string
	change *Change
}

// rewind takes changes back in memory. Where later work overlaps it notes a
// conflict, and goes on as --force would.
type rewind struct {
	history   *History
	places    map[string]*place
	conflicts []conflict
}

// newRewind has an empty place for each path of a selection.
func (h *History) newRewind(s *Selection) *rewind {
	w := &rewind{history: h, places: map[string]*place{}}
	for _, p := range s.parts {
		for _, i := range p.places {
			e := &p.change.Entries[i]
			if known := w.places[e.Path]; known != nil {
				known.skip = min(known.skip, e.Skip)
			} else {
				w.places[e.Path] = &place{now: e.After, wanted: e.After, skip: e.Skip}
			}
		}
	}
	return w
}

func (w *rewind) all(s *Selection) error {
	for _, p := range s.parts {
		entries := p.entries()
		if err := w.followRenames(p.change, entries); err != nil {
			return err
		}
		for _, e := range slices.Backward(entries) {
			if err := w.entry(p.change, e); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *rewind) entry(c *Change, e Entry) error {
	at := w.places[e.Path]
	if at.left != "" {
		return nil
	}
	at.change = c
	if e.omitted() {
		at.wanted = e.Before
		at.wanted.Gap = max(e.Before.Gap, e.After.Gap)
		return nil
	}
	state := at.wanted
	clean := true
	var err error
	switch {
	case e.Skip > at.skip:
		at.wanted, clean, err = w.mergeEnd(e, state, e.Skip-at.skip)
	case state.SameContent(e.After):
		at.wanted = e.Before
	case state.SameContent(e.Before) || e.Before.SameContent(e.After):
	case e.Before.Gap != NoGap:
		at.wanted = e.Before // which will turn out not to be there
	default:
		at.wanted, clean, err = w.merge(e, state, c.status == begun)
	}
	if state.Kind == e.Before.Kind && state.Kind == e.After.Kind {
		at.wanted.Mode = revertMode(state.Mode, e.Before.Mode, e.After.Mode)
	}
	if !clean {
		w.conflicts = append(w.conflicts, conflict{e.Path, c})
	}
	return err
}

// revertMode takes back only the bits that a change set or cleared.
func revertMode(now, before, after fs.FileMode) fs.FileMode {
	changed := before ^ after
	return (now &^ changed) | (before & changed)
}

// texts returns the content of files that can be compared, or nil.
func (h *History) texts(states ...State) ([][]byte, error) {
	if slices.ContainsFunc(states, func(s State) bool { return s.Kind != File || !s.Held() || s.Size > maxMerged }) {
		return nil, nil
	}
	texts := make([][]byte, len(states))
	for i, s := range states {
		var err error
		texts[i], err = h.Content(s)
		if err != nil {
			return nil, err
		}
	}
	return texts, nil
}

// merge takes an entry back from a file that has changed since.
func (w *rewind) merge(e Entry, state State, interrupted bool) (merged State, clean bool, err error) {
	texts, err := w.history.texts(e.Before, e.After, state)
	if texts == nil {
		return e.Before, false, err
	}
	before, after, now := texts[0], texts[1], texts[2]
	if interrupted && linediff.Mixes(now, before, after) {
		return e.Before, true, nil
	}
	if slices.ContainsFunc(texts, linediff.IsBinary) {
		return e.Before, false, nil
	}
	text, clean := linediff.Merge(after, before, now)
	merged, err = w.withContent(state, text)
	return merged, clean, err
}

// mergeEnd is merge for an entry that is about a file from an offset on.
func (w *rewind) mergeEnd(e Entry, state State, offset int64) (merged State, clean bool, err error) {
	texts, err := w.history.texts(e.Before, e.After, state)
	if texts == nil || offset > state.Size {
		return state, false, err
	}
	start, end := texts[2][:offset], texts[2][offset:]
	end, clean = linediff.Merge(texts[1], texts[0], end)
	merged, err = w.withContent(state, slices.Concat(start, end))
	return merged, clean, err
}

func (w *rewind) withContent(s State, data []byte) (State, error) {
	content, err := w.history.put(data)
	if err != nil {
		return s, errUnavailable(err)
	}
	s.Content = content
	s.Version = 0
	return s, nil
}

// entries returns what would change, in the order of paths.
func (w *rewind) entries() []Entry {
	entries := make([]Entry, 0, len(w.places))
	for path, at := range w.places {
		if at.left == "" && !at.now.Same(at.wanted) {
			entries = append(entries, Entry{Path: path, Before: at.now, After: at.wanted, Skip: at.skip})
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return comparePaths(a.Path, b.Path) })
	return entries
}
