// Package logscan finds the latest matching lines of a log. It reads from the
// end, so the cost depends on how far back they are and not on the log's size.
// It knows nothing of where a log comes from.
package logscan

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/deskrig/deskrig/internal/files/search"
)

const (
	// maxShown keeps one minified blob from crowding out every other line.
	maxShown = 2000

	gapSeparator = "--"
)

// Query selects lines. A line must match both Keyword and Regex, if given.
type Query struct {
	// Keyword is literal text in any letter case.
	Keyword string
	Regex   string

	// Lines is the most matching lines, Context the lines shown around each,
	// and Limit the most bytes of text.
	Lines, Context, Limit int

	// Mask, if set, hides secrets in a line before it is cut and shown.
	Mask func(string) string
}

// Result is the lines found, oldest first.
type Result struct {
	Text    string
	Matches int

	// Earlier is how many bytes of the log come before the point where the
	// scan stopped. They may hold more matches.
	Earlier int64

	// Truncated says that the limit or the time ran out before Lines were found.
	Truncated bool
}

// Run scans logs, given newest first, as if they were one.
func Run(ctx context.Context, q Query, logs ...*Log) (Result, error) {
	f, err := newFilter(q.Keyword, q.Regex)
	if err != nil {
		return Result{}, err
	}
	s := &scan{Query: q, filter: f}
	for _, log := range logs {
		end, lastShown := log.end, log.end
		// Most queries want the last few lines, so the first read is small.
		for size := minChunk; end > log.start && !s.finished(); size = min(2*size, chunkSize) {
			if ctx.Err() != nil {
				s.Truncated = true
				break
			}
			raw, err := log.linesBefore(end, size)
			if err != nil {
				return Result{}, err
			}
			end -= int64(len(raw))
			shown := len(s.shown)
			s.Earlier += int64(s.take(log.decode(raw)))
			if len(s.shown) > shown {
				lastShown = end
			} else if lastShown-end >= skipAfter && !s.finished() {
				if resume := s.skipUnmatched(ctx, log, end); resume < end {
					end = resume
					s.following = nil
					s.gap = true
				}
				lastShown = end
			}
		}
		s.Earlier += end - log.start
	}
	slices.Reverse(s.shown)
	if len(s.shown) > 0 {
		s.Text = strings.Join(s.shown, "\n") + "\n"
	}
	return s.Result, nil
}

// scan is fed lines from the newest to the oldest.
type scan struct {
	Query
	Result
	filter filter

	shown []string
	size  int

	// contextDue is how many more lines precede the last match as its context.
	contextDue int

	// following holds the latest lines passed over, in case a match comes
	// just before them; gap says that others were passed over too.
	following []string
	gap       bool
}

func (s *scan) finished() bool { return s.Truncated || (s.Matches >= s.Lines && s.contextDue == 0) }

// take consumes whole lines, and returns how many bytes it had no need of. A stack
// trace is taken as one line.
func (s *scan) take(text []byte) (unused int) {
	hits := s.filter.hits(text)
	var traces []span
	if len(hits) > 0 || len(s.filter) == 0 {
		traces = tracesIn(text)
		hits, traces = widen(hits, traces, len(s.filter) == 0)
	}
	for end := len(text); end > 0; {
		if s.finished() {
			return end
		}
		if len(s.filter) > 0 && s.contextDue == 0 {
			end = s.skip(text, hits, end)
			if end == 0 {
				break
			}
		}
		start := bytes.LastIndexByte(text[:end-1], '\n') + 1
		if last := len(traces) - 1; last >= 0 && traces[last].end == end {
			start = traces[last].start
			traces = traces[:last]
		}
		matched, at := len(s.filter) == 0, 0
		if last := len(hits) - 1; last >= 0 && hits[last].Start == start {
			matched = true
			at = hits[last].At - start
			hits = hits[:last]
		}
		if from := blankRunBefore(text, end); from < end && (len(s.filter) == 0 || !matched) {
			start = from
			s.line("", matched)
			for len(hits) > 0 && hits[len(hits)-1].Start >= start {
				hits = hits[:len(hits)-1]
			}
		} else {
			s.line(s.displayAll(text[start:end], at), matched)
		}
		if s.Truncated {
			return end
		}
		end = start
	}
	return 0
}

