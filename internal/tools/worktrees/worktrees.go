// Package worktrees declares the tools behind deskrig worktree. The work is done by
// package worktree.
package worktrees

import (
	"context"

	"github.com/deskrig/deskrig/internal/agents/roster"
	"github.com/deskrig/deskrig/internal/agents/worktree"
	"github.com/deskrig/deskrig/internal/history"
	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/process"
)

// The tools that Go code calls.
const (
	Add    tool.Name[AddInput, Added]       = "worktree_add"
	List   tool.Name[tool.None, Listing]    = "worktree_list"
	Diff   tool.Name[DiffInput, Difference] = "worktree_diff"
	Merge  tool.Name[MergeInput, Merged]    = "worktree_merge"
	Remove tool.Name[RemoveInput, Removed]  = "worktree_remove"
)

// Toolset is what the tools work on.
type Toolset struct {
	Worktrees *worktree.Registry
	Stacks    *process.Toolset
	Sessions  *terminal.Registry
	Agents    *roster.Roster
	History   *history.History
}

// Tools returns the tools, which are for the commands and the page.
func (t *Toolset) Tools() []tool.Tool {
	return []tool.Tool{t.add(), t.list(), t.diff(), t.merge(), t.remove()}
}

func (t *Toolset) open(c *tool.Caller) (*worktree.Repository, error) {
	return t.Worktrees.Open(process.OwnerOf(c))
}

func (t *Toolset) find(ctx context.Context, c *tool.Caller, name string) (*worktree.Repository, worktree.Worktree, error) {
	repository, err := t.open(c)
	if err != nil {
		return nil, worktree.Worktree{}, err
	}
	w, err := repository.Find(ctx, name)
	return repository, w, err
}
