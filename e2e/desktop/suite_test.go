package desktop_test

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/xrig"
	"github.com/deskrig/deskrig/internal/base/doctor"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

func TestDriverOnX11(t *testing.T) {
	t.Parallel()
	x := xrig.Start(t, "-screen", "0", "1920x1080x24")
	driverSuite(t, connect(t, x.Vars()), func(url string) { x.Chromium(url, "--kiosk") })
}

func TestDriverOnSway(t *testing.T) {
	t.Parallel()
	sway := xrig.Sway(t, "output HEADLESS-1 mode 1920x1080")
	sway.EnableAccessibility()
	driverSuite(t, connect(t, sway.Vars()), func(url string) { sway.Chromium(url, "--kiosk", "--ozone-platform=wayland") })
}

// This one takes over the real mouse and keyboard, so it runs only when
// DESKRIG_TEST_BROWSER names a Chromium-based browser.
func TestDriverOnThisDesktop(t *testing.T) {
	browser := os.Getenv("DESKRIG_TEST_BROWSER")
	if browser == "" {
		t.Skip("DESKRIG_TEST_BROWSER is not set")
	}
	env := spawn.Env(os.Environ())
	agent := connect(t, env.Only("DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "SWAYSOCK"))
	driverSuite(t, agent, func(url string) {
		ctx, stop := context.WithCancel(context.Background())
		cmd := env.Command(ctx, browser, "--user-data-dir="+t.TempDir(), "--no-first-run", "--kiosk", url)
		e2e.Must(t, cmd.Start())
		t.Cleanup(func() { stop(); _ = cmd.Wait() })
	})
}

// driverSuite is what every driver must pass. It needs only a browser that
// fills the primary monitor.
func driverSuite(t *testing.T, agent *e2e.Agent, open func(url string)) {
	page := newSite(t, "")
	open(page.url + "/board.html")
	page.hear(t, "ready")
	board := waitWindow(t, agent, "Board")
	info := agent.Call("get_screen_info", nil)
	width, height := float64(info.Int("width")), float64(info.Int("height"))
	at := func(x, y float64) args { return args{"x": int(x * width), "y": int(y * height)} }

	t.Log("capture")
	wantBoard(t, agent, 0)
	region := args{"x": int(.42 * width), "y": int(.12 * height), "width": 100, "height": 50}
	if got := colourAt(picture(t, agent.Call("get_screenshot", args{"region": region})), .5, .5); got != "00f" {
		t.Errorf("the region shows %s", got)
	}

	t.Log("the safe part, as deskrig doctor runs it")
	var report doctor.Report
	e2e.Must(t, json.Unmarshal([]byte(agent.MustCLI("call", "doctor_desktop", "--json", `{"self_test":true}`)), &report))
	for _, finding := range report.Findings {
		if finding.Status == doctor.Fail {
			t.Errorf("%+v", finding)
		}
	}
	if len(report.Findings) < 5 {
		t.Errorf("too few findings: %+v", report)
	}

	t.Log("clicks")
	for _, click := range []struct {
		x, y   float64
		button string
		clicks int
		heard  string
	}{{.05, .5, "left", 1, "down 0 1 "}, {.95, .9, "right", 1, "down 2 1 "}, {.5, .7, "left", 2, "down 0 2 "}} {
		to := at(click.x, click.y)
		to["button"], to["clicks"] = click.button, click.clicks
		agent.Call("mouse_click", to).WantOK()
		var x, y float64
		scan(t, page.hear(t, click.heard), &x, &y)
		if math.Abs(x-click.x)*width > 2 || math.Abs(y-click.y)*height > 2 {
			t.Errorf("the click at %v landed at %.1f, %.1f", to, x*width, y*height)
		}
	}

	t.Log("modifiers, and holding")
	held := at(.05, .5)
	held["modifiers"], held["hold"] = []string{"shift", "alt"}, 800
	agent.Call("mouse_click", held).WantOK()
	var length float64
	if scan(t, page.hear(t, "up shift+alt "), &length); length < 100 {
		t.Errorf("the button was down for %v ms", length)
	}
	agent.Call("keyboard_press", args{"key": "f8", "hold": 800}).WantOK()
	if scan(t, page.hear(t, "keyup F8 "), &length); length < 100 {
		t.Errorf("the key was down for %v ms", length)
	}

	t.Log("scrolling")
	agent.Call("mouse_scroll", args{"dy": -100, "dx": 0}).WantField("dy", -24)
	var right, down float64
	if scan(t, page.hear(t, "scroll "), &right, &down); right != 0 || down < 100 || down > 600 {
		t.Errorf("24 units down scrolled to %v, %v", right, down)
	}
	agent.Call("mouse_scroll", args{"dx": 1}).WantOK()
	for right == 0 {
		scan(t, page.hear(t, "scroll "), &right)
	}

	t.Log("typing")
	agent.Call("mouse_click", at(.8, .2)).WantOK()
	agent.Call("keyboard_type", args{"text": hardText()}).WantOK()
	page.hear(t, "text "+hardText()+"<end>")
	selectAll := "ctrl+a"
	if runtime.GOOS == "darwin" {
		selectAll = "cmd+a"
	}
	agent.Call("keyboard_hotkey", args{"keys": strings.Split(selectAll, "+")}).WantOK()
	agent.Call("keyboard_type", args{"text": "替换 done"}).WantOK()
	page.hear(t, "text 替换 done<end>")
	agent.Call("keyboard_hotkey", args{"keys": []string{"Control", "Shift", "ArrowLeft"}}).WantOK()
	page.hear(t, "key ctrl+shift+ArrowLeft")
	agent.Call("keyboard_press", args{"key": "End"}).WantOK()
	page.hear(t, "key End") // so no modifier is still held

	t.Log("the accessibility tree")
	xrig.Until(t, func() error {
		if tree := agent.Call("ui_snapshot", nil); !strings.Contains(tree.Body, `value="替换 done`) {
			return errors.New(tree.Text)
		}
		return nil
	})
	agent.Call("ui_act", args{"ref": ref(t, agent.Call("ui_snapshot", nil), `textbox "Notes"`), "action": "set_text",
		"text": "by ref"}).WantOK()
	page.hear(t, "text by ref<end>")

	t.Log("dragging")
	from, to := at(.2, .2), at(.5, .2)
	xrig.Until(t, func() error { // a browser that is short of processor misses a drop
		agent.Call("mouse_drag", args{"x1": from["x"], "y1": from["y"], "x2": to["x"], "y2": to["y"]}).WantOK()
		agent.Call("screen_wait", args{"until": "settled"}).WantOK()
		for len(page.told) > 0 {
			if <-page.told == "drop card" {
				return nil
			}
		}
		return errors.New("the card was not dropped")
	})

	t.Log("windows")
	closing := agent.Call("window_control", args{"window": board.ID, "action": "close"})
	if strings.Contains(agent.Call("check_permissions", nil).Text, `"name":"windows","ok":true`) {
		closing.WantField("closed", true)
	} else {
		closing.WantError("UNAVAILABLE", "keyboard_hotkey")
	}
}
