// Package process declares the tools for services, ports, logs and workflows.
// The work is done by packages proc and workflow.
package process

import (
	"time"

	"github.com/deskrig/deskrig/internal/services/proc"
	"github.com/deskrig/deskrig/internal/services/workflow"
	"github.com/deskrig/deskrig/internal/tool"
)

// Tools returns the process toolset.
func Tools(services *proc.Registry, runner *workflow.Runner) []tool.Tool {
	return []tool.Tool{
		processStart(services), processStop(services, runner), processList(services),
		checkPort(services), logQuery(services), workflowRun(runner),
	}
}

// InternalTools returns what the page and the commands need besides.
func InternalTools(services *proc.Registry) []tool.Tool {
	return []tool.Tool{serviceList(services), serviceForget(services), workflowList(), logStream(services)}
}

func ownerOf(c *tool.Caller) proc.Owner {
	return proc.Owner{Project: c.Project, Env: c.Environ(), Confine: c.Confine, Client: c.Name(), Creator: c}
}

// commandOf describes what starting a spec runs.
func commandOf(c *tool.Caller, spec proc.Spec) tool.Command {
	return tool.Command{Text: spec.Command, Shell: proc.Shell(c.Environ()), Dir: spec.Cwd, Env: spec.Environ(c.Environ())}
}

func readsOf(spec proc.Spec) []string {
	if spec.EnvFile == "" {
		return nil
	}
	return []string{spec.EnvFile}
}

// milliseconds returns a wait that was given, or else the fallback.
func milliseconds(given *int, fallback time.Duration) time.Duration {
	if given == nil {
		return fallback
	}
	const year = 365 * 24 * time.Hour
	return time.Duration(min(int64(*given), year.Milliseconds())) * time.Millisecond
}
