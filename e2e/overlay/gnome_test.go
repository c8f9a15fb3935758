//go:build linux

package overlay_test

import (
	"image"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/xrig"
	"github.com/deskrig/deskrig/internal/companion/overlay/place"
)

func point(at image.Point) e2e.Args { return e2e.Args{"x": at.X, "y": at.Y} }

func TestOnGnomeOnlyThePersonCanUseIt(t *testing.T) {
	t.Parallel()
	needOverlay(t)
	d := &desk{t: t, x: xrig.Gnome(t), Rig: e2e.NewRig(t), figure: place.Corner(screen)}
	d.Env = append(append(d.Env, d.x.Vars()...), "GSETTINGS_BACKEND=memory", "GIO_USE_VFS=local")
	d.Config("[automation]\nrequire_consent = false\n")
	person, driver := d.x.Person(), d.Agent("--tools", "desktop")
	d.eyes = driver
	driver.Call("mouse_move", point(image.Pt(9, 99))).WantError("UNAVAILABLE")
	person.Share(func() string { return driver.Call("ui_snapshot", e2e.Args{"window": "Remote desktop"}).Text }, true)
	d.x.Run("mousepad", "--disable-server", d.x.Write("notes.txt", "The river ran past the stones"))
	d.wantFocus(d.x.Dir)

	t.Log("no talk key is promised, since GNOME 43 has no portal for one")
	doctor := e2e.Run(t, d.Command("doctor")).Stdout
	started := e2e.Run(t, d.Command("companion"))
	for _, said := range []string{doctor, started.Stdout + started.Stderr} {
		if !strings.Contains(said, "`deskrig companion --talk`") || strings.Contains(said, "Ctrl+Alt+Space") {
			t.Errorf("it says:\n%s", said)
		}
	}
	d.wantMood("asleep")

	t.Log("the agent's clicks pass beside it, and not onto it")
	driver.Call("mouse_click", point(d.figure.Add(image.Pt(-100, -100)))).WantOK()
	driver.Call("mouse_click", point(d.face())).WantError("POLICY_DENIED", "own window")
	driver.Call("mouse_drag", e2e.Args{"x1": d.face().X, "y1": d.face().Y, "x2": 99, "y2": 99}).WantError("POLICY_DENIED", "own window")

	t.Log("nor do its keys reach the box that the person has opened")
	worker := newAgent(d.Rig)
	received := listen(t, worker)
	d.wantMood("waiting")
	person.Click(d.face())
	e2e.Eventually(t, "keys are refused", func() bool { return driver.Call("keyboard_press", e2e.Args{"key": "shift"}).IsError })
	driver.Call("keyboard_type", e2e.Args{"text": "delete it all\n"}).WantError("POLICY_DENIED", "own window")
	person.Press('z')
	d.find("the send button", image.Rect(-300, -60, 140, 0).Add(d.figure), accent, 5)
	d.keep("gnome")
	person.Press(xrig.KeyEnter)
	got := received()
	if got.Text != "z" {
		t.Errorf("the task is %q", got.Text)
	}

	t.Log("OCR does not take its words for a window's")
	worker.Call("companion_task_complete",
		e2e.Args{"task_id": got.TaskID, "reply": "Seventeen purple elephants", "auto_wait": false}).WantOK()
	d.wantMood("done")
	person.Click(image.Pt(640, 400))
	d.wantFocus(d.x.Dir)
	wantOnlyThePage(t, driver)

	t.Log("an agent that hides its display from us gets no input through")
	d.Env = d.Env.Without("DISPLAY")
	blind := d.Agent("--tools", "desktop")
	driver.Kill()
	d.eyes = blind
	e2e.Eventually(t, "it has its turn", func() bool { return !blind.Call("mouse_move", point(d.face())).IsError })
	blind.Call("mouse_click", point(d.face())).WantError("UNAVAILABLE", "overlay", "DISPLAY")

	t.Log("nor does any input go out while a question is open")
	later(t, newAgent(d.Rig), "file_write", e2e.Args{"path": d.Root + "/outside", "content": "x"})
	d.wantMood("asking")
	for tool, args := range map[string]e2e.Args{"mouse_click": point(image.Pt(640, 90)), "keyboard_press": {"key": "enter"}} {
		blind.Call(tool, args).WantError("BUSY", "consent question")
	}
}

func TestOCRLeavesItOut(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.x.Chromium("data:text/html,<title>Page</title><p>The river ran past the stones")
	d.wantFocus("Page")
	d.start()
	agent := newAgent(d.Rig)
	task := d.give(agent, "go")
	agent.Call("companion_task_complete",
		e2e.Args{"task_id": task.TaskID, "reply": "Seventeen purple elephants", "auto_wait": false}).WantOK()
	d.wantMood("done")
	wantOnlyThePage(t, d.eyes)
}

func wantOnlyThePage(t *testing.T, agent *e2e.Agent) {
	t.Helper()
	read := agent.Call("screen_read_text", e2e.Args{"source": "ocr"}).WantInBody("river ran").WantField("incomplete", true)
	if strings.Contains(read.Body, "elephants") || !strings.Contains(read.Text, "only what is visible") {
		t.Error(read.Text)
	}
}
