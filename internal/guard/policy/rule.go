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
	// match is a pattern, as for fit; with a flag of unless it is harmless.
	// valued lists the program's flags that take a value, which is then no flag.
	match, unless, valued string

	// text, if set, must also match the arguments and input, which must not
	// match unlessText. Letter case is ignored.
	text, unlessText string

	// onFile says that one of the arguments must be a file that exists.
	onFile bool

	catastrophic bool

	// does ends a sentence that starts with the command.
	does string

	// A test checks that the rule fits its example, and that what is fine is
	// allowed.
	example, fine string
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

func lazily(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?i)" + expression) })
}

// family drops what varies in names such as mkfs.ext4 and python3.12.
func family(program string) string {
	program, _, _ = strings.Cut(program, ".")
	return strings.TrimRight(program, "0123456789*")
}

func rulesFor(program string) []compiledRule { return ruleIndex()[family(program)] }

// rehearses reports whether flags ask only for help or for a dry run.
func rehearses(flags []string) (dry bool) {
	for _, flag := range flags {
		switch name, value, _ := strings.Cut(flag, "="); {
		case name == "--help":
			return true
		case name == "--no-dry-run":
			dry = false
		case len(name) > 3 && strings.HasPrefix("--dry-run", name):
			dry = !fitsWord("none|false|0", value)
		}
	}
	return dry
}

// excused reports whether a flag or a word makes the command harmless.
func (r compiledRule) excused(args []string) bool {
	flags := command.Flags(args, r.valued)
	if rehearses(flags) {
		return true
	}
	for each := range strings.SplitSeq(r.unless, "|") {
		// Only single letters and long flags are parsed as getopt does.
		among := flags
		if len(each) > 2 && each[1] != '-' || each == "-0" {
			among = args
		}
		if slices.ContainsFunc(among, func(word string) bool { return word == each || each != "-0" && hasFlag([]string{word}, each) }) {
			return !slices.Contains(flags, "--no-dry-run")
		}
	}
	return false
}

func (r compiledRule) fits(run *command.Run) bool {
	args := run.Arguments()
	switch {
	case fitArguments(r.match, run.Program, args) != yes || r.excused(args):
		return false
	case r.onFile:
		return slices.ContainsFunc(args[1:], func(arg string) bool {
			info, err := os.Lstat(filepath.Join(run.Dir, arg))
			return err == nil && run.Dir != "" && (!info.IsDir() || strings.ContainsAny(arg, "./")) || strings.Contains(command.Show(arg), "*")
		})
	}
	if r.text == "" {
		return true
	}
	text := strings.Join(args, "\n") + "\n" + run.Input
	return r.expression().MatchString(text) && (r.unlessText == "" || !r.exception().MatchString(text))
}
