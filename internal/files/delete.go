package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/history"
)

const (
	// slack is the space that a file wastes in its last block, on average.
	slack = 2048

	// Up to fewFiles are quicker to ask about one by one than every process is.
	fewFiles = 300
)

// Deleted is the outcome of a plan. UndoID is empty if nothing was kept.
type Deleted struct {
	Files, Folders int
	Bytes          int64
	Skipped        []Skip
	UndoID         string
}

// Skip is an entry that stays, and why.
type Skip struct{ Path, Reason string }

// Delete carries out a plan, and touches nothing that is not in it. Files go to
// the undo store unless the plan is too large to keep. The environment is for
// the system's helper that lists open files, where there is one.
func (e *Editor) Delete(ctx context.Context, plan *Plan, env spawn.Env) (*Deleted, error) {
	unlock, err := e.locks.lock(ctx, plan.Root)
	if err != nil {
		return nil, err
	}
	defer unlock()
	d := &deletion{ctx: ctx, items: plan.items, explained: map[string]bool{}}
	if plan.Files > fewFiles || slices.ContainsFunc(plan.items, func(it item) bool { return !it.mode.IsDir() && mayBeOpen(it.path) }) {
		if d.open, err = openFiles(ctx, env); err != nil {
			return nil, err
		}
	}
	if !e.plans.take(plan) {
		return nil, errNoPlan(plan.ID)
	}
	if !e.CanKeep(plan.Bytes) {
		d.run()
		return &d.Deleted, nil
	}
	change := &history.Change{Caller: plan.caller, Action: "delete", Path: plan.Root, Aside: plan.Bytes + int64(plan.Files)*slack, Steps: make([]history.Step, len(plan.items))}
	for i, it := range plan.items {
		change.Steps[i] = history.Step{Kind: history.Removed, Path: it.path}
		if it.mode.IsDir() {
			change.Steps[i] = history.Step{Kind: history.RemovedDir, Path: it.path, Mode: it.mode, UID: int(it.uid), GID: int(it.gid)}
		}
	}
	nothing := errors.New("nothing was deleted")
	err = e.record(change, false, func() (err error) {
		change.Steps = nil
		if d.shelf, err = e.openShelf(change); err != nil {
			return err
		}
		if d.run(); d.Files+d.Folders == 0 {
			return nothing
		}
		d.UndoID = change.ID
		return nil
	})
	if errors.Is(err, nothing) {
		err = nil
	}
	return &d.Deleted, err
}

// A deletion is a plan being carried out.
type deletion struct {
	Deleted
	ctx   context.Context
	items []item

	// open maps what is in use to a process. It is nil if no file can be.
	open map[string]string

	// shelf is empty if nothing is kept.
	shelf shelf

	// A folder that holds something skipped stays, and needs no report of its own.
	explained map[string]bool
}

func (d *deletion) run() {
	// A file waits for its folder, if that goes too.
	waiting := map[string][]int{}
	for _, it := range d.items {
		if it.mode.IsDir() {
			waiting[it.path] = nil
		}
	}
	for i, it := range d.items {
		if parent := filepath.Dir(it.path); !it.mode.IsDir() {
			if files, planned := waiting[parent]; planned {
				waiting[parent] = append(files, i)
				continue
			}
		}
		files := waiting[it.path]
		if delete(waiting, it.path); !d.shelveWhole(i, files) {
			for _, i := range append(files, i) {
				d.remove(i)
			}
		}
	}
}

// shelveWhole moves a folder with its files, in the time that one of them would
// take, if it holds them and no more. A process that works in it would follow it
// into the store, so that has to be known.
func (d *deletion) shelveWhole(folder int, files []int) bool {
	path := d.items[folder].path
	if _, inUse := d.open[realpath.Key(path)]; inUse || d.open == nil || d.shelf == "" || len(files) < 2 || d.ctx.Err() != nil {
		return false
	}
	before, err := os.Lstat(path)
	if err != nil {
		return false
	}
	if !holds(path, len(files)) || slices.ContainsFunc(files, func(i int) bool { return d.items[i].obstacle(d.open) != "" }) {
		return false
	}
	if now, err := os.Lstat(path); err != nil || checkUnchanged(path, before, now) != nil || !moveHolding(path, d.shelf.place(folder), len(files)) {
		return false
	}
	for _, i := range files {
		d.Bytes += d.items[i].size
	}
	d.Files, d.Folders = d.Files+len(files), d.Folders+1
	return true
}

// moveHolding moves a folder back if it has gained an entry at the last moment.
// Its times need not show that, since they advance only every few milliseconds.
func moveHolding(from, to string, entries int) (moved bool) {
	return nofollow.Rename(from, to, false) == nil && (holds(to, entries) || nofollow.Rename(to, from, false) != nil)
}

func holds(folder string, entries int) bool {
	found, err := nofollow.ReadDir(folder)
	return err == nil && len(found) == entries
}

func (d *deletion) remove(i int) {
	it, reason := &d.items[i], ""
	switch {
	case d.explained[it.path]:
	case d.ctx.Err() != nil:
		reason = "the call ran out of time; plan again for the rest"
	case it.mode.IsDir():
		if reason = why(nofollow.RemoveDir(it.path)); reason == "" {
			d.Folders++
		}
	default:
		if reason = it.obstacle(d.open); reason == "" && d.shelf == "" {
			reason = why(nofollow.Remove(it.path))
		} else if reason == "" {
			reason = why(relocate(d.ctx, it.path, d.shelf.place(i), exact))
		}
		if reason == "" {
			d.Files, d.Bytes = d.Files+1, d.Bytes+it.size
		}
	}
	if reason != "" {
		d.Skipped = append(d.Skipped, Skip{it.path, reason})
	}
	if reason != "" || d.explained[it.path] {
		d.explained[filepath.Dir(it.path)] = true
	}
}

func (it *item) obstacle(open map[string]string) string {
	info, err := os.Lstat(it.path)
	if err != nil {
		return why(err)
	}
	if pid, inUse := open[realpath.Key(it.path)]; inUse {
		return "in use by process " + pid
	}
	if info.IsDir() || stamp(info, !it.linked) != it.stamp {
		return "changed since the plan"
	}
	return ""
}

func why(err error) string {
	switch {
	case err == nil:
		return ""
	case absent(err):
		return "gone since the plan"
	case errors.Is(err, fs.ErrExist):
		return "holds something that is not in the plan"
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return err.Error()
}
