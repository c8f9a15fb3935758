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
	if after = strings.TrimLeft(after, blanks); after != "" && after[0] != '#' {
		return "", "lacks its closing quote, or goes on after it. Put the whole value in one pair of quotes."
	}
	if quote != '"' {
		return value, ""
	}
	return p.expand(value, true)
}

func (p *parser) expand(text string, escapes bool) (value, problem string) {
	var out strings.Builder
	for text != "" {
		piece, used := text[:1], 1
		switch {
		case strings.HasPrefix(text, `\$`):
			piece, used = "$", 2
		case escapes && text[0] == '\\' && len(text) > 1:
			if i := strings.IndexByte(`nrt"\`, text[1]); i >= 0 {
				piece, used = "\n\r\t\"\\"[i:i+1], 2
			}
		case strings.HasPrefix(text, "${"):
			inner, _, closed := strings.Cut(text[2:], "}")
			name, fallback, _ := strings.Cut(inner, ":-")
			if !closed || name == "" || nameLength(name) < len(name) || strings.Contains(fallback, "${") {
				return "", "has a ${ that is not ${NAME} or ${NAME:-default}. Correct it, or put the value in single quotes."
			}
			if piece, _ = p.lookup(name); piece == "" {
				piece = fallback
			}
			used = len(inner) + 3
		case text[0] == '$':
			// An unset $NAME stays as it is: it is more often part of a password.
			n := nameLength(text[1:])
			if set, ok := p.lookup(text[1 : 1+n]); ok && n > 0 {
				piece, used = set, 1+n
			}
		}
		if p.expanded += len(piece); p.expanded > maxExpanded {
			return "", "takes the file's values past 4 MiB. Shorten them."
		}
		out.WriteString(piece)
		text = text[used:]
	}
	return out.String(), ""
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
