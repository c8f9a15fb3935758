// Package process declares the tools for services, ports, logs and workflows.
// The work is done by packages proc and workflow.
package process

import (
	"fmt"
	"time"

	"github.com/deskrig/deskrig/internal/agents/roster"
	"github.com/deskrig/deskrig/internal/services/proc"
	"github.com/deskrig/deskrig/internal/services/projectfile"
	"github.com/deskrig/deskrig/internal/services/workflow"
	"github.com/deskrig/deskrig/internal/tool"
)

// Toolset is what the tools work on.
type Toolset struct {
	Services *proc.Registry
	Runner   *workflow.Runner

	// Guarded returns a test for the real paths that a caller may not simply read.
	Guarded func(*tool.Caller) func(path string) bool
}

// Tools returns the process toolset.
func (t *Toolset) Tools() []tool.Tool {
	return []tool.Tool{t.processStart(), t.processStop(), t.processList(), t.checkPort(), t.logQuery(), t.workflowRun()}
}

// Internal returns what the page and the commands need besides.
func (t *Toolset) Internal() []tool.Tool {
	return []tool.Tool{t.serviceList(), t.serviceForget(), t.serviceRestart(), t.workflowList(), t.workflowDetect(), t.logStream()}
}

// projectOf returns the caller's project, with the services that it had under another name.
func (t *Toolset) projectOf(c *tool.Caller) string {
	t.Services.Follow(c.Project)
	return c.Project
}

// readerFor returns a reader of the project's files, for one call.
func (t *Toolset) readerFor(c *tool.Caller, dryRun bool) *projectfile.Reader {
	return &projectfile.Reader{Guarded: t.Guarded(c), Rehearsal: dryRun}
}

// TellOfCrash gives the agents of a crashed service's project a notice.
func TellOfCrash(agents *roster.Roster, crash proc.Crash) {
	next := "It stays down; process_start with replace:true starts it again."
	if crash.Restarting {
		next = "It is being restarted."
	}
	notice := fmt.Sprintf("The service %s crashed with exit code %d; its last line was %.160q. %s log_query has the rest.",
		crash.Name, crash.ExitCode, crash.LastLine, next)
	for _, agent := range agents.List() {
		if agent.Details().Project == crash.Project {
			agent.Tell(notice)
		}
	}
}

// OwnerOf describes a caller to what it starts.
func OwnerOf(c *tool.Caller) proc.Owner {
	return proc.Owner{Project: c.Project, Env: c.Environ(), Confine: c.Confine, Client: c.Name(), Creator: c}
}

// commandOf describes what starting a spec runs.
func commandOf(c *tool.Caller, spec proc.Spec) tool.Command {
	return tool.Command{Text: spec.Command, Shell: proc.Shell(c.Environ()), Dir: spec.Cwd, Env: spec.Environ(c.Environ())}
}

// milliseconds returns a wait that was given, or else the fallback.
func milliseconds(given *int, fallback time.Duration) time.Duration {
	if given == nil {
		return fallback
	}
	const year = 365 * 24 * time.Hour
	return time.Duration(min(int64(*given), year.Milliseconds())) * time.Millisecond
}
