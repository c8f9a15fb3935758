package process

import (
	"context"
	"slices"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/services/proc"
	"github.com/deskrig/deskrig/internal/services/workflow"
	"github.com/deskrig/deskrig/internal/tool"
)

// StopInput is the arguments of process_stop.
type StopInput struct {
	Name     string `json:"name"`
	PID      int    `json:"pid" min:"1" max:"2147483647"`
	Port     int    `json:"port" min:"1" max:"65535"`
	Workflow string `json:"workflow" desc:"Its services, dependents first; * is all in the project"`
	Force    bool   `json:"force" desc:"Kill ours at once; ask the person to end a foreign one"`
	DryRun   bool   `json:"dry_run"`

	target *proc.Target
	file   *workflow.File
}

// Stopped is the result of process_stop: for one process tree, or else with Steps for a workflow.
type Stopped struct {
	DryRun bool   `json:"dry_run,omitempty"`
	Name   string `json:"name,omitempty"`
	Status string `json:"status"`
	Forced bool   `json:"forced"`
	Owned  *bool  `json:"owned,omitempty"`
	PIDs   []int  `json:"pids,omitempty"`

	Steps []workflow.Step `json:"steps,omitzero"`
}

// Ending tells the audit log of a service that could not be stopped.
func (s *Stopped) Ending() tool.Ending { return tool.Ending{Broken: s.Status == workflow.Failed} }

func (t *Toolset) processStop() tool.Tool {
	return tool.Define(tool.Spec[StopInput, Stopped]{
		Name:        Stop,
		Description: "Stop a process tree by one of name, pid, port or workflow: gently, then by force. Returns when it is gone and its ports are free.",
		Stops:       true,
		Destructive: true,
		Effects: func(ctx context.Context, c *tool.Caller, in *StopInput) (tool.Effects, error) {
			return t.findTarget(ctx, c, in)
		},
		Run: func(ctx context.Context, c *tool.Caller, in *StopInput) (*Stopped, error) {
			if in.Workflow != "" {
				return takeDown(ctx, t.Runner, c, in)
			}
			result := &Stopped{DryRun: in.DryRun, Name: in.target.Name, Status: workflow.Planned, Owned: &in.target.Owned}
			if in.DryRun || in.target.Name == "" {
				for _, p := range in.target.Processes[:min(len(in.target.Processes), maxListed)] {
					result.PIDs = append(result.PIDs, p.PID)
				}
			}
			if in.DryRun {
				return result, nil
			}
			var err error
			result.Forced, err = in.target.Stop(ctx, in.Force)
			result.Status = string(proc.Stopped)
			if err != nil && ctx.Err() != nil {
				result.Status, err = string(proc.Stopping), nil
			}
			return result, err
		},
	})
}

func (t *Toolset) findTarget(ctx context.Context, c *tool.Caller, in *StopInput) (effects tool.Effects, err error) {
	project := t.projectOf(c)
	given := slices.DeleteFunc([]bool{in.Name != "", in.PID != 0, in.Port != 0, in.Workflow != ""}, func(set bool) bool { return !set })
	effects = tool.Effects{Change: !in.DryRun, DryRun: in.DryRun}
	switch {
	case len(given) != 1:
		return effects, fault.New(fault.InvalidArgument, "Give exactly one of name, pid, port and workflow.")
	case in.Workflow == workflow.Everything:
		effects.Disturbs = t.takingDown(ctx, c, *in)
		return effects, nil
	case in.Workflow != "":
		files := t.readerFor(c, in.DryRun)
		if file, err := openStack(c, files, ""); err == nil {
			in.file = file
		}
		effects.Reads = files.Required
		effects.Disturbs = t.takingDown(ctx, c, *in)
		return effects, nil
	case in.Name != "":
		in.target, err = t.Services.TargetByName(project, in.Name)
	case in.PID != 0:
		in.target, err = t.Services.TargetByPID(ctx, in.PID)
	default:
		in.target, err = t.Services.TargetByPort(ctx, in.Port)
	}
	if err != nil {
		return effects, err
	}
	if !in.DryRun {
		effects.Project = in.target.Project
	}
	if in.target.Owned {
		effects.Disturbs = stopping(c, in.target)
		return effects, nil
	}
	if first := in.target.Processes[0]; !in.Force {
		return effects, fault.New(fault.NotOwned, "Deskrig did not start %s (pid %d). To end it anyway, repeat with force:true; the person will be asked.", first.Name, first.PID).
			With("pid", first.PID).With("process", first.Name)
	}
	for _, p := range in.target.Processes {
		effects.Kills = append(effects.Kills, tool.Process{PID: p.PID, Name: p.Name})
	}
	return effects, nil
}

func takeDown(ctx context.Context, runner *workflow.Runner, c *tool.Caller, in *StopInput) (*Stopped, error) {
	teardown := workflow.Teardown{Project: c.Project, Workflow: in.Workflow, Force: in.Force, DryRun: in.DryRun}
	if in.Workflow != workflow.Everything {
		var err error = fault.New(fault.NotFound, "No workflow %.80q is running, and no readable deskrig.toml or Procfile names it. See process_list.", in.Workflow)
		if in.file != nil {
			teardown.Members, err = in.file.Members(in.Workflow)
		}
		// What runs can be stopped even if its file is now broken or gone.
		if err != nil && !runner.Knows(c.Project, in.Workflow) {
			return nil, err
		}
	}
	outcome := runner.Down(ctx, teardown, func(line string) { tool.Progress(ctx, line) })
	return &Stopped{DryRun: in.DryRun, Status: outcome.Status, Forced: outcome.Forced, Steps: outcome.Steps}, nil
}
