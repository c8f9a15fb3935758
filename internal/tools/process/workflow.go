package process

import (
	"cmp"
	"context"

	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/services/workflow"
	"github.com/deskrig/deskrig/internal/tool"
)

// WorkflowInput is the arguments of workflow_run.
type WorkflowInput struct {
	Name   string `json:"name" desc:"A workflow (dev), service or step"`
	Cwd    string `json:"cwd" desc:"Where the file is"`
	Wait   *int   `json:"wait" min:"0" desc:"ms to block. If still starting, call again" is:"wait"`
	DryRun bool   `json:"dry_run" desc:"Check, and tell what would run"`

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

func workflowRun(runner *workflow.Runner) tool.Tool {
	return tool.Define(tool.Spec[WorkflowInput, WorkflowResult]{
		Name: RunWorkflow,
		Description: "Bring up the project's stack from deskrig.toml or a Procfile, in dependency order; on failure, roll back. " +
			"[services.NAME] takes process_start's arguments and needs=[names]; [steps.NAME] runs command to its end, with undo and needs; [workflows] maps names to lists.",
		Effects: func(_ context.Context, c *tool.Caller, in *WorkflowInput) (tool.Effects, error) {
			return in.resolve(runner, c)
		},
		Run: func(ctx context.Context, c *tool.Caller, in *WorkflowInput) (*WorkflowResult, error) {
			switch {
			case in.problem != nil:
				return nil, in.problem
			case in.DryRun:
				return &WorkflowResult{DryRun: true, Report: runner.Rehearse(ctx, c.Project, in.plan)}, nil
			case in.pending == nil:
				started, err := runner.Start(ownerOf(c), in.plan, milliseconds(in.Wait, 0))
				if err != nil {
					return nil, err
				}
				in.pending = started
			}
			waiting, cancel := context.WithTimeout(ctx, milliseconds(in.Wait, c.LongestWait()))
			defer cancel()
			report := in.pending.Wait(waiting, func(line string) { tool.Progress(ctx, line) })
			return &WorkflowResult{Content: tool.Content{Body: report.Output}, Report: report}, nil
		},
	})
}

// resolve declares every command that the run could come to, undo commands too.
func (in *WorkflowInput) resolve(runner *workflow.Runner, c *tool.Caller) (tool.Effects, error) {
	file, effects, problem, err := readFile(c, in.Cwd)
	if in.problem = problem; err != nil || problem != nil {
		return effects, err
	}
	in.plan, in.problem = file.Plan(cmp.Or(in.Name, workflow.Default), func(dir, path string) string {
		from := tool.Claim{Dir: dir, Env: c.Env}
		return from.Abs(path)
	}, c.Environ())
	for _, unit := range in.plan.Units {
		effects.Reads = append(effects.Reads, readsOf(unit.Spec)...)
	}
	if in.problem != nil {
		return effects, nil
	}
	// Waiting for a run that was judged already must not ask the person again.
	if in.pending = runner.Pending(c.Project, in.plan); in.pending != nil && !in.DryRun {
		return effects, nil
	}
	effects.DryRun = in.DryRun
	for _, unit := range in.plan.Units {
		effects.Commands = append(effects.Commands, commandOf(c, unit.Spec))
		if unit.Undo != "" {
			effects.Commands = append(effects.Commands, commandOf(c, unit.UndoSpec()))
		}
	}
	return effects, nil
}

// readFile returns a folder's description, or the problem with its content.
func readFile(c *tool.Caller, cwd string) (file *workflow.File, effects tool.Effects, problem, err error) {
	dir, err := realpath.Resolve(c.Abs(cwd))
	if err != nil {
		return nil, effects, nil, err
	}
	path, err := workflow.Find(dir, c.Project)
	if err != nil {
		return nil, effects, nil, err
	}
	real, err := realpath.Resolve(path)
	if err != nil {
		return nil, effects, nil, err
	}
	file, problem = workflow.Load(path, real)
	return file, tool.Effects{Reads: []string{real}}, problem, nil
}

// WorkflowListInput is the arguments of workflow_list.
type WorkflowListInput struct {
	Cwd string `json:"cwd"`

	file    *workflow.File
	problem error
}

// Workflows is the result of workflow_list.
type Workflows struct {
	File      string   `json:"file"`
	Workflows []string `json:"workflows"`
}

func workflowList() tool.Tool {
	return tool.Define(tool.Spec[WorkflowListInput, Workflows]{
		Name:        ListWorkflows,
		Description: "Name a folder's workflows.",
		ReadOnly:    true,
		Effects: func(_ context.Context, c *tool.Caller, in *WorkflowListInput) (effects tool.Effects, err error) {
			in.file, effects, in.problem, err = readFile(c, in.Cwd)
			return effects, err
		},
		Run: func(_ context.Context, _ *tool.Caller, in *WorkflowListInput) (*Workflows, error) {
			if in.problem != nil {
				return nil, in.problem
			}
			return &Workflows{File: in.file.Path, Workflows: in.file.Workflows()}, nil
		},
	})
}
