package overlay

import (
	"context"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/sessionbus"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// OnWayland reports whether env is that of a Wayland session, as Wails decides it.
func OnWayland(env spawn.Env) bool {
	session := env.Get("XDG_SESSION_TYPE")
	return session == "wayland" || (session != "x11" && env.Get("WAYLAND_DISPLAY") != "")
}

// CheckTalkKey returns why this desktop can have no talk key, or nil. On Wayland
// Wails reports success, and asks the portal only afterwards.
func CheckTalkKey(ctx context.Context, env spawn.Env) error {
	if !OnWayland(env) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	bus, err := sessionbus.Open(ctx, env)
	if err == nil {
		defer bus.Close()
		portal := bus.Object("org.freedesktop.portal.Desktop", "/org/freedesktop/portal/desktop")
		err = portal.CallWithContext(ctx, "org.freedesktop.DBus.Properties.Get", 0, "org.freedesktop.portal.GlobalShortcuts", "version").Err
	}
	if err != nil {
		return fault.New(fault.Unavailable, "This desktop gives programs no global keys, so there is no talk key. "+
			"In its keyboard settings, bind one to `deskrig companion --talk`: press it to talk, and again to send.")
	}
	return nil
}
