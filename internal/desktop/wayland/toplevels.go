//go:build linux

package wayland

import (
	"context"
	"image"
	"slices"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/wayland/wlconn"
)

// toplevel is a window as wlr-foreign-toplevel tells it: without its place.
type toplevel struct {
	driver.Window
	object wlconn.Object
}

func (d *Driver) handleToplevelList(opcode uint16, args *wlconn.Args) {
	if opcode != 0 {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.lastToplevel++ // object ids are reused
	t := &toplevel{Window: driver.Window{ID: d.lastToplevel}, object: wlconn.Object(args.Uint())}
	d.toplevels = append(d.toplevels, t)
	d.conn.Handle(t.object, d.locked(func(opcode uint16, args *wlconn.Args) {
		const title, appID, state, closed, destroy = 0, 1, 4, 6, 7
		without := func() []*toplevel {
			return slices.DeleteFunc(d.toplevels, func(other *toplevel) bool { return other == t })
		}
		switch opcode {
		case title:
			t.Title = args.Text()
		case appID:
			t.App = args.Text()
		case state:
			states := args.Uints()
			t.Maximized, t.Minimized, t.Focused = slices.Contains(states, 0), slices.Contains(states, 1), slices.Contains(states, 2)
			if t.Focused {
				d.toplevels = slices.Insert(without(), 0, t)
			}
		case closed:
			d.toplevels = without()
			d.conn.Handle(t.object, nil)
			d.conn.Send(t.object, destroy)
		}
	}))
}

// Windows implements driver.Driver.
func (d *Driver) Windows(ctx context.Context) ([]driver.Window, error) {
	switch {
	case d.sway != "":
		return d.sway.windows(ctx)
	case d.toplevelList == 0:
		return d.appWindows(ctx)
	}
	if err := d.conn.Sync(ctx); err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	windows := make([]driver.Window, len(d.toplevels))
	for i, t := range d.toplevels {
		windows[i] = t.Window
	}
	return windows, nil
}

// Target implements driver.Driver.
func (d *Driver) Target(ctx context.Context, at *image.Point) (driver.Window, error) {
	if d.sway == "" { // sway's own list has the overlay and its place
		overlay, err := d.Overlay(ctx)
		if err != nil || reaches(overlay, at) {
			return overlay.Window, err
		}
	}
	windows, err := d.Windows(ctx)
	if d.sway == "" && d.toplevelList == 0 {
		err = context.Cause(ctx) // input does not need the accessibility service
	}
	return driver.TargetIn(windows, at), err
}

// Control implements driver.Driver.
func (d *Driver) Control(ctx context.Context, w driver.Window, action driver.Action, bounds image.Rectangle) error {
	if d.sway != "" {
		return d.sway.control(ctx, w, action, bounds)
	}
	if action == driver.Focus && w.Focused {
		return nil
	}
	if d.toplevelList == 0 || action == driver.Move || action == driver.Resize {
		return fault.New(fault.Unavailable,
			"This desktop lets no program %s a window. Use the desktop's own shortcuts with keyboard_hotkey, or the mouse.", action)
	}
	const setMaximized, setMinimized, unsetMinimized, activate, closeWindow = 0, 2, 3, 4, 5
	d.mu.Lock()
	if i := slices.IndexFunc(d.toplevels, func(t *toplevel) bool { return t.ID == w.ID }); i >= 0 {
		switch object := d.toplevels[i].object; action {
		case driver.Focus:
			d.conn.Send(object, unsetMinimized)
			d.conn.Send(object, activate, d.seat)
		case driver.Minimize:
			d.conn.Send(object, setMinimized)
		case driver.Maximize:
			d.conn.Send(object, setMaximized)
		case driver.Close:
			d.conn.Send(object, closeWindow)
		}
	}
	d.mu.Unlock()
	return d.conn.Sync(ctx)
}
