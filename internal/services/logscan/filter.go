package logscan

import "github.com/deskrig/deskrig/internal/files/search"

// filter is the patterns that a line must all match. It is for one goroutine.
type filter []*search.Matcher

func newFilter(keyword, regex string) (f filter, err error) {
	for i, pattern := range []string{keyword, regex} {
		if literal := i == 0; pattern != "" {
			m, err := search.NewMatcher(pattern, literal, literal)
			if err != nil {
				return nil, err
			}
			f = append(f, m)
		}
	}
	return f, nil
}

func (f filter) clone() (clone filter) {
	for _, m := range f {
		clone = append(clone, m.Clone())
	}
	return clone
}

func (f filter) hits(text []byte) (hits []search.Line) {
	if len(f) == 0 {
		return nil
	}
	for line := range f[0].Lines(text) {
		if len(f) == 1 || len(f[1:].hits(text[line.Start:line.End+1])) > 0 {
			hits = append(hits, line)
		}
	}
	return hits
}
