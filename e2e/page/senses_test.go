//go:build linux

package page_test

import (
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/proto"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/page/browser"
	"github.com/deskrig/deskrig/e2e/sound"
	"github.com/deskrig/deskrig/e2e/xrig"
)

func TestABrowserInTheBackgroundNotifiesItsDesktop(t *testing.T) {
	t.Parallel()
	browser.ChromiumOnly(t, "it starts one with a window")
	xrig.Need(t, "dunst", "dunstctl")
	desktop := xrig.Bare(t)
	desktop.StartBus()
	desktop.Run("dunst")
	desktop.WaitForName("org.freedesktop.Notifications")
	// The daemon has no desktop, as on a server, so all that dunst shows is the browser's.
	agent := e2e.NewAgent(t, "--client", "builder", "--max-wait", "1s")
	agent.Config("[policy]\nask_commands = ['touch']\n")
	agent.Call("notify", e2e.Args{"message": "Nobody hears this."}).WantError("UNAVAILABLE")
	page := browser.OnDesktop(t, desktop.Vars(), browser.Address(agent.Rig))
	page.Want(".workspace", "")
	_, err := page.Tab.Browser().Page(proto.TargetCreateTarget{})
	e2e.Must(t, err)
	page.Until(`() => !document.hasFocus()`)
	wantShown := func(text string) {
		e2e.Eventually(t, "the desktop shows "+text, func() bool {
			desktop.Output("dunstctl", "close-all")
			return strings.Contains(desktop.Output("dunstctl", "history"), text)
		})
	}

	agent.Call("notify", e2e.Args{"message": "The build is out."}).WantOK()
	wantShown("The build is out.")
	agent.Call("execute_command", e2e.Args{"command": "touch a"}).WantError("CONSENT_PENDING")
	wantShown("builder asks for approval")
}

func TestSpeechInCompanionReachesTheAgentAndItsReplyIsHeard(t *testing.T) {
	t.Parallel()
	browser.ChromiumOnly(t, "it is slow, and the sound is the daemon's")
	room := sound.NewRoom(t)
	rig := e2e.NewRig(t)
	room.Furnish(rig)
	agent := rig.Agent("--tools", "companion")
	page := browser.Open(rig)
	show(page, "companion")
	const request, reply = "Is the database still running?", "Yes, it has been running since this morning."
	clip := sound.Speech(t, request)
	page.Hold(".task-box [aria-pressed]", func() {
		e2e.Eventually(t, "the microphone is open", room.MicrophoneOpen)
		page.Want(".companion-status[data-microphone=true]", "Listening")
		room.Play(clip)
	})
	page.Want(".progress", "")
	page.Want(".companion-status[data-microphone=false]", "")
	sound.WantWords(t, page.Eval(`() => document.querySelector(".progress .asked").textContent`), request)
	page.Want(".companion-status", "Speaking") // the acknowledgement
	page.WantNo(".companion-status", "Speaking")
	room.Heard()

	agent.Call("companion_socket_connect_and_wait", nil).WantField("task_received", true)
	agent.Call("companion_task_complete", e2e.Args{"reply": reply, "auto_wait": false}).WantOK()
	page.Want(".companion-status", "Speaking")
	page.Want(".reply", reply)
	page.WantNo(".companion-status", "Speaking")
	sound.WantWords(t, sound.Words(t, room.Heard()), reply)
	show(page, "tasks")
	page.Want(".task-facts", "project · Spoken")
}
