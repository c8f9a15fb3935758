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
	if value, ok := p.delimitedValue(inExpression); ok {
		return token{value: value}
	}
	before := p.rest
	t := token{bare: p.peek() != '$'}
	if p.take("$") {
		t.value = p.members("", p.dollar())
	}
	t.value += p.restOfWord(inExpression)
	if p.rest == before && p.rest != "" {
		t.value += p.rest[:1]
		p.rest = p.rest[1:]
	}
	t.value = p.charge(t.value)
	return t
}

// delimitedValue reads a value that starts with a bracket, a quote or an @.
func (p *powerShell) delimitedValue(inExpression bool) (value string, ok bool) {
	switch {
	case p.take("{"):
		p.conditionally(func() { value = unknownFrom(p.statements('}')) })
		return p.members("", value), true
	case p.take("@{"):
		p.entries()
		return unknown, true
	case p.take("("), p.take("@("):
		return p.members("", p.statements(')')), true
	case p.take("@'\n"):
		value, p.rest, _ = strings.Cut("\n"+p.rest, "\n'@")
		return strings.TrimPrefix(value, "\n"), true
	case p.take("@\"\n"):
		return p.expandable("\n\"@"), true
	case p.take("'"):
		return p.members("", p.literal()), true
	case p.take(`"`):
		return p.members("", p.expandable(`"`)), true
	case inExpression && p.peek() == '[':
		class := strings.TrimPrefix(strings.ToLower(p.brackets()), "system.")
		return p.members(class, unknown), true
	case p.take("@"): // splatting
		p.variableName()
		return unknown, true
	}
	return "", false
}

// restOfWord reads unquoted text, with the quotes and variables inside it.
func (p *powerShell) restOfWord(inExpression bool) string {
	ends := " \t\n;|&(){},"
	if inExpression {
		ends += "=+>"
	}
	var text strings.Builder
	for p.rest != "" && !p.atAny(ends) && p.spend(1) {
		switch {
		case strings.HasPrefix(p.rest, "`\n"):
			return text.String()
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
	return text.String()
}

// literal reads the rest of a single-quoted string, in which two quotes stand for one.
func (p *powerShell) literal() string {
	var text strings.Builder
	for {
		text.WriteString(p.takeUntil("'"))
		p.take("'")
		if !p.take("'") {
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
			return p.charge(text.String())
		case p.take("`"):
			text.WriteString(p.escaped())
		case p.take("$"):
			value := p.dollar()
			p.spend(len(value) / 16)
			text.WriteString(strings.ReplaceAll(value, arraySeparator, " "))
		default:
			text.WriteByte(p.rest[0])
			p.rest = p.rest[1:]
			text.WriteString(p.takeUntil("`$\"\n"))
		}
	}
	return p.charge(text.String())
}

// escaped reads what follows a backtick.
func (p *powerShell) escaped() string {
	switch {
	case p.rest == "":
		return ""
	case p.take("u{"):
		_, p.rest, _ = strings.Cut(p.rest, "}")
		return unknown
	case p.take("n"), p.take("r"):
		return "\n"
	case p.take("t"):
		return "\t"
	}
	c := p.rest[:1]
	p.rest = p.rest[1:]
	return c
}

// takeMemberOperator takes the dot or the :: before a member's name.
func (p *powerShell) takeMemberOperator() bool {
	if len(p.rest) > 1 && unicode.IsLetter(rune(p.rest[1])) {
		return p.take(".")
	}
	return p.take("::")
}

// brackets reads a type, an attribute or an index.
func (p *powerShell) brackets() string {
	before := p.rest
	for depth := 0; p.rest != "" && p.spend(1); {
		p.takeUntil("[]($'\"{")
		switch {
		case p.take("["):
			depth++
		case p.take("]"):
			depth--
			if depth == 0 {
				return strings.Trim(before[:len(before)-len(p.rest)], "[] ")
			}
		case p.take("$"):
			p.dollar()
		case p.take("("):
			// An attribute's arguments are names, but may hold commands in brackets.
			p.speculate(func() { p.statements(')') })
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
		return p.windowsVariable(name)
	}
}

// members follows the properties, indexes and methods after a value or a type.
func (p *powerShell) members(class, value string) string {
	for p.spend(1) {
		if p.peek() == '[' {
			p.brackets()
			continue
		}
		if !p.takeMemberOperator() {
			break
		}
		name := strings.ToLower(p.takeUntil(" \t\n;|&(){}[],.=+-*/\\'\"$>"))
		switch {
		case p.take("("):
			value = p.method(class, name, value, strings.Split(p.statements(')'), arraySeparator))
		case !inList("fullname path pspath providerpath", name):
			value = unknownFrom(value)
		}
		class = ""
	}
	return value
}

// method follows the calls of .NET that commonly stand in for a command.
func (p *powerShell) method(class, name, value string, args []string) string {
	const stringMethods = "trim trimend trimstart split replace substring tolower toupper tostring contains " +
		"startswith endswith indexof padleft padright round"
	program := "." + name + "()"
	switch call := class + "." + name; {
	case p.fileMethod(class, name, args):
	case call == ".delete":
		p.touchItems(program, RemoveTree, strings.Split(value, arraySeparator))
	case call == "diagnostics.process.start":
		p.inSubshell(func() { p.program(cmdWords(`"` + args[0] + `" ` + strings.Join(args[1:], " "))) })
	case call == "scriptblock.create", name == "invokescript":
		return p.source(args[0], p.Shell)
	case call == "io.path.combine":
		return strings.Join(args, "/")
	case name == "kill":
		p.addKill([]string{unknownFrom(value)})
	case name == "downloadfile" && len(args) > 1:
		p.writeItem(program, toSlash(args[1]), downloaded, false)
	case strings.HasPrefix(name, "download"), name == "frombase64string":
		return downloaded
	}
	// Any other method may start a program or change a file.
	if !inList(stringMethods, name) {
		p.addDoubt(Unseen, "the method "+name)
	}
	return unknownFrom(value + strings.Join(args, ""))
}

// fileMethod follows a method of IO.File or IO.Directory, and reports whether it was one.
func (p *powerShell) fileMethod(class, name string, args []string) bool {
	program := "." + name + "()"
	first := toSlash(args[0])
	switch call := class + "." + name; {
	case call == "io.directory.delete":
		p.touchItem(program, RemoveTree, first)
	case call == "io.file.delete":
		p.touchItem(program, Remove, first)
	case (call == "io.file.move" || call == "io.directory.move") && len(args) > 1:
		p.transfer("mv", []string{"--", first, toSlash(args[1])})
	case call == "io.file.copy" && len(args) > 1:
		p.transfer("cp", []string{"--", first, toSlash(args[1])})
	case class == "io.file" && (strings.HasPrefix(name, "read") || name == "openread" || name == "opentext"):
		p.touchItem(program, Read, first)
	case class == "io.file" && name != "exists" && !strings.HasPrefix(name, "get"):
		p.touchItem(program, Write, first)
	default:
		return false
	}
	return true
}
