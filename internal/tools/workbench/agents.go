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

type agentKinds struct {
	Agents []listedAgent `json:"agents"`
}

// AgentList returns agent_list. Program finds deskrig itself.
func AgentList(program func(spawn.Env) (string, error)) tool.Tool {
	return tool.Define(tool.Spec[tool.None, agentKinds]{
		Name:        "agent_list",
		Description: "List the agents that can be started in a session, with the command for each.",
		ReadOnly:    true,
		Run: func(_ context.Context, c *tool.Caller, _ *tool.None) (*agentKinds, error) {
			env := c.Environ()
			self, err := program(env)
			var agents []listedAgent
			for _, kind := range launch.Kinds() {
				_, missing := env.LookPath("", kind.Name)
				agents = append(agents, listedAgent{kind.Name, kind.Title, missing == nil, kind.Command(env, self)})
			}
			return &agentKinds{agents}, err
		},
	})
}

// AgentReport returns agent_report.
func AgentReport(sessions *terminal.Registry, tracker *track.Tracker, store *workspace.Store) tool.Tool {
	return tool.Define(tool.Spec[launch.Report, tool.None]{
		Name:        Report,
		Description: "Note an event of the agent in the session that the caller runs in.",
		Run: func(_ context.Context, c *tool.Caller, in *launch.Report) (*tool.None, error) {
			if _, err := launch.Lookup(in.Agent); err != nil {
				return nil, err
			}
			// The kernel names the caller, so no agent can report for another.
			s := sessions.Holding(c.PID)
			if s == nil {
				return nil, fault.New(fault.NotFound, "This program runs in none of Deskrig's sessions. Start the agent from the page, or in `deskrig attach`.")
			}
			tracker.Report(s, *in)
			if !launch.ValidConversation(in.Conversation) {
				return nil, nil
			}
			return nil, store.Remember(workspace.Conversation{
				Session: s.ID, Project: s.Project, Agent: in.Agent, ID: in.Conversation, Name: s.Name(), Time: time.Now(),
			})
		},
	})
}
