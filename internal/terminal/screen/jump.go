package screen

// Jump is what an absolute cursor move means for text that is read line by line.
// A Windows pseudo-console does not pass on what a program wrote: it paints the
// result, and spells blank lines, indents and wrapping as such moves.
type Jump struct {
	Kind JumpKind

	// Rows is how far down it went, and Col the column that it went to, from 0.
	Rows, Col int

	// Repeat is the character that follows a Rewrap.
	Repeat string
}

// JumpKind sorts jumps.
type JumpKind int

const (
	// Away goes home, or to a status line from which the cursor will come back.
	Away JumpKind = iota

	// Within stays within the flow of the text.
	Within

	// Rewrap goes back to the last character of a full row. To wrap on its bottom
	// row, a pseudo-console scrolls with CR LF, and then prints that character again:
	//
	//	…xyz CR LF ESC[29;120H z and the rest
	Rewrap
)

// LastJump describes the latest absolute cursor move.
func (s *Screen) LastJump() Jump { return s.lastJump }

// MayRewrap reports whether the cursor is where a Rewrap starts.
func (s *Screen) MayRewrap() bool {
	return s.x == 0 && s.y > 0 && s.y == s.height-1 && len(s.rows[s.y].cells) == 0 && len(s.rows[s.y-1].cells) == s.cols
}

func (s *Screen) jump(x, y int) {
	mayRewrap := s.MayRewrap()
	from := s.y
	s.moveTo(x, y)
	jump := Jump{Kind: Within, Rows: s.y - from, Col: s.x}
	cells := s.rows[s.y].cells
	switch {
	case mayRewrap && jump.Rows == -1 && s.x == lastCharacter(cells):
		jump.Kind = Rewrap
		jump.Repeat = string(s.appendChar(nil, cells[s.x].char))
	case s.y == 0 || s.willRestore || s.top != 0 || s.bottom != s.height-1:
		jump.Kind = Away
	}
	s.lastJump = jump
	if jump.Kind == Rewrap || (s.PseudoConsole && jump.Kind == Within && jump.Rows >= 0) {
		return
	}
	s.homed = true
	s.addressed = s.addressed || y > 0
}

// lastCharacter returns the column in which a row's last character starts.
func lastCharacter(cells []cell) int {
	x := len(cells) - 1
	if x > 0 && cells[x].char == covered {
		x--
	}
	return x
}

func (s *Screen) save() {
	s.saved = s.cursor
	s.willRestore = true
}
