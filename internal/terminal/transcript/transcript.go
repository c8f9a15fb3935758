// Package transcript turns a program's output into the text that a person
// would read: no escapes, \n line ends, long lines unwrapped, and only the last
// state of whatever was redrawn. It knows nothing of shells or readers.
package transcript

import (
	"bytes"
	"math"
	"slices"
	"unsafe"

	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/terminal/textlog"
)

const (
	// maxLine is how much of one line can still be overwritten.
	maxLine = 32 << 10

	// maxRemasked is how far back a secret is looked for when it becomes known.
	maxRemasked = 1 << 20
)

// Transcript is an escape.Handler that writes to a log.
type Transcript struct {
	log    *textlog.Log
	masker *secret.Masker
	cols   int

	current line

	// pendingReturn is a carriage return that has not been carried out, because a
	// line feed usually follows it.
	pendingReturn bool
	savedCol      int

	// below holds the lines under the cursor, the nearest last.
	below []line

	// holdLineEnd keeps the last line's end out of the log, and repeat is the
	// character whose coming would take that end back. See Rewrap.
	holdLineEnd bool
	repeat      string

	// out is finished text on its way to the log.
	out []byte

	// sealed is the offset up to which text may have been read, and so can no
	// longer be taken back. midLine says that the log ends within a line.
	sealed  int64
	midLine bool
}

// New returns a transcript that hides masker's values.
func New(log *textlog.Log, masker *secret.Masker) *Transcript {
	return &Transcript{log: log, masker: masker, cols: math.MaxInt32}
}

// SetWidth tells where the terminal wraps, which cursor moves depend on.
func (t *Transcript) SetWidth(cols int) { t.cols = cols }

// SetMasker hides masker's values from now on, and in the end of the text that
// nobody can have read yet.
func (t *Transcript) SetMasker(masker *secret.Masker) {
	t.masker = masker
	_, end := t.log.Bounds()
	unread, start, err := t.log.Read(max(t.sealed, end-maxRemasked), end)
	if err == nil && masker.Mask(string(unread)) != string(unread) && t.log.Retract(start) {
		t.out = append(unread, t.out...)
		t.Flush()
	}
}

// Text takes text, in which \n alone also returns to the first column.
func (t *Transcript) Text(text []byte) {
	if t.repeat != "" {
		text = t.rejoin(text)
	}
	for len(text) > 0 {
		at := bytes.IndexByte(text, '\r')
		if at < 0 {
			t.lines(text)
			return
		}
		run := text[:at]
		rest := text[at+1:]
		// A terminal ends every line of a flood this way.
		if len(rest) > 0 && rest[0] == '\n' && t.fresh() {
			t.out = append(append(t.out, run...), '\n')
			text = rest[1:]
			t.pendingReturn = false
			continue
		}
		t.lines(run)
		t.pendingReturn = true
		text = rest
	}
}

// fresh reports whether text would start a line with nothing to overwrite.
func (t *Transcript) fresh() bool {
	return len(t.below) == 0 && t.current.empty() && !t.current.inCells
}

func (t *Transcript) lines(text []byte) {
	for len(text) > 0 {
		if t.fresh() {
			whole := bytes.LastIndexByte(text, '\n') + 1
			t.out = append(t.out, text[:whole]...)
			text = text[whole:]
			t.pendingReturn = t.pendingReturn && whole == 0
		}
		part, rest, ends := bytes.Cut(text, []byte{'\n'})
		if len(part) > 0 {
			t.write(part)
		}
		if ends {
			t.newline()
		}
		text = rest
	}
}

func (t *Transcript) write(text []byte) {
	if t.pendingReturn {
		t.cursor()
	}
	t.current.write(text)
	if len(t.current.plain)+len(t.current.cells) > maxLine {
		t.finishLine()
	}
}

// cursor returns the current line, ready for a move or an edit.
func (t *Transcript) cursor() *line {
	l := t.current.edit()
	if t.pendingReturn {
		t.pendingReturn = false
		// Line editors force a wrap with a space and a return. Any other return
		// is meant for the line's start, even if a narrow terminal would differ.
		if l.col > t.cols && l.col%t.cols == 1 && l.col <= len(l.cells) && l.cells[l.col-1] == ' ' {
			l.moveTo(l.col - 1)
		} else {
			l.moveTo(0)
		}
	}
	return l
}

func (t *Transcript) finishLine() {
	t.out = t.current.appendNew(t.out, t.current.text())
	t.current.reset()
	t.pendingReturn = false
}

func (t *Transcript) newline() {
	untouched := t.current.placeholder && t.current.empty()
	t.finishLine()
	if !untouched {
		t.out = append(t.out, '\n')
	}
	if n := len(t.below); n > 0 {
		t.current = t.below[n-1]
		t.below = t.below[:n-1]
		t.current.moveTo(0)
	}
}

// Flush writes the finished lines to the log.
func (t *Transcript) Flush() { t.flush(false) }

func (t *Transcript) flush(all bool) {
	if len(t.out) == 0 {
		return
	}
	// Floods pass through here, and the masker and log keep nothing they are given.
	text := t.masker.Mask(unsafe.String(&t.out[0], len(t.out)))
	ready := len(text)
	if !all {
		if (t.holdLineEnd || t.repeat != "") && text[ready-1] == '\n' {
			ready--
		}
		ready -= t.masker.Unfinished(text[:ready])
	}
	t.log.Append(unsafe.Slice(unsafe.StringData(text), ready))
	t.out = append(t.out[:0], text[ready:]...)
}

// Publish puts the unfinished line in the log too, and returns the log's end,
// before which nothing will change. A line that is being redrawn is returned as
// progress instead, unless the program has settled and so will not redraw it.
func (t *Transcript) Publish(settled bool) (end int64, progress string) {
	l := &t.current
	if text := l.text(); !settled && (l.inCells || t.pendingReturn) {
		progress = t.masker.Mask(string(text))
	} else if len(text) > 0 {
		t.out = l.appendNew(t.out, text)
		l.published = append(l.published[:0], text...)
	}
	return t.seal(settled), progress
}

// Seal is Publish without the unfinished line.
func (t *Transcript) Seal() int64 { return t.seal(false) }

func (t *Transcript) seal(all bool) int64 {
	t.flush(all)
	if _, end := t.log.Bounds(); end > t.sealed {
		last, _, _ := t.log.Read(end-1, end)
		t.sealed = end
		t.midLine = !bytes.Equal(last, []byte{'\n'})
	}
	return t.sealed
}

// Finish ends a command's output and returns the offset of its end.
func (t *Transcript) Finish() int64 {
	for slices.ContainsFunc(t.below, func(l line) bool { return !l.empty() }) {
		t.newline()
	}
	t.finishLine()
	t.repeat = ""
	end := t.seal(true)
	t.current = line{}
	t.below = nil
	t.out = nil
	return end
}

// Begin starts a command's output on a line of its own, and returns its offset.
func (t *Transcript) Begin() int64 {
	t.Finish()
	if t.midLine {
		t.out = append(t.out, '\n')
	}
	return t.seal(true)
}

// DropUnread forgets all the text that nobody can have read yet.
func (t *Transcript) DropUnread() {
	t.log.Retract(t.sealed)
	t.out = nil
	t.below = nil
	t.DropLine()
}

// DropLine forgets the unfinished line.
func (t *Transcript) DropLine() {
	t.current.reset()
	t.pendingReturn = false
}
