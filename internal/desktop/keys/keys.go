// Package keys turns the names that people and models give keys into the
// codes of each system. It presses nothing.
package keys

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// Key is a named key, or the key that makes a character.
type Key struct {
	Name string

	// Char is the character, for a key whose place depends on the layout. The
	// codes below then give its place on a US keyboard, where Shifted says that
	// it takes Shift.
	Char    rune
	Shifted bool

	// Sym is the X keysym, Evdev the Linux input code, Mac and Windows the
	// virtual key codes. None marks a key that a system lacks.
	Sym                 uint32
	Evdev, Mac, Windows uint16
}

// None is the code of a key that a system does not have.
const None = 0xffff

// Modifier reports whether the key is held while others are pressed.
func (k Key) Modifier() bool {
	return k.Name == "ctrl" || k.Name == "shift" || k.Name == "alt" || k.Name == "super"
}

// Named returns a key whose name is known to be right.
func Named(name string) Key {
	key, err := Parse(name)
	if err != nil {
		panic(err)
	}
	return key
}

// Parse finds a key by its name, in any letter case, or by its character.
func Parse(name string) (Key, error) {
	if char, size := utf8.DecodeRuneInString(name); size == len(name) && size > 0 && unicode.IsGraphic(char) && char != ' ' {
		return ForChar(char), nil
	}
	plain := strings.NewReplacer("_", "", "-", "", " ", "").Replace(strings.ToLower(name))
	if strings.HasSuffix(name, "_L") { // as X names the left modifiers
		plain = plain[:len(plain)-1]
	} else if name == " " {
		plain = "space"
	}
	var known []string
	for _, row := range &named {
		names := strings.Fields(row.names)
		if slices.Contains(names, plain) {
			return Key{Name: names[0], Sym: row.sym, Evdev: row.evdev, Mac: row.mac, Windows: row.windows}, nil
		}
		known = append(known, names[0])
	}
	if i := slices.Index(punctuationNames[:], plain); i >= 0 {
		return ForChar(rune(punctuation[i])), nil
	}
	if number, ok := strings.CutPrefix(plain, "f"); ok {
		if n, err := strconv.Atoi(number); err == nil && n >= 1 && n <= len(functionKeys) {
			codes := functionKeys[n-1]
			return Key{Name: plain, Sym: 0xffbd + uint32(n), Evdev: codes.evdev, Mac: codes.mac, Windows: 0x6f + uint16(n)}, nil
		}
	}
	return Key{}, fault.New(fault.InvalidArgument,
		"There is no key %.40q. %s A single character and f1 to f20 are keys too; for text, use keyboard_type.",
		name, fault.Suggest(plain, known))
}

// ForChar returns the key that makes a character.
func ForChar(char rune) Key {
	key := Key{Name: string(char), Char: char, Sym: Sym(char), Evdev: None, Mac: None, Windows: None}
	place := strings.IndexRune(unshifted, char)
	if place < 0 {
		place = strings.IndexRune(shifted, char)
		key.Shifted = place >= 0
	}
	if place >= 0 {
		key.Evdev, key.Mac, key.Windows = uint16(evdevPlaces[place]), uint16(macPlaces[place]), uint16(windowsPlaces[place])
	}
	return key
}

// Sym returns the X keysym of a printable character.
func Sym(char rune) uint32 {
	if char <= 0xff {
		return uint32(char)
	}
	return 0x01000000 + uint32(char)
}

// maxChord is more keys than any shortcut has.
const maxChord = 8

// Chord reads keys that are pressed together, given one by one or joined by
// "+". Modifiers come first in the result.
func Chord(names ...string) ([]Key, error) {
	var modifiers, others []Key
	for _, joined := range names {
		for more := true; more; {
			// The search starts at the second byte, since "+" is itself a key.
			name, end := joined, strings.IndexByte(joined[min(1, len(joined)):], '+')+1
			if more = end > 0; more {
				name, joined = joined[:end], joined[end+1:]
			}
			if name != " " {
				name = strings.TrimSpace(name)
			}
			key, err := Parse(name)
			switch {
			case err != nil:
				return nil, err
			case len(modifiers)+len(others) == maxChord:
				return nil, fault.New(fault.InvalidArgument, "At most %d keys can be held together. For text, use keyboard_type.", maxChord)
			case key.Modifier():
				modifiers = append(modifiers, key)
			default:
				others = append(others, key)
			}
		}
	}
	if len(modifiers)+len(others) == 0 {
		return nil, fault.New(fault.InvalidArgument, "No key is named. Give keys such as [\"ctrl\",\"s\"].")
	}
	for i, key := range others {
		// Menus write Ctrl+S for a shortcut without Shift.
		if len(modifiers) > 0 && unicode.IsUpper(key.Char) {
			others[i] = ForChar(unicode.ToLower(key.Char))
		}
	}
	return append(modifiers, others...), nil
}
