package screen

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// The rows kept for viewers are stored as they will be sent. A screen keeps at
// least one of these amounts, and at most twice that.
const (
	ShortScrollback = 48 << 10
	LongScrollback  = 1 << 20
)

// maxReplayed is as many past rows as a viewer's terminal is likely to keep.
const maxReplayed = 10_000

// String returns the rows as plain text, without trailing blanks.
func (s *Screen) String() string {
	var out strings.Builder
	for y := range s.rows {
		out.WriteString(s.Line(y))
		out.WriteByte('\n')
	}
	if text := strings.TrimRight(out.String(), "\n"); text != "" {
		return text + "\n"
	}
	return ""
}

// Masked is String with mask applied, also to text that wraps between rows.
func (s *Screen) Masked(mask func(string) string) string {
	var unwrapped strings.Builder
	for y := range s.rows {
		unwrapped.WriteString(s.Line(y))
		if !s.rows[y].wrapped {
			unwrapped.WriteByte('\n')
		}
	}
	if masked := mask(unwrapped.String()); masked != unwrapped.String() {
		return strings.TrimRight(masked, "\n") + "\n"
	}
	return s.String()
}

// Line returns one row as plain text, without trailing blanks.
func (s *Screen) Line(y int) string {
	var out []byte
	for _, c := range s.rows[y].cells {
		out = s.appendChar(out, c.char)
	}
	return string(bytes.TrimRight(out, " "))
}

// Replay returns the output that brings a fresh terminal of the same size to
// this state, with up to this much scrollback above it.
func (s *Screen) Replay(scrollback int) []byte {
	past := s.lastRows(scrollback)
	for excess := bytes.Count(past, []byte{'\n'}) - maxReplayed; excess > 0; excess-- {
		_, past, _ = bytes.Cut(past, []byte{'\n'})
	}
	out := slices.Clone(past)
	if s.Alternate() {
		out = s.appendRows(out, s.primary, s.savedPrimary)
		out = append(out, "\x1b[?1049h\x1b[H"...)
	}
	out = s.appendRows(out, s.rows, s.cursor)
	defaults := defaultModes()
	for _, mode := range slices.Sorted(maps.Keys(s.modes)) {
		if on := s.modes[mode]; on != defaults[mode] && mode != modeOrigin {
			out = fmt.Appendf(out, "\x1b[?%d%c", mode, map[bool]byte{true: 'h', false: 'l'}[on])
		}
	}
	if s.top != 0 || s.bottom != s.height-1 {
		out = fmt.Appendf(out, "\x1b7\x1b[%d;%dr\x1b8", s.top+1, s.bottom+1)
	}
	if s.keypad {
		out = append(out, "\x1b="...)
	}
	return s.pen.appendSGR(out)
}

// appendRows moves the cursor by relative steps, so that the result is also
// right in a terminal of another height.
func (s *Screen) appendRows(out []byte, rows []row, at cursor) []byte {
	last := len(rows) - 1
	for last > at.y && len(rows[last].cells) == 0 && len(s.scrollback) == 0 {
		last--
	}
	for y := range last + 1 {
		if y > 0 {
			out = append(out, '\r', '\n')
		}
		out = s.appendCells(out, rows[y].cells)
	}
	if last > at.y {
		out = fmt.Appendf(out, "\x1b[%dA", last-at.y)
	}
	return fmt.Appendf(out, "\x1b[%dG", at.x+1)
}

func (s *Screen) lastRows(size int) []byte {
	if len(s.scrollback) <= size {
		return s.scrollback
	}
	_, rows, _ := bytes.Cut(s.scrollback[len(s.scrollback)-size:], []byte{'\n'})
	return rows
}

func (s *Screen) trimScrollback() {
	if len(s.scrollback) > 2*s.Scrollback {
		s.scrollback = append(s.scrollback[:0], s.lastRows(s.Scrollback)...)
	}
}

func (s *Screen) remember(r *row) {
	s.scrollback = append(s.appendCells(s.scrollback, r.cells), '\r', '\n')
	s.trimScrollback()
}

func (s *Screen) appendCells(out []byte, cells []cell) []byte {
	var pen style
	for _, c := range cells {
		if c.style != pen {
			pen = c.style
			out = pen.appendSGR(out)
		}
		if c.char > 0 && c.char < utf8.RuneSelf {
			out = append(out, byte(c.char))
		} else {
			out = s.appendChar(out, c.char)
		}
	}
	if pen != (style{}) {
		out = append(out, "\x1b[m"...)
	}
	return out
}

func (s *Screen) appendChar(out []byte, char rune) []byte {
	switch {
	case char == covered:
		return out
	case char < 0:
		return append(out, s.clusters[^char]...)
	}
	return utf8.AppendRune(out, char)
}
