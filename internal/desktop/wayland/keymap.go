//go:build linux

package wayland

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/keys"
	"github.com/deskrig/deskrig/internal/desktop/wayland/wlconn"
)

// keymap is the XKB source of the person's layouts. Nothing tells which of them
// is in use, and the portal drops a keysym that this one lacks without a word.
// A keysym is written by name or, by newer libxkbcommon, by number.
type keymap string

// has takes words, as in "Cyrillic_a 0x6c1".
func (k keymap) has(words string) bool {
	_, symbols, _ := strings.Cut(string(k), "xkb_symbols")
	wanted := strings.Fields(words)
	for word := range strings.FieldsFuncSeq(symbols, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if digits, ok := strings.CutPrefix(word, "0x0"); ok {
			word = "0x" + strings.TrimLeft(digits, "0")
		}
		if slices.Contains(wanted, word) {
			return true
		}
	}
	return false
}

func (k keymap) hasOtherScript() bool {
	return k.has("Cyrillic_a 0x6c1 Greek_alpha 0x7e1 Arabic_alef 0x5c7 hebrew_aleph 0xce0 Thai_kokai 0xda1 " +
		"Armenian_ayb 0x1000561 Georgian_an 0x10010d0 U0915 0x1000915")
}

// types reports whether every layout is sure to have keys for a text.
func (k keymap) types(text string) bool {
	const deadKeys = "dead_grave 0xfe50 dead_acute 0xfe51 dead_circumflex 0xfe52 dead_tilde 0xfe53 dead_diaeresis 0xfe57"
	mayBeDead := strings.ContainsAny(text, "^`~'\"") && k.has(deadKeys)
	return isASCII(text) && !k.hasOtherScript() && !mayBeDead
}

// place returns a shortcut's letter as a key of its own, which is how apps know
// it under a layout of another script. Where Latin layouts disagree about its
// place, it stays a letter.
func (k keymap) place(letter keys.Key) keys.Key {
	const evdevOffset = 8
	first := regexp.MustCompile(fmt.Sprintf(`key +(<\w+>)\s*\{[^}]*\[\s*(?:%c|0x0*%x)\s*[,\]]`, letter.Char, letter.Char))
	found := first.FindAllStringSubmatch(string(k), 2)
	if len(found) > 1 {
		return letter
	} else if len(found) == 1 {
		if code := regexp.MustCompile(found[0][1] + `\s*=\s*(\d+)`).FindStringSubmatch(string(k)); code != nil {
			number, _ := strconv.Atoi(code[1])
			letter.Evdev = uint16(number - evdevOffset)
		}
	}
	letter.Char = 0
	return letter
}

// personsKeymap is empty if the seat has no keyboard.
func (d *Driver) personsKeymap(ctx context.Context) (keymap, error) {
	const hasKeyboard, getKeyboard, keymapEvent, release = 2, 1, 0, 0
	d.mu.Lock()
	usable := d.capabilities&hasKeyboard != 0 && d.globals["wl_seat"].version >= 3
	d.mu.Unlock()
	if !usable {
		return "", nil
	}
	var source []byte
	keyboard := d.conn.Send(d.seat, getKeyboard, d.locked(func(opcode uint16, args *wlconn.Args) {
		if opcode == keymapEvent {
			file := os.NewFile(uintptr(args.File()), "keymap")
			defer file.Close()
			source, _ = io.ReadAll(io.NewSectionReader(file, 0, 1<<20)) // unread, it counts as Latin
		}
	}))
	defer d.conn.Send(keyboard, release)
	err := d.conn.Sync(ctx)
	d.mu.Lock()
	defer d.mu.Unlock()
	return keymap(source), err
}

func (d *Driver) typeThroughPortal(ctx context.Context, text string) error {
	layouts, err := d.personsKeymap(ctx)
	if err != nil {
		return err
	} else if !layouts.types(text) {
		return d.paste(ctx, text)
	}
	var events []driver.Event
	for _, char := range text {
		events = append(events, driver.Tap(keys.ForChar(char))...)
	}
	return d.portal.Send(ctx, events...)
}

func (d *Driver) sendThroughPortal(ctx context.Context, events ...driver.Event) error {
	events = slices.Clone(events)
	for i, event := range events {
		if stroke, _ := event.(driver.Stroke); stroke.Key.Char >= 'a' && stroke.Key.Char <= 'z' {
			layouts, err := d.personsKeymap(ctx)
			if err != nil {
				return err
			}
			if layouts.hasOtherScript() {
				events[i] = driver.Stroke{Key: layouts.place(stroke.Key), Down: stroke.Down}
			}
		}
	}
	return d.portal.Send(ctx, events...)
}
