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

// slashed spells a path as the rest of this package expects it. PowerShell
// takes a backslash for a separator on every system.
func slashed(path string) string { return strings.ReplaceAll(path, `\`, "/") }

// unglobbed joins words into text that a nested shell reads afresh.
func unglobbed(words []string) string {
	return strings.NewReplacer(star, "*", one, "?", class, "[").Replace(strings.Join(words, " "))
}

// isProvider reports whether a path is on one of PowerShell's drives that hold no files.
func isProvider(path string) bool {
	drive, _, ok := strings.Cut(strings.ToLower(path), ":")
	return ok && listed("env variable function alias hklm hkcu cert wsman registry", drive)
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
	return cmp.Or(slashed(a.Env.Home()), unknown)
}

func (a *analyser) expandHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return a.home() + path[1:]
	}
	return path
}

// variable is lookup, which also trusts the folders that Windows names.
func (a *analyser) variable(name string) string {
	_, set := a.vars[name]
	if value := a.Env.Get(name); !set && !a.remote && value != "" &&
		listed("USERPROFILE TEMP TMP APPDATA LOCALAPPDATA SYSTEMROOT WINDIR SYSTEMDRIVE PROGRAMFILES PROGRAMDATA HOMEDRIVE HOMEPATH", name) {
		return value
	}
	return a.lookup(name)
}

func (a *analyser) touchItem(program string, access Access, path string) {
	path = strings.TrimPrefix(a.expandHome(path), "//?/")
	if _, plain, ok := strings.Cut(path, "::"); ok && strings.Contains(strings.ToLower(path), "filesystem::") {
		path = plain
	}
	if !isProvider(path) && !listed("nul nul: con", strings.ToLower(path)) {
		a.touch(program, access, path)
	}
}

// write notes that text goes to a file.
func (a *analyser) write(program, path, text string, appends bool) {
	if path == "" {
		return
	}
	if strings.TrimSpace(text) == "" && !appends {
		a.touchItem(program, Blank, path)
	} else {
		a.touchItem(program, Write, path)
	}
	a.fill(a.expandHome(path), strings.ReplaceAll(text, item, "\n")+"\n")
}

// kills has the end of processes judged as kill's is.
func (a *analyser) kills(pids []string) {
	a.guess(func() { a.note(append([]string{"kill"}, pids...)) })
}

// native follows a program or script that PowerShell or cmd starts.
func (a *analyser) native(words []string) string {
	if len(words) == 0 {
		return ""
	}
	input := a.input
	defer func() { a.input = input }()
	a.input, words[0] = strings.ReplaceAll(input, item, "\n"), slashed(words[0])
	name := Name(words[0])
	if !IsShell(name) {
		for i, word := range words {
			// Only what is plainly a path: a backslash may also be a pattern's.
			if runtime.GOOS == "windows" && (filepath.IsAbs(word) || strings.HasPrefix(word, `.\`) || strings.HasPrefix(word, `..\`)) || strings.HasPrefix(word, `~\`) {
				word = slashed(word)
			}
			words[i] = a.expandHome(word)
		}
	}
	switch filepath.Ext(strings.ToLower(words[0])) {
	case ".ps1":
		a.note(words)
		a.script(words[0], "pwsh", words[1:])
		return unknown
	case ".cmd", ".bat":
		a.isolated(func() { a.script(words[0], "cmd", words[1:]) })
	}
	output := a.program(words)
	if listed("get-nettcpconnection get-ciminstance get-wmiobject tasklist", name) {
		return foreign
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
				a.kills(words[i+1 : i+2])
			}
		}
	case len(operands) == 0, has("l"):
	case name == "icacls" && len(words) > 1, name == "takeown", name == "attrib":
		path, access := operands[0], Write
		if name == "attrib" {
			path = operands[len(operands)-1]
		}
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

// readSwitches parts switches such as /s/q from paths.
func readSwitches(words []string) (has func(string) bool, paths []string) {
	var switches []string
	for _, word := range words {
		if rest, ok := strings.CutPrefix(word, "/"); ok && (runtime.GOOS == "windows" || len(word) < 9) {
			switches = append(switches, strings.Split(strings.ToLower(rest), "/")...)
		} else {
			paths = append(paths, globbing(slashed(word)))
		}
	}
	return func(name string) bool { return slices.Contains(switches, name) }, paths
}

// ignoresCase reports whether the shell's wildcards do, and also match a leading dot.
func (a *analyser) ignoresCase() bool {
	return listed("pwsh pwsh-preview powershell cmd", Name(a.Shell))
}

func (a *analyser) folded(name string) string {
	if a.ignoresCase() {
		return strings.ToLower(name)
	}
	return name
}
