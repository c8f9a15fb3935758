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
	vars    map[string]string
	journal []assignment
	params  []string

	// sourced says that a script may have set any variable.
	sourced bool

	// dirs are the folders that the shell may be in. fallback are those that
	// it stays in if a cd of the statement in hand fails.
	dirs, fallback []string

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
	a.journal = append(a.journal, assignment{name, old, wasSet})
	put(&a.vars, name, value)
	a.hook(name, value)
}

// hook follows a variable whose value a shell or git would run.
func (a *analyser) hook(name, value string) {
	switch {
	case name == "BASH_ENV" || name == "ENV" && strings.Contains(value, "/"):
		a.guess(func() { a.isolated(func() { a.script(value, "sh", nil) }) })
		fallthrough
	case len(name) == 3 && name[:2] == "PS", name == "PROMPT", name == "RPROMPT":
		value = `: "` + value + `"`
	case strings.HasPrefix(name, "BASH_FUNC_"):
		value = "f" + value
	case name == "PROMPT_COMMAND" || name == "GIT_SSH_COMMAND" || name == "GIT_EXTERNAL_DIFF" || name == "VISUAL":
	case (strings.HasSuffix(name, "PAGER") || strings.HasSuffix(name, "EDITOR")) && value != "cat":
	default:
		return
	}
	if a.enter() {
		a.guess(func() { a.isolated(func() { a.source(value, "bash") }) })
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

// undo takes back the assignments since the journal had this length.
func (a *analyser) undo(mark int) {
	for _, was := range slices.Backward(a.journal[mark:]) {
		if was.wasSet {
			a.vars[was.name] = was.old
		} else {
			delete(a.vars, was.name)
		}
	}
	a.journal = a.journal[:mark]
}

// isolated runs what has a process of its own, and so changes nothing here.
func (a *analyser) isolated(run func()) {
	mark, dirs, fallback, params := len(a.journal), a.dirs, a.fallback, a.params
	a.fallback = nil
	run()
	a.undo(mark)
	a.dirs, a.fallback, a.params = dirs, fallback, params
}

// perhaps runs what the shell may skip, and reports whether it changed the
// state. Afterwards that state is either of the two.
func (a *analyser) perhaps(run func()) bool {
	mark, dirs := len(a.journal), a.dirs
	run()
	a.blur(mark)
	a.dirs = union(dirs, a.dirs)
	return len(a.journal) > mark || len(a.dirs) > len(dirs)
}

// blur makes unknown the variables set since the journal had this length.
func (a *analyser) blur(mark int) {
	a.spend(len(a.journal) - mark)
	for _, was := range a.journal[mark:] {
		if now := a.vars[was.name]; !was.wasSet || now != was.old {
			a.vars[was.name] = derived(now)
		}
	}
}

// settle ends a statement: what follows runs whether its cd worked or not.
func (a *analyser) settle() { a.dirs, a.fallback = union(a.dirs, a.fallback), nil }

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
		}
		if info, err := os.Stat(dir); Known(dir) && !a.made[dir] && (err != nil || !info.IsDir()) {
			a.fallback = union(a.fallback, a.dirs)
		}
		dirs = union(dirs, []string{dir})
	}
	a.dirs = dirs
}

// absolute returns the places that a path may name.
func (a *analyser) absolute(path string) []string {
	if filepath.IsAbs(path) || strings.HasPrefix(path, "/") || path != "" && hasAny(path[:1], unknown, foreign) {
		return []string{path}
	}
	paths := make([]string, len(a.dirs))
	for i, dir := range a.dirs {
		paths[i] = dir + "/" + path
	}
	a.spend(len(paths[0]) / 64)
	return paths
}
