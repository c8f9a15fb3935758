package policy

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/deskrig/deskrig/internal/agents/roster"
	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/guard/clientrules"
	"github.com/deskrig/deskrig/internal/tool"
)

// ClientRules returns the rules that a person has given the caller's own client,
// and those of whoever it acts for.
func (p *Policy) ClientRules(cfg *config.Config, c *tool.Caller) (sets []*clientrules.Set) {
	for _, each := range Chain(c) {
		for _, set := range p.ownRules(cfg, each) {
			if !slices.Contains(sets, set) {
				sets = append(sets, set)
			}
		}
	}
	return sets
}

func (p *Policy) ownRules(cfg *config.Config, c *tool.Caller) []*clientrules.Set {
	place := clientrules.Place{Env: c.Env, Project: c.Project, Dir: c.Dir, Roots: c.ClientRoots}
	if c.Forwarded != nil {
		return p.Rules.Forwarded(c.Forwarded.ClientRules, place)
	}
	kind := c.AgentKind()
	if kind == "" {
		kind = roster.KindOf("", c.Label)
	}
	signs := clientrules.Signs{Names: []string{c.Client, kind}}
	if c.Via == tool.ViaCLI {
		signs.Shell = c.Env
	}
	place.ToolsReplaced = cfg.Clients[c.Client].ReplacesTools || cfg.Clients[kind].ReplacesTools
	return p.Rules.For(signs, place)
}

// clientsRestrict reports whether a rule of the caller's client is about one of these acts.
func (j *judge) clientsRestrict(acts clientrules.Act) bool {
	return slices.ContainsFunc(j.clients, func(set *clientrules.Set) bool { return set.Binds(acts) })
}

// obey follows a client's rule, if there is one, in every mode. what says what the call does.
func (j *judge) obey(set *clientrules.Set, rule *clientrules.Rule, what string) {
	if rule == nil {
		return
	}
	concern := ruleConcern(set, rule, what)
	if rule.WholeTool {
		remedy := j.configRemedy("clients."+set.Name, "set replaces_tools = true")
		concern.Remedy += " Perhaps it is only there to make the agent use Deskrig's tools. " + remedy
	}
	if rule.Decision == clientrules.Deny {
		concern.Remedy = "Do not try another way. " + concern.Remedy
		j.deny(concern)
		return
	}
	concern.Subject = fmt.Sprintf("rule %q in %s", rule.Text, rule.File)
	j.alwaysAsk(concern)
}

// suspect asks about a call that a client's rule, if there is one, may or may not cover.
func (j *judge) suspect(set *clientrules.Set, rule *clientrules.Rule, what, remedy string) {
	if rule != nil {
		concern := ruleConcern(set, rule, what)
		concern.Remedy = cmp.Or(remedy, concern.Remedy)
		concern.Subject = what
		j.alwaysAsk(concern)
	}
}

func ruleConcern(set *clientrules.Set, rule *clientrules.Rule, what string) Concern {
	verb := "asks about"
	if rule.Decision == clientrules.Deny {
		verb = "denies"
	}
	if rule.Problem != "" {
		return Concern{
			Reason: fmt.Sprintf("%s, which %s's rules may cover. %s", what, set.Client, rule.Complaint()),
			Remedy: "A person can correct that file.",
		}
	}
	return Concern{
		Reason: fmt.Sprintf("%s, which %s %s: `%.200s` in %s.", what, set.Client, verb, rule.Text, rule.File),
		Remedy: "A person can change that rule.",
	}
}
