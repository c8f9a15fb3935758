//go:build linux && limits

package limits

import (
	"fmt"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/page/browser"
)

// The workbench has the overlay's panel.
func TestShownReply(t *testing.T) {
	l := try(t, "Page", "A reply that is shown: 1 MiB")
	page, agent := browser.Open(l.Rig), l.Agent("--tools", "companion")
	page.Click(`.sidebar [data-view="tasks"]`)
	page.Click(`.siblings [data-view="companion"]`)
	l.MustCLI("ask", "--no-wait", "build it")
	agent.Call("companion_socket_wait", nil).WantField("task_received", true)
	complete := func(reply string) *e2e.Result {
		return agent.Call("companion_task_complete", e2e.Args{"reply": reply, "auto_wait": false})
	}
	const paragraph, count = "Some **汉** and `code`, also.\n\n", 1 << 15
	reply := strings.Repeat(paragraph, count)
	l.past("`TOO_LARGE`", func() { complete(reply + "x").WantError("TOO_LARGE") })
	l.at(func() {
		complete(reply).WantOK()
		page.Until(fmt.Sprintf(`() => document.querySelectorAll(".reply strong").length === %d`, count))
	})
}
