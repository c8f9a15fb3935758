package secret

import (
	"regexp"
	"slices"
	"strings"
)

const (
	// shortest is the least length of a value that is looked for. Shorter ones,
	// such as "1" and "false", would mangle ordinary output.
	shortest = 6

	// maxValues bounds the work for each piece of text. Past it, the oldest value goes.
	maxValues = 4096
)

// Masker hides known values wherever they occur, and changes nothing else, so
// it suits a program's output. It is immutable, and nil masks nothing.
type Masker struct{ values []string }

// NewMasker returns a masker for the secrets among NAME=value entries, or nil
// if there are none.
func NewMasker(env []string) *Masker { return (*Masker)(nil).WithVariables(env...) }

// WithVariables returns a masker that also hides the secrets among NAME=value
// entries. If they add none, that is m.
func (m *Masker) WithVariables(env ...string) *Masker { return m.With(Values(env)...) }

// Values returns the secrets among NAME=value entries.
func Values(env []string) []string {
	var values []string
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if len(value) < shortest {
			continue
		}
		if isSecret(name, value) {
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
	return slices.DeleteFunc(values, func(v string) bool { return len(v) < shortest })
}

// With returns a masker that also hides these values, however short. If they add
// none, that is m.
func (m *Masker) With(values ...string) *Masker {
	var all []string
	if m != nil {
		all = slices.Clip(m.values)
	}
	known := len(all)
	for _, value := range values {
		if value != "" && !slices.Contains(all, value) {
			all = append(all, value)
		}
	}
	if len(all) == known {
		return m
	}
	return &Masker{all[max(len(all)-maxValues, 0):]}
}

// Values returns what is hidden. It must not be modified.
func (m *Masker) Values() []string {
	if m == nil {
		return nil
	}
	return m.values
}

// Pattern returns a regular expression for masked text: where pattern spells out a
// value, such as a password that is also a database's name, it has the mask.
func (m *Masker) Pattern(pattern *regexp.Regexp) *regexp.Regexp {
	if m == nil || pattern == nil {
		return pattern
	}
	source := pattern.String()
	for _, value := range m.values {
		source = strings.ReplaceAll(source, regexp.QuoteMeta(value), regexp.QuoteMeta(Mask))
	}
	if source == pattern.String() {
		return pattern
	}
	either, err := regexp.Compile("(?:" + pattern.String() + ")|(?:" + source + ")")
	if err != nil {
		return pattern
	}
	return either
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
