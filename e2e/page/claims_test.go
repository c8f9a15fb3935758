//go:build linux

package page_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/page/browser"
)

func TestActivityTellsWhatHappenedInWords(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t, "--max-wait", "1s")
	agent.Config("[policy]\nask_commands = ['touch']\n")
	page := browser.Open(agent.Rig)
	show(page, "activity")
	agent.Write("logs/old.log", "")
	plan := agent.Call("file_delete", e2e.Args{"path": "logs", "glob": "*.log"}).Str("plan_id")
	agent.Call("file_delete", e2e.Args{"plan_id": plan}).WantOK()
	page.Want(".happening[data-tool=file_delete] code", "logs")

	agent.Write("note.txt", "red\nblue\n")
	agent.Call("file_edit", e2e.Args{"path": "note.txt", "edits": []e2e.Args{{"old": "red\nblue", "new": "green"}}}).WantOK()
	page.Click(".happening[data-tool=file_edit] [aria-expanded]")
	page.Want(".details .removed", "-blue")
	page.Want(".details .added", "+green")
	page.Hover(browser.Point{X: 5, Y: 5})
	agent.Call("file_edit", e2e.Args{"path": "note.txt", "edits": []e2e.Args{{"old": "pink", "new": ""}}}).WantError("NO_MATCH")
	page.Want(".happening .badge", "Text not found")

	agent.Call("execute_command", e2e.Args{"command": "touch a"}).WantError("CONSENT_PENDING")
	page.Press(".question", "Allow once")
	page.WantNo(".question", "")
	agent.Call("execute_command", e2e.Args{"command": "touch a"}).WantOK()
	page.Want(".happening .badge", "Approved")
	page.Want(".happening .badge", "Asked you")
	page.Screenshot("activity-words")
}

func TestEveryErrorCodeHasItsWords(t *testing.T) {
	t.Parallel()
	source := webSource(t, "views/calls.tsx")
	_, codes, _ := strings.Cut(webSource(t, "daemon/tools.gen.ts"), `"ALREADY_EXISTS"`)
	codes, _, _ = strings.Cut(codes, ";")
	all := regexp.MustCompile(`[A-Z_]+`).FindAllString(codes, -1)
	if len(all) == 0 {
		t.Fatal("no code was found")
	}
	for _, code := range all {
		if !strings.Contains(source, code+": [") {
			t.Errorf("views/calls.tsx has no words for %s", code)
		}
	}
}

func TestATokensClientIsListedAndRevokingTellsWhatItRuns(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	page := browser.Open(rig)
	start := func(name string) (pid int) {
		overHTTP := &sdk.StreamableClientTransport{Endpoint: "http://" + rig.Status().HTTP + "/mcp", HTTPClient: e2e.Bearer(rig.Token(name))}
		client := rig.Connect(e2e.AgentOptions{Transport: overHTTP})
		return client.Call("session_create", e2e.Args{"name": name, "command": "sleep 600", "wait": 0}).Int("pid")
	}
	pid := start("laptop")
	show(page, "clients")
	page.Want(".section:first-of-type .row", "By token")
	page.Press(".row", "Revoke")
	page.Want("dialog", "sleep 600")
	page.Screenshot("revoke")
	page.Press("dialog", "Revoke")
	e2e.WantGone(t, pid)
	page.Want(".note", "No agent is connected.")

	start("desk")
	if got := rig.CLI("token", "revoke", "desk"); got.Code != 0 || !strings.Contains(got.Stderr, `still running: "sleep 600"`) {
		t.Errorf("token revoke gave %+v", got)
	}
}

func TestSettingsShowsTheRulesThatHold(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	rig.Config("[policy]\nmode = 'read_only'\n[clients.builder]\nmode = 'trusted'\n")
	rig.Token("laptop", "--mode", "standard")
	page := browser.Open(rig)
	show(page, "settings")
	page.Want(".row", "a mode of their own: builder (Trusted), laptop (Standard)")
	rig.Config("[policy]\nmode = 'trustde'\n")
	page.Want(".problem", "line 2")
	page.WantNo(".page", "Agents can read")
	page.WantNo(".segmented", "Read only")
	rig.Config("")
	page.Want("[aria-pressed=true]", "Standard")
}

