package search

import (
	"bytes"
	"iter"
)

// Matcher finds the lines that match a pattern. It is for one goroutine at a
// time; Clone makes one for another.
type Matcher struct {
	prog   *program
	probes []probe

	dfa *dfa
	// hits holds where each probe's text next occurs.
	hits []int
}

// Line is a matching line, as offsets in the text. End excludes the newline,
// and At is where the first match was complete.
type Line struct{ Start, At, End int }

// NewMatcher compiles a pattern in RE2 syntax, or a literal one.
func NewMatcher(pattern string, literal, ignoreCase bool) (*Matcher, error) {
	tree, prog, err := compile(pattern, literal, ignoreCase)
	if err != nil {
		return nil, err
	}
	return (&Matcher{prog: newProgram(prog), probes: probesFor(tree)}).Clone(), nil
}

// Clone returns a matcher of the same pattern.
func (m *Matcher) Clone() *Matcher {
	return &Matcher{prog: m.prog, probes: m.probes, dfa: newDFA(m.prog), hits: make([]int, len(m.probes))}
}

// Lines yields the matching lines of UTF-8 text. Lines end in LF or CRLF.
func (m *Matcher) Lines(text []byte) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		for i := range m.hits {
			m.hits[i] = -1
		}
		for from := 0; from < len(text); {
			// With probes the automaton reads one likely line; without, all that is left.
			start, end := from, len(text)
			if len(m.probes) > 0 {
				hit := m.nextHit(text, from)
				if hit == len(text) {
					return
				}
				start, end = lineStart(text, from, hit), min(lineEnd(text, hit)+1, len(text))
			}
			from = end
			if at := m.dfa.find(text[start:end]); at >= 0 {
				at += start
				line := Line{Start: lineStart(text, start, at), At: at, End: lineEnd(text, at)}
				if !yield(line) {
					return
				}
				from = line.End + 1
			}
		}
	}
}

func (m *Matcher) nextHit(text []byte, from int) int {
	first := len(text)
	for i := range m.probes {
		if m.hits[i] < from {
			m.hits[i] = m.probes[i].find(text, from)
		}
		first = min(first, m.hits[i])
	}
	return first
}

// RulesOut reports that raw cannot match, in whichever encoding it is that
// writes ASCII as ASCII. Most files then need no decoding.
func (m *Matcher) RulesOut(raw []byte) bool {
	for i := range m.probes {
		if p := &m.probes[i]; !p.ascii || p.find(raw, 0) < len(raw) {
			return false
		}
	}
	return len(m.probes) > 0
}

func lineStart(text []byte, from, at int) int {
	return from + bytes.LastIndexByte(text[from:at], '\n') + 1
}

func lineEnd(text []byte, at int) int {
	if n := bytes.IndexByte(text[at:], '\n'); n >= 0 {
		return at + n
	}
	return len(text)
}
