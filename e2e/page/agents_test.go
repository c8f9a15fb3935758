//go:build linux

package page_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/input"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/connect/scripted"
	"github.com/deskrig/deskrig/e2e/page/browser"
	"github.com/deskrig/deskrig/e2e/xrig"
)

// standIn is an agent that runs a hook for each line of the file "hook".
const standIn = `#!/bin/bash
echo "started with ${*: -2}"
tail -n +1 -f hook | while read -r input; do echo "$input" | deskrig hook claude; done &
while read -r line; do [ "$line" = crash ] && exit 3; done
`

func TestAHookChangesTheAgentsState(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	programs := filepath.Dir(rig.Write(filepath.Join(rig.Home, "bin", "claude"), standIn))
	rig.Env = rig.Env.With("PATH", programs+":"+rig.Env.Get("PATH"))
	rig.Write("hook", "")
	hook := func(input string) {
		e2e.Run(t, rig.Program("sh", "-c", `echo "$0" >> hook`, input))
	}
	agent := rig.Agent()
	page := browser.Open(rig)
	want := func(label, state string) {
		t.Helper()
		page.Want(".pane header .badge", label)
		if listed, printed := agent.Call("session_list", nil).Text, rig.MustCLI("ls"); !strings.Contains(listed, `"agent_state":"`+state+`"`) || !strings.Contains(printed, state) {
			t.Fatalf("%s is not in\n%s\n%s", state, listed, printed)
		}
	}

	page.Press(".launcher", "Claude Code")
	want("Waiting for input", "waiting_input")
	hook(`{"hook_event_name":"UserPromptSubmit","session_id":"talk-1"}`)
	want("Working", "working")

	newTerminal(page)
	page.Eval(`() => { document.hasFocus = () => false; window.Notification = class { static permission = "granted"; constructor(_, { body }) { window.notified = body } close() {} } }`)
	// A toast may have gone again before a slow test looks.
	page.Eval(`() => new MutationObserver(() => window.toasted += document.querySelector(".toasts").textContent).observe(document.querySelector(".toasts"), { childList: true })`)
	hook(`{"hook_event_name":"PermissionRequest","tool_name":"Bash"}`)
	want("Waiting for approval", "waiting_approval")
	page.Until(`(text) => window.notified === text && window.toasted.includes(text)`, "claude in project: Waiting for approval")
	page.Want(".needs-you", "1 needs you")
	page.Shortcut(input.KeyJ)
	page.Want(focused+" header", "Claude Code")
	// A second key could arrive after the next question, and answer that.
	page.Keys(input.Enter)
	want("Working", "working")

	hook(`{"hook_event_name":"PermissionRequest","tool_name":"Bash"}`)
	want("Waiting for approval", "waiting_approval")
	hook(`{"hook_event_name":"Stop","last_assistant_message":"approval granted"}`)
	want("Finished", "finished")
	page.WantNo(".needs-you", "")
	run(page, "crash")
	want("Failed", "failed")

	rig.PowerCut()
	rig.Write("hook", "")
	rig.MustCLI("daemon", "start")
	page.Press(".pane footer", "Resume Claude Code")
	page.Want(screen, "started with --resume talk-1")
}

func TestWithNoPageOpenTheDesktopIsTold(t *testing.T) {
	t.Parallel()
	browser.ChromiumOnly(t, "it needs no browser")
	xrig.Need(t, "dunst", "dunstctl")
	desktop := xrig.Bare(t)
	desktop.StartBus()
	desktop.Run("dunst")
	rig := e2e.NewRig(t)
	rig.Env = append(rig.Env, desktop.Vars()...)
	agent := rig.Agent()
	e2e.Eventually(t, "dunst to start", func() bool { return !agent.Call("notify", e2e.Args{"message": "Ready"}).IsError })
	agent.Call("session_execute", e2e.Args{"session_id": session(agent, "review"), "command": `echo '{"hook_event_name":"PermissionRequest"}' | deskrig hook codex; read -r`}).WantOK()
	e2e.Eventually(t, "the notification", func() bool {
		desktop.Output("dunstctl", "close-all")
		return strings.Contains(desktop.Output("dunstctl", "history"), "Codex is waiting for approval")
	})
}

