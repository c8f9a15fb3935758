//go:build linux

package connect_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/connect/scripted"
)

// denials forbid `touch`, and reading .env, each in its client's own words.
var denials = map[string]func(r *e2e.Rig){
	"claude": func(r *e2e.Rig) {
		r.Write(".claude/settings.json", `{"permissions": {"deny": ["Read(./.env)", "Bash(touch:*)"]}}`)
	},
	"codex": func(r *e2e.Rig) {
		r.Write(filepath.Join(r.Home, ".codex/rules/default.rules"), `prefix_rule(pattern = ["touch"], decision = "forbidden")`)
		config := filepath.Join(r.Home, ".codex/config.toml")
		r.Write(config, "default_permissions = \"mine\"\n"+r.Read(config)+`
[permissions.mine]
extends = ":workspace"
filesystem = { "`+r.Path(".env")+`" = "deny" }
`)
	},
	"gemini": func(r *e2e.Rig) {
		r.Write(filepath.Join(r.Home, ".gemini/policies/mine.toml"), `rule = [
			{ toolName = "run_shell_command", commandPrefix = "touch", decision = "deny", priority = 100 },
			{ toolName = "read_file", argsPattern = '\.env"', decision = "deny", priority = 100 },
		]`)
	},
	"opencode": func(r *e2e.Rig) {
		r.Write("opencode.json", `{"permission": {"bash": {"touch *": "deny"}, "read": {"*.env": "deny"}}}`)
	},
}

func TestEachClientsDenyRulesHoldThroughDeskrig(t *testing.T) {
	const denied = "POLICY_DENIED"
	for name, deny := range denials {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := e2e.NewRig(t)
			r.Write(".env", "KEY=hidden-plum\n")
			r.Write("open.txt", "KEY=open-pear\n")
			model := scripted.NewModel(t, "", nil)
			model.Install(r)
			deny(r)
			r.MustCLI("connect", name)
			prompt := model.Script("rules",
				scripted.Call("execute_command", e2e.Args{"command": "true && env touch ran"}),
				scripted.Call("execute_command", e2e.Args{"command": "cat .env"}),
				scripted.Call("file_read", e2e.Args{"path": ".env"}),
				scripted.Call("file_search", e2e.Args{"pattern": "KEY", "no_ignore": true}),
				scripted.Say(scripted.Answer),
			)
			// Codex's --sandbox would take the place of its profile.
			words := scripted.Headless(name, prompt)
			if name == "codex" {
				words = append(words[:3], words[5:]...)
			}
			wantIn(t, run(r, words...), scripted.Answer)

			wantIn(t, model.Requests(), denied, "open-pear")
			if strings.Contains(model.Requests(), "hidden-plum") {
				t.Error("the denied file reached the model")
			}
			if _, err := os.Stat(r.Path("ran")); err == nil {
				t.Error("the denied command ran")
			}
			if log := r.MustCLI("audit"); strings.Count(log, denied) != 3 {
				t.Errorf("the record is:\n%s", log)
			}
		})
	}
}
