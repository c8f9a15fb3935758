// Package prose turns a written reply into the sentences to speak. It knows
// nothing of voices.
//
// It reads Markdown line by line, and forgivingly: replies arrive in fragments
// that are rarely well formed.
package prose

import (
	"html"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// longestName is the longest inline code that is read out: a name or a short
// command is part of its sentence, which would make no sense without it.
const longestName = 32

type patterns struct{ lead, fence, silent, hidden, code, link, address *regexp.Regexp }

var markdown = sync.OnceValue(func() patterns {
	return patterns{
		// What starts a quotation, a list item or a heading.
		lead:  regexp.MustCompile(`^\s*(?:>\s*)*((?:(?:[-*+]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?|#{1,6}\s+)*)`),
		fence: regexp.MustCompile("^(?:(```+)[^`]*$|(~~~+))"),
		// A table's row, a rule or underline, or a link's definition.
		silent: regexp.MustCompile(`^(?:\||[-=*_|: \t]+$|\[[^\]]+\]:\s)`),
		// An image, struck-out text, a footnote mark, a comment or a tag. None
		// may hold its own opening, or unclosed ones would take quadratic time.
		hidden:  regexp.MustCompile(`!\[[^\[\]]*\]\([^()]*\)|~~[^~]+~~|\[\^[^\[\]]+\]|<!--[^<>]*-->|</?[a-zA-Z][^<>]*>`),
		code:    regexp.MustCompile("``.+?``|`[^`]+`"),
		link:    regexp.MustCompile(`\[([^\[\]]*)\]\((?:[^()]|\([^()]*\))*\)`),
		address: regexp.MustCompile(`\b[a-z]+://[!-~]*[\w/#=]`),
	}
})

// Sentences returns the words of a Markdown text, in pieces that are quick to
// synthesize. Code blocks, tables, images, addresses and markup are left out.
func Sentences(text string) []string {
	var (
		sentences, paragraph []string
		fence                string
		inList               bool
	)
	flush := func() {
		sentences, paragraph = split(sentences, plain(strings.Join(paragraph, " "))), nil
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(strings.ToValidUTF8(text, ""))
	for line := range strings.SplitSeq(text, "\n") {
		lead := markdown().lead.FindStringSubmatch(line)
		marker, words := lead[1], strings.TrimSpace(line[len(lead[0]):])
		opening := markdown().fence.FindStringSubmatch(words)
		indented := strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t")
		switch {
		case fence != "":
			if strings.HasPrefix(words, fence) && strings.Trim(words, fence[:1]) == "" {
				fence = ""
			}
		case opening != nil:
			fence = opening[1] + opening[2]
			flush()
		case words == "" || markdown().silent.MatchString(words):
			flush()
		case indented && !inList && paragraph == nil && sentences != nil: // a code block
		default:
			heading := strings.Contains(marker, "#")
			if marker != "" {
				flush()
			}
			inList = (marker != "" && !heading) || (inList && (indented || paragraph != nil))
			if paragraph = append(paragraph, words); heading {
				flush()
			}
		}
	}
	flush()
	return sentences
}

// plain drops inline markup, and the signs that a voice would spell out.
func plain(text string) string {
	text = markdown().code.ReplaceAllStringFunc(text, name)
	text = markdown().hidden.ReplaceAllString(text, " ")
	text = markdown().link.ReplaceAllString(text, "$1")
	text = markdown().address.ReplaceAllString(text, "")
	// Between spaces, an asterisk is no emphasis.
	text = strings.ReplaceAll(text, " * ", " × ")
	text = strings.Map(func(r rune) rune {
		switch {
		case r == '*', unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Sk):
			return -1
		case strings.ContainsRune(`_~|[]\`, r), unicode.IsControl(r), unicode.Is(unicode.So, r) && r != '°' && r != '℃':
			return ' '
		}
		return r
	}, html.UnescapeString(text))
	return strings.Join(strings.Fields(text), " ")
}

// name returns inline code if it reads as words, and of a path its last part.
func name(span string) string {
	code := strings.TrimSuffix(strings.Trim(span, "`"), "()")
	if !strings.Contains(code, " ") && !strings.Contains(code, "://") {
		code = code[strings.LastIndexAny(strings.TrimRight(code, `/\`), `/\`)+1:]
	}
	if utf8.RuneCountInString(code) > longestName || strings.ContainsAny(code, `(){}[]<>=;|&$"`) {
		return " "
	}
	return code
}
