package desktop

import (
	"cmp"
	"context"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/desktop/a11y/atspi"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/screenlock"
	"github.com/deskrig/deskrig/internal/desktop/wayland"
	"github.com/deskrig/deskrig/internal/desktop/x11"
)

func displayName(env spawn.Env) string {
	return cmp.Or(wayland.Socket(env), strings.TrimSuffix(env.Get("DISPLAY"), ".0"))
}

// openDriver prefers Wayland: a DISPLAY beside it is XWayland's, whose screen is black.
func (d *Desk) openDriver(ctx context.Context, env spawn.Env) (driver.Driver, error) {
	d.unlocked = (&screenlock.Watch{Life: d.life, Env: d.environ}).Check
	switch {
	case wayland.Socket(env) != "":
		return wayland.Open(ctx, d.environ, d.accessibleWindows)
	case env.Get("DISPLAY") != "":
		return x11.Open(ctx, env)
	}
	return nil, fault.New(fault.Unavailable,
		"There is no display: neither DISPLAY nor WAYLAND_DISPLAY is set, and no desktop login was found. "+
			"Log in to a desktop, or set one of them for the agent.")
}

func (d *Desk) accessibleWindows(ctx context.Context) ([]driver.Window, error) {
	trees, err := d.treeReader(ctx)
	if err != nil {
		return nil, err
	}
	return trees.(*atspi.Reader).Windows(ctx)
}

func (d *Desk) openTrees(ctx context.Context) (treeReader, error) {
	_, placed := d.driver.(*x11.Driver)
	return atspi.Open(ctx, d.environ(), placed)
}

func (d *Desk) checkTrees(ctx context.Context) error { return atspi.Check(ctx, d.environ()) }
