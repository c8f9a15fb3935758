//go:build darwin

package macos

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"image"
	"image/png"
	"math"
	"os"
	"path/filepath"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/picture"
)

// Monitors implements driver.Driver.
func (d *Driver) Monitors(context.Context) ([]driver.Monitor, error) {
	defer d.pool()()
	displays, count := make([]uint32, 32), uint32(0)
	if status := d.CGGetActiveDisplayList(uint32(len(displays)), &displays[0], &count); status != 0 {
		return nil, fault.New(fault.Unavailable, "macOS does not list its displays (error %d). Wake the screen and try again.", status)
	}
	var monitors []driver.Monitor
	for _, id := range displays[:count] {
		bounds, scale := d.CGDisplayBounds(id).rectangle(), 1.0
		if d.CGDisplayMirrorsDisplay(id) != 0 || bounds.Empty() {
			continue
		}
		if mode := d.CGDisplayCopyDisplayMode(id); mode != 0 {
			scale = float64(d.CGDisplayModeGetPixelWidth(mode)) / float64(max(1, d.CGDisplayModeGetWidth(mode)))
			d.release(mode)
		}
		monitors = append(monitors, driver.Monitor{
			ID: uint64(id), Name: fmt.Sprint("display ", id), Primary: id == d.CGMainDisplayID(), Bounds: bounds, Scale: scale,
			Pixels: image.Pt(int(math.Round(float64(bounds.Dx())*scale)), int(math.Round(float64(bounds.Dy())*scale))),
		})
	}
	return monitors, nil
}

// Capture implements driver.Driver.
func (d *Driver) Capture(ctx context.Context, m driver.Monitor) (picture.Frame, error) {
	return d.screencapture(ctx, fmt.Sprintf("-R%d,%d,%d,%d", m.Bounds.Min.X, m.Bounds.Min.Y, m.Bounds.Dx(), m.Bounds.Dy()))
}

// CaptureWindow implements driver.WindowCapturer.
func (d *Driver) CaptureWindow(ctx context.Context, w driver.Window) (picture.Frame, image.Rectangle, error) {
	const withoutShadow = "-o"
	frame, err := d.screencapture(ctx, withoutShadow, fmt.Sprint("-l", w.ID))
	return frame, w.Bounds, err
}

// screencapture runs the system's own tool. Quartz's capture calls are obsolete
// from macOS 15, ScreenCaptureKit has no screenshot before 14, and a fault in
// either would end the daemon and every session with it.
func (d *Driver) screencapture(ctx context.Context, what ...string) (picture.Frame, error) {
	if err := d.mayCapture(); err != nil {
		return picture.Frame{}, err
	}
	folder, err := os.MkdirTemp("", "deskrig")
	if err != nil {
		return picture.Frame{}, err
	}
	defer os.RemoveAll(folder)
	const silent = "-x"
	path := filepath.Join(folder, "screen.png")
	said, _ := d.env.Command(ctx, "/usr/sbin/screencapture",
		append(what, silent, "-tpng", path)...).CombinedOutput() // it may fail and still exit 0
	file, err := os.Open(path)
	if err != nil {
		return picture.Frame{}, cmp.Or(context.Cause(ctx), error(fault.New(fault.Unavailable,
			"The screen could not be captured (%.200s). Wake and unlock it, and try again.", said)))
	}
	defer file.Close()
	img, err := png.Decode(bufio.NewReader(file))
	if err != nil {
		return picture.Frame{}, err
	}
	return picture.FromImage(img), nil
}
