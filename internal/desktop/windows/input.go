//go:build windows

package windows

import (
	"cmp"
	"context"
	"image"
	"slices"
	"unicode/utf16"
	"unsafe"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/keys"
)

// input is INPUT. Its union is as large as its first member, MOUSEINPUT.
type input struct {
	kind  uint32
	mouse mouseInput
}

type mouseInput struct {
	dx, dy      int32
	data        int32
	flags, time uint32
	extra       uintptr
}

type keyboardInput struct {
	key, scan   uint16
	flags, time uint32
	extra       uintptr
}

// MOUSEEVENTF_ and KEYEVENTF_ flags. A button's up is twice its down.
const (
	mouseMove, mouseAbsolute, mouseVirtualDesk = 0x0001, 0x8000, 0x4000
	leftDown, rightDown, middleDown            = 0x0002, 0x0008, 0x0020
	mouseWheel, mouseSideWheel                 = 0x0800, 0x1000

	keyExtended, keyUp, keyUnicode = 0x1, 0x2, 0x4
)

func keyInput(k keyboardInput) input {
	const inputKeyboard = 1
	in := input{kind: inputKeyboard}
	*(*keyboardInput)(unsafe.Pointer(&in.mouse)) = k
	return in
}

func (d *Driver) metric(index uintptr) int {
	return int(int32(d.user32.call("GetSystemMetrics", index)))
}

// Pointer implements driver.Driver.
func (d *Driver) Pointer(context.Context) (image.Point, error) {
	var at struct{ x, y int32 }
	if !d.user32.holds("GetCursorPos", uintptr(unsafe.Pointer(&at))) {
		return image.Point{}, cmp.Or(d.attended(), errBlocked())
	}
	return image.Pt(int(at.x), int(at.y)), nil
}

func errBlocked() error {
	return fault.New(fault.PermissionDenied,
		"Windows blocked the input. Unlock the screen, and focus a window that does not run as administrator.")
}

// Send implements driver.Driver.
func (d *Driver) Send(ctx context.Context, events ...driver.Event) error {
	var batch []input
	pointer, _ := d.Pointer(ctx) // where it fails, so does inject
	for _, event := range events {
		switch e := event.(type) {
		case driver.Motion:
			pointer = e.To
			// Positions are in 65,536ths of the rectangle around all monitors.
			const left, top, width, height = 76, 77, 78, 79
			scale := func(v int, from, size uintptr) int32 {
				return int32((int64(v-d.metric(from))<<16 + 1<<15) / int64(max(1, d.metric(size))))
			}
			batch = append(batch, input{mouse: mouseInput{dx: scale(e.To.X, left, width), dy: scale(e.To.Y, top, height),
				flags: mouseMove | mouseAbsolute | mouseVirtualDesk}})
		case driver.Press:
			const swapButtons = 23
			flags := [...]uint32{driver.Left: leftDown, driver.Right: rightDown, driver.Middle: middleDown}[e.Button]
			if flags != middleDown && d.metric(swapButtons) != 0 { // these flags name the physical buttons
				flags ^= leftDown | rightDown
			}
			if !e.Down {
				flags *= 2
			} else if err := d.reachable(d.windowAt(e.At)); err != nil {
				return err
			}
			batch = append(batch, input{mouse: mouseInput{flags: flags}})
		case driver.Wheel:
			if err := d.reachable(d.windowAt(pointer)); err != nil {
				return err
			}
			// Older apps ignore less than a whole notch. Positive is up, and right.
			const wheelDelta = 120
			for _, turn := range []mouseInput{{flags: mouseWheel, data: int32(-e.Notches().Y * wheelDelta)},
				{flags: mouseSideWheel, data: int32(e.Notches().X * wheelDelta)}} {
				if turn.data != 0 {
					batch = append(batch, input{mouse: turn})
				}
			}
		case driver.Stroke:
			strokes, err := d.strokes(e.Key, e.Down)
			if err != nil {
				return err
			}
			batch = append(batch, strokes...)
		}
	}
	return d.inject(batch)
}

// strokes presses or releases a key, with the modifiers that its character takes
// in the focused app's layout.
func (d *Driver) strokes(key keys.Key, down bool) ([]input, error) {
	front := d.user32.call("GetForegroundWindow")
	if err := d.reachable(front); err != nil && down {
		return nil, err
	}
	layout := d.user32.call("GetKeyboardLayout", uintptr(uint32(d.user32.call("GetWindowThreadProcessId", front, 0))))
	code, modifiers := key.Windows, uint16(0)
	if key.Shifted {
		modifiers = 1
	}
	if key.Char != 0 && key.Char <= 0xffff {
		if found := uint16(d.user32.call("VkKeyScanExW", uintptr(key.Char), layout)); found != 0xffff {
			code, modifiers = found&0xff, found>>8
		}
	}
	if code == keys.None {
		return nil, fault.New(fault.InvalidArgument, "The keyboard layout has no key for %q. Enter it with keyboard_type.", key.Name)
	}
	var codes []uint16
	for bit, name := range []string{"shift", "ctrl", "alt"} {
		if modifiers>>bit&1 != 0 {
			codes = append(codes, keys.Named(name).Windows)
		}
	}
	if codes = append(codes, code); !down {
		slices.Reverse(codes)
	}
	var batch []input
	for _, code := range codes {
		const keyToScanCode = 0
		k := keyboardInput{key: code, scan: uint16(d.user32.call("MapVirtualKeyExW", uintptr(code), keyToScanCode, layout))}
		// Without this flag the keys from Page Up to Delete are the number pad's.
		if code >= 0x21 && code <= 0x2e || code == 0x5b || code == 0x5d || code == 0x90 || code >= 0xad && code <= 0xaf {
			k.flags = keyExtended
		}
		if !down {
			k.flags |= keyUp
		}
		batch = append(batch, keyInput(k))
	}
	return batch, nil
}

// Type implements driver.Driver. Each event carries its UTF-16 unit, so neither
// the layout nor an input method matters.
func (d *Driver) Type(_ context.Context, text string) error {
	if err := d.reachable(d.user32.call("GetForegroundWindow")); err != nil {
		return err
	}
	var batch []input
	for _, unit := range utf16.Encode([]rune(text)) {
		batch = append(batch, keyInput(keyboardInput{scan: unit, flags: keyUnicode}),
			keyInput(keyboardInput{scan: unit, flags: keyUnicode | keyUp}))
	}
	return d.inject(batch)
}

func (d *Driver) inject(batch []input) error {
	if err := d.attended(); err != nil || len(batch) == 0 {
		return err
	}
	if int(uint32(d.user32.call("SendInput", uintptr(len(batch)), uintptr(unsafe.Pointer(&batch[0])),
		unsafe.Sizeof(batch[0])))) != len(batch) {
		return errBlocked()
	}
	return nil
}

// WatchEscape implements driver.EscapeWatcher.
func (d *Driver) WatchEscape(ctx context.Context, pressed func()) error {
	const isDown = 0x8000
	escape := uintptr(keys.Named("escape").Windows)
	go driver.PollKey(ctx, func() bool { return d.user32.call("GetAsyncKeyState", escape)&isDown != 0 }, pressed)
	return nil
}
