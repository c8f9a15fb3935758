package process

import (
	"context"

	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/services/proc"
	"github.com/deskrig/deskrig/internal/services/workflow"
	"github.com/deskrig/deskrig/internal/tool"
)

type startInput struct {
	Name     string            `json:"name" required:"true" desc:"Unique in the project"`
	Command  string            `json:"command" required:"true" desc:"Shell text that stays in the foreground" is:"command"`
	Cwd      string            `json:"cwd"`
	Env      map[string]string `json:"env" is:"environment"`
	EnvFile  string            `json:"env_file" desc:"A .env file; env overrides it"`
	Port     int               `json:"port" min:"1" max:"65535" desc:"Must be free; ready when it listens"`
	ReadyURL string            `json:"ready_url" desc:"Ready when this localhost URL answers below 400"`
	ReadyLog string            `json:"ready_log" desc:"Ready when output matches this regexp"`
	Restart  bool              `json:"restart" desc:"Start again whenever it exits, backing off"`
	Wait     *int              `json:"wait" min:"0" desc:"ms to wait for ready (30000); it keeps starting" is:"wait"`
	DryRun   bool              `json:"dry_run"`

	spec    proc.Spec
	running *proc.Service

	// problem is about a file's content, so it is told only once reading that
	// file has been allowed.
	problem error
}

type startResult struct {
	tool.Content
	DryRun bool `json:"dry_run,omitempty"`
	proc.State
	Existing bool `json:"existing,omitempty"`

	// These are what a dry run would start.
	Name    string `json:"name,omitempty"`
	Command string `json:"command,omitempty"`
	Cwd     string `json:"cwd,omitempty"`
}

// Ending gives the audit log the code of a service that has exited.
func (r *startResult) Ending() tool.Ending { return tool.Ending{ExitCode: r.ExitCode} }

func processStart(services *proc.Registry) tool.Tool {
	return tool.Define(tool.Spec[startInput, startResult]{
		Name: "process_start",
		Description: "Start a long-running service and wait until it is ready; with no check given, until it opens a port or lasts 1 s. " +
			"An early exit returns its code and output. A repeat returns the running one. It outlives you: end it with process_stop.",
		Effects: func(_ context.Context, c *tool.Caller, in *startInput) (tool.Effects, error) {
			in.spec, in.problem = proc.Settings{
				Name: in.Name, Command: in.Command, Cwd: in.Cwd, Env: in.Env, EnvFile: in.EnvFile,
				Port: in.Port, ReadyURL: in.ReadyURL, ReadyLog: in.ReadyLog, Restart: in.Restart,
			}.Resolve(c.Abs, c.Environ())
			effects := tool.Effects{Reads: readsOf(in.spec), DryRun: in.DryRun}
			if in.problem != nil {
				return effects, nil
			}
			// Waiting for a start that was judged already must not ask the person again.
			if in.running = services.Running(c.Project, &in.spec); in.running == nil {
				effects.Commands = []tool.Command{commandOf(c, in.spec)}
			}
			return effects, nil
		},
		Run: func(ctx context.Context, c *tool.Caller, in *startInput) (*startResult, error) {
			if in.problem != nil {
				return nil, in.problem
			}
			if in.DryRun {
				running, err := services.Check(ctx, c.Project, &in.spec)
				return &startResult{
					DryRun: true, State: proc.State{Status: workflow.Planned, Ports: []int{}}, Name: in.Name,
					Command: secret.Text(in.Command), Cwd: in.spec.Cwd, Existing: running != nil,
				}, err
			}
			return in.start(ctx, services, c)
		},
	})
}

func (in *startInput) start(ctx context.Context, services *proc.Registry, c *tool.Caller) (*startResult, error) {
	service, existing := in.running, true
	if service == nil {
		var err error
		service, existing, err = services.Start(ctx, ownerOf(c), in.spec)
		if err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, milliseconds(in.Wait, proc.DefaultWait))
	defer cancel()
	state, err := service.Await(ctx)
	if existing || state.Status != proc.Ready {
		state.Ports = service.Ports()
	}
	result := &startResult{State: state, Existing: existing}
	if state.Status != proc.Ready {
		result.Body = service.Tail()
	}
	return result, err
}