func TestAStackInASubfolderStartsAndItsFailureGoes(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t)
	stack := func(command string) {
		agent.Write("examples/stack/deskrig.toml", "[services.api]\ncommand = '"+command+"'\nready_log = 'up in stack'\n")
	}
	stack("echo broken-$((6*7)); exit 3")
	agent.Write("node_modules/theirs/Procfile", "web: false\n")
	page := browser.Open(agent.Rig)
	show(page, "services")
	page.Want(".row", "examples/stack")
	page.WantNo(".row", "theirs")
	page.Press(".row", "Start dev")
	page.Want(".problem", "broken-42")
	page.Screenshot("services-failed")
	stack(`echo "up in ${PWD##*/}"; sleep 600`)
	page.WantNo(".problem", "")
	agent.Call("process_start", e2e.Args{"name": "crash", "command": "exit 3"}).WantError("NOT_READY")
	page.Want(".sidebar .badge.bad", "1")
	page.Press("[data-name=crash]", "Clear")
	page.WantNo("[data-name=crash]", "")
	page.WantNo(".sidebar .badge", "")
	page.Press(".row", "Start dev")
	page.Want(".service .badge", "Ready")
}

func TestTasksAndCompanionFollowTheAgent(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t, "--tools", "companion", "--client", "helper")
	page := browser.Open(agent.Rig)
	show(page, "companion")
	page.Click(".task-box textarea")
	run(page, "tidy up")
	page.Want(".progress", "Kept until an agent listens")
	agent.Call("companion_socket_connect_and_wait", nil).WantField("task_received", true)
	show(page, "tasks")
	page.Want(".task .steps", "helper is on it")
	page.Want(".task-facts", "project")
	page.WantNo(".page", "No agent")

	show(page, "usage")
	agent.Kill()
	page.Want(".needs-you", "1 needs you")
	page.Shortcut(input.KeyJ)
	page.Want(".task", "helper went away")
	page.WantNo(".needs-you", "")
	page.Press(".task", "Cancel")

	// This one leaves between two waits, which nothing announces.
	show(page, "companion")
	between := agent.Agent("--tools", "companion")
	between.Call("companion_socket_connect_and_wait", e2e.Args{"timeout_sec": 1}).WantOK()
	page.Want(".companion-status", "Waiting")
	between.Kill()
	page.Want(".companion-status", "No agent")
}

func TestALiveShellIsNotShownAsEnded(t *testing.T) {
	t.Parallel()
	page := browser.Open(e2e.NewRig(t))
	newTerminal(page)
	run(page, "sleep 600")
	page.Want(".pane .dot.busy", "")
	page.Keys(input.ControlLeft, input.KeyC)
	page.Want(".pane .dot[title=Idle]", "")
	page.WantNo(".pane header", "Exit")
	run(page, "exit")
	page.Want(".pane header", "Exit 130")
}

func TestAQuestionShowsAllThatItAsks(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t, "--client", "writer", "--max-wait", "1s")
	agent.Config("[policy]\nask_commands = ['touch']\n")
	page := browser.Open(agent.Rig)
	padding := strings.Repeat("echo padding padding padding\n", 400)
	long := padding + "echo in-the-middle\n" + padding + "touch at-the-end"
	agent.Call("execute_command", e2e.Args{"command": long}).WantError("CONSENT_PENDING")
	page.Want(".floating-question .exact", "touch at-the-end")
	page.Until(`() => { const { scrollHeight, clientHeight } = document.querySelector(".asked-for"); return scrollHeight <= clientHeight }`)
	page.Screenshot("question-long")
	page.Click(".question .fold")
	page.Want(".floating-question .exact", "in-the-middle")
	page.Press(".question", "Deny")

	outside := agent.Write(filepath.Join(agent.Home, "sql", "schema.sql"), "-- comment\nselect 1;\n")
	edits := []e2e.Args{{"old": "-- comment", "new": "++ more"}}
	agent.Call("file_edit", e2e.Args{"path": outside, "edits": edits}).WantError("CONSENT_PENDING")
	page.Want(".question .removed", "--- comment")
	page.Want(".question .added", "+++ more")
	page.Want(".question .grant", "lets writer do the like in "+filepath.Dir(outside)+" for 8 hours")
	page.Screenshot("question-folder")
}
