package screen

import (
	"github.com/deskrig/deskrig/internal/terminal/escape"
)

// Private modes, by xterm's numbers.
const (
	modeApplicationKeys = 1
	modeOrigin          = 6
	modeWrap            = 7
	modeCursor          = 25
	modeAlternate       = 1049
	modePaste           = 2004
)

// defaultModes lists every private mode that is remembered: those above, and
// mouse and focus reports.
func defaultModes() map[int]bool {
	return map[int]bool{
		modeApplicationKeys: false, modeOrigin: false, modeWrap: true, modeCursor: true,
		1000: false, 1002: false, 1003: false, 1004: false, 1006: false, modePaste: false,
	}
}

// Sequence carries out a control sequence.
func (s *Screen) Sequence(seq *escape.Sequence) {
	switch {
	case seq.Kind == escape.Control:
		s.control(seq.Final)
	case seq.Kind == escape.Esc:
		s.escape(seq)
	case seq.Plain():
		s.moveCursor(seq)
		s.edit(seq)
	case seq.SetsMode():
		for _, mode := range seq.Params {
			s.setMode(mode.Value, seq.Final == 'h')
		}
	case seq.Kind == escape.CSI && seq.Intermediate == '!' && seq.Final == 'p':
		s.softReset()
	}
}

func (s *Screen) control(char byte) {
	switch char {
	case '\b':
		if s.x > 0 {
			s.x--
		} else if s.y > 0 && s.rows[s.y].continued {
			s.x, s.y = s.cols-1, s.y-1
		}
	case '\v', '\f':
		s.lineFeed()
	case 0x0e:
		s.charset = 1
	case 0x0f:
		s.charset = 0
	}
}

func (s *Screen) escape(seq *escape.Sequence) {
	if seq.Intermediate != 0 {
		if seq.Intermediate == '(' || seq.Intermediate == ')' {
			s.graphics[seq.Intermediate-'('] = seq.Final == '0'
		}
		return
	}
	switch seq.Final {
	case '7':
		s.save()
	case '8':
		s.restore(s.saved)
	case '=', '>':
		s.keypad = seq.Final == '='
	case 'E':
		s.x = 0
		s.lineFeed()
	case 'D':
		s.lineFeed()
	case 'M':
		if s.y == s.top {
			s.scrollDown(s.top, 1)
		} else {
			s.y = max(s.y-1, 0)
		}
	case 'c':
		fresh := New(s.cols, s.height)
		fresh.Light = s.Light
		fresh.PseudoConsole = s.PseudoConsole
		fresh.Scrollback = s.Scrollback
		*s = *fresh
	}
}

func (s *Screen) moveCursor(seq *escape.Sequence) {
	n := seq.Count(0)
	switch seq.Final {
	case 'A':
		s.moveBy(s.x, -n)
	case 'B', 'e':
		s.moveBy(s.x, n)
	case 'C', 'a':
		s.moveBy(s.x+n, 0)
	case 'D':
		s.moveBy(s.x-n, 0)
	case 'E':
		s.moveBy(0, n)
	case 'F':
		s.moveBy(0, -n)
	case 'G', '`':
		s.moveBy(n-1, 0)
	case 'H', 'f':
		s.jump(seq.Count(1)-1, n-1)
	case 'd':
		s.moveTo(s.x, n-1)
	case 'I':
		s.tab(n)
	case 'Z':
		s.moveBy(((s.x+tabWidth-1)/tabWidth-n)*tabWidth, 0)
	case 's':
		s.save()
	case 'u':
		s.restore(s.saved)
	}
}

// moveBy stops at a margin that the cursor starts within.
func (s *Screen) moveBy(x, down int) {
	top, bottom := 0, s.height-1
	if s.y >= s.top {
		top = s.top
	}
	if s.y <= s.bottom {
		bottom = s.bottom
	}
	s.x, s.y = min(max(x, 0), s.cols-1), min(max(s.y+down, top), bottom)
}

