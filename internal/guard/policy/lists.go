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

// commandLists are the commands that a person has configured.
type commandLists struct{ allow, ask, deny []string }

// configuredLists returns this machine's lists and those of a forwarded call, if not empty.
func (j *judge) configuredLists() []commandLists {
	own := j.cfg.Policy
	configured := []commandLists{{own.AllowCommands, own.AskCommands, own.DenyCommands}}
	if f := j.caller.Forwarded; f != nil {
		configured = append(configured, commandLists{f.AllowCommands, f.AskCommands, f.DenyCommands})
	}
	return slices.DeleteFunc(configured, commandLists.empty)
}

func (l commandLists) empty() bool { return len(l.allow)+len(l.ask)+len(l.deny) == 0 }

// quoted is a part of a list's entry in which blanks do not end the word. Editors and
// phones turn typed quotes into curly ones. A backslash is literal, as in a Windows path.
const quoted = `"[^"]*"|'[^']*'|“[^”]*”|‘[^’]*’`

var (
	quotedPart = lazily(quoted)
	entryWord  = lazily(`(?:` + quoted + `|\S)+`)
)

// wordsOf splits a list's entry as a shell would split the command.
func wordsOf(entry string) []string {
	if !strings.ContainsAny(entry, `"'“‘`) {
		return strings.Fields(entry)
	}
	words := entryWord().FindAllString(entry, -1)
	for i, word := range words {
		words[i] = quotedPart().ReplaceAllStringFunc(word, func(part string) string {
			inside := []rune(part)
			return string(inside[1 : len(inside)-1])
		})
	}
	// Quotes around a whole entry were copied from the file's syntax, unless they hold a program's path.
	if len(words) == 1 && words[0] != entry {
		first, _, _ := strings.Cut(words[0], " ")
		if !strings.ContainsAny(first, `/\`) {
			return wordsOf(words[0])
		}
	}
	return words
}

// asPattern spells a list's entry as a pattern: a program goes by its name.
func asPattern(entry string) []string {
	words := wordsOf(entry)
	if len(words) > 0 {
		words[0] = command.Name(words[0])
	}
	return words
}

// restricts reports whether the ask or deny list has this program, without arguments.
func (l commandLists) restricts(program string) bool {
	return slices.ContainsFunc(slices.Concat(l.ask, l.deny), func(entry string) bool {
		return slices.Equal(asPattern(entry), []string{command.Name(program)})
	})
}

// checkLists applies the configured lists to one run, in every mode.
func (j *judge) checkLists(l commandLists, run *command.Run, cmd *tool.Command) {
	if len(l.allow) > 0 && !isAllowed(l.allow, run, cmd) {
		j.deny(Concern{
			Reason: quoteRun(run) + " is not in allow_commands.",
			Remedy: j.configRemedy("policy", fmt.Sprintf("add %q to allow_commands", run.Words[0])),
		})
	}
	// A link counts as the program that it leads to, too.
	linked := *run
	if strings.Contains(run.Words[0], "/") && run.Dir != "" {
		from := tool.Claim{Dir: run.Dir, Env: cmd.Env}
		linked.Program = command.Name(realPath(from.Abs(run.Words[0])))
	}
	code := inlineCode(run)
	for _, entry := range l.deny {
		j.reportEntry("deny_commands", entry, run, matchEntry(entry, run, &linked, code))
	}
	for _, entry := range l.ask {
		j.reportEntry("ask_commands", entry, run, matchEntry(entry, run, &linked, code))
	}
}

// matchEntry compares an entry of the ask or deny list with a run, with the run
// under its link's target, and with the code that it is given.
func matchEntry(entry string, run, linked *command.Run, code string) matchResult {
	pattern := asPattern(entry)
	found := no
	if run.Origin != command.Running {
		found = max(matchRun(pattern, run), matchRun(pattern, linked))
	}
	if found == maybe && run.Origin != command.Stated {
		found = no
	}
	if found == no && mentions(code, strings.Join(pattern, " ")) {
		return maybe
	}
	return found
}

func (j *judge) reportEntry(list, entry string, run *command.Run, found matchResult) {
	if found == no {
		return
	}
	concern := Concern{
		Reason: fmt.Sprintf("%s is in %s, as %q.", quoteRun(run), list, entry),
		Remedy: j.configRemedy("policy", fmt.Sprintf("remove %q from %s", entry, list)),
	}
	switch {
	case found == maybe:
		concern.Reason = fmt.Sprintf("%s may run %q, which is in %s.", quoteRun(run), entry, list)
		j.alwaysAsk(concern)
	case list == "deny_commands":
		j.deny(concern)
	default:
		concern.Subject = "listed " + entry
		j.alwaysAsk(concern)
	}
}

// isAllowed is stricter than matchRun: an entry must be how the command starts.
func isAllowed(entries []string, run *command.Run, cmd *tool.Command) bool {
	switch run.Origin {
	case command.Running, command.InScript:
		return true
	case command.Guessed:
		if _, err := cmd.Env.LookPath(cmd.Dir, run.Words[0]); err != nil {
			return true
		}
	}
	program := run.Words[0]
	if matchWord("cd|Set-Location|exit|true|false|:", program) {
		return true
	}
	return slices.ContainsFunc(entries, func(entry string) bool {
		words := wordsOf(entry)
		if len(words) == 0 || len(words) > len(run.Words) || !slices.EqualFunc(words[1:], run.Words[1:len(words)], matchWord) {
			return false
		}
		return matchWord(words[0], program) || (words[0] == filepath.Base(program) && isOnPath(cmd, program))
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
	for word := range strings.FieldsSeq(pattern) {
		if !slices.ContainsFunc(tokens, func(token string) bool { return matchWord(word, token) }) {
			return false
		}
	}
	return true
}

func (j *judge) doubt(doubt command.Doubt, configured []commandLists) {
	switch doubt.Kind {
	case command.Endless:
		j.catastrophic("This is %s.", doubt.What)
	case command.Unjudged:
		j.destructive("What would run cannot be checked: %s.", doubt.What)
	}
	for _, l := range configured {
		concern := Concern{Reason: fmt.Sprintf("The configured command lists cannot be checked against %.200s.", doubt.What)}
		if len(l.allow) > 0 {
			concern.Remedy = "Write the command out in plain words. " + j.configRemedy("policy", "empty allow_commands")
			j.deny(concern)
		} else {
			concern.Remedy = "Write the command out in plain words. " + j.configRemedy("policy", "empty ask_commands and deny_commands")
			j.alwaysAsk(concern)
		}
	}
}
