// Package envfile reads .env files. Its errors name the line and never quote
// it, since it may hold a secret. It knows nothing of who gets the variables.
package envfile

import (
	"strings"

	"github.com/deskrig/deskrig/internal/base/charset"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// maxExpanded is more than any system passes to a program. It stops variables
// that double each other from filling memory.
const maxExpanded = 4 << 20

// maxNesting is how deep defaults may hold defaults.
const maxNesting = 32

// Parse returns the variables of a file; name is for messages. A value may
// refer to earlier lines, and to outer.
func Parse(name string, data []byte, outer spawn.Env) (map[string]string, error) {
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(charset.Text(data))
	p := parser{rest: text, vars: map[string]string{}, outer: outer}
	for {
		p.rest = strings.TrimLeft(p.rest, blanks+"\n")
		if p.rest == "" {
			return p.vars, nil
		}
		start := len(text) - len(p.rest)
		if problem := p.statement(); problem != "" {
			return nil, fault.New(fault.InvalidArgument, "%s, line %d: %s", name, 1+strings.Count(text[:start], "\n"), problem)
		}
	}
}

// blanks includes the no-break space, which comes with text copied from a page.
const blanks = " \t\u00a0"

type parser struct {
	rest     string
	vars     map[string]string
	outer    spawn.Env
	expanded int
}

// statement consumes a comment or an assignment, or says what is wrong with it.
func (p *parser) statement() (problem string) {
	line, next, _ := strings.Cut(p.rest, "\n")
	if line[0] == '#' {
		p.rest = next
		return ""
	}
	left, right, found := strings.Cut(line, "=")
	words := strings.Fields(left)
	if len(words) == 2 && words[0] == "export" {
		words = words[1:]
	}
	if !found || len(words) != 1 || !validName(words[0]) {
		return "this is not NAME=value. A name has letters, digits, '_', '.' and '-'; a comment starts with '#'."
	}
	name := words[0]
	var value string
	if unpadded := strings.TrimLeft(right, blanks); unpadded != "" && strings.IndexByte("\"'`", unpadded[0]) >= 0 {
		p.rest = p.rest[len(line)-len(unpadded):]
		value, problem = p.quoted()
	} else {
		p.rest = next
		value, problem = p.expand(strings.Trim(withoutComment(right), blanks), false)
	}
	if strings.Contains(value, "\x00") {
		problem = "holds a NUL character, which no variable can. Remove it."
	}
	if problem != "" {
		return "the value of " + name + " " + problem
	}
	p.vars[name] = value
	return ""
}

// quoted consumes a value in quotes, which may span lines.
func (p *parser) quoted() (value, problem string) {
	quote, end := p.rest[0], 1
	for ; end < len(p.rest) && p.rest[end] != quote; end++ {
		if quote == '"' && p.rest[end] == '\\' {
			end++
		}
	}
	if end >= len(p.rest) {
		return "", "has no closing quote. Add one."
	}
	value = p.rest[1:end]
	var after string
	after, p.rest, _ = strings.Cut(p.rest[end+1:], "\n")
	after = strings.TrimLeft(after, blanks)
	if after != "" && after[0] != '#' {
		return "", "lacks its closing quote, or goes on after it. Put the whole value in one pair of quotes."
	}
	if quote != '"' {
		return value, ""
	}
	return p.expand(value, true)
}

// expand replaces the variables in a value and, if escapes is set, \n and its like.
func (p *parser) expand(text string, escapes bool) (value, problem string) {
	e := expansion{parser: p, rest: text, escapes: escapes}
	value = e.word(0)
	return value, e.problem
}

// expansion is the work on one value. It stops at the first problem.
type expansion struct {
	*parser
	rest    string
	escapes bool
	unused  bool
	problem string
}

// word expands to the end of the value or, within depth braces, to the closing one.
func (e *expansion) word(depth int) string {
	var out strings.Builder
	for e.rest != "" && e.problem == "" && (depth == 0 || e.rest[0] != '}') {
		piece := e.piece(depth)
		e.expanded += len(piece)
		if e.expanded > maxExpanded {
			e.problem = "takes the file's values past 4 MiB. Shorten them."
		}
		out.WriteString(piece)
	}
	return out.String()
}

// piece consumes one escape, variable or byte.
func (e *expansion) piece(depth int) string {
	switch {
	case e.take(`\$`):
		return "$"
	case e.take("${"):
		return e.braces(depth + 1)
	case e.take("$"):
		name := e.rest[:nameLength(e.rest)]
		value, set := e.lookup(name)
		// An unset $NAME stays as it is, since it is more often part of a password.
		// Within braces it is surely a variable.
		if name == "" || (!set && depth == 0) {
			return "$"
		}
		e.take(name)
		return value
	case e.escapes && e.rest[0] == '\\' && len(e.rest) > 1:
		if i := strings.IndexByte(`nrt"\`, e.rest[1]); i >= 0 {
			e.rest = e.rest[2:]
			return "\n\r\t\"\\"[i : i+1]
		}
	}
	piece := e.rest[:1]
	e.rest = e.rest[1:]
	return piece
}

// braces consumes what follows "${". The forms are those that the shell and
// Compose share: with a colon, an empty variable counts as unset.
func (e *expansion) braces(depth int) string {
	name := e.rest[:nameLength(e.rest)]
	e.take(name)
	value, set := e.lookup(name)
	if name != "" && e.take("}") {
		return value
	}
	if e.take(":") && value == "" {
		set = false
	}
	if name == "" || e.rest == "" || !strings.Contains("-+?", e.rest[:1]) || depth > maxNesting {
		e.problem = badBraces
		return ""
	}
	operator := e.rest[0]
	e.rest = e.rest[1:]
	// A word that is not used cannot ask for a variable.
	wasUnused := e.unused
	e.unused = wasUnused || set != (operator == '+')
	word := e.word(depth)
	e.unused = wasUnused
	switch {
	case e.problem != "":
	case !e.take("}"):
		e.problem = badBraces
	case operator == '?' && !set && !e.unused:
		e.problem = "needs " + name + ", which is not set. Set it on an earlier line, or in the environment."
	case operator == '+' && set, operator == '-' && !set:
		return word
	case operator != '+':
		return value
	}
	return ""
}

const badBraces = "has a ${ that is not ${NAME}, ${NAME:-default}, ${NAME:+other} or ${NAME:?}. " +
	"Correct it, or put the value in single quotes."

// take consumes a prefix, if it is there.
func (e *expansion) take(prefix string) bool {
	rest, found := strings.CutPrefix(e.rest, prefix)
	e.rest = rest
	return found
}

func (p *parser) lookup(name string) (string, bool) {
	if value, ok := p.vars[name]; ok {
		return value, true
	}
	return p.outer.Lookup(name)
}

// withoutComment cuts at a '#' that follows a blank, so "a#b" stays whole.
func withoutComment(text string) string {
	for _, mark := range []string{" #", "\t#"} {
		text, _, _ = strings.Cut(text, mark)
	}
	return text
}

const nameCharacters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

func nameLength(text string) int { return len(text) - len(strings.TrimLeft(text, nameCharacters)) }

func validName(name string) bool { return strings.Trim(name, nameCharacters+".-") == "" }
