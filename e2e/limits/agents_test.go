//go:build linux && limits

package limits

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

func TestHookInput(t *testing.T) {
	l := try(t, "Agents", "A hook's input: 64 MiB")
	report := func(command string, size int) e2e.Output {
		start := fmt.Sprintf(`{"hook_event_name":"preToolUse","cursor_version":"2","workspace_roots":[%q],`+
			`"tool_name":"Shell","tool_input":{"command":%q},"unknown":"`, l.Dir, command)
		hook := l.Command("hook", "cursor")
		hook.Stdin = strings.NewReader(start + strings.Repeat("x", size-len(start)-len(`"}`)) + `"}`)
		return e2e.Run(t, hook)
	}
	l.at(func() {
		report("echo within", 64<<20)
		wantPart(t, l.MustCLI("audit"), "echo within")
	})
	l.past("It is not recorded", func() {
		const blocks = 2 // the exit code that a client takes for a refusal
		if out := report("echo beyond", 64<<20+1); out.Code == blocks || strings.Contains(l.MustCLI("audit"), "beyond") {
			t.Errorf("the hook gave %+v", out)
		}
	})
}

func TestClientRules(t *testing.T) {
	l := try(t, "Agents", "A client's own rules: 20,000")
	agent := l.Agent("--client", "claude")
	runWith := func(count int) *e2e.Result {
		var rules []string
		for i := range count {
			rules = append(rules, fmt.Sprintf("Bash(tool%d *)", i))
		}
		settings, err := json.Marshal(e2e.Args{"permissions": e2e.Args{"deny": rules}})
		e2e.Must(t, err)
		l.Write(".claude/settings.json", string(settings))
		return agent.Call("execute_command", e2e.Args{"command": "true"})
	}
	l.at(func() { runWith(20_000).WantOK() })
	l.past("Every call asks", func() { runWith(20_001).WantError("CONSENT_UNAVAILABLE") })
}
