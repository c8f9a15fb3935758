//go:build linux

package page_test

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/page/browser"
)

func copyAll(page *browser.Page, pane string) string {
	page.Eval(`() => navigator.clipboard.writeText("")`)
	page.Press(pane, "More")
	page.Press("dialog", "Copy all")
	page.Until(`async () => await navigator.clipboard.readText() !== ""`)
	return page.Eval(`() => navigator.clipboard.readText()`)
}

func TestLongLinesAndThePlaceOutlastAnotherTerminalAndView(t *testing.T) {
	t.Parallel()
	page := browser.Open(e2e.NewRig(t))
	newTerminal(page)
	const first = "[aria-label=shell]"
	line := strings.Repeat("0123456789", 12) + "END"
	run(page, `printf '0123456789%.0s' {1..12}; echo END`)
	page.Want(screen, line)
	newTerminal(page)
	page.WantNo(screen+" > div", line)
	show(page, "usage")
	show(page, "terminals")
	page.Want(first+" .xterm-rows", "END")
	if got := copyAll(page, first); !strings.Contains(got, "\n"+line+"\n") {
		t.Fatalf("Copy all gives:\n%s", got)
	}
	page.Click(first + " .screen")
	page.Shortcut(input.KeyF)
	page.Compose("", line[50:])
	page.Want(".finder output", "1/1")
	page.Keys(input.Escape)

	run(page, `seq -f "row-%g. $(printf '%070d' 0)" 500`)
	page.Want(screen, "row-500.")
	page.Shortcut(input.KeyF)
	page.Compose("", "row-200.")
	page.Want(screen, "row-200.")
	page.Keys(input.Escape)
	show(page, "usage")
	show(page, "terminals")
	page.Want(first+" .xterm-rows", "row-200.")
	page.Shortcut(input.KeyZ)
	page.Want(first+" .xterm-rows > div", "row-200. "+strings.Repeat("0", 70))
}

func TestTwoWindowsOfDifferentSizesShareATerminal(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t)
	large := browser.Open(agent.Rig)
	newTerminal(large)
	const rows = `() => document.querySelector(".xterm-rows").children.length`
	size := func() string {
		var listed struct{ Sessions []struct{ Rows int } }
		agent.Call("session_list", e2e.Args{"session_id": "shell"}).Decode(&listed)
		return strconv.Itoa(listed.Sessions[0].Rows)
	}
	line := strings.Repeat("0123456789", 12) + "END"
	run(large, `printf '0123456789%.0s' {1..12}; echo END`)
	large.Want(screen, line)

	small := browser.Open(agent.Rig)
	small.Resize(800, 400)
	small.Until(`() => document.querySelector(".xterm-rows")?.children.length < 24`)
	small.Want(screen, "END")
	if got := size(); got != large.Eval(rows) {
		t.Fatalf("looking from the small window gave the terminal %s rows", got)
	}
	for _, page := range []*browser.Page{small, large} {
		page.Click(".screen")
		page.Type(" ")
		e2e.Eventually(t, "the terminal takes the size of the window that types", func() bool { return size() == page.Eval(rows) })
	}
	for _, page := range []*browser.Page{small, large} {
		if got := copyAll(page, ".pane"); !strings.Contains(got, line) {
			t.Fatalf("Copy all gives:\n%s", got)
		}
	}
}

func TestThePersonsTerminalsShareTheirShellHistory(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	page := browser.Open(rig)
	newTerminal(page)
	run(page, "echo again-$((1+1)); exit")
	page.Press(".pane footer", "Close")
	page.Want(".launcher", "")
	newTerminal(page)
	page.Keys(input.ArrowUp)
	page.Want(screen, "echo again-$((1+1))")
}

