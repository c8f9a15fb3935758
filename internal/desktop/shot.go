package desktop

import (
	"context"
	"errors"
	"image"
	"slices"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/picture"
)

// Shot is an encoded picture of part of a screen.
type Shot struct {
	picture.Encoded
	Screen Screen
	// Region is what it shows, in the screen's coordinates.
	Region image.Rectangle
}

// Capture gives use a screen's pixels. The frame is valid only until use returns.
func (d *Desk) Capture(ctx context.Context, s Screen, use func(picture.Frame)) error {
	return d.withFrame(ctx, use, func() (picture.Frame, error) { return d.driver.Capture(ctx, s.Monitor) })
}

func (d *Desk) withFrame(ctx context.Context, use func(picture.Frame), capture func() (picture.Frame, error)) error {
	if err := d.acquire(ctx, &d.captureLock); err != nil {
		return err
	}
	defer d.captureLock.Unlock()
	frame, err := capture()
	if err == nil {
		use(frame)
	}
	return err
}

// Screenshot pictures a whole screen.
func (d *Desk) Screenshot(ctx context.Context, s Screen) (Shot, error) {
	var img *image.RGBA
	if err := d.Capture(ctx, s, func(f picture.Frame) { img = f.Scale(s.Size) }); err != nil {
		return Shot{}, err
	}
	return Shot{Encoded: picture.Encode(img), Screen: s, Region: img.Rect}, nil
}

// ScreenshotRegion pictures part of a screen in as much detail as the monitor has.
func (d *Desk) ScreenshotRegion(ctx context.Context, s Screen, region image.Rectangle) (Shot, error) {
	if region.Empty() || !region.In(image.Rectangle{Max: s.Size}) {
		return Shot{}, fault.New(fault.InvalidArgument,
			"The region reaches off monitor %d. Keep it within %d by %d, the size of its screenshot.", s.Index, s.Size.X, s.Size.Y)
	}
	var img *image.RGBA
	if err := d.Capture(ctx, s, func(f picture.Frame) { img = fitted(f.Cut(region, s.Size)) }); err != nil {
		return Shot{}, err
	}
	return Shot{Encoded: picture.Encode(img), Screen: s, Region: region}, nil
}

// ScreenshotWindow pictures a window, even under others.
func (d *Desk) ScreenshotWindow(ctx context.Context, w driver.Window) (Shot, error) {
	var img *image.RGBA
	seen, err := d.captureWindow(ctx, w, func(f picture.Frame) { img = fitted(f) })
	if err != nil {
		return Shot{}, err
	}
	return Shot{Encoded: picture.Encode(img), Screen: seen.screen, Region: seen.screen.Rect(seen.area)}, nil
}

func fitted(f picture.Frame) *image.RGBA { return f.Scale(picture.Fit(f.Size)) }

// view is where a window's pixels came from.
type view struct {
	screen Screen
	area   image.Rectangle
	// fromScreen says that they were cut from the screen's, and so may show the overlay.
	fromScreen bool
}

// captureWindow is Capture for a window.
func (d *Desk) captureWindow(ctx context.Context, w driver.Window, use func(picture.Frame)) (view, error) {
	screens, err := d.Screens(ctx)
	if err != nil {
		return view{}, err
	}
	windows, err := d.driver.Windows(ctx)
	if err != nil {
		return view{}, err
	}
	// Where a window has closed, its pixels are another's.
	place := slices.IndexFunc(windows, func(other driver.Window) bool { return other.ID == w.ID })
	if place < 0 {
		return view{}, fault.New(fault.NotFound, "The window %.80q has closed. See window_list.", w.Title)
	}
	w = windows[place]
	switch {
	case w.Minimized:
		return view{}, fault.New(fault.NotReady,
			"The window %.80q is minimized or on another workspace. Bring it up with window_control focus.", w.Title)
	case w.Bounds.Empty():
		return view{}, fault.New(fault.Unavailable,
			"This desktop does not tell where its windows are. Use get_screenshot without a window, or with a region.")
	}
	s := ScreenOf(screens, w.Bounds)
	shown := w.Bounds.Intersect(s.Bounds)
	above := slices.DeleteFunc(windows[:place],
		func(other driver.Window) bool { return other.Minimized || !other.Bounds.Overlaps(w.Bounds) })
	// A maximized window's frame may reach a little past its screen.
	cutOff := area(shown) < area(w.Bounds)*9/10
	if capturer, ok := d.driver.(driver.WindowCapturer); ok && (len(above) > 0 || cutOff) {
		whole := view{screen: s}
		err := d.withFrame(ctx, use, func() (frame picture.Frame, err error) {
			frame, whole.area, err = capturer.CaptureWindow(ctx, w)
			return frame, err
		})
		if !errors.Is(err, errors.ErrUnsupported) {
			return whole, err
		}
	}
	covered := slices.ContainsFunc(above, func(other driver.Window) bool { return !other.Overlay() })
	if covered || shown.Empty() {
		return view{}, fault.New(fault.NotReady, "The window %.80q is covered or off the screen. Bring it up with window_control.", w.Title)
	}
	err = d.Capture(ctx, s, func(f picture.Frame) { use(f.Cut(shown.Sub(s.Bounds.Min), s.Bounds.Size())) })
	return view{screen: s, area: shown, fromScreen: true}, err
}
