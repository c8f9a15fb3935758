// Package document puts a document together from what a scrolled window showed,
// and outlines it. It knows nothing of the desktop.
package document

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/agnivade/levenshtein"
)

const (
	// maxCutOff is the most letters that the bottom edge of a view can garble.
	maxCutOff = 160

	// slips is how many letters two readings of one view may differ by.
	slips = 4
)

// Pages joins overlapping views of one document. Each view may also show
// toolbars that do not move, and half a line at its top and bottom.
type Pages struct {
	lines []string

	// The last view is the lines of the document at these places.
	last []int
}

// Add merges the next view, and reports whether it showed anything new.
func (p *Pages) Add(view string) (grew bool) {
	var shown []string
	for line := range strings.Lines(view) {
		if line = strings.TrimSpace(line); key(line) != "" {
			shown = append(shown, line)
		}
	}
	places := p.align(shown)
	from, to := fresh(shown, places)
	// The new lines go between the known ones around them, in place of whatever
	// the last view made of its cut-off bottom line.
	at, end := len(p.lines), len(p.lines)
	if to < len(places) {
		at, end = places[to], places[to]
	}
	if from > 0 && from < to && weight(p.lines[places[from-1]+1:end]) <= maxCutOff {
		at = places[from-1] + 1
		p.lines[at-1] = shown[from-1]
	}
	grew = weight(shown[from:to]) > weight(p.lines[at:end])+slips
	p.lines = slices.Replace(p.lines, at, end, shown[from:to]...)
	p.last = nil
	for i, place := range places {
		switch {
		case i >= from && i < to:
			p.last = append(p.last, at+i-from)
		case place >= end:
			p.last = append(p.last, place+(to-from)-(end-at))
		case place >= 0:
			p.last = append(p.last, place)
		}
	}
	return grew
}

// Text is the document so far.
func (p *Pages) Text() string { return strings.Join(p.lines, "\n") }

// align finds the longest run of lines, in order, that a view shares with the
// last one. It returns each line's place in the document, or -1.
func (p *Pages) align(shown []string) []int {
	common := make([][]int, len(shown)+1)
	for i := range common {
		common[i] = make([]int, len(p.last)+1)
	}
	for i := len(shown) - 1; i >= 0; i-- {
		for j := len(p.last) - 1; j >= 0; j-- {
			common[i][j] = max(common[i+1][j], common[i][j+1])
			if score := likeness(shown[i], p.lines[p.last[j]]); score > 0 {
				common[i][j] = max(common[i][j], common[i+1][j+1]+score)
			}
		}
	}
	places := slices.Repeat([]int{-1}, len(shown))
	for i, j := 0, 0; i < len(shown) && j < len(p.last); {
		switch common[i][j] {
		case common[i][j+1]:
			j++
		case common[i+1][j]:
			i++
		default:
			places[i] = p.last[j]
			i, j = i+1, j+1
		}
	}
	return places
}

// fresh finds the new lines of a view. They follow the overlap, which is the
// most text in a row that has a place; what differs above it is a toolbar.
func fresh(shown []string, places []int) (from, to int) {
	heaviest := func(first int, placed bool) (from, to int) {
		from, to = len(places), len(places)
		for start, i := first, first; i < len(places); i++ {
			if places[i] >= 0 != placed {
				start = i + 1
			} else if weight(shown[start:i+1]) >= weight(shown[from:to]) {
				from, to = start, i+1
			}
		}
		return from, to
	}
	if start, end := heaviest(0, true); start < end {
		return heaviest(end, false)
	}
	return 0, len(places)
}

func weight(lines []string) int { return len(key(strings.Join(lines, ""))) }

// likeness is 0 for different lines. It allows for OCR's slips, but prefers an
// exact match, and lines that differ in a number are different.
func likeness(a, b string) int {
	a, b = key(a), key(b)
	digits := func(s string) string {
		return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return !unicode.IsDigit(r) }), "")
	}
	switch {
	case a == b:
		return 4
	case digits(a) == digits(b) && 6*levenshtein.ComputeDistance(a, b) <= len([]rune(a)):
		return 1
	}
	return 0
}

// key is a line's letters and digits.
func key(line string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, line)
}

var sectionRequest = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:[读念看]到|\b(?:until|up to|stop at) )(?:the )?(.{1,60}?)(?:为止|就[停行好可]| section| please|[,!?，。！？]|\.\s|\.?$)`)
})

// SectionIn returns the section at which a request says to stop, or "".
func SectionIn(request string) string {
	match := sectionRequest().FindStringSubmatch(request)
	if match == nil || slices.Contains([]string{"end", "bottom", "最后", "结尾", "结束", "底"}, key(match[1])) {
		return ""
	}
	return strings.Trim(match[1], ` "'“”「」《》`)
}

// Before returns the text up to the heading of a section, and whether there is
// one. A table of contents names it too, so prose must stand before it.
func Before(text, section string) (string, bool) {
	wanted, offset, prose := words(section), 0, false
	for line := range strings.Lines(text) {
		if !isHeading(line) {
			prose = prose || key(line) != ""
		} else if prose && wanted != "" && strings.HasPrefix(words(line), wanted) {
			return strings.TrimRight(text[:offset], "\n"), true
		}
		offset += len(line)
	}
	return text, false
}

var word = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\pN+|\p{Han}|[^\PL\p{Han}]+`) })

// words spells a heading so that a prefix ends with a whole word or number.
func words(heading string) (spelled string) {
	for _, each := range word().FindAllString(strings.ToLower(heading), -1) {
		spelled += each + " "
	}
	return spelled
}

func isHeading(line string) bool {
	runes := []rune(strings.TrimSpace(line))
	return len(runes) > 1 && len(line) <= 80 && !strings.ContainsAny(string(runes), "，。") &&
		!strings.ContainsRune(".,;:!?：；！？”\"", runes[len(runes)-1])
}

// Outline lists up to twelve lines that look like headings above prose, or else
// the text's first line.
func Outline(text string) string {
	var headings []string
	previous := ""
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		if isHeading(previous) && !isHeading(line) && len(headings) < 12 {
			headings = append(headings, "- "+strings.TrimLeft(previous, "# "))
		}
		previous = line
	}
	if len(headings) == 0 {
		first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
		return string([]rune(first)[:min(80, len([]rune(first)))])
	}
	return strings.Join(headings, "\n")
}
