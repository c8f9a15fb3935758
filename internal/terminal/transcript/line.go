package transcript

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
)

const (
	// covered fills the second column of a wide character.
	covered rune = -1

	// Past these, a combining mark takes a column of its own.
	maxClusters = 256
	maxCluster  = 32
)

// line is text that the cursor may still change. While text is only added at
// its end, it stays a plain run of bytes.
type line struct {
	plain []byte

	// cells has one entry a column once the cursor has moved: a character,
	// covered, or else covered-1-i for clusters[i], which has combining marks.
	cells    []rune
	clusters []string
	inCells  bool
	col      int

	// wrote says that the cursor got to its column by writing, not by a move.
	wrote bool

	// published is the start of the line that is already in the log.
	published []byte

	// placeholder stands for a line that the cursor went back to after it had been read.
	placeholder bool
}

func (l *line) reset() {
	*l = line{plain: l.plain[:0], cells: l.cells[:0]}
}

func (l *line) empty() bool { return len(l.plain)+len(l.cells)+len(l.published) == 0 }

// edit turns the line into columns.
func (l *line) edit() *line {
	if !l.inCells {
		l.inCells = true
		l.write(l.plain)
		l.plain = l.plain[:0]
	}
	return l
}

func (l *line) write(text []byte) {
	l.wrote = true
	if !l.inCells {
		l.plain = append(l.plain, text...)
		return
	}
	for len(text) > 0 {
		ascii := 0
		for ascii < len(text) && text[ascii] < utf8.RuneSelf {
			ascii++
		}
		if ascii > 0 {
			l.blank(l.col, l.col+ascii)
			for i, b := range text[:ascii] {
				l.cells[l.col+i] = rune(b)
			}
			l.col += ascii
			text = text[ascii:]
			continue
		}
		char, size := utf8.DecodeRune(text)
		text = text[size:]
		width := displaywidth.Rune(char)
		if width == 0 && l.combine(char) {
			continue
		}
		width = max(width, 1)
		l.blank(l.col, l.col+width)
		l.cells[l.col+width-1] = covered
		l.cells[l.col] = char
		l.col += width
	}
}

// combine adds a mark to the character before the cursor, if there is room.
func (l *line) combine(mark rune) bool {
	at := l.col - 1
	if at < 0 || at >= len(l.cells) {
		return false
	}
	if l.cells[at] == covered && at > 0 {
		at--
	}
	cluster := string(utf8.AppendRune(l.appendCell(nil, l.cells[at]), mark))
	index := slices.Index(l.clusters, cluster)
	if index < 0 {
		index = len(l.clusters)
		if index == maxClusters || len(cluster) > maxCluster {
			return false
		}
		l.clusters = append(l.clusters, cluster)
	}
	l.cells[at] = covered - 1 - rune(index)
	return true
}

// blank fills columns with spaces, and with them any wide character they cut.
func (l *line) blank(from, to int) {
	if grow := to - len(l.cells); grow > 0 {
		from = min(from, len(l.cells))
		l.cells = append(l.cells, make([]rune, grow)...)
	}
	if from > 0 && from < to && l.cells[from] == covered {
		from--
	}
	if to < len(l.cells) && l.cells[to] == covered {
		to++
	}
	cells := l.cells[from:to]
	for i := range cells {
		cells[i] = ' '
	}
}

func (l *line) moveTo(col int) {
	l.col = min(max(col, 0), maxLine)
	l.wrote = false
}

// eraseChars blanks columns from the cursor on, without making the line longer.
func (l *line) eraseChars(count int) {
	if l.col+count >= len(l.cells) {
		l.eraseToEnd()
	} else {
		l.blank(l.col, l.col+count)
	}
}

func (l *line) eraseToEnd() { l.cells = l.cells[:min(l.col, len(l.cells))] }

func (l *line) delete(count int) {
	if l.col < len(l.cells) {
		l.cells = slices.Delete(l.cells, l.col, min(l.col+count, len(l.cells)))
	}
}

func (l *line) insert(count int) {
	if l.col < len(l.cells) && len(l.cells)+count <= maxLine {
		l.cells = slices.Insert(l.cells, l.col, slices.Repeat([]rune{' '}, count)...)
	}
}

// text leaves out spaces past the cursor: they are how programs wipe a line. It
// is valid until the line changes.
func (l *line) text() []byte {
	if !l.inCells {
		return l.plain
	}
	end := len(l.cells)
	for end > l.col && l.cells[end-1] == ' ' {
		end--
	}
	l.plain = l.plain[:0]
	for _, cell := range l.cells[:end] {
		l.plain = l.appendCell(l.plain, cell)
	}
	text := l.plain
	l.plain = l.plain[:0]
	return text
}

func (l *line) appendCell(out []byte, cell rune) []byte {
	switch {
	case cell == covered:
		return out
	case cell < covered:
		return append(out, l.clusters[covered-1-cell]...)
	}
	return utf8.AppendRune(out, cell)
}

// appendNew adds what the log lacks of text, which is the line as it is now.
// The log cannot change, so a line that differs from it starts afresh.
func (l *line) appendNew(out, text []byte) []byte {
	if rest, extends := bytes.CutPrefix(text, l.published); extends {
		return append(out, rest...)
	}
	if len(bytes.TrimSpace(text)) == 0 || bytes.Equal(text, bytes.TrimRight(l.published, " ")) {
		return out
	}
	return append(append(out, '\n'), text...)
}
