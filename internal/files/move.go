package files

import (
	"context"
	"io/fs"
	"os"
	"slices"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/history"
)

// Move is a move or copy of a file, link or folder to a new full name.
type Move struct {
	From, To, Caller string
	Copy, Overwrite  bool

	// Discard allows overwriting what is too large to keep for undo.
	Discard bool
}

// Move returns the change's id, which is empty if something was discarded.
func (e *Editor) Move(ctx context.Context, m Move) (undoID string, err error) {
	unlock, err := e.locks.lock(ctx, m.From, m.To)
	if err != nil {
		return "", err
	}
	defer unlock()
	source, displaces, err := m.check()
	if err != nil {
		return "", err
	}
	parents, err := missingParents(m.To)
	if err != nil {
		return "", err
	}
	change := &history.Change{Caller: m.Caller, Action: "move", Path: m.To, Steps: slices.Clip(parents)}
	if displaces {
		if change.Aside, err = SizeOf(ctx, m.To); err != nil {
			return "", err
		}
		if !e.CanKeep(change.Aside) && !m.Discard {
			return "", errGrewTooLarge(m.To)
		}
		change.Steps = append(change.Steps, history.Step{Kind: history.Removed, Path: m.To})
	}
	err = withParents(parents, func() error {
		step, from := history.Step{Kind: history.Moved, Path: m.To, From: m.From}, m.From
		if m.Copy {
			if from, err = copyBeside(ctx, m.From, m.To, plain); err != nil {
				return err
			}
			defer removeTree(from) //nolint:errcheck // it is gone unless something failed
			change.Action, step = "copy", history.Step{Kind: history.Added, Path: m.To}
			if step.Sum, err = digest(ctx, from); err != nil {
				return err
			}
		} else if !source.IsDir() && source.Size() <= MaxEditable {
			// Moving back loses nothing, so the rest are not worth reading for this.
			step.Sum, _ = digest(ctx, from)
		}
		change.Steps = append(change.Steps, step)
		if !e.CanKeep(change.Aside) {
			return discardAndPlace(ctx, from, m.To)
		}
		return e.record(change, false, func() error {
			if !displaces {
				return place(ctx, from, m.To)
			}
			shelf, err := e.openShelf(change)
			if err != nil {
				return err
			}
			return displace(ctx, from, m.To, shelf.place(len(parents)))
		})
	})
	return change.ID, err
}

func (m *Move) check() (source fs.FileInfo, displaces bool, err error) {
	if source, err = nofollow.Stat(m.From); err != nil {
		return nil, false, err
	}
	if m.From != m.To && respells(m.From, m.To) && !m.Copy {
		return source, false, nil
	}
	if realpath.Within(m.From, m.To) {
		return nil, false, fault.New(fault.InvalidArgument, "%s cannot go onto or into itself. Choose another place.", m.From)
	}
	target, err := os.Lstat(m.To)
	switch {
	case absent(err):
		return source, false, nil
	case err != nil:
		return nil, false, err
	case target.IsDir() && !source.IsDir():
		return nil, false, fault.New(fault.IsDirectory, "%s is a folder. To put the file in it, end to with a slash.", m.To)
	case !m.Overwrite:
		return nil, false, fault.New(fault.AlreadyExists, "%s exists. Choose another name, or set overwrite to replace it.", m.To)
	case realpath.Within(m.To, m.From):
		return nil, false, fault.New(fault.InvalidArgument, "%s cannot replace a folder that it is in. Move it elsewhere first.", m.From)
	}
	if real, err := realpath.Resolve(m.From); err == nil && realpath.Within(m.To, real) {
		return nil, false, fault.New(fault.InvalidArgument, "%s is a link to %s, and would replace its own target. Choose another place.", m.From, m.To)
	}
	return source, true, wantRegularOrFolder(m.To, target)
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

func place(ctx context.Context, from, to string) error {
	if respells(from, to) {
		return nofollow.Rename(from, to, true)
	}
	return relocate(ctx, from, to, durable)
}

// displace moves what is at to aside, and back again if from cannot follow.
func displace(ctx context.Context, from, to, aside string) error {
	if err := relocate(ctx, to, aside, exact); err != nil {
		return err
	}
	err := relocate(ctx, from, to, durable)
	if err != nil && relocate(context.WithoutCancel(ctx), aside, to, durable) != nil {
		return halfDone{err}
	}
	return err
}

func discardAndPlace(ctx context.Context, from, to string) error {
	aside := tempFor(to) + ".old"
	if err := displace(ctx, from, to, aside); err != nil {
		return err
	}
	return removeTree(aside)
}
