package prose

import (
	"slices"
	"strings"
	"unicode"
)

// Lengths are in units of about a fifteenth of a second of speech: a letter is
// one, and a Chinese character three.
const (
	// The first piece is short, since nothing is heard until all of it is
	// synthesized. It ends at a clause, or else at a word. The next ones grow
	// with what came before, since they must be ready when that has been said.
	firstClause  = 12
	longestFirst = 70

	clause  = 80
	longest = 200

	// closers bounds the marks that stay with a sentence's end: ?!”)
	closers = 8

	// firstWide starts the blocks of Chinese, Japanese and Korean.
	firstWide = 0x2E80
)

// split appends the pieces of one paragraph.
func split(pieces []string, paragraph string) []string {
	for rest := []rune(paragraph); len(rest) > 0; {
		n := pieceLength(rest, said(pieces))
		if slices.ContainsFunc(rest[:n], isWordy) {
			pieces = append(pieces, strings.TrimSpace(string(rest[:n])))
		}
		rest = rest[n:]
	}
	return pieces
}

// said is the length of pieces, as far as it matters.
func said(pieces []string) (length int) {
	for i := 0; i < len(pieces) && length < longest; i++ {
		for _, r := range pieces[i] {
			length += lengthOf(r)
		}
	}
	return length
}

func lengthOf(r rune) int {
	if r >= firstWide {
		return 3
	}
	return 1
}

func pieceLength(text []rune, said int) int {
	enough, most := min(clause, max(firstClause, said)), min(longest, longestFirst+said)
	length, lastSpace := 0, 0
	for i, r := range text {
		length += lengthOf(r)
		end := i + 1
		stops := strings.ContainsRune("。！？；!?….", r)
		if stops || (length >= enough && strings.ContainsRune("，、：,;:—", r)) {
			for end < min(len(text), i+closers) && strings.ContainsRune("。！？!?….\"'”’）)」』》", text[end]) {
				end++
			}
			// An ASCII mark within a word belongs to it: 3.14, 1,000, a.go.
			apart := r > unicode.MaxASCII || end == len(text) || text[end] == ' ' || text[end] >= firstWide
			if apart && (r != '.' || !abbreviated(text[:i])) {
				return end
			}
		}
		if r == ' ' {
			lastSpace = i
		}
		if length >= most {
			if lastSpace > i/2 {
				return lastSpace
			}
			return i + 1
		}
	}
	return len(text)
}

// abbreviated reports whether a full stop after text does not end a sentence.
func abbreviated(text []rune) bool {
	word := string(text)
	word = word[strings.LastIndexAny(word, " (")+1:]
	initial := len(word) == 1 && word != "I" && unicode.IsUpper(rune(word[0]))
	return initial || slices.Contains([]string{"e.g", "i.e", "vs", "cf", "mr", "mrs", "ms", "dr", "prof", "st", "fig", "approx"},
		strings.ToLower(word))
}

func isWordy(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// Words returns text's letters and digits alone, in lower case.
func Words(text string) string {
	return strings.Map(func(r rune) rune {
		if !isWordy(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
}
