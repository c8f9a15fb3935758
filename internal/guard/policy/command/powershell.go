package command

import "strings"

// arraySeparator separates the elements of an array within one value.
const arraySeparator = "\x1e"

// plainPunctuation does as PowerShell, which takes typographic quotes and dashes for plain ones.
func plainPunctuation(text string) string {
	return strings.NewReplacer(
		"‘", "'", "’", "'", "‚", "'", "‛", "'", "“", `"`, "”", `"`, "„", `"`, "–", "-", "—", "-", "―", "-",
		"\r\n", "\n", "\r", "\n", "\u00a0", " ", "\u3000", " ", "\v", " ", "\f", " ", arraySeparator, unknown,
	).Replace(text)
}

// powerShell reads PowerShell text and follows it in the same pass. It takes
// any text: what PowerShell would refuse runs nothing, however it is read here.
// Every script block counts as run, where it stands.
type powerShell struct {
	*analyser
	rest string
}

// token is one argument of a command, or one part of an expression.
type token struct {
	value string

	// bare says that it starts with neither a quote nor a variable.
	bare bool
}

func (a *analyser) powerShell(text string) string {
	p := &powerShell{a, plainPunctuation(text)}
	return p.statements(0)
}

// peek returns the next character, or 0 at the end.
func (p *powerShell) peek() byte {
	if p.rest == "" {
		return 0
	}
	return p.rest[0]
}

// atAny reports whether the next character is one of these.
func (p *powerShell) atAny(chars string) bool { return strings.IndexByte(chars, p.peek()) >= 0 }

// moreInElement skips blanks, and reports whether the command or expression goes on.
func (p *powerShell) moreInElement() bool {
	p.skip("")
	return !p.atAny("\x00\n;|&)}")
}

func (p *powerShell) take(prefix string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, prefix)
	return ok
}

// takeUntil takes the text before the first of these characters.
func (p *powerShell) takeUntil(chars string) (text string) {
	end := strings.IndexAny(p.rest, chars)
	if end < 0 {
		end = len(p.rest)
	}
	text, p.rest = p.rest[:end], p.rest[end:]
	return text
}

// skip passes over blanks and comments, and over these characters too.
func (p *powerShell) skip(also string) {
	for {
		p.rest = strings.TrimLeft(p.rest, " \t"+also)
		switch {
		case p.take("`\n"):
		case p.take("<#"):
			_, p.rest, _ = strings.Cut(p.rest, "#>")
		case p.peek() == '#':
			p.takeUntil("\n")
		default:
			return
		}
	}
}

// statements follows text up to a closing bracket, and returns its output.
func (p *powerShell) statements(closer byte) string {
	if !p.enter() {
		p.rest = ""
		return unknown
	}
	defer p.leave()
	var outputs []string
	for p.skip("\n;"); p.rest != ""; p.skip("\n;") {
		switch c := p.peek(); {
		case !p.spend(1):
			p.rest = ""
		case c == ')' || c == '}':
			p.rest = p.rest[1:]
			if closer != 0 {
				return p.charge(strings.Join(outputs, arraySeparator))
			}
		case p.take("&&"), p.take("||"):
			p.skip("\n")
			p.conditionally(func() { outputs = append(outputs, p.pipeline()) })
		default:
			p.endStatement()
			if output := p.pipeline(); output != "" {
				outputs = append(outputs, output)
			}
		}
	}
	return p.charge(strings.Join(outputs, arraySeparator))
}

func (p *powerShell) pipeline() (output string) {
	input := p.input
	defer func() { p.input = input }()
	for {
		output = p.element()
		// A pipe may also start the next line.
		before := p.rest
		p.skip("\n")
		if strings.HasPrefix(p.rest, "||") || !p.take("|") {
			p.rest = before
			return output
		}
		p.skip("\n")
		p.input = output
	}
}

// element follows one command or expression of a pipeline.
func (p *powerShell) element() string {
	if p.takeCallOperator() {
		p.skip("")
		if p.peek() == '{' {
			return p.expression()
		}
		words, redirect := p.arguments()
		return redirect(p.invoke(words))
	}
	if p.atAny("$'\"([{@-+!,") {
		return p.expression()
	}
	before := p.rest
	name := strings.ToLower(p.takeUntil(" \t\n;|&(){}="))
	switch {
	case inList("return throw exit", name):
		return p.nested(p.pipeline)
	case inList("function filter class enum", name):
		p.skip("")
		scoped := strings.ToLower(p.takeUntil(" \t\n({"))
		put(&p.functions, scoped[strings.LastIndexByte(scoped, ':')+1:], &function{called: true})
		return p.clauses(name)
	case p.isKeyword(name):
		return p.clauses(name)
	}
	p.rest = before
	if isNumber := name != "" && isDigit(name[0]) && strings.Trim(name, "0123456789.,+-*/xkmgb") == ""; isNumber {
		return p.expression()
	}
	words, redirect := p.arguments()
	if p.rest == before && p.rest != "" {
		p.rest = p.rest[1:] // a stray character must not stall the reader
	}
	return redirect(p.invoke(words))
}

