package prose

import (
	"slices"
	"strings"
	"unicode"
)

// script is a way of writing other than Latin. Its first language stands for
// the others.
type script struct {
	languages string
	letters   []*unicode.RangeTable
}

// mixing counts the first scripts, whose voices also read Latin letters.
const mixing = 3

func scripts() []script {
	of := func(languages string, letters ...*unicode.RangeTable) script { return script{languages, letters} }
	return []script{
		of("ja", unicode.Hiragana, unicode.Katakana), of("ko", unicode.Hangul), of("zh", unicode.Han),
		of("ru uk bg kk", unicode.Cyrillic), of("el", unicode.Greek), of("ar fa ur", unicode.Arabic), of("he", unicode.Hebrew),
		of("hi mr ne", unicode.Devanagari), of("bn", unicode.Bengali), of("ml", unicode.Malayalam), of("te", unicode.Telugu),
		of("ka", unicode.Georgian), of("hy", unicode.Armenian), of("th", unicode.Thai),
	}
}

// Language guesses from the script alone, and is empty for Latin. Any Chinese,
// Japanese or Korean decides; of another script it takes more than a sign such
// as π.
func Language(text string) string {
	count := func(letters ...*unicode.RangeTable) (n int) {
		for _, r := range text {
			if unicode.In(r, letters...) {
				n++
			}
		}
		return n
	}
	latin := count(unicode.Latin)
	for i, s := range scripts() {
		if n := count(s.letters...); (n > 0 && i < mixing) || (n > 1 && 4*n > latin) {
			return s.languages[:2]
		}
	}
	return ""
}

// LanguageOf returns what Language gives for a text in a language.
func LanguageOf(language string) string {
	for _, s := range scripts() {
		if slices.Contains(strings.Fields(s.languages), language) {
			return s.languages[:2]
		}
	}
	return ""
}
