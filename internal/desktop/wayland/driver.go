//go:build linux

// Package wayland drives a Wayland desktop. Each ability comes from the
// compositor's wlroots protocol if it has one, and else from the desktop
// portal, as on GNOME and KDE. It knows nothing of agents or screenshots' sizes.
package wayland

import (
	"context"
	"image"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/portal"
	"github.com/deskrig/deskrig/internal/desktop/wayland/wlconn"
	"github.com/deskrig/deskrig/internal/desktop/x11"
)

// Driver is a connection to one compositor.
type Driver struct {
	conn *wlconn.Conn
	// env is that of the display's latest caller.
	env        func() spawn.Env
	portal     *portal.Portal
	sway       sway
	appWindows WindowLister

	registry, shm, seat, screencopy, pointers, keyboards, toplevelList, xdgOutputs wlconn.Object

	buffer     buffer
	devices    devices
	selections selections
	bridge     atomic.Pointer[x11.ClipboardBridge]
	// stopButton holds the notifications that are up.
	stopButton sync.WaitGroup

	mu           sync.Mutex
	globals      map[string]global
	outputs      map[uint32]*output // by global name
	toplevels    []*toplevel        // the last focused first
	lastToplevel uint64
	capabilities uint32
	// unlockedAt is when no locker was last found.
	unlockedAt time.Time
	// pointer is where we last put it; Wayland tells nobody where it is.
	pointer *image.Point
}

// WindowLister lists windows where the compositor does not.
type WindowLister func(context.Context) ([]driver.Window, error)

type global struct{ name, version uint32 }

// Socket returns the path of the compositor that env names, or "".
func Socket(env spawn.Env) string {
	name := env.Get("WAYLAND_DISPLAY")
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(env.Get("XDG_RUNTIME_DIR"), name)
}