func (s *Screen) moveTo(x, y int) {
	if s.modes[modeOrigin] {
		y = min(y+s.top, s.bottom)
	}
	s.x, s.y = min(x, s.cols-1), min(y, s.height-1)
}

func (s *Screen) restore(saved cursor) {
	s.cursor = saved
	s.willRestore = false
	s.x, s.y = min(s.x, s.cols-1), min(s.y, s.height-1)
}

func (s *Screen) edit(seq *escape.Sequence) {
	n := seq.Count(0)
	inRegion := s.y >= s.top && s.y <= s.bottom
	switch seq.Final {
	case 'J':
		s.eraseDisplay(seq.Param(0))
	case 'K':
		s.eraseLine(seq.Param(0))
	case 'X':
		s.erase(s.y, s.x, s.x+n)
	case '@':
		s.insertCells(n)
	case 'P':
		s.deleteCells(n)
	case 'L':
		if inRegion {
			s.scrollDown(s.y, n)
		}
	case 'M':
		if inRegion {
			s.scrollUp(s.y, n, false)
		}
	case 'S':
		s.scrollUp(s.top, n, true)
	case 'T':
		s.scrollDown(s.top, n)
	case 'b':
		for range min(n, s.cols) {
			s.print(s.last)
		}
	case 'h', 'l':
		if seq.Param(0) == 4 {
			s.insert = seq.Final == 'h'
		}
	case 'm':
		s.pen.apply(seq.Params)
	case 'r':
		bottom := s.height
		if seq.Param(1) > 0 {
			bottom = min(seq.Param(1), bottom)
		}
		if n < bottom {
			s.top, s.bottom = n-1, bottom-1
			s.moveTo(0, 0)
		}
	}
}

func (s *Screen) eraseLine(part int) {
	switch {
	case part == 2, part == 0 && s.x == 0:
		s.clear(s.y)
	case part == 0:
		s.erase(s.y, s.x, s.cols)
	case part == 1:
		s.erase(s.y, 0, s.x+1)
	}
}

func (s *Screen) eraseDisplay(part int) {
	if part == 3 {
		s.scrollback = scrollback{}
	}
	s.eraseLine(part)
	for y := range s.height {
		if (part == 0 && y > s.y) || (part == 1 && y < s.y) || part == 2 {
			s.clear(y)
		}
	}
}

func (s *Screen) setMode(mode int, on bool) {
	if _, known := s.modes[mode]; known {
		s.modes[mode] = on
	}
	switch mode {
	case modeWrap:
		s.noWrap = !on
	case modeOrigin:
		s.moveTo(0, 0)
	case 47, 1047, modeAlternate:
		if on && !s.Alternate() {
			s.primary = s.rows
			s.rows = make([]row, s.height)
			s.savedPrimary = s.cursor
		} else if !on && s.Alternate() {
			s.rows = s.primary
			s.primary = nil
			s.homed, s.addressed = false, false
			s.restore(s.savedPrimary)
		}
	}
}

func (s *Screen) softReset() {
	s.cursor = cursor{x: s.x, y: s.y}
	s.top = 0
	s.bottom = s.height - 1
	s.insert = false
	s.keypad = false
	s.noWrap = false
	s.modes[modeCursor] = true
	s.modes[modeWrap] = true
	s.modes[modeOrigin] = false
	s.modes[modeApplicationKeys] = false
}

// Reclaim is for when the shell has the terminal back. It returns the sequences
// that undo what a killed full-screen program left on, if one did.
func (s *Screen) Reclaim() string {
	s.willRestore = false
	s.homed, s.addressed = false, false
	if !s.Alternate() {
		return ""
	}
	return LeaveAlternate + ResetModes
}

// These take any terminal from a full-screen program's state to its normal one.
const (
	LeaveAlternate = "\x1b[?1049l"
	ResetModes     = "\x1b[?1000;1002;1003;1004;1006;2004l\x1b[!p"
)
