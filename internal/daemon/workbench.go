package daemon

import (
	"github.com/deskrig/deskrig/internal/agents/worktree"
	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/guard/policy"
	"github.com/deskrig/deskrig/internal/services/proc"
	"github.com/deskrig/deskrig/internal/services/workflow"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/admin"
	"github.com/deskrig/deskrig/internal/tools/process"
	"github.com/deskrig/deskrig/internal/tools/review"
	"github.com/deskrig/deskrig/internal/tools/system"
	terminaltools "github.com/deskrig/deskrig/internal/tools/terminal"
	"github.com/deskrig/deskrig/internal/tools/worktrees"
)

func addTerminalTools(b basics, c core) {
	tools := &terminaltools.Toolset{Sessions: c.sessions, Agents: c.agents, Config: b.config, Policy: c.policy}
	c.pipeline.Add(tool.Workbench("terminal"), tools.Tools()...)
	c.pipeline.Add(tool.Internal(), tools.Internal()...)
}

func newServices(b basics, c core) (*proc.Registry, *worktrees.Toolset) {
	services := proc.NewRegistry(b.ctx, c.sessions, b.home.Path("service-ports.json"))
	services.OnCrash = func(crash proc.Crash) { process.TellOfCrash(c.agents, crash) }
	c.policy.Servers = services
	services.Open(func(creator any) proc.Confine {
		if caller, known := creator.(*tool.Caller); known {
			return caller.Confine
		}
		return nil
	})
	b.onStopOrHandOver(services.Shutdown, services.HandOver)
	b.busyWhile(services.Busy)

	runner := workflow.NewRunner(b.ctx, services)
	b.onStop(runner.Wait)
	b.busyWhile(runner.Busy)
	b.fragileWhile(runner.Busy)

	tools := &process.Toolset{
		Services: services, Runner: runner,
		Guarded: func(caller *tool.Caller) func(string) bool {
			return c.policy.Guarded(b.config.Last(), caller, caller.Project)
		},
	}
	c.pipeline.Add(tool.Workbench("process"), tools.Tools()...)
	c.pipeline.Add(tool.Internal(), tools.Internal()...)

	checkouts := worktree.NewRegistry(b.ctx, runner)
	b.onStop(checkouts.Wait)
	b.busyWhile(checkouts.Busy)
	b.fragileWhile(checkouts.Busy)
	worktreeTools := &worktrees.Toolset{Worktrees: checkouts, Stacks: tools, Sessions: c.sessions, Agents: c.agents, History: c.history}
	c.pipeline.Add(tool.Internal(), worktreeTools.Tools()...)
	reviewTools := &review.Toolset{History: c.history, Editor: c.editor, Worktrees: checkouts}
	c.pipeline.Add(tool.Internal(), reviewTools.Tools()...)
	return services, worktreeTools
}

func addSystemTools(b basics, c core, health func() admin.Health) {
	onlyReads := func(caller *tool.Caller) bool { return policy.Mode(b.config.Last(), caller) == config.ReadOnly }
	c.pipeline.Add(tool.Workbench("system"), system.Tools(health, onlyReads)...)
}
