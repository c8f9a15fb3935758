package command

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxScript is how much of a script on disk is read.
const maxScript = 256 << 10

// shell follows a nested shell to the text or the script that it is given.
func (a *analyser) shell(name string, words []string) (output string) {
	outer := a.Shell
	defer func() { a.Shell = outer }()
	a.Shell = name
	a.inSubshell(func() {
		switch name {
		case "pwsh", "pwsh-preview", "powershell":
			output = a.startPowerShell(name, words)
		case "cmd":
			output = a.startCmd(words)
		default:
			output = a.startUnixShell(name, words)
		}
	})
	return output
}

func (a *analyser) startUnixShell(name string, words []string) string {
	words = slices.Clone(words)
	for i, word := range words {
		if inList("+o +O +e +x", word) {
			words[i] = "-" + word[1:]
		}
	}
	args := readLeading(words, "-o -O --rcfile --init-file --command --init-command")
	if text, ok := args.value("--command --init-command"); ok {
		return a.source(text, name)
	}
	switch {
	case args.has("-n --version"):
	case args.has("-c") && len(args.operands) > 0:
		a.params = append([]string{}, args.after(2)...)
		if len(args.operands) > 1 {
			a.set("0", args.operands[1])
		}
		return a.source(args.operands[0], name)
	case len(args.operands) > 0 && !args.has("-s") && !inList("- /dev/stdin", args.operands[0]):
		a.script(args.operands[0], name, args.after(1))
		return unknown
	case a.input != "":
		text := a.input
		if !Known(text) && strings.TrimSpace(Show(text)) == "…" {
			a.addDoubt(Unjudged, "unseen text, piped to "+name)
		}
		a.input = ""
		a.params = nil
		return a.source(text, name)
	}
	return ""
}

// script follows a file that shell runs; with no shell, its first line decides.
func (a *analyser) script(path, shell string, args []string) {
	text := a.writtenText(path)
	onDisk := false
	switch {
	case path == "/dev/stdin":
		text = a.input
	case !Known(path) && shell != "":
		a.addDoubt(Unseen, "the script "+Show(path))
		return
	case text == unknown && a.Scripts && !a.remote:
		text = readText(a.absolute(path)[0])
		onDisk = true
	case text == unknown, text == downloaded && !strings.HasPrefix(path, "/dev/"):
		if a.wasWritten(path) {
			a.addDoubt(Unseen, "the script "+Show(path))
		}
		return
	}
	if onDisk && a.wasWritten(path) {
		a.addDoubt(Unseen, "the script "+Show(path))
	}
	if shell == "" {
		shell = shebangShell(text)
	}
	if shell == "" || slices.Contains(a.expanding, path) {
		return
	}
	follow := func() { a.inFunction(path, args, func() { a.source(text, shell) }) }
	if !onDisk {
		follow()
		return
	}
	outer := a.inScript
	a.inScript = true
	a.withSmallBudget(follow)
	a.inScript = outer
}

// shebangShell returns the shell that would run a script, or "" if it is in another language.
func shebangShell(script string) string {
	line, _, _ := strings.Cut(script, "\n")
	if !strings.HasPrefix(line, "#!") {
		return "sh"
	}
	for word := range strings.FieldsSeq(line) {
		if IsShell(Name(word)) {
			return Name(word)
		}
	}
	return ""
}

// readText returns "" for all but a text file.
func readText(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, maxScript))
	if bytes.IndexByte(text, 0) >= 0 {
		return ""
	}
	return string(text)
}

// recordWrite notes what the command writes to a file, in case it then runs it.
func (a *analyser) recordWrite(path, text string) {
	key := filepath.Clean(a.absolute(path)[0])
	before := a.written[key]
	if len(before) > 4<<10 {
		before = unknownFrom(before) // or many small writes would take quadratic time
	}
	put(&a.written, key, before+a.charge(text))
}

func (a *analyser) wasWritten(path string) bool {
	_, ok := a.written[filepath.Clean(a.absolute(path)[0])]
	return ok
}

func (a *analyser) writtenText(path string) string {
	if path == "/dev/null" {
		return ""
	}
	if len(a.written) > 0 && a.wasWritten(path) {
		return a.written[filepath.Clean(a.absolute(path)[0])]
	}
	return unknown
}
