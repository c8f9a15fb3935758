// Package linediff compares, merges and prints texts by their lines. A text is
// any bytes, and a line keeps its end. It knows nothing of files.
package linediff

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// Edit replaces the old text's lines from Start up to End, which count from 0.
type Edit struct {
	Start, End int
	Lines      [][]byte
}

// Split returns a text's lines.
func Split(text []byte) [][]byte {
	return slices.AppendSeq(make([][]byte, 0, bytes.Count(text, []byte("\n"))+1), bytes.Lines(text))
}

// IsBinary judges as git does.
func IsBinary(text []byte) bool { return bytes.IndexByte(text[:min(len(text), 8000)], 0) >= 0 }

// Edits returns what turns the old lines into the new.
func Edits(old, fresh [][]byte) []Edit {
	start := 0
	for start < min(len(old), len(fresh)) && bytes.Equal(old[start], fresh[start]) {
		start++
	}
	for len(old) > start && len(fresh) > start && bytes.Equal(old[len(old)-1], fresh[len(fresh)-1]) {
		old, fresh = old[:len(old)-1], fresh[:len(fresh)-1]
	}
	if len(old) == start && len(fresh) == start {
		return nil
	}
	if len(old) == start || len(fresh) == start || len(old)+len(fresh) > unicode.MaxRune/2 {
		return []Edit{{Start: start, End: len(old), Lines: fresh[start:]}}
	}
	return compare(old, fresh, start)
}

// compare gives each distinct line a rune, since the library compares those.
// After a second, it settles for a longer diff.
func compare(old, fresh [][]byte, start int) []Edit {
	const afterSurrogates = 0x10000
	runes := map[string]rune{}
	encode := func(lines [][]byte) []rune {
		encoded := make([]rune, len(lines))
		for i, line := range lines {
			r, known := runes[string(line)]
			if !known {
				r = afterSurrogates + rune(len(runes))
				runes[string(line)] = r
			}
			encoded[i] = r
		}
		return encoded
	}
	var edits []Edit
	inOld, inFresh := start, start
	joins := false
	for _, part := range diffmatchpatch.New().DiffMainRunes(encode(old[start:]), encode(fresh[start:]), false) {
		count := utf8.RuneCountInString(part.Text)
		if count == 0 {
			continue
		}
		if part.Type == diffmatchpatch.DiffEqual {
			inOld += count
			inFresh += count
			joins = false
			continue
		}
		if !joins {
			edits = append(edits, Edit{Start: inOld, End: inOld})
			joins = true
		}
		edit := &edits[len(edits)-1]
		if part.Type == diffmatchpatch.DiffDelete {
			inOld += count
			edit.End = inOld
		} else {
			edit.Lines = append(edit.Lines, fresh[inFresh:inFresh+count]...)
			inFresh += count
		}
	}
	return edits
}

// Apply returns the old lines with the edits made, which must be in order.
func Apply(old [][]byte, edits []Edit) []byte {
	var lines [][]byte
	done := 0
	for _, edit := range edits {
		lines = append(append(lines, old[done:edit.Start]...), edit.Lines...)
		done = edit.End
	}
	return bytes.Join(append(lines, old[done:]...), nil)
}

// Resembles reports whether two texts have at least half of the longer one's lines in common.
func Resembles(old, fresh []byte) bool {
	unmatched := map[string]int{}
	oldLines, freshLines := Split(old), Split(fresh)
	for _, line := range oldLines {
		unmatched[string(line)]++
	}
	shared := 0
	for _, line := range freshLines {
		if unmatched[string(line)] > 0 {
			unmatched[string(line)]--
			shared++
		}
	}
	return shared*2 >= max(len(oldLines), len(freshLines))
}
