//go:build darwin

package macos

import (
	"cmp"
	"context"
	"image"
	"math"
	"slices"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/keys"
)

const (
	hidSystemState int32  = 1
	hidEventTap    uint32 = 0
	mouseMoved     uint32 = 5
	clickState     uint32 = 1
	pixelUnits     uint32 = 0

	// CGEventFlags.
	shiftFlag, controlFlag, optionFlag, commandFlag uint64 = 1 << 17, 1 << 18, 1 << 19, 1 << 20
	// keyKindFlags mark the arrows and function keys; system shortcuts need them.
	keyKindFlags uint64 = 1<<21 | 1<<23

	// Posting is asynchronous, and the window server drops events that come in a flood.
	keyRest, mouseRest = time.Millisecond, 8 * time.Millisecond
)

// mouseEvents are the CGEventTypes of each button.
var mouseEvents = [...]struct{ down, up, dragged uint32 }{
	driver.Left: {1, 2, 6}, driver.Right: {3, 4, 7}, driver.Middle: {25, 26, 27},
}

// Pointer implements driver.Driver.
func (d *Driver) Pointer(context.Context) (image.Point, error) {
	defer d.pool()()
	event := d.CGEventCreate(0)
	if event == 0 {
		return image.Point{}, errNoEvent()
	}
	defer d.release(event)
	at := d.CGEventGetLocation(event)
	return image.Pt(int(math.Floor(at.X)), int(math.Floor(at.Y))), nil
}

func errNoEvent() error {
	return fault.New(fault.Unavailable,
		"macOS makes no input events; the desktop session may have ended. Log in, and run deskrig daemon stop.")
}

// post sends an event with exactly these modifiers, and releases it.
func (d *Driver) post(event ref, flags uint64, rest time.Duration, prepare func()) error {
	if event == 0 {
		return errNoEvent()
	}
	defer d.release(event)
	d.CGEventSetFlags(event, flags)
	if prepare != nil {
		prepare()
	}
	d.CGEventPost(hidEventTap, event)
	time.Sleep(rest)
	return nil
}

// lifts reports whether an event lets go of a key or button.
func lifts(event driver.Event) bool {
	switch e := event.(type) {
	case driver.Press:
		return !e.Down
	case driver.Stroke:
		return !e.Down
	}
	return false
}

// Send implements driver.Driver.
func (d *Driver) Send(_ context.Context, events ...driver.Event) error {
	defer d.pool()()
	err := d.trusted()
	// What was held when the screen locked must still be let go.
	if err == nil && slices.ContainsFunc(events, func(e driver.Event) bool { return !lifts(e) }) {
		err = d.attended()
	}
	for i := 0; i < len(events) && err == nil; i++ {
		switch e := events[i].(type) {
		case driver.Motion:
			if d.held == nil {
				err = d.mouse(mouseMoved, e.To, driver.Left, 0)
			} else {
				err = d.mouse(mouseEvents[*d.held].dragged, e.To, *d.held, 1)
			}
		case driver.Press:
			kind := mouseEvents[e.Button].up
			if d.held = nil; e.Down {
				kind, d.held = mouseEvents[e.Button].down, &e.Button
			}
			err = d.mouse(kind, e.At, e.Button, e.Count)
		case driver.Wheel: // positive is up and left here
			err = d.post(d.CGEventCreateScrollWheelEvent2(d.source, pixelUnits, 2, int32(-e.By.Y), int32(-e.By.X), 0), d.modifiers,
				mouseRest, nil)
		case driver.Stroke:
			err = d.stroke(e.Key, e.Down)
		}
	}
	return err
}

func (d *Driver) mouse(kind uint32, at image.Point, button driver.Button, count int) error {
	event := d.CGEventCreateMouseEvent(d.source, kind, cgPoint{float64(at.X), float64(at.Y)}, uint32(button))
	return d.post(event, d.modifiers, mouseRest, func() { d.CGEventSetIntegerValueField(event, clickState, int64(count)) })
}

func (d *Driver) stroke(key keys.Key, down bool) error {
	code, shifted := d.place(key)
	if code == keys.None {
		return fault.New(fault.InvalidArgument, "A Mac has no key %q. For a character, use keyboard_type.", key.Name)
	}
	flag := map[string]uint64{"shift": shiftFlag, "ctrl": controlFlag, "alt": optionFlag, "super": commandFlag}[key.Name]
	if d.modifiers &^= flag; down {
		d.modifiers |= flag
	}
	event, flags := d.CGEventCreateKeyboardEvent(d.source, code, down), d.modifiers
	if event != 0 && key.Char == 0 && !key.Modifier() {
		flags |= d.CGEventGetFlags(event) & keyKindFlags
	}
	if shifted {
		flags |= shiftFlag
	}
	return d.post(event, flags, mouseRest, nil)
}

// place finds a character's key in the current layout: where a US keyboard has
// A, a French one has Q, and Cmd+Q quits. A new event knows its character; the
// Text Input Sources API would too, but only on the main thread.
func (d *Driver) place(key keys.Key) (code uint16, shifted bool) {
	const lastCharacterKey = 0x32
	if key.Char == 0 {
		return key.Mac, false
	}
	// A private source is not affected by the modifiers that are held.
	const privateState = -1
	source := d.CGEventSourceCreate(privateState)
	defer d.release(source)
	for code := range uint16(lastCharacterKey + 1) {
		if event := d.CGEventCreateKeyboardEvent(source, code, true); event != 0 {
			units, count := make([]uint16, 4), uint(0)
			d.CGEventKeyboardGetUnicodeString(event, uint(len(units)), &count, &units[0])
			d.release(event)
			if count == 1 && unicode.ToLower(rune(units[0])) == key.Char {
				return code, false
			}
		}
	}
	return key.Mac, key.Shifted
}

// Type implements driver.Driver. Each event carries its character, so the
// layout does not matter. It has the space bar's key code, which an input method
// passes on while it composes nothing. With a letter's code (0 is A), one such as
// Squirrel would take the text for pinyin.
func (d *Driver) Type(ctx context.Context, text string) error {
	defer d.pool()()
	if err := cmp.Or(d.trusted(), d.attended()); err != nil {
		return err
	}
	for _, char := range text {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		units := utf16.AppendRune(nil, char)
		for _, down := range []bool{true, false} {
			event := d.CGEventCreateKeyboardEvent(d.source, keys.Named("space").Mac, down)
			setText := func() { d.CGEventKeyboardSetUnicodeString(event, uint(len(units)), &units[0]) }
			if err := d.post(event, 0, keyRest, setText); err != nil {
				return err
			}
		}
	}
	return nil
}

// WatchEscape implements driver.EscapeWatcher.
func (d *Driver) WatchEscape(ctx context.Context, pressed func()) error {
	escape := keys.Named("escape").Mac
	go driver.PollKey(ctx, func() bool { return d.CGEventSourceKeyState(hidSystemState, escape) }, pressed)
	return nil
}
