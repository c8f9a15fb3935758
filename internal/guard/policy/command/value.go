package command

import "strings"

// A value is a string in which placeholders, which are control characters, stand
// for what is not literal: `$dir/*.o` becomes unknown + "/" + globStar + ".o".
// So a value keeps its meaning through concatenation, and when a nested shell
// parses it again. Ranges of them are tested, so their order matters.
const (
	unknown      = "\x10" // any text
	downloaded   = "\x11" // any text that was downloaded or decoded
	searchedPIDs = "\x12" // process ids found by a search, such as pgrep's
	anyDepth     = "\x13" // any number of folders
	globStar     = "\x14" // an unquoted *
	globQuestion = "\x15" // an unquoted ?
	globBracket  = "\x16" // an unquoted [
)

// hasPlaceholder reports whether value holds one from first to last.
func hasPlaceholder(value, first, last string) bool {
	for i := range len(value) {
		if value[i] >= first[0] && value[i] <= last[0] {
			return true
		}
	}
	return false
}

// Known reports whether a word of a Run is literal.
func Known(word string) bool { return !hasPlaceholder(word, unknown, globBracket) }

// Searched reports whether a word holds process ids that a search found.
func Searched(word string) bool { return strings.Contains(word, searchedPIDs) }

func hasUnknown(value string) bool { return hasPlaceholder(value, unknown, anyDepth) }

// Show returns a word as a person reads it, with … for what is unknown.
func Show(word string) string { return render(word, "…") }

// render spells out a value's wildcards, and puts anything for what is unknown.
func render(value, anything string) string {
	if Known(value) {
		return value
	}
	return strings.NewReplacer(
		unknown, anything, downloaded, anything, searchedPIDs, anything,
		anyDepth, "**", globStar, "*", globQuestion, "?", globBracket, "[",
	).Replace(value)
}

// activateGlobs makes the wildcards in text active.
func activateGlobs(text string) string {
	if !strings.ContainsAny(text, "*?[") {
		return text
	}
	text = strings.ReplaceAll(strings.ReplaceAll(text, "*", globStar), "?", globQuestion)
	if open := strings.IndexByte(text, '['); open >= 0 && strings.Contains(text[open:], "]") {
		text = strings.ReplaceAll(text, "[", globBracket)
	}
	return text
}

// unknownFrom is the unknown result of processing value, which keeps its origin.
func unknownFrom(value string) string {
	for _, origin := range [...]string{downloaded, searchedPIDs} {
		if strings.Contains(value, origin) {
			return origin
		}
	}
	return unknown
}
