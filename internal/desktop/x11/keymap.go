//go:build linux

package x11

import (
	"context"
	"slices"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/keys"
	"github.com/deskrig/deskrig/internal/desktop/x11/xconn"
)

const (
	coreKeyboard uint16 = 0x100
	lockMask     byte   = 2

	symEscape = 0xff1b
	symShift  = 0xffe1
	symAltGr  = 0xfe03

	// An X keycode is the Linux input code plus this.
	evdevOffset = 8
)

// keymap is the layout in force at one moment.
type keymap struct {
	// places has the symbols of the active group; elsewhere those of the
	// others, where apps look for a shortcut's Latin letter.
	places, elsewhere map[uint32]place
	escapes           []byte
	capsLock          bool
}

// place is a key and its level: plain, Shift, AltGr, or both.
type place struct{ code, level byte }

// keymap is read anew for each use, since the person may switch at any time.
func (d *Driver) keymap(ctx context.Context) (*keymap, error) {
	const keySyms = uint16(2)
	asked := d.conn.AskEach(xconn.NewRequest(d.xkb.Opcode, 4, coreKeyboard, uint16(0)),
		xconn.NewRequest(d.xkb.Opcode, 8, coreKeyboard, keySyms, make([]byte, 20)))
	symbols, err := asked[1].Reply(ctx)
	if err != nil {
		return nil, err
	}
	state, err := asked[0].Reply(ctx)
	if err != nil {
		return nil, err
	}
	layout := parseKeymap(symbols, int(state.U8(12)))
	layout.capsLock = state.U8(11)&lockMask != 0
	return layout, nil
}

// parseKeymap reads the KeySymMap list of an XkbGetMap reply.
func parseKeymap(m xconn.Message, activeGroup int) *keymap {
	layout := &keymap{places: make(map[uint32]place, 512), elsewhere: map[uint32]place{}}
	at := 40
	for key := range m.U8(20) {
		code, groups, width := m.U8(17)+key, int(m.U8(at+4)&0xf), int(m.U8(at+5))
		for group := range groups {
			into := layout.elsewhere
			if group == activeGroup%groups {
				into = layout.places
			}
			for level := range min(width, 4) {
				sym := m.U32(at + 8 + 4*(group*width+level))
				if known, ok := into[sym]; sym != 0 && (!ok || better(place{code, byte(level)}, known)) {
					into[sym] = place{code, byte(level)}
				}
				if sym == symEscape && level == 0 && !slices.Contains(layout.escapes, code) {
					layout.escapes = append(layout.escapes, code)
				}
			}
		}
		at += 8 + 4*int(m.U16(at+6))
	}
	return layout
}

// better prefers the keys that every keyboard has, then the lower level. Apps
// and remote viewers mishandle the rare keys that also carry ( ) and $.
func better(a, b place) bool {
	const lastCommon = 97
	if (a.code <= lastCommon) != (b.code <= lastCommon) {
		return a.code <= lastCommon
	}
	return a.level < b.level
}

// chord returns the keys to hold for a place, or nil if one is missing.
func (k *keymap) chord(p place) []byte {
	var codes []byte
	for bit, sym := range []uint32{symShift, symAltGr} {
		if p.level>>bit&1 != 0 {
			modifier, ok := k.places[sym]
			if !ok || modifier.level != 0 {
				return nil
			}
			codes = append(codes, modifier.code)
		}
	}
	return append(codes, p.code)
}

// codesForChar returns the keys that type a character, or nil.
func (k *keymap) codesForChar(char rune) []byte {
	if p, ok := k.places[keys.Sym(char)]; ok {
		return k.chord(p)
	}
	return nil
}

// codesFor returns the keys that a shortcut means by a key.
func (k *keymap) codesFor(key keys.Key) ([]byte, error) {
	for _, places := range []map[uint32]place{k.places, k.elsewhere} {
		if p, ok := places[key.Sym]; ok && (key.Char != 0 || p.level == 0) {
			if codes := k.chord(p); codes != nil {
				return codes, nil
			}
		}
	}
	if key.Evdev == keys.None {
		return nil, fault.New(fault.InvalidArgument, "The keyboard layout has no key for %q. Enter it with keyboard_type.", key.Name)
	}
	code := byte(key.Evdev + evdevOffset)
	if key.Shifted {
		return []byte{k.places[symShift].code, code}, nil
	}
	return []byte{code}, nil
}

func (d *Driver) lockCaps(locked bool) xconn.Request {
	var locks byte
	if locked {
		locks = lockMask
	}
	return xconn.NewRequest(d.xkb.Opcode, 5, coreKeyboard, lockMask, locks, make([]byte, 8))
}
