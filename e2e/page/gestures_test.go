//go:build linux

package page_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/input"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/page/browser"
)

// settle returns once no button waits for its call.
func settle(page *browser.Page) { page.WantNo("[aria-busy=true]", "") }

func TestUndoTakesBackOnlyWhatThePersonAimedAt(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t)
	write := func(name string) {
		agent.Write(name, "before")
		agent.Call("file_write", e2e.Args{"path": name, "content": "after"}).WantOK()
	}
	write("first")
	write("second")
	page := browser.Open(agent.Rig)
	show(page, "activity")
	page.DoublePress(".happening", "Undo", func() { page.Want(".happening .badge", "Undone") })
	page.Hover(browser.Point{X: 5, Y: 5})
	page.Want(".happening .what", "undo")

	// The list holds still under a pointer that rests on a button.
	aimed := page.Button(".happening[data-tool=file_write]", "Undo")
	page.Hover(aimed)
	write("third")
	write("fourth")
	time.Sleep(time.Second) // for a list that did not hold still to move
	page.ClickAt(aimed, 1)
	e2e.Eventually(t, "the first change is undone", func() bool { return agent.Read("first") == "before" })
	settle(page)
	if got := agent.Read("second") + agent.Read("third") + agent.Read("fourth"); got != "beforeafterafter" {
		t.Fatalf("the files hold %s", got)
	}
}

func TestAClickOnWhatHasJustMovedDoesNothing(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	old := strings.TrimSpace(rig.MustCLI("ask", "--no-wait", "the old task"))
	rig.MustCLI("ask", "--no-wait", "the new task")
	page := browser.Open(rig)
	show(page, "tasks")
	aimed := page.Button(".task", "Cancel")
	// The page's clock stands still, so the click comes at once however busy the machine is.
	page.Eval(`() => { const now = performance.now() + 5000; performance.now = () => now }`)
	rig.MustCLI("tasks", "--cancel", old)
	page.WantCount(toDo, 1)
	page.ClickAt(aimed, 1)
	page.Want(".toast", "That moved as you clicked")
	page.Reload()
	page.Want(toDo, "the new task")
}

func TestADoubleClickDoesOneThing(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t)
	page := browser.Open(agent.Rig)
	page.DoublePress(".launcher", "New terminal", func() { page.Want(focused, "shell") })

	for _, name := range []string{"api", "web"} {
		agent.Call("process_start", e2e.Args{"name": name, "command": "echo up; sleep 600", "ready_log": "up"}).WantOK()
	}
	show(page, "services")
	page.DoublePress(".service", "Stop", func() { page.Want("[data-name=api] .badge", "Stopped") })
	settle(page)
	page.Want("[data-name=web] .badge", "Ready")
	page.WantCount(".service", 2)

	agent.MustCLI("ask", "--no-wait", "once")
	show(page, "tasks")
	page.DoublePress(".task", "Cancel", func() { page.Want(".task .badge", "Cancelled") })
	settle(page)
	page.WantCount(".task", 1)

	show(page, "clients")
	page.Press(".section", "New token")
	page.Want("dialog input:focus", "")
	page.Type("laptop")
	page.DoublePress("dialog", "Create", func() { page.Want("dialog code", "dkr_") })
	page.ClickAt(browser.Point{X: 700, Y: 880}, 1)
	page.Press("dialog", "Done")
	page.WantCount(".workspace .session", 1)
}

// typedIn returns the sessions whose screen has some text.
func typedIn(page *browser.Page, text string) string {
	return page.Eval(`(text) => [...document.querySelectorAll(".pane")]
		.filter((pane) => pane.querySelector(".xterm-rows").textContent.includes(text)).map((pane) => pane.ariaLabel).join()`, text)
}

