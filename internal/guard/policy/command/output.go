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

// outputOf returns what a program writes to its standard output, where that
// commonly becomes a path or a command.
func (a *analyser) outputOf(name string, words []string) string {
	switch name {
	case "echo":
		return a.echo(words)
	case "printf":
		args := readLeading(words, "-v")
		if variable, ok := args.value("-v"); ok {
			a.set(variable, unknown)
		} else if len(args.operands) > 0 {
			return a.charge(printf(args.operands[0], args.operands[1:]))
		}
	case "true", "false", ":", "test", "[", "mkdir", "sleep":
		return ""
	case "cat":
		if len(words) == 1 && words[0] != "-" {
			return a.writtenText(words[0])
		}
		if len(words) == 0 {
			return a.input
		}
	case "tee":
		for _, file := range readArguments(words, "").operands {
			a.recordWrite(file, a.input)
		}
		return a.input
	case "grep", "sort", "uniq", "head", "tail":
		if !Known(a.input) {
			return a.input // a part of a listing still fits the listing's glob
		}
	case "curl", "wget", "nc":
		return downloaded
	case "base64", "base32", "xxd":
		if args := readArguments(words, ""); args.has("-d -D --decode -r") {
			return downloaded
		}
	case "lsof", "pgrep", "pidof", "ps", "fuser", "ss", "netstat":
		return searchedPIDs
	default:
		return a.printedPath(name, words)
	}
	return unknownFrom(a.input)
}

// printedPath is outputOf for the programs that print one path.
func (a *analyser) printedPath(name string, words []string) string {
	switch name {
	case "pwd":
		return a.lookup("PWD")
	case "mktemp":
		return a.mktemp(readArguments(words, "-p --suffix"))
	case "which":
		if len(words) == 1 {
			return unknown + "/" + words[0]
		}
	case "dirname":
		if len(words) == 1 && Known(words[0]) {
			return path.Dir(words[0])
		}
	case "realpath", "readlink":
		operands := readArguments(words, "").operands
		if len(operands) == 1 && (name == "realpath" || words[0] == "-f") {
			return a.absolute(operands[0])[0] + "/"
		}
	case "git":
		inProject := a.lookup("PWD") == a.Dir && a.Project != "" && strings.HasPrefix(a.Dir, a.Project)
		if inProject && strings.Join(words, " ") == "rev-parse --show-toplevel" {
			return a.Project
		}
	}
	return unknownFrom(a.input)
}

func (a *analyser) echo(words []string) string {
	escapes := a.Shell != "bash"
	for len(words) > 0 && inList("-n -e -E -ne -en", words[0]) {
		escapes = escapes || strings.Contains(words[0], "e")
		words = words[1:]
	}
	text := strings.Join(words, " ") + "\n"
	if escapes && strings.Contains(text, `\`) {
		return printf(text, nil)
	}
	return text
}

// mktemp stands in for the new path that mktemp prints.
func (a *analyser) mktemp(args arguments) string {
	dir, given := args.value("-p --tmpdir")
	switch {
	case !given && len(args.operands) == 1 && !args.has("-t"):
		dir = path.Dir(args.operands[0])
	case dir == "":
		dir = cmp.Or(a.Env.Get("TMPDIR"), os.TempDir())
	}
	made := filepath.Join(a.absolute(dir)[0], "tmp."+strconv.Itoa(len(a.madeDirs)))
	put(&a.madeDirs, made, true)
	return made
}

// printf returns what the builtin prints; with nil args, only escapes are read.
func printf(format string, args []string) string {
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
		args = args[used:]
		if used == 0 || len(args) == 0 {
			return out.String()
		}
	}
}
