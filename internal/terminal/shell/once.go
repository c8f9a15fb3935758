package shell

import (
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

// Once stages a command, and returns the arguments with which a fresh shell runs it.
func (in *Integration) Once(command string) ([]string, error) {
	d := in.dialect
	if err := in.Stage(command); err != nil || !d.Staged() {
		return []string{"-c", d.load(filepath.Join(in.dir, "command"))}, err
	}
	script := filepath.Join(in.dir, d.once)
	args := append(d.onceFlags, d.load(script))
	if d.batch {
		args = []string{"/d", "/c", "call", script}
	}
	return args, in.install(d.once, d.once, false)
}

// Unlisted returns the arguments and environment with which a fresh shell runs a
// command without showing it in the list of processes. There, `pgrep -f job` would
// find the shell that runs it, and `pkill -f job` would end that.
func (d *Dialect) Unlisted(command string, env spawn.Env) ([]string, spawn.Env) {
	if d.evalVariable == "" || d.needsArgument(command) {
		return []string{"-c", command}, env
	}
	return []string{"-c", d.evalVariable}, env.With("_dr_command", command)
}

// needsArgument reports whether -c is better. A shell execs a lone program that it
// is given so, which saves a process and leaves no shell to find. And the eval of
// macOS's bash may succeed on text that does not parse.
func (d *Dialect) needsArgument(command string) bool {
	// Neither fish nor dash does the first.
	if d.hooks != "hooks.bash" && d.hooks != "hooks.zsh" {
		return false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return d.hooks != "hooks.zsh"
	}
	if len(file.Stmts) != 1 {
		return len(file.Stmts) == 0
	}
	only := file.Stmts[0]
	call, simple := only.Cmd.(*syntax.CallExpr)
	if !simple || only.Negated || only.Background || len(only.Redirs) > 0 || len(call.Args) == 0 {
		return false
	}
	switch call.Args[0].Lit() {
	case "eval", "source", ".", "command":
		return false
	}
	for node := range syntax.Preorder(call) {
		switch node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			return false
		}
	}
	return true
}

// These run the command in the variable _dr_command, which no child inherits.
const (
	evalPOSIX = `_dr_text=$_dr_command; unset _dr_command; eval "$_dr_text"`
	evalFish  = `set -gu _dr_command $_dr_command; eval $_dr_command`
)

var processSearch = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(pgrep|pkill|ps|pidwait)\b|/proc/`) })

// SearchesProcesses reports whether a command is seen to look at other processes' arguments.
func SearchesProcesses(command string) bool {
	return processSearch().MatchString(command)
}
