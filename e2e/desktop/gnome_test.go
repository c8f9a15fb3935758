//go:build linux

package desktop_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/xrig"
)

// gnome is a real GNOME, with a person at it and an agent.
type gnome struct {
	*xrig.Rig
	t      *testing.T
	person *xrig.Person
	agent  *e2e.Agent
}

func newGnome(t *testing.T, vars ...string) gnome {
	t.Parallel()
	xrig.Need(t, "gst-launch-1.0")
	rig := xrig.Gnome(t)
	return gnome{rig, t, rig.Person(), connect(t, append(rig.Vars(), vars...))}
}

func (g gnome) dialog() string {
	return g.agent.Call("ui_snapshot", args{"window": "Remote desktop"}).Text
}

func (g gnome) move() *e2e.Result { return g.agent.Call("mouse_move", args{"x": 640, "y": 700}) }

// share has the agent ask for the screen, and the person allow everything.
func (g gnome) share() {
	g.t.Helper()
	g.move().WantError("UNAVAILABLE", `turn on "Allow remote interaction"`)
	g.person.Share(g.dialog, true)
	g.move().WantOK()
}

// count returns a function that counts the calls of a method on the session bus.
func (g gnome) count(object, method string) func() int {
	xrig.Need(g.t, "dbus-monitor")
	log := g.Write(object+".log", "")
	g.Run("sh", "-c", `exec dbus-monitor "type=method_call,interface=$1,member=$2" >"$0"`, log, object, method)
	xrig.WantInFile(g.t, log, "NameLost") // as a monitor does once it listens
	return func() int {
		heard, _ := os.ReadFile(log)
		return strings.Count(string(heard), "member="+method+"\n")
	}
}

func TestDriverOnGnome(t *testing.T) {
	g := newGnome(t)
	flashes := g.count("org.gnome.Shell.Screenshot", "Screenshot")
	// No input is sent, so that the doctor finds the mouse free.
	g.agent.Call("get_screenshot", nil).WantError("UNAVAILABLE", "press Share")
	g.person.Share(g.dialog, true)
	g.Output("sh", "-c", `until wl-copy "the person's" >/dev/null 2>&1 && wl-paste 2>/dev/null; do sleep 0.05; done`)
	driverSuite(t, g.agent, func(url string) { g.Chromium(url, "--kiosk", "--ozone-platform=wayland") })
	picture(t, g.agent.Call("mouse_click", args{"x": 100, "y": 700, "screenshot": true}).WantField("settled", true))
	picture(t, g.agent.Call("get_recent_frames", nil))
	if got := g.Output("wl-paste", "-n"); got != "the person's" {
		t.Errorf("after the pastes, the clipboard holds %q", got)
	}
	if flashes() != 0 {
		t.Errorf("the screen flashed %d times", flashes())
	}
}

func TestGnomesDialog(t *testing.T) {
	g := newGnome(t)
	asked := g.count("org.freedesktop.portal.RemoteDesktop", "Start")

	t.Log("waiting for text asks nothing")
	g.agent.Call("screen_wait", args{"until": "text", "text": "absent", "wait": 600}).WantField("met", false)

	t.Log("a request is not waited for once the portal has gone")
	g.move().WantError("UNAVAILABLE", `"Allow remote interaction"`)
	g.RestartPortals()
	g.agent.Call("get_screenshot", nil).WantError("UNAVAILABLE", "press Share")
	e2e.Eventually(t, "a second dialog", func() bool { return asked() == 2 })

	t.Log("the screen alone is shared")
	g.person.Share(g.dialog, false)
	picture(t, g.agent.Call("get_screenshot", nil))
	g.move().WantError("PERMISSION_DENIED", `"Allow remote interaction"`)
	picture(t, g.agent.Call("get_screenshot", nil))
	g.share()

	t.Log("the indicator stops the agent, and nothing asks again by itself")
	picture(t, g.agent.Call("mouse_move", args{"x": 600, "y": 700, "screenshot": true}))
	g.person.StopSharing()
	wantStopped(t, g.agent)
	g.agent.Call("screen_wait", args{"until": "text", "text": "absent", "wait": 1000}).WantField("met", false)
	if asked() != 3 {
		t.Errorf("the person was asked %d times", asked())
	}
}

func TestWithoutGStreamerGnomeFlashesOnceForEachPicture(t *testing.T) {
	programs := t.TempDir()
	e2e.Must(t, os.Symlink("/bin/false", filepath.Join(programs, "gst-inspect-1.0")))
	g := newGnome(t, "PATH="+programs+":"+os.Getenv("PATH"))
	requests := g.count("org.freedesktop.portal.Screenshot", "Screenshot")

	t.Log("the portal gives up on its dialog without a word, and is asked anew")
	xrig.Until(t, func() error {
		g.agent.Call("get_screenshot", nil).WantError("UNAVAILABLE", "Screenshot permission")
		if requests() < 2 {
			return errors.New("the first request is still waited for")
		}
		return nil
	})
	g.agent.MustCLI("daemon", "stop")
	g.person.Press(xrig.KeyEscape)
	g.RestartPortals()
	g.Output("dbus-send", "--session", "--print-reply", "--dest=org.freedesktop.impl.portal.PermissionStore",
		"/org/freedesktop/impl/portal/PermissionStore", "org.freedesktop.impl.portal.PermissionStore.SetPermission",
		"string:screenshot", "boolean:true", "string:screenshot", "string:", "array:string:yes")

	g.share()
	before := requests()
	result := g.agent.Call("mouse_click", args{"x": 640, "y": 700, "screenshot": true}).WantOK()
	g.agent.Call("screen_wait", args{"until": "settled"}).WantError("UNAVAILABLE", "gstreamer1.0-tools")
	g.agent.Call("get_recent_frames", nil).WantError("UNAVAILABLE", "gstreamer1.0-tools")
	e2e.Eventually(t, "the request is heard", func() bool { return requests() > before })
	if got := requests() - before; got != 1 {
		t.Errorf("one picture took %d screenshots: %s", got, result.Text)
	}
}

func TestAppsOnGnome(t *testing.T) {
	g := newGnome(t)
	g.share()
	for _, app := range []func(*testing.T, *xrig.Rig, *e2e.Agent){mousepadSavesAs, evinceIsRead, calcTakesAFormula} {
		app(t, g.Rig, g.agent)
	}
}
