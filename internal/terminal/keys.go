package terminal

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// Modifiers, as the bits that xterm adds to 1 in a key's sequence.
const (
	shift = 1 << iota
	alt
	ctrl
)

// Key is one key press.
type Key struct {
	// text is what a plain key sends. A special one sends CSI, number and final.
	text      string
	number    int
	final     byte
	modifiers int
}

type namedKey struct {
	name string
	key  Key
}

// namedKeys follows "XTerm Control Sequences", PC-style function keys.
func namedKeys() []namedKey {
	letter := func(final byte) Key { return Key{number: 1, final: final} }
	tilde := func(number int) Key { return Key{number: number, final: '~'} }
	return []namedKey{
		{"enter", Key{text: "\r"}}, {"return", Key{text: "\r"}}, {"tab", Key{text: "\t"}}, {"space", Key{text: " "}},
		{"escape", Key{text: "\x1b"}}, {"esc", Key{text: "\x1b"}}, {"backspace", Key{text: "\x7f"}},
		{"up", letter('A')}, {"down", letter('B')}, {"right", letter('C')}, {"left", letter('D')},
		{"home", letter('H')}, {"end", letter('F')},
		{"insert", tilde(2)}, {"delete", tilde(3)}, {"pageup", tilde(5)}, {"pagedown", tilde(6)},
		{"f1", letter('P')}, {"f2", letter('Q')}, {"f3", letter('R')}, {"f4", letter('S')}, {"f5", tilde(15)}, {"f6", tilde(17)},
		{"f7", tilde(18)}, {"f8", tilde(19)}, {"f9", tilde(20)}, {"f10", tilde(21)}, {"f11", tilde(23)}, {"f12", tilde(24)},
	}
}

// ParseKey reads a name such as "enter", "q", "ctrl+d" or "shift+tab".
func ParseKey(name string) (Key, error) {
	base, modifiers := cutModifiers(name)
	key := Key{text: base}
	if utf8.RuneCountInString(base) != 1 {
		keys := namedKeys()
		plain := strings.NewReplacer("_", "", "-", "", " ", "", "arrow", "").Replace(strings.ToLower(base))
		i := slices.IndexFunc(keys, func(k namedKey) bool { return k.name == plain })
		if i < 0 {
			names := make([]string, len(keys))
			for i, k := range keys {
				names[i] = k.name
			}
			return Key{}, fault.New(fault.InvalidArgument,
				"There is no key %.40q. %s A key can also be one character, with ctrl+, alt+ or shift+; longer text goes in text.",
				name, fault.Suggest(base, names))
		}
		key = keys[i].key
	}
	key.modifiers = modifiers
	if key.final != 0 {
		return key, nil
	}
	if modifiers&shift != 0 {
		key.text = strings.ReplaceAll(strings.ToUpper(key.text), "\t", "\x1b[Z")
	}
	if modifiers&ctrl != 0 {
		char := strings.ToUpper(key.text)[0]
		if len(key.text) != 1 || (char != ' ' && (char < '@' || char > '_')) {
			return Key{}, fault.New(fault.InvalidArgument,
				"A terminal cannot send %.40q. Ctrl goes with a letter, space, one of @[\\]^_, or a key such as an arrow.", name)
		}
		key.text = string(char & 0x1f)
	}
	if modifiers&alt != 0 {
		key.text = "\x1b" + key.text
	}
	return key, nil
}

func cutModifiers(name string) (base string, modifiers int) {
	for {
		end := strings.IndexAny(name, "+-")
		if end <= 0 || end == len(name)-1 {
			return name, modifiers
		}
		switch strings.ToLower(name[:end]) {
		case "ctrl", "control", "c":
			modifiers |= ctrl
		case "alt", "meta", "option", "m":
			modifiers |= alt
		case "shift":
			modifiers |= shift
		default:
			return name, modifiers
		}
		name = name[end+1:]
	}
}

func (k Key) bytes(applicationKeys bool) string {
	switch {
	case k.final == 0:
		return k.text
	case k.modifiers != 0:
		return fmt.Sprintf("\x1b[%d;%d%c", k.number, 1+k.modifiers, k.final)
	case k.final == '~':
		return fmt.Sprintf("\x1b[%d~", k.number)
	case applicationKeys || k.final >= 'P':
		return "\x1bO" + string(k.final)
	}
	return "\x1b[" + string(k.final)
}
