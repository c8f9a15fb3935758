package daemon

import (
	"slices"

	"github.com/deskrig/deskrig/internal/agents/dispatch"
	"github.com/deskrig/deskrig/internal/agents/roster"
	"github.com/deskrig/deskrig/internal/agents/track"
	"github.com/deskrig/deskrig/internal/guard/consent"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/agents"
	"github.com/deskrig/deskrig/internal/tools/worktrees"
)

// startAgents follows the agents through their hooks, and lets them use each other.
func startAgents(b basics, c core, p pages, checkouts *worktrees.Toolset, standalone bool) *dispatch.Dispatcher {
	ledger := agents.Ledger{Life: b.ctx, Audit: c.audit, History: c.history, Log: b.log}
	tracker := track.New(b.ctx, track.Options{Roster: c.agents, Sessions: c.sessions, Ledger: ledger.Begin, Watched: p.workbench.Watched})
	b.run(tracker.Run)
	dispatcher := &dispatch.Dispatcher{
		Life: b.ctx, Queue: c.queue, Roster: c.agents, Tracker: tracker, Sessions: c.sessions, Config: b.config, Env: b.env,
		Folder: b.home.Path("agents", "prompts"),
		Asks: func(agent *roster.Agent) bool {
			return slices.ContainsFunc(c.consent.Questions(), func(q consent.Question) bool { return q.Client == agent.Name && !q.Kept })
		},
	}
	c.queue.HasTerminal = dispatcher.HasTerminal
	dispatcher.Resume()
	b.run(dispatcher.Run)
	tools := &agents.Toolset{
		Home: b.home, Config: b.config, Policy: c.policy, Roster: c.agents, Tracker: tracker, Queue: c.queue, Dispatcher: dispatcher,
		Worktrees: checkouts, Layout: p.layout, Standalone: standalone, CompanionOn: p.overlay.Watched,
	}
	c.pipeline.Add(tool.Toolset{Name: "agents", Default: true}, tools.Tools()...)
	c.pipeline.Add(tool.Internal(), tools.Internal()...)
	return dispatcher
}
