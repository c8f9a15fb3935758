//go:build purego

package window

import (
	"image"

	"github.com/ebitengine/purego"
	"github.com/ebitengine/purego/objc"
	"github.com/wailsapp/wails/v3/pkg/application"

	"github.com/deskrig/deskrig/internal/companion/overlay/place"
)

// hardwareState is kCGEventSourceStateHIDSystemState.
const hardwareState = 1

// system is what Wails does not offer. But for keysHidden, its methods run on
// the main thread.
type system struct {
	sieve
	panel    objc.ID
	keyState func(state int32, key uint16) bool
}

// The webview is part of macOS.
func openSystem() (*system, error) {
	library, err := purego.Dlopen("/System/Library/Frameworks/CoreGraphics.framework/CoreGraphics", purego.RTLD_NOW)
	if err != nil {
		return nil, err
	}
	s := &system{}
	purego.RegisterLibFunc(&s.keyState, library, "CGEventSourceKeyState")
	return s, nil
}

func send(to objc.ID, selector string, args ...any) objc.ID {
	return to.Send(objc.RegisterName(selector), args...)
}

func class(name string) objc.ID { return objc.ID(objc.GetClass(name)) }

func (s *system) adopt(view *application.WebviewWindow) {
	s.view, s.panel = view, objc.ID(view.NativeWindow())
	clearWebviews(send(s.panel, "contentView"))
	go s.follow(s.pointerInPage)
}

// clearWebviews sets a key that WKWebView has no public property for.
func clearWebviews(view objc.ID) {
	if objc.Send[bool](view, objc.RegisterName("isKindOfClass:"), class("WKWebView")) {
		send(view, "setValue:forKey:", send(class("NSNumber"), "numberWithBool:", false),
			send(class("NSString"), "stringWithUTF8String:", "drawsBackground"))
		return
	}
	children := send(view, "subviews")
	for i := range uint(send(children, "count")) {
		clearWebviews(send(children, "objectAtIndex:", i))
	}
}

func (s *system) show() { s.view.Show() }

// The panel never activates the app, so leaving the screen returns the keyboard.
func (s *system) focus(take bool) {
	if take {
		s.view.Focus()
	} else if objc.Send[bool](s.panel, objc.RegisterName("isKeyWindow")) {
		send(s.panel, "orderOut:", objc.ID(0))
		send(s.panel, "orderFrontRegardless")
	}
}

// Cocoa counts from the bottom left.
func (s *system) pointerInPage() (image.Point, bool) {
	at := objc.Send[struct{ X, Y float64 }](s.panel, objc.RegisterName("mouseLocationOutsideOfEventStream"))
	return image.Pt(int(at.X), place.Height-int(at.Y)), send(class("NSEvent"), "pressedMouseButtons") != 0
}

func (*system) keysHidden() bool { return false }

func (s *system) keysDown() (keys []int) {
	for key := range 128 {
		if s.keyState(hardwareState, uint16(key)) {
			keys = append(keys, key)
		}
	}
	return keys
}
