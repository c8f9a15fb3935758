package command

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxDirs bounds the folders that the shell may be in; more become unknown.
const maxDirs = 8

// state is what a shell remembers from one command to the next.
type state struct {
	vars map[string]string

	// undoLog lets the assignments of a subshell or a branch be taken back.
	undoLog []assignment

	// params are $1, $2 and so on, or nil if they are unknown.
	params []string

	// sourced says that a script may have set any variable.
	sourced bool

	// dirs are the folders that the shell may be in. dirsIfCdFails are those that
	// it stays in if a cd of the current statement fails.
	dirs, dirsIfCdFails []string

	functions map[string]*function
	declared  []*function
	aliases   map[string]string

	// expanding names the aliases and functions in progress.
	expanding []string

	// locals names the variables that those functions have declared.
	locals []string
}

// assignment is what a variable held before it was set.
type assignment struct {
	name, old string
	wasSet    bool
}

type function struct {
	name   string
	body   []*syntax.Stmt
	called bool
}

func put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}

func (a *analyser) set(name, value string) {
	old, wasSet := a.vars[name]
	a.undoLog = append(a.undoLog, assignment{name, old, wasSet})
	put(&a.vars, name, value)
	a.followCodeVariable(name, value)
}

// followCodeVariable follows a variable whose value a shell or git would run.
func (a *analyser) followCodeVariable(name, value string) {
	switch {
	case name == "BASH_ENV", name == "ENV" && strings.Contains(value, "/"):
		a.speculate(func() { a.inSubshell(func() { a.script(value, "sh", nil) }) })
		fallthrough // the shell also expands the file's name, as it does a prompt
	case len(name) == 3 && name[:2] == "PS", name == "PROMPT", name == "RPROMPT":
		value = `: "` + value + `"`
	case strings.HasPrefix(name, "BASH_FUNC_"):
		value = "f" + value // an exported function's value starts at "() {"
	case name == "PROMPT_COMMAND" || name == "GIT_SSH_COMMAND" || name == "GIT_EXTERNAL_DIFF" || name == "VISUAL":
	case (strings.HasSuffix(name, "PAGER") || strings.HasSuffix(name, "EDITOR")) && value != "cat":
	default:
		return
	}
	if a.enter() {
		a.speculate(func() { a.inSubshell(func() { a.source(value, "bash") }) })
		a.leave()
	}
}

// lookup returns a variable's value. One that is not set counts as unknown,
// since an rc file or a sourced script may have set it.
func (a *analyser) lookup(name string) string {
	if value, ok := a.vars[name]; ok {
		return value
	}
	if n, err := strconv.Atoi(name); err == nil && n >= 1 && n <= len(a.params) {
		return a.params[n-1]
	}
	switch name {
	case "!":
		return "%+" // the job that the command itself started
	case "PWD":
		if len(a.dirs) == 1 {
			return a.dirs[0]
		}
		return unknown
	case "HOME", "TMPDIR", "USER", "DESKRIG_HOME":
	default:
		if a.Live {
			return unknown
		}
	}
	if value, ok := a.Env.Lookup(name); ok && !a.remote {
		return value
	}
	return unknown
}

// undo takes back the assignments since the undo log had this length.
func (a *analyser) undo(logStart int) {
	for _, was := range slices.Backward(a.undoLog[logStart:]) {
		a.restore(was)
	}
	a.undoLog = a.undoLog[:logStart]
}

func (a *analyser) restore(was assignment) {
	if was.wasSet {
		a.vars[was.name] = was.old
	} else {
		delete(a.vars, was.name)
	}
}

// inSubshell follows what has a process of its own, and so changes nothing here.
func (a *analyser) inSubshell(run func()) {
	outer := a.state
	a.dirsIfCdFails = nil
	run()
	a.undo(len(outer.undoLog))
	a.dirs = outer.dirs
	a.dirsIfCdFails = outer.dirsIfCdFails
	a.params = outer.params
}

// conditionally follows what the shell may skip, and reports whether it changed
// the state. Afterwards the state covers both outcomes.
func (a *analyser) conditionally(run func()) bool {
	logStart := len(a.undoLog)
	dirs := a.dirs
	run()
	a.forgetSince(logStart)
	a.dirs = union(dirs, a.dirs)
	return len(a.undoLog) > logStart || len(a.dirs) > len(dirs)
}

// forgetSince makes unknown the variables set since the undo log had this length.
func (a *analyser) forgetSince(logStart int) {
	a.spend(len(a.undoLog) - logStart)
	for _, was := range a.undoLog[logStart:] {
		if now := a.vars[was.name]; !was.wasSet || now != was.old {
			a.vars[was.name] = unknownFrom(now)
		}
	}
}

// endStatement notes that what follows runs whether the statement's cd worked or not.
func (a *analyser) endStatement() {
	a.dirs = union(a.dirs, a.dirsIfCdFails)
	a.dirsIfCdFails = nil
}

func union(some, more []string) []string {
	for _, dir := range more {
		if len(some) >= maxDirs {
			dir = unknown
		}
		if !slices.Contains(some, dir) {
			some = append(slices.Clip(some), dir)
		}
	}
	return some
}

func (a *analyser) changeDir(target string) {
	var dirs []string
	for _, dir := range a.absolute(target) {
		if Known(dir) {
			dir = filepath.Clean(dir) // as cd does, before it follows links
			if !a.madeDirs[dir] && !isDir(dir) {
				a.dirsIfCdFails = union(a.dirsIfCdFails, a.dirs)
			}
		}
		dirs = union(dirs, []string{dir})
	}
	a.dirs = dirs
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// absolute returns the places that a path may name.
func (a *analyser) absolute(path string) []string {
	startsUnknown := path != "" && hasPlaceholder(path[:1], unknown, searchedPIDs)
	if filepath.IsAbs(path) || strings.HasPrefix(path, "/") || startsUnknown {
		return []string{path}
	}
	paths := make([]string, len(a.dirs))
	for i, dir := range a.dirs {
		paths[i] = dir + "/" + path
	}
	a.spend(len(paths[0]) / 64)
	return paths
}
