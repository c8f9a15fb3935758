package policy

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/deskrig/deskrig/internal/guard/policy/command"
)

// rule names a command that could lose work in a way that its paths do not show.
type rule struct {
	// match is a pattern, as for matchRun.
	match string

	// unless has the flags, separated by |, that make the command harmless.
	unless string

	// valueFlags are the program's flags whose value must not be mistaken for one of those.
	valueFlags string

	// text, if set, is a regular expression that the arguments and the input must
	// match too, one a line; they must not match unlessText. Letter case is ignored.
	text, unlessText string

	// onFile says that one of the arguments must be a file that exists.
	onFile bool

	// catastrophic says that no mode allows the command.
	catastrophic bool

	// effect ends a sentence that starts with the command.
	effect string

	// A test checks that the rule matches example, and that harmless is allowed.
	example, harmless string
}

type compiledRule struct {
	*rule
	expression, exception func() *regexp.Regexp
}

var ruleIndex = sync.OnceValue(func() map[string][]compiledRule {
	index := map[string][]compiledRule{}
	for _, table := range [][]rule{rules, windowsRules} {
		for i := range table {
			r := compiledRule{&table[i], lazily(table[i].text), lazily(table[i].unlessText)}
			programs, _, _ := strings.Cut(r.match, " ")
			for program := range strings.SplitSeq(programs, "|") {
				index[family(program)] = append(index[family(program)], r)
			}
		}
	}
	return index
})

// lazily compiles an expression on its first use, since most are never needed.
func lazily(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?i)" + expression) })
}

// family drops what varies in names such as mkfs.ext4 and python3.12.
func family(program string) string {
	program, _, _ = strings.Cut(program, ".")
	return strings.TrimRight(program, "0123456789*")
}

func rulesFor(program string) []compiledRule { return ruleIndex()[family(program)] }

// isDryRun reports whether flags ask only for help or for a dry run.
func isDryRun(flags []string) (dry bool) {
	for _, flag := range flags {
		switch name, value, _ := strings.Cut(flag, "="); {
		case name == "--help":
			return true
		case name == "--no-dry-run":
			dry = false
		case len(name) > 3 && strings.HasPrefix("--dry-run", name):
			dry = !matchWord("none|false|0", value)
		}
	}
	return dry
}

// isHarmless reports whether a flag or a word makes the command harmless.
func (r compiledRule) isHarmless(args []string) bool {
	flags := command.Flags(args, r.valueFlags)
	if isDryRun(flags) {
		return true
	}
	if slices.Contains(flags, "--no-dry-run") {
		return false
	}
	for exception := range strings.SplitSeq(r.unless, "|") {
		if hasException(exception, args, flags) {
			return true
		}
	}
	return false
}

func hasException(exception string, args, flags []string) bool {
	if exception == "-0" {
		return slices.Contains(args, exception) // a signal: -10 is no cluster of -1 and -0
	}
	// Only single letters and long flags are parsed as getopt does, unlike -WhatIf or print.
	words := flags
	if len(exception) > 2 && exception[1] != '-' {
		words = args
	}
	return slices.ContainsFunc(words, func(word string) bool { return word == exception || hasFlag([]string{word}, exception) })
}

func (r compiledRule) matches(run *command.Run) bool {
	args := run.Arguments()
	switch {
	case matchArguments(r.match, run.Program, args) != yes || r.isHarmless(args):
		return false
	case r.onFile:
		return slices.ContainsFunc(args[1:], func(arg string) bool { return namesFiles(run.Dir, arg) })
	case r.text == "":
		return true
	}
	text := strings.Join(args, "\n") + "\n" + run.Input
	return r.expression().MatchString(text) && (r.unlessText == "" || !r.exception().MatchString(text))
}

// namesFiles tells a path from a branch, as in `git checkout ARG`. A folder's bare
// name, such as docs, is taken for a branch.
func namesFiles(dir, arg string) bool {
	if strings.Contains(command.Show(arg), "*") {
		return true
	}
	info, err := os.Lstat(filepath.Join(dir, arg))
	return err == nil && dir != "" && (!info.IsDir() || strings.ContainsAny(arg, "./"))
}
