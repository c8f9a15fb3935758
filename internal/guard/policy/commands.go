package policy

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/guard/policy/command"
	"github.com/deskrig/deskrig/internal/tool"
)

func (j *judge) command(cmd *tool.Command) {
	if cmd.Unconfined && j.sandboxed {
		j.deny(Concern{Reason: "That session runs outside the sandbox, and this client must stay inside it.", Remedy: "Create a new session."})
	}
	configured := []lists{{j.cfg.Policy.AllowCommands, j.cfg.Policy.AskCommands, j.cfg.Policy.DenyCommands}}
	if f := j.caller.Forwarded; f != nil {
		configured = append(configured, lists{f.AllowCommands, f.AskCommands, f.DenyCommands})
	}
	configured = slices.DeleteFunc(configured, lists.empty)
	// A shell by itself runs nothing yet, and all that it is given is judged.
	if len(cmd.Words) > 0 && cmd.Stdin == "" && isBareShell(cmd) && !slices.ContainsFunc(configured, func(l lists) bool { return l.names(cmd.Words[0]) }) {
		cmd = &tool.Command{Shell: "sh", Dir: cmd.Dir, Env: cmd.Env}
	}
	plan := analyse(cmd, j.caller, len(configured) > 0)
	for i := range plan.Runs {
		run := &plan.Runs[i]
		for _, l := range configured {
			j.listed(l, run, cmd)
		}
		if run.Origin != command.InScript {
			j.rules(run)
		}
	}
	for _, t := range plan.Touches {
		j.touch(t)
	}
	for _, doubt := range plan.Doubts {
		j.doubt(doubt, configured)
	}
	if j.mode == config.Strict && !onlyReads(&plan) {
		j.strictly(Concern{Reason: "This command may change something.", Subject: "run " + cmd.Dir + "\x00" + cmd.Text + "\x00" + cmd.Stdin + "\x00" + strings.Join(cmd.Words, "\x00")})
	}
}

func isBareShell(cmd *tool.Command) bool {
	name := strings.TrimSuffix(strings.ToLower(filepath.Base(cmd.Words[0])), ".exe")
	return len(cmd.Words) == 1 && command.IsShell(name) && (cmd.Words[0] == name || isOnPath(cmd, cmd.Words[0]))
}

// isOnPath reports whether a path is what its base name would run anyway.
func isOnPath(cmd *tool.Command, path string) bool {
	found, err := cmd.Env.LookPath(cmd.Dir, filepath.Base(path))
	return err == nil && filepath.IsAbs(path) && real(found) == real(path)
}

// analyse looks further for the sake of configured lists than for the rules.
func analyse(cmd *tool.Command, c *tool.Caller, listed bool) command.Plan {
	in := command.Setting{Shell: cmd.Shell, Dir: cmd.Dir, Project: c.Project, Env: cmd.Env, Stdin: cmd.Stdin, Live: cmd.Define != nil, Scripts: listed}
	if listed && !in.Live {
		in.Added = slices.DeleteFunc(slices.Clone(cmd.Env), func(entry string) bool { return slices.Contains(c.Env, entry) })
	}
	if cmd.Define != nil {
		in.Define = func(name string) (string, bool, bool) {
			definition, ok := cmd.Define(name)
			return definition.Text, definition.Alias, ok
		}
	}
	switch {
	case cmd.Typed:
		return command.Typed(cmd.Text, in)
	case len(cmd.Words) > 0:
		return command.Words(cmd.Words, in)
	}
	return command.Text(cmd.Text, in)
}

// shown is a run as a reason quotes it.
func shown(run *command.Run) string {
	const most = 200
	text := command.Show(strings.Join(run.Words[:min(len(run.Words), most)], " "))
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	return "`" + text + "`"
}

// rules applies the built-in rules to one run.
func (j *judge) rules(run *command.Run) {
	known := false
	for _, r := range rulesFor(run.Program) {
		if !r.fits(run) {
			continue
		}
		known = true
		if r.catastrophic {
			j.catastrophic("%s %s.", shown(run), r.does)
		} else {
			j.destructive("%s %s.", shown(run), r.does)
		}
	}
	if !known {
		j.verbs(run)
	}
	if run.Program == "kill" {
		j.kill(run)
	}
	// What a program does with a path is unknown, unless it is a well-known one.
	code, inState := inlineCode(run), func(word string) bool {
		return strings.Contains(filepath.FromSlash(word), j.places.state+separator) && !j.places.isCapture(word)
	}
	if inState(code) || strings.Contains(code, ".deskrig") || strings.Contains(code, "DESKRIG_HOME") ||
		slices.ContainsFunc(run.Words[1:], inState) && !fitsWord(readers, run.Program) {
		j.insist(Concern{Reason: shown(run) + " names Deskrig's own state, and may change its policy."})
	}
}

// kill asks about processes that Deskrig did not start. A job, or an id that
// the shell has kept in a variable, is taken for the session's own.
func (j *judge) kill(run *command.Run) {
	targets := run.Words[1:]
	if len(targets) > 0 && strings.HasPrefix(targets[0], "-") {
		signal := targets[0]
		if targets = targets[1:]; (signal == "-s" || signal == "-n") && len(targets) > 0 {
			signal, targets = "-"+targets[0], targets[1:]
		}
		if signal == "-0" || signal == "-l" {
			return
		}
	}
	for _, target := range targets {
		switch pid, err := strconv.Atoi(target); {
		case pid == -1:
			j.catastrophic("%s ends every process of the user.", shown(run))
		case command.Searched(target), err == nil && pid != 0 && !j.policy.Started(max(pid, -pid)):
			j.destructive("%s may end a process that Deskrig did not start; process_stop ends those that it did.", shown(run))
		}
	}
}

// readers change nothing, except through flags and redirections.
const readers = "ls|cat|head|tail|wc|grep|rg|cut|tr|sort|diff|jq|stat|file|du|df|pwd|cd|echo|printf|true|false|test|[|which|type|whoami|id|uname|ps|sleep|basename|dirname|realpath|exit|" +
	"Get-ChildItem|Get-Item|Get-Content|Get-Location|Set-Location|Get-Date|Select-String|Test-Path|Resolve-Path|Join-Path|Write-Output|Write-Host|" +
	"Where-Object|Select-Object|Sort-Object|Measure-Object|Format-Table|Format-List"

// onlyReads reports whether every program of a plan is known to change nothing.
func onlyReads(plan *command.Plan) bool {
	const git = "status|diff|log|show|blame|rev-parse|ls-files"
	return len(plan.Doubts) == 0 &&
		!slices.ContainsFunc(plan.Touches, func(t command.Touch) bool { return t.Access != command.Read }) &&
		!slices.ContainsFunc(plan.Runs, func(run command.Run) bool {
			reads := fitsWord(readers, run.Words[0]) || run.Words[0] == "git" && len(run.Words) > 1 && fitsWord(git, run.Words[1])
			return !reads || run.Origin != command.Stated || hasFlag(run.Words[1:], "--output|--pre|--compress-program")
		})
}
