package agents

import (
	"cmp"

	"github.com/deskrig/deskrig/internal/agents/roster"
	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/tool"
)

// Tracer finds out who is behind a caller.
type Tracer struct {
	Roster   *roster.Roster
	Sessions *terminal.Registry
	Config   *config.File

	// Account is the environment that no agent has had a hand in.
	Account func() spawn.Env
}

// Trace fills in a caller's Session, Creator and Agent.
func (t Tracer) Trace(c *tool.Caller) {
	if c.PID != 0 {
		if s := t.Sessions.Holding(c.PID); s != nil {
			c.Session = s.ID
			c.Creator = cmp.Or(creatorOf(s), &tool.Caller{Project: s.Project})
		}
	}
	// shellOf is the agent in whose own shell the caller runs.
	var shellOf *roster.Agent
	switch c.Via {
	case tool.ViaPage:
	case tool.ViaCLI:
		shellOf = t.Roster.Above(originOf(c))
		c.Agent = shellOf
		if shellOf == nil && c.Creator != nil {
			c.Agent = c.Creator.Agent
		}
	default:
		c.Agent, shellOf = t.connect(c)
	}
	c.Creator = t.inherit(c, shellOf)
}

func (t Tracer) connect(c *tool.Caller) (agent, shellOf *roster.Agent) {
	from := originOf(c)
	from.Kind = roster.KindOf(c.Client, c.Label)
	limits := roster.Limits{Client: c.Client, Sandbox: c.Sandbox, Roots: c.ClientRoots}
	agent, fromShell := t.Roster.Connected(from, roster.Connection{ID: c.ID, Label: c.Label, Limits: limits, Gone: c.Disconnected})
	if agent == nil || fromShell {
		return agent, agent
	}
	// Tools that a person has chosen for the client stay as they are.
	if agent.Details().Companion && len(c.Tools) == 0 && t.Config.Last().Clients[c.Client].Tools == nil {
		c.Tools = []string{"default", "desktop", "companion"}
	}
	return agent, t.Roster.Find(agent.Outer)
}

// inherit puts an agent, and those that it runs inside of, before a caller's creator.
func (t Tracer) inherit(c *tool.Caller, agent *roster.Agent) *tool.Caller {
	if agent == nil {
		return c.Creator
	}
	details := agent.Details()
	claim := tool.Claim{
		ID: agent.ID, Via: tool.ViaStdio, Dir: details.Dir, Env: c.Env, Tools: []string{"all"},
		Client: details.Client, Sandbox: details.Sandbox, ClientRoots: details.Roots,
	}
	creator := t.inherit(c, t.Roster.Find(agent.Outer))
	return &tool.Caller{Claim: claim, Project: details.Project, Agent: agent, Environ: t.Account, Creator: creator}
}

func originOf(c *tool.Caller) roster.Origin {
	return roster.Origin{PID: c.PID, Env: c.Env, Dir: c.Dir, Project: c.Project, Session: c.Session, Conversation: c.Conversation}
}

func creatorOf(s *terminal.Session) *tool.Caller {
	creator, _ := s.Creator.(*tool.Caller)
	return creator
}
