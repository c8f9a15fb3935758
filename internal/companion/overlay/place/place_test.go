package place

import (
	"image"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestTheFigureStaysWholeOnOneMonitor(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := image.Pt(rapid.IntRange(Width, 4000).Draw(t, "width"), rapid.IntRange(Height, 3000).Draw(t, "height"))
		areas := []image.Rectangle{{Max: size}, image.Rect(-1600, 30, 0, 900)}
		spot := image.Pt(rapid.IntRange(-5000, 5000).Draw(t, "x"), rapid.IntRange(-5000, 5000).Draw(t, "y"))
		layout := At(spot, areas)

		window := image.Rect(0, 0, Width, Height).Add(layout.Window)
		figure := image.Rect(0, 0, FigureWidth, FigureHeight)
		if !slices.ContainsFunc(areas, window.In) || !figure.Add(layout.Spot()).In(window) {
			t.Fatalf("%+v is cut off", layout)
		}
		if slices.ContainsFunc(areas, figure.Add(spot).In) && layout.Spot() != spot {
			t.Fatalf("the figure moved from %v to %v", spot, layout.Spot())
		}
		if again := At(layout.Spot(), areas); again != layout {
			t.Fatalf("%+v comes back as %+v", layout, again)
		}
	})
}
