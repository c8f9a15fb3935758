package keys

import (
	"strings"
	"testing"

	"github.com/deskrig/deskrig/internal/base/fault"
)

func TestChordsAsPeopleWriteThem(t *testing.T) {
	for written, want := range map[string]string{
		"Ctrl+Shift+T": "ctrl shift t", "c+control": "ctrl c", "ctrl++": "ctrl +", "+": "+", "Cmd + plus": "super +",
		"Page_Down": "pagedown", "ArrowUp": "up", "F12": "f12", " ": "space", "A": "A", "ctrl+-": "ctrl -", "Alt_L+Return": "alt enter",
	} {
		chord, err := Chord(written)
		var names []string
		for _, key := range chord {
			names = append(names, key.Name)
		}
		if got := strings.Join(names, " "); got != want || err != nil {
			t.Errorf("%q is %q, %v; want %q", written, got, err, want)
		}
	}
	for _, written := range []string{"", "ctrl+", "f21", "f0", "hello", "\x00", "a+b+c+d+e+f+g+h+i"} {
		if _, err := Chord(written); !fault.Is(err, fault.InvalidArgument) {
			t.Errorf("%q gives %v", written, err)
		}
	}
}

func TestEveryASCIICharacterHasItsOwnKey(t *testing.T) {
	type place struct {
		system  int
		code    uint16
		shifted bool
	}
	seen := map[place]rune{}
	for char := ' '; char <= '~'; char++ {
		key := ForChar(char)
		for system, code := range []uint16{key.Evdev, key.Mac, key.Windows} {
			at := place{system, code, key.Shifted}
			if other, taken := seen[at]; taken || code == None {
				t.Errorf("%q has the place %v, as %q does", char, at, other)
			}
			seen[at] = char
		}
	}
}

func FuzzChord(f *testing.F) {
	f.Add("ctrl++")
	f.Fuzz(func(t *testing.T, written string) {
		if chord, err := Chord(written); (err == nil) == (len(chord) == 0) || len(chord) > maxChord {
			t.Errorf("%q gives %v, %v", written, chord, err)
		}
	})
}
