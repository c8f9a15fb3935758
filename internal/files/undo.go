package files

import (
	"context"
	"errors"
	"slices"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/parallel"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/history"
)

// Undo is a request to take back some changes.
type Undo struct {
	Selection     *history.Selection
	By            history.Cause
	Force, DryRun bool

	// Env is for the system's helper that lists open files, where there is one.
	Env spawn.Env
}

// Undo carries out all of its plan or none of it, also across a crash.
func (e *Editor) Undo(ctx context.Context, u Undo) (*history.Plan, Made, error) {
	unlockUndo, err := e.history.LockUndo(ctx)
	if err != nil {
		return nil, Made{}, err
	}
	defer unlockUndo()
	// If it cannot be finished, it stays listed as interrupted, and can be undone.
	_ = e.finishUndo(ctx)

	paths := outermost(u.Selection.Targets())
	r, release, err := e.hold(ctx, u.By.Project, paths)
	if err != nil {
		return nil, Made{}, err
	}
	defer release()
	writers := func(paths []string) (map[string]string, error) { return writersOf(ctx, u.Env, paths) }
	plan, err := r.PlanUndo(ctx, u.Selection, history.UndoOptions{Force: u.Force, Writers: writers})
	if err != nil || u.DryRun {
		return plan, Made{}, err
	}
	if len(plan.Entries)+len(plan.Left) == 0 && u.Selection.Changes() > 1 {
		return nil, Made{}, fault.New(fault.NotFound, "There is nothing to undo: the files are as they were before those changes.")
	}
	change := plan.Change(u.By)
	if err := e.history.MarkUnfinished(); err != nil {
		return nil, Made{}, err
	}
	made, err := record(r, change, false, func() error { return e.restoreOrGoBack(ctx, r, change.Entries) })
	e.history.MarkFinished(change)
	if err == nil && u.Selection.WasInterrupted() {
		for _, target := range u.Selection.Targets() {
			_ = removeTree(tempFor(target.Path))
		}
	}
	return plan, made, err
}

// outermost returns few paths that hold all the targets, since each is a lock.
func outermost(targets []history.Target) (paths []string) {
	const few = 64
	for _, target := range targets {
		paths = append(paths, target.Path)
	}
	if len(paths) > few {
		return []string{realpath.Common(paths)}
	}
	return paths
}

// hold keeps other calls, and history's own look, away from some paths.
func (e *Editor) hold(ctx context.Context, project string, paths []string) (r *history.Recorder, release func(), err error) {
	unlock, err := e.lockContent(ctx, paths...)
	if err != nil {
		return nil, nil, err
	}
	r, err = e.history.Record(ctx, project, paths...)
	if err != nil {
		unlock()
		return nil, nil, err
	}
	return r, func() {
		r.Close()
		unlock()
	}, nil
}

func (e *Editor) restoreOrGoBack(ctx context.Context, r *history.Recorder, entries []history.Entry) error {
	forward := newRestoration(e.history, entries, entries)
	err := forward.run(ctx)
	if err == nil {
		return nil
	}
	if forward.began.Load() {
		back := slices.Clone(entries)
		for i := range back {
			back[i].Before, back[i].After = back[i].After, back[i].Before
		}
		if e.converge(context.WithoutCancel(ctx), r, back) != nil {
			return halfDone{err}
		}
	}
	return fault.New(fault.From(err).Code, "Nothing was put back: %w", fault.From(err))
}

// converge makes those of some entries that have not been made.
func (e *Editor) converge(ctx context.Context, r *history.Recorder, entries []history.Entry) error {
	remaining, err := r.Remaining(ctx, entries)
	if err != nil {
		return err
	}
	return newRestoration(e.history, remaining, entries).run(ctx)
}

// FinishUndo completes an undo that a crash cut short, if there is one.
func (e *Editor) FinishUndo(ctx context.Context) error {
	if !e.history.HasUnfinished() {
		return nil
	}
	unlock, err := e.history.LockUndo(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return e.finishUndo(ctx)
}

func (e *Editor) finishUndo(ctx context.Context) error {
	change, err := e.history.Unfinished()
	if err != nil {
		return err
	}
	defer e.history.MarkFinished(change)
	if change == nil || len(change.Entries) == 0 {
		return nil
	}
	var paths []string
	for _, entry := range change.Entries {
		paths = append(paths, entry.Path)
	}
	r, release, err := e.hold(ctx, "", []string{realpath.Common(paths)})
	if err != nil {
		return err
	}
	defer release()
	if err := e.converge(ctx, r, change.Entries); err != nil {
		return err
	}
	r.Done(change)
	return nil
}

// writersOf maps those of some files that a process has open for writing to that process.
func writersOf(ctx context.Context, env spawn.Env, paths []string) (map[string]string, error) {
	errOpen := errors.New("one may be open")
	asked := parallel.For(len(paths), func(i int) error {
		if len(paths) > fewFiles || mayBeOpen(paths[i]) {
			return errOpen
		}
		return nil
	})
	if asked == nil {
		return nil, nil
	}
	open, err := openFiles(ctx, env, true)
	writers := map[string]string{}
	for _, path := range paths {
		if process, found := open[realpath.Key(path)]; found {
			writers[path] = process
		}
	}
	return writers, err
}
