package files

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/files/search"
)

// leastBatch is about how many single edits cost as much as one pass for many.
const leastBatch = 32

// batch is edits that are made in one pass over a document, where one by one each
// would search and move all of it. It holds only edits for which that gives the same
// text, and ends before the first that fails, overlaps another, or matches what an
// earlier one wrote.
type batch struct {
	text  []byte
	edits []Edit
	olds  *search.Many

	// matches are in the order of the text.
	matches []match
}

// match is where an edit's old text stands.
type match struct{ edit, start, end int }

// applyBatch makes some of the first edits, and returns how many.
func (d *document) applyBatch(edits []Edit) (int, error) {
	b := &batch{text: d.text, edits: edits}
	for i, edit := range edits {
		if len(edit.Old) < search.AnchorSize || strings.Contains(edit.Old+edit.New, "\r") {
			b.endBefore(i)
			break
		}
	}
	if len(b.edits) < leastBatch || bytes.IndexByte(d.text, '\r') >= 0 {
		return 0, nil
	}
	b.find()
	b.endBeforeOverlaps()
	b.endBeforeNewMatches()

	spans := make([]region, len(b.matches))
	texts := make([]string, len(b.matches))
	growth := 0
	for i, m := range b.matches {
		spans[i], texts[i] = narrowed(m.start, b.edits[m.edit].Old, b.edits[m.edit].New)
		growth += spans[i].grown
	}
	if len(spans) == 0 || d.wouldOutgrow(growth) {
		return 0, nil
	}
	return len(b.edits), d.replace(spans, func(i int) string { return texts[i] })
}

func (b *batch) endBefore(edit int) {
	b.edits = b.edits[:min(edit, len(b.edits))]
	b.matches = slices.DeleteFunc(b.matches, func(m match) bool { return m.edit >= edit })
}

func (b *batch) find() {
	olds := make([]string, len(b.edits))
	for i, edit := range b.edits {
		olds[i] = edit.Old
	}
	b.olds = search.NewMany(olds)
	counts := make([]int, len(olds))
	complete := b.olds.Each(b.text, func(edit, start int) bool {
		counts[edit]++
		b.matches = append(b.matches, match{edit, start, start + len(olds[edit])})
		return len(b.matches) < maxMatches/8
	})
	for i, count := range counts {
		if !complete || count == 0 || (count > 1 && !b.edits[i].All) {
			b.endBefore(i)
			break
		}
	}
	slices.SortFunc(b.matches, func(a, b match) int { return cmp.Compare(a.start, b.start) })
}

func (b *batch) endBeforeOverlaps() {
	for {
		first := len(b.edits)
		for i := 1; i < len(b.matches); i++ {
			if left, right := b.matches[i-1], b.matches[i]; right.start < left.end {
				first = min(first, max(left.edit, right.edit))
			}
		}
		if first == len(b.edits) {
			return
		}
		b.endBefore(first)
	}
}

// endBeforeNewMatches looks at each new text with what stands round it just then.
func (b *batch) endBeforeNewMatches() {
	reach := 0
	for _, edit := range b.edits {
		reach = max(reach, len(edit.Old))
	}
	first := len(b.edits)
	if reach*len(b.matches) > leastBatch*len(b.text) {
		first = 0 // one by one is less work
	}
	for i, m := range b.matches {
		if m.edit >= first {
			continue
		}
		before := b.textBefore(i, reach)
		fresh := b.edits[m.edit].New
		around := slices.Concat(before, []byte(fresh), b.textAfter(i, reach))
		complete := b.olds.Each(around, func(edit, start int) bool {
			if edit > m.edit && edit < first && start < len(before)+len(fresh) && start+len(b.edits[edit].Old) > len(before) {
				first = edit
			}
			return true
		})
		if !complete {
			first = min(first, m.edit+1)
		}
	}
	b.endBefore(first)
}

// textBefore returns so many bytes before a match, as they are once its edit is made.
func (b *batch) textBefore(i, size int) (text []byte) {
	end := b.matches[i].start
	for _, near := range slices.Backward(b.matches[:i]) {
		if len(text)+end-near.end >= size {
			break
		}
		if near.edit <= b.matches[i].edit {
			text = slices.Concat([]byte(b.edits[near.edit].New), b.text[near.end:end], text)
			end = near.start
		}
	}
	text = slices.Concat(b.text[max(0, end-size):end], text)
	return text[max(0, len(text)-size):]
}

// textAfter is as textBefore.
func (b *batch) textAfter(i, size int) (text []byte) {
	start := b.matches[i].end
	for _, near := range b.matches[i+1:] {
		if len(text)+near.start-start >= size {
			break
		}
		if near.edit <= b.matches[i].edit {
			text = slices.Concat(text, b.text[start:near.start], []byte(b.edits[near.edit].New))
			start = near.end
		}
	}
	text = slices.Concat(text, b.text[start:min(len(b.text), start+size)])
	return text[:min(len(text), size)]
}
