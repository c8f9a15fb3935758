package history

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/history/legacy"
)

// Scope is which changes belong to whoever asks.
type Scope struct {
	// Project has those made in it, and those that its agents made elsewhere.
	Project string

	// Asker's own changes count too, wherever they are. With Own, only those do.
	Asker Cause
	Own   bool
}

// Query selects changes. With nothing but a scope, it is for the latest one that
// an agent or Deskrig made and that is not undone.
type Query struct {
	Scope

	// ID is a change's, or a turn's.
	ID string

	// Since, unless it is zero, selects all changes from then on.
	Since time.Time

	// By selects all changes of the agents with this name or client, but for the likely ones.
	By string

	// Paths leave out what is not at or below them. Alone, they select the latest
	// change there, whoever made it.
	Paths []string

	// Undone also selects, by its id, what has been undone.
	Undone bool
}

// Selection is entries of some changes.
type Selection struct {
	// Latest describes the newest of the changes.
	Latest Summary

	// parts are newest first.
	parts []part

	// older is set for a change of the released undo store.
	older *legacy.Change
}

// part is the selected entries of one change.
type part struct {
	change *Change
	places []int

	// whole says that no path was left out, and undos is how many named the change.
	whole bool
	undos int
}

// ErrNoChange is the cause of the error for a query that selects nothing.
var ErrNoChange = errors.New("no change matches")

// Select first records all that has changed in the scope.
func (h *History) Select(ctx context.Context, q Query) (*Selection, error) {
	if legacy.IsID(q.ID) {
		return h.selectOlder(ctx, q)
	}
	if err := h.CatchUp(ctx, append(q.Paths, q.Project)...); err != nil {
		return nil, err
	}
	selection, err := h.selectRecorded(q)
	if !errors.Is(err, ErrNoChange) || !q.wantsLatest() || len(q.Paths) > 0 {
		return selection, err
	}
	older := h.older.Recent(1, func(c *legacy.Change) bool { return c.State != legacy.Undone && q.holdsOlder(c) })
	if len(older) == 0 {
		return nil, err
	}
	q.ID = older[0].ID
	return h.selectOlder(ctx, q)
}

func (q *Query) wantsLatest() bool { return q.ID == "" && q.By == "" && q.Since.IsZero() }

// wantsAll is true for a query by time alone. A change and its undo then cancel out.
func (q *Query) wantsAll() bool { return q.ID == "" && q.By == "" && !q.Since.IsZero() && !q.Own }

func (h *History) selectRecorded(q Query) (*Selection, error) {
	v, err := h.view()
	if err != nil {
		return nil, err
	}
	defer v.close()
	s := &Selection{}
	group := h.seqOf(q.ID)
	var found, foundUndone bool
	wanted := func(c *Change) bool {
		own := c.group()
		v.regroup(c)
		if group != 0 {
			return own == group || c.group() == group
		}
		return v.matches(&q, c)
	}
	err = v.each(v.backward(q.Since, &group), wanted, func(c *Change) bool {
		found = true
		p, undone := v.partOf(&q, c)
		foundUndone = foundUndone || undone
		if len(p.places) > 0 {
			s.parts = append(s.parts, p)
		}
		// The rest of the latest call's records are still to come.
		if len(s.parts) == 1 && q.wantsLatest() {
			group = s.parts[0].change.group()
		}
		return true
	})
	switch {
	case err != nil:
		return nil, err
	case len(s.parts) > 0:
		s.Latest = v.summarize(s.changesOf(s.parts[0].change.group()))
		return s, nil
	case q.ID != "" && !found:
		return nil, errNoSuchChange(q.ID)
	case q.ID != "" && foundUndone:
		return nil, errUndoneAlready(q.ID)
	}
	return nil, fault.New(fault.NotFound, "There is nothing to do: %w. `deskrig undo --list` shows this project's changes.", ErrNoChange)
}

func errNoSuchChange(id string) error {
	return fault.New(fault.NotFound,
		"There is no change %.60q; it may have been dropped for age or space. `deskrig undo --list` shows those that are kept.", id)
}

