package search

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/deskrig/deskrig/internal/base/fault"
)

func matching(m *Matcher, text string) (lines []string) {
	for line := range m.Lines([]byte(text)) {
		lines = append(lines, strings.TrimSuffix(text[line.Start:line.End], "\r"))
	}
	return lines
}

func sameAsRegexp(t interface{ Fatalf(string, ...any) }, pattern, text string) {
	m, err := NewMatcher(pattern, false, false)
	if err != nil {
		return
	}
	reference := regexp.MustCompile(pattern)
	var want []string
	for line := range strings.Lines(text) {
		bare := strings.TrimSuffix(line, "\n")
		if reference.MatchString(strings.TrimSuffix(strings.TrimSuffix(line, "\r\n"), "\n")) {
			want = append(want, strings.TrimSuffix(bare, "\r"))
		}
	}
	if got := matching(m, text); !slices.Equal(got, want) {
		t.Fatalf("%q in %q: got %q, want %q", pattern, text, got, want)
	}
}

func joined(most int, parts ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(parts), 0, most), func(s []string) string { return strings.Join(s, "") })
}

func TestLinesAgreeWithPackageRegexp(t *testing.T) {
	patterns := joined(7, "a", "Z", "Zq", "k", "→", ".", "*", "+", "?", "|", "(a|Z)", "(?:Zq)", "^", "$", `\b`, `\B`, `\w`, `\W`, `\s`, `[^a]`, `[\d_]`, "{2}", "(?i)")
	texts := joined(30, "a", "A", "Z", "z", "q", "K", "→", " ", "1", "\n", "\r\n", "\r")
	rapid.Check(t, func(t *rapid.T) {
		for range 50 {
			sameAsRegexp(t, patterns.Draw(t, "pattern"), texts.Draw(t, "text"))
		}
	})
}

func FuzzMatcher(f *testing.F) {
	f.Add(`(?i)^[]\w-]+\Q\s\E[[:alpha:]\d]$`, "a-\\sZ\r\nb")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		// Outside ASCII the classes are wider on purpose, and \s takes in \v.
		if !strings.ContainsFunc(pattern+text, func(r rune) bool { return r >= utf8.RuneSelf || r == '\v' }) && !strings.Contains(pattern, `\x`) {
			sameAsRegexp(t, pattern, text)
		}
	})
}

func TestAPatternWithTooManyStatesStillMatches(t *testing.T) {
	var text strings.Builder
	for i := range 1 << 17 {
		for bit := range 17 {
			text.WriteByte("ab"[i>>bit&1])
		}
		text.WriteByte('\n')
	}
	sameAsRegexp(t, "a[ab]{16}$", text.String())
}

func TestClassesAndAccentsCoverEveryScript(t *testing.T) {
	for pattern, want := range map[string][]string{
		`^\w+$`:    {"naïve", "cafe\u0301", "\u212Aelvin"},
		`\bve\b`:   nil,
		`café`:     {"cafe\u0301"},
		`a\sb`:     {"a\u00a0b"},
		`a b`:      {"a\u00a0b"},
		`(?i)ke`:   {"\u212Aelvin"},
		`(?i)kelv`: {"\u212Aelvin"},
	} {
		m, _ := NewMatcher(pattern, false, false)
		if got := matching(m, "naïve\ncafe\u0301\na\u00a0b\n\u212Aelvin"); !slices.Equal(got, want) {
			t.Errorf("%s found %q", pattern, got)
		}
	}
}

func TestBadPatternsAreRefused(t *testing.T) {
	for _, pattern := range []string{"(", "a(?=b)", `a\nb`, "a{2000}"} {
		if _, err := NewMatcher(pattern, false, false); !fault.Is(err, fault.InvalidArgument) {
			t.Errorf("%s gave %v", pattern, err)
		}
	}
}