func TestSavingAListKeepsItsCommentsAndWhatCameMeanwhile(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t)
	const before = "[policy]\ndeny_commands = [\n  # Never again.\n  'zap', # since May\n"
	agent.Config(before + "  'zop',\n]\n")
	page := browser.Open(agent.Rig)
	show(page, "settings")
	page.Press(".row:has(code)", "Edit")
	page.Click("dialog textarea")
	agent.Config(before + "  'zop',\n  'meanwhile',\n]\n")
	page.Keys(input.ControlLeft, input.KeyA)
	page.Type("zap\r\"touch no\"")
	page.Press("dialog", "Save")
	page.Want(".row code", "touch no")
	got := agent.Read(filepath.Join(agent.State, "config.toml"))
	if !strings.HasPrefix(got, before+"  'meanwhile',\n  "+strconv.Quote(`"touch no"`)+",\n]\n") {
		t.Fatalf("config.toml became:\n%s", got)
	}
	agent.Call("execute_command", e2e.Args{"command": "touch no"}).WantError("POLICY_DENIED")

	page.Press(".row:has(code)", "Edit")
	page.Click("dialog textarea")
	page.Keys(input.ControlLeft, input.KeyA)
	page.Keys(input.Backspace)
	page.Press("dialog", "Save")
	page.WantNo(".row code", "")
	page.Press(".row", "Edit") // the writable folders, of which there are none
	page.Click("dialog textarea")
	agent.Config("[policy]\nroots = ['~/first']\n")
	page.Type("~/second")
	page.Press("dialog", "Save")
	page.Want(".row code", "~/first  ·  ~/second")
}

func TestWhatHasEndedStaysWithItsOutput(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t)
	page := browser.Open(agent.Rig)
	const command = `echo "begun $((1+1))"; until [ -e go ]; do sleep 0.05; done; echo "over $((1+1))"`
	ended := inBackground(agent, "execute_command", e2e.Args{"command": command})
	page.Want(screen, "begun 2")
	agent.Write("go", "")
	ended().WantField("status", "done")
	page.Want(".pane .badge", "Finished")
	page.Reload()
	page.Want(screen, "over 2")

	agent.Write("deskrig.toml", "[steps.seed]\ncommand = 'echo seeded-$((6*7))'\n"+
		"[services.api]\ncommand = 'echo ready-$((6*7)); sleep 600'\nready_log = 'ready'\nneeds = ['seed']\n")
	agent.Call("workflow_run", nil).WantField("status", "ready")
	agent.Call("process_stop", e2e.Args{"name": "api"}).WantOK()
	show(page, "services")
	for name, output := range map[string]string{"seed": "seeded-42", "api": "ready-42"} {
		page.Press("[data-name="+name+"]", "Logs")
		page.Want(".log .xterm-rows", output)
	}
}

func TestNoTaskOrEntryIsOutOfReach(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t, "--tools", "default,companion")
	agent.Call("file_write", e2e.Args{"path": "the-earliest", "content": ""}).WantOK()
	agent.MustCLI("ask", "--no-wait", "the long one")
	agent.Call("companion_socket_connect_and_wait", nil).WantField("task_received", true)
	for i := range 52 {
		agent.MustCLI("ask", "--no-wait", fmt.Sprint("short one ", i, "."))
		agent.MustCLI("call", "task_cancel", "--json", "{}")
	}
	page := browser.Open(agent.Rig)
	show(page, "tasks")
	page.Want(working, "the long one")
	agent.Call("companion_task_complete", e2e.Args{"reply": "At last.", "auto_wait": false}).WantOK()
	page.Want(done+":first-of-type", "At last.")
	page.Press(".page", "Show older (3)")
	page.Want(".task", "short one 0.")

	for _, view := range []string{"tasks", "companion"} {
		show(page, view)
		page.Click(".page textarea")
		page.Type("half a " + view)
		page.Reload()
		page.Until(`(text) => document.querySelector(".page textarea")?.value === text`, "half a "+view)
	}

	for i := range 1000 {
		agent.Call("dir_create", e2e.Args{"path": fmt.Sprint("d", i)}).WantOK()
	}
	show(page, "activity")
	for range 11 {
		page.WantCount(".happening", 100)
		shown := page.Eval(`() => document.querySelector(".happening").dataset.id`)
		page.Press(".page", "Show older")
		page.WantNo(".happening[data-id='"+shown+"']", "")
	}
	page.Want(".happening", "the-earliest")
}
