package screen

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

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
		if y == s.height-1 || !s.rows[y+1].continued {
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
// this state, with up to this much scrollback above it. Wrapped rows come as
// one line, which that terminal wraps by itself.
func (s *Screen) Replay(size int) []byte {
	past := s.scrollback
	past.text = slices.Clone(lastLines(lastBytes(past.text, size), maxReplayed))
	var out []byte
	if s.Alternate() {
		out = s.replayRows(past, s.primary, s.savedPrimary)
		out = append(out, "\x1b[?1049h\x1b[H"...)
		past = scrollback{}
	}
	out = append(out, s.replayRows(past, s.rows, s.cursor)...)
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

// replayRows moves the cursor by relative steps, so that the result is also
// right in a terminal of another height.
func (s *Screen) replayRows(past scrollback, rows []row, at cursor) []byte {
	last := len(rows) - 1
	for last > at.y && len(rows[last].cells) == 0 && len(s.scrollback.text) == 0 {
		last--
	}
	for y := range last + 1 {
		s.addRow(&past, &rows[y])
	}
	out := bytes.TrimSuffix(past.text, []byte(lineEnd))
	if last > at.y {
		out = fmt.Appendf(out, "\x1b[%dA", last-at.y)
	}
	cells := rows[at.y].written()
	switch {
	case last == at.y && at.x > 0 && at.x == len(cells):
		return out
	case at.x == s.cols && len(cells) == s.cols:
		// Only writing the last column leaves a wrap pending.
		from := s.cols - 1
		if cells[from].char == covered {
			from--
		}
		out = fmt.Appendf(out, "\x1b[%dG", from+1)
		return s.appendCells(out, cells[from:])
	}
	return fmt.Appendf(out, "\x1b[%dG", at.x+1)
}

func (s *Screen) appendCells(out []byte, cells []cell) []byte {
	var pen style
	for _, c := range cells {
		if c.style != pen {
			pen = c.style
			out = pen.appendSGR(out)
		}
		if c.char >= ' ' && c.char < utf8.RuneSelf {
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
	case char == erased:
		return append(out, ' ')
	case char < 0:
		return append(out, s.clusters[^char]...)
	}
	return utf8.AppendRune(out, char)
}
