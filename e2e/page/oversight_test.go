//go:build linux

package page_test

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/page/browser"
)

// show opens a view: by its entry in the sidebar, or by the one that it shares.
func show(page *browser.Page, view string) {
	main := cmp.Or(map[string]string{"companion": "tasks", "usage": "activity", "clients": "settings"}[view], view)
	if page.Eval(`() => document.querySelector(".topbar") !== null`) == "true" {
		page.Click(".topbar > button")
	}
	page.Click(".sidebar [data-view=" + main + "]")
	if main != view {
		page.Click(".siblings [data-view=" + view + "]")
	}
}

// inBackground makes a call that waits for the person, and returns a way to wait for it.
func inBackground(agent *e2e.Agent, name string, args e2e.Args) func() *e2e.Result {
	var result *e2e.Result
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = agent.Try(agent.T.Context(), name, args)
		done <- err
	}()
	return func() *e2e.Result {
		e2e.Must(agent.T, <-done)
		return result
	}
}

func TestApprovingAndDenying(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t, "--client", "writer")
	agent.Config("[policy]\nask_commands = [\"touch\"]\n")
	page := browser.Open(agent.Rig)

	denied := inBackground(agent, "execute_command", e2e.Args{"command": "touch 'no\u202etxt.exe'"})
	page.Want(".floating-question", "writer asks for approval")
	page.Want(".floating-question .exact", `touch 'no\u`)
	page.Until(`() => document.title.startsWith("(1)")`)
	page.Press(".question", "Deny")
	denied().WantError("CONSENT_DENIED")
	if made, _ := os.ReadDir(agent.Dir); len(made) > 0 {
		t.Fatalf("a denied command made %v", made)
	}

	outside := agent.Write(filepath.Join(agent.Home, "notes.txt"), "red\nblue\n")
	approved := inBackground(agent, "file_edit", e2e.Args{"path": outside, "edits": []e2e.Args{{"old": "blue", "new": "green"}}})
	page.Want(".question .removed", "-blue")
	page.Shortcut(input.KeyJ)
	page.Want(".page .question .added", "+green")
	page.Press(".page .question", "Allow once")
	approved().WantOK()
	page.Want(".empty", "Nothing to approve")
	if got := agent.Read(outside); got != "red\ngreen\n" {
		t.Fatalf("the file holds %q", got)
	}
}

func TestUndoFromTheTimeline(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t)
	agent.Write("kept.txt", "before\n")
	page := browser.Open(agent.Rig)
	show(page, "activity")
	agent.Call("file_write", e2e.Args{"path": "kept.txt", "content": "after\n"}).WantOK()
	agent.Call("file_write", e2e.Args{"path": "other.txt", "content": "other\n"}).WantOK()
	page.Want(".happening", "other.txt")

	page.Click(".filters input")
	page.Type("kept")
	page.WantNo(".happening", "other.txt")
	page.Press(".happening", "Undo")
	page.Want(".happening .badge", "Undone")
	if kept, other := agent.Read("kept.txt"), agent.Read("other.txt"); kept != "before\n" || other != "other\n" {
		t.Fatalf("the files hold %q and %q", kept, other)
	}

	show(page, "usage")
	page.Want(".charts tr", "file_write2")
}

func TestAStackGoesUpAndDown(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	rig.Write("deskrig.toml", "[services.worker]\ncommand = 'echo \"ready $((6 * 7))\"; sleep 600'\nready_log = 'ready 42'\n")
	page := browser.Open(rig)
	show(page, "services")
	page.Press(".section", "Start dev")
	page.Want(".service .badge", "Ready")
	page.Press(".service", "Logs")
	page.Want(".log .xterm-rows", "ready 42")
	page.Press(".section", "Stop all")
	page.WantNo(".service .badge", "Ready")

	rig.Write("deskrig.toml", "[services.worker]\ncommand = 'echo \"broken $((6 * 7))\"; exit 3'\nready_log = 'ready'\n")
	page.Press(".section", "Start dev")
	page.Want(".problem", "broken 42")
}

func TestSettingsKeepTheFilesComments(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t)
	const mine = "# Mine.\n[policy]\nmode = \"%\" # for now\n"
	agent.Config(strings.ReplaceAll(mine, "%", "standard"))
	page := browser.Open(agent.Rig)
	show(page, "settings")
	page.Press(".segmented", "Read only")
	page.Want(".row", "Agents can read, and change nothing.")
	if got := agent.Read(filepath.Join(agent.State, "config.toml")); !strings.HasPrefix(got, strings.ReplaceAll(mine, "%", "read_only")) {
		t.Fatalf("config.toml became:\n%s", got)
	}
	agent.Call("file_write", e2e.Args{"path": "a", "content": ""}).WantError("POLICY_DENIED")

	// The rules are for agents: the person still has a terminal.
	newTerminal(page)
	run(page, "echo \"mine $((1 + 1))\"")
	page.Want(screen, "mine 2")
}

func TestATokenIsShownOnceAndRevoked(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	page := browser.Open(rig)
	show(page, "clients")
	page.Press(".section", "New token")
	page.Want("dialog", "Project folder")
	run(page, "laptop")
	page.Want("dialog", "Token for laptop")
	client := e2e.Bearer(page.Eval(`() => document.querySelector("dialog code").textContent`))
	status := func() int {
		response, err := client.Head("http://" + rig.Status().HTTP + "/mcp")
		e2e.Must(t, err)
		response.Body.Close()
		return response.StatusCode
	}
	if status() == 401 {
		t.Fatal("the new token was refused")
	}
	page.Press("dialog", "Done")
	page.Press(".row", "Revoke")
	page.Press("dialog", "Revoke")
	page.Want(".note", "No tokens yet.")
	if got := status(); got != 401 {
		t.Fatalf("the revoked token got %d", got)
	}
}
