//go:build linux

package x11

import (
	"context"
	"image"

	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/picture"
	"github.com/deskrig/deskrig/internal/desktop/x11/xconn"
)

// FindOverlay looks for the overlay under XWayland, whose screen spans a Wayland
// desktop's layout. The overlay's places are given in that layout's units.
func FindOverlay(ctx context.Context, env spawn.Env, layout image.Rectangle) (driver.Overlay, error) {
	d, err := connect(ctx, env)
	if err != nil {
		return driver.Overlay{}, err
	}
	defer d.conn.Close()
	root, err := d.conn.Ask(getGeometry(d.conn.Root)).Reply(ctx)
	if err != nil {
		return driver.Overlay{}, err
	}
	windows, err := d.Windows(ctx)
	if err != nil {
		return driver.Overlay{}, err
	}
	var found driver.Overlay
	for _, w := range windows { // each daemon has its own
		if !w.Overlay() || w.Minimized {
			continue
		}
		if !found.Focused {
			found.Window = w
		}
		shape, err := d.inputShape(ctx, w)
		if err != nil {
			return driver.Overlay{}, err
		}
		for _, box := range shape {
			// A pixel more on each side allows for rounding.
			found.Shape = append(found.Shape, picture.Rescale(box, geometrySize(root), layout.Size()).Add(layout.Min).Inset(-1))
		}
	}
	return found, nil
}

// inputShape returns the parts of a frameless window that take clicks.
func (d *Driver) inputShape(ctx context.Context, w driver.Window) ([]image.Rectangle, error) {
	const getRectangles, input = 8, uint32(2)
	extension, err := d.conn.Extension(ctx, "SHAPE")
	if err != nil || extension.Opcode == 0 {
		return []image.Rectangle{w.Bounds}, err
	}
	reply, err := d.conn.Ask(xconn.NewRequest(extension.Opcode, getRectangles, uint32(w.ID), input)).Reply(ctx)
	var shape []image.Rectangle
	for at := 32; at+8 <= len(reply); at += 8 {
		box := image.Rect(0, 0, int(reply.U16(at+4)), int(reply.U16(at+6)))
		shape = append(shape, box.Add(image.Pt(reply.I16(at), reply.I16(at+2))).Add(w.Bounds.Min))
	}
	return shape, err
}
