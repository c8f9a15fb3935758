// Package command tells what shell text would do, without running any of it:
// which programs it starts, which files they touch, and what cannot be known.
// It follows wrappers, nested shells, substitutions, variables, aliases,
// functions and changes of folder. It knows nothing of what is allowed.
package command

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

// Limits on one analysis. Past them the plan has an Unjudged doubt. A step is
// about the work of following one word.
const (
	maxText    = 8 << 20
	maxSteps   = 2_000_000
	maxNesting = 200
)

// maxReferredSteps bounds the work on one script on disk, or one function of the session.
const maxReferredSteps = 50_000

// Setting is where a command would run.
type Setting struct {
	// Shell is the program that reads the text.
	Shell        string
	Dir, Project string
	Env          spawn.Env
	Stdin        string

	// Live says that the shell has run other commands, so that Env no longer
	// tells its variables. Define gives its aliases and functions.
	Live   bool
	Define func(name string) (text string, alias, ok bool)

	// Scripts asks for the programs in shell scripts on disk too.
	Scripts bool

	// Spell asks for each run's Written.
	Spell bool

	// Added are the entries of Env that came with the command.
	Added []string
}

// Text analyses shell source.
func Text(text string, in Setting) Plan {
	a := newAnalyser(in)
	a.source(text, in.Shell)
	return a.finish()
}

// Words analyses a program that is started without a shell.
func Words(words []string, in Setting) Plan {
	a := newAnalyser(in)
	a.program(words)
	return a.finish()
}

// RunsInput reports whether a program would run its standard input as code, as
// a shell with no script does. Such input must be read whole, and judged, first.
func RunsInput(words []string) bool {
	countUnjudged := func(input string) int {
		doubts := Words(words, Setting{Stdin: input}).Doubts
		return len(slices.DeleteFunc(doubts, func(d Doubt) bool { return d.Kind != Unjudged }))
	}
	return countUnjudged(downloaded) > countUnjudged("")
}

// Typed analyses keystrokes for the running program in.Shell, from the start
// of their line. Only the lines that they enter count.
func Typed(keys string, in Setting) Plan {
	lines, exact := enteredLines(keys)
	if lines == "" {
		return Plan{}
	}
	in.Live = true
	a := newAnalyser(in)
	name := Name(in.Shell)
	if !IsShell(name) {
		a.plan.Runs = append(a.plan.Runs, Run{Program: name, Words: []string{name}, Input: lines, Origin: Running})
		a.remote = isRemoteClient(name)
		feedsShell := a.remote || inList("sudo su script tmux screen", name)
		if !feedsShell {
			a.speculative = true
			lines = linesLeftForShell(lines)
		}
		name = "bash"
	}
	if !exact {
		a.addDoubt(Unseen, "keys that edit, complete or recall the line")
	}
	a.source(lines, name)
	return a.finish()
}

// linesLeftForShell returns what a shell may get of the lines typed to another
// program: a shell escape such as vim's ":!make", or else all but the first
// line, after which the program may exit.
func linesLeftForShell(lines string) string {
	if escape, ok := strings.CutPrefix(strings.TrimLeft(lines, `:\`), "!"); ok {
		return escape
	}
	_, rest, _ := strings.Cut(lines, "\n")
	return rest
}

// analyser walks a command once, keeping the shell's state as it would change.
type analyser struct {
	Setting
	plan Plan
	state

	steps, stepLimit, nesting int

	// input is the standard input of the current command.
	input string

	// remote is set for what runs on another machine or in a container.
	remote bool

	// speculative is set for text that may never run as it stands, such as the
	// body of a function that is not called. Only what is certain in it counts.
	speculative bool

	// inScript is set inside a script on disk.
	inScript bool

	// inner is set inside what another program runs.
	inner bool

	// spelled is the simple command that the next run stands for, if Spell is set.
	spelled *syntax.CallExpr
	printer *syntax.Printer

	// written holds the text that the command itself writes to each file.
	written  map[string]string
	madeDirs map[string]bool

	gitAliases map[string]string

	// seenOperands holds the operands and input files of each program so far.
	// pipelineStart is the index of the current pipeline's first, or -1 outside one.
	seenOperands  [][]string
	pipelineStart int

	// hasTested says that the command has tested something, as in
	// `test -f a || cp b a`, so that what it replaces may not be there.
	hasTested bool
}

func newAnalyser(in Setting) *analyser {
	a := &analyser{Setting: in, stepLimit: maxSteps, pipelineStart: -1, state: state{dirs: []string{in.Dir}}}
	if in.Spell {
		a.printer = syntax.NewPrinter(syntax.SingleLine(true))
	}
	for _, entry := range in.Added {
		name, value, _ := strings.Cut(entry, "=")
		a.followCodeVariable(name, value)
	}
	a.input = in.Stdin
	return a
}

func (a *analyser) finish() Plan {
	a.speculative = true
	for i := 0; i < len(a.declared); i++ {
		if f := a.declared[i]; !f.called {
			a.callFunction(f, []string{unknown, unknown, unknown})
		}
	}
	if a.steps > maxSteps {
		a.plan.Doubts = append(a.plan.Doubts, Doubt{Unjudged, "a command too large or too deeply nested to follow"})
	}
	return a.plan
}

// addDoubt drops the doubts about text that the command does not plainly run,
// except for a fork bomb.
func (a *analyser) addDoubt(kind DoubtKind, what string) {
	stated := !a.speculative && !a.inScript
	if stated || kind == Endless {
		a.plan.Doubts = append(a.plan.Doubts, Doubt{kind, what})
	}
}

// spend counts work, and reports whether there is room for more.
func (a *analyser) spend(steps int) bool {
	a.steps += steps
	return a.steps <= a.stepLimit
}

func (a *analyser) giveUp() { a.steps = a.stepLimit + 1 }

// withSmallBudget follows what the command only refers to, such as a script on
// disk, for a bounded time. Its size does not make the command doubtful.
func (a *analyser) withSmallBudget(follow func()) {
	limit := a.stepLimit
	if a.steps+maxReferredSteps >= limit {
		follow()
		return
	}
	a.stepLimit = a.steps + maxReferredSteps
	follow()
	a.steps = min(a.steps, a.stepLimit)
	a.stepLimit = limit
}

// enter starts one level of recursion; if it succeeds, leave must follow.
func (a *analyser) enter() bool {
	if a.nesting >= maxNesting {
		a.giveUp()
	}
	if !a.spend(1) {
		return false
	}
	a.nesting++
	return true
}

func (a *analyser) leave() { a.nesting-- }

// Name folds the spellings of a program into one. macOS and Windows ignore
// letter case.
func Name(word string) string {
	name := strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:])
	if dot := len(name) - 4; dot > 0 && name[dot] == '.' && inList("exe com cmd bat", name[dot+1:]) {
		return name[:dot]
	}
	return name
}
