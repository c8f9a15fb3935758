//go:build linux

package wayland

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/keys"
	"github.com/deskrig/deskrig/internal/desktop/wayland/wlconn"
)

// Requests of the virtual pointer and keyboard.
const (
	pointerMotionAbsolute = 1
	pointerButton         = 2
	pointerFrame          = 4
	pointerAxisSource     = 5
	pointerAxisDiscrete   = 7

	keyboardKeymap    = 0
	keyboardKey       = 1
	keyboardModifiers = 2
)

// devices are our own pointer and keyboard. The keyboard has its own keymap, so
// the person's layout neither matters nor changes.
type devices struct {
	pointer, keyboard wlconn.Object
	modifiers         uint32
}

func (d *Driver) plugIn(ctx context.Context) error {
	if d.devices.pointer != 0 {
		return nil
	}
	const pointerAndKeyboard = 3
	d.mu.Lock()
	had := d.capabilities&pointerAndKeyboard == pointerAndKeyboard
	d.mu.Unlock()
	d.devices.pointer = d.conn.Send(d.pointers, 0, d.seat, wlconn.IgnoreEvents())
	d.devices.keyboard = d.conn.Send(d.keyboards, 0, d.seat, wlconn.IgnoreEvents())
	if err := d.setKeymap(nil); err != nil {
		return err
	}
	if err := d.conn.Sync(ctx); err != nil || had {
		return err
	}
	// Apps listen to a kind of device only once they have heard that there is one.
	return driver.Pause(ctx, 500*time.Millisecond)
}

// now is a timestamp on the compositor's clock.
func now() uint32 {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &t) // that clock always exists
	return uint32(t.Nano() / 1e6)
}

func flag(set bool) int {
	if set {
		return 1
	}
	return 0
}

func (d *Driver) sendVirtual(ctx context.Context, events ...driver.Event) error {
	if err := d.plugIn(ctx); err != nil {
		return err
	}
	defer d.sway.markOwnEscape(ctx, events)()
	pointer := d.devices.pointer
	for _, event := range events {
		switch e := event.(type) {
		case driver.Motion:
			layout, err := d.layout(ctx)
			if err != nil {
				return err
			}
			to := e.To.Sub(layout.Min)
			d.conn.Send(pointer, pointerMotionAbsolute, now(), 2*to.X+1, 2*to.Y+1, 2*layout.Dx(), 2*layout.Dy())
			d.conn.Send(pointer, pointerFrame)
		case driver.Press:
			d.conn.Send(pointer, pointerButton, now(), e.Button.Evdev(), flag(e.Down))
			d.conn.Send(pointer, pointerFrame)
		case driver.Wheel:
			const wheel, unitsPerNotch, fixedOne = 0, 10, 256
			for axis, notches := range []int{e.Notches().Y, e.Notches().X} {
				if notches != 0 {
					d.conn.Send(pointer, pointerAxisDiscrete, now(), axis, notches*unitsPerNotch*fixedOne, notches)
					d.conn.Send(pointer, pointerAxisSource, wheel)
					d.conn.Send(pointer, pointerFrame)
				}
			}
		case driver.Stroke:
			if e.Key.Evdev == keys.None {
				return fault.New(fault.InvalidArgument, "The keyboard has no key for %q. Enter it with keyboard_type.", e.Key.Name)
			}
			if e.Key.Shifted {
				d.stroke(keys.Named("shift"), e.Down)
			}
			d.stroke(e.Key, e.Down)
		}
	}
	return d.conn.Sync(ctx)
}

func (d *Driver) stroke(key keys.Key, down bool) {
	d.conn.Send(d.devices.keyboard, keyboardKey, now(), int(key.Evdev), flag(down))
	// A virtual keyboard reports its own modifiers, by XKB's bits.
	if bit := slices.Index([]string{"shift", "", "ctrl", "alt", "", "", "super"}, key.Name); key.Modifier() {
		d.devices.modifiers = d.devices.modifiers&^(1<<bit) | uint32(flag(down))<<bit
		d.conn.Send(d.devices.keyboard, keyboardModifiers, d.devices.modifiers, 0, 0, 0)
	}
}

