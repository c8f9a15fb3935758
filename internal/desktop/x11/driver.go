//go:build linux

// Package x11 drives an X server: pixels through MIT-SHM and DAMAGE, input
// through XTEST and XKB, windows through the window manager's EWMH hints. It
// knows nothing of agents or screenshots' sizes.
package x11

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/x11/xconn"
)

// Driver is a connection to one X display.
type Driver struct {
	conn *xconn.Conn
	env  spawn.Env

	xtest, xkb, xinput, randr, shm, damage, composite xconn.Extension

	// unlocked is set while nothing has happened that could have locked the screen.
	unlocked atomic.Bool

	segment    segment
	selections *selections

	mu       sync.Mutex
	watchers map[uint32]chan struct{} // by damage object
	escape   *escapeWatch
}

// Open connects to the display that env names.
func Open(ctx context.Context, env spawn.Env) (*Driver, error) {
	d, err := connect(ctx, env)
	if err != nil {
		return nil, err
	}
	if err := d.loadExtensions(ctx); err != nil {
		d.conn.Close()
		return nil, err
	}
	return d, nil
}

func connect(ctx context.Context, env spawn.Env) (*Driver, error) {
	conn, err := xconn.Dial(ctx, env)
	if err != nil {
		return nil, err
	}
	d := &Driver{conn: conn, env: env, watchers: map[uint32]chan struct{}{}, selections: newSelections(conn)}
	conn.Listen(d.handle)
	return d, nil
}

func (d *Driver) loadExtensions(ctx context.Context) error {
	xwayland, err := d.conn.Extension(ctx, "XWAYLAND")
	if err != nil {
		return err
	}
	for _, wanted := range []struct {
		name string
		into *xconn.Extension
		// hello is the minor opcode and fields that agree on a version.
		hello   byte
		version []any
	}{
		{"XTEST", &d.xtest, 0, []any{uint16(2), uint16(2)}},
		{"XKEYBOARD", &d.xkb, 0, []any{uint16(1), uint16(0)}},
		{"XInputExtension", &d.xinput, 47, []any{uint16(2), uint16(2)}},
		{"RANDR", &d.randr, 0, []any{uint32(1), uint32(5)}},
		{"MIT-SHM", &d.shm, 0, nil},
		{"DAMAGE", &d.damage, 0, []any{uint32(1), uint32(1)}},
		{"Composite", &d.composite, 0, []any{uint32(0), uint32(4)}},
	} {
		found, err := d.conn.Extension(ctx, wanted.name)
		if err == nil && found.Opcode != 0 {
			_, err = d.conn.Ask(xconn.NewRequest(found.Opcode, wanted.hello, wanted.version...)).Reply(ctx)
		}
		if err != nil {
			return err
		}
		d.mu.Lock()
		*wanted.into = found
		d.mu.Unlock()
	}
	monitors, err := d.Monitors(ctx)
	if err != nil {
		return err
	}
	// XWayland before 23.1 lacks that extension, but names its outputs so.
	if xwayland.Opcode != 0 || strings.HasPrefix(monitors[0].Name, "XWAYLAND") {
		return fault.New(fault.Unavailable,
			"DISPLAY leads to XWayland, which shows only a black screen and cannot reach Wayland apps. "+
				"Set WAYLAND_DISPLAY and XDG_RUNTIME_DIR as the desktop session has them.")
	}
	return nil
}

func (d *Driver) handle(event xconn.Message) {
	d.mu.Lock()
	escape, xinput, damage := d.escape, d.xinput, d.damage
	changed := d.watchers[event.U32(8)]
	d.mu.Unlock()
	switch kind := event.Kind(); {
	case kind == xconn.GenericEvent && event.U8(1) == xinput.Opcode:
		escape.see(event)
	case damage.Opcode != 0 && kind == damage.FirstEvent:
		if changed != nil {
			// The server reports once, until the damage is taken away.
			d.conn.Post(xconn.NewRequest(damage.Opcode, 3, event.U32(8), none, none))
			driver.Signal(changed)
		}
	case d.mayLock(event):
		d.unlocked.Store(false)
	default:
		d.selections.handle(event)
	}
}

// Name implements driver.Driver.
func (d *Driver) Name() string { return "X11" }

// Permissions implements driver.Driver.
func (d *Driver) Permissions(ctx context.Context) []driver.Permission {
	return []driver.Permission{
		{Name: driver.CanCapture, OK: true},
		driver.Check(driver.CanInput, d.canSend() == nil, "Start the X server with its XTEST and XKEYBOARD extensions."),
		driver.Check(driver.CanWindows, d.managed(ctx), "Start a window manager; without one, windows can be listed but not controlled."),
		driver.Check(driver.CanSeeEsc, d.xinput.Opcode != 0, "Start the X server with its XInput extension."),
	}
}

// Alive implements driver.Driver.
func (d *Driver) Alive() bool { return d.conn.Alive() }

// Close implements driver.Driver.
func (d *Driver) Close() {
	d.handOverClipboard()
	d.conn.Close()
	d.segment.release()
}
