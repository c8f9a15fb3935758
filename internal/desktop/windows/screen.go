//go:build windows

package windows

import (
	"context"
	"errors"
	"image"
	"runtime"
	"unsafe"

	win "golang.org/x/sys/windows"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/picture"
)

// monitorInfo is MONITORINFOEXW.
type monitorInfo struct {
	size          uint32
	monitor, work win.Rect
	flags         uint32
	device        [32]uint16
}

// bitmapInfo is BITMAPINFO, with its one unused colour.
type bitmapInfo struct {
	size          uint32
	width, height int32
	planes, bits  uint16
	_             [7]uint32
}

func rectangle(r win.Rect) image.Rectangle {
	return image.Rect(int(r.Left), int(r.Top), int(r.Right), int(r.Bottom))
}

// Monitors implements driver.Driver.
func (d *Driver) Monitors(context.Context) ([]driver.Monitor, error) {
	const primary, effectiveDPI = 1, 0
	var monitors []driver.Monitor
	for _, handle := range d.enumerate("EnumDisplayMonitors", 0, 0, d.eachMonitor, 0) {
		info := monitorInfo{size: uint32(unsafe.Sizeof(monitorInfo{}))}
		if !d.user32.holds("GetMonitorInfoW", handle, uintptr(unsafe.Pointer(&info))) {
			continue
		}
		across, down := uint32(96), uint32(96)
		d.shcore.call("GetDpiForMonitor", handle, effectiveDPI, uintptr(unsafe.Pointer(&across)), uintptr(unsafe.Pointer(&down)))
		if bounds := rectangle(info.monitor); !bounds.Empty() {
			monitors = append(monitors, driver.Monitor{
				Name: win.UTF16ToString(info.device[:]), Primary: info.flags&primary != 0, Bounds: bounds, Pixels: bounds.Size(),
				Scale: float64(across) / 96,
			})
		}
	}
	return monitors, nil
}

// Capture implements driver.Driver.
func (d *Driver) Capture(_ context.Context, m driver.Monitor) (picture.Frame, error) {
	// CAPTUREBLT would make the pointer flicker, and since Windows 8 the screen
	// has layered windows without it.
	const sourceCopy = 0x00cc0020
	return d.paint(m.Pixels, func(canvas, screen uintptr) bool {
		return d.gdi32.holds("BitBlt", canvas, 0, 0, uintptr(m.Pixels.X), uintptr(m.Pixels.Y), screen, uintptr(m.Bounds.Min.X),
			uintptr(m.Bounds.Min.Y), sourceCopy)
	})
}

// CaptureWindow implements driver.WindowCapturer.
func (d *Driver) CaptureWindow(_ context.Context, w driver.Window) (picture.Frame, image.Rectangle, error) {
	const renderFullContent = 2
	handle := uintptr(w.ID)
	outer := d.outerBounds(handle)
	if outer.Empty() || d.user32.holds("IsHungAppWindow", handle) { // it is asked to paint
		return picture.Frame{}, outer, errors.ErrUnsupported
	}
	frame, err := d.paint(outer.Size(), func(canvas,
		_ uintptr) bool {
		return d.user32.holds("PrintWindow", handle, canvas, renderFullContent)
	})
	if err != nil {
		return frame, outer, err
	}
	return frame.Cut(w.Bounds.Sub(outer.Min), outer.Size()), w.Bounds, nil
}

// paint lends draw a device context of this size, and returns what it drew.
func (d *Driver) paint(size image.Point, draw func(canvas, screen uintptr) bool) (picture.Frame, error) {
	if err := d.attended(); err != nil {
		return picture.Frame{}, err
	}
	// A device context must be released by the thread that got it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	screen := d.user32.call("GetDC", 0)
	defer d.user32.call("ReleaseDC", 0, screen)
	canvas := d.gdi32.call("CreateCompatibleDC", screen)
	defer d.gdi32.call("DeleteDC", canvas)

	const headerSize, rgbColours = 40, 0
	info := bitmapInfo{size: headerSize, width: int32(size.X), height: -int32(size.Y), planes: 1, bits: 32} // negative is top down
	var pixels *byte
	bitmap := d.gdi32.call("CreateDIBSection", screen, uintptr(unsafe.Pointer(&info)), rgbColours, uintptr(unsafe.Pointer(&pixels)), 0, 0)
	if bitmap != 0 {
		defer d.gdi32.call("DeleteObject", bitmap)
		defer d.gdi32.call("SelectObject", canvas, d.gdi32.call("SelectObject", canvas, bitmap))
	}
	if bitmap == 0 || canvas == 0 || !draw(canvas, screen) {
		return picture.Frame{}, fault.New(fault.Unavailable,
			"Windows refused the capture. Unlock the screen; in a remote session, keep its window open.")
	}
	d.gdi32.call("GdiFlush")
	picture.Frame{Pix: unsafe.Slice(pixels, 4*size.X*size.Y), Stride: 4 * size.X, Size: size}.CopyTo(&d.pixels)
	return d.pixels, nil
}
