package screen

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/deskrig/deskrig/internal/terminal/escape"
)

func show(s *Screen, output string) *Screen {
	new(escape.Scanner).Scan([]byte(output), s)
	return s
}

// examples are for a screen of 10 columns and 3 rows.
var examples = map[string]string{
	"0123456789\r\nb":                      "0123456789\nb\n",
	"0123456789ab":                         "0123456789\nab\n",
	"012345678中":                           "012345678\n中\n",
	"中文\r\x1b[Cx":                          " x文\n",
	"e\u0301\tx":                           "e\u0301       x\n",
	"1\r\n2\r\n3\r\n4":                     "2\n3\n4\n",
	"1\r\n2\r\n3\x1b[1;2r\x1b[2H\nx":       "2\nx\n3\n",
	"1\r\n2\x1b[H\x1bM0":                   "0\n1\n2\n",
	"abcdef\x1b[3G\x1b[2P\x1b[@":           "ab ef\n",
	"abcdef\x1b[3G\x1b[1K\x1b[5G\x1b[X":    "   d f\n",
	"a\r\nb\r\nc\x1b[2H\x1b[M\x1b[H\x1b[L": "\na\nc\n",
	"under\x1b[?1049hover":                 "     over\n",
	"under\x1b[?1049hover\x1b[?1049l!":     "under!\n",
	"\x1b(0lqk\x1b(Bq\x1b[2b":              "┌─┐qqq\n",
	"\x1b[?7l0123456789abc":                "012345678c\n",
	"\x1b[1;9999r\x1b[9999;9999Hx":         "\n\n         x\n",
}

func TestOutput(t *testing.T) {
	for output, want := range examples {
		if got := show(New(10, 3), output).String(); got != want {
			t.Errorf("%q shows %q, not %q", output, got, want)
		}
	}
}

func TestReplayRestoresColoursModesAndScrollback(t *testing.T) {
	s := show(New(10, 2), "gone\r\n\x1b[1;31ma\x1b[0;48;2;1;2;3mb\x1b[m\r\n$ \x1b[?1;2004h\x1b[?1049h\x1b[H\x1b[38:5:200mvim")
	replay := string(s.Replay(ShortScrollback))
	for _, part := range []string{"gone\r\n", "\x1b[0;1;31ma\x1b[0;48;2;1;2;3mb", "\x1b[0;38;5;200mvim", "\x1b[?1h", "\x1b[?2004h"} {
		if !strings.Contains(replay, part) {
			t.Errorf("%q lacks %q", replay, part)
		}
	}
	if got := show(New(10, 2), replay+"\x1b[?1049lx").String(); got != "ab\n$ x\n" {
		t.Errorf("under the alternate screen is %q", got)
	}
}

func TestScrollbackIsBounded(t *testing.T) {
	n := len(show(New(80, 24), strings.Repeat("some line\r\n", 100_000)).Replay(LongScrollback))
	if n < ShortScrollback || n > 2*ShortScrollback+4096 {
		t.Fatalf("the replay has %d bytes", n)
	}
}

func TestReplayOfShortRowsIsBoundedByTheirCount(t *testing.T) {
	rows := strings.Count(string(show(New(80, 24), strings.Repeat("y\r\n", 20_000)).Replay(LongScrollback)), "\n")
	if rows != maxReplayed+23 {
		t.Fatalf("the replay has %d rows", rows)
	}
}

func FuzzReplayShowsTheSame(f *testing.F) {
	for output := range examples {
		f.Add(output, output, uint8(5), uint8(1))
	}
	f.Fuzz(func(t *testing.T, before, after string, width, height uint8) {
		cols, rows := int(width%20)+2, int(height%6)+1
		s := show(New(10, 3), before)
		s.Resize(cols, rows)
		want := show(s, after).String()
		if got := show(New(cols, rows), string(s.Replay(ShortScrollback))).String(); got != want || !utf8.ValidString(want) {
			t.Fatalf("the screen is %q, and its replay %q", want, got)
		}
	})
}

func FuzzFloodShowsAsItsBytesDo(f *testing.F) {
	f.Add("a\r\nb\r\n\r\n12345678\r\nc \r\n", "d\r\n\x1b[3b", uint8(2))
	f.Add("1\r\n2\r\n", "123456789\r\n中\r\n\x1b[31m", uint8(0))
	f.Fuzz(func(t *testing.T, lines, between string, rows uint8) {
		output := []byte(strings.Repeat(strings.Repeat(lines, 5)+between, 2))
		whole, pieces := New(8, 1+int(rows%5)), New(8, 1+int(rows%5))
		whole.Scrollback, pieces.Scrollback = 1<<30, 1<<30
		var scanner escape.Scanner
		new(escape.Scanner).Scan(output, whole)
		for i := range output {
			scanner.Scan(output[i:i+1], pieces)
		}
		if a, b := whole.Replay(1<<30), pieces.Replay(1<<30); string(a) != string(b) {
			t.Fatalf("at once: %q\nin pieces: %q", a, b)
		}
	})
}

func TestALineOutlastsANarrowScreenAndReplaysWhole(t *testing.T) {
	line := strings.Repeat("0123456789", 9) + "中文"
	s := show(New(120, 4), line+"\r\n$ ")
	s.Resize(7, 3)
	if replay := string(s.Replay(ShortScrollback)); !strings.HasPrefix(replay, line+"\r\n$ ") {
		t.Errorf("the narrow screen replays as %q", replay)
	}
	s.Resize(120, 4)
	if got := s.String(); got != line+"\n$\n" {
		t.Errorf("the screen is %q", got)
	}
}

func TestALineThatNeverEndsLeavesScrollback(t *testing.T) {
	n := len(show(New(80, 24), strings.Repeat("x", 1<<20)).Replay(LongScrollback))
	if n < ShortScrollback/2 || n > 2*ShortScrollback+4096 {
		t.Fatalf("the replay has %d bytes", n)
	}
}

func TestRowsBelowTheCursorOutlastANarrowScreen(t *testing.T) {
	s := show(New(10, 4), "1\r\n2\r\n> \r\nstatus bar\x1b[A\x1b[3G")
	s.Resize(6, 4)
	if x, y := s.Cursor(); s.String() != "2\n>\nstatus\n bar\n" || x != 2 || y != 1 {
		t.Fatalf("the screen is %q, with the cursor at %d, %d", s.String(), x, y)
	}
}
