//go:build linux

package wayland

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
	"time"

	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/link"
	"github.com/deskrig/deskrig/internal/desktop/picture"
	"github.com/deskrig/deskrig/internal/desktop/portal"
	"github.com/deskrig/deskrig/internal/desktop/wayland/wlconn"
)

// output is a wl_output and its xdg_output.
type output struct {
	object, logical  wlconn.Object
	name             string
	corner, size     image.Point
	mode             image.Point
	scale, transform int
}

func (o *output) handle(opcode uint16, args *wlconn.Args) {
	const geometry, mode, scale, current = 0, 1, 3, 1
	switch opcode {
	case geometry:
		if corner := image.Pt(args.Int(), args.Int()); o.logical == 0 {
			o.corner = corner
		}
		_, _, _, _, _ = args.Int(), args.Int(), args.Int(), args.Text(), args.Text()
		o.transform = args.Int()
	case mode:
		if args.Uint()&current != 0 {
			o.mode = image.Pt(args.Int(), args.Int())
		}
	case scale:
		o.scale = max(1, args.Int())
	}
}

func (o *output) handleLogical(opcode uint16, args *wlconn.Args) {
	const position, size, name = 0, 1, 3
	switch opcode {
	case position:
		o.corner = image.Pt(args.Int(), args.Int())
	case size:
		o.size = image.Pt(args.Int(), args.Int())
	case name:
		o.name = args.Text()
	}
}

// Monitors implements driver.Driver. Wayland has no primary monitor; the one at
// the origin serves.
func (d *Driver) Monitors(ctx context.Context) ([]driver.Monitor, error) {
	d.mu.Lock()
	for _, o := range d.outputs {
		if o.logical == 0 && d.xdgOutputs != 0 {
			o.logical = d.conn.Send(d.xdgOutputs, 1, d.locked(o.handleLogical), o.object)
		}
	}
	d.mu.Unlock()
	if err := d.conn.Sync(ctx); err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	var monitors []driver.Monitor
	for id, o := range d.outputs {
		pixels, size := o.mode, o.size
		if o.transform&1 != 0 {
			pixels = image.Pt(pixels.Y, pixels.X)
		}
		if d.xdgOutputs == 0 {
			size = pixels.Div(o.scale)
		}
		if size.X > 0 && size.Y > 0 && pixels.X > 0 && pixels.Y > 0 {
			monitors = append(monitors, driver.Monitor{
				ID: uint64(id), Name: cmp.Or(o.name, fmt.Sprint("output ", id)), Primary: o.corner == image.Point{},
				Bounds: image.Rectangle{Max: size}.Add(o.corner), Pixels: pixels,
				Scale: math.Round(100*float64(pixels.X)/float64(size.X)) / 100,
			})
		}
	}
	slices.SortFunc(monitors, func(a, b driver.Monitor) int { return cmp.Compare(a.ID, b.ID) })
	return monitors, nil
}

// layout returns the rectangle around all monitors.
func (d *Driver) layout(ctx context.Context) (all image.Rectangle, err error) {
	monitors, err := d.Monitors(ctx)
	for _, m := range monitors {
		all = all.Union(m.Bounds)
	}
	return all, err
}

// Capture implements driver.Driver.
func (d *Driver) Capture(ctx context.Context, m driver.Monitor) (picture.Frame, error) {
	if d.screencopy != 0 {
		const copyNow = 0
		transform, err := d.copyOutput(ctx, m, &d.buffer, copyNow, time.After(link.Timeout))
		if err != nil {
			return picture.Frame{}, err
		}
		return d.buffer.frame(transform)
	}
	if d.portal.CanCast(ctx) {
		return d.portal.Capture(ctx, m)
	}
	if ctx.Err() != nil { // which is no reason to flash the screen
		return picture.Frame{}, context.Cause(ctx)
	}
	if driver.IsQuiet(ctx) {
		return picture.Frame{}, driver.CannotWatch(portal.InstallGStreamer)
	}
	layout, err := d.layout(ctx)
	if err != nil {
		return picture.Frame{}, err
	}
	whole, err := d.portal.Screenshot(ctx)
	if err != nil {
		return picture.Frame{}, err
	}
	return whole.Cut(m.Bounds.Sub(layout.Min), layout.Size()), nil
}

// Watch implements driver.Watcher.
func (d *Driver) Watch(ctx context.Context, m driver.Monitor) (<-chan struct{}, error) {
	d.mu.Lock()
	version := d.globals["zwlr_screencopy_manager_v1"].version
	d.mu.Unlock()
	if d.screencopy == 0 {
		if !d.portal.CanCast(ctx) {
			return nil, driver.CannotWatch(portal.InstallGStreamer)
		}
		return d.portal.Watch(ctx, m)
	}
	if version < 2 {
		return nil, errors.ErrUnsupported
	}
	changed := make(chan struct{})
	go func() {
		// Damage is counted for each binding, so watchers cannot share one.
		const copyWithDamage, destroy = 2, 2
		d.mu.Lock()
		scratch := buffer{manager: d.bind("zwlr_screencopy_manager_v1", 2, wlconn.IgnoreEvents())}
		d.mu.Unlock()
		defer close(changed) // after a failure the watcher polls, and meets it too
		defer d.conn.Send(scratch.manager, destroy)
		defer scratch.release(d.conn)
		for {
			if _, err := d.copyOutput(ctx, m, &scratch, copyWithDamage, nil); err != nil {
				return
			}
			select {
			case changed <- struct{}{}:
			case <-ctx.Done():
				return
			}
		}
	}()
	return changed, nil
}
