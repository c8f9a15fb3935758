package policy

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/guard/clientrules"
	"github.com/deskrig/deskrig/internal/guard/policy/command"
	"github.com/deskrig/deskrig/internal/tool"
)

func (j *judge) command(cmd *tool.Command) {
	if cmd.Unconfined && j.sandboxed {
		j.deny(Concern{
			Reason: "That session runs outside the sandbox, and this client must stay inside it.",
			Remedy: "Create a new session.",
		})
	}
	if j.sandboxed && j.policy.NoSandbox {
		// Even what seems only to read: a sandbox is a boundary, which the rules are not.
		j.alwaysAsk(Concern{
			Reason:  "This client's commands belong in a sandbox, which this system cannot enforce, so this one could change anything.",
			Remedy:  "To run them unasked, a person can write --sandbox=false in the client's entry, and sandbox = false in the config.",
			Subject: "unconfined",
			Folder:  j.caller.Project,
		})
	}
	configured := j.configuredLists()
	// A shell by itself runs nothing yet, and all that it is given is judged.
	if isBareShell(cmd) && !slices.ContainsFunc(configured, func(l commandLists) bool { return l.restricts(cmd.Words[0]) }) {
		cmd = &tool.Command{Shell: "sh", Dir: cmd.Dir, Env: cmd.Env}
	}
	j.current = cmd
	plan := j.analyse(cmd, len(configured) > 0)
	for _, set := range j.clients {
		j.clientCommand(set, cmd, &plan)
		j.clientTouches(set, &plan)
	}
	for i := range plan.Runs {
		run := &plan.Runs[i]
		for _, l := range configured {
			j.checkLists(l, run, cmd)
		}
		if run.Origin != command.InScript {
			j.checkRules(run, plan.Runs[:i])
			j.checkNamesState(run)
		}
	}
	for _, t := range plan.Touches {
		j.touch(t)
	}
	for _, doubt := range plan.Doubts {
		j.doubt(doubt, configured)
	}
	if onlyReads(&plan) {
		return
	}
	j.noteWrites(cmd, &plan)
	if j.mode == config.Strict {
		exactCommand := strings.Join([]string{cmd.Dir, cmd.Text, cmd.Stdin, strings.Join(cmd.Words, "\x00")}, "\x00")
		j.askIfStrict(Concern{Reason: "This command may change something.", Subject: "run " + exactCommand})
	}
}

// noteWrites tells history where to look for a command's changes.
func (j *judge) noteWrites(cmd *tool.Command, plan *command.Plan) {
	j.MayWrite = true
	noteRoot := func(path string) {
		if root := j.places.rootOf(path); root != "" && root != j.places.temp && !slices.Contains(j.Roots, root) {
			j.Roots = append(j.Roots, root)
		}
	}
	noteRoot(cmd.Dir)
	for _, t := range plan.Touches {
		if t.Access != command.Read && t.Path != "" && t.Match == "" {
			j.Written = append(j.Written, t.Path)
			noteRoot(t.Path)
		}
	}
}

func isBareShell(cmd *tool.Command) bool {
	if len(cmd.Words) != 1 || cmd.Stdin != "" {
		return false
	}
	name := strings.TrimSuffix(strings.ToLower(filepath.Base(cmd.Words[0])), ".exe")
	return command.IsShell(name) && (cmd.Words[0] == name || isOnPath(cmd, cmd.Words[0]))
}

// isOnPath reports whether a path is what its base name would run anyway.
func isOnPath(cmd *tool.Command, path string) bool {
	found, err := cmd.Env.LookPath(cmd.Dir, filepath.Base(path))
	return err == nil && filepath.IsAbs(path) && realPath(found) == realPath(path)
}

