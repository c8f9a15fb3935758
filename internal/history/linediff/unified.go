package linediff

import (
	"bytes"
	"fmt"
)

// UsualContext is how many unchanged lines people expect around a change.
const UsualContext = 3

// Layout is how a unified diff is written.
type Layout struct {
	Context int

	// OldSkipped and NewSkipped are the lines that come before texts which are only excerpts.
	OldSkipped, NewSkipped int
}

var usual = Layout{Context: UsualContext}

// hunks groups edits that are so near that their context would meet.
func (l Layout) hunks(edits []Edit) (hunks [][]Edit) {
	for len(edits) > 0 {
		count := 1
		for count < len(edits) && edits[count].Start-edits[count-1].End <= 2*l.Context {
			count++
		}
		hunks = append(hunks, edits[:count])
		edits = edits[count:]
	}
	return hunks
}

// Count returns how many lines the edits add and remove.
func Count(edits []Edit) (added, removed int) {
	for _, edit := range edits {
		added += len(edit.Lines)
		removed += edit.End - edit.Start
	}
	return added, removed
}

// WriteUnified writes the hunks of a unified diff, in the usual layout.
func WriteUnified(out *bytes.Buffer, old [][]byte, edits []Edit) {
	usual.Write(out, old, edits)
}

// Write writes the hunks of a unified diff.
func (l Layout) Write(out *bytes.Buffer, old [][]byte, edits []Edit) {
	shift := l.NewSkipped
	for _, hunk := range l.hunks(edits) {
		start := max(0, hunk[0].Start-l.Context)
		end := min(len(old), hunk[len(hunk)-1].End+l.Context)
		added, removed := Count(hunk)
		WriteHeader(out, start+l.OldSkipped, end-start, start+shift, end-start+added-removed)
		shift += added - removed
		for _, edit := range hunk {
			WriteLines(out, ' ', old[start:edit.Start])
			WriteLines(out, '-', old[edit.Start:edit.End])
			WriteLines(out, '+', edit.Lines)
			start = edit.End
		}
		WriteLines(out, ' ', old[start:end])
	}
}

// WriteHeader begins a hunk. Its starts count from 0.
func WriteHeader(out *bytes.Buffer, oldStart, oldCount, newStart, newCount int) {
	fmt.Fprintf(out, "@@ -%s +%s @@\n", span(oldStart, oldCount), span(newStart, newCount))
}

// span counts lines from 1. One without lines is named by the line before it.
func span(start, count int) string {
	switch count {
	case 0:
		return fmt.Sprintf("%d,0", start)
	case 1:
		return fmt.Sprint(start + 1)
	}
	return fmt.Sprintf("%d,%d", start+1, count)
}

// WriteLines puts a sign before each.
func WriteLines(out *bytes.Buffer, sign byte, lines [][]byte) {
	for _, line := range lines {
		out.WriteByte(sign)
		out.Write(line)
		if line[len(line)-1] != '\n' {
			out.WriteString("\n\\ No newline at end of file\n")
		}
	}
}
