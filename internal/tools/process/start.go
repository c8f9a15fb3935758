package process

import (
	"cmp"
	"context"
	"maps"

	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/services/proc"
	"github.com/deskrig/deskrig/internal/services/workflow"
	"github.com/deskrig/deskrig/internal/tool"
)

type startInput struct {
	Name     string            `json:"name" required:"true" desc:"Unique in the project"`
	Command  string            `json:"command" desc:"Shell text that stays in the foreground" is:"command"`
	Cwd      string            `json:"cwd"`
	Env      map[string]string `json:"env" is:"environment"`
	EnvFile  string            `json:"env_file" desc:"A .env file; env overrides it"`
	Port     int               `json:"port" min:"1" max:"65535" desc:"Must be free; ready when it listens. Given as $PORT"`
	AutoPort *bool             `json:"auto_port" desc:"Any free port, unless port is free"`
	ReadyURL string            `json:"ready_url" desc:"Ready when this localhost URL answers below 400"`
	ReadyLog string            `json:"ready_log" desc:"Ready when output matches this regexp"`
	Restart  *bool             `json:"restart" desc:"Start again whenever it exits, backing off"`
	Replace  bool              `json:"replace" desc:"Restart it now; what is not given stays"`
	Wait     *int              `json:"wait" min:"0" desc:"ms to wait for ready (30000); it keeps starting" is:"wait"`
	DryRun   bool              `json:"dry_run"`

	definition *proc.Definition
	spec       proc.Spec

	// running is the same service, and replaced the one of its name that is to go.
	running, replaced *proc.Service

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

func (t *Toolset) processStart() tool.Tool {
	return tool.Define(tool.Spec[startInput, startResult]{
		Name: "process_start",
		Description: "Start a long-running service and wait until it is ready; with no check given, until it opens a port or lasts 1 s. " +
			"An early exit returns its code and output. A repeat returns the running one. It outlives you: end it with process_stop.",
		Effects: func(ctx context.Context, c *tool.Caller, in *startInput) (tool.Effects, error) {
			files := t.readerFor(c, in.DryRun)
			in.problem = t.specify(ctx, proc.Source{Files: files, Abs: c.Abs, Project: t.projectOf(c), Env: c.Environ()}, in)
			effects := tool.Effects{Reads: files.Required, DryRun: in.DryRun}
			if in.problem != nil {
				return effects, nil
			}
			// Waiting for a start that was judged already must not ask the person again.
			if !in.Replace {
				in.running = t.Services.Running(c.Project, &in.spec)
			} else {
				effects.Disturbs = t.disturbing(c, "restart", "restarted", in.Name)
			}
			if in.running == nil {
				effects.Commands = []tool.Command{commandOf(c, in.spec)}
			}
			return effects, nil
		},
		Run: func(ctx context.Context, c *tool.Caller, in *startInput) (*startResult, error) {
			switch {
			case in.problem != nil:
				return nil, in.problem
			case in.DryRun:
				return t.rehearseStart(ctx, c, in)
			}
			return t.start(ctx, c, in)
		},
	})
}

// specify works out what the call would start.
func (t *Toolset) specify(ctx context.Context, from proc.Source, in *startInput) (err error) {
	var earlier proc.Settings
	if in.Replace {
		in.replaced = t.Services.Find(from.Project, in.Name)
		if in.replaced != nil {
			earlier = in.replaced.Written()
		} else if in.Command == "" {
			return t.Services.NotFound(from.Project, in.Name)
		}
	}
	in.definition, err = in.over(earlier).Define(from)
	if err == nil {
		in.spec, err = t.Services.Propose(ctx, from.Project, in.definition, in.replaced)
	}
	return err
}

// over returns the settings that were given, with s's for the rest.
func (in *startInput) over(s proc.Settings) proc.Settings {
	s.Name = in.Name
	s.Command = cmp.Or(in.Command, s.Command)
	s.Cwd = cmp.Or(in.Cwd, s.Cwd)
	s.EnvFile = cmp.Or(in.EnvFile, s.EnvFile)
	s.Port = cmp.Or(in.Port, s.Port)
	s.AutoPort = *cmp.Or(in.AutoPort, &s.AutoPort)
	s.ReadyURL = cmp.Or(in.ReadyURL, s.ReadyURL)
	s.ReadyLog = cmp.Or(in.ReadyLog, s.ReadyLog)
	s.Restart = *cmp.Or(in.Restart, &s.Restart)
	s.MayListen = s.MayListen && in.Port == 0 && in.ReadyURL == ""
	env := map[string]string{}
	maps.Copy(env, s.Env)
	maps.Copy(env, in.Env)
	s.Env = env
	return s
}

func (t *Toolset) rehearseStart(ctx context.Context, c *tool.Caller, in *startInput) (*startResult, error) {
	result := &startResult{
		DryRun: true, State: proc.State{Status: workflow.Planned, Ports: []int{}},
		Name: in.Name, Command: secret.Text(in.spec.Command), Cwd: in.spec.Cwd,
	}
	if in.spec.AutoPort {
		result.Ports = []int{in.spec.Port}
	}
	if in.replaced != nil {
		return result, t.Services.CheckPort(ctx, c.Project, &in.spec, in.replaced)
	}
	running, err := t.Services.Check(ctx, c.Project, &in.spec)
	result.Existing = running != nil
	return result, err
}

func (t *Toolset) start(ctx context.Context, c *tool.Caller, in *startInput) (*startResult, error) {
	service, existing := in.running, true
	if service == nil {
		var err error
		service, existing, err = t.Services.StartAlone(ctx, OwnerOf(c), in.definition, in.replaced)
		if err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, milliseconds(in.Wait, proc.DefaultWait))
	defer cancel()
	state, err := service.Await(ctx, "")
	if existing || state.Status != proc.Ready {
		state.Ports = service.Ports()
	}
	if state.Question != "" {
		state.WaitingFor = "an answer: give it with session_send_input"
	}
	result := &startResult{State: state, Existing: existing}
	if state.Status != proc.Ready {
		result.Body = service.Tail()
	}
	if !existing {
		result.Serves = true
		result.Later = func(ctx context.Context) tool.Ending {
			if end := service.AwaitEnd(ctx); end.Status == proc.Failed || end.Status == proc.Exited {
				return tool.Ending{ExitCode: end.ExitCode}
			}
			return tool.Ending{}
		}
	}
	return result, err
}
