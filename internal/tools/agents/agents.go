// Package agents declares the tools with which agents use each other, takes what
// their hooks report, and tells which agent a caller is. The records are
// internal/agents/roster's, and the way of a prompt is internal/agents/dispatch's.
package agents

import (
	"github.com/deskrig/deskrig/internal/agents/dispatch"
	"github.com/deskrig/deskrig/internal/agents/roster"
	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/agents/track"
	"github.com/deskrig/deskrig/internal/agents/workspace"
	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/guard/policy"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/worktrees"
)

// Toolset is the tools over one roster.
type Toolset struct {
	Home       config.Home
	Config     *config.File
	Policy     *policy.Policy
	Roster     *roster.Roster
	Tracker    *track.Tracker
	Queue      *tasks.Queue
	Dispatcher *dispatch.Dispatcher
	Worktrees  *worktrees.Toolset
	Layout     *workspace.Store

	// Standalone is true inside deskrig mcp --no-daemon, which no hook can reach.
	Standalone bool

	// CompanionOn reports whether the companion is on screen.
	CompanionOn func() bool
}

// Tools returns the tools that agents see.
func (t *Toolset) Tools() []tool.Tool { return []tool.Tool{t.run(), t.wait(), t.list()} }

// Internal returns the tools behind deskrig hook, deskrig agent and the page.
func (t *Toolset) Internal() []tool.Tool {
	return []tool.Tool{t.report(), t.placement(), t.launched(), t.kinds()}
}
