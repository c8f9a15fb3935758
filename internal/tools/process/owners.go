package process

import (
	"context"

	"github.com/deskrig/deskrig/internal/services/proc"
	"github.com/deskrig/deskrig/internal/services/workflow"
	"github.com/deskrig/deskrig/internal/tool"
)

// disturbing names the other live agents that started some of the project's running services.
func (t *Toolset) disturbing(c *tool.Caller, verb, done string, names ...string) (all []tool.Disturbance) {
	for _, name := range names {
		if s := t.Services.Find(c.Project, name); s != nil && s.State().Live() {
			all = append(all, c.Disturbing(verb, done, "the service "+name, tool.OwnerOf(s.Owner().Creator))...)
		}
	}
	return all
}

func stopping(c *tool.Caller, target *proc.Target) []tool.Disturbance {
	if len(target.Processes) == 0 {
		return nil
	}
	thing := "the service " + target.Name
	if target.Name == "" {
		thing = "the process " + target.Processes[0].Name
	}
	return c.Disturbing("stop", "stopped", thing, tool.OwnerOf(target.Creator))
}

// takingDown rehearses a teardown. If that fails, so will the call.
func (t *Toolset) takingDown(ctx context.Context, c *tool.Caller, in StopInput) []tool.Disturbance {
	in.DryRun = true
	planned, err := takeDown(ctx, t.Runner, c, &in)
	if err != nil {
		return nil
	}
	var names []string
	for _, step := range planned.Steps {
		if step.Status == workflow.Planned {
			names = append(names, step.Name)
		}
	}
	return t.disturbing(c, "stop", "stopped", names...)
}

// nameOwners gives each service the live agent that started it.
func (t *Toolset) nameOwners(entries []proc.Entry) {
	for i, entry := range entries {
		if s := t.Services.Find(entry.Project, entry.Name); s != nil && entry.Restarts != nil {
			entries[i].Agent = tool.OwnerName(s.Owner().Creator)
		}
	}
}
