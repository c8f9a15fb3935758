//go:build linux

package x11

import (
	"context"
	"encoding/binary"
	"errors"
	"image"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/picture"
	"github.com/deskrig/deskrig/internal/desktop/x11/xconn"
)

// Monitors implements driver.Driver.
func (d *Driver) Monitors(ctx context.Context) ([]driver.Monitor, error) {
	root := d.conn.Root
	askedResources := d.conn.Ask(getProperty(root, atomResourceManager, 64<<10))
	askedSize := d.conn.Ask(getGeometry(root))
	var listed xconn.Message
	if d.randr.Opcode != 0 {
		// RandR before 1.5 refuses, and the whole screen is then one monitor.
		listed, _ = d.conn.Ask(xconn.NewRequest(d.randr.Opcode, 42, root, uint32(1))).Reply(ctx)
	}
	geometry, err := askedSize.Reply(ctx)
	if err != nil {
		return nil, err
	}
	resources, err := propertyOf(ctx, askedResources)
	if err != nil {
		return nil, err
	}
	screen, scale := image.Rectangle{Max: geometrySize(geometry)}, scaleIn(string(resources.data))
	var monitors []driver.Monitor
	for at := 32; at+24 <= len(listed); at += 24 + 4*int(listed.U16(at+6)) {
		corner := image.Pt(listed.I16(at+8), listed.I16(at+10))
		bounds := image.Rect(0, 0, int(listed.U16(at+12)), int(listed.U16(at+14))).Add(corner).Intersect(screen)
		if !bounds.Empty() {
			monitors = append(monitors, driver.Monitor{Name: d.conn.AtomName(ctx, listed.U32(at)), Primary: listed.U8(at+4) != 0,
				Bounds: bounds, Pixels: bounds.Size(), Scale: scale})
		}
	}
	if len(monitors) == 0 {
		monitors = []driver.Monitor{{Name: "screen", Primary: true, Bounds: screen, Pixels: screen.Max, Scale: scale}}
	}
	return monitors, nil
}

// scaleIn reads the font resolution, which is how X desktops state their scale.
func scaleIn(resources string) float64 {
	for line := range strings.Lines(resources) {
		if value, ok := strings.CutPrefix(line, "Xft.dpi:"); ok {
			if dpi, err := strconv.ParseFloat(strings.TrimSpace(value), 64); err == nil && dpi >= 24 && dpi <= 960 {
				return dpi / 96
			}
		}
	}
	return 1
}

// Capture implements driver.Driver.
func (d *Driver) Capture(ctx context.Context, m driver.Monitor) (picture.Frame, error) {
	return d.grab(ctx, d.conn.Root, m.Bounds)
}

func (d *Driver) grab(ctx context.Context, drawable uint32, r image.Rectangle) (picture.Frame, error) {
	request, shared := getImage(drawable, r), d.share(ctx, 4*r.Dx()*r.Dy())
	if shared {
		request = xconn.NewRequest(d.shm.Opcode, 4, drawable, int16(r.Min.X), int16(r.Min.Y), uint16(r.Dx()), uint16(r.Dy()), allPlanes,
			uint32(zPixmap), d.segment.id, uint32(0))
	}
	reply, err := d.conn.Ask(request).Reply(ctx)
	if _, refused := errors.AsType[xconn.Error](err); refused {
		return picture.Frame{}, fault.New(fault.Unavailable,
			"The screen could not be captured (%w); it may have just changed. Try again.", err)
	} else if err != nil {
		return picture.Frame{}, err
	}
	pixels := []byte(reply[32:])
	if shared {
		pixels = d.segment.memory
	}
	return frameOf(pixels, r.Size(), reply.U8(1), d.conn.BitsPerPixel[reply.U8(1)])
}

func frameOf(pixels []byte, size image.Point, depth, bits byte) (picture.Frame, error) {
	stride := (size.X*int(bits)/8 + 3) &^ 3
	var convert func(row []byte, x int) uint32
	switch {
	case len(pixels) < stride*size.Y:
	case bits == 32 && depth != 30:
		return picture.Frame{Pix: pixels, Stride: stride, Size: size}, nil
	case bits == 32:
		convert = func(row []byte, x int) uint32 {
			return picture.From30Bits(binary.LittleEndian.Uint32(row[4*x:]))
		}
	case depth == 16:
		convert = func(row []byte, x int) uint32 {
			p := uint32(binary.LittleEndian.Uint16(row[2*x:]))
			return (p>>11*255/31)<<16 | (p>>5&63*255/63)<<8 | p&31*255/31
		}
	}
	if convert == nil {
		return picture.Frame{}, fault.New(fault.Unavailable, "The X screen has %d-bit colour. Run it with 16, 24 or 30 bits.", depth)
	}
	frame := picture.NewFrame(size)
	for y := range size.Y {
		for x, row := 0, frame.Row(y); x < size.X; x++ {
			binary.LittleEndian.PutUint32(row[4*x:], convert(pixels[y*stride:], x))
		}
	}
	return frame, nil
}

