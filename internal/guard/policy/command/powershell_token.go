package command

import (
	"strings"
	"unicode"
)

// token reads one value, and follows whatever commands are within it. It always
// takes at least one character. In an expression, operators end it too.
func (p *powerShell) token(inExpression bool) token {
	if !p.enter() {
		p.rest = ""
		return token{value: unknown}
	}
	defer p.leave()
	ends := " \t\n;|&(){},"
	if inExpression {
		ends += "=+>"
	}
	before := p.rest
	var t token
	switch {
	case p.take("{"):
		p.perhaps(func() { t.value = derived(p.statements('}')) })
		return token{value: p.members("", t.value)}
	case p.take("@{"):
		p.entries()
		return token{value: unknown}
	case p.take("("), p.take("@("):
		return token{value: p.members("", p.statements(')'))}
	case p.take("@'\n"):
		t.value, p.rest, _ = strings.Cut("\n"+p.rest, "\n'@")
		return token{value: strings.TrimPrefix(t.value, "\n")}
	case p.take("@\"\n"):
		return token{value: p.expandable("\n\"@")}
	case p.take("'"):
		return token{value: p.members("", p.literal())}
	case p.take(`"`):
		return token{value: p.members("", p.expandable(`"`))}
	case inExpression && p.peek() == '[':
		return token{value: p.members(strings.TrimPrefix(strings.ToLower(p.brackets()), "system."), unknown)}
	case p.take("@"): // splatting
		p.variableName()
		return token{value: unknown}
	case p.take("$"):
		t.value = p.members("", p.dollar())
	default:
		t.bare = true
	}
	var text strings.Builder
	for p.rest != "" && strings.IndexByte(ends, p.peek()) < 0 && p.spend(1) {
		switch {
		case strings.HasPrefix(p.rest, "`\n"):
			ends += "`"
		case p.take("`"):
			text.WriteString(p.escaped())
		case p.take("'"):
			text.WriteString(p.literal())
		case p.take(`"`):
			text.WriteString(p.expandable(`"`))
		case p.take("$"):
			text.WriteString(p.dollar())
		default:
			text.WriteString(p.takeUntil(ends + "`'\"$"))
		}
	}
	if p.rest == before && p.rest != "" {
		text.WriteByte(p.rest[0])
		p.rest = p.rest[1:]
	}
	t.value = p.bounded(t.value + text.String())
	return t
}

func (p *powerShell) literal() string {
	var text strings.Builder
	for {
		text.WriteString(p.takeUntil("'"))
		if p.take("'"); !p.take("'") {
			return text.String()
		}
		text.WriteByte('\'')
	}
}

func (p *powerShell) expandable(closer string) string {
	var text strings.Builder
	for p.rest != "" && p.spend(1) {
		switch {
		case closer == `"` && p.take(`""`):
			text.WriteByte('"')
		case p.take(closer):
			return p.bounded(text.String())
		case p.take("`"):
			text.WriteString(p.escaped())
		case p.take("$"):
			value := p.dollar()
			p.spend(len(value) / 16)
			text.WriteString(strings.ReplaceAll(value, item, " "))
		default:
			text.WriteByte(p.rest[0])
			p.rest = p.rest[1:]
			text.WriteString(p.takeUntil("`$\"\n"))
		}
	}
	return p.bounded(text.String())
}

func (p *powerShell) escaped() string {
	if p.rest == "" {
		return ""
	}
	c := p.rest[:1]
	if p.rest = p.rest[1:]; c == "u" && p.take("{") {
		_, p.rest, _ = strings.Cut(p.rest, "}")
		return unknown
	}
	if i := strings.Index("nrt", c); i >= 0 {
		return "\n\n\t"[i : i+1]
	}
	return c
}

// brackets reads a type, an attribute or an index.
func (p *powerShell) brackets() string {
	before := p.rest
	for depth := 0; p.rest != "" && p.spend(1); {
		switch p.takeUntil("[]($'\"{"); {
		case p.take("["):
			depth++
		case p.take("]"):
			if depth--; depth == 0 {
				return strings.Trim(before[:len(before)-len(p.rest)], "[] ")
			}
		case p.take("$"):
			p.dollar()
		case p.take("("):
			// An attribute's arguments are names, but may hold commands in brackets.
			p.guess(func() { p.statements(')') })
		case p.rest != "":
			p.token(true)
		}
	}
	return ""
}

