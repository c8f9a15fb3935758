package desktop

import (
	"context"
	"image"

	"github.com/deskrig/deskrig/internal/desktop/a11y"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/ocr"
	"github.com/deskrig/deskrig/internal/desktop/picture"
)

// readPixels reads a window by OCR. The advice says what would give its whole text.
func (d *Desk) readPixels(ctx context.Context, w driver.Window, want Selection, advice string) (Reading, error) {
	note := "OCR read only what is visible; scroll for the rest. "
	var page picture.Frame
	keep := func(f picture.Frame) { f.CopyTo(&page) }
	var seen view
	var err error
	if w.Bounds.Empty() && w.Focused {
		note += "This desktop does not tell where the window is, so other text on the screen is included. "
		seen, err = d.capturePrimary(ctx, keep)
	} else {
		seen, err = d.captureWindow(ctx, w, keep)
	}
	if err != nil {
		return Reading{}, err
	}
	if seen.fromScreen {
		hidden, err := d.blankOverlay(ctx, page, seen.area)
		if err != nil {
			return Reading{}, err
		}
		if hidden {
			note += "Deskrig's overlay hides a part. "
		}
	}
	text, err := ocr.Read(ctx, d.environ(), page, seen.screen.Scale)
	got := Reading{Source: OCR, Incomplete: true, Note: note + advice}
	got.pick(a11y.Listing{Text: text}, want, nil)
	return got, err
}

func (d *Desk) capturePrimary(ctx context.Context, use func(picture.Frame)) (view, error) {
	s, err := d.Screen(ctx, 0)
	if err != nil {
		return view{}, err
	}
	return view{screen: s, area: s.Bounds, fromScreen: true}, d.Capture(ctx, s, use)
}

// blankOverlay paints over the overlay in a picture of an area, so that its words
// are not taken for the window's. It reports whether there was any of it.
func (d *Desk) blankOverlay(ctx context.Context, page picture.Frame, area image.Rectangle) (bool, error) {
	shape, err := d.overlayShape(ctx)
	hidden, paper := false, page.Commonest()
	for _, box := range shape {
		box = box.Intersect(area)
		if !box.Empty() {
			page.Cut(box.Sub(area.Min), area.Size()).Fill(paper)
			hidden = true
		}
	}
	return hidden, err
}

func (d *Desk) overlayShape(ctx context.Context) ([]image.Rectangle, error) {
	if finder, ok := d.driver.(driver.OverlayFinder); ok {
		overlay, err := finder.Overlay(ctx)
		return overlay.Shape, err
	}
	windows, err := d.driver.Windows(ctx)
	var shape []image.Rectangle
	for _, w := range windows {
		if w.Overlay() && !w.Minimized {
			shape = append(shape, w.Bounds)
		}
	}
	return shape, err
}
