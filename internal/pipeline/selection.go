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
func (c *Conn) List(context.Context) ([]tool.Info, error) {
	who := c.who()
	if who.inSandbox {
		return nil, errInSandbox()
	}
	caller := who.free
	cfg, _ := c.options.Config.Get()
	if err := c.checkNames(caller, cfg); err != nil {
		return nil, err
	}
	names := c.listed(caller, cfg)
	tools := make([]tool.Info, len(names))
	for i, name := range names {
		tools[i] = c.byName[name].Info
	}
	if caller.Via != tool.ViaCLI {
		c.options.Log.Info("client connected",
			"client", caller.Name(), "via", caller.Via, "project", caller.Project, "tools", strings.Join(names, ","))
	}
	return tools, nil
}

// listed names the tools that a caller is told of.
func (p *Pipeline) listed(caller *tool.Caller, cfg *config.Config) []string {
	var names []string
	for _, t := range p.tools {
		if t.Set.Listed() && offered(t, caller, cfg) {
			names = append(names, t.Name)
		}
	}
	return names
}

func errInSandbox() error {
	return fault.New(fault.PolicyDenied, "A program in the sandbox cannot use Deskrig. Call the tool from the agent instead.")
}

// find returns a tool, if this caller may call it now.
func (p *Pipeline) find(caller *tool.Caller, name string, cfg *config.Config, configErr error) (*tool.Tool, error) {
	t := p.byName[name]
	if t == nil || (!t.Set.Listed() && !slices.Contains(t.Set.Via, caller.Via)) {
		suggestion := fault.Suggest(name, p.listed(caller, cfg))
		return nil, fault.New(fault.NotFound, "There is no tool %.80q. %s", name, suggestion).With(tool.UnknownTool, true)
	}
	if stoodFor := p.byName[t.StandsFor]; stoodFor != nil && !caller.Person {
		_, err := p.find(caller, stoodFor.Name, cfg, configErr)
		return t, err
	}
	if t.Set.Always {
		return t, nil
	}
	// What the broken file was meant to forbid is unknown, so nothing runs.
	if configErr != nil {
		return nil, configErr
	}
	if err := p.checkNames(caller, cfg); err != nil {
		return nil, err
	}
	if !offered(t, caller, cfg) {
		return nil, fault.New(fault.PolicyDenied,
			"%s is not turned on for this client. A person can add it with --tools, or under [clients.NAME] in %s.", name, p.options.Config.Path())
	}
	return t, nil
}

// offered reports whether a caller has a tool, and so have its creators.
func offered(t *tool.Tool, caller *tool.Caller, cfg *config.Config) bool {
	return !slices.ContainsFunc(policy.Chain(caller), func(each *tool.Caller) bool { return !selected(t, each, cfg) })
}

func selected(t *tool.Tool, caller *tool.Caller, cfg *config.Config) bool {
	client := cfg.Clients[caller.Client]
	asked := caller.Tools
	if len(asked) == 0 {
		asked = client.Tools
	}
	if asked == nil {
		asked = []string{"default"}
	}
	denied := covers(client.DenyTools, t) || slices.Contains(client.DenyTools, t.Set.Selector())
	return covers(asked, t) && (client.Tools == nil || covers(client.Tools, t)) && !denied
}

func covers(names []string, t *tool.Tool) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		switch name {
		case "all", t.Name:
			return true
		case "default":
			return !t.OptIn && t.Set.Default
		}
		return !t.OptIn && name == t.Set.Selector()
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
			if t.Set.Listed() {
				known[t.Name], known[t.Toolset] = true, true
			}
		}
		where := "[clients." + caller.Client + "] in " + p.options.Config.Path()
		if slices.Contains(caller.Tools, name) {
			where = "--tools"
		}
		return fault.New(fault.InvalidArgument, "%s names %q, which is no tool or toolset. %s", where, name, fault.Suggest(name, slices.Sorted(maps.Keys(known))))
	}
	return nil
}
