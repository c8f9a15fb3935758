package worktrees

import (
	"context"

	"github.com/deskrig/deskrig/internal/agents/worktree"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/process"
)

// AddInput is the arguments of worktree_add.
type AddInput struct {
	Name string `json:"name" required:"true" desc:"Also its branch"`
	From string `json:"from" desc:"A branch, tag or commit; default HEAD"`

	planned *Planned
}

// Added is the result of worktree_add. After a failed set-up, its body is the last output.
type Added struct {
	tool.Content
	worktree.Added
}

func (t *Toolset) add() tool.Tool {
	return tool.Define(tool.Spec[AddInput, Added]{
		Name:        Add,
		Description: "Make a worktree that is ready to run, or return the one of this name. While it is starting, call again.",
		Effects: func(ctx context.Context, c *tool.Caller, in *AddInput) (tool.Effects, error) {
			in.planned = t.Plan(ctx, c, in.Name, in.From)
			return in.planned.Effects, nil
		},
		Run: func(ctx context.Context, _ *tool.Caller, in *AddInput) (*Added, error) {
			added, err := in.planned.Make(ctx)
			return &Added{Content: tool.Content{Body: added.Output}, Added: added}, err
		},
	})
}

// Planned is a worktree that a tool means to make.
type Planned struct {
	// Effects must be among the tool's own.
	Effects tool.Effects

	addition *worktree.Addition
	pending  *worktree.Job

	// problem may be about a file's content, so it is told only once reading that file
	// has been allowed.
	problem error
}

// Plan is for a tool's Effects.
func (t *Toolset) Plan(ctx context.Context, c *tool.Caller, name, from string) *Planned {
	p := &Planned{}
	planner := t.Stacks.PlannerOf(c, false)
	repository, err := t.open(c)
	if err == nil {
		p.addition, err = repository.PlanAdd(ctx, planner, name, from)
	}
	p.problem = err
	p.Effects.Reads = planner.Files.Required
	if err != nil {
		return p
	}
	// Waiting for a set-up that was judged already must not ask the person again.
	p.pending = p.addition.Pending()
	if p.pending != nil {
		return p
	}
	p.Effects.Change = true
	p.Effects.Commands = process.CommandsOf(c, p.addition.Preview)
	if p.addition.Elsewhere && !c.Person {
		p.Effects.Writes = []tool.Write{{Path: p.addition.Path, Undoable: true}}
	}
	return p
}

// Path is the worktree's folder. It is "" if Make will fail at once.
func (p *Planned) Path() string {
	if p.problem != nil {
		return ""
	}
	return p.addition.Path
}

// Make is for a tool's Run. If ctx's time runs out, the work goes on.
func (p *Planned) Make(ctx context.Context) (worktree.Added, error) {
	if p.problem != nil {
		return worktree.Added{}, p.problem
	}
	job := p.pending
	if job == nil {
		job = p.addition.Start()
	}
	return job.Wait(ctx, func(line string) { tool.Progress(ctx, line) })
}
