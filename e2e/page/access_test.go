//go:build linux

package page_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/page/browser"
)

func TestTheKeyboardReachesEverything(t *testing.T) {
	t.Parallel()
	page := browser.Open(e2e.NewRig(t))
	newTerminal(page)
	page.Shortcut(input.KeyL)
	page.Want("[role=tab]:focus", "Tab 1")
	page.Keys(input.Tab)
	page.Keys(input.Tab)
	page.Keys(input.Enter)
	page.Want("dialog", "Fit to the terminals")
	page.Keys(input.Escape)
	page.Shortcut(input.KeyG)
	page.Want("dialog", "Fit to the terminals")
	page.Keys(input.Escape)

	page.Shortcut(input.KeyK)
	run(page, "move new tab")
	page.Want(".tab[data-active=true]", "Tab 2")
	page.Want(focused, "shell")
	page.Shortcut(input.KeyM)
	page.Want("dialog", "Move to")
	page.Keys(input.Escape)
	page.Shortcut(input.KeyQ)
	page.Want("dialog", "Close Tab 2?")
	page.Keys(input.Enter)
	page.WantCount(".tab", 1)

	page.Resize(390, 800)
	page.Eval(`() => new Promise(requestAnimationFrame)`)
	page.Want(".topbar", "")
	page.Eval(`() => document.querySelector(".topbar button").focus()`)
	page.Keys(input.Enter)
	page.Want(".drawer[open]:focus-within", "")
	page.Keys(input.Escape)
	page.Want(".topbar > button:focus", "")
	page.Keys(input.Enter)
	for page.Eval(`() => document.activeElement.dataset.view`) != "services" {
		page.Want(".drawer[open]:focus-within", "")
		page.Keys(input.Tab)
	}
	page.Keys(input.Enter)
	page.Want("h1", "Services")
	page.WantNo(".drawer[open]", "")
}

func TestChineseIsSpokenThroughout(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	standIns := filepath.Dir(rig.Write(filepath.Join(rig.Home, "bin", "git"), "#!/bin/sh\nexit 1\n"))
	rig.Env = rig.Env.With("PATH", standIns+":"+rig.Env.Get("PATH"))
	agent := rig.Agent("--tools", "default,companion", "--client", "helper", "--max-wait", "1s")
	agent.Config("[policy]\nask_commands = ['touch']\n")
	page := browser.Open(agent.Rig)
	newTerminal(page)
	show(page, "settings")
	page.Press(".segmented", "中文")
	show(page, "terminals")
	page.Shortcut(input.KeyR)
	page.Want("dialog input:focus", "")
	name := strings.Repeat("很长的名字", 5)
	page.Compose("mingzi", name)
	page.Keys(input.Enter)
	page.Want(".pane header", name)

	agent.MustCLI("ask", "--no-wait", "整理笔记")
	agent.Call("companion_socket_connect_and_wait", nil).WantField("task_received", true)
	show(page, "tasks")
	page.Want(".steps", "helper 正在处理")
	page.WantCount(".steps li", 1)

	agent.Call("execute_command", e2e.Args{"command": "touch a; git stash clear"}).WantError("CONSENT_PENDING")
	page.Want(".question", "在 "+agent.Dir+" 中运行")
	page.Want(".question", "`touch a` 匹配 ask_commands 中的")
	page.Want(".question", "`git stash clear` 会丢弃贮藏的改动。")
	page.Screenshot("question-zh")
	page.Press(".question", "拒绝")
	agent.Write("drafts/a.txt", "a")
	agent.Call("execute_command", e2e.Args{"command": "rm -r drafts"}).WantError("CONSENT_PENDING")
	page.Want(".question", "构建产物或依赖。其中包含 a.txt。")
}

func TestAReplyKeepsItsEntitiesPathsAndFormatAtAnyLength(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t, "--tools", "companion")
	page := browser.Open(agent.Rig)
	agent.MustCLI("ask", "--no-wait", "report")
	agent.Call("companion_socket_connect_and_wait", nil).WantField("task_received", true)
	reply := "R&amp;D &lt;b&gt; &#38;lt; `&amp;` in [the cart](src/cart.ts#L3).\n\n" +
		strings.Repeat("A paragraph with **weight**.\n\n", 1000) + strings.Repeat("![[", 20_000) + "\n\n# The end"
	agent.Call("companion_task_complete", e2e.Args{"reply": reply, "auto_wait": false}).WantOK()
	for _, view := range []string{"tasks", "companion"} {
		show(page, view)
		if view == "tasks" {
			page.Click(".task-title")
		}
		page.Want(".markdown p", "R&D <b> &lt; &amp; in the cart (src/cart.ts#L3).")
		page.Want(".markdown strong", "weight")
		page.Want(".markdown h3", "The end")
		page.Keys(input.Escape)
	}
}
