//go:build linux

package page_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/page/browser"
)

const (
	screen  = ".pane .xterm-rows"
	focused = ".pane:focus-within"
)

// newTerminal opens one with the keyboard, and waits until it has the focus.
func newTerminal(page *browser.Page) {
	count := page.Eval(`() => document.querySelectorAll(".workspace .session").length`)
	page.Shortcut(input.KeyN)
	page.Until(`(before) => document.querySelectorAll(".workspace .session").length > before && document.querySelector(".pane:last-of-type:focus-within .xterm-rows")?.textContent.trim() > ""`, count)
}

func run(page *browser.Page, command string) { page.Type(command + "\r") }

func session(agent *e2e.Agent, name string) string {
	return agent.Call("session_create", e2e.Args{"name": name}).Str("session_id")
}

func TestAnAgentsCommandAppearsLiveAndThePersonJoinsIn(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t, "--client", "builder")
	page := browser.Open(agent.Rig)
	id := session(agent, "build")
	agent.Call("session_execute", e2e.Args{"session_id": id, "command": `echo "step $((40 + 2))"; read -r name; echo "hello $name"`}).WantField("status", "waiting_input")
	page.Want(screen, "step 42")
	page.Want(screen, "read -r name")
	page.Want(".pane .driver", "builder")
	agent.Call("session_execute", e2e.Args{"session_id": session(agent, "watched"), "command": "stty size"}).WantBody("30 120\n")

	page.Click(".pane .screen")
	run(page, "plum")
	page.Want(focused+" .driver", "You")
	agent.Call("session_read_output", e2e.Args{"session_id": id, "until": "hello plum", "wait": 30_000}).WantInBody("hello plum")
}

func TestALongSingleCommandAppearsInItsOwnTab(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t)
	page := browser.Open(agent.Rig)
	agent.Call("execute_command", e2e.Args{"command": `echo "built $((40 + 2))"; sleep 600`, "wait": 1}).WantField("status", "running")
	page.Want(".tab[data-active=true]", "Commands")
	page.Want(screen, "built 42")
	newTerminal(page)
	page.Want(".tab[data-active=true]", "Tab 1")
}

func TestAnotherMachinesTerminalsCanBeUsed(t *testing.T) {
	t.Parallel()
	agent, far := e2e.NewAgent(t), e2e.NewRig(t)
	agent.Config(fmt.Sprintf("[hosts.build]\nexec = ['env', 'HOME=%s']\ndir = '%s'\n", far.Home, far.Dir))
	agent.Call("session_create", e2e.Args{"host": "build", "name": "far"}).WantOK()
	page := browser.Open(agent.Rig)
	page.Press(".workspace", "build: project")
	page.Want(focused, "far")
	newTerminal(page)
	run(page, `echo "home is $HOME"`)
	page.Want(focused+" .xterm-rows", "home is "+far.Home)
	page.Shortcut(input.KeyW)
	page.Want(focused, "far")
}

func TestTypingChineseIntoVim(t *testing.T) {
	t.Parallel()
	e2e.Need(t, "vim")
	rig := e2e.NewRig(t)
	page := browser.Open(rig)
	newTerminal(page)
	run(page, "vim -u NONE -N --cmd 'set enc=utf-8 showmode' note.txt")
	page.Want(screen, `"note.txt" [New]`)
	page.Type("i")
	page.Want(screen, "-- INSERT --")
	page.Compose("nihao", "你好")
	page.Want(screen, "你好")
	page.Compose("shijie", "，世界")
	page.Want(screen, "你好，世界")

	page.Reload()
	page.Want(focused+" .xterm-rows", "你好，世界")
	page.Keys(input.Escape)
	page.WantNo(screen, "-- INSERT --")
	run(page, ":wq")
	page.Want(screen, "vim -u NONE")
	if got := rig.Read("note.txt"); got != "你好，世界\n" {
		t.Fatalf("the file holds %q", got)
	}
}

func TestReloadRestoresLayoutScreenAndScrollback(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	page := browser.Open(rig)
	newTerminal(page)
	page.Shortcut(input.KeyT)
	newTerminal(page)
	run(page, "seq -f 'line-%g. of 300 KB in one build' 9000")
	page.Want(screen, "line-9000.")
	page.Shortcut(input.KeyR)
	page.Want("dialog", "Rename terminal")
	run(page, "numbers")
	page.Want(".pane header", "numbers")
	page.Press(".tabbar", "Grid")
	page.Press("dialog", "3 × 2")
	page.Until(`() => document.querySelectorAll(".vacant").length === 5`)
	e2e.Eventually(t, "the layout to be saved", func() bool { return strings.Contains(rig.Read(rig.State+"/workbench/layout.json"), `"cols":3`) })

	page.Reload()
	page.Want(".pane header", "numbers")
	page.Want(screen, "line-9000.")
	page.Until(`() => document.querySelectorAll(".vacant").length === 5 && document.querySelectorAll(".tab").length === 2`)
	page.Shortcut(input.KeyF)
	page.Want(".finder:focus-within", "")
	page.Type("line-7.")
	page.Want(".finder output", "1/1")
	page.Want(screen, "line-7.")
}

