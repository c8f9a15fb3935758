package secret

import (
	"slices"
	"strings"
)

// shortest is the least length of a value that is looked for. Shorter ones,
// such as "1" and "false", would mangle ordinary output.
const shortest = 6

// Masker hides known values wherever they occur, and changes nothing else, so
// it suits a program's output. It is immutable, and nil masks nothing.
type Masker struct{ values []string }

// NewMasker returns a masker for the secrets among NAME=value entries, or nil
// if there are none.
func NewMasker(env []string) *Masker {
	var values []string
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if len(value) < shortest {
			continue
		}
		if IsName(name) {
			// Line by line, since a terminal changes the line ends.
			for line := range strings.Lines(value) {
				values = append(values, strings.TrimSpace(line))
			}
		} else if isToken(value) {
			values = append(values, value)
		}
		if scheme := strings.Index(value, "://"); scheme >= 0 {
			if from, to := urlPassword(value, scheme+len("://")); from < to {
				values = append(values, value[from:to])
			}
		}
	}
	return (*Masker)(nil).With(slices.DeleteFunc(values, func(v string) bool { return len(v) < shortest })...)
}

// With returns a masker that also hides these values, however short.
func (m *Masker) With(values ...string) *Masker {
	var all []string
	if m != nil {
		all = slices.Clone(m.values)
	}
	for _, value := range values {
		if value != "" && !slices.Contains(all, value) {
			all = append(all, value)
		}
	}
	if all == nil {
		return nil
	}
	return &Masker{all}
}

// Mask replaces every occurrence of a value. Overlapping ones become one mask.
func (m *Masker) Mask(text string) string {
	if m == nil {
		return text
	}
	var spans [][2]int
	for _, value := range m.values {
		for at := 0; ; {
			i := strings.Index(text[at:], value)
			if i < 0 {
				break
			}
			spans = append(spans, [2]int{at + i, at + i + len(value)})
			at += i + len(value)
		}
	}
	slices.SortFunc(spans, func(a, b [2]int) int { return a[0] - b[0] })
	return replace(text, func(yield func(int, int) bool) {
		for _, span := range spans {
			if !yield(span[0], span[1]) {
				return
			}
		}
	})
}

// Unfinished returns the length of the longest end of text that is the start
// of a value. Whoever cuts a stream into pieces leaves that much for the next
// piece, so that no value is split and slips through.
func (m *Masker) Unfinished(text string) int {
	longest := 0
	if m == nil {
		return 0
	}
	for _, value := range m.values {
		for n := min(len(value)-1, len(text)); n > longest; n-- {
			if strings.HasSuffix(text, value[:n]) {
				longest = n
			}
		}
	}
	return longest
}
