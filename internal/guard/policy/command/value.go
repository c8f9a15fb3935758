package command

import "strings"

// A value is a string in which control characters stand for what is not
// literal. So a value keeps its meaning through concatenation, and when a
// nested shell parses it again.
const (
	unknown = "\x10" // any text
	fetched = "\x11" // any text that was downloaded or decoded
	foreign = "\x12" // process ids found by a search
	deep    = "\x13" // any number of folders
	star    = "\x14" // an unquoted *
	one     = "\x15" // an unquoted ?
	class   = "\x16" // an unquoted [
)

func hasAny(value, first, last string) bool {
	for i := range len(value) {
		if value[i] >= first[0] && value[i] <= last[0] {
			return true
		}
	}
	return false
}

// Known reports whether a word of a Run is literal.
func Known(word string) bool { return !hasAny(word, unknown, class) }

// Searched reports whether a word holds process ids that a search found.
func Searched(word string) bool { return strings.Contains(word, foreign) }

func vague(value string) bool { return hasAny(value, unknown, deep) }

// Show returns a word as a person reads it, with … for what is unknown.
func Show(word string) string { return spell(word, "…") }

func spell(value, anything string) string {
	if Known(value) {
		return value
	}
	return strings.NewReplacer(unknown, anything, fetched, anything, foreign, anything, deep, "**", star, "*", one, "?", class, "[").Replace(value)
}

// globbing makes the wildcards in text active.
func globbing(text string) string {
	if !strings.ContainsAny(text, "*?[") {
		return text
	}
	text = strings.ReplaceAll(strings.ReplaceAll(text, "*", star), "?", one)
	if open := strings.IndexByte(text, '['); open >= 0 && strings.Contains(text[open:], "]") {
		text = strings.ReplaceAll(text, "[", class)
	}
	return text
}

// derived is the unknown result of processing value, which keeps its origin.
func derived(value string) string {
	for _, origin := range [...]string{fetched, foreign} {
		if strings.Contains(value, origin) {
			return origin
		}
	}
	return unknown
}
