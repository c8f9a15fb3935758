package desktop

import (
	"cmp"
	"context"
	"image"
	"slices"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/picture"
)

// Screen is a monitor as agents know it: their coordinates are the pixels of
// its screenshot.
type Screen struct {
	driver.Monitor
	Index int
	// Size is that of the screenshot.
	Size image.Point
}

// Screens lists the monitors: the primary one, then the rest from the left.
func (d *Desk) Screens(ctx context.Context) ([]Screen, error) {
	monitors, err := d.driver.Monitors(ctx)
	if err != nil {
		return nil, err
	}
	if len(monitors) == 0 {
		return nil, fault.New(fault.Unavailable, "No monitor is on. Connect or wake one.")
	}
	return screensOf(monitors), nil
}

func screensOf(monitors []driver.Monitor) []Screen {
	rank := func(m driver.Monitor) int {
		if m.Primary {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(monitors, func(a, b driver.Monitor) int {
		return cmp.Or(rank(a)-rank(b), a.Bounds.Min.X-b.Bounds.Min.X, a.Bounds.Min.Y-b.Bounds.Min.Y)
	})
	screens := make([]Screen, len(monitors))
	for i, m := range monitors {
		screens[i] = Screen{Monitor: m, Index: i, Size: picture.Fit(m.Pixels)}
	}
	return screens
}

// Screen returns one monitor by its place in Screens.
func (d *Desk) Screen(ctx context.Context, index int) (Screen, error) {
	screens, err := d.Screens(ctx)
	if err != nil {
		return Screen{}, err
	}
	if index < 0 || index >= len(screens) {
		return Screen{}, fault.New(fault.InvalidArgument,
			"There is no monitor %d. Give 0 to %d; get_screen_info lists them.", index, len(screens)-1)
	}
	return screens[index], nil
}

// Locate converts an agent's point to the driver's.
func (s Screen) Locate(p image.Point) (image.Point, error) {
	if !p.In(image.Rectangle{Max: s.Size}) {
		return image.Point{}, fault.New(fault.InvalidArgument,
			"The point (%d, %d) is off monitor %d. Give x from 0 to %d and y from 0 to %d, in the pixels of its screenshot.",
			p.X, p.Y, s.Index, s.Size.X-1, s.Size.Y-1)
	}
	return rescalePoint(p, s.Size, s.Bounds.Size()).Add(s.Bounds.Min), nil
}

// Point converts a driver's point to the agent's, and says if it is on s.
func (s Screen) Point(p image.Point) (image.Point, bool) {
	return rescalePoint(p.Sub(s.Bounds.Min), s.Bounds.Size(), s.Size), p.In(s.Bounds)
}

// Rect converts a driver's rectangle to the agent's.
func (s Screen) Rect(r image.Rectangle) image.Rectangle {
	return picture.Rescale(r.Sub(s.Bounds.Min), s.Bounds.Size(), s.Size)
}

// driverRect converts an agent's rectangle to the driver's.
func (s Screen) driverRect(r image.Rectangle) image.Rectangle {
	return picture.Rescale(r, s.Size, s.Bounds.Size()).Add(s.Bounds.Min)
}

// rescalePoint returns the cell that holds the centre of a cell of another grid.
func rescalePoint(p, from, to image.Point) image.Point {
	return image.Pt((2*p.X+1)*to.X/(2*from.X), (2*p.Y+1)*to.Y/(2*from.Y))
}

// ScreenOf returns the screen that shows most of a rectangle, or the first.
func ScreenOf(screens []Screen, r image.Rectangle) Screen {
	return slices.MaxFunc(screens, func(a, b Screen) int { return area(a.Bounds.Intersect(r)) - area(b.Bounds.Intersect(r)) })
}

func area(r image.Rectangle) int { return r.Dx() * r.Dy() }

// Pointer returns the screen that the pointer is on, and where.
func (d *Desk) Pointer(ctx context.Context) (Screen, image.Point, error) {
	screens, err := d.Screens(ctx)
	if err != nil {
		return Screen{}, image.Point{}, err
	}
	at, err := d.driver.Pointer(ctx)
	screen := ScreenOf(screens, image.Rectangle{Min: at, Max: at.Add(image.Pt(1, 1))})
	at, _ = screen.Point(at)
	return screen, at, err
}
