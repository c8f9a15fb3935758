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

	// wrapped says that the text runs on into the next row.
	wrapped bool
}

// split blanks a wide character that lies across the start of column x.
func (r *row) split(x int) {
	if x > 0 && x < len(r.cells) && r.cells[x].char == covered {
		r.cells[x-1].char = ' '
		r.cells[x].char = ' '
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
		r.cells = append(r.cells, cell{char: ' '})
	}
	for x := from; x < to; x++ {
		r.cells[x] = with
	}
}
