//go:build linux

// Package screenlock tells whether a Linux desktop is locked, by asking logind
// and the screen savers. It knows nothing of drivers or input.
package screenlock

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/sessionbus"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

const (
	logind     = "org.freedesktop.login1"
	properties = "org.freedesktop.DBus.Properties"

	// timeout is how long all answers together may take.
	timeout = 10 * time.Second

	// redial is how long a missing bus is left alone.
	redial = 5 * time.Second
)

// Watch follows one display's lock, for one caller at a time. While the screen
// stays unlocked it asks nobody: a signal says when to ask again.
type Watch struct {
	// Life ends the connections.
	Life context.Context
	// Env leads to the display and its buses.
	Env func() spawn.Env

	// session is nil without a bus, and system unless the display is the login's.
	session, system *dbus.Conn
	dialled         time.Time
	// secondary marks a display other than the login's, such as an Xvfb: the login's lock does not cover it.
	secondary bool
	unlocked  atomic.Bool
}

// Check returns an error unless input may go to the display.
func (w *Watch) Check(ctx context.Context) error {
	dial := (w.session == nil || !w.session.Connected()) && time.Since(w.dialled) > redial
	if w.unlocked.Swap(true) && !dial {
		return nil
	}
	asking, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if dial {
		w.dial(asking)
	}
	locked := w.session != nil && !w.secondary && (w.lockedHint(asking) || w.saverActive(asking))
	if !locked && asking.Err() == nil {
		return nil
	}
	w.unlocked.Store(false)
	if locked {
		return fault.New(fault.Unavailable,
			"The screen is locked, or its screen saver is on, so input would go to the password field. "+
				"Ask the person to unlock it, and try again.")
	}
	if dial { // what it has learnt may be incomplete
		w.disconnect()
	}
	return cmp.Or(context.Cause(ctx), error(fault.New(fault.Unavailable,
		"The desktop does not say whether its screen is locked. Try again when it responds.")))
}

func (w *Watch) disconnect() {
	for _, conn := range []*dbus.Conn{w.session, w.system} {
		if conn != nil {
			conn.Close()
		}
	}
	w.session, w.system, w.secondary, w.dialled = nil, nil, false, time.Time{}
}

func (w *Watch) dial(ctx context.Context) {
	w.disconnect()
	env := w.Env()
	w.dialled = time.Now()
	w.session, _ = sessionbus.Open(ctx, env)
	if w.session == nil { // without a bus there is nobody to ask
		return
	}
	w.listen(ctx, w.session, dbus.WithMatchMember("ActiveChanged"))

	// A desktop tells the user's systemd which display is its own.
	var login []string
	_ = get(ctx, w.session, "org.freedesktop.systemd1", "/org/freedesktop/systemd1", "Manager", "Environment", &login)
	name := "WAYLAND_DISPLAY"
	if env.Get(name) == "" {
		name = "DISPLAY"
	}
	switch theirs := spawn.Env(login).Get(name); {
	case theirs == "":
	case short(theirs) != short(env.Get(name)):
		w.secondary = true
	default:
		w.system, _ = sessionbus.OpenSystem(ctx, env)
		if w.system != nil {
			w.listen(ctx, w.system, dbus.WithMatchSender(logind), dbus.WithMatchInterface(properties))
		}
	}
}

// short leaves out the parts of a display's name that are optional.
func short(display string) string {
	return strings.TrimSuffix(display[strings.LastIndexByte(display, '/')+1:], ".0")
}

// listen has the next Check ask again after each signal that matches.
func (w *Watch) listen(ctx context.Context, conn *dbus.Conn, match ...dbus.MatchOption) {
	signals := make(chan *dbus.Signal, 16)
	conn.Signal(signals)
	stop := context.AfterFunc(w.Life, func() { conn.Close() })
	go func() {
		defer stop()
		for range signals {
			w.unlocked.Store(false)
		}
	}()
	_ = conn.AddMatchSignalContext(ctx, match...) // a bus that fails this fails the questions too
}

// lockedHint asks logind about the user's graphical session. The daemon's own
// session may be another, or none.
func (w *Watch) lockedHint(ctx context.Context) (locked bool) {
	var user dbus.ObjectPath
	var display struct {
		ID   string
		Path dbus.ObjectPath
	}
	return w.system != nil &&
		w.system.Object(logind, "/org/freedesktop/login1").CallWithContext(ctx, logind+".Manager.GetUser", dbus.FlagNoAutoStart,
			uint32(os.Getuid())).Store(&user) == nil &&
		get(ctx, w.system, logind, user, "User", "Display", &display) == nil &&
		get(ctx, w.system, logind, display.Path, "Session", "LockedHint", &locked) == nil && locked
}

// saverActive asks the screen savers, which cannot tell a lock from a blank screen.
func (w *Watch) saverActive(ctx context.Context) bool {
	return slices.ContainsFunc([]string{"freedesktop", "gnome", "cinnamon", "mate", "xfce"}, func(desktop string) (active bool) {
		name := "org." + desktop + ".ScreenSaver"
		saver := w.session.Object(name, dbus.ObjectPath("/org/"+desktop+"/ScreenSaver"))
		return saver.CallWithContext(ctx, name+".GetActive", dbus.FlagNoAutoStart).Store(&active) == nil && active
	})
}

// get reads a property of one of a service's own interfaces.
func get(ctx context.Context, conn *dbus.Conn, service string, path dbus.ObjectPath, kind, name string, into any) error {
	return conn.Object(service, path).CallWithContext(ctx, properties+".Get", dbus.FlagNoAutoStart, service+"."+kind, name).Store(into)
}
