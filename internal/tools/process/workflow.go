package process

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/services/deps"
	"github.com/deskrig/deskrig/internal/services/projectfile"
	"github.com/deskrig/deskrig/internal/services/workflow"
	"github.com/deskrig/deskrig/internal/tool"
)

// WorkflowInput is the arguments of workflow_run.
type WorkflowInput struct {
	Name   string `json:"name" desc:"A workflow (dev), service or step"`
	Cwd    string `json:"cwd" desc:"Where the file is"`
	Wait   *int   `json:"wait" min:"0" desc:"ms to block. If still starting, call again" is:"wait"`
	DryRun bool   `json:"dry_run" desc:"Check, and tell what would run"`

	planned planned
}

// planned is what a call that runs a plan has resolved.
type planned struct {
	plan    *workflow.Plan
	pending *workflow.Run

	// problem is about a file's content, so it is told only once reading that
	// file has been allowed.
	problem error
}

// WorkflowResult is the result of workflow_run.
type WorkflowResult struct {
	tool.Content
	DryRun bool `json:"dry_run,omitempty"`
	workflow.Report
}

// Ending tells the audit log of a run that has failed.
func (r *WorkflowResult) Ending() tool.Ending { return endingOf(r.Report) }

// endingOf takes a run in which nothing has failed, and which is not ready, for a stopped one.
func endingOf(report workflow.Report) tool.Ending {
	if report.Status != workflow.Failed {
		return tool.Ending{}
	}
	at := slices.IndexFunc(report.Steps, func(s workflow.Step) bool { return s.Status == workflow.Failed })
	if at < 0 {
		return tool.Ending{Broken: true, Stopped: true}
	}
	return tool.Ending{Broken: true, ExitCode: report.Steps[at].ExitCode}
}

func (t *Toolset) workflowRun() tool.Tool {
	return tool.Define(tool.Spec[WorkflowInput, WorkflowResult]{
		Name: RunWorkflow,
		Description: "Bring up the project's stack in dependency order, restarting what changed; on failure, roll back. " +
			"Reads deskrig.toml or a Procfile, else detects and installs it (Node, Python, Rails, Go, Compose). " +
			"[services.NAME] takes process_start's arguments and needs=[names]; " +
			"[steps.NAME] runs command to its end, with undo and needs; [workflows] maps names to lists.",
		Effects: func(ctx context.Context, c *tool.Caller, in *WorkflowInput) (tool.Effects, error) {
			planner := t.PlannerOf(c, in.DryRun)
			files := planner.Files
			file, err := openStack(c, files, in.Cwd)
			if err == nil {
				in.planned.plan, err = t.Runner.Plan(ctx, planner, file, cmp.Or(in.Name, workflow.Default))
			}
			in.planned.problem = err
			return t.effectsOf(c, files, &in.planned), nil
		},
		Run: func(ctx context.Context, c *tool.Caller, in *WorkflowInput) (*WorkflowResult, error) {
			if in.DryRun && in.planned.problem == nil {
				return &WorkflowResult{DryRun: true, Report: t.Runner.Rehearse(ctx, c.Project, in.planned.plan)}, nil
			}
			return t.carryOut(ctx, c, &in.planned, in.Wait)
		},
	})
}

// RestartInput is the arguments of service_restart.
type RestartInput struct {
	Names []string `json:"names"`

	planned planned
}

func (t *Toolset) serviceRestart() tool.Tool {
	return tool.Define(tool.Spec[RestartInput, WorkflowResult]{
		Name:        Restart,
		Description: "Start services again, or all of the project's.",
		Effects: func(ctx context.Context, c *tool.Caller, in *RestartInput) (tool.Effects, error) {
			planner := t.PlannerOf(c, false)
			files := planner.Files
			file, err := openStack(c, files, "")
			if len(files.Required) == 0 && err != nil { // there is no stack, and no broken one
				file, err = nil, nil
			}
			if err == nil {
				in.planned.plan, err = t.Runner.RestartPlan(ctx, planner, file, in.Names)
			}
			in.planned.problem = err
			effects := t.effectsOf(c, files, &in.planned)
			if err == nil {
				effects.Disturbs = t.disturbing(c, "restart", "restarted", in.planned.plan.Restarts()...)
			}
			return effects, nil
		},
		Run: func(ctx context.Context, c *tool.Caller, in *RestartInput) (*WorkflowResult, error) {
			return t.carryOut(ctx, c, &in.planned, nil)
		},
	})
}

// PlannerOf describes a caller to the plans of one call.
func (t *Toolset) PlannerOf(c *tool.Caller, dryRun bool) workflow.Caller {
	files := t.readerFor(c, dryRun)
	return workflow.Caller{Files: files, Project: t.projectOf(c), Env: c.Environ(), Abs: func(dir, path string) string {
		from := tool.Claim{Dir: dir, Env: c.Env}
		return from.Abs(path)
	}}
}

