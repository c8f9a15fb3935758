//go:build linux

package wayland

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/godbus/dbus/v5"

	"github.com/deskrig/deskrig/e2e/xrig"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/sessionbus"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/keys"
	"github.com/deskrig/deskrig/internal/desktop/picture"
)

const (
	portalRoot   = "/org/freedesktop/portal/desktop"
	portalPrefix = "org.freedesktop.portal."
)

type vardict = map[string]dbus.Variant

// mockPortal has the methods and signatures of the portal's specification.
type mockPortal struct {
	conn *dbus.Conn
	// answers gives the person's response to each dialog.
	answers chan uint32

	mu      sync.Mutex
	session dbus.ObjectPath
	heard   []string
}

func (m *mockPortal) note(words ...any) *dbus.Error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.heard = append(m.heard, strings.TrimSpace(fmt.Sprintln(words...)))
	return nil
}

func (m *mockPortal) take() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	heard := strings.Join(m.heard, "; ")
	m.heard = nil
	return heard
}

func pathFor(kind string, sender dbus.Sender, token dbus.Variant) dbus.ObjectPath {
	return dbus.ObjectPath(fmt.Sprintf("%s/%s/%s/%s", portalRoot, kind, strings.ReplaceAll(string(sender[1:]), ".", "_"), token.Value()))
}

func (m *mockPortal) respond(sender dbus.Sender, options vardict, dialog bool, results map[string]any) (dbus.ObjectPath, *dbus.Error) {
	path := pathFor("request", sender, options["handle_token"])
	go func() {
		var response uint32
		if dialog {
			response = <-m.answers
		}
		_ = m.conn.Emit(path, portalPrefix+"Request.Response", response, results) // the test may have ended
	}()
	return path, nil
}

// onPortal opens a driver that, as on GNOME, finds none of the wlroots protocols.
func onPortal(t *testing.T) (*xrig.Rig, *Driver, *mockPortal) {
	rig := xrig.Sway(t, "output HEADLESS-1 mode 800x600 position 0 0", "output HEADLESS-2 mode 400x600 position -400 0")
	conn, err := sessionbus.Open(t.Context(), rig.Env())
	must(t, err)
	m := &mockPortal{conn: conn, answers: make(chan uint32, 4)}
	t.Cleanup(func() { conn.Close(); close(m.answers) })
	type pair struct{ X, Y int32 }
	type stream struct {
		Node       uint32
		Properties map[string]any
	}
	for name, methods := range map[string]map[string]any{
		"Screenshot": {"Screenshot": func(sender dbus.Sender, _ string, options vardict) (dbus.ObjectPath, *dbus.Error) {
			img := image.NewRGBA(image.Rect(0, 0, 2400, 1200))
			draw.Draw(img, image.Rect(0, 0, 800, 1200), image.NewUniform(color.RGBA{R: 255, A: 255}), image.Point{}, draw.Src)
			file := url.URL{Scheme: "file", Path: filepath.Join(rig.Dir, "截图 1.png")}
			_ = os.WriteFile(file.Path, picture.PNG(img), 0o600) // the driver reports a missing file
			return m.respond(sender, options, true, map[string]any{"uri": file.String()})
		}},
		"ScreenCast": {"SelectSources": func(sender dbus.Sender, _ dbus.ObjectPath, options vardict) (dbus.ObjectPath, *dbus.Error) {
			return m.respond(sender, options, false, nil)
		}},
		"RemoteDesktop": {
			"CreateSession": func(sender dbus.Sender, options vardict) (dbus.ObjectPath, *dbus.Error) {
				m.mu.Lock()
				defer m.mu.Unlock()
				m.session = pathFor("session", sender, options["session_handle_token"])
				return m.respond(sender, options, false, map[string]any{"session_handle": string(m.session)})
			},
			"SelectDevices": func(sender dbus.Sender, _ dbus.ObjectPath, options vardict) (dbus.ObjectPath, *dbus.Error) {
				return m.respond(sender, options, false, nil)
			},
			"Start": func(sender dbus.Sender, _ dbus.ObjectPath, _ string, options vardict) (dbus.ObjectPath, *dbus.Error) {
				_ = m.note("dialog")
				return m.respond(sender, options, true, map[string]any{"devices": uint32(3), "streams": []stream{
					{41, map[string]any{"position": pair{0, 0}, "size": pair{800, 600}}},
					{42, map[string]any{"position": pair{-400, 0}, "size": pair{400, 600}}},
				}})
			},
			"NotifyPointerMotionAbsolute": func(_ dbus.ObjectPath, _ vardict, node uint32, x, y float64) *dbus.Error {
				return m.note("move", node, x, y)
			},
			"NotifyPointerButton": func(_ dbus.ObjectPath, _ vardict, button int32, state uint32) *dbus.Error {
				return m.note("button", button, state)
			},
			"NotifyPointerAxisDiscrete": func(_ dbus.ObjectPath, _ vardict, axis uint32, steps int32) *dbus.Error {
				return m.note("wheel", axis, steps)
			},
			"NotifyKeyboardKeysym": func(_ dbus.ObjectPath, _ vardict, sym int32, state uint32) *dbus.Error {
				return m.note("sym", sym, state)
			},
			"NotifyKeyboardKeycode": func(_ dbus.ObjectPath, _ vardict, code int32, state uint32) *dbus.Error {
				if code == 110 && state == 1 { // Insert: the app fetches the clipboard
					pasted, _ := rig.Env().Command(context.Background(), "wl-paste", "-n").Output()
					return m.note("pasted", string(pasted))
				}
				return m.note("code", code, state)
			},
		},
	} {
		must(t, conn.ExportMethodTable(methods, portalRoot, portalPrefix+name))
	}
	_, err = conn.RequestName(portalPrefix+"Desktop", 0)
	must(t, err)

	d, err := Open(t.Context(), rig.Env, func(context.Context) ([]driver.Window, error) { return nil, nil })
	must(t, err)
	t.Cleanup(d.Close)
	d.screencopy, d.pointers, d.toplevelList, d.selections.manager, d.sway = 0, 0, 0, 0, ""
	return rig, d, m
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFault(t *testing.T, err error, code fault.Code, words string) {
	t.Helper()
	if !fault.Is(err, code) || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want %s with %q", err, code, words)
	}
}

