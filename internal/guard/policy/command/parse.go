package command

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// IsShell reports whether a program reads commands.
func IsShell(program string) bool {
	switch program {
	case "sh", "bash", "dash", "ash", "ksh", "mksh", "zsh", "fish", "csh", "tcsh", "nu", "pwsh", "pwsh-preview", "powershell", "cmd":
		return true
	}
	return false
}

// source analyses text as the named shell reads it, and returns its output.
// This is the one place that knows the shells' languages.
func (a *analyser) source(text, shell string) string {
	if len(text) > maxText || !a.spend(len(text)/16) {
		a.giveUp()
		return unknown
	}
	if strings.Contains(text, downloaded) {
		a.addDoubt(Unjudged, "downloaded or decoded text, run as a command")
	} else if hasUnknown(text) {
		a.addDoubt(Unseen, "text that is only known once it runs")
	}
	language := syntax.LangBash
	shell = Name(shell)
	switch shell {
	case "zsh":
		language = syntax.LangZsh
	case "pwsh", "pwsh-preview", "powershell":
		return a.powerShell(text)
	case "cmd":
		return a.cmd(text)
	case "csh", "tcsh", "nu":
		a.addDoubt(Unseen, shell+" text")
		a.sourceUnparsed(text)
		return unknown
	}
	if !a.spend(parseCost(text)) {
		return unknown
	}
	stmts, err := parse(text, language)
	if shell == "fish" && a.hasFishEscape(stmts) {
		a.addDoubt(Unseen, "fish's escapes")
	}
	output := a.list(stmts)
	if err != nil {
		// The shell may accept what the parser does not.
		a.addDoubt(Unseen, "text that does not parse")
		if len(stmts) > 0 {
			text = text[min(len(text), int(stmts[len(stmts)-1].End().Offset())):]
		}
		a.sourceUnparsed(text)
		return unknown
	}
	return output
}

// parseCost weighs the tree that text would become, in steps, since the parser
// has no bound on its memory. A here-document is one node, but for its expansions.
func parseCost(text string) (steps int) {
	const wordCost, operatorCost = 3, 10
	delimiter := "" // of the here-document that the line is in
	for line := range strings.Lines(text) {
		if delimiter != "" {
			steps += operatorCost * (strings.Count(line, "$") + strings.Count(line, "`"))
			if strings.TrimSpace(line) == delimiter {
				delimiter = ""
			}
			continue
		}
		for i := range len(line) {
			switch line[i] {
			case ' ', '\t', '"', '\'':
				if i > 0 && line[i-1] != ' ' {
					steps += wordCost
				}
			case '\n', ';', '|', '&', '$', '`', '(', '{', '<', '>':
				steps += operatorCost
			}
		}
		if _, rest, ok := strings.Cut(line, "<<"); ok {
			rest = strings.TrimLeft(rest, "- '\"\\")
			afterWord := strings.TrimLeftFunc(rest, func(r rune) bool { return r == '_' || unicode.IsLetter(r) })
			delimiter = strings.TrimSuffix(rest, afterWord)
		}
	}
	return steps
}

// hasFishEscape finds the backslashes that fish reads otherwise than bash does:
// unquoted before a letter or digit, as in \x61, and in single quotes before a
// quote or another backslash.
func (a *analyser) hasFishEscape(stmts []*syntax.Stmt) (found bool) {
	a.walk(&syntax.File{Stmts: stmts}, func(node syntax.Node) bool {
		if word, ok := node.(*syntax.Word); ok && slices.ContainsFunc(word.Parts, isFishEscape) {
			found = true
		}
		return !found
	})
	return found
}

func isFishEscape(part syntax.WordPart) bool {
	switch part := part.(type) {
	case *syntax.SglQuoted:
		return strings.Contains(part.Value, `\\`) || strings.HasSuffix(part.Value, `\`)
	case *syntax.Lit:
		return slices.ContainsFunc(strings.Split(part.Value, `\`)[1:], func(after string) bool {
			return after != "" && (unicode.IsLetter(rune(after[0])) || unicode.IsDigit(rune(after[0])))
		})
	}
	return false
}

// A parser holds kilobytes of buffers, which cost more to make than a short
// command does to parse.
var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

// parse returns the statements before the first error, which a shell runs.
func parse(text string, language syntax.LangVariant) (stmts []*syntax.Stmt, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("the parser panicked")
		}
	}()
	parser := parsers.Get().(*syntax.Parser)
	syntax.Variant(language)(parser)
	for stmt, failure := range parser.StmtsSeq(strings.NewReader(text)) {
		err = failure
		if err == nil {
			stmts = append(stmts, stmt)
		}
	}
	parsers.Put(parser)
	return stmts, err
}

// sourceUnparsed finds the simple commands in text that has no usable syntax.
func (a *analyser) sourceUnparsed(text string) {
	text = strings.NewReplacer(`"`, "", "'", "").Replace(text)
	for piece := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("\n;|&(){}`", r) }) {
		if stmts, err := parse(piece, syntax.LangBash); err == nil {
			a.list(stmts)
		} else {
			a.call(strings.Fields(piece), false)
		}
		if !a.spend(16) {
			return
		}
	}
}

// enteredLines plays keystrokes through a line editor. It is not exact if a
// key or a history reference makes the shell put in text of its own.
func enteredLines(keys string) (lines string, exact bool) {
	const interrupt, endOfFile, acceptAndNext, eraseLine, eraseWord, erase = 0x03, 0x04, 0x0f, 0x15, 0x17, 0x7f
	var entered strings.Builder
	var line []rune
	exact = true
	edited := false // by a key whose effect is unknown
	for _, key := range strings.NewReplacer("\x1b[200~", "", "\x1b[201~", "").Replace(keys) {
		switch key {
		case '\n', '\r', acceptAndNext:
			text := string(line)
			exact = exact && !edited && !hasHistoryExpansion(text) && !strings.HasSuffix(text, `\`)
			entered.WriteString(text + "\n")
			fallthrough
		case interrupt:
			line = line[:0]
			edited = false
		case eraseLine:
			line = line[:0]
		case erase, '\b':
			line = line[:max(0, len(line)-1)]
		case eraseWord:
			for _, blank := range [...]bool{true, false} {
				for len(line) > 0 && (line[len(line)-1] == ' ') == blank {
					line = line[:len(line)-1]
				}
			}
		case '\t':
			line = append(line, ' ')
			edited = true
		case endOfFile:
		default:
			if key < ' ' {
				edited = true
			} else {
				line = append(line, key)
			}
		}
	}
	return entered.String(), exact
}

// hasHistoryExpansion reports whether a line may hold a history expansion.
func hasHistoryExpansion(line string) bool {
	for i := range max(0, len(line)-1) {
		if line[i] == '!' && !strings.ContainsRune(` ="'(`, rune(line[i+1])) && (i == 0 || line[i-1] != '$') {
			return true
		}
	}
	return strings.HasPrefix(line, "^")
}
