package transcript

// State is all that a transcript holds beside its log. It shares the transcript's
// memory, so it is valid until that changes.
type State struct {
	Current       LineState   `json:"current,omitzero"`
	Below         []LineState `json:"below,omitempty"`
	PendingReturn bool        `json:"pending_return,omitzero"`
	SavedCol      int         `json:"saved_col,omitzero"`
	HoldLineEnd   bool        `json:"hold_line_end,omitzero"`
	Repeat        string      `json:"repeat,omitzero"`
	Out           []byte      `json:"out,omitempty"`
	Sealed        int64       `json:"sealed,omitzero"`
	MidLine       bool        `json:"mid_line,omitzero"`
}

// LineState is a line that the cursor may still change.
type LineState struct {
	Plain       []byte   `json:"plain,omitempty"`
	Cells       []rune   `json:"cells,omitempty"`
	Clusters    []string `json:"clusters,omitempty"`
	InCells     bool     `json:"in_cells,omitzero"`
	Col         int      `json:"col,omitzero"`
	Wrote       bool     `json:"wrote,omitzero"`
	Published   []byte   `json:"published,omitempty"`
	Placeholder bool     `json:"placeholder,omitzero"`
}

// State returns what Restore needs.
func (t *Transcript) State() State {
	state := State{
		Current:       t.current.state(),
		PendingReturn: t.pendingReturn,
		SavedCol:      t.savedCol,
		HoldLineEnd:   t.holdLineEnd,
		Repeat:        t.repeat,
		Out:           t.out,
		Sealed:        t.sealed,
		MidLine:       t.midLine,
	}
	for i := range t.below {
		state.Below = append(state.Below, t.below[i].state())
	}
	return state
}

// Restore has a new transcript go on from another's state, with that one's log.
func (t *Transcript) Restore(state *State) {
	t.current = state.Current.line()
	for i := range state.Below {
		t.below = append(t.below, state.Below[i].line())
	}
	t.pendingReturn = state.PendingReturn
	t.savedCol = state.SavedCol
	t.holdLineEnd = state.HoldLineEnd
	t.repeat = state.Repeat
	t.out = state.Out
	t.sealed = state.Sealed
	t.midLine = state.MidLine
}

// Sealed returns the offset up to which text may have been read.
func (t *Transcript) Sealed() int64 { return t.sealed }

func (l *line) state() LineState {
	return LineState{l.plain, l.cells, l.clusters, l.inCells, l.col, l.wrote, l.published, l.placeholder}
}

func (l *LineState) line() line {
	return line{l.Plain, l.Cells, l.Clusters, l.InCells, l.Col, l.Wrote, l.Published, l.Placeholder}
}
