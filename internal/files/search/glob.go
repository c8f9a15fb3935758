package search

import (
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/deskrig/deskrig/internal/base/charset"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/files/ignore"
)

// Glob selects files by name. The zero value selects all.
type Glob struct {
	// A file is selected if any of these readings of the glob matches.
	readings         []ignore.Pattern
	negated, dirOnly bool
}

// ParseGlob reads a pattern with *, **, ?, [a-z] and {a,b}. Without a slash it
// applies to names at any depth; with one, to paths from the folder searched.
// A trailing slash names folders with all in them, and a leading ! inverts it.
func ParseGlob(pattern string) (Glob, error) {
	if pattern == "" {
		return Glob{}, nil
	}
	// Matching tries every combination of alternatives.
	if len(pattern) > 1024 || strings.Count(pattern, "{") > 6 {
		return Glob{}, fault.New(fault.TooLarge, "A glob may have 1,024 bytes and six pairs of braces. Use a simpler one.")
	}
	var g Glob
	glob := charset.AsTyped(pattern)
	glob, g.negated = strings.CutPrefix(glob, "!")
	glob, g.dirOnly = strings.CutSuffix(glob, "/")
	if g.dirOnly {
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		glob += "/**/*"
	}
	anchored := strings.Contains(glob, "/")
	glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
	for _, reading := range readings(glob) {
		if p, valid := ignore.NewPattern(reading, anchored); valid {
			g.readings = append(g.readings, p)
		}
	}
	if len(g.readings) == 0 {
		return Glob{}, fault.New(fault.InvalidArgument, "The glob %.200q is not valid. Check its brackets and braces.", pattern)
	}
	return g, nil
}

// bracketed finds what may be part of a name: [slug], [[...rest]], {id} and {{name}}.
// It also finds escapes, so that an escaped bracket starts none of these.
var bracketed = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\\.|\[\[[^\[\]/\\]*\]\]|\[[^\[\]/\\]*\]|\{\{[^{}/\\]*\}\}|\{[^{},/\\]*\}`)
})

// readings returns the glob with each pair of brackets taken as syntax and as plain
// text, in every combination. Web frameworks name folders so, and whoever writes
// app/[slug]/*.[jt]s means the first pair as it stands.
func readings(glob string) []string {
	const maxReadings = 64
	if !strings.ContainsAny(glob, "[{") {
		return []string{glob}
	}
	escape := strings.NewReplacer("[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)
	all := []string{""}
	done := 0
	for _, span := range bracketed().FindAllStringIndex(glob, -1) {
		before, group := glob[done:span[0]], glob[span[0]:span[1]]
		done = span[1]
		count := len(all)
		for i, start := range all[:count] {
			all[i] = start + before + group
			if group[0] != '\\' && count < maxReadings {
				all = append(all, start+before+escape.Replace(group))
			}
		}
	}
	for i := range all {
		all[i] += glob[done:]
	}
	return all
}

// Selects takes a file's path from the folder searched, with forward slashes.
func (g Glob) Selects(relative string) bool {
	if len(g.readings) == 0 {
		return true
	}
	relative = charset.AsTyped(relative)
	name := path.Base(relative)
	for i := range g.readings {
		if g.readings[i].Matches(relative, name) {
			return !g.negated
		}
	}
	return g.negated
}

// SelectsFolder reports whether the glob names a folder itself, or one above it.
func (g Glob) SelectsFolder(relative string) bool {
	return g.dirOnly && !g.negated && g.Selects(relative+"/any")
}
