package policy

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/deskrig/deskrig/internal/guard/policy/command"
	"github.com/deskrig/deskrig/internal/tool"
)

// lists are the commands that a person has configured.
type lists struct{ allow, ask, deny []string }

func (l lists) empty() bool { return len(l.allow)+len(l.ask)+len(l.deny) == 0 }

// asPattern spells a list's entry as a pattern: a program goes by its name.
func asPattern(entry string) string {
	words := strings.Fields(entry)
	if len(words) == 0 {
		return ""
	}
	words[0] = command.Name(words[0])
	return strings.Join(words, " ")
}

// names reports whether the ask or deny list has just this program.
func (l lists) names(program string) bool {
	return slices.ContainsFunc(slices.Concat(l.ask, l.deny), func(entry string) bool { return asPattern(entry) == command.Name(program) })
}

// listed applies the configured lists to one run, in every mode.
func (j *judge) listed(l lists, run *command.Run, cmd *tool.Command) {
	if len(l.allow) > 0 && !allowed(l.allow, run, cmd) {
		j.deny(Concern{Reason: shown(run) + " is not in allow_commands.", Remedy: j.line("policy", fmt.Sprintf("add %q to allow_commands", run.Words[0]))})
	}
	// A link is the program that it leads to, too.
	linked := *run
	if strings.Contains(run.Words[0], "/") && run.Dir != "" {
		from := tool.Claim{Dir: run.Dir, Env: cmd.Env}
		linked.Program = command.Name(real(from.Abs(run.Words[0])))
	}
	code := inlineCode(run)
	for key, entries := range [...][]string{l.deny, l.ask} {
		for _, entry := range entries {
			pattern, found := asPattern(entry), no
			if run.Origin != command.Running {
				found = max(fit(pattern, run), fit(pattern, &linked))
			}
			if found == maybe && run.Origin != command.Stated {
				found = no
			}
			if found == no && !mentions(code, pattern) {
				continue
			}
			list := [...]string{"deny_commands", "ask_commands"}[key]
			concern := Concern{Reason: fmt.Sprintf("%s is in %s, as %q.", shown(run), list, entry), Remedy: j.line("policy", fmt.Sprintf("remove %q from %s", entry, list))}
			switch {
			case found != yes:
				concern.Reason = fmt.Sprintf("%s may run %q, which is in %s.", shown(run), entry, list)
				j.insist(concern)
			case key == 0:
				j.deny(concern)
			default:
				concern.Subject = "listed " + entry
				j.insist(concern)
			}
		}
	}
}

// allowed is stricter than fit: an entry must be how the command starts.
func allowed(entries []string, run *command.Run, cmd *tool.Command) bool {
	switch run.Origin {
	case command.Running, command.InScript:
		return true
	case command.Guessed:
		if _, err := cmd.Env.LookPath(cmd.Dir, run.Words[0]); err != nil {
			return true
		}
	}
	if fitsWord("cd|Set-Location|exit|true|false|:", run.Words[0]) {
		return true
	}
	return slices.ContainsFunc(entries, func(entry string) bool {
		words := strings.Fields(entry)
		return len(words) > 0 && len(words) <= len(run.Words) && slices.EqualFunc(words[1:], run.Words[1:len(words)], fitsWord) &&
			(fitsWord(words[0], run.Words[0]) || words[0] == filepath.Base(run.Words[0]) && isOnPath(cmd, run.Words[0]))
	})
}

// inlineCode returns the code that an interpreter is given in the command.
func inlineCode(run *command.Run) string {
	awk := strings.HasSuffix(run.Program, "awk")
	if !awk && !command.Interprets(run.Program) {
		return ""
	}
	switch text := strings.Join(run.Words[1:], " "); {
	case awk && (strings.Contains(text, "system") || strings.Contains(text, "getline") || strings.Contains(text, `| "`)):
		return text
	case awk:
		return ""
	case hasFlag(run.Words[1:], "-c|-e|-E|-p|-r|-m|--eval|--print|eval"):
		return text + "\n" + run.Input
	}
	return run.Input
}

// mentions reports whether code holds all the words of a pattern.
func mentions(code, pattern string) bool {
	if code == "" || pattern == "" {
		return false
	}
	tokens := strings.FieldsFunc(code, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' })
	return !slices.ContainsFunc(strings.Fields(pattern), func(word string) bool {
		return !slices.ContainsFunc(tokens, func(token string) bool { return fitsWord(word, token) })
	})
}

func (j *judge) doubt(doubt command.Doubt, configured []lists) {
	switch doubt.Kind {
	case command.Endless:
		j.catastrophic("This is %s.", doubt.What)
	case command.Unjudged:
		j.destructive("What would run cannot be checked: %s.", doubt.What)
	}
	for _, l := range configured {
		concern := Concern{Reason: fmt.Sprintf("The configured command lists cannot be checked against %.200s.", doubt.What)}
		if len(l.allow) > 0 {
			concern.Remedy = "Write the command out in plain words. " + j.line("policy", "empty allow_commands")
			j.deny(concern)
		} else {
			concern.Remedy = "Write the command out in plain words. " + j.line("policy", "empty ask_commands and deny_commands")
			j.insist(concern)
		}
	}
}
