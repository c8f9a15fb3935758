// Package review has the tools behind the page's Changes view. They show a change, a
// turn, an agent's work or a worktree hunk by hunk, and take back any part of it. Only
// a person may use them, so they mask nothing.
package review

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"

	"github.com/deskrig/deskrig/internal/agents/worktree"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/files"
	"github.com/deskrig/deskrig/internal/history"
	"github.com/deskrig/deskrig/internal/tool"
)

// The tools that Go code calls.
const (
	Show   tool.Name[DiffInput, Diff]    = "review_diff"
	Undo   tool.Name[UndoInput, Undone]  = "review_undo"
	Lookup tool.Name[LookupInput, Found] = "undo_lookup"
)

// Toolset holds what the tools share.
type Toolset struct {
	History   *history.History
	Editor    *files.Editor
	Worktrees *worktree.Registry
}

// Tools returns the tools, which are for the page.
func (t *Toolset) Tools() []tool.Tool { return []tool.Tool{t.diff(), t.undo(), t.lookup()} }

// Subject is the arguments that say what is reviewed.
type Subject struct {
	UndoID   string `json:"undo_id" desc:"A change's, or a turn's" is:"id"`
	By       string `json:"by" desc:"Or all that stands of an agent's changes"`
	Since    string `json:"since" desc:"With by: an age such as 20m, or a time"`
	Worktree string `json:"worktree" desc:"Or a worktree, against its base"`
}

// work is the changed files of a subject.
type work struct {
	root, base string
	changes    []change
	left       []history.Left
	source
}

// source is where a work's content is kept.
type source interface {
	// read returns the content of sides, which is nil for one that does not exist.
	read(ctx context.Context, sides []side) ([][]byte, error)

	// takeBack and bringBack return what to undo for that. Whole says that the changes are all there are.
	takeBack(ctx context.Context, changes []change, whole bool) (*history.Selection, error)
	bringBack(changes []change, whole bool) (*history.Selection, error)

	// takeBackHunk and bringBackHunk do the same for a hunk.
	takeBackHunk(ctx context.Context, of change, hunk history.Hunk) (*history.Selection, error)
	bringBackHunk(hunk history.Hunk) (*history.Selection, error)
}

// change is one file's.
type change struct {
	before, after side

	// undone says that history has it as taken back.
	undone bool
}

// side is a file before or after.
type side struct {
	// path is real, and set even if nothing is there.
	path string
	history.State

	// object names the content for git.
	object string

	// missing is why the content cannot be shown.
	missing string
}

func (s side) exists() bool { return s.Kind != history.Absent }

func (s side) isExecutable() bool { return s.Mode&fs.FileMode(0o100) != 0 }

func (c change) size() int64 { return c.before.Size + c.after.Size }

func (c change) paths() []string {
	if c.before.path == c.after.path {
		return []string{c.after.path}
	}
	return []string{c.after.path, c.before.path}
}

// isEdit reports whether there is a file on both sides, so that a hunk is less than all of the change.
func (c change) isEdit() bool { return c.before.Kind == history.File && c.after.Kind == history.File }

// version differs whenever the file's diff does.
func (c change) version() string {
	name := func(s side) string { return fmt.Sprint(s.path, s.Kind, s.Mode, s.Content, s.object, s.missing) }
	return digest(name(c.before), name(c.after))
}

func (w *work) version() string {
	versions := make([]string, len(w.changes))
	for i, c := range w.changes {
		versions[i] = c.version()
	}
	return digest(versions...)
}

func digest(parts ...string) string {
	return fmt.Sprintf("%.10x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

func (t *Toolset) open(ctx context.Context, c *tool.Caller, s Subject) (*work, error) {
	switch {
	case s.Worktree != "" && s.UndoID+s.By == "":
		return t.openWorktree(ctx, c, s.Worktree)
	case s.Worktree == "" && (s.UndoID == "") != (s.By == ""):
		return t.openHistory(ctx, c, s)
	}
	return nil, fault.New(fault.InvalidArgument, "Give one of undo_id, by and worktree.")
}

// LookupInput is the arguments of undo_lookup.
type LookupInput struct {
	IDs []string `json:"undo_ids" required:"true"`
}

// Found is the result of undo_lookup. Each change has only its first path.
type Found struct {
	Changes []history.Summary `json:"changes"`
}

func (t *Toolset) lookup() tool.Tool {
	return tool.Define(tool.Spec[LookupInput, Found]{
		Name:        Lookup,
		Description: "Describe changes by their ids, if history still has them.",
		ReadOnly:    true,
		Effects:     tool.PersonOnly[LookupInput],
		Run: func(_ context.Context, _ *tool.Caller, in *LookupInput) (*Found, error) {
			changes, err := t.History.Lookup(in.IDs)
			for i, change := range changes {
				changes[i].Paths = change.Paths[:min(len(change.Paths), 1)]
			}
			return &Found{changes}, err
		},
	})
}