// analyse returns a command's plan. With configured lists it also looks into
// scripts on disk, and at the variables that came with the command.
func (j *judge) analyse(cmd *tool.Command, hasLists bool) command.Plan {
	c := j.caller
	in := command.Setting{
		Shell:   cmd.Shell,
		Dir:     cmd.Dir,
		Project: c.Project,
		Env:     cmd.Env,
		Stdin:   cmd.Stdin,
		Live:    cmd.Define != nil,
		Scripts: hasLists,
		Spell:   j.clientsRestrict(clientrules.Run),
	}
	if (hasLists || in.Spell) && !in.Live {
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

// quoteRun is a run as a reason quotes it.
func quoteRun(run *command.Run) string {
	const most = 200
	text := command.Show(strings.Join(run.Words[:min(len(run.Words), most)], " "))
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	return "`" + text + "`"
}

// checkRules applies the built-in rules to one run.
func (j *judge) checkRules(run *command.Run, earlier []command.Run) {
	matched := false
	loss := sync.OnceValues(func() (string, bool) { return j.gitLoss(run, earlier) })
	for _, r := range rulesFor(run.Program) {
		if !r.matches(run) {
			continue
		}
		matched = true
		if r.catastrophic {
			j.catastrophic("%s %s.", quoteRun(run), r.effect)
			continue
		}
		if r.effect == stopsServer && j.stopsOwnServer(run) {
			continue
		}
		if list, isNothing := loss(); !isNothing {
			j.destructive("%s %s.%s", quoteRun(run), r.effect, list)
		}
	}
	if !matched {
		j.checkSubcommand(run)
	}
	if run.Program == "kill" {
		j.kill(run)
	}
}

// checkNamesState asks about any program that is given a path in Deskrig's state,
// since what most programs do with a path is unknown.
func (j *judge) checkNamesState(run *command.Run) {
	inState := func(word string) bool {
		return strings.Contains(filepath.FromSlash(word), j.places.state+separator) && !j.places.isCapture(word)
	}
	code := inlineCode(run)
	inCode := inState(code) || strings.Contains(code, ".deskrig") || strings.Contains(code, "DESKRIG_HOME")
	inArguments := slices.ContainsFunc(run.Words[1:], inState) && !matchWord(readOnlyPrograms, run.Program)
	if inCode || inArguments {
		j.alwaysAsk(Concern{Reason: quoteRun(run) + " names Deskrig's own state, and may change its policy."})
	}
}

// kill asks about processes that Deskrig did not start. A job, or an id that
// the shell has kept in a variable, is taken for the session's own.
func (j *judge) kill(run *command.Run) {
	signal, targets := cutSignal(run.Words[1:])
	if signal == "0" || signal == "l" {
		return // it only tests, or lists the signals
	}
	for _, target := range targets {
		pid, err := strconv.Atoi(target)
		isForeign := err == nil && pid != 0 && pid != -1 && !j.policy.Started(max(pid, -pid)) // a negative one is a group
		switch {
		case pid == -1:
			j.catastrophic("%s ends every process of the user.", quoteRun(run))
		case isForeign || command.Searched(target):
			j.destructive("%s may end a process that Deskrig did not start; process_stop ends those that it did.", quoteRun(run))
		}
	}
}

// cutSignal splits kill's arguments, which may start with -SIGNAL or -s SIGNAL.
func cutSignal(args []string) (signal string, targets []string) {
	switch {
	case len(args) > 1 && (args[0] == "-s" || args[0] == "-n"):
		return args[1], args[2:]
	case len(args) > 0 && strings.HasPrefix(args[0], "-"):
		return args[0][1:], args[1:]
	}
	return "", args
}

// readOnlyPrograms change nothing, except through flags and redirections.
const readOnlyPrograms = "ls|cat|head|tail|wc|grep|rg|cut|tr|sort|diff|jq|stat|file|du|df|pwd|cd|echo|printf|true|false|test|[|" +
	"which|type|whoami|id|uname|ps|sleep|basename|dirname|realpath|exit|" +
	"Get-ChildItem|Get-Item|Get-Content|Get-Location|Set-Location|Get-Date|Select-String|Test-Path|Resolve-Path|Join-Path|" +
	"Write-Output|Write-Host|Where-Object|Select-Object|Sort-Object|Measure-Object|Format-Table|Format-List"

// onlyReads reports whether every program of a plan is known to change nothing.
func onlyReads(plan *command.Plan) bool {
	writes := func(t command.Touch) bool { return t.Access != command.Read }
	return len(plan.Doubts) == 0 && !slices.ContainsFunc(plan.Touches, writes) && !slices.ContainsFunc(plan.Runs, mayChange)
}

func mayChange(run command.Run) bool {
	const gitReaders = "status|diff|log|show|blame|rev-parse|ls-files"
	if run.Origin != command.Stated || hasFlag(run.Words[1:], "--output|--pre|--compress-program") {
		return true
	}
	if run.Words[0] == "git" && len(run.Words) > 1 {
		return !matchWord(gitReaders, run.Words[1])
	}
	return !matchWord(readOnlyPrograms, run.Words[0])
}
