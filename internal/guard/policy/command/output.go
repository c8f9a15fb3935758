package command

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
)

// printed returns what a program writes to its standard output, where that
// commonly becomes a path or a command.
func (a *analyser) printed(name string, words []string) string {
	switch name {
	case "echo":
		escapes := a.Shell != "bash"
		for len(words) > 0 && listed("-n -e -E -ne -en", words[0]) {
			escapes, words = escapes || strings.Contains(words[0], "e"), words[1:]
		}
		text := strings.Join(words, " ") + "\n"
		if escapes && strings.Contains(text, `\`) {
			return formatted(text, nil)
		}
		return text
	case "printf":
		args := readLeading(words, "-v")
		if variable, ok := args.value("-v"); ok {
			a.set(variable, unknown)
		} else if len(args.operands) > 0 {
			return a.bounded(formatted(args.operands[0], args.operands[1:]))
		}
	case "true", "false", ":", "test", "[", "mkdir", "sleep":
		return ""
	case "cat":
		if len(words) == 1 && words[0] != "-" {
			return a.content(words[0])
		}
		if len(words) == 0 {
			return a.input
		}
	case "tee":
		for _, file := range readArguments(words, "").operands {
			a.fill(file, a.input)
		}
		return a.input
	case "grep", "sort", "uniq", "head", "tail":
		if !Known(a.input) {
			return a.input // fewer of the same
		}
	case "pwd":
		return a.lookup("PWD")
	case "mktemp":
		return a.temporary(readArguments(words, "-p --suffix"))
	case "which":
		if len(words) == 1 {
			return unknown + "/" + words[0]
		}
	case "dirname":
		if len(words) == 1 && Known(words[0]) {
			return path.Dir(words[0])
		}
	case "realpath", "readlink":
		if operands := readArguments(words, "").operands; len(operands) == 1 && (name == "realpath" || words[0] == "-f") {
			return a.absolute(operands[0])[0] + "/"
		}
	case "git":
		if strings.Join(words, " ") == "rev-parse --show-toplevel" && a.lookup("PWD") == a.Dir && a.Project != "" && strings.HasPrefix(a.Dir, a.Project) {
			return a.Project
		}
	case "curl", "wget", "nc":
		return fetched
	case "base64", "base32", "xxd":
		if args := readArguments(words, ""); args.has("-d -D --decode -r") {
			return fetched
		}
	case "lsof", "pgrep", "pidof", "ps", "fuser", "ss", "netstat":
		return foreign
	}
	return derived(a.input)
}

// temporary stands in for the new path that mktemp prints.
func (a *analyser) temporary(args arguments) string {
	dir, given := args.value("-p --tmpdir")
	switch {
	case !given && len(args.operands) == 1 && !args.has("-t"):
		dir = path.Dir(args.operands[0])
	case dir == "":
		dir = cmp.Or(a.Env.Get("TMPDIR"), os.TempDir())
	}
	made := filepath.Join(a.absolute(dir)[0], "tmp."+strconv.Itoa(len(a.made)))
	put(&a.made, made, true)
	return made
}

// formatted is printf's output; with nil args, only escapes are read.
func formatted(format string, args []string) string {
	var out strings.Builder
	for i := range max(0, len(format)-1) {
		// A width could make the output far larger than the command.
		if args != nil && format[i] == '%' && !strings.ContainsRune("sbd%", rune(format[i+1])) {
			return unknown
		}
	}
	for {
		text, used, err := expand.Format(&expand.Config{}, format, args)
		if err != nil || out.Len() > maxValue {
			return unknown
		}
		out.WriteString(text)
		if args = args[used:]; used == 0 || len(args) == 0 {
			return out.String()
		}
	}
}
