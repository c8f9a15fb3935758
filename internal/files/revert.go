package files

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/history"
)

// Undo takes a change back, and returns how many entries it restored. If any of
// them has changed since, it restores none.
func (e *Editor) Undo(ctx context.Context, c *history.Change) (int, error) {
	unlock, err := e.lockChange(ctx, c)
	if err != nil {
		return 0, err
	}
	defer unlock()
	// Another call may have undone it while this one waited.
	if c.State, err = e.history.StateOf(c); err != nil {
		return 0, err
	}
	if c.State == history.Undone || c.State == history.Failed {
		return 0, fault.New(fault.Conflict, "The change %s has been undone already, or was never made. There is nothing to put back.", c.ID)
	}
	dir, err := e.history.Shelf(c)
	if err != nil {
		return 0, err
	}
	r := reversal{ctx: ctx, Change: c, retired: &e.retired, folders: map[string]shelved{}, shelf: shelf(dir), unsure: c.State == history.Begun}
	var due []int
	for i := range slices.Backward(c.Steps) {
		happened, err := r.check(i)
		if err != nil {
			return 0, err
		}
		if happened {
			due = append(due, i)
		}
	}
	// If this is cut short, the next attempt must expect steps that are undone.
	if err := e.history.Mark(c, history.Begun); err != nil {
		return 0, err
	}
	for n, i := range due {
		err := ctx.Err()
		if err == nil {
			err = r.revert(i)
		}
		if err != nil {
			if _, halfway := errors.AsType[halfDone](err); n == 0 && !halfway && !r.unsure && c.Steps[i].Kind != history.Added {
				_ = e.history.Mark(c, history.Done)
			}
			return n, fault.New(fault.From(err).Code, "Undo stopped at %s (%w). Call it again with %s for the rest.", c.Steps[i].Path, err, c.ID)
		}
	}
	for _, step := range c.Steps {
		if r.unsure && (step.Kind == history.Rewrote || step.Path == c.Path) {
			_ = removeTree(tempFor(step.Path))
		}
	}
	e.history.Release(c)
	return len(due), e.history.Mark(c, history.Undone)
}

func (e *Editor) lockChange(ctx context.Context, c *history.Change) (func(), error) {
	var written []string
	for _, step := range c.Steps {
		switch step.Kind {
		case history.Moved:
			return e.locks.lock(ctx, step.Path, step.From)
		case history.Rewrote, history.Added:
			written = append(written, step.Path)
		}
	}
	if written != nil {
		return e.lockContent(ctx, written...)
	}
	return e.locks.lock(ctx, c.Path)
}

type reversal struct {
	ctx context.Context
	*history.Change
	shelf   shelf
	retired *retired

	// folders are those that went to the shelf whole, with their files in them.
	folders map[string]shelved

	// unsure says that a crash may have come before any step, or inside one.
	unsure bool

	// vacated is the path that a step already checked will leave free.
	vacated string
}

type shelved struct {
	place string

	// returns says that its name is free, so it can go back as it came.
	returns bool
}

// source returns where a removed entry is kept.
func (r *reversal) source(i int) string {
	if folder, ok := r.folders[filepath.Dir(r.Steps[i].Path)]; ok {
		return filepath.Join(folder.place, filepath.Base(r.Steps[i].Path))
	}
	return r.shelf.place(i)
}

// comesAlong reports whether a step's file returns with its folder.
func (r *reversal) comesAlong(step history.Step) bool {
	return step.Kind == history.Removed && r.folders[filepath.Dir(step.Path)].returns
}

// check reports whether a step has to be taken back, or why it cannot be.
func (r *reversal) check(i int) (happened bool, err error) {
	step := r.Steps[i]
	if r.comesAlong(step) {
		return true, nil
	}
	info, statErr := os.Lstat(step.Path)
	switch step.Kind {
	case history.AddedDir:
		return statErr == nil, nil
	case history.RemovedDir:
		if statErr == nil && !info.IsDir() {
			return false, errChangedSince(step.Path)
		}
		if present(r.shelf.place(i)) {
			r.folders[step.Path] = shelved{r.shelf.place(i), statErr != nil}
		}
		return statErr != nil, nil
	case history.Removed:
		if !present(r.source(i)) {
			return false, nil
		}
		if statErr == nil && step.Path != r.vacated {
			return false, errChangedSince(step.Path)
		}
		return true, nil
	case history.Rewrote:
		return r.checkContent(step)
	}
	intact := statErr == nil
	if intact && (step.Kind == history.Added || step.Sum != 0) {
		sum, err := digest(r.ctx, step.Path)
		if err != nil {
			return false, err
		}
		intact = sum == step.Sum
	}
	taken := step.Kind == history.Moved && present(step.From) && !respells(step.From, step.Path)
	switch {
	case intact && !taken:
		r.vacated = step.Path
		return true, nil
	case r.unsure && (taken || step.Kind == history.Added):
		return false, nil
	case taken:
		return false, errChangedSince(step.From)
	}
	return false, errChangedSince(step.Path)
}

func (r *reversal) revert(i int) error {
	step := r.Steps[i]
	from, to := r.shelf.place(i), step.Path
	switch step.Kind {
	case history.Rewrote:
		return r.revertContent(step)
	case history.Added:
		return removeTree(step.Path)
	case history.AddedDir:
		// It stays if something else has been put in it.
		_ = nofollow.RemoveDir(step.Path)
		return nil
	case history.RemovedDir:
		if !r.folders[to].returns {
			if _, err := MakeDir(to); err != nil {
				return err
			}
			return setMode(to, step.Mode, step.UID, step.GID)
		}
	case history.Removed:
		if r.comesAlong(step) {
			return nil
		}
		from = r.source(i)
	case history.Moved:
		from, to = step.Path, step.From
	}
	if _, err := MakeDir(filepath.Dir(to)); err != nil {
		return err
	}
	return place(r.ctx, from, to)
}

func present(path string) bool {
	_, err := os.Lstat(path)
	return !absent(err)
}

func errChangedSince(path string) error {
	return fault.New(fault.Conflict, "%s has changed since, and undo never overwrites later work, so nothing was put back. Undo the later change first, or move that file away.", path)
}
