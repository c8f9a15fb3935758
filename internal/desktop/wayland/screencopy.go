//go:build linux

package wayland

import (
	"cmp"
	"context"
	"encoding/binary"
	"image"
	"time"

	"golang.org/x/sys/unix"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/picture"
	"github.com/deskrig/deskrig/internal/desktop/wayland/wlconn"
)

// shape is the buffer that the compositor asks for.
type shape struct {
	format uint32
	size   image.Point
	stride int
}

// buffer is memory that the compositor copies an output into.
type buffer struct {
	shape
	// manager is the screencopy binding to use, if not the driver's.
	manager, object wlconn.Object
	memory          []byte
	upsideDown      bool
}

// copyOutput fills a buffer, and returns the output's transform.
func (d *Driver) copyOutput(ctx context.Context, m driver.Monitor, into *buffer, request uint16, limit <-chan time.Time) (int, error) {
	const offered, flags, ready, failed, destroy, withoutCursor = 0, 1, 2, 3, 1, 0
	errFailed := fault.New(fault.Unavailable,
		"The compositor could not capture %s; it may be off, or have just changed. Try again.", m.Name)
	d.mu.Lock()
	var out output
	if o := d.outputs[uint32(m.ID)]; o != nil {
		out = *o
	}
	d.mu.Unlock()
	if out.object == 0 {
		return 0, errFailed
	}
	type event struct {
		opcode uint16
		shape
	}
	events := make(chan event, 8)
	frame := d.conn.Send(cmp.Or(into.manager, d.screencopy), 0, wlconn.Handler(func(opcode uint16, args *wlconn.Args) {
		if opcode <= failed && len(events) < cap(events) {
			events <- event{opcode, shape{args.Uint(), image.Pt(args.Int(), args.Int()), args.Int()}}
		}
	}), withoutCursor, out.object)
	defer d.conn.Send(frame, destroy)
	for {
		e, err := wlconn.Wait(ctx, d.conn, events, limit)
		if err != nil {
			return 0, err
		}
		switch e.opcode {
		case offered:
			if err := into.fit(d, e.shape); err != nil {
				return 0, err
			}
			d.conn.Send(frame, request, into.object)
		case flags:
			into.upsideDown = e.format&1 != 0 // the first argument
		case ready:
			return out.transform, nil
		case failed:
			return 0, errFailed
		}
	}
}

func (b *buffer) fit(d *Driver, wanted shape) error {
	if b.memory != nil && b.shape == wanted {
		return nil
	}
	b.release(d.conn)
	fd, memory, err := driver.SharedMemory(wanted.stride * wanted.size.Y)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	pool := d.conn.Send(d.shm, 0, wlconn.IgnoreEvents(), wlconn.File(fd), len(memory))
	b.shape, b.memory = wanted, memory
	b.object = d.conn.Send(pool, 0, wlconn.IgnoreEvents(), 0, wanted.size.X, wanted.size.Y, wanted.stride, wanted.format)
	d.conn.Send(pool, 1)
	return nil
}

func (b *buffer) release(conn *wlconn.Conn) {
	if b.memory != nil {
		conn.Send(b.object, 0)
		_ = unix.Munmap(b.memory) // fails only for memory that was never mapped
		b.memory = nil
	}
}

// frame returns the pixels as the person sees them. The buffer holds them as the
// panel does: flipped if the transform has bit 4, then turned anticlockwise.
func (b *buffer) frame(transform int) (picture.Frame, error) {
	// Formats are DRM's four letters, except the first two.
	code := string(binary.LittleEndian.AppendUint32(nil, b.format))
	if b.format <= 1 {
		code = "XR24"
	}
	width, redFirst, deep := 4, code[1] == 'B', code[2:] == "30"
	switch code {
	case "XR24", "XB24", "AB24", "XR30", "AR30", "XB30", "AB30":
	case "RG24", "BG24":
		width, redFirst = 3, code == "BG24"
	default:
		return picture.Frame{}, fault.New(fault.Unavailable,
			"The compositor offers the screen only in the pixel format %q. Set the monitor to 8 or 10 bits a colour.", code)
	}
	out := picture.Frame{Pix: b.memory, Stride: b.stride, Size: b.size}
	if width != 4 || deep || transform != 0 || b.upsideDown {
		size := b.size
		if transform&1 != 0 {
			size = image.Pt(size.Y, size.X)
		}
		out = picture.NewFrame(size)
		for y := range size.Y {
			for x, row := 0, out.Row(y); x < size.X; x++ {
				p := transformed(image.Pt(x, y), size, transform)
				if b.upsideDown {
					p.Y = b.size.Y - 1 - p.Y
				}
				pixel := b.memory[p.Y*b.stride+p.X*width:]
				if deep {
					binary.LittleEndian.PutUint32(row[4*x:], picture.From30Bits(binary.LittleEndian.Uint32(pixel)))
				} else {
					copy(row[4*x:], pixel[:3])
				}
			}
		}
	}
	if redFirst {
		out.SwapRedBlue()
	}
	return out, nil
}

func transformed(p, size image.Point, transform int) image.Point {
	if transform&4 != 0 {
		p.X = size.X - 1 - p.X
	}
	for range transform & 3 {
		p, size = image.Pt(p.Y, size.X-1-p.X), image.Pt(size.Y, size.X)
	}
	return p
}
