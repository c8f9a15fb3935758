//go:build purego && (darwin || windows)

package window

import (
	"image"
	"time"

	"github.com/wailsapp/wails/v3/pkg/application"
)

const pointerGap = 40 * time.Millisecond

// sieve stands in for an input shape on the systems that have none: the whole
// window lets clicks through, except while the pointer is over the shape.
type sieve struct {
	view  *application.WebviewWindow
	shape []image.Rectangle
}

func (s *sieve) reshape(shape []image.Rectangle) { s.shape = shape }

// follow runs until the program ends. Pointer gives its place in the page, and
// whether a button is down: a drag may outrun the shape.
func (s *sieve) follow(pointer func() (at image.Point, pressed bool)) {
	through := false
	for range time.Tick(pointerGap) {
		application.InvokeSync(func() {
			at, pressed := pointer()
			outside := true
			for _, box := range s.shape {
				outside = outside && !at.In(box)
			}
			if outside != through && !pressed {
				through = outside
				s.view.SetIgnoreMouseEvents(through)
			}
		})
	}
}

func (s *system) pointer() image.Point {
	at, _ := s.pointerInPage()
	return at.Add(image.Pt(s.view.Position()))
}

// zoom is 1, since Wails counts in the page's pixels on these systems.
func (*system) zoom() float64 { return 1 }

func (*system) isOpaque() bool { return false }
