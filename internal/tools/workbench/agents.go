package workbench

import (
	"context"
	"time"

	"github.com/deskrig/deskrig/internal/agents/launch"
	"github.com/deskrig/deskrig/internal/agents/track"
	"github.com/deskrig/deskrig/internal/agents/workspace"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/tool"
)

type listedAgent struct {
	Name      string `json:"name"`
	Title     string `json:"title"`
	Installed bool   `json:"installed"`

	// Command starts it in a shell, and takes the flags of `deskrig agent`.
	Command string `json:"command"`
}

// AgentList returns agent_list. Program finds deskrig itself.
func AgentList(program func(spawn.Env) (string, error)) tool.Tool {
	return tool.Define(tool.Spec[noInput]{
		Name:        "agent_list",
		Description: "List the agents that can be started in a session, with the command for each.",
		ReadOnly:    true,
		Run: func(_ context.Context, c *tool.Caller, _ *noInput) (tool.Result, error) {
			env := c.Environ()
			self, err := program(env)
			var agents []listedAgent
			for _, kind := range launch.Kinds() {
				_, missing := env.LookPath("", kind.Name)
				agents = append(agents, listedAgent{kind.Name, kind.Title, missing == nil, kind.Command(env, self)})
			}
			return tool.Fields(map[string]any{"agents": agents}), err
		},
	})
}

// AgentReport returns agent_report.
func AgentReport(sessions *terminal.Registry, tracker *track.Tracker, store *workspace.Store) tool.Tool {
	return tool.Define(tool.Spec[launch.Report]{
		Name:        "agent_report",
		Description: "Note an event of the agent in the session that the caller runs in.",
		Run: func(_ context.Context, c *tool.Caller, in *launch.Report) (tool.Result, error) {
			if _, err := launch.Lookup(in.Agent); err != nil {
				return tool.Result{}, err
			}
			// The kernel names the caller, so no agent can report for another.
			s := sessions.Holding(c.PID)
			if s == nil {
				return tool.Result{}, fault.New(fault.NotFound, "This program runs in none of Deskrig's sessions. Start the agent from the page, or in `deskrig attach`.")
			}
			tracker.Report(s, *in)
			if !launch.ValidConversation(in.Conversation) {
				return tool.Result{}, nil
			}
			return tool.Result{}, store.Remember(workspace.Conversation{
				Session: s.ID, Project: s.Project, Agent: in.Agent, ID: in.Conversation, Name: s.Name(), Time: time.Now(),
			})
		},
	})
}
