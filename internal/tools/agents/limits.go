package agents

import (
	"context"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/agents/connect"
	"github.com/deskrig/deskrig/internal/agents/dispatch"
	"github.com/deskrig/deskrig/internal/agents/launch"
	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/guard/clientrules"
	"github.com/deskrig/deskrig/internal/guard/policy"
	"github.com/deskrig/deskrig/internal/tool"
)

// limit gives a child no more rights than its parent. What it does through Deskrig
// is bound by its creator's limits in any case. Its own tools are not, so it does
// without those that could get round them.
func (t *Toolset) limit(ctx context.Context, c *tool.Caller, child *dispatch.Child) error {
	if c.Person {
		return nil
	}
	cfg := t.Config.Last()
	var restricted clientrules.Act
	for _, set := range t.Policy.ClientRules(cfg, c) {
		// A client of the same kind, in the same project, reads these rules itself.
		if set.Name == child.Profile.Kind && child.Project == c.Project && child.Profile.EnvFile == "" {
			continue
		}
		for _, rule := range set.Rules() {
			if rule.File != clientrules.Defaults {
				restricted |= rule.Acts
			}
		}
	}
	if policy.Mode(cfg, c) == config.Strict {
		restricted |= clientrules.Run | clientrules.Write
	}
	restricted |= lacking(ctx, c)
	// A shell can do whatever the other tools can.
	child.Without = launch.Without{Shell: restricted != 0, Edits: restricted&clientrules.Write != 0, Reads: restricted&clientrules.Read != 0}
	sandboxed := policy.Sandboxed(cfg, c)
	if child.Profile.Kind == "" {
		if restricted != 0 || (sandboxed && c.Confine == nil) {
			return fault.New(fault.PolicyDenied,
				"The profile %s is a plain command, which cannot be held to your limits. Start a kind, such as codex.", child.Profile.Name)
		}
		child.Spec.Confine = child.Spec.Creator.(*tool.Caller).Confine
	} else if sandboxed && !hasOwnSandbox(child) {
		child.Without.Shell = true
	}
	return nil
}

// lacking returns what a caller cannot do at all. A chat client or a token may have
// no tools but those that Deskrig gives it.
func lacking(ctx context.Context, c *tool.Caller) (acts clientrules.Act) {
	if kind := c.AgentKind(); c.Via == tool.ViaCLI || (c.Via == tool.ViaStdio && kind != "" && kind != "claude-desktop") {
		return 0
	}
	offered, _ := c.Conn.List(ctx) // without a list, it lacks everything
	needed := map[string]clientrules.Act{
		"execute_command": clientrules.Run, "file_read": clientrules.Read, "file_write": clientrules.Write,
	}
	for name, act := range needed {
		if !slices.ContainsFunc(offered, func(info tool.Info) bool { return info.Name == name }) {
			acts |= act
		}
	}
	return acts
}

// hasOwnSandbox is for Codex alone, whose sandbox is on unless a setting or an argument
// says otherwise, and covers every command.
func hasOwnSandbox(child *dispatch.Child) bool {
	client, err := connect.Lookup(child.Profile.Kind)
	loosens := func(arg string) bool { return strings.Contains(arg, "danger") || arg == "--yolo" }
	return err == nil && client.Name == "codex" && !slices.ContainsFunc(child.Profile.Args, loosens) &&
		client.Sandboxes(connect.Here(child.Spec.Env, child.Project))
}