func errUndoneAlready(id string) error {
	return fault.New(fault.Conflict, "The change %s has been undone already. To have it back, undo that undo; `deskrig undo --list` shows it.", id)
}

// matches goes by all but a change's entries.
func (v *view) matches(q *Query, c *Change) bool {
	isUndo := c.Action == ActionUndo
	switch {
	case c.Likely && (q.ID != "" || q.By != "" || q.Own): // it may be a person's work beside a server
		return false
	case q.ID != "":
		return c.Turn == q.ID && !isUndo
	case !v.inScope(q, c):
		return false
	case q.wantsAll():
		return true
	case q.By != "":
		return !isUndo && slices.ContainsFunc(c.authors(), func(a Author) bool { return a.isCalled(q.By) })
	case q.wantsLatest() && len(q.Paths) == 0:
		return v.isOpen(c)
	}
	return !isUndo
}

func (v *view) inScope(q *Query, c *Change) bool {
	switch {
	case q.Own:
		return c.isBy(q.Asker)
	case len(q.Paths) > 0:
		return slices.ContainsFunc(q.Paths, c.mayTouch)
	}
	return v.belongsTo(q.Project, c)
}

// partOf also reports whether it has left out something for being undone.
func (v *view) partOf(q *Query, c *Change) (p part, undone bool) {
	p = part{change: c, whole: len(q.Paths) == 0, undos: len(v.undos[c.seq])}
	roots := q.Paths
	if len(roots) == 0 && q.ID == "" && !q.Own && !v.isMadeIn(q.Project, c) && !q.wantsLatest() {
		roots = []string{q.Project}
	}
	passesOverUndone := !q.wantsAll() && (q.ID == "" || !q.Undone)
	isGone := func(place int) bool { return passesOverUndone && v.isUndone(c.seq, place, c.Entries[place].Path) }
	for i := range c.Entries {
		path := c.Entries[i].Path
		switch {
		case path == "":
		case len(roots) > 0 && !withinAny(roots, path):
			p.whole = false
		case isGone(i):
			undone = true
		default:
			p.places = append(p.places, i)
		}
	}
	if len(q.Paths) > 0 && len(p.places) > 0 {
		p.places = withFolders(c.Entries, p.places, isGone)
	}
	return p, undone
}

func (s *Selection) changesOf(group uint64) (changes []*Change) {
	for _, p := range s.parts {
		if p.change.group() == group {
			changes = append(changes, p.change)
		}
	}
	return changes
}

// Changes counts the calls and outside changes that are selected.
func (s *Selection) Changes() int {
	groups := map[uint64]bool{}
	for _, p := range s.parts {
		groups[p.change.group()] = true
	}
	return len(groups)
}

// WasInterrupted reports whether a crash cut one of the changes short.
func (s *Selection) WasInterrupted() bool {
	return s.Latest.State == stateInterrupted || slices.ContainsFunc(s.parts, func(p part) bool { return p.change.status == begun })
}

// Target is a path that undoing a selection would write.
type Target struct {
	Path string

	// Removed says that nothing would stand there, and Moved that what does would get another name.
	Removed, Moved bool
}

// Targets returns them in order. A folder is among them only if it is changed itself.
func (s *Selection) Targets() []Target {
	byPath := map[string]Target{}
	for _, p := range s.parts {
		entries := p.entries()
		renames := findRenames(entries)
		for i, e := range entries {
			if _, moved := renames[i]; !e.omitted() {
				byPath[e.Path] = Target{Path: e.Path, Removed: e.Before.Kind == Absent, Moved: moved || byPath[e.Path].Moved}
			}
		}
	}
	return slices.SortedFunc(maps.Values(byPath), func(a, b Target) int { return strings.Compare(a.Path, b.Path) })
}

// entries returns copies.
func (p part) entries() []Entry {
	entries := make([]Entry, len(p.places))
	for i, place := range p.places {
		entries[i] = p.change.Entries[place]
	}
	return entries
}