// effectsOf declares every command that a run could come to, undo commands too.
func (t *Toolset) effectsOf(c *tool.Caller, files *projectfile.Reader, p *planned) tool.Effects {
	effects := tool.Effects{Reads: files.Required, DryRun: files.Rehearsal}
	if p.problem != nil {
		return effects
	}
	// Waiting for a run that was judged already must not ask the person again.
	p.pending = t.Runner.Pending(c.Project, p.plan)
	if p.pending == nil || effects.DryRun {
		effects.Commands = CommandsOf(c, p.plan)
	}
	return effects
}

// CommandsOf describes all that a plan could run.
func CommandsOf(c *tool.Caller, plan *workflow.Plan) (commands []tool.Command) {
	for _, unit := range plan.Units {
		if unit.Unneeded {
			continue
		}
		commands = append(commands, commandOf(c, unit.Spec))
		if unit.Undo != "" {
			commands = append(commands, commandOf(c, unit.UndoSpec()))
		}
	}
	return commands
}

func (t *Toolset) carryOut(ctx context.Context, c *tool.Caller, p *planned, wait *int) (*WorkflowResult, error) {
	if p.problem != nil {
		return nil, p.problem
	}
	run := p.pending
	if run == nil {
		var err error
		run, err = t.Runner.Start(OwnerOf(c), p.plan, milliseconds(wait, 0))
		if err != nil {
			return nil, err
		}
	}
	waiting, cancel := context.WithTimeout(ctx, milliseconds(wait, c.LongestWait()))
	defer cancel()
	report := run.Wait(waiting, func(line string) { tool.Progress(ctx, line) })
	result := &WorkflowResult{Content: tool.Content{Body: report.Output}, Report: report}
	if report.Status == workflow.Starting && p.pending == nil {
		result.Later = func(ctx context.Context) tool.Ending {
			final := run.AwaitEnd(ctx)
			if final.Status == workflow.Ready {
				return tool.Ending{ExitCode: new(0)}
			}
			return endingOf(final)
		}
	}
	return result, nil
}

func finderOf(c *tool.Caller, files *projectfile.Reader) deps.Finder {
	return deps.Finder{Files: files, Top: c.Project, Env: c.Environ()}
}

// openStack returns the description of a folder. Its error may tell of a file's content.
func openStack(c *tool.Caller, files *projectfile.Reader, cwd string) (*workflow.File, error) {
	dir, err := realpath.Resolve(c.Abs(cwd))
	if err != nil {
		return nil, err
	}
	return workflow.Open(finderOf(c, files), dir)
}

// WorkflowListInput is the arguments of workflow_list.
type WorkflowListInput struct {
	Cwd string `json:"cwd"`

	file    *workflow.File
	problem error
}

// Workflows is the result of workflow_list.
type Workflows struct {
	// File is "" for a stack that was detected.
	File      string   `json:"file"`
	Workflows []string `json:"workflows"`
}

func (t *Toolset) workflowList() tool.Tool {
	return tool.Define(tool.Spec[WorkflowListInput, Workflows]{
		Name:        ListWorkflows,
		Description: "Name a folder's workflows.",
		ReadOnly:    true,
		Effects: func(_ context.Context, c *tool.Caller, in *WorkflowListInput) (tool.Effects, error) {
			files := t.readerFor(c, false)
			in.file, in.problem = openStack(c, files, in.Cwd)
			return tool.Effects{Reads: files.Required}, nil
		},
		Run: func(_ context.Context, _ *tool.Caller, in *WorkflowListInput) (*Workflows, error) {
			if in.problem != nil {
				return nil, in.problem
			}
			return &Workflows{File: in.file.Path, Workflows: in.file.Workflows()}, nil
		},
	})
}

// DetectInput is the arguments of workflow_detect.
type DetectInput struct {
	Name string `json:"name"`
}

// DetectedStack is the result of workflow_detect. Its body is a deskrig.toml.
type DetectedStack struct {
	tool.Content

	// Path is where that file belongs.
	Path string `json:"path"`
}

func (t *Toolset) workflowDetect() tool.Tool {
	return tool.Define(tool.Spec[DetectInput, DetectedStack]{
		Name:        DetectStack,
		Description: "Give the stack that the project's manifests describe, as a deskrig.toml.",
		ReadOnly:    true,
		Run: func(_ context.Context, c *tool.Caller, in *DetectInput) (*DetectedStack, error) {
			dir, err := realpath.Resolve(c.Dir)
			if err != nil {
				return nil, err
			}
			file, err := workflow.Detect(finderOf(c, t.readerFor(c, true)), dir)
			if err != nil {
				return nil, err
			}
			text, err := file.TOML(cmp.Or(in.Name, workflow.Default))
			return &DetectedStack{Content: tool.Content{Body: text}, Path: filepath.Join(file.Dir, workflow.TOMLName)}, err
		},
	})
}
