package hooks

import (
	"regexp"
	"strings"
)

// dialect is the shell that a command is written for.
type dialect int

const (
	posix dialect = iota
	powerShell

	// either is read alike by Git Bash and PowerShell, since nothing in it needs quotes.
	either
)

// dialectOf follows the clients, which run hooks in PowerShell on Windows. Claude Code
// does so only without Git Bash, which starts faster, or when the hook asks for it.
func (r Runner) dialectOf(kind string) dialect {
	plain, _ := regexp.MatchString(`^[\pL\d:/\\._~-]+$`, r.Program+r.Home)
	switch {
	case !r.Windows:
		return posix
	case kind == "claude" && plain:
		return either
	}
	return powerShell
}

func (d dialect) quote(path string) string {
	switch d {
	case either:
		return strings.ReplaceAll(path, `\`, "/")
	case powerShell: // it takes the curly quotes for straight ones
		return "'" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace(path) + "'"
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}

func (d dialect) invocation(program, words string) string {
	if d == powerShell { // without the operator it would print the path
		return "& " + d.quote(program) + " " + words
	}
	return d.quote(program) + " " + words
}

// Invocation is the text that runs deskrig with some plain words in the system's usual shell.
func (r Runner) Invocation(words string) string { return r.dialectOf("").invocation(r.Program, words) }

// Command is the shell text that reports one event. It succeeds even when the
// program has gone, since Gemini CLI takes "not found" for a refusal of the tool.
func (r Runner) Command(kind string) string {
	d := r.dialectOf(kind)
	command := d.invocation(r.Program, "hook "+kind)
	if r.Home != "" {
		command += " --home " + d.quote(r.Home)
	}
	if d == posix {
		return command + " 2>/dev/null || true"
	}
	return command + "; exit 0"
}

// IsCommand reports whether Command could have made a text, for any program.
func IsCommand(text string) bool {
	const path = `('.+'|\S*/\S+)`
	ours, _ := regexp.MatchString(`(?s)^(& )?`+path+` hook [a-z]+( --home `+path+`)?(; exit 0| 2>/dev/null \|\| true)$`, text)
	return ours
}
