package worktrees

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/deskrig/deskrig/internal/agents/roster"
	"github.com/deskrig/deskrig/internal/agents/worktree"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/history"
	"github.com/deskrig/deskrig/internal/services/projectfile"
	"github.com/deskrig/deskrig/internal/services/workflow"
	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/tool"
)

// MergeInput is the arguments of worktree_merge.
type MergeInput struct {
	Name    string `json:"name" required:"true"`
	Message string `json:"message" desc:"For the commit of what is uncommitted"`

	repository *worktree.Repository
	worktree   worktree.Worktree
	checkout   *worktree.Worktree
}

// Merged is the result of worktree_merge.
type Merged struct {
	tool.Content
	worktree.Merged
}

func (t *Toolset) merge() tool.Tool {
	return tool.Define(tool.Spec[MergeInput, Merged]{
		Name:        Merge,
		Description: "Bring a worktree's work, committed or not, into the branch that it came from. A conflict changes nothing.",
		Effects: func(ctx context.Context, c *tool.Caller, in *MergeInput) (effects tool.Effects, err error) {
			in.repository, in.worktree, err = t.find(ctx, c, in.Name)
			if err != nil {
				return effects, err
			}
			_, in.checkout, err = in.repository.Target(ctx, in.worktree)
			effects.Change = true
			if in.checkout != nil && !c.Person {
				effects.Writes = []tool.Write{{Path: in.checkout.Path, Undoable: true}}
			}
			return effects, err
		},
		Run: func(ctx context.Context, c *tool.Caller, in *MergeInput) (*Merged, error) {
			act := history.Act{Cause: c.Cause("worktree merge " + in.worktree.Name)}
			act.Action = history.ActionCommand
			if in.checkout != nil {
				act.Roots = []string{in.checkout.Path}
			}
			span, err := t.History.Begin(ctx, act)
			if err != nil {
				return nil, err
			}
			merged, err := in.repository.Merge(ctx, in.worktree.Path, in.Message, in.checkout)
			changed := span.End(context.WithoutCancel(ctx))
			return &Merged{Content: tool.Content{UndoID: changed.ID, Paths: changed.Paths}, Merged: merged}, err
		},
	})
}

// RemoveInput is the arguments of worktree_remove.
type RemoveInput struct {
	Name  string `json:"name" required:"true"`
	Force bool   `json:"force" desc:"Also with work that is not merged, of which a copy is kept"`

	repository *worktree.Repository
	worktree   worktree.Worktree
}

// Removed is the result of worktree_remove.
type Removed struct {
	tool.Content
	worktree.Removed
	Stopped []string `json:"stopped,omitempty"`
}

func (t *Toolset) remove() tool.Tool {
	return tool.Define(tool.Spec[RemoveInput, Removed]{
		Name:        Remove,
		Description: "Stop what runs in a worktree, and remove it. Refused while it holds work that is not merged.",
		Destructive: true,
		Effects: func(ctx context.Context, c *tool.Caller, in *RemoveInput) (effects tool.Effects, err error) {
			in.repository, in.worktree, err = t.find(ctx, c, in.Name)
			if err != nil {
				return effects, err
			}
			path := in.worktree.Path
			effects.Change = true
			var users []*roster.Agent
			for _, s := range t.sessionsIn(c, path) {
				effects.Project = path
				users = append(users, tool.OwnerOf(s.Creator))
			}
			for _, agent := range t.Agents.List() {
				if agent.Details().Project == path && (c.Agent == nil || agent.Parent != c.Agent.ID) {
					users = append(users, agent)
				}
			}
			effects.Disturbs = c.Disturbing("remove", "removed", "the worktree "+in.worktree.Name, users...)
			if in.Force && !c.Person {
				effects.Writes = []tool.Write{{Path: path, Removes: true, Undoable: true}}
			}
			return effects, nil
		},
		Run: func(ctx context.Context, c *tool.Caller, in *RemoveInput) (*Removed, error) {
			path := in.worktree.Path
			// This comes before anything is stopped, and again after.
			if _, err := in.repository.CheckRemovable(ctx, in.worktree, in.Force); err != nil {
				return nil, err
			}
			result := &Removed{}
			if !in.worktree.Missing || !projectfile.Exists(path) { // or it is not this repository's
				result.Stopped = t.stopAllIn(ctx, c, path)
			}
			var err error
			result.Removed, err = in.repository.Remove(ctx, path, in.Force, func(precious []string) (err error) {
				result.Content, err = t.eraseOnRecord(ctx, c, in, precious)
				return err
			})
			if err == nil {
				t.Stacks.Runner.Forget(path)
			}
			return result, err
		},
	})
}

// sessionsIn returns a folder's sessions that have processes, but not the caller's own,
// nor another project's shell that has only gone there.
func (t *Toolset) sessionsIn(c *tool.Caller, folder string) []*terminal.Session {
	return slices.DeleteFunc(t.Sessions.List(), func(s *terminal.Session) bool {
		isThere := realpath.Within(folder, s.Project) || (s.Kind != terminal.Shell && realpath.Within(folder, s.Info().Dir))
		return !isThere || (!s.Live() && !s.Lingering()) || s.ID == c.Session
	})
}

// stopAllIn returns the names of the services and terminals that it has ended.
func (t *Toolset) stopAllIn(ctx context.Context, c *tool.Caller, folder string) (names []string) {
	down := t.Stacks.Runner.Down(ctx, workflow.Teardown{Project: folder, Workflow: workflow.Everything}, func(string) {})
	for _, step := range down.Steps {
		names = append(names, step.Name)
	}
	var closing sync.WaitGroup
	for _, s := range t.sessionsIn(c, folder) {
		names = append(names, cmp.Or(s.Name(), s.ID))
		closing.Go(func() { t.Sessions.Close(s, terminal.Grace) })
	}
	closing.Wait()
	return names
}
