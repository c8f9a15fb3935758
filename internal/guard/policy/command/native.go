package command

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// This file is what PowerShell and cmd have in common: their paths, their
// variables, and the programs that come with Windows.

// toSlash spells a path as the rest of this package expects it. PowerShell
// takes a backslash for a separator on every system.
func toSlash(path string) string { return strings.ReplaceAll(path, `\`, "/") }

// joinAsSource joins words into text that a nested shell reads afresh.
func joinAsSource(words []string) string {
	return strings.NewReplacer(globStar, "*", globQuestion, "?", globBracket, "[").Replace(strings.Join(words, " "))
}

// isProvider reports whether a path is on one of PowerShell's drives that hold no files.
func isProvider(path string) bool {
	drive, _, ok := strings.Cut(strings.ToLower(path), ":")
	return ok && inList("env variable function alias hklm hkcu cert wsman registry", drive)
}

func environmentName(name string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(name)
	}
	return name
}

func (a *analyser) home() string {
	if a.remote {
		return unknown + "/~"
	}
	return cmp.Or(toSlash(a.Env.Home()), unknown)
}

func (a *analyser) expandHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return a.home() + path[1:]
	}
	return path
}

// windowsVariable is lookup, which also trusts the folders that Windows names.
func (a *analyser) windowsVariable(name string) string {
	const folders = "USERPROFILE TEMP TMP APPDATA LOCALAPPDATA SYSTEMROOT WINDIR SYSTEMDRIVE PROGRAMFILES PROGRAMDATA HOMEDRIVE HOMEPATH"
	_, assigned := a.vars[name]
	value := a.Env.Get(name)
	if !assigned && !a.remote && value != "" && inList(folders, name) {
		return value
	}
	return a.lookup(name)
}

// touchItem is touch for a path as PowerShell or cmd spells it.
func (a *analyser) touchItem(program string, access Access, path string) {
	path = strings.TrimPrefix(a.expandHome(path), "//?/")
	if strings.Contains(strings.ToLower(path), "filesystem::") {
		_, path, _ = strings.Cut(path, "::")
	}
	if !isProvider(path) && !inList("nul nul: con", strings.ToLower(path)) {
		a.touch(program, access, path)
	}
}

func (a *analyser) touchItems(program string, access Access, paths []string) {
	for _, path := range paths {
		a.touchItem(program, access, path)
	}
}

// writeItem notes that text goes to a file.
func (a *analyser) writeItem(program, path, text string, appends bool) {
	if path == "" {
		return
	}
	if strings.TrimSpace(text) == "" && !appends {
		a.touchItem(program, Blank, path)
	} else {
		a.touchItem(program, Write, path)
	}
	a.recordWrite(a.expandHome(path), strings.ReplaceAll(text, arraySeparator, "\n")+"\n")
}

// addKill adds a run of kill, so that every way to end a process is judged alike.
func (a *analyser) addKill(pids []string) {
	a.speculate(func() { a.addRun(append([]string{"kill"}, pids...)) })
}

// isPlainlyAPath tells backslashes that separate folders from those that may be a pattern's.
func isPlainlyAPath(word string) bool {
	if strings.HasPrefix(word, `~\`) {
		return true
	}
	return runtime.GOOS == "windows" && (filepath.IsAbs(word) || strings.HasPrefix(word, `.\`) || strings.HasPrefix(word, `..\`))
}

// nativeProgram follows a program or script that PowerShell or cmd starts.
func (a *analyser) nativeProgram(words []string) string {
	if len(words) == 0 {
		return ""
	}
	input := a.input
	defer func() { a.input = input }()
	a.input = strings.ReplaceAll(input, arraySeparator, "\n")
	words[0] = toSlash(words[0])
	name := Name(words[0])
	if !IsShell(name) {
		for i, word := range words {
			if isPlainlyAPath(word) {
				word = toSlash(word)
			}
			words[i] = a.expandHome(word)
		}
	}
	switch filepath.Ext(strings.ToLower(words[0])) {
	case ".ps1":
		a.addRun(words)
		a.script(words[0], "pwsh", words[1:])
		return unknown
	case ".cmd", ".bat":
		a.inSubshell(func() { a.script(words[0], "cmd", words[1:]) })
	}
	output := a.program(words)
	if inList("get-nettcpconnection get-ciminstance get-wmiobject tasklist", name) {
		return searchedPIDs
	}
	return output
}

// windowsFiles is files for the programs whose switches start with a slash.
func (a *analyser) windowsFiles(name string, words []string) {
	has, operands := readSwitches(words)
	switch {
	case name == "taskkill":
		for i, word := range words[:max(len(words)-1, 0)] {
			if strings.EqualFold(word[min(1, len(word)):], "pid") {
				a.addKill(words[i+1 : i+2])
			}
		}
	case len(operands) == 0, has("l"):
	case name == "icacls" && len(words) > 1, name == "takeown", name == "attrib":
		path := operands[0]
		if name == "attrib" {
			path = operands[len(operands)-1]
		}
		access := Write
		if has("t") || has("r") || has("s") {
			access = ChangeTree
		}
		a.touchItem(name, access, path)
	case len(operands) > 1:
		source := Read
		if has("mov") || has("move") {
			source = Move
		}
		a.touchItem(name, source, operands[0])
		a.touchItem(name, Write, operands[1])
		if has("mir") || has("purge") {
			a.touchItem(name, RemoveTree, operands[1])
		}
	}
}

// readSwitches tells switches such as /s/q from paths. On Unix a long one is a path.
func readSwitches(words []string) (has func(string) bool, paths []string) {
	var switches []string
	for _, word := range words {
		if rest, ok := strings.CutPrefix(word, "/"); ok && (runtime.GOOS == "windows" || len(word) < 9) {
			switches = append(switches, strings.Split(strings.ToLower(rest), "/")...)
		} else {
			paths = append(paths, activateGlobs(toSlash(word)))
		}
	}
	return func(name string) bool { return slices.Contains(switches, name) }, paths
}

// ignoresCase reports whether the shell's wildcards do, and also match a leading dot.
func (a *analyser) ignoresCase() bool {
	return inList("pwsh pwsh-preview powershell cmd", Name(a.Shell))
}

func (a *analyser) foldCase(name string) string {
	if a.ignoresCase() {
		return strings.ToLower(name)
	}
	return name
}
