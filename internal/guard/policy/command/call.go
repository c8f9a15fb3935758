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
	asProgram := func() { a.inSubshell(func() { a.program(words) }) }
	switch {
	case slices.Contains(a.expanding, name):
	case defined && alias && unquoted:
		a.speculate(asProgram) // a shell that is not interactive ignores aliases
		a.expanding = append(a.expanding, name)
		output = a.source(text+" "+quoteAll(words[1:]), a.Shell)
		a.expanding = a.expanding[:len(a.expanding)-1]
		return output
	case f != nil:
		a.speculate(asProgram) // the definition may have been skipped or removed
		return a.callFunction(f, words[1:])
	case defined && !alias:
		a.callSessionFunction(name, text, words[1:])
	}
	return a.program(words)
}

// callSessionFunction follows a function that the shell had before the command.
// It counts only for what it plainly does: those of nvm and conda are full of
// what cannot be known.
func (a *analyser) callSessionFunction(name, body string, args []string) {
	a.speculate(func() {
		a.withSmallBudget(func() {
			a.inFunction(name, args, func() { a.source(body, a.Shell) })
		})
	})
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

// speculate follows text that may not run, and so raises no doubts.
func (a *analyser) speculate(follow func()) {
	outer := a.speculative
	a.speculative = true
	follow()
	a.speculative = outer
}

func (a *analyser) callFunction(f *function, args []string) (output string) {
	f.called = true
	a.inFunction(f.name, args, func() { output = a.list(f.body) })
	return output
}

// inFunction follows the body of a function or script, with args as its $1, $2 and so on.
func (a *analyser) inFunction(function string, args []string, body func()) {
	outerParams := a.params
	outerLocals := len(a.locals)
	a.params = append([]string{}, args...)
	a.expanding = append(a.expanding, function)
	body()
	for _, name := range a.locals[outerLocals:] {
		a.set(name, unknown)
	}
	a.params = outerParams
	a.expanding = a.expanding[:len(a.expanding)-1]
	a.locals = a.locals[:outerLocals]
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
		a.unknownProgram(words)
		return unknown
	}
	run := len(a.plan.Runs)
	a.addRun(words)
	outer := a.inner
	a.inner = true
	defer func() { a.inner = outer }()
	output, wraps := a.followInner(name, args)
	if wraps {
		a.plan.Runs[run].Wraps = true
		return output
	}
	if name == "test" || name == "[" {
		a.hasTested = true
	}
	readsCode := Interprets(name) && (len(args) == 0 || args[0] == "-")
	if readsCode && strings.Contains(a.input, downloaded) {
		a.addDoubt(Unjudged, "downloaded or decoded text, run by "+name)
	}
	if strings.Contains(words[0], "/") {
		a.inSubshell(func() { a.script(words[0], "", args) })
	}
	a.files(name, args)
	if !inList("echo printf tee ls", name) {
		a.seenOperands = append(a.seenOperands, args)
	}
	return a.outputOf(name, args)
}

// unknownProgram follows a command such as `$RM -rf a`.
func (a *analyser) unknownProgram(words []string) {
	if strings.Contains(Name(words[0]), downloaded) {
		a.addDoubt(Unjudged, "downloaded or decoded text, run as a command")
	}
	a.addDoubt(Unseen, "the program "+Show(words[0]))
	args := words[1:]
	if slices.Contains(args, "-rf") || slices.Contains(args, "-fr") {
		a.files("rm", args)
	}
}

// followInner follows a builtin, a nested shell or a wrapper. For any other
// program, ok is false.
func (a *analyser) followInner(name string, args []string) (output string, ok bool) {
	if output, ok := a.builtin(name, args); ok {
		return output, true
	}
	if IsShell(name) {
		return a.shell(name, args), true
	}
	return a.unwrap(name, args)
}

// addRun adds a run to the plan.
func (a *analyser) addRun(words []string) {
	run := Run{Program: Name(words[0]), Words: words, Input: a.input, Inner: a.inner}
	if a.spelled != nil {
		var text strings.Builder
		_ = a.printer.Print(&text, a.spelled) // on failure the words stand for it
		a.spend(text.Len() / 16)
		run.Written = text.String()
		a.spelled = nil
	}
	if a.inScript {
		run.Origin = InScript
	} else if a.speculative {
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
	case "python", "ipython", "pypy", "node", "nodejs", "deno", "bun", "perl", "ruby", "irb", "php", "lua",
		"osascript", "tclsh", "expect", "rscript":
		return true
	}
	return false
}

// builtin follows the commands that change the shell itself.
func (a *analyser) builtin(name string, args []string) (output string, ok bool) {
	switch name {
	case "cd", "pushd", "chdir":
		a.cd(name, readLeading(args, "").operands)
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
			a.inSubshell(func() { a.source(operands[0], a.Shell) })
		}
	case "alias":
		a.defineAliases(args)
	case "hash":
		if slices.Contains(args, "-p") || strings.Contains(strings.Join(args, " "), "=") {
			a.addDoubt(Unseen, "a program under another name")
		}
	case "fc":
		a.addDoubt(Unseen, "a command from the history")
	case "set", "shift":
		a.params = nil
		if a.Shell == "fish" {
			a.forget(args)
		}
	case "read":
		a.read(args)
	case "unset", "mapfile", "readarray", "getopts":
		a.forget(args)
	default:
		return "", false
	}
	return "", true
}

func (a *analyser) cd(name string, operands []string) {
	switch {
	case len(operands) == 0 && name != "pushd":
		a.changeDir(a.lookup("HOME"))
	case len(operands) != 1 || operands[0] == "-":
		a.dirs = []string{unknown}
	default:
		a.changeDir(operands[0])
	}
}

func (a *analyser) defineAliases(args []string) {
	for _, arg := range args {
		alias, text, ok := strings.Cut(arg, "=")
		if !ok {
			continue
		}
		put(&a.aliases, alias, text)
		if stmts, err := parse(text, syntax.LangBash); err == nil {
			a.declared = append(a.declared, &function{name: alias, body: stmts})
		}
	}
}

// read keeps what is known of a listing, as in `find . -name '*.o' | while read f`.
func (a *analyser) read(args []string) {
	a.forget(args)
	names := readArguments(args, "-d -n -N -p -t -u").operands
	if len(names) == 1 && !Known(a.input) && !strings.Contains(a.input, "\n") {
		a.set(names[0], a.input)
	}
}

func (a *analyser) forget(names []string) {
	for _, name := range names {
		a.set(name, unknownFrom(a.input))
	}
}
