package review

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/deskrig/deskrig/internal/base/age"
	"github.com/deskrig/deskrig/internal/base/project"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/history"
	"github.com/deskrig/deskrig/internal/history/blob"
	"github.com/deskrig/deskrig/internal/tool"
)

// recorded is the source for changes that history has.
type recorded struct {
	history   *history.History
	query     history.Query
	selection *history.Selection
}

func (t *Toolset) openHistory(ctx context.Context, c *tool.Caller, s Subject) (*work, error) {
	since, err := age.Parse(s.Since, time.Now())
	if err != nil {
		return nil, err
	}
	query := history.Query{Scope: history.Scope{Project: c.Project}, ID: s.UndoID, By: s.By, Since: since}
	shown := query
	shown.Undone = true
	selection, err := t.History.Select(ctx, shown)
	if errors.Is(err, history.ErrNoChange) {
		return &work{root: c.Project, source: recorded{history: t.History}}, nil
	}
	if err != nil {
		return nil, err
	}
	files, left, err := t.History.Files(selection)
	w := &work{root: rootOf(c, selection.Latest), left: left, source: recorded{t.History, query, selection}}
	for _, file := range files {
		before, after := sideOf(file.From, file.Before), sideOf(file.Path, file.After)
		w.changes = append(w.changes, change{before: before, after: after, undone: file.Undone})
	}
	return w, err
}

// rootOf returns the project that a change was made in, which need not be its author's.
func rootOf(c *tool.Caller, latest history.Summary) string {
	for _, root := range []string{latest.Project, c.Project} {
		if root != "" && realpath.Within(root, latest.Path) {
			return root
		}
	}
	if len(latest.Paths) == 0 {
		return c.Project
	}
	return project.Of(filepath.Dir(latest.Paths[0]))
}

func sideOf(path string, state history.State) side {
	s := side{path: path, State: state}
	if state.Gap != history.NoGap {
		s.missing = state.Gap.String()
	}
	return s
}

func (r recorded) read(ctx context.Context, sides []side) ([][]byte, error) {
	contents := make([][]byte, len(sides))
	for i, s := range sides {
		content, err := r.history.Content(s.State)
		if errors.Is(err, blob.ErrGone) {
			sides[i].missing = blob.ErrGone.Error()
		} else if err != nil {
			return nil, err
		}
		contents[i] = content
	}
	return contents, ctx.Err()
}

// pathsOf returns nil for the whole, which also has folders.
func pathsOf(changes []change, whole bool) (paths []string) {
	if whole {
		return nil
	}
	for _, c := range changes {
		paths = append(paths, c.paths()...)
	}
	return paths
}

func (r recorded) takeBack(ctx context.Context, changes []change, whole bool) (*history.Selection, error) {
	query := r.query
	query.Paths = pathsOf(changes, whole)
	return r.history.Select(ctx, query)
}

func (r recorded) bringBack(changes []change, whole bool) (*history.Selection, error) {
	return r.history.SelectRedo(r.selection, pathsOf(changes, whole))
}

func (r recorded) takeBackHunk(_ context.Context, _ change, hunk history.Hunk) (*history.Selection, error) {
	return r.history.SelectHunk(r.selection, hunk)
}

func (r recorded) bringBackHunk(hunk history.Hunk) (*history.Selection, error) {
	return r.history.SelectHunkRedo(r.selection, hunk)
}
