package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/base/parallel"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/history"
)

// Up to fewFiles are quicker to ask about one by one than every process is.
const fewFiles = 2000

// removers is how many files are removed at once. Each may wait for the disk to free its blocks.
const removers = 16

// Deleted is the outcome of a plan.
type Deleted struct {
	Made
	Files, Folders int
	Bytes          int64
	Skipped        []Skip
}

// Skip is an entry that stays, and why.
type Skip struct{ Path, Reason string }

// Delete carries out a plan, and touches nothing that is not in it. Files are kept
// in history unless the plan is too large. The environment is for the system's
// helper that lists open files, where there is one.
func (e *Editor) Delete(ctx context.Context, plan *Plan, by history.Cause, env spawn.Env) (*Deleted, error) {
	unlock, err := e.locks.lock(ctx, plan.Root)
	if err != nil {
		return nil, err
	}
	defer unlock()
	d := &deletion{ctx: ctx, items: plan.items, reasons: make([]string, len(plan.items))}
	if plan.Files > fewFiles || slices.ContainsFunc(plan.items, func(it item) bool { return !it.mode.IsDir() && mayBeOpen(it.path) }) {
		d.open, err = openFiles(ctx, env, false)
		if err != nil {
			return nil, err
		}
	}
	if !e.CanKeep(plan.Bytes) {
		if !e.plans.take(plan) {
			return nil, errNoPlan(plan.ID)
		}
		d.run()
		d.Paths = []string{plan.Root}
		return &d.Deleted, nil
	}
	r, err := e.history.Record(ctx, by.Project, plan.Root)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	states, err := d.keep(r)
	if err != nil {
		return nil, err
	}
	if !e.plans.take(plan) {
		return nil, errNoPlan(plan.ID)
	}
	return &d.Deleted, d.record(r, newChange(by, "delete", plan.Root), states)
}

// A deletion is a plan being carried out.
type deletion struct {
	Deleted
	ctx   context.Context
	items []item

	// reasons has, for each item that stays, why.
	reasons []string

	// open maps what is in use to a process. It is nil if no file can be.
	open map[string]string
}

// holdsSkipped is the reason of a folder that needs no report of its own.
const holdsSkipped = "holds what was skipped"

// keep copies the files into history. One that cannot be read stays.
func (d *deletion) keep(r *history.Recorder) ([]history.State, error) {
	states := make([]history.State, len(d.items))
	return states, parallel.For(len(d.items), func(i int) error {
		it := &d.items[i]
		info, err := os.Lstat(it.path)
		if err == nil && (it.mode.IsDir() || it.isStill(info)) {
			states[i], err = r.Keep(d.ctx, it.path, info, 0)
		}
		if states[i].Gap == history.StoreFull {
			return err
		}
		d.reasons[i] = why(err)
		return nil
	})
}

func (d *deletion) record(r *history.Recorder, change *history.Change, states []history.State) error {
	going := func() []history.Entry {
		entries := make([]history.Entry, 0, len(d.items))
		for i, it := range slices.Backward(d.items) {
			if d.reasons[i] == "" && states[i].Kind != history.Absent {
				entries = append(entries, history.Entry{Path: it.path, Before: states[i]})
			}
		}
		return entries
	}
	change.Entries = going()
	id, err := r.Begin(change, false)
	if err != nil {
		return err
	}
	d.run()
	if len(d.Skipped) == 0 && len(change.Entries) > 0 {
		r.Done(change)
	} else {
		id = r.Correct(change, going())
	}
	d.Made = Made{UndoID: id, Paths: change.Paths()}
	return nil
}

// run removes the files side by side, and then the folders in order.
func (d *deletion) run() {
	_ = parallel.ForOn(removers, len(d.items), func(i int) error {
		if !d.items[i].mode.IsDir() && d.reasons[i] == "" {
			d.reasons[i] = d.remove(&d.items[i])
		}
		return nil
	})
	holding := map[string]bool{}
	for i := range d.items {
		it := &d.items[i]
		if holding[it.path] {
			d.reasons[i] = holdsSkipped
		} else if it.mode.IsDir() && d.reasons[i] == "" {
			d.reasons[i] = d.remove(it)
		}
		switch reason := d.reasons[i]; {
		case reason == "" && it.mode.IsDir():
			d.Folders++
		case reason == "":
			d.Files++
			d.Bytes += it.size
		default:
			holding[filepath.Dir(it.path)] = true
			if reason != holdsSkipped {
				d.Skipped = append(d.Skipped, Skip{it.path, reason})
			}
		}
	}
}

func (d *deletion) remove(it *item) (reason string) {
	switch {
	case d.ctx.Err() != nil:
		return "the call ran out of time; plan again for the rest"
	case it.mode.IsDir():
		return why(nofollow.RemoveDir(it.path))
	}
	if reason := it.obstacle(d.open); reason != "" {
		return reason
	}
	return why(nofollow.Remove(it.path))
}

func (it *item) isStill(info fs.FileInfo) bool {
	return !info.IsDir() && stamp(info, !it.linked) == it.stamp
}

func (it *item) obstacle(open map[string]string) string {
	info, err := os.Lstat(it.path)
	if err != nil {
		return why(err)
	}
	if pid, inUse := open[realpath.Key(it.path)]; inUse {
		return "in use by process " + pid
	}
	if !it.isStill(info) {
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
