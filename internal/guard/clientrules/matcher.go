package clientrules

import (
	"bytes"
	"encoding/json"
	"errors"
	"path/filepath"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"github.com/deskrig/deskrig/internal/base/realpath"
)

// Matching a glob tries every combination of its alternatives.
const (
	maxPattern      = 4096
	maxCombinations = 1024
)

// matcher is a rule made ready for use.
type matcher struct {
	*Rule

	// All that the pattern matches holds literal, which settles most paths of a
	// search without a look at the pattern. A command that it matches starts with prefix.
	literal, prefix string

	expression func() *regexp.Regexp

	// glob is what is left of Glob below root. Its plain first folders may be links,
	// so root is kept both as it was written and as it resolves.
	glob  string
	roots []string
}

func newMatcher(rule *Rule) (*matcher, error) {
	if rule.Acts&Run == 0 {
		rule.Glob = norm.NFC.String(rule.Glob)
		rule.Regexp = norm.NFC.String(rule.Regexp)
	}
	m := &matcher{Rule: rule}
	switch {
	case len(rule.Glob)+len(rule.Regexp) > maxPattern:
		return nil, errors.New("it is too long")
	case rule.Glob != "":
		return m, m.prepareGlob()
	case rule.Regexp != "":
		return m, m.prepareExpression()
	}
	return m, nil
}

func (m *matcher) prepareGlob() error {
	if !doublestar.ValidatePattern(m.Glob) || combinations(m.Glob) > maxCombinations {
		return errors.New("its brackets or braces do not make a pattern")
	}
	folders, rest := doublestar.SplitPattern(m.Glob)
	m.glob = strings.ToLower(rest)
	m.literal = longestLiteral(m.glob)
	if m.Base == "" && folders == "." {
		return nil // on any drive
	}
	root := filepath.Join(m.Base, folders)
	if !filepath.IsAbs(root) {
		root = string(filepath.Separator) + root
	}
	m.setRoots(root)
	if m.literal == "" && len(m.roots) == 1 {
		m.literal = m.roots[0]
	}
	return nil
}

// combinations gives 6 for "{a,b}/{c,d,e}". It may count too many, and stops past the limit.
func combinations(glob string) int {
	count := 1
	for _, part := range strings.Split(glob, "{")[1:] {
		count = min(count*(1+strings.Count(part, ",")), maxCombinations+1)
	}
	return count
}

func (m *matcher) setRoots(root string) {
	m.roots = []string{normal(root)}
	if resolved, err := realpath.Resolve(root); err == nil && resolved != root {
		m.roots = append(m.roots, normal(resolved))
	}
}

// longestLiteral looks no further than the first bracket, brace or escape.
func longestLiteral(glob string) (longest string) {
	plain := glob[:strings.IndexAny(glob+"[", `[{\`)]
	for part := range strings.FieldsFuncSeq(plain, func(r rune) bool { return r == '*' || r == '?' || r == '/' }) {
		if len(part) > len(longest) {
			longest = part
		}
	}
	return longest
}

func (m *matcher) prepareExpression() error {
	tree, err := syntax.Parse(m.Regexp, syntax.Perl)
	if err != nil {
		return err
	}
	for i, part := range tree.Sub {
		if tree.Op == syntax.OpConcat && part.Op == syntax.OpLiteral && part.Flags&syntax.FoldCase == 0 {
			m.noteLiteral(string(part.Rune), i == 1 && tree.Sub[0].Op == syntax.OpBeginText)
		}
	}
	source := m.Regexp
	if m.Acts&Run == 0 {
		source = "(?i)" + source
		m.literal = strings.ToLower(m.literal)
	}
	// Most of a long list's rules are never needed.
	m.expression = sync.OnceValue(func() *regexp.Regexp {
		compiled, _ := regexp.Compile(source)
		return compiled
	})
	if m.Base != "" {
		m.setRoots(m.Base)
	}
	return nil
}

// noteLiteral takes text that the expression demands.
func (m *matcher) noteLiteral(text string, atStart bool) {
	if atStart {
		m.prefix = text
	}
	if m.Argument != "" {
		// Only what follows the key is sure to be the command's or the path's own.
		_, value, _ := strings.Cut(text, `":"`)
		if m.Acts&Run == 0 && strings.HasPrefix(text, ".") { // such as \.env", which no key holds
			value = text
		}
		text = value[:strings.IndexAny(value+`"`, "\"\\\x00")]
	}
	if len(text) > len(m.literal) && !strings.Contains(text, "./") { // a path itself lacks the "../" that leads to it
		m.literal = text
	}
}

func (m *matcher) coversAll() bool { return m.Glob == "" && m.Regexp == "" }

// normal spells an absolute path as the matchers expect it. Claude Code ignores
// letter case on every system, and macOS how an accent is encoded.
func normal(path string) string { return strings.ToLower(norm.NFC.String(filepath.ToSlash(path))) }

// below returns what follows a folder in a path: "" for the folder itself.
func below(folder, path string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(path, strings.TrimSuffix(folder, "/"))
	return strings.TrimPrefix(rest, "/"), ok && (rest == "" || rest[0] == '/')
}

func (m *matcher) matchesText(text string) bool {
	if m.coversAll() {
		return true
	}
	if m.expression == nil || !strings.Contains(text, m.literal) {
		return false
	}
	if m.Argument != "" {
		text = asCall(m.Argument, text)
	}
	expression := m.expression()
	return expression == nil || expression.MatchString(text) // nil if ignoring case has made it too large
}

// asCall spells a call as Gemini CLI does for its patterns: {␀"command":"ls"␀}.
func asCall(argument, value string) string {
	var quoted bytes.Buffer
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // a string cannot fail
	return "{\x00\"" + argument + `":` + strings.TrimSuffix(quoted.String(), "\n") + "\x00}"
}

// mayMatch reports whether a command that starts so could match, depending on its rest.
func (m *matcher) mayMatch(start string) bool {
	// Without a prefix, as in "* --force", a rule would make every variable ask.
	if m.prefix == "" || start == "" {
		return start == ""
	}
	return strings.HasPrefix(start, m.prefix) || strings.HasPrefix(m.prefix, start)
}

// matchesPath takes a normal path. isFolder is asked only if it matters.
func (m *matcher) matchesPath(name string, isFolder func() bool) bool {
	if m.Except != "" {
		if _, inside := below(normal(m.Except), name); inside {
			return false
		}
	}
	if m.roots == nil {
		return m.matchesRelative(name, isFolder)
	}
	for _, root := range m.roots {
		rest, inside := below(root, name)
		if !inside && m.Climbs {
			climbing, err := filepath.Rel(root, name)
			rest, inside = filepath.ToSlash(climbing), err == nil
		}
		if inside && m.matchesRelative(rest, isFolder) {
			return true
		}
	}
	return false
}

func (m *matcher) matchesRelative(name string, isFolder func() bool) bool {
	if m.Glob == "" {
		// "secrets/*" keeps a listing out of that folder too.
		return m.matchesText(name) || (name != "" && m.matchesText(name+"/") && isFolder())
	}
	if name == "" && m.glob != "**" {
		return false
	}
	return doublestar.MatchUnvalidated(m.glob, strings.TrimPrefix(name, "/")) && (!m.FoldersOnly || isFolder())
}
