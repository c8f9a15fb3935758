package linediff

import "slices"

// Comparison is two versions of a text, and the hunks between them.
type Comparison struct {
	Old, New [][]byte
	Hunks    []Hunk
}

// Hunk is edits that lie near each other. Its spans leave out the context.
type Hunk struct {
	Edits    []Edit
	Old, New Span
}

// Span is the lines from Start up to End, which count from 0.
type Span struct{ Start, End int }

// Compare finds the hunks that WriteUnified would write.
func Compare(old, fresh []byte) Comparison {
	c := Comparison{Old: Split(old), New: Split(fresh)}
	shift := 0
	for _, edits := range usual.hunks(Edits(c.Old, c.New)) {
		added, removed := Count(edits)
		start, end := edits[0].Start, edits[len(edits)-1].End
		c.Hunks = append(c.Hunks, Hunk{Edits: edits, Old: Span{start, end}, New: Span{start + shift, end + shift + added - removed}})
		shift += added - removed
	}
	return c
}

// Around returns a hunk's old lines with their context.
func (c Comparison) Around(hunk Hunk) Span {
	return Span{max(0, hunk.Old.Start-UsualContext), min(len(c.Old), hunk.Old.End+UsualContext)}
}

// With returns the old text with only this hunk made.
func (c Comparison) With(hunk Hunk) []byte { return Apply(c.Old, hunk.Edits) }

// Without returns the new text with only this hunk taken back.
func (c Comparison) Without(hunk Hunk) []byte {
	return Apply(c.New, []Edit{{Start: hunk.New.Start, End: hunk.New.End, Lines: c.Old[hunk.Old.Start:hunk.Old.End]}})
}

// Undone tells for each hunk whether a later text has its old lines again.
func (c Comparison) Undone(later []byte) []bool {
	undone := make([]bool, len(c.Hunks))
	lines := Split(later)
	sinceNew := Edits(c.New, lines)
	if len(sinceNew) == 0 {
		return undone
	}
	sinceOld := Edits(c.Old, lines)
	for i, hunk := range c.Hunks {
		// Among equal lines, an edit may be found a little way from where it was made.
		near := Span{hunk.New.Start - UsualContext, hunk.New.End + UsualContext}
		undone[i] = slices.ContainsFunc(sinceNew, near.meets) && !slices.ContainsFunc(sinceOld, hunk.Old.meets)
	}
	return undone
}

// meets counts the edges where the span or the edit is only a place between two lines.
func (s Span) meets(e Edit) bool {
	if s.Start == s.End || e.Start == e.End {
		return e.Start <= s.End && s.Start <= e.End
	}
	return e.Start < s.End && s.Start < e.End
}
