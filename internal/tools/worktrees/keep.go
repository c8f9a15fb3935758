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
func (t *Toolset) eraseOnRecord(ctx context.Context, c *tool.Caller, folder string, precious []string) (kept tool.Content, err error) {
	entries, infos, err := t.listToKeep(ctx, folder, precious)
	if err != nil {
		return kept, err
	}
	if len(entries) == 0 {
		return kept, worktree.Erase(folder)
	}
	recorder, err := t.History.Record(ctx, c.Project, folder)
	if err != nil {
		return kept, err
	}
	defer recorder.Close()
	err = parallel.For(len(entries), func(i int) (err error) {
		entries[i].Before, err = recorder.Keep(ctx, entries[i].Path, infos[i], 0)
		return err
	})
	if err != nil {
		return kept, fault.New(fault.From(err).Code,
			"Nothing was removed, since history cannot keep the files of %s that git lacks: %w Move or delete the largest first.", folder,
			err)
	}
	change := &history.Change{Cause: c.Cause(string(Remove)), Path: folder, Entries: entries}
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

// listToKeep returns the files and links below precious, each after the folders above it.
func (t *Toolset) listToKeep(ctx context.Context, folder string, precious []string) ([]history.Entry, []fs.FileInfo, error) {
	var entries []history.Entry
	var infos []fs.FileInfo
	precious = slices.DeleteFunc(precious, isInstalled)
	if len(precious) == 0 {
		return nil, nil, nil
	}
	gaps, err := t.History.Unheld(ctx, []string{folder}, folder, math.MaxInt)
	if err != nil {
		return nil, nil, err
	}
	skipped := map[string]bool{}
	for _, gap := range gaps {
		skipped[gap.Path] = gap.Gap == history.Generated || gap.Gap == history.Excluded
	}
	listed := map[string]bool{filepath.Dir(folder): true}
	var add func(path string) error
	add = func(path string) error {
		if listed[path] {
			return nil
		}
		listed[path] = true
		if err := add(filepath.Dir(path)); err != nil {
			return err
		}
		info, err := os.Lstat(path)
		entries = append(entries, history.Entry{Path: path})
		infos = append(infos, info)
		return err
	}
	for _, start := range precious {
		err := filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error {
			isLeftOut := err == nil && (skipped[path] || entry.Name() == ".git" || (entry.IsDir() && isInstalled(path)))
			switch {
			case err != nil:
				return err
			case isLeftOut && entry.IsDir():
				return fs.SkipDir
			case !isLeftOut && (entry.Type().IsRegular() || entry.Type() == fs.ModeSymlink):
				return add(path)
			}
			return nil
		})
		if err != nil {
			return nil, nil, err
		}
	}
	return entries, infos, nil
}

func isInstalled(path string) bool { return filepath.Base(path) == "node_modules" || deps.IsVenv(path) }
