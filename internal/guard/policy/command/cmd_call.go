package command

import (
	"os"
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
	// A builtin needs no blank after it: cd.., del/q, echo.
	words[0] = strings.TrimLeft(words[0], "@,;=")
	if end := strings.IndexAny(words[0], `/\.,;=`); end > 0 && listed("cd chdir del erase rd rmdir echo", strings.ToLower(words[0][:end])) {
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
	case "else", "do":
		return a.cmdCommand(args)
	case "call", "start":
		// start takes a title and switches first, so each word may be the program.
		for len(args) > 1 && name == "start" && (args[0] == "" || strings.Contains(args[0], " ") || args[0][0] == '/') {
			args = args[1:]
		}
		if name == "start" && len(args) > 1 {
			a.guess(func() { a.cmdCommand(slices.Clone(args[1:])) })
		}
		return a.cmdCommand(args)
	}
	for i, arg := range args {
		args[i] = a.loopValue(arg)
	}
	if words[0] = a.loopValue(words[0]); !listed("cd chdir pushd popd set echo type del erase rd rmdir md mkdir copy move ren rename", name) {
		return a.native(words)
	}
	a.note(append([]string{name}, args...))
	return a.cmdBuiltin(name, args)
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
		if variable, value, ok := strings.Cut(strings.Join(args, " "), "="); ok && strings.HasPrefix(variable, "/") {
			a.set(environmentName(strings.TrimSpace(variable[min(2, len(variable)):])), unknown)
		} else if ok {
			a.set(environmentName(variable), value)
		}
	case "echo":
		return strings.TrimPrefix(strings.Join(args, " "), ".")
	case "type":
		for _, path := range paths {
			a.touchItem(name, Read, path)
		}
		if len(paths) == 1 && strings.EqualFold(paths[0], "nul") {
			return ""
		}
	case "del", "erase":
		for _, path := range paths {
			// Given a folder, del takes the files in it.
			if info, err := os.Stat(a.absolute(path)[0]); err == nil && info.IsDir() {
				path += "/" + star
			}
			if cut := strings.LastIndexByte(path, '/') + 1; has("s") {
				path = path[:cut] + deep + "/" + path[cut:]
			}
			a.touchItem(name, Remove, path)
		}
	case "rd", "rmdir":
		for _, path := range paths {
			a.touchItem(name, map[bool]Access{true: RemoveTree, false: Write}[has("s")], path)
		}
	case "md", "mkdir":
		a.files("mkdir", append([]string{"--"}, paths...))
	case "copy", "move":
		if len(paths) == 1 {
			paths = append(paths, ".")
		}
		if name == "copy" && len(paths) == 2 && strings.EqualFold(paths[0], "nul") {
			a.touchItem(name, Blank, paths[1])
		} else {
			a.files(map[string]string{"copy": "cp", "move": "mv"}[name], append([]string{"--"}, paths...))
		}
	case "ren", "rename":
		if len(paths) == 2 {
			a.files("mv", []string{"--", paths[0], paths[0][:strings.LastIndexByte(paths[0], '/')+1] + paths[1]})
		}
	}
	return unknown
}

// cmdCondition passes over the test of an if.
func (a *analyser) cmdCondition(args []string) (output string) {
	for len(args) > 0 && listed("/i not", strings.ToLower(args[0])) {
		args = args[1:]
	}
	test := 3
	switch {
	case len(args) > 0 && listed("exist defined errorlevel cmdextversion", strings.ToLower(args[0])):
		test = 2
	case len(args) > 0 && strings.Contains(args[0], "=="):
		test = 1
	}
	a.perhaps(func() { output = a.cmdCommand(args[min(test, len(args)):]) })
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
	value := globbing(slashed(set))
	switch {
	case has("f") && strings.ContainsAny(set, "'`"):
		runs := len(a.plan.Runs)
		a.isolated(func() { a.cmd(strings.Trim(set, "'`")) })
		if value = unknown; slices.ContainsFunc(a.plan.Runs[runs:], func(run Run) bool { return listed("netstat tasklist", run.Program) }) {
			value = foreign
		}
	case has("f") || strings.ContainsAny(set, " ,;"):
		value = unknown
	case has("r"):
		value = strings.Join(append(from, deep, value), "/")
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
	return a.bounded(strings.Join(parts, ""))
}

// startCmd follows the arguments of cmd.exe.
func (a *analyser) startCmd(args []string) string {
	for i, arg := range args {
		// Git's bash needs the slash doubled.
		if arg = strings.Replace(arg, "//", "/", 1); len(arg) >= 2 && listed("/c /k /r", strings.ToLower(arg[:2])) {
			words := slices.Clone(args[i:])
			for j, word := range words {
				if j > 1 && strings.Contains(word, " ") {
					words[j] = `"` + word + `"`
				}
			}
			words[0] = arg[2:]
			return a.source(unglobbed(words), "cmd")
		}
	}
	input := a.input
	a.input = ""
	return a.source(input, "cmd")
}
