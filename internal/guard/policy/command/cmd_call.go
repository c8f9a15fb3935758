package command

import (
	"path"
	"slices"
	"strings"
)

// cmdCommand follows a builtin or a program, and returns what it would print.
func (a *analyser) cmdCommand(words []string) string {
	if len(words) == 0 || !a.enter() {
		return ""
	}
	defer a.leave()
	a.spend(len(words))
	words[0] = strings.TrimLeft(words[0], "@,;=")
	// A builtin needs no blank after it: cd.., del/q, echo.
	end := strings.IndexAny(words[0], `/\.,;=`)
	if end > 0 && inList("cd chdir del erase rd rmdir echo", strings.ToLower(words[0][:end])) {
		words = slices.Concat([]string{words[0][:end], strings.TrimLeft(words[0][end:], ",;=")}, words[1:])
	}
	name, args := strings.ToLower(words[0]), words[1:]
	switch name {
	case "", "rem", "goto", "setlocal", "endlocal":
		return ""
	case "if":
		return a.cmdCondition(args)
	case "for":
		a.cmdLoop(args)
		return unknown
	case "else", "do", "call":
		return a.cmdCommand(args)
	case "start":
		return a.cmdStart(args)
	}
	for i, word := range words {
		words[i] = a.loopValue(word)
	}
	if !inList("cd chdir pushd popd set echo type del erase rd rmdir md mkdir copy move ren rename", name) {
		return a.nativeProgram(words)
	}
	a.addRun(append([]string{name}, args...))
	return a.cmdBuiltin(name, args)
}

// cmdStart follows start, which takes a title and switches first. A title of one
// word looks like a program, so the word after it may be the program too.
func (a *analyser) cmdStart(args []string) string {
	for len(args) > 1 && (args[0] == "" || strings.Contains(args[0], " ") || args[0][0] == '/') {
		args = args[1:]
	}
	if len(args) > 1 {
		a.speculate(func() { a.cmdCommand(slices.Clone(args[1:])) })
	}
	return a.cmdCommand(args)
}

func (a *analyser) cmdBuiltin(name string, args []string) string {
	has, paths := readSwitches(args)
	switch name {
	case "cd", "chdir", "pushd":
		if len(paths) > 0 {
			a.changeDir(strings.Join(paths, " "))
		}
	case "popd":
		a.dirs = []string{unknown}
	case "set":
		a.cmdSet(strings.Join(args, " "))
	case "echo":
		return strings.TrimPrefix(strings.Join(args, " "), ".")
	case "type":
		a.touchItems(name, Read, paths)
		if len(paths) == 1 && strings.EqualFold(paths[0], "nul") {
			return ""
		}
	case "del", "erase":
		a.cmdDelete(name, paths, has("s"))
	case "rd", "rmdir":
		access := Write
		if has("s") {
			access = RemoveTree
		}
		a.touchItems(name, access, paths)
	case "md", "mkdir":
		a.mkdir(append([]string{"--"}, paths...))
	case "copy", "move":
		a.cmdCopy(name, paths)
	case "ren", "rename":
		if len(paths) == 2 {
			dir, _ := path.Split(paths[0])
			a.transfer("mv", []string{"--", paths[0], dir + paths[1]})
		}
	}
	return unknown
}

func (a *analyser) cmdSet(assignment string) {
	name, value, ok := strings.Cut(assignment, "=")
	if !ok {
		return
	}
	// With /a the value is computed, and with /p typed.
	if strings.HasPrefix(name, "/") {
		name = strings.TrimSpace(name[min(len("/a"), len(name)):])
		value = unknown
	}
	a.set(environmentName(name), value)
}

func (a *analyser) cmdDelete(name string, targets []string, recursive bool) {
	for _, target := range targets {
		// Given a folder, del takes the files in it.
		if isDir(a.absolute(target)[0]) {
			target += "/" + globStar
		}
		if recursive {
			dir, base := path.Split(target)
			target = dir + anyDepth + "/" + base
		}
		a.touchItem(name, Remove, target)
	}
}

func (a *analyser) cmdCopy(name string, paths []string) {
	if len(paths) == 1 {
		paths = append(paths, ".")
	}
	switch {
	case name == "move":
		a.transfer("mv", append([]string{"--"}, paths...))
	case len(paths) == 2 && strings.EqualFold(paths[0], "nul"):
		a.touchItem(name, Blank, paths[1])
	default:
		a.transfer("cp", append([]string{"--"}, paths...))
	}
}

// cmdCondition passes over the test of an if.
func (a *analyser) cmdCondition(args []string) (output string) {
	for len(args) > 0 && inList("/i not", strings.ToLower(args[0])) {
		args = args[1:]
	}
	test := 3
	switch {
	case len(args) > 0 && inList("exist defined errorlevel cmdextversion", strings.ToLower(args[0])):
		test = 2
	case len(args) > 0 && strings.Contains(args[0], "=="):
		test = 1
	}
	a.conditionally(func() { output = a.cmdCommand(args[min(test, len(args)):]) })
	return output
}

// cmdLoop follows `for [/d /r /f …] %i in (set) do command`.
func (a *analyser) cmdLoop(args []string) {
	in := slices.IndexFunc(args, func(word string) bool { return strings.EqualFold(word, "in") })
	do := slices.IndexFunc(args, func(word string) bool { return strings.EqualFold(word, "do") })
	if in < 1 || do < in {
		return
	}
	has, from := readSwitches(args[:in-1])
	set := strings.Trim(strings.Join(args[in+1:do], " "), "() ")
	value := activateGlobs(toSlash(set))
	switch {
	case has("f") && strings.ContainsAny(set, "'`"):
		runs := len(a.plan.Runs)
		a.inSubshell(func() { a.cmd(strings.Trim(set, "'`")) })
		value = unknown
		if slices.ContainsFunc(a.plan.Runs[runs:], func(run Run) bool { return inList("netstat tasklist", run.Program) }) {
			value = searchedPIDs
		}
	case has("f") || strings.ContainsAny(set, " ,;"):
		value = unknown
	case has("r"):
		value = strings.Join(append(from, anyDepth, value), "/")
	}
	a.set(args[in-1], value)
	a.cmdCommand(args[do+1:])
}

// loopValue replaces the variables of loops.
func (a *analyser) loopValue(word string) string {
	parts := strings.Split(word, "%")
	for i, part := range parts[1:] {
		if value, ok := a.vars["%"+part[:min(1, len(part))]]; ok {
			parts[i+1] = value + part[1:]
		} else {
			parts[i+1] = "%" + part
		}
	}
	return a.charge(strings.Join(parts, ""))
}

// startCmd follows the arguments of cmd.exe.
func (a *analyser) startCmd(args []string) string {
	for i, arg := range args {
		// Git's bash needs the slash doubled.
		if arg = strings.Replace(arg, "//", "/", 1); len(arg) >= 2 && inList("/c /k /r", strings.ToLower(arg[:2])) {
			words := slices.Clone(args[i:])
			for j, word := range words {
				if j > 1 && strings.Contains(word, " ") {
					words[j] = `"` + word + `"`
				}
			}
			words[0] = arg[2:]
			return a.source(joinAsSource(words), "cmd")
		}
	}
	input := a.input
	a.input = ""
	return a.source(input, "cmd")
}
