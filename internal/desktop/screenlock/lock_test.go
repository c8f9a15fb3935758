//go:build linux

package screenlock

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"
	"github.com/godbus/dbus/v5/prop"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// desktop plays the services of a login, on one bus that stands for both.
type desktop struct {
	*testing.T
	conn    *dbus.Conn
	address string
}

func newDesktop(t *testing.T) desktop {
	d := desktop{T: t, address: e2e.Bus(t)}
	var err error
	d.conn, err = dbus.Connect(d.address)
	must(t, err)
	t.Cleanup(func() { d.conn.Close() })
	return d
}

func (d desktop) own(name string) {
	_, err := d.conn.RequestName(name, 0)
	must(d.T, err)
}

func (d desktop) property(service string, path dbus.ObjectPath, kind, name string, value any) *prop.Properties {
	d.own(service)
	exported, err := prop.Export(d.conn, path, prop.Map{service + "." + kind: {name: {Value: value, Emit: prop.EmitTrue}}})
	must(d.T, err)
	return exported
}

// login returns what sets the session's hint.
func (d desktop) login(environment ...string) func(locked bool) {
	const user, session = "/org/freedesktop/login1/user/_1", "/org/freedesktop/login1/session/_32"
	d.property("org.freedesktop.systemd1", "/org/freedesktop/systemd1", "Manager", "Environment", environment)
	getUser := func(uint32) (dbus.ObjectPath, *dbus.Error) { return user, nil }
	must(d.T, d.conn.ExportMethodTable(map[string]any{"GetUser": getUser}, "/org/freedesktop/login1", logind+".Manager"))
	d.property(logind, user, "User", "Display", struct {
		ID   string
		Path dbus.ObjectPath
	}{"2", session})
	hint := d.property(logind, session, "Session", "LockedHint", false)
	return func(locked bool) { hint.SetMust(logind+".Session", "LockedHint", locked) }
}

// saver returns what turns a screen saver on and off, and how often it was asked.
func (d desktop) saver(name string, path dbus.ObjectPath) (func(active bool), *atomic.Int32) {
	var state atomic.Bool
	var asked atomic.Int32
	getActive := func() (bool, *dbus.Error) { asked.Add(1); return state.Load(), nil }
	must(d.T, d.conn.ExportMethodTable(map[string]any{"GetActive": getActive}, path, name))
	d.own(name)
	return func(active bool) {
		state.Store(active)
		must(d.T, d.conn.Emit(path, name+".ActiveChanged", active))
	}, &asked
}

func (d desktop) watch(display string) *Watch {
	return &Watch{Life: d.Context(), Env: func() spawn.Env {
		return spawn.Env{display, "DBUS_SESSION_BUS_ADDRESS=" + d.address, "DBUS_SYSTEM_BUS_ADDRESS=" + d.address}
	}}
}

func (d desktop) wantFollowed(w *Watch, lock func(bool)) {
	for range 2 {
		must(d.T, w.Check(d.Context()))
		lock(true)
		for began := time.Now(); !fault.Is(w.Check(d.Context()), fault.Unavailable); time.Sleep(time.Millisecond) {
			if time.Since(began) > time.Minute {
				d.Fatal("the lock went unnoticed")
			}
		}
		lock(false)
	}
}

func TestLogindsHintIsFollowed(t *testing.T) {
	d := newDesktop(t)
	d.wantFollowed(d.watch("WAYLAND_DISPLAY=/run/user/1/wayland-0"), d.login("DISPLAY=:0", "WAYLAND_DISPLAY=wayland-0"))
}

func TestAScreenSaverIsFollowedWithoutAQuestionForEachClick(t *testing.T) {
	d := newDesktop(t)
	lock, asked := d.saver("org.xfce.ScreenSaver", "/org/xfce/ScreenSaver")
	w := d.watch("DISPLAY=:0")
	for range 1000 {
		must(t, w.Check(t.Context()))
	}
	if asked.Load() > 2 { // the bus's own greeting is a signal too
		t.Errorf("it was asked %d times", asked.Load())
	}
	d.wantFollowed(w, lock)
}

func TestALockHoldsOnlyForTheLoginsDisplay(t *testing.T) {
	d := newDesktop(t)
	d.login("DISPLAY=:0")(true)
	lock, _ := d.saver("org.freedesktop.ScreenSaver", "/org/freedesktop/ScreenSaver")
	lock(true)
	must(t, d.watch("DISPLAY=:99").Check(t.Context()))
	if err := d.watch("DISPLAY=:0.0").Check(t.Context()); err == nil || !strings.Contains(err.Error(), "is locked") {
		t.Errorf("got %v", err)
	}
}
