package screen

// cell is one column. A negative char is the complement of an index into
// Screen.clusters.
type cell struct {
	char  rune
	style style
}

// row holds cells up to the last one written, so short lines cost little.
type row struct {
	cells []cell

	// continued says that the row above ran on into this one.
	continued bool
}

// written returns the cells without the erased ones at the end.
func (r *row) written() []cell {
	end := len(r.cells)
	for end > 0 && r.cells[end-1].char == erased {
		end--
	}
	return r.cells[:end]
}

// gapAfter returns how many blanks lie between a row of this width and r, which
// continues it. A column that a wide character did not fit in is not part of the text.
func (r *row) gapAfter(width, cols int) int {
	if width == cols-1 && len(r.cells) > 1 && r.cells[1].char == covered {
		return 0
	}
	return max(cols-width, 0)
}

// split blanks a wide character that lies across the start of column x.
func (r *row) split(x int) {
	if x > 0 && x < len(r.cells) && r.cells[x].char == covered {
		r.cells[x-1].char = erased
		r.cells[x].char = erased
	}
}

func (r *row) cut(width int) {
	r.split(width)
	r.cells = r.cells[:min(len(r.cells), width)]
}

func (r *row) fill(from, to int, with cell) {
	r.split(from)
	r.split(to)
	for len(r.cells) < to {
		r.cells = append(r.cells, cell{char: erased})
	}
	for x := from; x < to; x++ {
		r.cells[x] = with
	}
}
