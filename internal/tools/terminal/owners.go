package terminal

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/agents/roster"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/tool"
)

func label(s *terminal.Session) string { return "the session " + cmp.Or(s.Name(), s.ID) }

// closing names whom the end of a session would disturb.
func (t *Toolset) closing(c *tool.Caller, s *terminal.Session) []tool.Disturbance {
	if !s.Live() {
		return nil
	}
	return c.Disturbing("close", "closed", label(s), append(t.working(c, s), tool.OwnerOf(s.Creator))...)
}

// interrupting names whom the end of a session's command would disturb.
func (t *Toolset) interrupting(c *tool.Caller, s *terminal.Session) []tool.Disturbance {
	return c.Disturbing("interrupt", "interrupted", label(s), t.working(c, s)...)
}

// working returns the agent that runs in a session, unless the caller put it there, and
// the one whose command runs.
func (t *Toolset) working(c *tool.Caller, s *terminal.Session) (agents []*roster.Agent) {
	if inside := t.Agents.InSession(s.ID); inside != nil && !opened(c, s) {
		agents = append(agents, inside)
	}
	if s.Kind != terminal.Shell { // it runs one thing, which is its owner's
		return append(agents, tool.OwnerOf(s.Creator))
	}
	history := s.History()
	if last := len(history) - 1; last >= 0 && (history[last].Status == terminal.Running || history[last].Status == terminal.WaitingInput) {
		agents = append(agents, t.Agents.Find(history[last].By))
	}
	return agents
}

func opened(c *tool.Caller, s *terminal.Session) bool {
	return c.Agent != nil && c.Agent == tool.OwnerOf(s.Creator)
}

// typing adds what keys mean for other agents. An agent takes them for the person's, also
// as the answer to an approval, so only one that the caller ran as its own command is exempt.
func (t *Toolset) typing(c *tool.Caller, s *terminal.Session, keys string, effects *tool.Effects) {
	inside := t.Agents.InSession(s.ID)
	if inside != nil && (inside.Parent != "" || !opened(c, s)) {
		effects.Prompts = inside.Name
	}
	const ctrlC, ctrlD, ctrlZ, ctrlBackslash = "\x03", "\x04", "\x1a", "\x1c"
	if strings.ContainsAny(keys, ctrlC+ctrlD+ctrlZ+ctrlBackslash) {
		effects.Disturbs = t.interrupting(c, s)
	}
}

// checkSame refuses a session that has the wanted name but is not the shell that was asked
// for. What a call leaves out matters only if the session is another live agent's.
func checkSame(c *tool.Caller, s *terminal.Session, in *CreateInput) error {
	owner := tool.OwnerOf(s.Creator)
	foreign := c.Agent != nil && owner != c.Agent && owner.Live()
	_, dir := s.Shell()
	started, _ := realpath.Resolve(s.Env().Get("PWD"))
	var difference string
	switch {
	case (in.Cwd != "" || foreign) && in.dir != dir && (in.dir != started || foreign):
		difference = "in " + dir
	case !sameVariables(s.Env(), in.env, slices.Collect(maps.Keys(in.Env))), foreign && !sameVariables(s.Env(), in.env, addedVariables(s)):
		difference = "with other variables"
	default:
		return nil
	}
	whose := "A session"
	if foreign {
		whose = owner.Name + "'s session"
	}
	return fault.New(fault.Conflict, "%s has the name %q already, %s, so nothing was run. Choose another name.", whose, in.Name, difference).
		With("session_id", s.ID)
}

func sameVariables(a, b spawn.Env, names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return a.Get(name) != b.Get(name) })
}

// addedVariables names those that a session's creator asked for.
func addedVariables(s *terminal.Session) (names []string) {
	creator, _ := s.Creator.(*tool.Caller)
	if creator == nil || creator.Environ == nil {
		return nil
	}
	inherited := terminal.Environment(creator.Environ())
	for _, entry := range s.Env() {
		name, value, _ := strings.Cut(entry, "=")
		if name != "PWD" && !strings.HasPrefix(name, "DESKRIG_") && value != inherited.Get(name) {
			names = append(names, name)
		}
	}
	return names
}