// patiently repeats a call that a loaded machine may make run out of time.
func patiently(t *testing.T, call func() error) (err error) {
	xrig.Until(t, func() error {
		if err = call(); err != nil && strings.Contains(err.Error(), "has not answered") {
			return err
		}
		return nil
	})
	return err
}

func TestScreenshotsThroughThePortal(t *testing.T) {
	t.Parallel()
	rig, d, m := onPortal(t)
	monitors, err := d.Monitors(t.Context())
	must(t, err)
	var frame picture.Frame
	capture := func() (err error) { frame, err = d.Capture(t.Context(), monitors[1]); return err }

	wantFault(t, capture(), fault.Unavailable, "has not answered the request for the Screenshot permission")
	m.answers <- 2
	m.answers <- 2
	wantFault(t, patiently(t, capture), fault.PermissionDenied, "Screenshot permission")
	xrig.Until(t, func() error {
		if len(m.answers) == 0 {
			m.answers <- 0
		}
		return capture()
	})
	if got := frame.At(image.Pt(799, 0)); frame.Size != image.Pt(800, 1200) || got.R != 255 || got.B != 0 {
		t.Errorf("the left monitor is %v of %v", frame.Size, got)
	}
	if left, _ := filepath.Glob(filepath.Join(rig.Dir, "*.png")); len(left) > 0 {
		t.Errorf("%v is left behind", left)
	}
}

func TestInputThroughThePortal(t *testing.T) {
	t.Parallel()
	xrig.Need(t, "wl-copy")
	rig, d, m := onPortal(t)
	ctx := t.Context()
	want := func(heard string) {
		t.Helper()
		if got := m.take(); got != heard {
			t.Errorf("the portal heard\n%s, want\n%s", got, heard)
		}
	}
	move := func() error { return d.Send(ctx, driver.Motion{To: image.Pt(-390, 20)}) }

	m.answers <- 1
	wantFault(t, patiently(t, move), fault.PermissionDenied, "Remote Desktop permission")
	must(t, d.Send(ctx, driver.Press{})) // letting go after the failure asks nothing
	want("dialog")
	wantFault(t, move(), fault.Unavailable, `turn on "Allow remote interaction"`)
	m.answers <- 0
	must(t, patiently(t, move))
	want("dialog; move 42 10 20") // the late answer was kept

	must(t, d.Send(ctx, driver.Press{Button: driver.Right, Down: true}, driver.Wheel{By: image.Pt(0, 480)},
		driver.Stroke{Key: keys.Named("ctrl")}))
	must(t, d.Type(ctx, "A"))
	want("button 273 1; wheel 0 4; code 29 0; sym 65 1; sym 65 0")
	must(t, d.wlCopy(ctx, clipboard, driver.PlainText, []byte("the person's")))
	must(t, d.Type(ctx, "汉🙂"))
	want("code 42 1; pasted 汉🙂; code 110 0; code 42 0")
	if got := rig.Output("wl-paste", "-n"); got != "the person's" {
		t.Errorf("the clipboard holds %q", got)
	}

	revoked := make(chan struct{})
	must(t, d.WatchEscape(ctx, func() { close(revoked) }))
	m.mu.Lock()
	must(t, m.conn.Emit(m.session, portalPrefix+"Session.Closed", vardict{}))
	m.mu.Unlock()
	<-revoked
}
