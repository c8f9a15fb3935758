package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"sync/atomic"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/parallel"
	"github.com/deskrig/deskrig/internal/history"
)

// Made is what history has of a change. It is zero if nothing was kept.
type Made struct {
	UndoID string
	Paths  []string
}

func absent(err error) bool { return history.IsAbsent(err) }

// halfDone is a failure after which the old state is only in history.
type halfDone struct{ error }

func (h halfDone) Unwrap() error { return h.error }

// record makes a change between its two marks in the journal.
func record(r *history.Recorder, c *history.Change, durable bool, do func() error) (Made, error) {
	id, err := r.Begin(c, durable)
	if err != nil {
		return Made{}, err
	}
	err = do()
	if _, halfway := errors.AsType[halfDone](err); halfway {
		return Made{}, fault.New(fault.From(err).Code, "The change stopped halfway (%w). Restore the old state with undo %s.", err, id).
			With("undo_id", id)
	}
	if err != nil {
		r.Failed(c)
		return Made{}, err
	}
	r.Done(c)
	return Made{UndoID: id, Paths: c.Paths()}, nil
}

func newChange(by history.Cause, action, path string) *history.Change {
	by.Action = action
	return &history.Change{Cause: by, Path: path}
}

// added returns the entries for folders that have just been made.
func added(folders []string) (entries []history.Entry) {
	for _, path := range folders {
		if info, err := os.Lstat(path); err == nil {
			entries = append(entries, history.Entry{Path: path, After: history.StateOf(info)})
		}
	}
	return entries
}

// found is a file, link or folder of a tree.
type found struct {
	path  string
	info  fs.FileInfo
	state history.State
}

// listTree leaves out what is in a folder that cannot be listed.
func listTree(ctx context.Context, root string) (all []found, err error) {
	err = visitor{
		enter: func(path string, info fs.FileInfo) error {
			if len(all) == maxPlanned {
				return fault.New(fault.TooLarge, "%s has more than %d entries, which cannot be recorded. Use a command for it.", root, maxPlanned)
			}
			all = append(all, found{path: path, info: info})
			return nil
		},
		leave: func(string, fs.FileInfo, error) error { return nil },
	}.walk(ctx, root)
	return all, err
}

// keepAll copies what is about to be replaced.
func keepAll(ctx context.Context, r *history.Recorder, all []found) error {
	return parallel.For(len(all), func(i int) (err error) {
		all[i].state, err = r.Keep(ctx, all[i].path, all[i].info, 0)
		return err
	})
}

// keepSome copies what is only being moved or made while that is quick. The rest
// is known by its inode, size and time, which is enough to move it back.
func keepSome(ctx context.Context, r *history.Recorder, all []found) error {
	const maxFiles, maxBytes = 10_000, 64 << 20
	var copied atomic.Int64
	return parallel.For(len(all), func(i int) error {
		each := &all[i]
		each.state = r.Describe(each.path, each.info)
		if each.state.Gap != history.NoGap && len(all) <= maxFiles && each.state.Size <= maxBytes && copied.Add(each.state.Size) <= maxBytes {
			each.state, _ = r.Keep(ctx, each.path, each.info, 0) // its gap tells of a failure
		}
		return ctx.Err()
	})
}