// Open connects to the compositor that env names.
func Open(ctx context.Context, env func() spawn.Env, appWindows WindowLister) (*Driver, error) {
	conn, err := wlconn.Dial(ctx, Socket(env()))
	if err != nil {
		return nil, err
	}
	d := &Driver{
		conn: conn, env: env, portal: portal.New(env()), sway: findSway(env(), conn), appWindows: appWindows,
		globals: map[string]global{}, outputs: map[uint32]*output{},
	}
	d.mu.Lock()
	d.registry = conn.Send(wlconn.Display, 1, wlconn.Handler(d.handleRegistry))
	d.mu.Unlock()
	if err := conn.Sync(ctx); err != nil {
		conn.Close()
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.shm = d.bind("wl_shm", 1, wlconn.IgnoreEvents())
	d.seat = d.bind("wl_seat", 3, d.handleSeat)
	d.xdgOutputs = d.bind("zxdg_output_manager_v1", 2, wlconn.IgnoreEvents())
	d.screencopy = d.bind("zwlr_screencopy_manager_v1", 2, wlconn.IgnoreEvents())
	if d.seat != 0 {
		d.pointers = d.bind("zwlr_virtual_pointer_manager_v1", 1, wlconn.IgnoreEvents())
		d.keyboards = d.bind("zwp_virtual_keyboard_manager_v1", 1, wlconn.IgnoreEvents())
		d.selections.conn, d.selections.seat = conn, d.seat
		if d.globals["zwlr_data_control_manager_v1"].version >= 2 { // the first has no primary selection
			d.selections.manager = d.bind("zwlr_data_control_manager_v1", 2, wlconn.IgnoreEvents())
		} else {
			d.selections.manager = d.bind("ext_data_control_manager_v1", 1, wlconn.IgnoreEvents())
		}
		d.toplevelList = d.bind("zwlr_foreign_toplevel_manager_v1", 1, d.handleToplevelList)
	}
	return d, nil
}

// bind returns 0 if the compositor lacks the interface.
func (d *Driver) bind(name string, version uint32, handler wlconn.Handler) wlconn.Object {
	offered, ok := d.globals[name]
	if !ok {
		return 0
	}
	return d.conn.Send(d.registry, 0, offered.name, name, min(version, offered.version), handler)
}

func (d *Driver) handleRegistry(opcode uint16, args *wlconn.Args) {
	const removed = 1
	d.mu.Lock()
	defer d.mu.Unlock()
	name := args.Uint()
	if opcode == removed {
		delete(d.outputs, name)
		return
	}
	kind, version := args.Text(), args.Uint()
	if _, known := d.globals[kind]; !known || kind == "wl_output" {
		d.globals[kind] = global{name, version}
	}
	if kind == "wl_output" {
		out := &output{scale: 1}
		out.object = d.bind(kind, 2, d.locked(out.handle))
		d.outputs[name] = out
	}
}

func (d *Driver) handleSeat(opcode uint16, args *wlconn.Args) {
	if opcode == 0 {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.capabilities = args.Uint()
	}
}

func (d *Driver) locked(handler wlconn.Handler) wlconn.Handler {
	return func(opcode uint16, args *wlconn.Args) {
		d.mu.Lock()
		defer d.mu.Unlock()
		handler(opcode, args)
	}
}

func (d *Driver) hasDevices() bool { return d.pointers != 0 && d.keyboards != 0 }

// Name implements driver.Driver.
func (d *Driver) Name() string {
	if d.screencopy != 0 && d.hasDevices() {
		return "Wayland (wlroots)"
	}
	return "Wayland (portal)"
}

// Permissions implements driver.Driver.
func (d *Driver) Permissions(ctx context.Context) []driver.Permission {
	const install = "Install xdg-desktop-portal and your desktop's back end for it, and log in again."
	return []driver.Permission{
		driver.Check(driver.CanCapture, d.screencopy != 0 || d.portal.Has(ctx, portal.Screenshot), install),
		driver.Check(driver.CanWatch, d.screencopy != 0 || d.portal.CanCast(ctx),
			"Each screenshot flashes the screen, and nothing can wait for it to change. "+portal.InstallGStreamer),
		driver.Check(driver.CanInput, d.hasDevices() || d.portal.Has(ctx, portal.RemoteDesktop), install),
		driver.Check(driver.CanWindows, d.sway != "" || d.toplevelList != 0,
			"This desktop lets no program control windows. They are listed through accessibility; "+
				"switch between them with keyboard_hotkey."),
		d.canStop(ctx),
	}
}

// Pointer implements driver.Driver.
func (d *Driver) Pointer(context.Context) (image.Point, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.pointer == nil {
		return image.Point{}, fault.New(fault.Unavailable,
			"Wayland does not tell where the pointer is. Put it somewhere with mouse_move first.")
	}
	return *d.pointer, nil
}

// Send implements driver.Driver.
func (d *Driver) Send(ctx context.Context, events ...driver.Event) error {
	send := d.sendThroughPortal
	if d.hasDevices() {
		send = d.sendVirtual
	}
	if err := send(ctx, events...); err != nil {
		return err
	}
	for _, event := range slices.Backward(events) {
		if motion, ok := event.(driver.Motion); ok {
			d.mu.Lock()
			defer d.mu.Unlock()
			d.pointer = &motion.To
			break
		}
	}
	return nil
}

// Type implements driver.Driver.
func (d *Driver) Type(ctx context.Context, text string) error {
	if d.hasDevices() {
		return d.typeVirtual(ctx, text)
	}
	return d.typeThroughPortal(ctx, text)
}

// Pastes implements driver.Paster.
func (d *Driver) Pastes(ctx context.Context, text string) bool {
	if d.hasDevices() {
		needed, err := d.needsPaste(ctx, text)
		return needed && err == nil
	}
	layouts, err := d.personsKeymap(ctx)
	return err == nil && !layouts.types(text)
}

// Alive implements driver.Driver.
func (d *Driver) Alive() bool { return d.conn.Alive() }

// Close implements driver.Driver.
func (d *Driver) Close() {
	d.handOverClipboard()
	if bridge := d.bridge.Load(); bridge != nil {
		bridge.Close()
	}
	d.portal.Close()
	d.conn.Close()
	d.stopButton.Wait()
	d.selections.writers.Wait()
	d.buffer.release(d.conn)
}
