// Package driver is what each desktop system must provide. It knows nothing
// of screenshots' sizes, of agents or of who may do what.
//
// Points and rectangles are in the system's own units, in one space that spans
// all monitors: pixels on X11 and Windows, logical units on Wayland and macOS.
package driver

import (
	"context"
	"image"

	"github.com/deskrig/deskrig/internal/desktop/keys"
	"github.com/deskrig/deskrig/internal/desktop/picture"
)

// Driver is a connection to one desktop. Calls may overlap, except that two
// captures never do, nor two calls that send input.
type Driver interface {
	// Name says which system this is, for people.
	Name() string
	// Permissions tells what works and what would make the rest work. It
	// never prompts.
	Permissions(context.Context) []Permission

	Monitors(context.Context) ([]Monitor, error)
	// Capture returns a monitor's pixels, valid until the next capture.
	Capture(context.Context, Monitor) (picture.Frame, error)

	Pointer(context.Context) (image.Point, error)
	// Send returns once the system has taken the events.
	Send(context.Context, ...Event) error
	// Type enters printable text exactly, whatever the keyboard layout.
	Type(context.Context, string) error

	// Windows lists apps' windows, the front one first.
	Windows(context.Context) ([]Window, error)
	// Target returns the window that a click at a point would reach or, for
	// nil, that keys would. It is the zero Window if there is none.
	Target(context.Context, *image.Point) (Window, error)
	// Control asks for a change; bounds are for Move and Resize.
	Control(ctx context.Context, w Window, action Action, bounds image.Rectangle) error

	// Alive reports whether the connection still stands.
	Alive() bool
	Close()
}

// Watcher is a Driver that is told when pixels change. Others are polled.
type Watcher interface {
	// Watch signals after changes, until ctx ends.
	Watch(context.Context, Monitor) (<-chan struct{}, error)
}

// EscapeWatcher is a Driver that can see the Esc key without taking it, or
// has another way for the person to say stop.
type EscapeWatcher interface {
	// WatchEscape calls pressed at every press, perhaps Send's too, until ctx ends.
	WatchEscape(ctx context.Context, pressed func()) error
}

// WindowCapturer is a Driver that can see a window that others cover.
type WindowCapturer interface {
	// CaptureWindow also returns where the pixels lie, since they may leave out
	// the frame. It fails with errors.ErrUnsupported where it cannot be done.
	CaptureWindow(context.Context, Window) (picture.Frame, image.Rectangle, error)
}

// OverlayFinder is a Driver whose window list lacks the overlay, or its shape.
type OverlayFinder interface {
	// Overlay returns the zero Overlay if there is none.
	Overlay(context.Context) (Overlay, error)
}

// Overlay is Deskrig's own window, which stays above all others.
type Overlay struct {
	Window
	// Shape is the part that shows something and takes clicks.
	Shape []image.Rectangle
}

// LockChecker is a Driver that can notice screen lockers that tell no service of
// their state.
type LockChecker interface {
	// Locker returns the name of the program that has locked or blanked the screen, or "".
	Locker(context.Context) (string, error)
}

// Paster is a Driver that enters some texts through the clipboard.
type Paster interface {
	// Pastes reports whether Type would paste a text, which takes as long for a
	// long one as for a short one.
	Pastes(ctx context.Context, text string) bool
}

// ClipboardKeeper is a Driver that may be the one that holds the person's
// clipboard, which would be lost with it.
type ClipboardKeeper interface {
	KeepsClipboard() bool
}

// Monitor is one screen.
type Monitor struct {
	// ID means something to the driver alone.
	ID     uint64
	Name   string
	Bounds image.Rectangle
	// Pixels is the size of a capture.
	Pixels image.Point
	// Scale is the person's setting, such as 1.5 for 150%.
	Scale   float64
	Primary bool
}

// Window is a top-level window. Bounds is empty where the system hides it.
type Window struct {
	ID         uint64
	Title, App string
	PID        int
	Bounds     image.Rectangle

	Focused, Minimized, Maximized bool
}

// Action is something done to a window.
type Action string

// Move and Resize also end a window's maximized state.
const (
	Focus    Action = "focus"
	Move     Action = "move"
	Resize   Action = "resize"
	Minimize Action = "minimize"
	Maximize Action = "maximize"
	Close    Action = "close"
)

// Permission is one ability and, if it is missing, the remedy.
type Permission struct {
	Name string `json:"name"`
	OK   bool   `json:"ok"`
	Hint string `json:"hint,omitempty"`
}

// The names of permissions.
const (
	CanCapture  = "screen_capture"
	CanWatch    = "screen_stream"
	CanInput    = "input"
	CanWindows  = "windows"
	CanSeeEsc   = "stop_key"
	CanReadTree = "accessibility"
	CanOCR      = "ocr"
)

// Check makes a Permission that carries its hint only when it is missing.
func Check(name string, ok bool, hint string) Permission {
	if ok {
		hint = ""
	}
	return Permission{Name: name, OK: ok, Hint: hint}
}

// Event is one of Motion, Press, Wheel and Stroke.
type Event interface{ event() }

// Motion moves the pointer.
type Motion struct{ To image.Point }

// Press puts a mouse button down or up. Count is 2 in the second click of a
// double click.
type Press struct {
	At     image.Point
	Button Button
	Down   bool
	Count  int
}

// Wheel scrolls by about this many pixels; positive is right and down.
type Wheel struct{ By image.Point }

// Stroke puts a key down or up.
type Stroke struct {
	Key  keys.Key
	Down bool
}

func (Motion) event() {}
func (Press) event()  {}
func (Wheel) event()  {}
func (Stroke) event() {}

// Button is a mouse button.
type Button int

// The buttons are in the order of Linux's and macOS's numbers.
const (
	Left Button = iota
	Right
	Middle
)

// Evdev returns the button's Linux input code.
func (b Button) Evdev() int { return 0x110 + int(b) }

// Notches returns the scroll in clicks of a wheel, for systems that have no
// finer step. A browser moves 120 pixels a click. No scroll rounds to nothing.
func (w Wheel) Notches() image.Point {
	notches := func(pixels int) int {
		switch {
		case pixels > 0:
			return max(1, (pixels+60)/120)
		case pixels < 0:
			return min(-1, (pixels-60)/120)
		}
		return 0
	}
	return image.Pt(notches(w.By.X), notches(w.By.Y))
}

// Tap returns the strokes that press keys in order and release them in reverse.
func Tap(chord ...keys.Key) []Event {
	events := make([]Event, 2*len(chord))
	for i, key := range chord {
		events[i], events[len(events)-1-i] = Stroke{Key: key, Down: true}, Stroke{Key: key}
	}
	return events
}
