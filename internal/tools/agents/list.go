package agents

import (
	"context"

	"github.com/deskrig/deskrig/internal/agents/connect"
	"github.com/deskrig/deskrig/internal/agents/launch"
	"github.com/deskrig/deskrig/internal/agents/roster"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/tool"
)

// Listing is the result of agent_list.
type Listing struct {
	Agents []Listed `json:"agents"`
	Kinds  []string `json:"kinds"`
}

// Listed is a live agent. Only one with hooks has a State.
type Listed struct {
	Name      string       `json:"name"`
	Kind      string       `json:"kind,omitempty"`
	State     roster.State `json:"state,omitempty"`
	Folder    string       `json:"folder"`
	Task      string       `json:"task,omitempty"`
	SessionID string       `json:"session_id,omitempty"`
	Parent    string       `json:"parent,omitempty"`
	You       bool         `json:"you,omitempty"`
}

func (t *Toolset) list() tool.Tool {
	return tool.Define(tool.Spec[tool.None, Listing]{
		Name:        List,
		Description: "List the live agents, and the kinds that agent_run can start.",
		ReadOnly:    true,
		Run: func(_ context.Context, c *tool.Caller, _ *tool.None) (*Listing, error) {
			listing := &Listing{}
			for _, agent := range t.Roster.List() {
				listing.Agents = append(listing.Agents, t.describe(c, agent))
			}
			for _, profile := range launch.Profiles(t.Config.Last()) {
				if installed(profile, c.Environ(), c.Dir) == nil {
					listing.Kinds = append(listing.Kinds, profile.Name)
				}
			}
			return listing, nil
		},
	})
}

func (t *Toolset) describe(c *tool.Caller, agent *roster.Agent) Listed {
	details := agent.Details()
	listed := Listed{
		Name: agent.Name, Kind: agent.Kind, State: details.State, Folder: details.Dir, SessionID: details.Session, You: agent == c.Agent,
	}
	for _, id := range agent.Aliases() {
		for _, task := range t.Queue.Held(id) {
			listed.Task = task.ID
		}
	}
	if parent := t.Roster.Find(agent.Parent); parent != nil {
		listed.Parent = parent.Name
	}
	return listed
}

// installed returns why a profile's program cannot be started, or nil.
func installed(profile launch.Profile, env spawn.Env, dir string) error {
	_, err := env.LookPath(dir, profile.Program(env))
	return err
}

type startable struct {
	Name      string `json:"name"`
	Title     string `json:"title"`
	Installed bool   `json:"installed"`

	// Command starts it in a shell, and takes the flags of `deskrig agent`.
	Command string `json:"command"`
}

type startables struct {
	Agents []startable `json:"agents"`
}

func (t *Toolset) kinds() tool.Tool {
	return tool.Define(tool.Spec[tool.None, startables]{
		Name:        "agent_kinds",
		Description: "List the kinds and profiles that can be started in a session, with the command for each.",
		ReadOnly:    true,
		Run: func(_ context.Context, c *tool.Caller, _ *tool.None) (*startables, error) {
			env := c.Environ()
			self, err := connect.Program(env)
			runner := connect.Here(env, "").Runner(self)
			all := &startables{}
			for _, profile := range launch.Profiles(t.Config.Last()) {
				each := startable{profile.Name, profile.Name, installed(profile, env, c.Dir) == nil, launch.Command(env, runner, profile.Name)}
				if kind, unknown := launch.Lookup(profile.Name); unknown == nil {
					each.Title = kind.Title
				}
				all.Agents = append(all.Agents, each)
			}
			return all, err
		},
	})
}
