// Package place works out where the overlay's window goes for the figure to
// stand where the person put it. It knows no window system. All sizes are in
// the page's pixels.
package place

import "image"

// The window is larger than what it shows. The page has the figure's size too.
const (
	Width, Height             = 380, 580
	FigureWidth, FigureHeight = 140, 164

	margin = 12
)

// Layout is the window's corner on the desktop, and the figure's in the window.
type Layout struct {
	Window, Figure image.Point

	// Above says that the panel opens above the figure, where there is more room.
	Above bool
}

// Spot is the figure's corner on the desktop.
func (l Layout) Spot() image.Point { return l.Window.Add(l.Figure) }

// Corner is the spot at the bottom right of a work area.
func Corner(area image.Rectangle) image.Point {
	return area.Max.Sub(image.Pt(FigureWidth+margin, FigureHeight+margin))
}

// At keeps the figure and the window wholly within the work area that is
// nearest to a spot. There must be at least one.
func At(spot image.Point, areas []image.Rectangle) Layout {
	figure, window := image.Pt(FigureWidth, FigureHeight), image.Pt(Width, Height)
	away := func(area image.Rectangle) int {
		d := within(spot, figure, area).Sub(spot)
		return d.X*d.X + d.Y*d.Y
	}
	area := areas[0]
	for _, other := range areas {
		if away(other) < away(area) {
			area = other
		}
	}
	spot = within(spot, figure, area)
	above := 2*spot.Y+FigureHeight > area.Min.Y+area.Max.Y
	corner := image.Pt(spot.X-(Width-FigureWidth)/2, spot.Y)
	if above {
		corner.Y += FigureHeight - Height
	}
	corner = within(corner, window, area)
	return Layout{Window: corner, Figure: spot.Sub(corner), Above: above}
}

func within(corner, size image.Point, area image.Rectangle) image.Point {
	last := area.Max.Sub(size)
	return image.Pt(max(area.Min.X, min(corner.X, last.X)), max(area.Min.Y, min(corner.Y, last.Y)))
}
