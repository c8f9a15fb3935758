package linediff

import (
	"bytes"
	"cmp"
	"slices"
)

// Merge returns base with both sides' changes. Where they overlap it takes the
// wanted side's, and is not clean. For example:
//
//	base    a B c d     what a change left
//	wanted  a b c d     what it found
//	current a B c D     later work
//	merged  a b c D
//
// Unlike git's, it takes changes to neighbouring lines for separate ones.
func Merge(base, wanted, current []byte) (merged []byte, clean bool) {
	lines := Split(base)
	taken := Edits(lines, Split(wanted))
	edits := slices.Clone(taken)
	clean = true
	for _, later := range Edits(lines, Split(current)) {
		for len(taken) > 0 && taken[0].End < later.Start {
			taken = taken[1:]
		}
		near := taken[:min(len(taken), 2)] // one may end where this starts, and the next lie in it
		switch {
		case slices.ContainsFunc(near, later.equal):
		case slices.ContainsFunc(near, later.overlaps):
			clean = false
		default:
			edits = append(edits, later)
		}
	}
	slices.SortFunc(edits, func(a, b Edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	return Apply(lines, edits), clean
}

func (e Edit) equal(other Edit) bool {
	return e.Start == other.Start && e.End == other.End && slices.EqualFunc(e.Lines, other.Lines, bytes.Equal)
}

// overlaps also holds for two insertions at one place, whose order nothing tells,
// and for lines that would follow one without a line end.
func (e Edit) overlaps(other Edit) bool {
	samePlace := e.Start == other.Start && e.End == other.End
	return samePlace || (e.Start < other.End && other.Start < e.End) || e.runsInto(other) || other.runsInto(e)
}

func (e Edit) runsInto(next Edit) bool {
	unended := len(e.Lines) > 0 && !bytes.HasSuffix(e.Lines[len(e.Lines)-1], []byte("\n"))
	return unended && e.End <= next.Start
}

// Mixes reports whether every byte of now is the old one or the new one for its
// place, or a hole: that is a write cut short, and nobody's later work.
func Mixes(now, old, fresh []byte) bool {
	for i, have := range now {
		isOld := i < len(old) && have == old[i]
		isFresh := i < len(fresh) && (have == fresh[i] || have == 0)
		if !isOld && !isFresh {
			return false
		}
	}
	return len(now) >= min(len(old), len(fresh))
}
