package screen

// State is what Replay leaves out, since no viewer needs it.
type State struct {
	Cursor      CursorState `json:"cursor,omitzero"`
	Saved       CursorState `json:"saved,omitzero"`
	Scrollback  int         `json:"scrollback"`
	Origin      bool        `json:"origin,omitzero"`
	Insert      bool        `json:"insert,omitzero"`
	Homed       bool        `json:"homed,omitzero"`
	Addressed   bool        `json:"addressed,omitzero"`
	WillRestore bool        `json:"will_restore,omitzero"`
}

// CursorState is a cursor's place, pen and character sets.
type CursorState struct {
	X          int     `json:"x,omitzero"`
	Y          int     `json:"y,omitzero"`
	Foreground uint32  `json:"fg,omitzero"`
	Background uint32  `json:"bg,omitzero"`
	Flags      uint16  `json:"flags,omitzero"`
	Graphics   [2]bool `json:"graphics,omitzero"`
	Charset    int     `json:"charset,omitzero"`
}

// State returns what Restore needs, beside Replay's output, to make a screen like this one.
func (s *Screen) State() State {
	return State{
		Cursor:      s.cursorState(),
		Saved:       s.saved.cursorState(),
		Scrollback:  s.Scrollback,
		Origin:      s.modes[modeOrigin],
		Insert:      s.insert,
		Homed:       s.homed,
		Addressed:   s.addressed,
		WillRestore: s.willRestore,
	}
}

// Restore completes a screen that has been given another's Replay.
func (s *Screen) Restore(state State) {
	s.cursor = state.Cursor.cursor()
	s.x, s.y = min(s.x, s.cols), min(s.y, s.height-1)
	s.saved = state.Saved.cursor()
	s.Scrollback = max(state.Scrollback, ShortScrollback)
	s.modes[modeOrigin] = state.Origin
	s.insert = state.Insert
	s.homed = state.Homed
	s.addressed = state.Addressed
	s.willRestore = state.WillRestore
}

func (c cursor) cursorState() CursorState {
	return CursorState{c.x, c.y, c.pen.fg, c.pen.bg, c.pen.flags, c.graphics, c.charset}
}

func (c CursorState) cursor() cursor {
	return cursor{c.X, c.Y, style{c.Foreground, c.Background, c.Flags}, c.Graphics, c.Charset}
}
