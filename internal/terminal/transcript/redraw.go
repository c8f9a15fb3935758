package transcript

import (
	"bytes"
	"slices"

	"github.com/deskrig/deskrig/internal/terminal/escape"
)

// maxRows is how far up the cursor can go to redraw, and maxRedrawn the
// longest line that it can go back into.
const (
	maxRows    = 256
	maxRedrawn = 4 << 10
)

// Sequence carries out what edits text, and drops the rest.
func (t *Transcript) Sequence(seq *escape.Sequence) {
	switch {
	case seq.Plain():
		t.edit(seq)
	case seq.Kind == escape.Control && seq.Final == '\b':
		t.cursor().moveTo(t.current.col - 1)
	case seq.Kind == escape.Control && (seq.Final == '\f' || seq.Final == '\v' || seq.Final == 0):
		t.write(seq.Raw)
	case seq.Kind == escape.Esc && seq.Intermediate == 0 && seq.Final == '7':
		t.savedCol = t.cursor().col
	case seq.Kind == escape.Esc && seq.Intermediate == 0 && seq.Final == '8':
		t.cursor().moveTo(t.savedCol)
	case seq.Kind == escape.Esc && seq.Intermediate == 0 && seq.Final == 'M':
		t.up(1)
	}
}

func (t *Transcript) edit(seq *escape.Sequence) {
	n := seq.Count(0)
	switch seq.Final {
	case 'A', 'F':
		t.up(n)
		t.pendingReturn = seq.Final == 'F'
	case 'B', 'E':
		t.down(n)
		t.pendingReturn = seq.Final == 'E'
	case 'C':
		t.cursor().moveTo(t.current.col + min(n, t.cols))
	case 'D':
		t.cursor().moveTo(t.current.col - n)
	case 'G':
		t.cursor().moveTo(min(n, t.cols) - 1)
	case 'H', 'f':
		// Rows are not known here, so text placed anywhere starts a new line.
		if !t.current.empty() {
			t.newline()
		}
	case 'J':
		t.below = nil
		t.erase(0)
	case 'K':
		t.erase(seq.Param(0))
	case 'X':
		t.cursor().eraseChars(n)
	case 'P':
		t.cursor().delete(n)
	case '@':
		t.cursor().insert(n)
	case 's':
		t.savedCol = t.cursor().col
	case 'u':
		t.cursor().moveTo(t.savedCol)
	}
}

func (t *Transcript) erase(part int) {
	if part == 0 && !t.pendingReturn && !t.current.inCells {
		return
	}
	switch l := t.cursor(); part {
	case 0:
		l.eraseToEnd()
	case 1:
		l.blank(0, l.col+1)
	case 2:
		l.cells = l.cells[:0]
	}
}

// Move takes the cursor down, or up if rows is negative, and to a column from 0.
func (t *Transcript) Move(rows, col int) {
	if rows < 0 {
		t.up(-rows)
	} else {
		t.down(rows)
	}
	l := t.rowCursor()
	l.moveTo(l.col/t.cols*t.cols + col)
}

// HoldLineEnd says whether a Rewrap may follow. Until then the last line is not
// ended in the log, and so neither is a secret that runs on from it.
func (t *Transcript) HoldLineEnd(hold bool) { t.holdLineEnd = hold }

// Rewrap says that the last line did not end, if the next text repeats its last character.
func (t *Transcript) Rewrap(repeat string) { t.repeat = repeat }

// rejoin returns the text after a Rewrap, without the repeated character.
func (t *Transcript) rejoin(text []byte) []byte {
	rest, repeated := bytes.CutPrefix(text, []byte(t.repeat))
	t.repeat = ""
	if repeated && t.current.empty() {
		t.out = bytes.TrimSuffix(t.out, []byte{'\n'})
	}
	return rest
}

// rowCursor is cursor for a move between rows, for which it matters which row of
// a wrapped line the cursor is in. A terminal wraps only when the next character
// comes, so after a full row the cursor is still in that row's last column.
func (t *Transcript) rowCursor() *line {
	l := t.current.edit()
	if l.wrote && l.col > 0 && l.col%t.cols == 0 {
		l.moveTo(l.col - 1)
	}
	if t.pendingReturn {
		t.pendingReturn = false
		l.moveTo(l.col / t.cols * t.cols)
	}
	return l
}

func (t *Transcript) up(rows int) {
	for range min(rows, maxRows-len(t.below)) {
		col := t.rowCursor().col
		if col >= t.cols {
			t.current.moveTo(col - t.cols)
			continue
		}
		if len(t.current.published) > 0 {
			// The rest of this line is out, so the redrawn text must come after it.
			t.newline()
			t.seal(true)
		}
		t.below = append(t.below, t.current)
		t.current = t.takeBackLine()
		l := t.current.edit()
		l.moveTo(max(len(l.cells)-1, 0)/t.cols*t.cols + col)
	}
}

func (t *Transcript) down(rows int) {
	for range min(rows, maxRows) {
		l := t.rowCursor()
		if len(l.cells) > (l.col/t.cols+1)*t.cols {
			l.moveTo(l.col + t.cols)
			continue
		}
		col := l.col % t.cols
		t.newline()
		t.cursor().moveTo(col)
	}
}

// takeBackLine removes the last finished line and returns it, unless somebody
// may have read it.
func (t *Transcript) takeBackLine() line {
	t.flush(true)
	_, end := t.log.Bounds()
	tail, start, err := t.log.Read(max(t.sealed, end-maxRedrawn), end)
	tail, finished := bytes.CutSuffix(tail, []byte{'\n'})
	at := bytes.LastIndexByte(tail, '\n') + 1
	tooLong := at == 0 && start > t.sealed
	if err != nil || !finished || tooLong || !t.log.Retract(start+int64(at)) {
		return line{placeholder: true}
	}
	if at > 0 || !t.midLine {
		return line{plain: tail[at:]}
	}
	// The line's start, such as a prompt, has been read and stays.
	read, _, _ := t.log.Read(t.sealed-maxRedrawn, t.sealed)
	read = bytes.ToValidUTF8(read[bytes.LastIndexByte(read, '\n')+1:], nil)
	return line{plain: slices.Concat(read, tail), published: read}
}
