//go:build linux

package page_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/connect/scripted"
	"github.com/deskrig/deskrig/e2e/page/browser"
)

// views names each view, with what shows that it has loaded and is not empty.
var views = [][2]string{
	{"terminals", ".pane:nth-of-type(3) .xterm-rows span"}, {"approvals", ".question button:enabled"}, {"tasks", ".task-counts"},
	{"companion", ".markdown"}, {"changes", ".diff-cell .hljs-keyword"}, {"services", ".service"}, {"activity", ".happening"}, {"usage", ".charts"},
	{"settings", "[data-device]"}, {"clients", ".section:last-child .row"},
}

// faults names what overflows, a table's cell that is out of its row, and on a phone the controls that are small.
const faults = `() => {
	const all = (selector) => [...document.querySelectorAll(selector)].filter((e) => e.checkVisibility());
	const box = (e) => e.getBoundingClientRect();
	const wide = all("body, .page, .tabbar, .charts, .task").filter((e) => e.scrollWidth > e.clientWidth);
	const astray = all(".charts :is(td, th)").filter((e) => box(e).top !== box(e.parentElement).top);
	const small = innerWidth > 760 ? [] : all("button, select, input:not([type=checkbox]), a.port, a.button").filter((e) => Math.min(box(e).width, box(e).height) < 39.5);
	return [...wide, ...astray, ...small].map((e) => e.outerHTML.slice(0, 100)).join("\n");
}`

// With DESKRIG_SCREENSHOTS set to a folder, this also pictures every view.
func TestEveryViewFitsInBothLanguagesAndThemes(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	scripted.InstallStandIn(rig)
	agent := rig.Agent("--client", "claude", "--tools", "default,companion")
	page := browser.Open(agent.Rig)
	for i, empty := range []string{".choices small", ".empty", ".empty", ".hint", ".empty", ".empty", ".card", ".empty"} {
		show(page, views[i][0])
		page.Want(empty, "")
		page.Screenshot("empty-" + views[i][0])
	}
	furnish(agent)
	commitAll(rig)
	show(page, "tasks")
	page.Click(".composer textarea")
	run(page, "Why does the checkout test fail?")
	agent.Call("companion_socket_connect_and_wait", nil).WantField("task_received", true)
	agent.Call("companion_task_complete", e2e.Args{"auto_wait": false, "reply": "The total is **rounded twice**:\n\n1. in `cart.ts`\n2. again for tax\n\n```\nround(round(net) * rate)\n```"}).WantOK()
	fillBoard(page)

	for _, look := range []struct {
		language, theme, settings string
		width                     int
	}{
		{"en", "dark", "Settings", 1440}, {"zh", "light", "设置", 1440},
		{"en", "light", "Settings", 390}, {"zh", "dark", "设置", 390},
	} {
		page.Resize(look.width, 900)
		page.Eval(`(...values) => ["language", "theme"].forEach((name, i) => localStorage.setItem("deskrig.1." + name, JSON.stringify(values[i])))`, look.language, look.theme)
		page.Reload()
		for i, view := range views {
			show(page, view[0])
			page.Want(view[1], "")
			page.Screenshot(fmt.Sprintf("%s-%s-%d-%s", look.language, look.theme, look.width, view[0]))
			if found := page.Eval(faults); found != "" {
				t.Errorf("in %+v, %s has these faults:\n%s", look, view[0], found)
			}
			if i == 0 {
				page.Click(".floating-question header button")
			}
		}
		page.Want(".siblings", look.settings)
	}
}

// furnish gives every view something to show.
func furnish(agent *e2e.Agent) {
	agent.Write(filepath.Join(agent.Home, ".bashrc"), `PS1='\[\e[34m\]\W\[\e[0m\] $ '`)
	agent.Write(filepath.Join(agent.Home, ".codex", "config.toml"), "")
	agent.Write("deskrig.toml", "[services.api]\ncommand = 'python3 -u -m http.server 0 --bind 127.0.0.1'\nready_log = 'Serving'\n[services.worker]\ncommand = 'sleep 600'\n")
	agent.Call("workflow_run", nil).WantField("status", "ready")
	for name, command := range map[string]string{"files": "ls --color -l /usr", "tests": "echo 'FAIL: 结账 rounds twice'; false", "watch": "read -r answer"} {
		agent.Call("session_execute", e2e.Args{"session_id": session(agent, name), "command": command}).WantOK()
	}
	agent.Call("file_write", e2e.Args{"path": "src/cart.ts", "content": "export {};\n"}).WantOK()
	agent.Call("file_read", e2e.Args{"path": "src/cart.ts"}).WantOK()
	agent.Call("file_read", e2e.Args{"path": "src/missing.ts"}).WantError("NOT_FOUND")
	agent.Token("laptop", "--mode", "read_only")
	// The question stays open for ten minutes, though its call gives up at once.
	outside := agent.Write(filepath.Join(agent.Home, "notes.txt"), "red\nblue\n")
	agent.Rig.Agent("--client", "codex", "--max-wait", "1s").Call("file_edit", e2e.Args{"path": outside, "edits": []e2e.Args{{"old": "blue", "new": "green"}}}).WantError("CONSENT_PENDING")
}

// fillBoard puts a card in every column but the last.
func fillBoard(page *browser.Page) {
	for _, card := range [][3]string{
		{"Keep for later", toDo, "把结账页面翻译成中文，并检查每个按钮在手机上是否放得下"},
		{"Send", toReview, "Round the total once. RUN echo 'export const total = 1;' > src/cart.ts"},
		{"Send", needsYou, "Upgrade the router. ASK RUN true"},
		{"Send", working, "Add a test for coupons that have expired. HANG"},
	} {
		compose(page, "claude", card[2])
		page.Press(".composer", card[0])
		page.Want(card[1], card[2])
	}
}