func TestThePersonsTerminalFollowsItsPane(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t)
	page := browser.Open(agent.Rig)
	newTerminal(page)
	id := page.Eval(`() => document.querySelector(".pane").dataset.session`)
	page.Resize(1200, 400)
	page.Until(`() => document.querySelector(".xterm-rows").children.length < 24`)
	rows := page.Eval(`() => document.querySelector(".xterm-rows").children.length`)
	e2e.Eventually(t, rows+" rows", func() bool {
		return strings.Contains(agent.Call("session_list", e2e.Args{"session_id": id}).Text, `"rows":`+rows+",")
	})
	run(page, `echo "size $(stty size)"`)
	page.Want(screen, "size "+rows+" ")

	run(page, "sleep 600")
	page.Want(".pane .dot.busy", "")
	page.Shortcut(input.KeyW)
	page.Press("dialog", "Close")
	page.Want(".launcher", "Start something in project")
}

func TestAWatchedFullScreenProgramKeepsItsSize(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t)
	page := browser.Open(agent.Rig)
	page.Resize(900, 400)
	id := session(agent, "editor")
	page.Want(screen, "project")
	agent.Call("session_execute", e2e.Args{"session_id": id, "command": `printf '\e[?1049h\e[1;1Htop\e[30;115Hcorner'; read -r`}).WantOK()
	page.Until(`() => { const rows = document.querySelector(".xterm-rows").children; return rows[0].textContent.trim() === "top" && rows[29]?.textContent.indexOf("corner") === 114 }`)
}

func TestNamesAndOutputStayText(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t)
	page := browser.Open(agent.Rig)
	page.Eval(`() => navigator.clipboard.writeText("mine")`)
	const name = `<img src=x onerror=alert(1)>`
	agent.Call("session_execute", e2e.Args{
		"session_id": session(agent, name),
		"command":    `printf '\e]52;c;dGhlaXJz\a\e]0;retitled\a\e]8;;http://127.0.0.1:1/\a<b>link</b>\e]8;;\a\n'; echo "done $((1 + 1))"`,
	}).WantOK()
	page.Want(".pane header strong", name)
	page.Want(screen, "done 2")
	if got := page.Eval(`async () => [await navigator.clipboard.readText(), document.title, document.querySelectorAll(".pane :is(img, b, a)").length].join()`); got != "mine,Terminals — Deskrig,0" {
		t.Fatalf("the clipboard, title and count of made elements are %s", got)
	}

	page.Press(".pane", "More")
	page.Press("dialog", "Copy all")
	page.Until(`async () => (await navigator.clipboard.readText()).includes("<b>link</b>\ndone 2")`)
}

func TestAQueryIsAnsweredOnceWhileThePageWatches(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t)
	page := browser.Open(agent.Rig)
	newTerminal(page)
	run(page, `stty -echo; printf '\e[6n'; read -r -d R; echo "asked $((1 + 1))"; read -r rest; stty echo; echo "rest ${#rest}"`)
	page.Want(screen, "asked 2")
	run(page, "")
	page.Want(screen, "rest 0")
}

func TestAFrozenPageDoesNotSlowASession(t *testing.T) {
	t.Parallel()
	browser.ChromiumOnly(t, "it takes its debugger")
	agent := e2e.NewAgent(t)
	page := browser.Open(agent.Rig)
	id := session(agent, "flood")
	page.Want(".pane", "flood")
	e2e.Must(t, proto.DebuggerPause{}.Call(withDebugger(t, page)))
	agent.Call("session_execute", e2e.Args{"session_id": id, "command": `seq 1 300000; echo "end $((1 + 1))"`, "wait": 45_000}).WantField("status", "done")
	e2e.Must(t, proto.DebuggerDisable{}.Call(page.Tab))
	page.Want(screen, "end 2")
}

func withDebugger(t *testing.T, page *browser.Page) proto.Client {
	_, err := proto.DebuggerEnable{}.Call(page.Tab)
	e2e.Must(t, err)
	return page.Tab
}

func TestTheThirtySeventhTerminalGoesToANewTab(t *testing.T) {
	t.Parallel()
	browser.ChromiumOnly(t, "it is slow, and about the layout's arithmetic")
	agent := e2e.NewAgent(t)
	page := browser.Open(agent.Rig)
	for i := range 37 {
		agent.Call("session_create", e2e.Args{"name": fmt.Sprint("shell-", i+1), "shell": "sh"}).WantOK()
	}
	page.Until(`() => document.querySelectorAll(".pane").length === 36 && document.querySelectorAll(".tab").length === 2`)
	page.Screenshot("grid-36")
	page.Shortcut(input.KeyK)
	page.Want(".palette", "")
	run(page, "shell-37")
	page.Want(focused, "shell-37")
}
