//go:build linux

package overlay_test

import (
	"testing"

	"github.com/go-rod/rod/lib/input"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/page/browser"
)

func TestTheWorkbenchHasTheSamePanel(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	page := browser.Open(rig)
	page.Click(`[data-view="tasks"]`)
	page.Click(`[data-view="companion"]`)
	page.Want(".companion-status", "No agent")
	page.Click(".task-box textarea")
	page.Compose("zhengli", "整理")
	page.Type(" <b>the</b> notes")
	page.Keys(input.Enter)
	page.Want(".progress", "Kept until an agent listens")

	agent := newAgent(rig)
	got := listen(t, agent)()
	if got.Text != "整理 <b>the</b> notes" {
		t.Fatalf("the agent got %q", got.Text)
	}
	page.Want(".companion-status", "Working")
	agent.Call("companion_task_progress", e2e.Args{"task_id": got.TaskID, "message": "Reading <i>notes</i>"}).WantOK()
	page.Want(".progress", "Reading <i>notes</i>")

	agent.Kill()
	page.Want(".companion-status", "Failed")
	page.Press(".answer", "Send again")
	agent = newAgent(rig)
	got = listen(t, agent)()
	agent.Call("companion_task_complete", e2e.Args{"task_id": got.TaskID, "reply": "Sorted into `notes.md`:\n```sh\nwc -l <notes.md\n```\n**12** lines.", "auto_wait": false}).WantOK()
	page.Want(".companion-status", "Done")
	page.Want(".reply pre", "wc -l <notes.md")
	page.Screenshot("companion")

	rig.MustCLI("ask", "--no-wait", "another one")
	page.WantNo(".reply", "Sorted")
	page.Press(".progress", "Stop")
	page.Want(".reply", "Cancelled")
}
