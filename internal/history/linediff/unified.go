package linediff

import (
	"bytes"
	"fmt"
)

// contextLines is how many unchanged lines stand around a change.
const contextLines = 3

// Hunks groups edits that are so near that their context would meet.
func Hunks(edits []Edit) (hunks [][]Edit) {
	for len(edits) > 0 {
		count := 1
		for count < len(edits) && edits[count].Start-edits[count-1].End <= 2*contextLines {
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

// WriteUnified writes the hunks of a unified diff.
func WriteUnified(out *bytes.Buffer, old [][]byte, edits []Edit) {
	shift := 0
	for _, hunk := range Hunks(edits) {
		start := max(0, hunk[0].Start-contextLines)
		end := min(len(old), hunk[len(hunk)-1].End+contextLines)
		added, removed := Count(hunk)
		fmt.Fprintf(out, "@@ -%s +%s @@\n", span(start, end-start), span(start+shift, end-start+added-removed))
		shift += added - removed
		for _, edit := range hunk {
			writeLines(out, ' ', old[start:edit.Start])
			writeLines(out, '-', old[edit.Start:edit.End])
			writeLines(out, '+', edit.Lines)
			start = edit.End
		}
		writeLines(out, ' ', old[start:end])
	}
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

func writeLines(out *bytes.Buffer, sign byte, lines [][]byte) {
	for _, line := range lines {
		out.WriteByte(sign)
		out.Write(line)
		if line[len(line)-1] != '\n' {
			out.WriteString("\n\\ No newline at end of file\n")
		}
	}
}
