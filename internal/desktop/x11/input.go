//go:build linux

package x11

import (
	"cmp"
	"context"
	"errors"
	"image"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/x11/xconn"
)

// The wheel is four buttons.
const (
	wheelUp byte = 4 + iota
	wheelDown
	wheelLeft
	wheelRight
)

func (d *Driver) canSend() error {
	if d.xtest.Opcode == 0 || d.xkb.Opcode == 0 {
		return fault.New(fault.Unavailable, "The X server takes no input from programs. Start it with its XTEST and XKEYBOARD extensions.")
	}
	return nil
}

func (d *Driver) fake(kind, detail byte, at image.Point) xconn.Request {
	return xconn.NewRequest(d.xtest.Opcode, 2, kind, detail, uint16(0), currentTime, d.conn.Root, none, none, int16(at.X), int16(at.Y),
		none, none)
}

func (d *Driver) fakeKey(code byte, down bool) xconn.Request {
	if down {
		return d.fake(keyPress, code, image.Point{})
	}
	return d.fake(keyRelease, code, image.Point{})
}

// Pointer implements driver.Driver.
func (d *Driver) Pointer(ctx context.Context) (image.Point, error) {
	m, err := d.conn.Ask(queryPointer(d.conn.Root)).Reply(ctx)
	return image.Pt(m.I16(16), m.I16(18)), err
}

// Send implements driver.Driver.
func (d *Driver) Send(ctx context.Context, events ...driver.Event) error {
	if err := d.canSend(); err != nil {
		return err
	}
	var (
		batch    []xconn.Request
		layout   *keymap
		released uint16
	)
	// The server maps our buttons as it does the person's, who may be left-handed
	// or have turned the wheel round.
	mapping := sync.OnceValue(func() xconn.Message {
		m, _ := d.conn.Ask(getPointerMapping()).Reply(ctx) // a failure shows below
		return m.Bytes(32, int(m.U8(1)))
	})
	physical := func(button byte) byte { return cmp.Or(byte(slices.Index(mapping(), button)+1), button) }
	for _, event := range events {
		switch e := event.(type) {
		case driver.Motion:
			batch = append(batch, d.fake(motionNotify, 0, e.To))
		case driver.Press:
			button := [...]byte{driver.Left: 1, driver.Middle: 2, driver.Right: 3}[e.Button]
			kind := buttonPress
			if !e.Down {
				kind, released = buttonRelease, 0x80<<button
			}
			batch = append(batch, d.fake(kind, physical(button), image.Point{}))
		case driver.Wheel:
			notches := e.Notches()
			batch = d.turnWheel(d.turnWheel(batch, notches.Y, physical(wheelUp), physical(wheelDown)), notches.X, physical(wheelLeft),
				physical(wheelRight))
		case driver.Stroke:
			var err error
			if layout == nil {
				if layout, err = d.keymap(ctx); err != nil {
					return err
				}
			}
			codes, err := layout.codesFor(e.Key)
			if err != nil {
				return err
			}
			batch = d.stroke(batch, codes, e.Down)
		}
	}
	if err := d.conn.Do(ctx, batch...); err != nil || released == 0 {
		return err
	}
	// A window manager holds a click back while it looks at it, and keys sent
	// meanwhile would overtake it. The button reads as down until it is let go.
	_, err := driver.Poll(ctx, time.Second, func() (bool, error) {
		m, err := d.conn.Ask(queryPointer(d.conn.Root)).Reply(ctx)
		return m.U16(24)&released == 0, err
	})
	return err
}

func (d *Driver) turnWheel(batch []xconn.Request, notches int, back, forward byte) []xconn.Request {
	if notches < 0 {
		notches, forward = -notches, back
	}
	for range notches {
		batch = append(batch, d.fake(buttonPress, forward, image.Point{}), d.fake(buttonRelease, forward, image.Point{}))
	}
	return batch
}

// stroke presses keys in order, or releases them in reverse.
func (d *Driver) stroke(batch []xconn.Request, codes []byte, down bool) []xconn.Request {
	for i := range codes {
		if !down {
			i = len(codes) - 1 - i
		}
		batch = append(batch, d.fakeKey(codes[i], down))
	}
	return batch
}

// Type implements driver.Driver. Text that the layout has keys for is typed.
// Other text is pasted: lending keys to its characters would corrupt it, since
// apps read a changed keymap at a time of their own.
func (d *Driver) Type(ctx context.Context, text string) error {
	if err := d.canSend(); err != nil {
		return err
	}
	layout, err := d.keymap(ctx)
	if err != nil {
		return err
	}
	if err := d.requireKeyTarget(ctx); err != nil {
		return err
	}
	var batch []xconn.Request
	for _, char := range text {
		codes := layout.codesForChar(char)
		if codes == nil {
			return d.paste(ctx, text)
		}
		batch = d.stroke(d.stroke(batch, codes, true), codes, false)
	}
	if layout.capsLock {
		batch = slices.Concat([]xconn.Request{d.lockCaps(false)}, batch, []xconn.Request{d.lockCaps(true)})
	}
	return d.conn.Do(ctx, batch...)
}

// Pastes implements driver.Paster.
func (d *Driver) Pastes(ctx context.Context, text string) bool {
	if d.canSend() != nil {
		return false
	}
	layout, err := d.keymap(ctx)
	return err == nil && strings.ContainsFunc(text, func(char rune) bool { return layout.codesForChar(char) == nil })
}

// requireKeyTarget fails if text would go nowhere. A menu or a launcher has no
// focus, but has grabbed the keyboard.
func (d *Driver) requireKeyTarget(ctx context.Context) error {
	// A manager parks the focus on a window of one pixel.
	if app, err := d.Target(ctx, nil); err != nil || app.Bounds.Dx() > 1 {
		return err
	}
	if d.keyboardGrabbed(ctx) {
		return nil
	}
	return fault.New(fault.NotReady, "No window has the keyboard's focus. Click in one first, or use window_control.")
}

// escapeWatch is a subscription to raw key presses, which reach a client
// without being taken from the app that has the focus.
type escapeWatch struct {
	codes   []byte
	pressed func()
}

const rawKeyPress = 13

func (w *escapeWatch) see(event xconn.Message) {
	if w != nil && event.U16(8) == rawKeyPress && slices.Contains(w.codes, event.U8(16)) {
		w.pressed()
	}
}

// WatchEscape implements driver.EscapeWatcher.
func (d *Driver) WatchEscape(ctx context.Context, pressed func()) error {
	if d.xinput.Opcode == 0 || d.xkb.Opcode == 0 {
		return errors.ErrUnsupported
	}
	layout, err := d.keymap(ctx)
	if err != nil {
		return err
	}
	selectEvents := func(mask uint32) xconn.Request {
		const allMasterDevices = uint16(1)
		return xconn.NewRequest(d.xinput.Opcode, 46, d.conn.Root, uint16(1), uint16(0), allMasterDevices, uint16(1), mask)
	}
	watch := &escapeWatch{codes: layout.escapes, pressed: pressed}
	d.mu.Lock()
	d.escape = watch
	d.mu.Unlock()
	err = d.conn.Do(ctx, selectEvents(1<<rawKeyPress))
	context.AfterFunc(ctx, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.escape == watch {
			d.escape = nil
			d.conn.Post(selectEvents(0))
		}
	})
	return err
}
