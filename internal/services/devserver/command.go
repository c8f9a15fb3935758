// Package devserver knows the habits of the programs that people run as services:
// which port each takes, and how to give it another. It starts nothing.
package devserver

import (
	"path"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// Calls returns the words of each program in a command such as `a && b; c`,
// without their quotes. open says that more words can be put at the command's end,
// and reach the last program. Any other form of command gives nothing.
func Calls(command string) (calls [][]string, open bool) {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil, false
	}
	var visit func(statement *syntax.Stmt) bool
	visit = func(statement *syntax.Stmt) bool {
		switch node := statement.Cmd.(type) {
		case *syntax.BinaryCmd:
			return node.Op == syntax.AndStmt && visit(node.X) && visit(node.Y)
		case *syntax.CallExpr:
			var words []string
			for _, word := range node.Args {
				words = append(words, unquoted(command, word.Parts))
			}
			if len(words) > 0 {
				calls = append(calls, words)
			}
			open = len(words) > 0 && strings.TrimSpace(command[node.End().Offset():]) == ""
			return true
		}
		return false
	}
	for _, statement := range file.Stmts {
		if !visit(statement) {
			return nil, false
		}
	}
	return calls, open
}

func unquoted(source string, parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(unquoted(source, part.Parts))
		default:
			text.WriteString(source[part.Pos().Offset():part.End().Offset()])
		}
	}
	return text.String()
}

// LastCall returns the words of the program that a command ends with, without
// wrappers such as npx, and with its name bare.
func LastCall(command string) []string {
	calls, _ := Calls(command)
	if len(calls) == 0 {
		return nil
	}
	words := calls[len(calls)-1]
	for len(words) > 1 {
		skip := wrapperLength(words)
		if skip == 0 || skip >= len(words) {
			break
		}
		words = words[skip:]
	}
	name, _, _ := strings.Cut(path.Base(words[0]), "@")
	return append([]string{name}, words[1:]...)
}

// wrapperLength counts the first words that only lead to another program.
func wrapperLength(words []string) int {
	first := path.Base(words[0])
	switch {
	case slices.Contains([]string{"exec", "env", "cross-env", "npx", "bunx"}, first):
		return 1
	case strings.HasPrefix(words[0], "-"), strings.Contains(words[0], "="): // a wrapper's own flag or variable
		return 1
	case strings.HasPrefix(first, "python") && words[1] == "-m":
		return 2
	case strings.HasPrefix(first, "python") && path.Base(words[1]) == "manage.py":
		return 1
	case slices.Contains([]string{"uv run", "poetry run", "pipenv run", "bundle exec", "pnpm exec"}, first+" "+words[1]):
		return 2
	case (first == "dotenv" || first == "env-cmd") && slices.Contains(words, "--"):
		return slices.Index(words, "--") + 1
	}
	return 0
}

// PortVariable is how the shell that reads a service's command names PORT.
func PortVariable() string {
	if runtime.GOOS == "windows" {
		return "%PORT%"
	}
	return "$PORT"
}

// Names reports whether a command refers to a variable.
func Names(command, variable string) bool {
	for _, form := range []string{"$" + variable, "${" + variable, "%" + variable + "%"} {
		if strings.Contains(command, form) {
			return true
		}
	}
	return false
}

// Quote makes one word of any text, for the shell that reads a service's command.
func Quote(word string) string {
	if runtime.GOOS == "windows" {
		if word != "" && !strings.ContainsAny(word, " \t\"&|<>^()") {
			return word
		}
		return `"` + strings.ReplaceAll(word, `"`, `""`) + `"`
	}
	quoted, err := syntax.Quote(word, syntax.LangBash)
	if err != nil { // it holds a NUL, which is refused along with the command
		return word
	}
	return quoted
}

var writtenPort = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|\s)(?:--port[= ]|-p ?|PORT=|(?:runserver|http\.server|--bind|-b) (?:[\w.]*:)?)(\d{2,5})(?:\s|$)`)
})

// WrittenPort returns the port that a command's last program is given as a number, or 0.
func WrittenPort(command string) int {
	port, _, _ := findWrittenPort(command)
	return port
}

func findWrittenPort(command string) (port, from, to int) {
	start := strings.LastIndexAny(command, "&;|\n") + 1
	found := writtenPort().FindStringSubmatchIndex(command[start:])
	if found == nil {
		return 0, 0, 0
	}
	from, to = start+found[2], start+found[3]
	port, _ = strconv.Atoi(command[from:to])
	if port > 65535 {
		return 0, 0, 0
	}
	return port, from, to
}
