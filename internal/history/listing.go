package history

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/deskrig/deskrig/internal/history/legacy"
)

// Summary describes one call's change, or one from outside.
type Summary struct {
	ID   string    `json:"undo_id"`
	Time time.Time `json:"time"`

	// Action is write, create, append, edit, move, copy, delete, command, outside or undo.
	Action string `json:"action"`

	// Path is the one that a file tool was given, or else the one that holds all the others.
	Path string `json:"path"`

	// State is done, undone, "partly undone" or interrupted.
	State string `json:"state"`

	// By is an agent's name or "outside". Where calls overlapped and nothing tells whose
	// the change is, it has each name.
	By     string `json:"by"`
	Client string `json:"client,omitempty"`

	// Likely says that the command had outlasted its call, so somebody else may have made the change.
	Likely bool `json:"likely,omitempty"`

	What    string `json:"what"`
	Turn    string `json:"turn,omitempty"`
	Prompt  string `json:"prompt,omitempty"`
	Project string `json:"project,omitempty"`

	// Paths are the changed files and links or, without any, the folders. Changed counts them.
	Paths   []string `json:"paths"`
	Changed int      `json:"changed"`
}

// The states of a summary.
const (
	stateDone        = "done"
	stateUndone      = "undone"
	statePartly      = "partly undone"
	stateInterrupted = "interrupted"
)

// Listing says which changes List returns. Its query's ID is a turn's.
type Listing struct {
	Query
	Count int

	// All has those of every project, and Open only those that a bare undo may take.
	All, Open bool
}

// List returns the latest changes, newest first.
func (h *History) List(ctx context.Context, l Listing) ([]Summary, error) {
	if err := h.CatchUp(ctx, append(l.Paths, l.Project)...); err != nil {
		return nil, err
	}
	summaries, err := h.listRecorded(l)
	if err != nil || l.ID != "" || l.By != "" || len(l.Paths) > 0 {
		return summaries, err
	}
	wanted := func(c *legacy.Change) bool {
		return (l.All || l.holdsOlder(c)) && (!l.Open || c.State != legacy.Undone) && !c.Time.Before(l.Since)
	}
	for _, c := range h.older.Recent(l.Count-len(summaries), wanted) {
		summaries = append(summaries, h.summarizeOlder(c))
	}
	return summaries, nil
}

func (h *History) listRecorded(l Listing) ([]Summary, error) {
	v, err := h.view()
	if err != nil {
		return nil, err
	}
	defer v.close()
	var order []uint64
	var first uint64
	groups := map[uint64][]*Change{}
	wanted := func(c *Change) bool {
		v.regroup(c)
		return c.Joins == 0 && (groups[c.group()] != nil || (len(order) < l.Count && v.isListed(&l, c)))
	}
	err = v.each(v.backward(l.Since, &first), wanted, func(c *Change) bool {
		isNew := groups[c.group()] == nil
		if isNew && !v.hasListedEntry(&l, c) {
			return true
		}
		if isNew {
			order = append(order, c.group())
		}
		groups[c.group()] = append(groups[c.group()], c)
		if len(order) == l.Count {
			first = slices.Min(order)
		}
		return true
	})
	summaries := make([]Summary, len(order))
	for i, group := range order {
		summaries[i] = v.summarize(groups[group])
	}
	return summaries, err
}

func (v *view) isListed(l *Listing, c *Change) bool {
	isMine := len(l.Paths) == 0 && c.isBy(l.Asker)
	switch {
	case !l.All && !isMine && !v.inScope(&l.Query, c):
		return false
	case l.ID != "" && c.Turn != l.ID:
		return false
	case l.By != "" && !slices.ContainsFunc(c.authors(), func(a Author) bool { return a.isCalled(l.By) }):
		return false
	}
	return !l.Open || v.isOpen(c)
}

// isOpen reports whether a bare undo may take a change.
func (v *view) isOpen(c *Change) bool {
	return c.Action != ActionUndo && c.Action != ActionOutside && !c.Likely && !v.isSettled(c.seq)
}

func (v *view) hasListedEntry(l *Listing, c *Change) bool {
	for i := range c.Entries {
		path := c.Entries[i].Path
		if (len(l.Paths) == 0 || withinAny(l.Paths, path)) && (!l.Open || !v.isUndone(c.seq, i, path)) {
			return true
		}
	}
	return len(l.Paths) == 0 && !l.Open
}

// summarize takes the records of one call, newest first.
func (v *view) summarize(changes []*Change) Summary {
	c := changes[0]
	s := Summary{
		ID: v.history.id(c.group()), Time: c.Time, Action: c.Action, State: v.stateOf(changes),
		By: c.By(), Client: c.Author.Client, What: c.What, Turn: c.Turn, Prompt: c.Prompt, Project: c.Project,
		Likely: c.Likely,
	}
	var entries []Entry
	for _, each := range changes {
		entries = append(entries, each.Entries...)
	}
	s.Paths = lastingPaths(changes)
	if s.Paths == nil {
		s.Paths = changedPaths(entries)
	}
	s.Changed = len(s.Paths)
	s.Path = cmp.Or(c.Path, scopeOf(entries))
	if c.Path == "" && len(s.Paths) == 1 {
		s.Path = s.Paths[0]
	}
	return s
}

// lastingPaths leaves out what came and went between the records of one call, as its reply
// does. It returns nil if there is only one record, or nothing has lasted.
func lastingPaths(newestFirst []*Change) []string {
	if len(newestFirst) == 1 {
		return nil
	}
	var all recorded
	for _, c := range slices.Backward(newestFirst) {
		all.follow(slices.Values(c.Entries))
	}
	return all.outcome().Paths
}

func (v *view) stateOf(changes []*Change) string {
	var undone, standing bool
	for _, c := range changes {
		for i := range c.Entries {
			switch e := &c.Entries[i]; {
			case e.Path == "" || e.omitted():
			case v.isUndone(c.seq, i, e.Path):
				undone = true
			default:
				standing = true
				undone = undone || v.hasLinesUndone(c.seq, e.Path)
			}
		}
	}
	switch {
	case undone && standing:
		return statePartly
	case undone:
		return stateUndone
	case changes[0].status == begun:
		return stateInterrupted
	}
	return stateDone
}
