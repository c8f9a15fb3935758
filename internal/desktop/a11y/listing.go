package a11y

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// snippetReach is how many bytes of a long line are shown on each side of a match.
const snippetReach = 100

// Listing is a tree as text or as an outline. Parts of it can be picked out.
type Listing struct {
	Text string

	headings []heading
	// indented is set for an outline, where a node's children follow its line.
	indented bool
}

// heading is where a section starts in a Listing.
type heading struct {
	node   *Node
	offset int
}

// sectionEnd returns the offset of the next heading that is not a subheading.
func (l Listing) sectionEnd(i int) int {
	level := l.headings[i].node.Level
	for _, next := range l.headings[i+1:] {
		if next.node.Level <= level {
			return next.offset
		}
	}
	return len(l.Text)
}

// Section returns a heading with all that stands under it.
func (l Listing) Section(n *Node) Listing {
	first := slices.IndexFunc(l.headings, func(h heading) bool { return h.node == n })
	if first < 0 {
		return Listing{}
	}
	start, end := l.headings[first].offset, l.sectionEnd(first)
	section := Listing{Text: l.Text[start:end], indented: l.indented}
	for _, h := range l.headings[first:] {
		if h.offset < end {
			section.headings = append(section.headings, heading{h.node, h.offset - start})
		}
	}
	return section
}

// Headings lists the headings by level, each with its offset and the size of its
// section, as in:
//
//	"Install" offset=120 size=2400
//	 "On Debian" offset=300 size=800
//
// If ref is not nil, it gives each a reference too.
func (l Listing) Headings(ref func(*Node) string) string {
	var out strings.Builder
	for i, h := range l.headings {
		fmt.Fprintf(&out, "%*s%s", min(max(0, h.node.Level-1), 8), "", quote(h.node.Label()))
		if ref != nil && h.node.Element != nil {
			fmt.Fprintf(&out, " [%s]", ref(h.node))
		}
		fmt.Fprintf(&out, " offset=%d size=%d\n", h.offset, l.sectionEnd(i)-h.offset)
	}
	return out.String()
}

// span is a range of bytes in a Listing.
type span struct{ start, end int }

// Search returns the sections whose headings match a query, and then the other
// places that do, and how many of both there are. Letter case and the amount of
// white space are ignored. Each part begins with its offset, to read on from.
func (l Listing) Search(query string) (found string, matches int) {
	words := strings.Fields(strings.ToValidUTF8(query, " "))
	if len(words) == 0 {
		return "", 0
	}
	for i, word := range words {
		words[i] = regexp.QuoteMeta(word)
	}
	pattern := regexp.MustCompile(`(?i)` + strings.Join(words, `[\s\x{a0}]+`))

	sections := l.matchingSections(pattern)
	parts := slices.Clone(sections)
	var last span
	for _, at := range pattern.FindAllStringIndex(l.Text, -1) {
		holds := func(s span) bool { return s.start <= at[0] && at[1] <= s.end }
		if !holds(last) && !slices.ContainsFunc(sections, holds) {
			last = l.around(span{at[0], at[1]})
			parts = append(parts, last)
		}
	}
	var out strings.Builder
	for _, part := range parts {
		fmt.Fprintf(&out, "[offset %d]\n%s\n", part.start, strings.TrimRight(l.Text[part.start:part.end], "\n"))
	}
	return out.String(), len(parts)
}

// matchingSections prefers headings that match as a whole: "Chapter 1" does not
// mean Chapter 10 too.
func (l Listing) matchingSections(pattern *regexp.Regexp) []span {
	var whole, partial []span
	for i, h := range l.headings {
		label := h.node.Label()
		matched := pattern.FindString(label)
		if matched == "" {
			continue
		}
		into := &partial
		if matched == label {
			into = &whole
		}
		if n := len(*into); n == 0 || (*into)[n-1].end <= h.offset {
			*into = append(*into, span{h.offset, l.sectionEnd(i)})
		}
	}
	if len(whole) > 0 {
		return whole
	}
	return partial
}

// around widens a match to its line. In a text, a long line is cut; in an outline,
// the line's children are added or, after a text, the control that it may label.
func (l Listing) around(match span) span {
	start := strings.LastIndexByte(l.Text[:match.start], '\n') + 1
	end := l.lineEnd(match.end)
	if !l.indented {
		start = max(start, match.start-snippetReach)
		end = min(end, match.end+snippetReach)
		for start > 0 && !utf8.RuneStart(l.Text[start]) {
			start--
		}
		for end < len(l.Text) && !utf8.RuneStart(l.Text[end]) {
			end++
		}
		return span{start, end}
	}
	depth := indentOf(l.Text[start:])
	if l.isText(start) && end < len(l.Text) && !l.isText(end) {
		return span{start, l.lineEnd(end)}
	}
	for end < len(l.Text) && indentOf(l.Text[end:]) > depth {
		end = l.lineEnd(end)
	}
	return span{start, end}
}

// lineEnd returns the start of the line after the one that holds an offset.
func (l Listing) lineEnd(offset int) int {
	if i := strings.IndexByte(l.Text[offset:], '\n'); i >= 0 {
		return offset + i + 1
	}
	return len(l.Text)
}

func (l Listing) isText(lineStart int) bool {
	return strings.HasPrefix(strings.TrimLeft(l.Text[lineStart:], " "), `"`)
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