func TestKeysGoOnlyWhereThePersonSentThem(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t)
	agent.Write(filepath.Join(agent.Home, ".bashrc"), `while [ -e "$HOME/slow" ]; do sleep 0.05; done; PS1='ready> '`)
	session(agent, "theirs")
	page := browser.Open(agent.Rig)
	page.Want(focused, "theirs")
	wantIn := func(pane, text string) {
		t.Helper()
		page.Want(screen, text)
		if got := typedIn(page, text); got != pane {
			t.Fatalf("%q went to %s, not to %s", text, got, pane)
		}
	}

	slow := agent.Write(filepath.Join(agent.Home, "slow"), "")
	page.Shortcut(input.KeyN)
	run(page, "echo ahead-$((1+1))")
	e2e.Must(t, os.Remove(slow))
	wantIn("shell", "ahead-2")

	page.Shortcut(input.KeyT)
	newTerminal(page)
	page.Shortcut(input.BracketLeft)
	run(page, "echo back-$((1+1))")
	wantIn("shell", "back-2")

	page.Shortcut(input.KeyF)
	page.Want(".finder:focus-within", "")
	page.Click("[aria-label=theirs] .screen")
	page.Click("[aria-label=shell] .screen")
	page.Shortcut(input.KeyF)
	page.Type("sought")
	page.Until(`() => document.querySelector(".finder input").value === "sought"`)
	page.Keys(input.Escape)

	agent.Call("session_close", e2e.Args{"session_id": "shell"}).WantOK()
	page.Want(".toast", "shell was closed from elsewhere")
	session(agent, "newer")
	page.Want("[aria-label=newer] .xterm-rows", "ready>")
	page.Type("stray")
	page.Shortcut(input.ArrowRight)
	run(page, "echo chosen-$((1+1))")
	wantIn("theirs", "chosen-2")
	if got := typedIn(page, "stray") + typedIn(page, "sought"); got != "" {
		t.Fatalf("keys went to %s", got)
	}
}

func TestEscapeCancelsOneTaskAndNoneOverTypedText(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	for _, text := range []string{"one", "two", "three"} {
		rig.MustCLI("ask", "--no-wait", text)
	}
	page := browser.Open(rig)
	show(page, "companion")
	page.Want(".progress", "+2 more")
	page.Click(".task-box textarea")
	page.Type("x")
	page.Keys(input.Escape)
	page.Keys(input.Backspace)
	page.Down(input.Escape)
	page.Want(".progress", "+1 more")
	page.Down(input.Escape, input.Escape)
	page.Up(input.Escape)
	run(page, "four")
	page.Want(".progress", "four")
	page.Want(".progress", "+2 more")
}

func TestDraggingAGapOnlyResizes(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t)
	for _, name := range []string{"a", "b", "c"} {
		session(agent, name)
	}
	page := browser.Open(agent.Rig)
	page.WantCount(".pane", 3)
	gap := page.Middle(".gutter.heights")
	gap.X -= 300
	page.Drag(gap, browser.Point{X: gap.X, Y: gap.Y - 200})
	page.Until(`() => document.querySelector(".gutter.heights").ariaValueNow < 30`)
	e2e.Eventually(t, "the heights are saved", func() bool {
		return strings.Contains(agent.Read(agent.State+"/workbench/layout.json"), "heights")
	})
	if got := page.Eval(`() => [...document.querySelectorAll(".pane")].map((pane) => pane.ariaLabel).join()`); got != "a,b,c" {
		t.Fatalf("the terminals are %s", got)
	}
}

func TestClosingAsksAboutEveryProgramAndCtrlWAsksToo(t *testing.T) {
	t.Parallel()
	e2e.Need(t, "vim")
	page := browser.Open(e2e.NewRig(t))
	newTerminal(page)
	run(page, "sleep 600 & vim -u NONE note.txt")
	page.Want(screen, `"note.txt" [New`)
	page.Keys(input.ControlLeft, input.KeyZ)
	page.Want(screen, "Stopped")
	page.Shortcut(input.KeyW)
	page.Want("dialog", "will be ended: sleep, vim")
	page.Press("dialog", "Cancel")

	// A browser takes Ctrl+W before any test can press it, and then asks the page this.
	const asksFirst = `() => !dispatchEvent(new Event("beforeunload", { cancelable: true }))`
	page.Want(focused, "")
	page.Down(input.ControlLeft)
	page.Until(asksFirst)
	page.Up(input.ControlLeft)
	page.Until(`() => !(` + asksFirst + `)()`)

	newTerminal(page)
	page.Shortcut(input.KeyW)
	page.WantCount(".pane", 1)
	page.Want(focused, "Stopped")
}
