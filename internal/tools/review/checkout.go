package review

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"

	"github.com/deskrig/deskrig/internal/agents/worktree"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/history"
	"github.com/deskrig/deskrig/internal/history/gitpatch"
	"github.com/deskrig/deskrig/internal/history/linediff"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/process"
)

// checkout is the source for a worktree, whose content git has. Its diff is of the files
// as they are, so what has been undone is no longer a part of it.
type checkout struct {
	history    *history.History
	repository *worktree.Repository
	worktree   worktree.Worktree
}

func (t *Toolset) openWorktree(ctx context.Context, c *tool.Caller, name string) (*work, error) {
	repository, err := t.Worktrees.Open(process.OwnerOf(c))
	if err != nil {
		return nil, err
	}
	found, err := repository.Find(ctx, name)
	if err != nil {
		return nil, err
	}
	diff, err := repository.DiffOf(ctx, found)
	if err != nil {
		return nil, err
	}
	pairs, err := repository.Objects(ctx, diff)
	from := checkout{t.History, repository, found}
	w := &work{root: found.Path, base: diff.Base, source: from}
	for _, pair := range pairs {
		w.changes = append(w.changes, change{before: from.sideOf(pair[0]), after: from.sideOf(pair[1])})
	}
	return w, err
}

func (c checkout) sideOf(object worktree.Object) side {
	s := side{path: filepath.Join(c.worktree.Path, filepath.FromSlash(object.Path)), object: object.ID}
	s.Size = object.Size
	switch gitpatch.Mode(object.Mode) {
	case gitpatch.None:
	case gitpatch.Plain:
		s.Kind = history.File
		s.Mode = 0o644
	case gitpatch.Executable:
		s.Kind = history.File
		s.Mode = 0o755
	case gitpatch.Link:
		s.Kind = history.Link
	default:
		s.Kind = history.Folder
		s.missing = "it is a submodule"
	}
	return s
}

func (c checkout) read(ctx context.Context, sides []side) ([][]byte, error) {
	ids := make([]string, len(sides))
	for i, s := range sides {
		ids[i] = s.object
	}
	return c.repository.Contents(ctx, ids)
}

// onDisk returns a side as a checkout would have it, with its line ends and filters.
func (c checkout) onDisk(ctx context.Context, s side) (version history.Version, err error) {
	version = history.Version{Kind: s.Kind, Mode: s.Mode}
	switch {
	case s.missing != "":
		err = fault.New(fault.InvalidArgument, "%s cannot be taken back from here, since %s. Use git.", s.path, s.missing)
	case s.Size > maxFile:
		err = fault.New(fault.TooLarge, "%s is too large to take back from here. Use git.", s.path)
	case s.exists():
		object := worktree.Object{ID: s.object, Path: history.RelativeName(c.worktree.Path, s.path)}
		version.Content, err = c.repository.CheckedOut(ctx, c.worktree, object)
	}
	return version, err
}

func (c checkout) difference(ctx context.Context, of change) (d history.Difference, err error) {
	d.Path = of.after.path
	d.Before, err = c.onDisk(ctx, of.before)
	if err != nil {
		return d, err
	}
	d.After, err = c.onDisk(ctx, of.after)
	return d, err
}

func (c checkout) takeBack(ctx context.Context, changes []change, whole bool) (*history.Selection, error) {
	if whole {
		return nil, fault.New(fault.InvalidArgument, "Name a file. To drop all of a worktree's work, remove the worktree.")
	}
	of := changes[0]
	d, err := c.difference(ctx, of)
	if err != nil {
		return nil, err
	}
	if of.before.path == of.after.path {
		return c.history.SelectDifferences(d)
	}
	arrived := history.Difference{Path: of.after.path, After: d.After}
	left := history.Difference{Path: of.before.path, Before: d.Before}
	return c.history.SelectDifferences(arrived, left)
}

// takeBackHunk finds the same lines in the files as the disk has them, which may end otherwise.
func (c checkout) takeBackHunk(ctx context.Context, of change, shown history.Hunk) (*history.Selection, error) {
	d, err := c.difference(ctx, of)
	if err != nil {
		return nil, err
	}
	hunk := shown
	hunk.Of = linediff.Comparison{Old: linediff.Split(d.Before.Content), New: linediff.Split(d.After.Content)}
	sameLine := func(a, b []byte) bool { return bytes.Equal(bytes.TrimRight(a, "\r\n"), bytes.TrimRight(b, "\r\n")) }
	if !slices.EqualFunc(hunk.Of.Old, shown.Of.Old, sameLine) || !slices.EqualFunc(hunk.Of.New, shown.Of.New, sameLine) {
		return nil, fault.New(fault.InvalidArgument,
			"A git filter gives %s other lines than are shown. Undo the whole file.", hunk.Path)
	}
	return c.history.SelectHunk(nil, hunk)
}

func (checkout) bringBack([]change, bool) (*history.Selection, error) { return nil, errStale() }

func (checkout) bringBackHunk(history.Hunk) (*history.Selection, error) { return nil, errStale() }