// widen makes one hit of each trace that has any, and keeps only those traces, or all.
func widen(hits []search.Line, traces []span, keepAll bool) (wide []search.Line, kept []span) {
	if keepAll || len(traces) == 0 {
		return hits, traces
	}
	for _, hit := range hits {
		for len(traces) > 0 && traces[0].end <= hit.Start {
			traces = traces[1:]
		}
		switch {
		case len(traces) == 0 || hit.Start < traces[0].start:
			wide = append(wide, hit)
		case len(kept) == 0 || kept[len(kept)-1] != traces[0]:
			kept = append(kept, traces[0])
			wide = append(wide, search.Line{Start: traces[0].start, At: hit.At, End: traces[0].end - 1})
		}
	}
	return wide, kept
}

// blankRunBefore returns the start of three or more blank lines that finish at end, as a
// program leaves when it clears the screen, or else end. They are shown as one.
func blankRunBefore(text []byte, end int) int {
	content := len(bytes.TrimRight(text[:end], " \t\r\n"))
	start := 0
	if content > 0 {
		start = content + bytes.IndexByte(text[content:end], '\n') + 1
	}
	if bytes.Count(text[start:end], []byte("\n")) < 3 {
		return end
	}
	return start
}

// skip moves end back to the last line that could be shown.
func (s *scan) skip(text []byte, hits []search.Line, end int) int {
	next := 0
	if len(hits) > 0 {
		next = hits[len(hits)-1].End + 1
	}
	for i := 0; i < s.Context && next < end; i++ {
		next += bytes.IndexByte(text[next:], '\n') + 1
	}
	if next < end {
		s.following, s.gap = nil, true
	}
	return min(next, end)
}

func (s *scan) line(line string, matched bool) {
	switch {
	case matched && s.Matches < s.Lines:
		group := append(s.following, line)
		if s.gap && s.Context > 0 && len(s.shown) > 0 {
			group = slices.Insert(group, 0, gapSeparator)
		}
		// The first match is worth more than the context that follows it.
		for len(s.shown) == 0 && len(group) > 1 && sizeOf(group) > s.Limit {
			group = group[1:]
		}
		if s.show(group...) {
			s.Matches++
			if len(s.filter) == 0 {
				s.Matches += strings.Count(line, "\n")
			}
		}
		s.following = nil
		s.gap = false
		s.contextDue = s.Context
	case s.contextDue > 0:
		s.contextDue--
		s.show(line)
	default:
		s.following = append(s.following, line)
		if len(s.following) > s.Context {
			s.following, s.gap = s.following[1:], true
		}
	}
}

func (s *scan) show(lines ...string) bool {
	s.size += sizeOf(lines)
	if s.size > s.Limit {
		s.Truncated = true
		return false
	}
	s.shown = append(s.shown, lines...)
	return true
}

func sizeOf(lines []string) (size int) {
	for _, line := range lines {
		size += len(line) + 1
	}
	return size
}

var colours = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;:]*[mK]") })

// displayAll is display for a line or a trace. One that is over the limit by itself
// loses its middle, since its cause is at one end or the other.
func (s *scan) displayAll(raw []byte, at int) string {
	if bytes.IndexByte(raw, '\n') == len(raw)-1 {
		return s.display(raw, at)
	}
	var all []string
	for line := range bytes.Lines(raw) {
		all = append(all, s.display(line, max(at, 0)))
		at -= len(line)
	}
	const noteSize = 40
	if size := sizeOf(all); size > s.Limit {
		from, to := len(all)/2, len(all)/2
		for size+noteSize > s.Limit && to-from < len(all) {
			if from > len(all)-to {
				from--
				size -= len(all[from]) + 1
			} else {
				size -= len(all[to]) + 1
				to++
			}
		}
		all = slices.Replace(all, from, to, fmt.Sprintf("[%d lines of this trace left out]", to-from))
	}
	return strings.Join(all, "\n")
}

// display returns a line as it is shown, without colours. A long one is cut around at.
func (s *scan) display(raw []byte, at int) string {
	line := strings.ToValidUTF8(string(bytes.TrimRight(raw, "\r\n")), "\uFFFD")
	if strings.Contains(line, "\x1b[") {
		line = colours().ReplaceAllString(line, "")
		at = len(colours().ReplaceAll(raw[:min(at, len(raw))], nil))
	}
	if s.Mask != nil {
		line = s.Mask(line)
	}
	const noteSize = 50
	room := min(s.Limit-1, max(maxShown, s.Limit/6))
	if len(line) <= room {
		return line
	}
	room = max(room-noteSize, 0)
	from := max(min(at-room/2, len(line)-room), 0)
	to := from + room
	for from < to && !utf8.RuneStart(line[from]) {
		from++
	}
	for to > from && to < len(line) && !utf8.RuneStart(line[to]) {
		to--
	}
	return fmt.Sprintf("%s [%d of this line's %d bytes]", line[from:to], to-from, len(line))
}
