package worktrees

import (
	"context"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/deskrig/deskrig/internal/agents/worktree"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/parallel"
	"github.com/deskrig/deskrig/internal/history"
	"github.com/deskrig/deskrig/internal/services/deps"
	"github.com/deskrig/deskrig/internal/tool"
)

// eraseOnRecord deletes a worktree's folder, once history has what lies at or below the
// paths in precious. Dependencies and build output are left out.
func (t *Toolset) eraseOnRecord(ctx context.Context, c *tool.Caller, in *RemoveInput, precious []string) (kept tool.Content, err error) {
	folder := in.worktree.Path
	found, err := t.takeInventory(ctx, folder, precious)
	if err != nil {
		return kept, err
	}
	if err := in.repository.CheckDispensable(ctx, in.worktree, found.excluded, found.repositories); err != nil {
		return kept, err
	}
	if err := t.History.Drop(ctx, folder); err != nil {
		return kept, err
	}
	entries := found.entries
	if len(entries) == 0 {
		return kept, worktree.Erase(folder)
	}
	recorder, err := t.History.Record(ctx, "", folder)
	if err != nil {
		return kept, err
	}
	defer recorder.Close()
	err = parallel.For(len(entries), func(i int) (err error) {
		entries[i].Before, err = recorder.Keep(ctx, entries[i].Path, found.infos[i], 0)
		return err
	})
	if err != nil {
		return kept, fault.New(fault.From(err).Code,
			"Nothing was removed, since history cannot keep the files of %s that git lacks: %w Move or delete the largest first.", folder,
			err)
	}
	change := &history.Change{Cause: c.Cause("worktree remove " + in.worktree.Name), Path: folder, Entries: entries}
	change.Action = "delete"
	kept.UndoID, err = recorder.Begin(change, true)
	if err != nil {
		return kept, err
	}
	kept.Paths = change.Paths()
	err = worktree.Erase(folder)
	recorder.Done(change)
	return kept, err
}

// inventory is what a removal would take, besides dependencies and build output.
type inventory struct {
	// entries are the files and links to keep, each after the folders above it.
	entries []history.Entry
	infos   []fs.FileInfo

	// These cannot be kept: the paths that history excludes, and the folders that have a .git folder.
	excluded, repositories []string

	gaps   map[string]history.Gap
	listed map[string]bool
}

func (t *Toolset) takeInventory(ctx context.Context, folder string, precious []string) (*inventory, error) {
	found := &inventory{gaps: map[string]history.Gap{}, listed: map[string]bool{filepath.Dir(folder): true}}
	precious = slices.DeleteFunc(precious, isInstalled)
	if len(precious) == 0 {
		return found, nil
	}
	gaps, err := t.History.Unheld(ctx, []string{folder}, folder, math.MaxInt)
	if err != nil {
		return nil, err
	}
	for _, gap := range gaps {
		found.gaps[gap.Path] = gap.Gap
	}
	for _, start := range precious {
		if err := filepath.WalkDir(start, found.visit); err != nil {
			return nil, err
		}
	}
	return found, nil
}

func (v *inventory) visit(path string, entry fs.DirEntry, err error) error {
	if err != nil {
		return err
	}
	switch gap := v.gapAt(path); {
	case entry.Name() == ".git":
		if entry.IsDir() {
			v.repositories = append(v.repositories, filepath.Dir(path))
		}
	case gap == history.Excluded:
		if !history.IsGenerated(path, entry.IsDir()) {
			v.excluded = append(v.excluded, path)
		}
	case gap == history.Generated || (entry.IsDir() && isInstalled(path)):
	case entry.Type().IsRegular() || entry.Type() == fs.ModeSymlink:
		return v.add(path)
	default:
		return nil
	}
	if entry.IsDir() {
		return fs.SkipDir
	}
	return nil
}

// gapAt also finds the gap of a folder above, for a walk that starts within it.
func (v *inventory) gapAt(path string) history.Gap {
	for !v.listed[path] && v.gaps[path] == history.NoGap {
		path = filepath.Dir(path)
	}
	return v.gaps[path]
}

func (v *inventory) add(path string) error {
	if v.listed[path] {
		return nil
	}
	v.listed[path] = true
	if err := v.add(filepath.Dir(path)); err != nil {
		return err
	}
	info, err := os.Lstat(path)
	v.entries = append(v.entries, history.Entry{Path: path})
	v.infos = append(v.infos, info)
	return err
}

func isInstalled(path string) bool { return filepath.Base(path) == "node_modules" || deps.IsVenv(path) }
