package agents

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/agents/hooks"
	"github.com/deskrig/deskrig/internal/agents/roster"
	"github.com/deskrig/deskrig/internal/agents/workspace"
	"github.com/deskrig/deskrig/internal/base/project"
	"github.com/deskrig/deskrig/internal/tool"
)

// Heard is the result of agent_report.
type Heard struct {
	// Context is for the hook to put before the model.
	Context string `json:"context,omitempty"`
}

func (t *Toolset) report() tool.Tool {
	return tool.Define(tool.Spec[hooks.Report, Heard]{
		Name:        Report,
		Description: "Note an event of the agent whose hook the caller is.",
		Run: func(ctx context.Context, c *tool.Caller, in *hooks.Report) (*Heard, error) {
			// The kernel names the caller, so no agent can report for another.
			agent := t.Roster.Hooked(hookOrigin(c, in))
			if agent == nil {
				return nil, nil
			}
			before := agent.Details().Conversation
			t.Tracker.Report(ctx, agent, c.Env, *in)
			if in.Event == hooks.Stopped || in.Event == hooks.Errored {
				t.Dispatcher.AwaitStored(ctx, agent)
			}
			if in.Event == hooks.Started || in.BoundsTurn() {
				t.Roster.Flush()
			}
			heard := &Heard{}
			if in.Listens {
				heard.Context = strings.Join(takeNotices(t.Queue, agent), " ")
			}
			if in.Event == hooks.Ended && agent.SharesProcess() {
				agent.End()
			}
			if in.Event == hooks.Prompted && in.Conversation != before {
				t.remember(agent, in.Conversation)
			}
			return heard, nil
		},
	})
}

// hookOrigin takes the folder from the report, since some clients run hooks in their own.
func hookOrigin(c *tool.Caller, report *hooks.Report) roster.Origin {
	from := originIn(c, report.Dir)
	from.Kind = report.Kind
	from.Conversation = report.Conversation
	return from
}

func originIn(c *tool.Caller, dir string) roster.Origin {
	from := originOf(c)
	if dir == c.Dir || !filepath.IsAbs(dir) {
		return from
	}
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		from.Dir = dir
		from.Project = project.Of(dir)
	}
	return from
}

// remember lets the page offer to resume a terminal's conversation.
func (t *Toolset) remember(agent *roster.Agent, conversation string) {
	s := t.Tracker.Standing(agent).Session
	if s == nil || agent.Depth > 0 || !hooks.ValidConversation(conversation) {
		return
	}
	_ = t.Layout.Remember(workspace.Conversation{ // without it, the client's own --resume still works
		Session: s.ID, Project: s.Project, Agent: agent.Kind, ID: conversation, Name: s.Name(), Time: time.Now(),
	})
}

// LaunchInput is the arguments of agent_launched.
type LaunchInput struct {
	Name         string `json:"name" required:"true" desc:"The kind or profile"`
	Kind         string `json:"kind"`
	Conversation string `json:"conversation"`
	Dir          string `json:"dir" desc:"Where it starts, if the caller has gone elsewhere"`
}

// Handoff is the result of agent_launched.
type Handoff struct {
	// Prompt is that of the task which the caller was started for, if any.
	Prompt string `json:"prompt,omitempty"`
}

func (t *Toolset) launched() tool.Tool {
	return tool.Define(tool.Spec[LaunchInput, Handoff]{
		Name:        Launched,
		Description: "Say that the calling process is about to become an agent, and get its first prompt. It may be repeated.",
		Run: func(ctx context.Context, c *tool.Caller, in *LaunchInput) (*Handoff, error) {
			from := originIn(c, in.Dir)
			from.Kind = in.Kind
			agent, prompt := t.Dispatcher.Launched(in.Name, from)
			if in.Kind != "" {
				t.Tracker.Report(ctx, agent, c.Env, hooks.Report{Kind: in.Kind, Event: hooks.Started})
				t.remember(agent, in.Conversation)
			}
			// Only a person's own start may add to an agent's tools.
			if c.Agent == nil && agent.Parent == "" && t.CompanionOn() {
				agent.Update(func(details *roster.Details) { details.Companion = true })
			}
			return &Handoff{Prompt: prompt}, nil
		},
	})
}

// Placement is the result of agent_placement.
type Placement struct {
	// NeedsSession says that the companion is on, whose tasks can be typed only to an agent in a session.
	NeedsSession bool `json:"needs_session,omitempty"`
}

func (t *Toolset) placement() tool.Tool {
	return tool.Define(tool.Spec[tool.None, Placement]{
		Name:        Place,
		Description: "Tell whether an agent that the caller is about to start belongs in one of Deskrig's terminals.",
		ReadOnly:    true,
		Run: func(_ context.Context, c *tool.Caller, _ *tool.None) (*Placement, error) {
			return &Placement{NeedsSession: c.Person && t.CompanionOn() && t.Config.Last().Agent.UseTerminals}, nil
		},
	})
}
