package history

import (
	"iter"
	"slices"
	"time"

	"github.com/deskrig/deskrig/internal/base/gitdir"
	"github.com/deskrig/deskrig/internal/base/project"
)

// view reads the journal, under its lock.
type view struct {
	*journal
	history *History
	close   func()

	// undoPlaces has the place of each path in the undos that have been read, or nil
	// for one that was not made.
	undoPlaces map[uint64]map[string]int

	// joined maps a group to the one that it is a part of, as far as the records have been read.
	joined map[uint64]uint64

	// worktrees says of a project whether it is a linked worktree.
	worktrees map[string]bool

	// parts says of two folders whether the second is only a part of the first.
	parts map[[2]string]bool
}

func (h *History) view() (*view, error) {
	unlock, err := h.journal.lock()
	if err != nil {
		return nil, errUnavailable(err)
	}
	return &view{
		journal: h.journal, history: h, close: unlock,
		undoPlaces: map[uint64]map[string]int{}, joined: map[uint64]uint64{},
		worktrees: map[string]bool{}, parts: map[[2]string]bool{},
	}, nil
}

// regroup must see each record, from the newest back. One of a joined group then
// passes for a part of the other.
func (v *view) regroup(c *Change) {
	if c.Joins != 0 {
		v.joined[c.Joins] = c.group()
		v.joined[c.group()] = c.group()
	}
	if group, isJoined := v.joined[c.group()]; isJoined {
		c.Group = group
		c.Likely = false
	}
}

// backward yields the records from a time on, the newest first, and ends with the
// one whose number first has by then.
func (v *view) backward(since time.Time, first *uint64) iter.Seq2[int, record] {
	return func(yield func(int, record) bool) {
		for i, at := range slices.Backward(v.records) {
			tooOld := !since.IsZero() && at.time < since.UnixNano()
			if at.seq < *first || (!tooOld && !yield(i, at)) {
				return
			}
		}
	}
}

// isMadeIn reports whether a change's project is the asker's. Without git nothing marks a
// project's top, so a plain folder within a project counts as that project.
func (v *view) isMadeIn(askers string, c *Change) bool {
	if c.Project == askers || c.Project == "" || !within(c.Project, askers) {
		return c.Project == askers
	}
	key := [2]string{c.Project, askers}
	if _, known := v.parts[key]; !known {
		v.parts[key] = !project.IsRepository(askers) && v.history.mayBeProject(c.Project)
	}
	return v.parts[key]
}

// belongsTo leaves out the work in a worktree that lies in the project's folder.
func (v *view) belongsTo(project string, c *Change) bool {
	if v.isMadeIn(project, c) {
		return true
	}
	if c.Project != "" && within(project, c.Project) && within(c.Project, c.scope) {
		if _, known := v.worktrees[c.Project]; !known {
			repo, isRepository := gitdir.At(c.Project)
			v.worktrees[c.Project] = isRepository && repo.IsLinkedWorktree()
		}
		return !v.worktrees[c.Project]
	}
	return c.scope != "" && within(project, c.scope)
}

// isUndone reports whether an undo has taken back an entry, and has not been
// undone there in turn. Place is -1 for a path that the change does not have.
func (v *view) isUndone(seq uint64, place int, path string) bool {
	return slices.ContainsFunc(v.undos[seq], func(u undoing) bool {
		_, named := slices.BinarySearch(u.Entries, place)
		places := v.placesIn(u.by)
		if places == nil || (u.Entries != nil && !named) {
			return false
		}
		there, found := places[path]
		if !found {
			there = -1
		}
		return !v.isUndone(u.by, there, path)
	})
}

// isSettled reports whether all of a change has been undone that can be.
func (v *view) isSettled(seq uint64) bool {
	return slices.ContainsFunc(v.undos[seq], func(u undoing) bool { return u.Settles && v.placesIn(u.by) != nil && !v.isSettled(u.by) })
}

func (v *view) placesIn(undo uint64) map[string]int {
	places, known := v.undoPlaces[undo]
	if known {
		return places
	}
	if at, found := v.find(undo); found {
		if c, _ := v.read(at, always); c != nil && c.status != failed {
			places = make(map[string]int, len(c.Entries))
			for i := range c.Entries {
				places[c.Entries[i].Path] = i
			}
		}
	}
	v.undoPlaces[undo] = places
	return places
}

// lastChangeTo returns the newest change after a number that has an entry at or below a path.
func (v *view) lastChangeTo(path string, after uint64, wanted func(*Change) bool) (last *Change) {
	mayTouch := func(c *Change) bool { return c.mayTouch(path) && wanted(c) }
	// A record that cannot be read is one that cannot be named.
	_ = v.each(slices.Backward(v.after(after)), mayTouch, func(c *Change) bool {
		if slices.ContainsFunc(c.Entries, func(e Entry) bool { return e.Path != "" && within(path, e.Path) }) {
			last = c
		}
		return last == nil
	})
	return last
}
