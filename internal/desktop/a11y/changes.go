package a11y

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	// maxAdded bounds, in bytes, the new lines that Changes shows.
	maxAdded = 4000
	// maxRemoved is how many lines that have gone are named. More are only counted.
	maxRemoved = 8
)

// outlineLine is a line of an outline, taken apart for comparing.
type outlineLine struct {
	whole string
	ref   string
	// content is the line without its ref and its place.
	content string
}

func outlineLines(outline string) (lines []outlineLine) {
	place := regexp.MustCompile(` @-?\d+,-?\d+$`)
	// The ref follows the role and the quoted name.
	withRef := regexp.MustCompile(`^(\w+(?: "(?:[^"\\]|\\.)*"(?: \+\d+ more)?)?) \[(e\d+)\](.*)`)
	for text := range strings.Lines(outline) {
		line := outlineLine{whole: strings.TrimSpace(text)}
		line.content = place.ReplaceAllString(line.whole, "")
		if parts := withRef.FindStringSubmatch(line.content); parts != nil {
			line.ref, line.content = parts[2], parts[1]+parts[3]
		}
		lines = append(lines, line)
	}
	return lines
}

// missingFrom returns the lines that others has no match for. A ref that only one
// side has does not count, since some apps make their elements anew each time.
func missingFrom(others, lines []outlineLine, shared map[string]bool) (missing []outlineLine) {
	key := func(line outlineLine) string {
		if shared[line.ref] {
			return line.ref + line.content
		}
		return line.content
	}
	unmatched := map[string]int{}
	for _, line := range others {
		unmatched[key(line)]++
	}
	for _, line := range lines {
		unmatched[key(line)]--
		if unmatched[key(line)] < 0 {
			missing = append(missing, line)
		}
	}
	return missing
}

// Changes compares two outlines. "+" marks a line that is new or has changed, and
// "-" one that has gone. A line that has only moved is left out.
func Changes(before, after string) string {
	old, now := outlineLines(before), outlineLines(after)
	oldRefs, shared := map[string]bool{}, map[string]bool{}
	for _, line := range old {
		oldRefs[line.ref] = line.ref != ""
	}
	for _, line := range now {
		shared[line.ref] = oldRefs[line.ref]
	}

	var out strings.Builder
	added := missingFrom(old, now, shared)
	for i, line := range added {
		if out.Len() > maxAdded {
			fmt.Fprintf(&out, "+ %d more lines: see ui_snapshot\n", len(added)-i)
			break
		}
		out.WriteString("+ " + line.whole + "\n")
	}
	removed := slices.DeleteFunc(missingFrom(now, old, shared), func(line outlineLine) bool { return shared[line.ref] })
	if len(removed) > maxRemoved {
		fmt.Fprintf(&out, "- %d lines have gone\n", len(removed))
		return out.String()
	}
	for _, line := range removed {
		out.WriteString("- " + line.content + "\n")
	}
	return out.String()
}
