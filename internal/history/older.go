package history

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/history/blob"
	"github.com/deskrig/deskrig/internal/history/legacy"
)

// A change of the released undo store keeps only what it replaced, as a difference
// from what it left. So it becomes entries only when it is selected, and only if
// its files are still as it left them.

func (q *Query) holdsOlder(c *legacy.Change) bool {
	return c.Caller == q.Asker.Caller || (!q.Own && within(q.Project, c.Path))
}

func (h *History) summarizeOlder(c *legacy.Change) Summary {
	states := map[legacy.State]string{legacy.Begun: stateInterrupted, legacy.Done: stateDone, legacy.Undone: stateUndone}
	s := Summary{ID: c.ID, Time: c.Time, Action: c.Action, Path: c.Path, State: states[c.State], By: "unknown", What: c.Action}
	if whole, err := h.older.Get(c.ID); err == nil {
		s.Paths = whole.Paths()
		s.Changed = len(s.Paths)
	}
	return s
}

func (h *History) checkOlderStillDue(c *legacy.Change) error {
	now, err := h.older.Get(c.ID)
	if err == nil && (now.State == legacy.Undone || now.State == legacy.Failed) {
		return errUndoneAlready(c.ID)
	}
	return err
}

func (h *History) selectOlder(ctx context.Context, q Query) (*Selection, error) {
	older, err := h.older.Get(q.ID)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errNoSuchChange(q.ID)
	}
	if err != nil {
		return nil, err
	}
	if len(q.Paths) > 0 {
		return nil, fault.New(fault.InvalidArgument, "%s was recorded by an earlier Deskrig, and is only undone whole. Leave out the paths.", q.ID)
	}
	if err := h.checkOlderStillDue(older); err != nil {
		return nil, err
	}
	earlier, err := h.older.Earlier(older)
	if err != nil {
		return nil, err
	}
	r, err := h.Record(ctx, "")
	if err != nil {
		return nil, err
	}
	defer r.Close()
	p := part{change: &Change{Cause: Cause{Action: older.Action}, status: done}, whole: true}
	for _, was := range earlier {
		e, err := r.entryFor(ctx, was)
		if err != nil {
			return nil, err
		}
		p.places = append(p.places, len(p.places))
		p.change.Entries = append(p.change.Entries, e)
	}
	return &Selection{Latest: h.summarizeOlder(older), parts: []part{p}, older: older}, nil
}

func (r *Recorder) entryFor(ctx context.Context, was legacy.Earlier) (e Entry, err error) {
	e.Path = was.Path
	if info, missing := os.Lstat(was.Path); missing == nil {
		e.After = r.Describe(was.Path, info)
		if was.Content != nil {
			e.Skip = was.Skip
			e.After, err = r.Keep(ctx, was.Path, info, was.Skip)
		}
	}
	switch {
	case err != nil:
	case was.Folder != nil:
		e.Before = State{Kind: Folder, Mode: was.Folder.Mode & keptModeBits, UID: uint32(was.Folder.UID), GID: uint32(was.Folder.GID)}
	case was.Content != nil:
		e.Before = e.After
		e.Before.Version = 0
		e.Before.Content, err = r.keepFrom(ctx, was.Content)
	case was.Like != "":
		info, missing := os.Lstat(was.Like)
		if missing != nil {
			return e, missing
		}
		e.Before = r.Describe(was.Like, info)
		if !was.Moves {
			e.Before, err = r.Keep(ctx, was.Like, info, 0)
		}
	}
	return e, err
}

func (r *Recorder) keepFrom(ctx context.Context, open func() (io.ReadCloser, error)) (blob.Content, error) {
	content, err := open()
	if err != nil {
		return blob.Content{}, err
	}
	defer content.Close()
	return r.history.blobs.PutReader(ctx, content)
}
