package files

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/charset"
	"github.com/deskrig/deskrig/internal/history/linediff"
)

const (
	// FullContext is the lines around a change that a person is used to.
	FullContext = linediff.UsualContext

	// contextBytes bounds the context on each side, for files of very long lines.
	contextBytes = 2000

	// maxCompared bounds the lines that are compared with each other. More are
	// shown as all removed and all added.
	maxCompared = 200_000
)

// A region is a changed part of the current text, which has grown by so much.
type region struct{ start, end, grown int }

// compose adds spans, each about to grow as it says, to the regions
// that earlier edits changed.
func compose(earlier, spans []region) []region {
	var all []region
	shift := 0
	for len(earlier)+len(spans) > 0 {
		var next region
		growth := 0
		if len(spans) == 0 || len(earlier) > 0 && earlier[0].start < spans[0].start {
			next, earlier = earlier[0], earlier[1:]
		} else {
			next, spans = spans[0], spans[1:]
			growth = next.grown
		}
		if last := len(all) - 1; last >= 0 && next.start+shift <= all[last].end {
			all[last].end = max(all[last].end, next.end+shift) + growth
			all[last].grown += next.grown
		} else {
			all = append(all, region{next.start + shift, next.end + shift + growth, next.grown})
		}
		shift += growth
	}
	return all
}

// diff compares only the lines around each region, so its time follows the
// size of the change and not of the file. It counts the regions past the limit.
func diff(before, after []byte, changed []region, context, limit int) (text string, omitted int) {
	var out strings.Builder
	newline, window := []byte("\n"), min(4*limit, maxCompared/4)
	line, counted, grown, linesGrown := 0, 0, 0, 0
	for len(changed) > 0 {
		start, end := contextStart(after, changed[0].start, context), contextEnd(after, changed[0].end, context)
		n, growth := 1, changed[0].grown
		for ; n < len(changed); n++ {
			// A window never ends inside a change, so that both sides line up.
			if next := changed[n]; next.start >= end && (end-start > window || contextStart(after, next.start, context) > end) {
				break
			} else if end-start > window {
				end = next.start
				break
			}
			end, growth = contextEnd(after, changed[n].end, context), growth+changed[n].grown
		}
		start = max(start, counted)
		old, fresh := before[start-grown:end-grown-growth], after[start:end]
		line += bytes.Count(after[counted:start], newline)

		lead, trail := "", ""
		if start > 0 && after[start-1] != '\n' {
			lead = "…"
		}
		if end < len(after) && (end == 0 || after[end-1] != '\n') {
			trail = "…\n"
		}
		text := hunks(excerpt{lead, old, trail, line - linesGrown}, excerpt{lead, fresh, trail, line}, context, limit)
		if room := limit - out.Len(); len(text) > room {
			out.WriteString(cut(text, room))
			break
		}
		out.WriteString(text)
		line += bytes.Count(fresh, newline)
		linesGrown += bytes.Count(fresh, newline) - bytes.Count(old, newline)
		changed, counted, grown = changed[n:], end, grown+growth
	}
	return out.String(), len(changed)
}

// briefDiff is diff for the first changed line, and lists where the others are.
func briefDiff(before, after []byte, changed []region, context, limit int) (text string, omitted int) {
	first := 1
	for first < len(changed) && changed[first].start < contextEnd(after, changed[first-1].end, context) {
		first++
	}
	if text, omitted = diff(before, after, changed[:first], context, limit); omitted > 0 || first == len(changed) {
		return text, omitted + len(changed) - first
	}
	list, line, listed, at := []byte(text+"@@ also changed, at lines"), 1, 0, 0
	const end = " @@\n"
	for i, next := range changed[first:] {
		if line, at = line+bytes.Count(after[at:next.start], []byte("\n")), next.start; line == listed {
			continue
		}
		longer := fmt.Append(list, " ", line)
		if len(longer)+len(end) > limit {
			omitted = len(changed) - first - i
			break
		}
		list, listed = longer, line
	}
	if listed == 0 {
		return text, omitted
	}
	return string(list) + end, omitted
}

// cut ends text at a line end within room, or inside a line that is very long.
func cut(text string, room int) string {
	const mark = "…\n"
	whole := strings.LastIndexByte(text[:room], '\n') + 1
	if room-whole < 500 {
		return text[:whole]
	}
	return strings.ToValidUTF8(text[:room-len(mark)], "") + mark
}

// heading names the file that hunks are in. With context they make a patch,
// which names it twice.
func heading(name string, context int) string {
	if name = charset.Printable(name); context > 0 {
		return "--- " + name + "\n+++ " + name + "\n"
	}
	return "+++ " + name + "\n"
}

// An excerpt is part of a text, after so many whole lines. Lead and trail mark
// where it cuts a line.
type excerpt struct {
	lead  string
	text  []byte
	trail string
	after int
}

// lines returns them as they are shown, from at most so many bytes.
func (e excerpt) lines(most int) [][]byte {
	shown := slices.Concat([]byte(e.lead), e.text[:min(len(e.text), most)], []byte(e.trail))
	return linediff.Split(bytes.ToValidUTF8(shown, []byte("\uFFFD")))
}

func (e excerpt) count() int {
	n := bytes.Count(e.text, []byte("\n"))
	if len(e.text) > 0 && e.text[len(e.text)-1] != '\n' {
		n++
	}
	return n
}

// hunks compares two excerpts. Its text may stop anywhere after limit.
func hunks(old, fresh excerpt, context, limit int) string {
	var out bytes.Buffer
	if old.count()+fresh.count() > maxCompared {
		linediff.WriteHeader(&out, old.after, old.count(), fresh.after, fresh.count())
		linediff.WriteLines(&out, '-', old.lines(limit))
		linediff.WriteLines(&out, '+', fresh.lines(limit))
		return out.String()
	}
	oldLines := old.lines(math.MaxInt)
	layout := linediff.Layout{Context: context, OldSkipped: old.after, NewSkipped: fresh.after}
	layout.Write(&out, oldLines, linediff.Edits(oldLines, fresh.lines(math.MaxInt)))
	return out.String()
}

func contextStart(text []byte, at, lines int) int {
	floor := max(0, at-contextBytes)
	for i := range lines + 1 {
		found := bytes.LastIndexByte(text[floor:at], '\n')
		if found < 0 {
			if i == 0 || floor == 0 {
				return floor
			}
			break
		}
		at = floor + found
	}
	return at + 1
}

func contextEnd(text []byte, at, lines int) int {
	ceiling := min(len(text), at+contextBytes)
	for i := range lines + 1 {
		found := bytes.IndexByte(text[at:ceiling], '\n')
		if found < 0 {
			if i == 0 || ceiling == len(text) {
				return ceiling
			}
			break
		}
		at += found + 1
	}
	return at
}
