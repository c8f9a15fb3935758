package ignore

import (
	"io"
	"os"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/base/realpath"
)

// maxSettings is how much of an ignore file or a config is read.
const maxSettings = 16 << 20

// file is the lines of one ignore file, which override those of the outer ones.
type file struct {
	// dirLength is that of the path that the lines are relative to.
	dirLength    int
	lines        []line
	hidesTracked bool
	outer        *file
}

type line struct {
	Pattern
	negated, dirOnly bool
}

func (f *file) lastMatch(relative string, isDir bool) *line {
	name := relative[strings.LastIndexByte(relative, '/')+1:]
	for i := len(f.lines) - 1; i >= 0; i-- {
		l := &f.lines[i]
		if (isDir || !l.dirOnly) && l.Matches(relative, name) {
			return l
		}
	}
	return nil
}

// parse follows gitignore(5).
func parse(content string) (lines []line) {
	for text := range strings.Lines(content) {
		text = trimEnd(text)
		if strings.HasPrefix(text, "#") {
			continue
		}
		var l line
		text, l.negated = strings.CutPrefix(text, "!")
		text, l.dirOnly = strings.CutSuffix(text, "/")
		pattern, valid := NewPattern(asGlob(strings.TrimPrefix(text, "/")), strings.Contains(text, "/"))
		if valid {
			l.Pattern = pattern
			lines = append(lines, l)
		}
	}
	return lines
}

// trimEnd drops the line end and the spaces before it, except one after a backslash.
func trimEnd(text string) string {
	text = strings.TrimRight(text, "\r\n")
	trimmed := strings.TrimRight(text, " ")
	if trimmed != text && strings.HasSuffix(trimmed, `\`) {
		return trimmed + " "
	}
	return trimmed
}

// asGlob bridges where git and doublestar differ. To git, braces are plain,
// brackets may hold named classes, and "a/**" does not match "a" itself.
func asGlob(pattern string) string {
	if strings.ContainsAny(pattern, "{}:") {
		pattern = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`,
			"[:digit:]", "0-9", "[:lower:]", "a-z", "[:upper:]", "A-Z", "[:alpha:]", "a-zA-Z",
			"[:alnum:]", "a-zA-Z0-9", "[:xdigit:]", "a-fA-F0-9", "[:space:]", " \t", "[:blank:]", " \t").Replace(pattern)
	}
	if strings.HasSuffix(pattern, "/**") {
		pattern += "/*"
	}
	return pattern
}

// Pattern is a glob in doublestar's syntax.
type Pattern struct {
	glob     string
	anchored bool

	// prefix and suffix are the glob's plain ends. They settle most paths.
	prefix, suffix string
}

// NewPattern returns a pattern for whole paths if it is anchored, and else for names.
func NewPattern(glob string, anchored bool) (p Pattern, valid bool) {
	const special = `*?[]{}\`
	p = Pattern{glob: glob, anchored: anchored, prefix: glob}
	if first := strings.IndexAny(glob, special); first >= 0 {
		// The slash beside ** may match nothing.
		p.prefix = strings.TrimSuffix(glob[:first], "/")
		p.suffix = strings.TrimPrefix(glob[strings.LastIndexAny(glob, special)+1:], "/")
	}
	return p, glob != "" && doublestar.ValidatePattern(glob)
}

// Matches takes a path with forward slashes, and its last name.
func (p *Pattern) Matches(path, name string) bool {
	if !p.anchored {
		path = name
	}
	return strings.HasPrefix(path, p.prefix) && strings.HasSuffix(path, p.suffix) && doublestar.MatchUnvalidated(p.glob, path)
}

// readFile returns the start of a plain file, by its real path, or nothing.
func readFile(path string, limit int64) []byte {
	info, err := os.Lstat(path)
	// A cloud file on Windows is irregular.
	if err != nil || info.Mode().Type()&^os.ModeIrregular != 0 {
		return nil
	}
	reader, err := nofollow.Reader(path)
	if err != nil {
		return nil
	}
	defer reader.Close()
	data := make([]byte, min(info.Size(), limit))
	n, _ := io.ReadFull(reader, data)
	return data[:n]
}

// readFollowing reads a settings file that may be behind links.
func readFollowing(path string) []byte {
	path, err := realpath.Resolve(path)
	if err != nil {
		return nil
	}
	return readFile(path, maxSettings)
}
