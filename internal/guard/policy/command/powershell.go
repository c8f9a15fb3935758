package command

import "strings"

// item parts the elements of an array within one value.
const item = "\x1e"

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
	// PowerShell takes typographic quotes and dashes for plain ones.
	text = strings.NewReplacer("‘", "'", "’", "'", "‚", "'", "‛", "'", "“", `"`, "”", `"`, "„", `"`, "–", "-", "—", "-", "―", "-",
		"\r\n", "\n", "\r", "\n", "\u00a0", " ", "\u3000", " ", "\v", " ", "\f", " ", item, unknown).Replace(text)
	p := &powerShell{a, text}
	return p.statements(0)
}

func (p *powerShell) peek() byte {
	if p.rest == "" {
		return 0
	}
	return p.rest[0]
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
		switch p.rest = strings.TrimLeft(p.rest, " \t"+also); {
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
			if p.rest = p.rest[1:]; closer != 0 {
				return p.bounded(strings.Join(outputs, item))
			}
		case p.take("&&"), p.take("||"):
			p.skip("\n")
			p.perhaps(func() { outputs = append(outputs, p.pipeline()) })
		default:
			p.settle()
			if output := p.pipeline(); output != "" {
				outputs = append(outputs, output)
			}
		}
	}
	return p.bounded(strings.Join(outputs, item))
}

func (p *powerShell) pipeline() (output string) {
	input := p.input
	defer func() { p.input = input }()
	for {
		output = p.element()
		// A pipe may also start the next line.
		before := p.rest
		if p.skip("\n"); strings.HasPrefix(p.rest, "||") || !p.take("|") {
			p.rest = before
			return output
		}
		p.skip("\n")
		p.input = output
	}
}

// element follows one command or expression of a pipeline.
func (p *powerShell) element() string {
	before := p.rest
	switch c := p.peek(); {
	case p.take("&"), len(p.rest) > 1 && c == '.' && strings.IndexByte(" \t{($'\"", p.rest[1]) >= 0 && p.take("."):
		if p.skip(""); p.peek() == '{' {
			return p.expression()
		}
		words, redirect := p.arguments()
		return redirect(p.invoke(words))
	case strings.IndexByte("$'\"([{@-+!,", c) >= 0:
		return p.expression()
	}
	first := p.takeUntil(" \t\n;|&(){}=")
	switch name := strings.ToLower(first); {
	case name == "return" || name == "throw" || name == "exit":
		return p.nested(p.pipeline)
	case name == "function" || name == "filter" || name == "class" || name == "enum":
		p.skip("")
		own := strings.ToLower(p.takeUntil(" \t\n({"))
		put(&p.functions, own[strings.LastIndexByte(own, ':')+1:], &function{called: true})
		return p.clauses(name)
	case listed("if elseif else for foreach while do until switch try catch finally trap param begin process end clean break continue using default", name) &&
		(name != "foreach" || strings.HasPrefix(strings.TrimLeft(p.rest, " \t\n"), "(")):
		return p.clauses(name)
	case name != "" && name[0] >= '0' && name[0] <= '9' && strings.Trim(name, "0123456789.,+-*/xkmgb") == "":
		p.rest = before
		return p.expression()
	}
	p.rest = before
	words, redirect := p.arguments()
	if p.rest == before && p.rest != "" {
		p.rest = p.rest[1:]
	}
	return redirect(p.invoke(words))
}

func (p *powerShell) nested(follow func() string) string {
	if p.skip(""); !p.enter() {
		p.rest = ""
		return unknown
	}
	defer p.leave()
	if strings.IndexByte("\x00\n;)}", p.peek()) >= 0 {
		return ""
	}
	return follow()
}

// clauses follows the conditions and the block that come after a keyword.
func (p *powerShell) clauses(keyword string) string {
	for p.skip(""); strings.IndexByte("\x00\n;|&)}", p.peek()) < 0; p.skip("") {
		switch {
		case keyword == "foreach" && p.take("("):
			p.skip("\n")
			p.take("$")
			name := p.variableName()
			p.skip("\n")
			p.takeUntil(" \t\n$(@)")
			p.set(name, p.statements(')'))
		case listed("switch class enum", keyword) && p.take("{"):
			p.perhaps(p.entries)
			return unknown
		case p.peek() == '{':
			return derived(p.token(true).value)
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
	var parts, names []string
	plain, redirect := true, func(output string) string { return output }
	for p.skip(""); strings.IndexByte("\x00\n;|&)}", p.peek()) < 0; p.skip("") {
		switch c := p.peek(); {
		case p.take("="):
			p.skip("\n")
			value := p.nested(p.pipeline)
			if !plain || len(parts) != 1 {
				value = derived(value)
			}
			for _, name := range names {
				p.set(name, value)
			}
			return ""
		case p.take(","):
			p.skip("\n")
		case p.atRedirection():
			redirect = p.redirection(redirect)
		case c == '[' && !strings.HasPrefix(strings.TrimLeft(p.rest[max(0, strings.IndexByte(p.rest[:min(len(p.rest), 200)], ']')):], "]"), "::"):
			p.brackets() // a cast
		default:
			if c == '$' {
				look := powerShell{p.analyser, p.rest[1:]}
				names = append(names, look.variableName())
			}
			t := p.token(true)
			parts, plain = append(parts, t.value), plain && !t.bare
		}
	}
	if value := p.bounded(strings.Join(parts, item)); plain || len(parts) == 1 && strings.Trim(value, "0123456789") == "" {
		return redirect(value)
	}
	return redirect(derived(strings.Join(parts, "")))
}

// arguments reads a command's words, and returns what its redirections do to its output.
func (p *powerShell) arguments() (words []token, redirect func(string) string) {
	redirect = func(output string) string { return output }
	for p.skip(""); strings.IndexByte("\x00\n;|&)}", p.peek()) < 0; p.skip("") {
		switch {
		case p.atRedirection():
			redirect = p.redirection(redirect)
		case p.take("--% "):
			for _, word := range cmdWords(p.expandPercents(p.takeUntil("\n|"))) {
				words = append(words, token{word, true})
			}
		case p.take(","):
			if p.skip("\n"); len(words) > 0 {
				last := &words[len(words)-1]
				last.value = p.bounded(last.value + item + p.token(false).value)
				p.spend(len(last.value) / 64)
			}
		default:
			words = append(words, p.token(false))
		}
	}
	return words, redirect
}

func (p *powerShell) atRedirection() bool {
	return p.peek() == '>' || len(p.rest) > 1 && p.rest[1] == '>' && strings.IndexByte("123456*", p.rest[0]) >= 0
}

func (p *powerShell) redirection(earlier func(string) string) func(string) string {
	stream := p.takeUntil(">")
	p.take(">")
	appends := p.take(">")
	if p.take("&1") || p.take("&2") {
		return earlier
	}
	p.skip("")
	target := slashed(p.token(false).value)
	return func(output string) string {
		if output = earlier(output); stream != "" && stream != "1" && stream != "*" {
			p.touchItem("a redirection", Write, target)
			return output
		}
		p.write("a redirection", target, output, appends)
		return ""
	}
}
