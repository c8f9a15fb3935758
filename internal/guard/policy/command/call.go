package command

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// call follows a command as the shell looks it up: alias, function, program.
func (a *analyser) call(words []string, unquoted bool) (output string) {
	if len(words) == 0 {
		return ""
	}
	name := words[0]
	text, alias, defined := a.definition(name)
	f := a.functions[name]
	switch {
	case slices.Contains(a.expanding, name):
	case defined && alias && unquoted:
		// A shell that is not interactive ignores aliases.
		a.guess(func() { a.isolated(func() { a.program(words) }) })
		a.expanding = append(a.expanding, name)
		output = a.source(text+" "+quoteAll(words[1:]), a.Shell)
		a.expanding = a.expanding[:len(a.expanding)-1]
		return output
	case f != nil:
		// The definition may have been skipped or removed.
		a.guess(func() { a.isolated(func() { a.program(words) }) })
		return a.callFunction(f, words[1:])
	case defined && !alias:
		// The person's own function counts for what it plainly does: those
		// of nvm and conda are full of what cannot be known.
		a.guess(func() { a.briefly(func() { a.within(name, words[1:], func() { a.source(text, a.Shell) }) }) })
	}
	return a.program(words)
}

// definition returns an alias that the command has made, or else an alias or a
// function that the shell had before.
func (a *analyser) definition(name string) (text string, alias, defined bool) {
	if own, ok := a.aliases[name]; ok {
		return own, true, true
	}
	if a.Define == nil || a.remote {
		return "", false, false
	}
	return a.Define(name)
}

func (a *analyser) guess(follow func()) {
	guessing := a.guessing
	a.guessing = true
	follow()
	a.guessing = guessing
}

func (a *analyser) callFunction(f *function, args []string) (output string) {
	f.called = true
	a.within(f.name, args, func() { output = a.list(f.body) })
	return output
}

func (a *analyser) within(function string, args []string, body func()) {
	params, locals := a.params, len(a.locals)
	a.params, a.expanding = append([]string{}, args...), append(a.expanding, function)
	body()
	for _, name := range a.locals[locals:] {
		a.set(name, unknown)
	}
	a.params, a.expanding, a.locals = params, a.expanding[:len(a.expanding)-1], a.locals[:locals]
}

// quoteAll spells words so that parsing gives them back.
func quoteAll(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}

// program follows a builtin or a program, and returns what it would print.
func (a *analyser) program(words []string) string {
	if len(words) == 0 || !a.enter() {
		return ""
	}
	defer a.leave()
	a.spend(len(words))
	name, args := Name(words[0]), words[1:]
	if !Known(name) {
		if strings.Contains(name, fetched) {
			a.doubt(Unjudged, "downloaded or decoded text, run as a command")
		}
		a.doubt(Unseen, "the program "+Show(words[0]))
		if slices.Contains(args, "-rf") || slices.Contains(args, "-fr") {
			a.files("rm", args)
		}
		return unknown
	}
	run := len(a.plan.Runs)
	a.note(words)
	output, wraps := a.builtin(name, args)
	if !wraps && IsShell(name) {
		output, wraps = a.shell(name, args), true
	} else if !wraps {
		output, wraps = a.unwrap(name, args)
	}
	if a.plan.Runs[run].Wraps = wraps; wraps {
		return output
	}
	a.careful = a.careful || name == "test" || name == "["
	if Interprets(name) && strings.Contains(a.input, fetched) && (len(args) == 0 || args[0] == "-") {
		a.doubt(Unjudged, "downloaded or decoded text, run by "+name)
	}
	if strings.Contains(words[0], "/") {
		a.isolated(func() { a.script(words[0], "", args) })
	}
	a.files(name, args)
	if !listed("echo printf tee ls", name) {
		a.named = append(a.named, args)
	}
	return a.printed(name, args)
}

// note adds a run to the plan.
func (a *analyser) note(words []string) {
	run := Run{Program: Name(words[0]), Words: words, Input: a.input}
	if a.inScript {
		run.Origin = InScript
	} else if a.guessing {
		run.Origin = Guessed
	}
	if len(a.dirs) == 1 && Known(a.dirs[0]) && !a.remote {
		run.Dir = a.dirs[0]
	}
	a.plan.Runs = append(a.plan.Runs, run)
}

// Interprets reports whether a program runs code in a language of its own,
// which may in turn start any program.
func Interprets(program string) bool {
	switch strings.TrimRight(program, "0123456789.") {
	case "python", "ipython", "pypy", "node", "nodejs", "deno", "bun", "perl", "ruby", "irb", "php", "lua", "osascript", "tclsh", "expect", "rscript":
		return true
	}
	return false
}

// builtin follows the commands that change the shell itself.
func (a *analyser) builtin(name string, args []string) (output string, ok bool) {
	switch name {
	case "cd", "pushd", "chdir":
		switch operands := readLeading(args, "").operands; {
		case len(operands) == 0 && name != "pushd":
			a.changeDir(a.lookup("HOME"))
		case len(operands) != 1 || operands[0] == "-":
			a.dirs = []string{unknown}
		default:
			a.changeDir(operands[0])
		}
	case "popd":
		a.dirs = []string{unknown}
	case "eval":
		return a.source(strings.Join(readLeading(args, "").operands, " "), a.Shell), true
	case "source", ".":
		a.sourced = true
		if len(args) > 0 {
			a.script(args[0], a.Shell, args[1:])
		}
		return unknown, true
	case "trap":
		if operands := readLeading(args, "").operands; len(operands) > 1 {
			a.isolated(func() { a.source(operands[0], a.Shell) })
		}
	case "alias":
		for _, arg := range args {
			if alias, text, ok := strings.Cut(arg, "="); ok {
				put(&a.aliases, alias, text)
				if stmts, err := parse(text, syntax.LangBash); err == nil {
					a.declared = append(a.declared, &function{name: alias, body: stmts})
				}
			}
		}
	case "hash":
		if slices.Contains(args, "-p") || strings.Contains(strings.Join(args, " "), "=") {
			a.doubt(Unseen, "a program under another name")
		}
	case "fc":
		a.doubt(Unseen, "a command from the history")
	case "set", "shift":
		a.params = nil
		if a.Shell == "fish" {
			a.forget(args)
		}
	case "read":
		a.forget(args)
		// One name takes each line of a listing whole.
		if names := readArguments(args, "-d -n -N -p -t -u").operands; len(names) == 1 && !Known(a.input) && !strings.Contains(a.input, "\n") {
			a.set(names[0], a.input)
		}
	case "unset", "mapfile", "readarray", "getopts":
		a.forget(args)
	default:
		return "", false
	}
	return "", true
}

func (a *analyser) forget(names []string) {
	for _, name := range names {
		a.set(name, derived(a.input))
	}
}