// segment is memory that the server writes captures into.
type segment struct {
	id      uint32
	memory  []byte
	refused bool
}

// share reports whether there is a segment of this size, making it if it can.
func (d *Driver) share(ctx context.Context, size int) bool {
	s := &d.segment
	if len(s.memory) >= size || s.refused || d.shm.Opcode == 0 || !d.conn.Local() {
		return len(s.memory) >= size
	}
	if s.memory != nil {
		d.conn.Post(xconn.NewRequest(d.shm.Opcode, 2, s.id))
		s.release()
	}
	fd, memory, err := driver.SharedMemory(size)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	s.id, s.memory = d.conn.NewID(), memory
	if err := d.conn.DoWithFile(ctx, xconn.NewRequest(d.shm.Opcode, 6, s.id, uint32(0)), fd); err != nil {
		_, s.refused = errors.AsType[xconn.Error](err)
		s.release()
	}
	return s.memory != nil
}

func (s *segment) release() {
	if s.memory != nil {
		_ = unix.Munmap(s.memory) // fails only for memory that was never mapped
		s.memory = nil
	}
}

// Watch implements driver.Watcher.
func (d *Driver) Watch(ctx context.Context, _ driver.Monitor) (<-chan struct{}, error) {
	return d.watch(ctx, d.conn.Root)
}

func (d *Driver) watch(ctx context.Context, drawable uint32) (<-chan struct{}, error) {
	if d.damage.Opcode == 0 {
		return nil, errors.ErrUnsupported
	}
	const reportNonEmpty = uint32(3)
	id, changed := d.conn.NewID(), make(chan struct{}, 1)
	d.mu.Lock()
	d.watchers[id] = changed
	d.mu.Unlock()
	err := d.conn.Do(ctx, xconn.NewRequest(d.damage.Opcode, 1, id, drawable, reportNonEmpty))
	context.AfterFunc(ctx, func() {
		d.mu.Lock()
		delete(d.watchers, id)
		d.mu.Unlock()
		d.conn.Post(xconn.NewRequest(d.damage.Opcode, 2, id))
	})
	return changed, err
}

// CaptureWindow implements driver.WindowCapturer.
func (d *Driver) CaptureWindow(ctx context.Context, w driver.Window) (picture.Frame, image.Rectangle, error) {
	now, err := d.describe(ctx, uint32(w.ID))
	if err != nil {
		return picture.Frame{}, image.Rectangle{}, err
	}
	frame, err := d.redirected(ctx, uint32(w.ID))
	return frame, now.inner, err
}

// redirected captures a window through Composite. A covered part has no pixels
// until the window is given storage of its own and its app has painted there.
func (d *Driver) redirected(ctx context.Context, window uint32) (picture.Frame, error) {
	if d.composite.Opcode == 0 {
		return picture.Frame{}, errors.ErrUnsupported
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	const automatic = uint32(0)
	if err := d.conn.Do(ctx, xconn.NewRequest(d.composite.Opcode, 1, window, automatic)); err != nil {
		return picture.Frame{}, err
	}
	defer d.conn.Post(xconn.NewRequest(d.composite.Opcode, 3, window, automatic))
	painted, err := d.watch(ctx, window)
	if err != nil {
		return picture.Frame{}, err
	}
	for limit, busy := time.After(1500*time.Millisecond), true; busy; {
		select {
		case <-painted:
		case <-limit:
			busy = false
		case <-time.After(300 * time.Millisecond):
			busy = false
		}
	}
	geometry, err := d.conn.Ask(getGeometry(window)).Reply(ctx)
	if err != nil {
		return picture.Frame{}, err
	}
	// Through its pixmap, a window may also reach past the screen's edge.
	const freePixmap = 54
	pixmap, border := d.conn.NewID(), int(geometry.U16(20))
	d.conn.Post(xconn.NewRequest(d.composite.Opcode, 6, window, pixmap))
	defer d.conn.Post(xconn.NewRequest(freePixmap, 0, pixmap))
	return d.grab(ctx, pixmap, image.Rectangle{Max: geometrySize(geometry)}.Add(image.Pt(border, border)))
}
