package history

import (
	"context"
	"os"
	"slices"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/lock"
	"github.com/deskrig/deskrig/internal/history/linediff"
)

// While an undo runs, a marker file has the number of the change before it. If it
// is still there when no undo runs, one was cut short by a crash, and is finished by
// whoever comes next.
const (
	undoMarker = "undoing"
	undoLock   = "undo.lock"
)

// LockUndo lets one undo run at a time, in all processes.
func (h *History) LockUndo(ctx context.Context) (unlock func(), err error) {
	turn := &lock.File{Path: h.Path(undoLock)}
	if err := turn.LockWithin(ctx); err != nil {
		turn.Close()
		if ctx.Err() != nil {
			return nil, fault.New(fault.Busy, "Another undo is still running, so this one was not made. Try again.")
		}
		return nil, errUnavailable(err)
	}
	return turn.Close, nil
}

// MarkUnfinished must come before an undo's record, which says that changes are undone.
func (h *History) MarkUnfinished() error {
	latest := h.id(h.journal.latest.Load())
	if err := os.WriteFile(h.Path(undoMarker), []byte(latest), 0o600); err != nil {
		return errUnavailable(err)
	}
	return nil
}

// MarkFinished is also for an undo that failed.
func (h *History) MarkFinished(c *Change) {
	if c != nil && c.Older != "" && c.status == done {
		h.older.Finish(c.Older)
	}
	_ = os.Remove(h.Path(undoMarker))
}

// HasUnfinished reports whether an undo is running, or was cut short.
func (h *History) HasUnfinished() bool {
	_, err := os.Lstat(h.Path(undoMarker))
	return err == nil
}

// Unfinished returns the undo that a crash cut short, or nil. It needs LockUndo.
func (h *History) Unfinished() (*Change, error) {
	id, _ := os.ReadFile(h.Path(undoMarker))
	if len(id) == 0 {
		return nil, nil
	}
	v, err := h.view()
	if err != nil {
		return nil, err
	}
	defer v.close()
	var unfinished *Change
	isCutShort := func(c *Change) bool { return c.Action == ActionUndo && c.status == begun }
	err = v.each(slices.Backward(v.after(h.seqOf(string(id)))), isCutShort, func(c *Change) (more bool) {
		unfinished = c
		return false
	})
	return unfinished, err
}

// Remaining returns the entries of an unfinished undo that are still to be made,
// from the disk as it is. It leaves out a path that somebody has changed since.
func (r *Recorder) Remaining(ctx context.Context, entries []Entry) ([]Entry, error) {
	p := &planner{rewind: r.history.newRewind(madeUp(Summary{}, entries, nil)), recorder: r, ctx: ctx}
	for _, e := range entries {
		if e.Before.Held() {
			p.places[e.Path].now = e.Before // so that its content is read
		}
	}
	if err := p.readDisk(); err != nil {
		return nil, err
	}
	for _, e := range entries {
		at := p.places[e.Path]
		texts, err := p.history.texts(at.now, e.Before, e.After)
		if err != nil {
			return nil, err
		}
		isHalfWritten := texts != nil && linediff.Mixes(texts[0], texts[1], texts[2])
		if at.now.Kind == Absent || at.now.SameContent(e.Before) || at.now.SameContent(e.After) || isHalfWritten {
			at.wanted = e.After
		}
	}
	p.settleFolders()
	if len(p.conflicts) > 0 {
		return nil, fault.New(fault.Conflict, "%s is in the way of an undo that a crash cut short.", p.conflicts[0].path)
	}
	return p.entries(), nil
}