// takeCallOperator takes the & or the dot before a command.
func (p *powerShell) takeCallOperator() bool {
	isDot := len(p.rest) > 1 && p.rest[0] == '.' && strings.IndexByte(" \t{($'\"", p.rest[1]) >= 0
	if isDot {
		return p.take(".")
	}
	return p.take("&")
}

// isKeyword reports whether the word just taken starts a statement with a block.
func (p *powerShell) isKeyword(word string) bool {
	if word == "foreach" { // without a bracket it is an alias of ForEach-Object
		return strings.HasPrefix(strings.TrimLeft(p.rest, " \t\n"), "(")
	}
	return inList("if elseif else for while do until switch try catch finally trap param begin process end clean "+
		"break continue using default", word)
}

// nested follows the pipeline after a keyword or an equals sign, if there is one.
func (p *powerShell) nested(follow func() string) string {
	p.skip("")
	if !p.enter() {
		p.rest = ""
		return unknown
	}
	defer p.leave()
	if p.atAny("\x00\n;)}") {
		return ""
	}
	return follow()
}

// clauses follows the conditions and the block that come after a keyword.
func (p *powerShell) clauses(keyword string) string {
	for p.moreInElement() {
		switch {
		case keyword == "foreach" && p.take("("):
			p.skip("\n")
			p.take("$")
			name := p.variableName()
			p.skip("\n")
			p.takeUntil(" \t\n$(@)")
			p.set(name, p.statements(')'))
		case inList("switch class enum", keyword) && p.take("{"):
			p.conditionally(p.entries)
			return unknown
		case p.peek() == '{':
			return unknownFrom(p.token(true).value)
		case p.peek() == '(' && keyword == "param":
			return p.token(true).value
		default:
			p.token(true)
		}
	}
	return ""
}

// entries follows the inside of a hash table, a switch or a class, whose lines
// start with names rather than commands.
func (p *powerShell) entries() {
	for p.skip("\n;"); p.rest != "" && !p.take("}"); p.skip("\n;") {
		if p.take("=") {
			p.skip("\n")
			p.nested(p.pipeline)
		} else {
			p.token(true)
		}
	}
}

// expression follows an assignment or a computation. Only a single value or a
// list of them is known.
func (p *powerShell) expression() string {
	var values, variables []string
	hasOperator := false
	redirect := func(output string) string { return output }
	for p.moreInElement() {
		switch {
		case p.take("="):
			p.skip("\n")
			value := p.nested(p.pipeline)
			if hasOperator || len(values) != 1 {
				value = unknownFrom(value)
			}
			for _, name := range variables {
				p.set(name, value)
			}
			return ""
		case p.take(","):
			p.skip("\n")
		case p.atRedirection():
			redirect = p.redirection(redirect)
		case p.atCast():
			p.brackets()
		default:
			if p.peek() == '$' {
				ahead := powerShell{p.analyser, p.rest[1:]}
				variables = append(variables, ahead.variableName())
			}
			t := p.token(true)
			values = append(values, t.value)
			hasOperator = hasOperator || t.bare
		}
	}
	value := p.charge(strings.Join(values, arraySeparator))
	isNumber := len(values) == 1 && strings.Trim(value, "0123456789") == ""
	if hasOperator && !isNumber {
		value = unknownFrom(strings.Join(values, ""))
	}
	return redirect(value)
}

// atCast tells [int]$a from the use of a class, as in [IO.File]::Delete.
func (p *powerShell) atCast() bool {
	const maxTypeName = 200
	if p.peek() != '[' {
		return false
	}
	end := max(0, strings.IndexByte(p.rest[:min(len(p.rest), maxTypeName)], ']'))
	return !strings.HasPrefix(strings.TrimLeft(p.rest[end:], "]"), "::")
}

// arguments reads a command's words, and returns what its redirections do to its output.
func (p *powerShell) arguments() (words []token, redirect func(string) string) {
	redirect = func(output string) string { return output }
	for p.moreInElement() {
		switch {
		case p.atRedirection():
			redirect = p.redirection(redirect)
		case p.take("--% "):
			for _, word := range cmdWords(p.expandPercents(p.takeUntil("\n|"))) {
				words = append(words, token{word, true})
			}
		case p.take(","):
			p.skip("\n")
			if len(words) > 0 {
				last := &words[len(words)-1]
				last.value = p.charge(last.value + arraySeparator + p.token(false).value)
				p.spend(len(last.value) / 64)
			}
		default:
			words = append(words, p.token(false))
		}
	}
	return words, redirect
}

func (p *powerShell) atRedirection() bool {
	return p.peek() == '>' || (p.atAny("123456*") && strings.HasPrefix(p.rest[1:], ">"))
}

func (p *powerShell) redirection(earlier func(string) string) func(string) string {
	stream := p.takeUntil(">")
	p.take(">")
	appends := p.take(">")
	if p.take("&1") || p.take("&2") {
		return earlier
	}
	p.skip("")
	target := toSlash(p.token(false).value)
	return func(output string) string {
		output = earlier(output)
		if stream != "" && stream != "1" && stream != "*" {
			p.touchItem("a redirection", Write, target)
			return output
		}
		p.writeItem("a redirection", target, output, appends)
		return ""
	}
}
