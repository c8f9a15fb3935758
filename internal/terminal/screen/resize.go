package screen

import (
	"bytes"
	"slices"

	"github.com/deskrig/deskrig/internal/terminal/escape"
)

// Resize changes the size as xterm.js does, so that the page's terminals and this
// one go on showing the same. Lines wrap anew, and the cursor stays on its row:
//
//	one two t        one two three
//	hree        →    $ _
//	$ _
//
// Left alone are the cursor's own line, which a shell redraws by its old shape,
// and the alternate screen, which its program repaints.
func (s *Screen) Resize(cols, height int) {
	if s.Alternate() {
		s.rows = crop(s.rows, &s.cursor, cols, height)
		s.primary = s.reflow(s.primary, &s.savedPrimary, cols, height)
	} else {
		s.rows = s.reflow(s.rows, &s.cursor, cols, height)
	}
	s.height = height
	s.top = 0
	s.bottom = height - 1
}

// crop fits rows to a size by dropping those above the cursor only if it must.
func crop(rows []row, at *cursor, cols, height int) []row {
	dropped := max(at.y-height+1, 0)
	cropped := make([]row, height)
	copy(cropped, rows[dropped:])
	for i := range cropped {
		cropped[i].cut(cols)
	}
	at.x = min(at.x, cols-1)
	at.y -= dropped
	return cropped
}

// reflow returns the normal screen's rows at a new size, and sets the screen's
// width. Rows move to and from the scrollback.
func (s *Screen) reflow(rows []row, at *cursor, cols, height int) []row {
	past := s.recall(height)
	all := slices.Concat(past, rows)
	cursorRow := len(past) + at.y

	// A taller screen shows more of the past only if the cursor is at the bottom.
	y := min(at.y, height-1)
	if at.y == s.height-1 {
		y = min(cursorRow, height-1)
	}
	all = all[:min(len(all), cursorRow-y+height)]
	atTop := cursorRow == y
	if cols != s.cols {
		all, cursorRow = rewrap(all, cursorRow, s.cols, cols)
		s.cols = cols
	}
	top := max(cursorRow-y, 0)
	if atTop {
		top = 0 // nothing has scrolled yet, so the text grows downwards
	}
	end := len(all)
	for end > cursorRow+1 && len(all[end-1].written()) == 0 {
		end--
	}
	top = min(max(top, end-height), cursorRow)

	for i := range top {
		s.remember(&all[i])
	}
	at.y = cursorRow - top
	return crop(all[top:], at, cols, height)
}

// recall takes the last lines out of the scrollback, as rows.
func (s *Screen) recall(lines int) []row {
	text := lastLines(s.scrollback.text, lines)
	s.scrollback = scrollback{text: s.scrollback.text[:len(s.scrollback.text)-len(text)], width: s.cols}
	// No character takes more columns than bytes, and a wrapped row lacks at most one column.
	mostRows := bytes.Count(text, []byte{'\n'}) + len(text)/max(s.cols-1, 1) + 1
	scratch := New(s.cols, mostRows)
	scratch.clusters = s.clusters
	new(escape.Scanner).Scan(text, scratch)
	s.clusters = scratch.clusters
	return scratch.rows[:scratch.y]
}

// rewrap breaks each line but the cursor's at a new width, and tells where the cursor's row then is.
func rewrap(rows []row, cursorRow, oldCols, cols int) (wrapped []row, newCursorRow int) {
	for start := 0; start < len(rows); {
		end := start + 1
		for end < len(rows) && rows[end].continued {
			end++
		}
		line := rows[start:end]
		if start <= cursorRow && cursorRow < end {
			newCursorRow = len(wrapped) + cursorRow - start
			for _, r := range line {
				r.cut(cols)
				wrapped = append(wrapped, r)
			}
		} else {
			wrapped = append(wrapped, wrap(unwrap(line, oldCols), cols)...)
		}
		start = end
	}
	return wrapped, newCursorRow
}

// unwrap joins the rows of one line.
func unwrap(line []row, cols int) row {
	var joined row
	for i, r := range line[:len(line)-1] {
		cells := r.written()
		joined.cells = append(joined.cells, cells...)
		joined.cells = append(joined.cells, slices.Repeat([]cell{{char: erased}}, line[i+1].gapAfter(len(cells), cols))...)
	}
	joined.cells = append(joined.cells, line[len(line)-1].cells...)
	return joined
}

// wrap breaks a line into rows, never inside a wide character.
func wrap(line row, cols int) []row {
	var rows []row
	for text := len(line.written()); text > cols; {
		width := cols
		if line.cells[width].char == covered && width > 1 {
			width--
		}
		rows = append(rows, row{cells: line.cells[:width:width], continued: line.continued})
		line = row{cells: line.cells[width:], continued: true}
		text -= width
	}
	line.cut(cols)
	return append(rows, line)
}
