package linediff

import (
	"bytes"
	"strings"
	"testing"
)

func TestMerge(t *testing.T) {
	for _, each := range []struct {
		base, wanted, current, merged string
		clean                         bool
	}{
		{"a B c d ", "a b c d ", "a B c D ", "a b c D ", true},
		{"a B c ", "a b c ", "a B C ", "a b C ", true},
		{"a B c ", "a b c ", "a b c ", "a b c ", true},
		{"a new c ", "a c ", "first a new c last ", "first a c last ", true},
		{"a B c d ", "a b c d ", "a X c D ", "a b c D ", false},
		{"a c ", "a b c ", "a x c ", "a b c ", false},
		{"a B ", "a b", "a B c ", "a b", false},
	} {
		text := func(words string) []byte { return []byte(strings.ReplaceAll(words, " ", "\n")) }
		merged, clean := Merge(text(each.base), text(each.wanted), text(each.current))
		if !bytes.Equal(merged, text(each.merged)) || clean != each.clean {
			t.Errorf("%+v gave %q, %v", each, merged, clean)
		}
	}
}

func FuzzMerge(f *testing.F) {
	f.Add([]byte("a\nB\nc\nd\n"), []byte("a\nb\nc\nd"), []byte("a\r\nB\nc\nD\n"))
	f.Fuzz(func(t *testing.T, base, wanted, current []byte) {
		if got := Apply(Split(base), Edits(Split(base), Split(wanted))); !bytes.Equal(got, wanted) {
			t.Fatalf("the edits give %q", got)
		}
		if got, clean := Merge(base, wanted, base); !clean || !bytes.Equal(got, wanted) {
			t.Fatalf("with no later work: %q, %v", got, clean)
		}
		if got, clean := Merge(base, base, current); !clean || !bytes.Equal(got, current) {
			t.Fatalf("with nothing to take back: %q, %v", got, clean)
		}
		merged, clean := Merge(base, wanted, current)
		for _, later := range Edits(Split(base), Split(current)) {
			if clean && !bytes.Contains(merged, bytes.Join(later.Lines, nil)) {
				t.Fatalf("a clean merge lost %q: %q", later.Lines, merged)
			}
		}
	})
}
