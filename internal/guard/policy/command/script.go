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
	outer, live := a.Shell, a.Live
	defer func() { a.Shell, a.Live = outer, live }()
	a.Shell = name
	a.isolated(func() {
		switch name {
		case "pwsh", "pwsh-preview", "powershell":
			output = a.startPowerShell(name, words)
			return
		case "cmd":
			output = a.startCmd(words)
			return
		}
		words = slices.Clone(words)
		for i, word := range words {
			if word == "+o" || word == "+O" || word == "+e" || word == "+x" {
				words[i] = "-" + word[1:]
			}
		}
		args := readLeading(words, "-o -O --rcfile --init-file --command --init-command")
		text, long := args.value("--command --init-command")
		switch input := a.input; {
		case long:
			output = a.source(text, name)
		case args.has("-n --version"):
		case args.has("-c") && len(args.operands) > 0:
			if a.params = append([]string{}, args.after(2)...); len(args.operands) > 1 {
				a.set("0", args.operands[1])
			}
			output = a.source(args.operands[0], name)
		case len(args.operands) > 0 && !args.has("-s") && !listed("- /dev/stdin", args.operands[0]):
			a.script(args.operands[0], name, args.after(1))
			output = unknown
		case input != "":
			if !Known(input) && strings.TrimSpace(Show(input)) == "…" {
				a.doubt(Unjudged, "unseen text, piped to "+name)
			}
			a.input, a.params = "", nil
			output = a.source(input, name)
		}
	})
	return output
}

// script follows a file that shell runs; with no shell, its first line decides.
func (a *analyser) script(path, shell string, args []string) {
	text, onDisk := a.content(path), false
	switch {
	case path == "/dev/stdin":
		text = a.input
	case !Known(path) && shell != "":
		a.doubt(Unseen, "the script "+Show(path))
		return
	case text == unknown && a.Scripts && !a.remote:
		text, onDisk = readText(a.absolute(path)[0]), true
	case text == unknown || text == fetched && !strings.HasPrefix(path, "/dev/"):
		if a.wrote(path) {
			a.doubt(Unseen, "the script "+Show(path))
		}
		return
	}
	if onDisk && a.wrote(path) {
		a.doubt(Unseen, "the script "+Show(path))
	}
	if shell == "" {
		shell = "sh"
		if line, _, _ := strings.Cut(text, "\n"); strings.HasPrefix(line, "#!") {
			if !slices.ContainsFunc(strings.Fields(line), func(word string) bool { shell = Name(word); return IsShell(shell) }) {
				return
			}
		}
	}
	if !slices.Contains(a.expanding, path) {
		follow := func() { a.within(path, args, func() { a.source(text, shell) }) }
		if inScript := a.inScript; onDisk {
			a.inScript = true
			a.briefly(follow)
			a.inScript = inScript
		} else {
			follow()
		}
	}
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

// fill notes what the command writes to a file, in case it then runs it.
func (a *analyser) fill(path, text string) {
	key := filepath.Clean(a.absolute(path)[0])
	before := a.written[key]
	if len(before) > 4<<10 {
		before = derived(before) // or many small writes would take quadratic time
	}
	put(&a.written, key, before+a.bounded(text))
}

func (a *analyser) wrote(path string) bool {
	_, ok := a.written[filepath.Clean(a.absolute(path)[0])]
	return ok
}

func (a *analyser) content(path string) string {
	if path == "/dev/null" {
		return ""
	}
	if len(a.written) > 0 && a.wrote(path) {
		return a.written[filepath.Clean(a.absolute(path)[0])]
	}
	return unknown
}