// lendable is the keys that stand for other characters while they are typed,
// by row. Browsers give the other keys meanings of their own.
var lendable = [...]struct {
	row          string
	evdev, count int
}{{"AE", 2, 12}, {"AD", 16, 12}, {"AC", 30, 11}, {"AB", 44, 10}}

const lendableKeys = 12 + 12 + 11 + 10

func lentKey(i int) (name string, evdev int) {
	row := lendable[:]
	for ; i >= row[0].count; row = row[1:] {
		i -= row[0].count
	}
	return fmt.Sprintf("%s%02d", row[0].row, i+1), row[0].evdev + i
}

// setKeymap sends a US keymap in which the first keys make these characters.
func (d *Driver) setKeymap(lent []rune) error {
	var text strings.Builder
	text.WriteString(`xkb_keymap { xkb_keycodes { include "evdev" }; xkb_types { include "complete" }; xkb_compat { include "complete" }; xkb_symbols { include "pc+us+inet(evdev)"`)
	for n := 13; n <= 20; n++ {
		fmt.Fprintf(&text, "\nreplace key <FK%d> { [ F%d ] };", n, n)
	}
	for i, char := range lent {
		name, _ := lentKey(i)
		fmt.Fprintf(&text, "\nreplace key <%s> { [ %#x ] };", name, keys.Sym(char))
	}
	text.WriteString("\n}; };\n\x00")
	fd, memory, err := driver.SharedMemory(text.Len())
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	copy(memory, text.String())
	const xkbV1 = 1
	d.conn.Send(d.devices.keyboard, keyboardKeymap, xkbV1, wlconn.File(fd), text.Len())
	return unix.Munmap(memory)
}

// typeVirtual lends keys to the characters that a US keyboard lacks. Unlike on
// X11 that is exact, since an app gets each keymap in order with its keys.
func (d *Driver) typeVirtual(ctx context.Context, text string) error {
	if err := d.plugIn(ctx); err != nil {
		return err
	}
	if needed, err := d.needsPaste(ctx, text); err != nil {
		return err
	} else if needed {
		return d.paste(ctx, text)
	}
	ascii, shift := isASCII(text), keys.Named("shift")
	if !ascii {
		defer d.setKeymap(nil) //nolint:errcheck // the next keys would meet the same failure
	}
	for chars := []rune(text); len(chars) > 0; {
		// A compositor drops an app whose socket fills, so keys go a few at a time.
		piece := chars[:min(len(chars), lendableKeys)]
		chars = chars[len(piece):]
		if !ascii {
			if err := d.setKeymap(piece); err != nil {
				return err
			}
		}
		for i, char := range piece {
			chord := []keys.Key{keys.ForChar(char)}
			if _, evdev := lentKey(i); !ascii {
				chord[0] = keys.Key{Evdev: uint16(evdev)}
			} else if chord[0].Shifted {
				chord = []keys.Key{shift, chord[0]}
			}
			for _, event := range driver.Tap(chord...) {
				d.stroke(event.(driver.Stroke).Key, event.(driver.Stroke).Down)
			}
		}
		if err := d.conn.Sync(ctx); err != nil {
			return err
		}
		if err := driver.Pause(ctx, time.Duration(min(len(chars), 1))*10*time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > '~' })
}

// needsPaste reports whether lent keys would corrupt the text: an X11 app reads
// a new keymap at a time of its own, and Chromium keeps 16 bits of a character.
func (d *Driver) needsPaste(ctx context.Context, text string) (bool, error) {
	if strings.ContainsFunc(text, func(r rune) bool { return r > 0xffff }) {
		if focused, err := d.Target(ctx, nil); err != nil || !focused.Terminal() {
			return true, err
		}
	}
	if isASCII(text) || d.sway == "" {
		return false, nil
	}
	return d.sway.focusIsX11(ctx)
}
