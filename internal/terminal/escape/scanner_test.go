package escape

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

// tokens writes down what it is given, with sequences in angle brackets.
type tokens struct {
	strings.Builder
	t *testing.T
}

func (k *tokens) Text(text []byte) {
	control := func(r rune) bool { return (r < ' ' || r == del) && !strings.ContainsRune("\t\n\r", r) }
	if !utf8.Valid(text) || len(text) == 0 || strings.ContainsFunc(string(text), control) {
		k.t.Errorf("%q is not plain text", text)
	}
	k.Write(text)
}

func (k *tokens) Sequence(seq *Sequence) {
	if len(seq.Raw) > maxSequence || len(seq.Params) > maxParams {
		k.t.Errorf("a sequence has %d bytes and %d numbers", len(seq.Raw), len(seq.Params))
	}
	switch seq.Kind {
	case OSC, String:
		fmt.Fprintf(k, "<string %s>", seq.Payload())
	case CSI:
		fmt.Fprintf(k, "<csi %q %v>", strings.ReplaceAll(string([]byte{seq.Private, seq.Intermediate, seq.Final}), "\x00", ""), seq.Params)
	default:
		fmt.Fprintf(k, "<%q>", seq.Raw)
	}
}

func scan(t *testing.T, data []byte, step int) string {
	var scanner Scanner
	got := &tokens{t: t}
	for ; len(data) > 0; data = data[min(step, len(data)):] {
		scanner.Scan(data[:min(step, len(data))], got)
	}
	scanner.End(got)
	return got.String()
}

var examples = map[string]string{
	"plain\ttext 中文\r\n":      "plain\ttext 中文\r\n",
	"\x1b[1;38:5:9mred\x1b[m": `<csi "m" [{1 false} {38 false} {5 true} {9 true}]>red<csi "m" []>`,
	"\x1b[?2004$p\x1b[;5H":    `<csi "?$p" [{2004 false}]><csi "H" [{0 false} {5 false}]>`,
	"\x1b(0q\x1b7\b":          `<"\x1b(0">q<"\x1b7"><"\b">`,
	// 0x9c is both part of this character and the eight-bit terminator.
	"\x1b]0;在\aa\x1bPq\x1b\\b":   "<string 0;在>a<string q>b",
	"\x1b]0;open\x1b]133;D\a":    "<string 133;D>",
	"\x1b]stray\nkept":           "\nkept",
	"\x1b[12\nkept\x1b中":         "\nkept中",
	"a\xffb\xe4\xb8c\xf0\x9f":    "a\ufffdb\ufffdc\ufffd",
	"\x1b[99999999999999999999A": `<csi "A" [{65535 false}]>`,
}

func TestTokens(t *testing.T) {
	for input, want := range examples {
		if got := scan(t, []byte(input), len(input)); got != want {
			t.Errorf("%q gave %s, not %s", input, got, want)
		}
	}
	if got := scan(t, []byte("a\x1b]52;"+strings.Repeat("x", 1<<20)+"\ab"), 4096); got != "ab" {
		t.Errorf("an oversize sequence gave %.80q", got)
	}
}

func TestEveryByteInEveryPlaceOfAWord(t *testing.T) {
	for b := range 256 {
		for at := range 8 {
			data := []byte("a\n~ \t\rbc long enough")
			data[at] = byte(b)
			if whole, pieces := scan(t, data, len(data)), scan(t, data, 1); whole != pieces {
				t.Errorf("at once: %q\nin pieces: %q", whole, pieces)
			}
		}
	}
}

func FuzzTokensDoNotDependOnWrites(f *testing.F) {
	for input := range examples {
		f.Add([]byte(input), uint8(0))
	}
	f.Fuzz(func(t *testing.T, data []byte, step uint8) {
		if whole, pieces := scan(t, data, len(data)), scan(t, data, int(step)+1); whole != pieces {
			t.Fatalf("at once: %q\nin pieces: %q", whole, pieces)
		}
	})
}
