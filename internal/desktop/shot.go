package desktop

import (
	"context"
	"errors"
	"image"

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

// Look captures a screen. The frame is valid only until use returns.
func (d *Desk) Look(ctx context.Context, s Screen, use func(picture.Frame)) error {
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

// Shoot pictures a whole screen.
func (d *Desk) Shoot(ctx context.Context, s Screen) (Shot, error) {
	var img *image.RGBA
	if err := d.Look(ctx, s, func(f picture.Frame) { img = f.Scale(s.Size) }); err != nil {
		return Shot{}, err
	}
	return Shot{Encoded: picture.Encode(img), Screen: s, Region: img.Rect}, nil
}

// ShootRegion pictures part of a screen in as much detail as the monitor has.
func (d *Desk) ShootRegion(ctx context.Context, s Screen, region image.Rectangle) (Shot, error) {
	if region.Empty() || !region.In(image.Rectangle{Max: s.Size}) {
		return Shot{}, fault.New(fault.InvalidArgument,
			"The region reaches off monitor %d. Keep it within %d by %d, the size of its screenshot.", s.Index, s.Size.X, s.Size.Y)
	}
	var img *image.RGBA
	if err := d.Look(ctx, s, func(f picture.Frame) { img = fitted(f.Cut(region, s.Size)) }); err != nil {
		return Shot{}, err
	}
	return Shot{Encoded: picture.Encode(img), Screen: s, Region: region}, nil
}

// ShootWindow pictures a window, even under others.
func (d *Desk) ShootWindow(ctx context.Context, w driver.Window) (Shot, error) {
	var img *image.RGBA
	s, shown, err := d.lookAtWindow(ctx, w, func(f picture.Frame) { img = fitted(f) })
	if err != nil {
		return Shot{}, err
	}
	return Shot{Encoded: picture.Encode(img), Screen: s, Region: s.Rect(shown)}, nil
}

func fitted(f picture.Frame) *image.RGBA { return f.Scale(picture.Fit(f.Size)) }

// lookAtWindow is Look for a window. It also returns where the pixels lie.
func (d *Desk) lookAtWindow(ctx context.Context, w driver.Window, use func(picture.Frame)) (Screen, image.Rectangle, error) {
	screens, err := d.Screens(ctx)
	if err != nil {
		return Screen{}, image.Rectangle{}, err
	}
	s := ScreenOf(screens, w.Bounds)
	shown := w.Bounds.Intersect(s.Bounds)
	switch {
	case w.Minimized:
		return s, shown, fault.New(fault.NotReady,
			"The window %.80q is minimized or on another workspace. Bring it up with window_control focus.", w.Title)
	case w.Bounds.Empty():
		return s, shown, fault.New(fault.Unavailable,
			"This desktop does not tell where its windows are. Use get_screenshot without a window, or with a region.")
	}
	windows, err := d.driver.Windows(ctx)
	if err != nil {
		return s, shown, err
	}
	// A maximized window's frame may reach a little past its screen.
	covered, cutOff := isCovered(w, windows), area(shown) < area(w.Bounds)*9/10
	if capturer, ok := d.driver.(driver.WindowCapturer); ok && (covered || cutOff) {
		var whole image.Rectangle
		err := d.withFrame(ctx, use, func() (frame picture.Frame, err error) {
			frame, whole, err = capturer.CaptureWindow(ctx, w)
			return frame, err
		})
		if !errors.Is(err, errors.ErrUnsupported) {
			return s, whole, err
		}
	}
	if covered || shown.Empty() {
		return s, shown, fault.New(fault.NotReady,
			"The window %.80q is covered or off the screen. Bring it up with window_control.", w.Title)
	}
	return s, shown, d.Look(ctx, s, func(f picture.Frame) { use(f.Cut(shown.Sub(s.Bounds.Min), s.Bounds.Size())) })
}

func isCovered(w driver.Window, frontFirst []driver.Window) bool {
	for _, other := range frontFirst {
		if other.ID == w.ID {
			break
		}
		if !other.Minimized && other.Bounds.Overlaps(w.Bounds) && !isOverlay(other) {
			return true
		}
	}
	return false
}
