package files

import (
	"context"
	"io/fs"
	"os"
	"slices"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/history"
)

// Move is a move or copy of a file, link or folder to a new full name.
type Move struct {
	By              history.Cause
	From, To        string
	Copy, Overwrite bool

	// Discard allows overwriting what is too large to keep for undo.
	Discard bool

	// Umask is for the new folders above To.
	Umask spawn.Umask
}

// Move keeps nothing for undo if something was discarded.
func (e *Editor) Move(ctx context.Context, m Move) (Made, error) {
	unlock, err := e.locks.lock(ctx, m.From, m.To)
	if err != nil {
		return Made{}, err
	}
	defer unlock()
	displaces, err := m.check()
	if err != nil {
		return Made{}, err
	}
	parents, err := missingParents(m.To)
	if err != nil {
		return Made{}, err
	}
	job := moveJob{Move: m, source: m.From, parents: parents}
	if displaces {
		job.displaced, err = listTree(ctx, m.To)
		if err != nil {
			return Made{}, err
		}
	}
	keeps := e.CanKeep(sizeOf(job.displaced))
	if !keeps && !m.Discard {
		return Made{}, errGrewTooLarge(m.To)
	}
	if m.Copy {
		// In a folder that is there, where history does not see it yet.
		job.source, err = copyBeside(ctx, m.From, append(parents, m.To)[0], plain)
		if err != nil {
			return Made{}, err
		}
		defer removeTree(job.source) //nolint:errcheck // it is gone unless something failed
	}
	if !keeps {
		return Made{Paths: []string{m.To}}, job.place(ctx)
	}
	r, err := e.history.Record(ctx, m.By.Project, m.From, m.To)
	if err != nil {
		return Made{}, err
	}
	defer r.Close()
	return job.record(ctx, r)
}

// moveJob is a move being made.
type moveJob struct {
	Move

	// source is From, or the copy of it.
	source    string
	parents   []string
	displaced []found
}

func sizeOf(all []found) (size int64) {
	for _, each := range all {
		if !each.info.IsDir() {
			size += each.info.Size()
		}
	}
	return size
}

func (j *moveJob) record(ctx context.Context, r *history.Recorder) (made Made, err error) {
	arriving, err := listTree(ctx, j.source)
	if err == nil {
		err = keepAll(ctx, r, j.displaced)
	}
	if err == nil {
		err = keepSome(ctx, r, arriving)
	}
	if err != nil {
		return Made{}, err
	}
	change := newChange(j.By, "move", j.To)
	if j.Copy {
		change.Action = "copy"
	}
	r.BeforeMaking(j.parents)
	err = withParents(j.parents, j.Umask, func() (err error) {
		change.Entries = append(added(j.parents), j.entries(arriving)...)
		made, err = record(r, change, false, func() error { return j.place(ctx) })
		return err
	})
	return made, err
}

// entries has a folder before what is in it.
func (j *moveJob) entries(arriving []found) []history.Entry {
	var entries []history.Entry
	places := map[string]int{}
	for i, each := range j.displaced {
		places[each.path] = i
		entries = append(entries, history.Entry{Path: each.path, Before: each.state})
	}
	for _, each := range arriving {
		to := j.To + each.path[len(j.source):]
		if i, replaces := places[to]; replaces {
			entries[i].After = each.state
		} else {
			entries = append(entries, history.Entry{Path: to, After: each.state})
		}
		if !j.Copy {
			entries = append(entries, history.Entry{Path: each.path, Before: each.state})
		}
	}
	return slices.DeleteFunc(entries, func(e history.Entry) bool { return e.Before.Kind == history.Absent && e.After.Kind == history.Absent })
}

func (j *moveJob) place(ctx context.Context) error {
	switch {
	case respells(j.source, j.To):
		return nofollow.Rename(j.source, j.To, true)
	case j.displaced == nil:
		return relocate(ctx, j.source, j.To)
	}
	for _, each := range j.displaced {
		if now, err := os.Lstat(each.path); err != nil || checkUnchanged(each.path, each.info, now) != nil {
			return errChangedJustNow(each.path)
		}
	}
	// What is there goes aside, and comes back if the source cannot follow.
	aside := tempFor(j.To) + ".old"
	_ = removeTree(aside)
	if err := nofollow.Rename(j.To, aside, false); err != nil {
		return err
	}
	if err := relocate(ctx, j.source, j.To); err != nil {
		if nofollow.Rename(aside, j.To, false) != nil {
			return halfDone{err}
		}
		return err
	}
	_ = removeTree(aside) // the move is made
	return nil
}

func (m *Move) check() (displaces bool, err error) {
	source, err := nofollow.Stat(m.From)
	if err != nil {
		return false, err
	}
	if m.From != m.To && respells(m.From, m.To) && !m.Copy {
		return false, nil
	}
	if realpath.Within(m.From, m.To) {
		return false, fault.New(fault.InvalidArgument, "%s cannot go onto or into itself. Choose another place.", m.From)
	}
	target, err := os.Lstat(m.To)
	switch {
	case absent(err):
		return false, nil
	case err != nil:
		return false, err
	case target.IsDir() && !source.IsDir():
		return false, fault.New(fault.IsDirectory, "%s is a folder. To put the file in it, end to with a slash.", m.To)
	case !m.Overwrite:
		return false, fault.New(fault.AlreadyExists, "%s exists. Choose another name, or set overwrite to replace it.", m.To)
	case realpath.Within(m.To, m.From):
		return false, fault.New(fault.InvalidArgument, "%s cannot replace a folder that it is in. Move it elsewhere first.", m.From)
	}
	if real, err := realpath.Resolve(m.From); err == nil && realpath.Within(m.To, real) {
		return false, fault.New(fault.InvalidArgument, "%s is a link to %s, and would replace its own target. Choose another place.", m.From, m.To)
	}
	return true, wantRegularOrFolder(m.To, target)
}

func wantRegularOrFolder(path string, info fs.FileInfo) error {
	if info.IsDir() {
		return nil
	}
	return wantRegular(path, info)
}

// respells reports whether two paths are one entry, as "a" and "A" are on
// Windows and macOS.
func respells(from, to string) bool {
	if realpath.Key(from) != realpath.Key(to) {
		return false
	}
	a, errA := os.Lstat(from)
	b, errB := os.Lstat(to)
	return errA == nil && errB == nil && os.SameFile(a, b)
}
