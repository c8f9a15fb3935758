package charset

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// AsTyped returns a name as a person would type it from the screen: with composed
// accents, plain spaces and quotes, and nothing invisible. macOS, for one, puts
// U+202F into the names of screenshots, and archives from it have decomposed accents.
func AsTyped(name string) string {
	if IsASCII(name) || !utf8.ValidString(name) {
		return name
	}
	return norm.NFC.String(strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Zs, r):
			return ' '
		case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
			return -1
		case r == '‘' || r == '’':
			return '\''
		case r == '\u2010' || r == '\u2011': // a hyphen, and one that does not break
			return '-'
		}
		return r
	}, name))
}

// IsASCII reports whether text has no other characters.
func IsASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
