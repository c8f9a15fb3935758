package pipeline

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/guard/policy"
	"github.com/deskrig/deskrig/internal/tool"
)

// List returns the tools that the caller may call. While the config file is
// broken it lists by the last good one, and calls say what is wrong.
func (p *Pipeline) List(_ context.Context, claim *tool.Claim) ([]tool.Info, error) {
	who := p.identify(claim)
	if who.escapee {
		return nil, errEscapee()
	}
	caller := who.free
	cfg, _ := p.Config.Get()
	if err := p.checkNames(caller, cfg); err != nil {
		return nil, err
	}
	tools, names := []tool.Info{}, []string{}
	for _, t := range p.tools {
		if listed(t) && offered(t, caller, cfg) {
			tools, names = append(tools, t.Info), append(names, t.Name)
		}
	}
	if caller.Via != tool.ViaCLI {
		p.Log.Info("client connected", "client", caller.Name(), "via", caller.Via, "project", caller.Project, "tools", strings.Join(names, ","))
	}
	return tools, nil
}

func errEscapee() error {
	return fault.New(fault.PolicyDenied, "A program in the sandbox cannot use Deskrig. Call the tool from the agent instead.")
}

// Info describes a tool, whoever may call it.
func (p *Pipeline) Info(name string) (tool.Info, bool) {
	if t := p.byName[name]; t != nil {
		return t.Info, true
	}
	return tool.Info{}, false
}

// find returns a tool, if this caller may call it now. Broken is the config
// file's error.
func (p *Pipeline) find(caller *tool.Caller, name string, cfg *config.Config, broken error) (*tool.Tool, error) {
	t := p.byName[name]
	if t != nil && t.Toolset == tool.Internal && (caller.Via == tool.ViaCLI || caller.Via == tool.ViaPage) {
		return t, nil
	}
	if t == nil || !listed(t) && (t.Toolset != tool.Bridge || caller.Via == tool.ViaStdio || caller.Via == tool.ViaHTTP) {
		var known []string
		for _, t := range p.tools {
			if listed(t) && offered(t, caller, cfg) {
				known = append(known, t.Name)
			}
		}
		return nil, fault.New(fault.NotFound, "There is no tool %.80q. %s", name, fault.Suggest(name, known)).With(tool.UnknownTool, true)
	}
	// What the broken file was meant to forbid is unknown, so nothing runs.
	if broken != nil {
		return nil, broken
	}
	if err := p.checkNames(caller, cfg); err != nil {
		return nil, err
	}
	if !offered(t, caller, cfg) {
		return nil, fault.New(fault.PolicyDenied, "%s is not turned on for this client. A person can add it with --tools, or under [clients.NAME] in %s.", name, p.Config.Path())
	}
	return t, nil
}

// listed reports whether agents are told of a tool.
func listed(t *tool.Tool) bool { return t.Toolset != tool.Internal && t.Toolset != tool.Bridge }

// offered reports whether a caller has a tool, and so have its creators.
func offered(t *tool.Tool, caller *tool.Caller, cfg *config.Config) bool {
	return !slices.ContainsFunc(policy.Chain(caller), func(each *tool.Caller) bool { return !selected(t, each, cfg) })
}

func selected(t *tool.Tool, caller *tool.Caller, cfg *config.Config) bool {
	if t.Toolset == tool.Bridge {
		t = &tool.Tool{Info: tool.Info{Name: t.Name, Toolset: "companion"}}
	}
	client := cfg.Clients[caller.Client]
	asked := caller.Tools
	if len(asked) == 0 {
		asked = client.Tools
	}
	if asked == nil {
		asked = []string{"default"}
	}
	denied := covers(client.DenyTools, t) || slices.Contains(client.DenyTools, t.Toolset)
	return covers(asked, t) && (client.Tools == nil || covers(client.Tools, t)) && !denied
}

func covers(names []string, t *tool.Tool) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		switch name {
		case "all", t.Name:
			return true
		case "default":
			return !t.OptIn && slices.Contains([]string{"terminal", "files", "process", "system"}, t.Toolset)
		}
		return !t.OptIn && name == t.Toolset
	})
}

// checkNames refuses a misspelt name, which in a deny list would deny nothing.
func (p *Pipeline) checkNames(caller *tool.Caller, cfg *config.Config) error {
	client := cfg.Clients[caller.Client]
	for _, name := range slices.Concat(caller.Tools, client.Tools, client.DenyTools) {
		if name == "all" || name == "default" || slices.ContainsFunc(p.tools, func(t *tool.Tool) bool { return t.Name == name || t.Toolset == name }) {
			continue
		}
		known := map[string]bool{"all": true, "default": true}
		for _, t := range p.tools {
			if listed(t) {
				known[t.Name], known[t.Toolset] = true, true
			}
		}
		where := "[clients." + caller.Client + "] in " + p.Config.Path()
		if slices.Contains(caller.Tools, name) {
			where = "--tools"
		}
		return fault.New(fault.InvalidArgument, "%s names %q, which is no tool or toolset. %s", where, name, fault.Suggest(name, slices.Sorted(maps.Keys(known))))
	}
	return nil
}
