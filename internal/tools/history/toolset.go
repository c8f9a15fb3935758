// Package history has the tools that list, show and take back changes to files.
package history

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/deskrig/deskrig/internal/base/age"
	"github.com/deskrig/deskrig/internal/base/project"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/files"
	"github.com/deskrig/deskrig/internal/history"
	"github.com/deskrig/deskrig/internal/tool"
)

// Toolset holds what the tools share.
type Toolset struct {
	History *history.History
	Editor  *files.Editor

	// Guarded returns the test for paths that a caller may not simply read.
	Guarded func(*tool.Caller) func(path string) bool
}

// Tools returns the public tools.
func (t *Toolset) Tools() []tool.Tool { return []tool.Tool{t.undo()} }

// Internal returns the tools behind the command line and the page.
func (t *Toolset) Internal() []tool.Tool {
	return []tool.Tool{t.undoSelected(), t.diff(), t.list(), t.purge(), t.doctor()}
}

// Selector is the arguments that select changes.
type Selector struct {
	UndoID string   `json:"undo_id" desc:"A change's, or a turn's" is:"id"`
	Since  string   `json:"since" desc:"An age such as 20m, or a time"`
	By     string   `json:"by" desc:"An agent's name or its client's"`
	Paths  []string `json:"paths"`
}

func (s Selector) query(c *tool.Caller) (q history.Query, err error) {
	q = history.Query{Scope: history.Scope{Project: c.Project, Asker: c.Cause("")}, ID: s.UndoID, By: s.By}
	q.Since, err = age.Parse(s.Since, time.Now())
	if err != nil {
		return q, err
	}
	for _, path := range s.Paths {
		// A link may be meant, or what was written through it.
		for _, resolve := range []func(string) (string, error){realpath.Entry, realpath.Resolve} {
			real, err := resolve(c.Abs(path))
			if err != nil {
				real = filepath.Clean(c.Abs(path)) // it may lie below what is now a file
			}
			if !slices.Contains(q.Paths, real) {
				q.Paths = append(q.Paths, real)
			}
		}
	}
	return q, nil
}

// folderOf returns the folder that holds all of a selection.
func folderOf(targets []history.Target) string {
	var dirs []string
	for _, target := range targets {
		dirs = append(dirs, filepath.Dir(target.Path))
	}
	return realpath.Common(dirs)
}

// rootOf returns the folder that a selection's paths are shown relative to.
func rootOf(c *tool.Caller, s *history.Selection, targets []history.Target) string {
	folder := folderOf(targets)
	switch root := project.Of(folder); {
	case folder == "":
		return c.Project
	case project.IsRepository(root) && root == s.Latest.Project:
		return root
	case realpath.Within(c.Project, folder):
		return c.Project
	case s.Latest.Project != "" && realpath.Within(s.Latest.Project, folder):
		return s.Latest.Project
	default:
		return root
	}
}
