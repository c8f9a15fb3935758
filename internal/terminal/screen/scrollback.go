package screen

import "bytes"

// A screen keeps at least one of these amounts of scrollback, and at most twice that.
const (
	ShortScrollback = 48 << 10
	LongScrollback  = 1 << 20
)

// maxReplayed is as many past lines as a viewer's terminal is likely to keep.
const maxReplayed = 10_000

const lineEnd = "\r\n"

// scrollback is past rows as they will be sent to viewers. The rows of a wrapped
// line are stored as that one line, so it fits any width.
type scrollback struct {
	// text is whole lines, each with its lineEnd.
	text []byte

	// lineSize is the last line's bytes, and width the columns of its last row.
	lineSize, width int

	// painted is how many bytes before the last lineEnd only colour the rest of that row.
	painted int
}

func (s *Screen) remember(r *row) {
	s.addRow(&s.scrollback, r)
	s.scrollback.trim(s.Scrollback)
}

func (s *Screen) addRow(to *scrollback, r *row) {
	cells := r.written()
	// Only whole lines are dropped, so one that never ends must be broken.
	joins := r.continued && len(to.text) > 0 && to.lineSize < s.Scrollback/2
	if joins {
		to.text = to.text[:len(to.text)-len(lineEnd)-to.painted]
	} else {
		to.lineSize = 0
	}
	start := len(to.text)
	if joins {
		to.text = append(to.text, bytes.Repeat([]byte{' '}, r.gapAfter(to.width, s.cols))...)
		if len(cells) == 0 {
			cells = []cell{{char: ' '}} // it takes a character to wrap
		}
	}
	to.text = s.appendCells(to.text, cells)
	to.lineSize += len(to.text) - start
	to.width = len(cells)

	end := len(to.text)
	if len(r.cells) > len(cells) && r.cells[len(r.cells)-1].style != (style{}) {
		to.text = r.cells[len(r.cells)-1].style.appendSGR(to.text)
		to.text = append(to.text, "\x1b[K\x1b[m"...)
	}
	to.painted = len(to.text) - end
	to.text = append(to.text, lineEnd...)
}

// addLines adds whole lines of ASCII, none wider than the screen.
func (b *scrollback) addLines(lines []byte) {
	b.text = append(b.text, lines...)
	b.lineSize = len(lastLines(lines, 1)) - len(lineEnd)
	b.width = b.lineSize
	b.painted = 0
}

func (b *scrollback) trim(size int) {
	if len(b.text) > 2*size {
		b.text = append(b.text[:0], lastBytes(b.text, size)...)
	}
}

// lastBytes returns the whole lines in the last size bytes.
func lastBytes(lines []byte, size int) []byte {
	if len(lines) <= size {
		return lines
	}
	_, whole, _ := bytes.Cut(lines[len(lines)-size:], []byte{'\n'})
	return whole
}

func lastLines(lines []byte, count int) []byte {
	start := len(lines)
	for ; count > 0 && start > 0; count-- {
		start = bytes.LastIndexByte(lines[:start-1], '\n') + 1
	}
	return lines[start:]
}