func TestCodexKeepsTheUsersServersAndTheirOwnEntry(t *testing.T) {
	t.Parallel()
	browser.ChromiumOnly(t, "it needs no browser")
	rig := e2e.NewRig(t)
	scripted.NewModel(t, "", nil).Install(rig)
	config := filepath.Join(rig.Home, ".codex", "config.toml")
	rig.Write(config, rig.Read(config)+"[mcp_servers.theirs]\ncommand = 'true'\n")
	listed := func() string { return rig.MustCLI("agent", "codex", "--", "mcp", "list") }
	if got := listed(); !strings.Contains(got, "theirs") || !strings.Contains(got, "--client codex") {
		t.Fatalf("Codex lists:\n%s", got)
	}
	rig.MustCLI("connect", "codex", "--tools", "files")
	if got := listed(); !strings.Contains(got, "--tools files") {
		t.Fatalf("the user's limit is gone:\n%s", got)
	}
}

// enterUntil presses Enter more than once, since agents ignore a key that comes
// just after their question or after other keys.
func enterUntil(t *testing.T, page *browser.Page, taken func() bool) {
	var pressed time.Time
	e2e.Eventually(t, "the agent to take Enter", func() bool {
		done := taken()
		if !done && time.Since(pressed) > 2*time.Second {
			page.Keys(input.Enter)
			pressed = time.Now()
		}
		return done
	})
}

func TestRealAgentsStartConnectedAndReport(t *testing.T) {
	t.Parallel()
	browser.ChromiumOnly(t, "it is slow, and about the agents")
	for name, c := range map[string]struct {
		title, prompt, config string
		asks                  bool
	}{
		"claude":   {"Claude Code", "❯", ".claude.json", true},
		"codex":    {"Codex", "scripted", ".codex/config.toml", true},
		"gemini":   {"Gemini CLI", "Type your message", ".gemini/settings.json", true},
		"opencode": {"OpenCode", "Ask anything", ".config/opencode/opencode.json", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rig := e2e.NewRig(t)
			model := scripted.NewModel(t, "execute_command", e2e.Args{"command": `echo "plum-$((6 * 7))"`})
			model.Install(rig)
			rig.Write(filepath.Join(rig.Home, ".claude", "settings.json"), `{"permissions":{"ask":["mcp__deskrig"]}}`)
			page := browser.Open(rig)
			page.Press(".launcher", c.title)
			page.Want(screen, c.prompt)
			page.Want(".pane .badge", "Waiting for input")
			page.Type("Go now")
			page.Want(screen, "Go now")
			e2e.Eventually(t, "the agent to connect", func() bool { return rig.Status().Clients > 0 })
			enterUntil(t, page, func() bool { return strings.Contains(model.Requests(), "Go now") })
			if c.asks {
				page.Want(".pane .badge", "Waiting for approval")
				page.Screenshot("approval-" + name)
				enterUntil(t, page, func() bool { return model.Results() != "" })
			}
			page.Want(".pane .badge", "Finished")
			if !strings.Contains(model.Results(), "plum-42") {
				t.Errorf("the model got %s", model.Results())
			}
			if own := rig.Read(filepath.Join(rig.Home, c.config)); strings.Contains(own, `"deskrig"`) || strings.Contains(own, "mcp_servers") || strings.Contains(own, " hook ") {
				t.Errorf("the user's own configuration became %s", own)
			}

			page.Shortcut(input.KeyW)
			page.Press("dialog", "Close")
			page.Press(".launcher", "Resume "+c.title)
			page.Want(screen, scripted.Answer)
		})
	}
}
