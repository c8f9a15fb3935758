package command

import "strings"

// cmd follows the text of cmd.exe. Brackets only group commands, and every
// command counts as run, so they part commands here as & does.
func (a *analyser) cmd(text string) string {
	input := a.input
	defer func() { a.input = input }()
	for line := range strings.Lines(strings.ReplaceAll(strings.ReplaceAll(text, "\r", ""), "^\n", "")) {
		line = strings.TrimLeft(line, "@ \t")
		if first, _, _ := strings.Cut(strings.ToLower(line[:min(len(line), 4)]), " "); first == "rem" || strings.HasPrefix(line, ":") {
			continue
		}
		// Variables are expanded before the line is read, and so can hold syntax.
		for line = a.expandPercents(strings.TrimSuffix(line, "\n")); line != "" && a.spend(1); {
			var command string
			var separator byte
			command, separator, line = cutCommand(line)
			output := a.cmdRedirected(command)
			if a.input = input; separator == '|' && !strings.HasPrefix(line, "|") {
				a.input = output
			}
			if !strings.HasPrefix(line, "&") && command != "" {
				a.settle()
			}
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
	var text strings.Builder
	for a.spend(1) {
		start := strings.IndexAny(line, "%!")
		if start < 0 {
			break
		}
		mark := line[start : start+1]
		text.WriteString(line[:start])
		line = line[start+1:]
		name, rest, closed := strings.Cut(line[:min(len(line), 256)], mark)
		if closed && name != "" && !strings.ContainsAny(name, " \t\"\\/&|") && name[0] != '~' {
			value := a.variable(environmentName(name))
			if strings.EqualFold(name, "cd") {
				value = a.lookup("PWD")
			}
			a.spend(len(value) / 16)
			text.WriteString(value)
			line = line[min(len(line), 256)-len(rest):]
			continue
		}
		if mark == "!" {
			text.WriteString(mark)
			continue
		}
		// What is left is %i, %%i, %~dpi or %1, which is kept as %i for its loop.
		if line = strings.TrimPrefix(line, "%"); strings.HasPrefix(line, "~") {
			line = line[1:]
			if len(line) > 1 && strings.IndexByte("fdpnxsatz", line[0]) >= 0 && isAlphanumeric(line[1]) {
				text.WriteString(unknown)
				line = strings.TrimLeft(line, "fdpnxsatz")
				line = line[min(1, len(line)):]
				continue
			}
		}
		switch {
		case line != "" && (line[0] == '*' || line[0] >= '0' && line[0] <= '9'):
			text.WriteString(unknown)
			line = line[1:]
		default:
			text.WriteString("%")
		}
	}
	return a.bounded(text.String() + line)
}

func isAlphanumeric(c byte) bool { return c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' }

// cmdWords splits at blanks, and takes off quotes and carets. < and > start words.
func cmdWords(text string) (words []string) {
	var word strings.Builder
	quoted, started := false, false
	for i := 0; i <= len(text); i++ {
		if i == len(text) || !quoted && strings.IndexByte(" \t<>", text[i]) >= 0 {
			if started {
				words = append(words, word.String())
			}
			if word.Reset(); i < len(text) && text[i] > ' ' {
				words = append(words, redirects+text[i:i+1])
			}
			started = false
			continue
		}
		if started = true; text[i] == '"' {
			quoted = !quoted
			continue
		}
		if text[i] == '^' && !quoted && i+1 < len(text) {
			i++
		}
		word.WriteByte(text[i])
	}
	return words
}

// redirects marks a word that is an unquoted < or >.
const redirects = "\x1d"

func (a *analyser) cmdRedirected(command string) string {
	all := cmdWords(command)
	var words, targets []string
	appends := false
	for i := 0; i < len(all); i++ {
		operator, redirected := strings.CutPrefix(all[i], redirects)
		switch {
		case !redirected && (len(all[i]) != 1 || all[i][0] > '9' || all[i][0] < '0' || i+1 == len(all) || all[i+1] != redirects+">"):
			words = append(words, all[i])
		case !redirected, i+1 == len(all):
			appends = true // another stream, which says nothing of the output
		case all[i+1] == redirects+">":
			appends = true
		case operator == "<":
			i++
			a.touchItem("a redirection", Read, slashed(all[i]))
		default:
			if i++; !strings.HasPrefix(all[i], "&") {
				targets = append(targets, slashed(all[i]))
			}
		}
	}
	output := a.cmdCommand(words)
	for _, target := range targets {
		a.write("a redirection", target, output, appends)
	}
	return output
}
