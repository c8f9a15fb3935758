package command

import "strings"

// cmd follows the text of cmd.exe. Brackets only group commands, and every
// command counts as run, so they separate commands here as & does.
func (a *analyser) cmd(text string) string {
	input := a.input
	defer func() { a.input = input }()
	text = strings.ReplaceAll(text, "\r", "")
	text = strings.ReplaceAll(text, "^\n", "")
	for line := range strings.Lines(text) {
		line = strings.TrimLeft(line, "@ \t")
		first, _, _ := strings.Cut(strings.ToLower(line[:min(len(line), len("rem "))]), " ")
		if first == "rem" || strings.HasPrefix(line, ":") {
			continue
		}
		// Variables are expanded before the line is read, and so can hold syntax.
		line = a.expandPercents(strings.TrimSuffix(line, "\n"))
		for line != "" && a.spend(1) {
			command, separator, rest := cutCommand(line)
			output := a.cmdRedirected(command)
			a.input = input
			if separator == '|' && !strings.HasPrefix(rest, "|") {
				a.input = output
			}
			if !strings.HasPrefix(rest, "&") && command != "" {
				a.endStatement()
			}
			line = rest
		}
	}
	return unknown
}

// cutCommand returns the first command of a line, and the character that ends it.
func cutCommand(line string) (command string, separator byte, rest string) {
	quoted := false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '^':
			i++
		case c == '(' && hasWordSuffix(line[:i], "in"):
			// The set of a for loop belongs to it.
			end := strings.Index(strings.ToLower(line[i:min(len(line), i+8192)]), ") do")
			i += max(end, 0)
		case c == '&' && (i == 0 || line[i-1] != '>'), c == '|', c == '(', c == ')':
			return line[:i], c, line[min(i+1, len(line)):]
		}
	}
	return line, 0, ""
}

func hasWordSuffix(text, word string) bool {
	text = strings.TrimRight(text, " \t")
	return len(text) > len(word) && strings.EqualFold(text[len(text)-len(word)-1:], " "+word)
}

// expandPercents replaces %NAME% and !NAME!, and makes unknown the variables of
// loops and scripts that have no known value.
func (a *analyser) expandPercents(line string) string {
	const maxName = 256
	var text strings.Builder
	for a.spend(1) {
		start := strings.IndexAny(line, "%!")
		if start < 0 {
			break
		}
		sigil := line[start : start+1]
		text.WriteString(line[:start])
		line = line[start+1:]
		name, _, closed := strings.Cut(line[:min(len(line), maxName)], sigil)
		value := sigil
		switch {
		case closed && name != "" && !strings.ContainsAny(name, " \t\"\\/&|") && name[0] != '~':
			value = a.windowsVariable(environmentName(name))
			if strings.EqualFold(name, "cd") {
				value = a.lookup("PWD")
			}
			a.spend(len(value) / 16)
			line = line[len(name)+len(sigil):]
		case sigil == "%":
			value, line = cutParameter(line)
		}
		text.WriteString(value)
	}
	return a.charge(text.String() + line)
}

// cutParameter reads what follows the % of %i, %%i, %~dpi, %1 or %*. A loop's
// plain variable keeps one %, for loopValue to replace; the others are unknown.
func cutParameter(line string) (value, rest string) {
	const modifiers = "fdpnxsatz"
	line = strings.TrimPrefix(line, "%")
	line, modified := strings.CutPrefix(line, "~")
	switch {
	case modified && len(line) > 1 && strings.IndexByte(modifiers, line[0]) >= 0 && isAlphanumeric(line[1]):
		line = strings.TrimLeft(line, modifiers)
		return unknown, line[min(1, len(line)):]
	case line != "" && (line[0] == '*' || isDigit(line[0])):
		return unknown, line[1:]
	}
	return "%", line
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isAlphanumeric(c byte) bool {
	return isDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z')
}

// cmdWords splits at blanks, and takes off quotes and carets. < and > are words of their own.
func cmdWords(text string) (words []string) {
	var word strings.Builder
	quoted, started := false, false
	endWord := func() {
		if started {
			words = append(words, word.String())
		}
		word.Reset()
		started = false
	}
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case !quoted && (c == ' ' || c == '\t'):
			endWord()
		case !quoted && (c == '<' || c == '>'):
			endWord()
			words = append(words, redirectPrefix+text[i:i+1])
		case c == '"':
			quoted = !quoted
			started = true
		default:
			if c == '^' && !quoted && i+1 < len(text) {
				i++
			}
			word.WriteByte(text[i])
			started = true
		}
	}
	endWord()
	return words
}

// redirectPrefix marks a word that is an unquoted < or >.
const redirectPrefix = "\x1d"

// cmdRedirected follows one command with its redirections, and returns its output.
func (a *analyser) cmdRedirected(command string) string {
	all := cmdWords(command)
	var words, targets []string
	appends := false
	for i := 0; i < len(all); i++ {
		operator, isOperator := strings.CutPrefix(all[i], redirectPrefix)
		isLast := i+1 == len(all)
		beforeOutput := !isLast && all[i+1] == redirectPrefix+">"
		isStreamNumber := len(all[i]) == 1 && isDigit(all[i][0]) && beforeOutput
		switch {
		case !isOperator && !isStreamNumber:
			words = append(words, all[i])
		case isLast || beforeOutput:
			appends = true // >>, or 2>, whose file does not get the output
		case operator == "<":
			i++
			a.touchItem("a redirection", Read, toSlash(all[i]))
		default:
			i++
			if !strings.HasPrefix(all[i], "&") {
				targets = append(targets, toSlash(all[i]))
			}
		}
	}
	output := a.cmdCommand(words)
	for _, target := range targets {
		a.writeItem("a redirection", target, output, appends)
	}
	return output
}
