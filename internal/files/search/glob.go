package search

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// Glob selects files by name. The zero value selects all.
type Glob struct {
	rule rule
}

// ParseGlob reads a pattern with *, **, ?, [a-z] and {a,b}. Without a slash it
// applies to names at any depth; with one, to paths from the folder searched.
// A trailing slash names folders with all in them, and a leading ! inverts it.
func ParseGlob(pattern string) (Glob, error) {
	if pattern == "" {
		return Glob{}, nil
	}
	var r rule
	r.pattern, r.negated = strings.CutPrefix(pattern, "!")
	if folder, ok := strings.CutSuffix(r.pattern, "/"); ok {
		r.pattern, r.dirOnly = folder+"/**/*", true
		if !strings.Contains(folder, "/") {
			r.pattern = "**/" + r.pattern
		}
	}
	r.anchored = strings.Contains(r.pattern, "/")
	r.pattern = strings.TrimPrefix(strings.TrimPrefix(r.pattern, "./"), "/")
	if r.pattern == "" || !doublestar.ValidatePattern(r.pattern) {
		return Glob{}, fault.New(fault.InvalidArgument, "The glob %.200q is not valid. Check its brackets and braces.", pattern)
	}
	// Matching tries every combination of alternatives.
	if len(pattern) > 1024 || strings.Count(pattern, "{") > 6 {
		return Glob{}, fault.New(fault.TooLarge, "A glob may have 1,024 bytes and six pairs of braces. Use a simpler one.")
	}
	r.prepare()
	return Glob{r}, nil
}

// Selects takes a file's path from the folder searched, with forward slashes.
func (g Glob) Selects(relative string) bool {
	return g.rule.pattern == "" || g.rule.matches(relative, path.Base(relative)) != g.rule.negated
}

// SelectsFolder reports whether the glob names a folder itself, or one above it.
func (g Glob) SelectsFolder(relative string) bool {
	return g.rule.dirOnly && !g.rule.negated && g.Selects(relative+"/any")
}

// A rule is a glob, or a line of an ignore file.
type rule struct {
	pattern                    string
	anchored, negated, dirOnly bool

	// prefix and suffix are the pattern's plain ends. They settle most paths.
	prefix, suffix string
}

func (r *rule) prepare() {
	const special = `*?[]{}\`
	r.prefix = r.pattern
	if first := strings.IndexAny(r.pattern, special); first >= 0 {
		// The slash beside ** may match nothing.
		r.prefix = strings.TrimSuffix(r.pattern[:first], "/")
		r.suffix = strings.TrimPrefix(r.pattern[strings.LastIndexAny(r.pattern, special)+1:], "/")
	}
}

func (r *rule) matches(relative, name string) bool {
	if !r.anchored {
		relative = name
	}
	return strings.HasPrefix(relative, r.prefix) && strings.HasSuffix(relative, r.suffix) &&
		doublestar.MatchUnvalidated(r.pattern, relative)
}
