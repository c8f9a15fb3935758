// Package screen emulates the display of an xterm: what a person would see,
// and what a program is told when it asks. It is cheap enough to follow all of
// every session's output. It knows nothing of processes or shells.
package screen

import "slices"

const (
	tabWidth = 8

	// maxClusters and maxCluster bound the characters that carry combining marks.
	maxClusters = 2048
	maxCluster  = 32

	// covered fills the second column of a wide character.
	covered rune = 0

	// erased fills a column that holds no text. Unlike a space, it does not wrap.
	erased rune = 1
)

type cursor struct {
	// x equals the width after the last column was written, until text wraps.
	x, y     int
	pen      style
	graphics [2]bool
	charset  int
}

// Screen is an escape.Handler that keeps the display's state.
type Screen struct {
	// Light has programs told that the text is dark on a light ground.
	Light bool

	// PseudoConsole says that the output is painted by Windows. See Jump.
	PseudoConsole bool

	// Scrollback is how many bytes of past rows are kept.
	Scrollback int

	cols, height int
	rows         []row

	// backing is a longer array, along which rows slides.
	backing []row

	// primary holds the normal rows while the alternate ones are shown.
	primary []row

	cursor
	saved, savedPrimary cursor
	top, bottom         int
	modes               map[int]bool
	insert, keypad      bool
	noWrap              bool
	last                rune
	clusters            []string
	scrollback          scrollback

	// homed and addressed record absolute cursor moves since the last scroll.
	homed, addressed bool
	lastJump         Jump

	// willRestore says that the cursor has been saved, and not yet restored.
	willRestore bool
}

// New returns an empty screen.
func New(cols, rows int) *Screen {
	return &Screen{Scrollback: ShortScrollback, cols: cols, height: rows, rows: make([]row, rows), bottom: rows - 1, modes: defaultModes()}
}

// Size returns the columns and rows.
func (s *Screen) Size() (cols, rows int) { return s.cols, s.height }

// Cursor returns the cursor's column and row, from 0.
func (s *Screen) Cursor() (x, y int) { return min(s.x, s.cols-1), s.y }

// Alternate reports whether the alternate screen is shown.
func (s *Screen) Alternate() bool { return s.primary != nil }

// Painted reports whether a program lays out the normal screen as a whole, as
// top does. Clearing the screen and then printing lines does not count.
func (s *Screen) Painted() bool { return s.addressed || (s.homed && !s.modes[modeCursor]) }

// ApplicationKeys reports whether arrow keys are expected in their SS3 form.
func (s *Screen) ApplicationKeys() bool { return s.modes[modeApplicationKeys] }

// BracketedPaste reports whether the program has asked to be told of pastes.
func (s *Screen) BracketedPaste() bool { return s.modes[modePaste] }

func (s *Screen) tab(count int) {
	if s.x < s.cols {
		s.x = min(max((s.x/tabWidth+count)*tabWidth, 0), s.cols-1)
	}
}

func (s *Screen) lineFeed() {
	if s.y == s.bottom {
		s.scrollUp(s.top, 1, true)
		return
	}
	if s.y == s.height-1 {
		return
	}
	// A line editor also steps through the rows of one long line this way.
	if len(s.rows[s.y].written()) < s.cols-1 {
		s.rows[s.y+1].continued = false
	}
	s.y++
}

// scrollUp removes count rows at from, and adds blank ones at the bottom margin.
func (s *Screen) scrollUp(from, count int, remember bool) {
	region := s.rows[from : s.bottom+1]
	for range min(count, len(region)) {
		gone := region[0]
		if remember && from == 0 && !s.Alternate() {
			s.remember(&gone)
			s.homed, s.addressed = false, false
		}
		if len(region) == s.height && !s.Alternate() {
			s.slide()
			region = s.rows
		} else {
			copy(region, region[1:])
		}
		region[len(region)-1] = row{cells: gone.cells[:0]}
	}
}

// slide moves the rows along a longer array, which spares a flood the copying
// of every row for each line.
func (s *Screen) slide() {
	if cap(s.rows) == s.height {
		if len(s.backing) != 2*s.height {
			s.backing = make([]row, 2*s.height)
		}
		s.rows = s.backing[:copy(s.backing, s.rows)]
	}
	s.rows = s.rows[1 : s.height+1]
}

// scrollDown adds count blank rows at from, and drops those at the bottom margin.
func (s *Screen) scrollDown(from, count int) {
	region := s.rows[from : s.bottom+1]
	for range min(count, len(region)) {
		gone := region[len(region)-1]
		copy(region[1:], region)
		region[0] = row{cells: gone.cells[:0]}
	}
}

func (s *Screen) blank() cell { return cell{erased, style{bg: s.pen.bg}} }

func (s *Screen) erase(y, from, to int) {
	r := &s.rows[y]
	if to >= len(r.cells) && s.pen.bg == 0 {
		r.cut(from)
	} else if from < s.cols {
		r.fill(from, min(to, s.cols), s.blank())
	}
}

// clear erases a whole row, which then starts a line of its own.
func (s *Screen) clear(y int) {
	s.erase(y, 0, s.cols)
	s.rows[y].continued = false
}

func (s *Screen) insertCells(count int) {
	if r := &s.rows[s.y]; s.x < len(r.cells) {
		r.split(s.x)
		r.cells = slices.Insert(r.cells, s.x, slices.Repeat([]cell{s.blank()}, min(count, s.cols))...)
		r.cut(s.cols)
	}
}

func (s *Screen) deleteCells(count int) {
	if r := &s.rows[s.y]; s.x < len(r.cells) {
		end := min(s.x+count, len(r.cells))
		r.split(s.x)
		r.split(end)
		r.cells = slices.Delete(r.cells, s.x, end)
	}
}
