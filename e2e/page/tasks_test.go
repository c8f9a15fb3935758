//go:build linux

package page_test

import (
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/page/browser"
)

func TestATaskGoesToTheAgentAndItsReplyStaysHarmless(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t, "--tools", "companion")
	page := browser.Open(agent.Rig)
	show(page, "tasks")
	page.Click(".composer textarea")
	run(page, "fix the checkout test")
	page.Want(".task .badge", "Queued")
	page.Press(".task", "Cancel")
	page.Want(".task .badge", "Cancelled")

	waiting := inBackground(agent, "companion_socket_connect_and_wait", nil)
	page.Want(".composer", "An agent is listening")
	page.Press(".task", "Send again")
	waiting().WantField("task_received", true)
	page.Want(".task .badge", "Working")
	const reply = "**Fixed** `round()`.\n\n<img src=/x onerror=alert(1)>\n\n[run](javascript:alert(1)) ![chart](http://127.0.0.1:1/c.png)"
	agent.Call("companion_task_complete", e2e.Args{"reply": reply, "auto_wait": false}).WantOK()
	page.Want(".markdown strong", "Fixed")
	page.Want(".markdown", "<img src=/x")
	if got := page.Eval(`() => [...document.querySelectorAll(".markdown :is(img, a)")].map((e) => e.tagName + " " + e.href).join()`); got != "A http://127.0.0.1:1/c.png" {
		t.Fatalf("the reply made %s", got)
	}
}
