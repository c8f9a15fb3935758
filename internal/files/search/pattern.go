package search

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/deskrig/deskrig/internal/base/fault"
)

const (
	maxPattern      = 32 << 10
	maxInstructions = 100_000

	wordClass = `\pL\pM\p{Nd}\p{Nl}\p{Pc}`
)

func compile(pattern string, literal, ignoreCase bool) (*syntax.Regexp, *syntax.Prog, error) {
	if len(pattern) > maxPattern {
		return nil, nil, fault.New(fault.TooLarge, "The pattern is %d bytes; the limit is %d. Search for a part of it.", len(pattern), maxPattern)
	}
	if literal {
		pattern = regexp.QuoteMeta(pattern)
	}
	flags := syntax.Perl
	if ignoreCase {
		flags |= syntax.FoldCase
	}
	// Parsed as given first, so that an error quotes the caller's own text.
	tree, err := syntax.Parse(pattern, flags)
	if err != nil {
		return nil, nil, fault.New(fault.InvalidArgument, "The pattern is not valid (%w). The syntax is RE2, without look-around or backreferences; for plain text, set literal.", err)
	}
	if wide, err := syntax.Parse(withUnicodeClasses(pattern), flags); err == nil {
		tree = wide
	}
	if needsNewline(tree) {
		return nil, nil, fault.New(fault.InvalidArgument, "The pattern has a line break, but a match lies within one line. Search for one line, with context.")
	}
	tree = mapLiterals(mapLiterals(tree, withNoBreakSpaces), withBothAccentForms)
	prog, err := syntax.Compile(tree.Simplify())
	if err != nil || len(prog.Inst) > maxInstructions {
		return nil, nil, fault.New(fault.TooLarge, "The pattern repeats too much. Use smaller counts.")
	}
	return tree, prog, nil
}

// withUnicodeClasses makes \w, \d and \s cover every script, as they do in
// ripgrep and Python. In Go they are ASCII.
func withUnicodeClasses(pattern string) string {
	var out strings.Builder
	inClass := false
	for rest := pattern; rest != ""; {
		n := 1
		switch {
		case strings.HasPrefix(rest, `\Q`):
			if n = strings.Index(rest, `\E`); n < 0 {
				n = len(rest)
			}
		case rest[0] == '\\' && len(rest) > 1:
			n = 2
			if class := unicodeClass(rest[1], inClass); class != "" {
				out.WriteString(class)
				rest = rest[n:]
				continue
			}
		case inClass && strings.HasPrefix(rest, "[:") && strings.Contains(rest, ":]"):
			n = strings.Index(rest, ":]") + 2
		case inClass:
			inClass = rest[0] != ']'
		case rest[0] == '[':
			// A bracket that comes first is a member.
			inClass = true
			n = len(rest) - len(strings.TrimPrefix(strings.TrimPrefix(rest[1:], "^"), "]"))
		}
		out.WriteString(rest[:n])
		rest = rest[n:]
	}
	return out.String()
}

func unicodeClass(letter byte, inClass bool) string {
	var members string
	switch letter {
	case 'w', 'W':
		members = wordClass
	case 'd', 'D':
		members = `\p{Nd}`
	case 's', 'S':
		members = `\t-\r\x{85}\pZ`
	default:
		return ""
	}
	switch negated := letter < 'a'; {
	case inClass && negated:
		// RE2 cannot nest a negation, so this one stays ASCII.
		return ""
	case inClass:
		return members
	case negated:
		return "[^" + members + "]"
	}
	return "[" + members + "]"
}

func isWord(r rune) bool {
	if r < utf8.RuneSelf {
		return syntax.IsWordChar(r)
	}
	return unicode.In(r, unicode.L, unicode.M, unicode.Nd, unicode.Nl, unicode.Pc)
}

func needsNewline(tree *syntax.Regexp) bool {
	return tree.Op == syntax.OpLiteral && slices.Contains(tree.Rune, '\n') || slices.ContainsFunc(tree.Sub, needsNewline)
}

func mapLiterals(tree *syntax.Regexp, change func(*syntax.Regexp) *syntax.Regexp) *syntax.Regexp {
	if tree.Op == syntax.OpLiteral {
		return change(tree)
	}
	for i, sub := range tree.Sub {
		tree.Sub[i] = mapLiterals(sub, change)
	}
	return tree
}

// withNoBreakSpaces lets a phrase find itself in text pasted from a web page,
// where the space between two words may be a no-break one.
func withNoBreakSpaces(tree *syntax.Regexp) *syntax.Regexp {
	phrase, text, start := &syntax.Regexp{Op: syntax.OpConcat}, tree.Rune, 0
	word := func(end int) *syntax.Regexp {
		return &syntax.Regexp{Op: syntax.OpLiteral, Flags: tree.Flags, Rune: text[start:end]}
	}
	for i := 1; i < len(text)-1; i++ {
		if text[i] == ' ' && isWord(text[i-1]) && isWord(text[i+1]) {
			phrase.Sub = append(phrase.Sub, word(i), &syntax.Regexp{Op: syntax.OpCharClass, Rune: []rune{' ', ' ', 0xA0, 0xA0}})
			start = i + 1
		}
	}
	phrase.Sub = append(phrase.Sub, word(len(text)))
	return phrase
}

// withBothAccentForms lets "é" find itself stored as one character or as two.
func withBothAccentForms(tree *syntax.Regexp) *syntax.Regexp {
	text := string(tree.Rune)
	either := &syntax.Regexp{Op: syntax.OpAlternate, Sub: []*syntax.Regexp{tree}}
	for _, form := range []string{norm.NFC.String(text), norm.NFD.String(text)} {
		if form != text {
			either.Sub = append(either.Sub, &syntax.Regexp{Op: syntax.OpLiteral, Flags: tree.Flags, Rune: []rune(form)})
		}
	}
	if len(either.Sub) == 1 {
		return tree
	}
	return either
}
