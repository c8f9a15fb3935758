package pipeline

import (
	"encoding/json"

	"github.com/deskrig/deskrig/internal/agents/roster"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/tool"
)

// savedCaller is a session's creator on its way to the next daemon, so that what runs
// in the session stays within that caller's limits. It may only gain members.
type savedCaller struct {
	Claim    tool.Claim   `json:"claim"`
	Mode     string       `json:"mode,omitempty"`
	Project  string       `json:"project"`
	Person   bool         `json:"person,omitempty"`
	Agent    string       `json:"agent,omitempty"`
	Session  string       `json:"session,omitempty"`
	Confined bool         `json:"confined,omitempty"`
	Creator  *savedCaller `json:"creator,omitempty"`
}

// SaveCreator spells a *tool.Caller as JSON. That holds its environment, and must not reach the disk.
func SaveCreator(creator any) []byte {
	caller, _ := creator.(*tool.Caller)
	data, _ := json.Marshal(saveCaller(caller))
	return data
}

func saveCaller(c *tool.Caller) *savedCaller {
	if c == nil {
		return nil
	}
	saved := &savedCaller{
		Claim: c.Claim, Mode: c.Mode, Project: c.Project, Person: c.Person, Session: c.Session,
		Confined: c.Confine != nil, Creator: saveCaller(c.Creator),
	}
	if c.Agent != nil {
		saved.Agent = c.Agent.ID
	}
	return saved
}

// RestoreCreator is the inverse of SaveCreator. An agent that has ended since is left out.
func (p *Pipeline) RestoreCreator(data []byte, agents *roster.Roster) any {
	var saved *savedCaller
	if json.Unmarshal(data, &saved) != nil || saved == nil {
		return nil
	}
	return p.restoreCaller(saved, agents)
}

func (p *Pipeline) restoreCaller(saved *savedCaller, agents *roster.Roster) *tool.Caller {
	if saved == nil {
		return nil
	}
	c := &tool.Caller{
		Claim: saved.Claim, Project: saved.Project, Person: saved.Person, Session: saved.Session,
		Creator: p.restoreCaller(saved.Creator, agents),
	}
	c.Mode = saved.Mode
	if saved.Agent != "" {
		c.Agent = agents.Find(saved.Agent)
	}
	c.Environ = func() spawn.Env { return p.options.Login().Complete(c.Env) }
	if saved.Confined {
		c.Confine = func(words []string, own ...string) ([]string, error) { return p.confine(c, words, own) }
	}
	return c
}