// variableName returns a name in small letters without its scope, or else the
// name of an environment variable as it stands, after "env:".
func (p *powerShell) variableName() (name string) {
	if p.take("{") {
		name, p.rest, _ = strings.Cut(p.rest, "}")
	} else {
		end := strings.IndexFunc(p.rest, func(r rune) bool {
			return r != '_' && r != ':' && r != '?' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
		})
		if end < 0 {
			end = len(p.rest)
		}
		name = strings.TrimRight(p.rest[:end], ":")
		p.rest = p.rest[len(name):]
	}
	scope, own, scoped := strings.Cut(name, ":")
	switch {
	case scoped && strings.EqualFold(scope, "env"):
		return environmentName(own)
	case scoped:
		name = own
	}
	return "$" + strings.ToLower(name)
}

// dollar reads what follows a $.
func (p *powerShell) dollar() string {
	if p.take("(") {
		return p.statements(')')
	}
	switch name := p.variableName(); name {
	case "$":
		return "$"
	case "$null":
		return ""
	case "$true", "$false":
		return name
	case "$_", "$psitem", "$input":
		if p.input == "" {
			return unknown
		}
		return p.input
	case "$home":
		return p.home()
	case "$pwd":
		return p.lookup("PWD")
	case "$profile":
		return p.home() + "/.config/powershell/profile.ps1" // or another place that is as sensitive
	default:
		return p.variable(name)
	}
}

// members follows the properties, indexes and methods after a value or a type.
func (p *powerShell) members(class, value string) string {
	for p.spend(1) {
		if p.peek() == '[' {
			p.brackets()
			continue
		}
		if len(p.rest) < 2 || !p.take("::") && (!unicode.IsLetter(rune(p.rest[1])) || !p.take(".")) {
			break
		}
		name := strings.ToLower(p.takeUntil(" \t\n;|&(){}[],.=+-*/\\'\"$>"))
		switch {
		case p.take("("):
			value = p.method(class, name, value, strings.Split(p.statements(')'), item))
		case !listed("fullname path pspath providerpath", name):
			value = derived(value)
		}
		class = ""
	}
	return value
}

// method follows the calls of .NET that commonly stand in for a command.
func (p *powerShell) method(class, name, value string, args []string) string {
	program, first := "."+name+"()", slashed(args[0])
	switch call := class + "." + name; {
	case call == "io.directory.delete":
		p.touchItem(program, RemoveTree, first)
	case call == "io.file.delete":
		p.touchItem(program, Remove, first)
	case call == ".delete":
		for path := range strings.SplitSeq(value, item) {
			p.touchItem(program, RemoveTree, path)
		}
	case (call == "io.file.move" || call == "io.directory.move") && len(args) > 1:
		p.files("mv", []string{"--", first, slashed(args[1])})
	case call == "io.file.copy" && len(args) > 1:
		p.files("cp", []string{"--", first, slashed(args[1])})
	case class == "io.file" && (strings.HasPrefix(name, "read") || name == "openread" || name == "opentext"):
		p.touchItem(program, Read, first)
	case class == "io.file" && name != "exists" && !strings.HasPrefix(name, "get"):
		p.touchItem(program, Write, first)
	case call == "diagnostics.process.start":
		p.isolated(func() { p.program(cmdWords(`"` + args[0] + `" ` + strings.Join(args[1:], " "))) })
	case call == "scriptblock.create", name == "invokescript":
		return p.source(args[0], p.Shell)
	case call == "io.path.combine":
		return strings.Join(args, "/")
	case name == "kill":
		p.kills([]string{derived(value)})
	case name == "downloadfile" && len(args) > 1:
		p.write(program, slashed(args[1]), fetched, false)
	case strings.HasPrefix(name, "download"), name == "frombase64string":
		return fetched
	}
	// Any method may start a program or change a file, except those of strings.
	if !listed("trim trimend trimstart split replace substring tolower toupper tostring contains startswith endswith indexof padleft padright round", name) {
		p.doubt(Unseen, "the method "+name)
	}
	return derived(value + strings.Join(args, ""))
}
