package command

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// usage describes a program that does one thing to all of its operands.
type usage struct {
	// valued lists the flags that take a value, apart from those of output, whose
	// value it writes.
	valued, output string

	// access is what it does to its operands, and writing to the value of output.
	// With noFiles, the operands are not followed.
	access, writing Access
	noFiles         bool

	// With a flag of reading it only reads. Without one of script, if that is set,
	// its first operand is no file.
	reading, script string
}

func usageOf(name string) (use usage, ok bool) {
	switch name {
	case "cat", "tac", "nl", "bat", "head", "tail", "less", "more", "base64", "xxd", "od", "hexdump", "strings", "cut", "diff", "paste", "rev", "sqlite3", "zcat":
	case "grep", "egrep", "fgrep", "rg", "ag", "awk", "gawk", "jq", "yq":
		use = usage{valued: "-e --regexp -f --file -A -B -C -m -g --glob", script: "-e --regexp -f --file"}
	case "sort":
		use = usage{valued: "-k -t", output: "-o --output", writing: Write}
	case "rmdir", "mkfifo", "sponge", "sudoedit":
		use.access = Write
	case "touch":
		use = usage{access: Write, valued: "-r --reference -d --date -t"}
	case "gzip", "gunzip", "xz", "bzip2":
		use = usage{access: Write, reading: "-c --stdout -l --list -t --test"}
	case "shred":
		use = usage{access: Remove, valued: "-n -s"}
	case "cc", "gcc", "g++", "c++", "clang", "clang++", "rustc", "go":
		use = usage{noFiles: true, output: "-o", writing: Emit}
	case "ssh-keygen":
		use = usage{noFiles: true, valued: "-t -b -C -N -P -E", output: "-f", writing: Write, reading: "-l -y -F -e -L"}
	default:
		return use, false
	}
	return use, true
}

func (a *analyser) use(name string, use usage, args arguments) {
	if args.has(use.reading) {
		use.access = Read
	} else {
		a.touchValues(name, use.writing, args, use.output)
	}
	if use.noFiles {
		return
	}
	if use.script != "" && !args.has(use.script) {
		args.operands = args.after(1)
	}
	for _, path := range args.operands {
		a.touch(name, use.access, path)
	}
}

func (a *analyser) touchValues(name string, access Access, args arguments, flags string) {
	for _, f := range args.flags {
		if listed(flags, f.name) && f.value != "-" {
			a.touch(name, access, f.value)
		}
	}
}

// files notes the paths that a well-known program reads, writes or removes.
func (a *analyser) files(name string, words []string) {
	each := func(access Access, paths []string) {
		for _, path := range paths {
			a.touch(name, access, path)
		}
	}
	if use, ok := usageOf(name); ok {
		a.use(name, use, readArguments(words, use.valued+" "+use.output))
		return
	}
	switch name {
	case "rm", "grm", "unlink":
		args := readArguments(words, "")
		// GNU's programs take any unique start of a long flag.
		if args.has("-r -R") || slices.ContainsFunc(args.flags, func(f flag) bool { return len(f.name) > 2 && strings.HasPrefix("--recursive", f.name) }) {
			each(RemoveTree, args.operands)
		} else {
			each(Remove, args.operands)
		}
	case "rimraf", "del-cli", "trash", "trash-put", "srm":
		// Those from npm expand wildcards themselves.
		for _, pattern := range readArguments(words, "").operands {
			a.touch(name, RemoveTree, globbing(pattern))
		}
	case "mkdir":
		for _, dir := range readArguments(words, "-m --mode").operands {
			dir = filepath.Clean(a.absolute(dir)[0])
			if _, err := os.Stat(dir); err != nil {
				a.touch(name, Write, dir)
				put(&a.made, dir, true)
			}
		}
	case "tee":
		args := readArguments(words, "")
		for _, file := range args.operands {
			switch {
			case args.has("-a --append"):
				a.touch(name, Write, file)
			case a.piped >= 0 && (strings.TrimSpace(a.input) == "" || a.uses(a.piped, file)):
				a.touch(name, Blank, file)
			default:
				a.touch(name, Replace, file)
			}
		}
	case "truncate":
		args := readArguments(words, "-s --size -r --reference")
		if size, _ := args.value("-s --size"); strings.Trim(size, "-0123456789") == "" {
			each(Blank, args.operands)
		} else {
			each(Write, args.operands)
		}
	case "vi", "vim", "nvim", "nano", "emacs", "ed", "ex":
		args := readArguments(words, "-c -u -S --cmd")
		if args.has("-R") {
			each(Read, args.operands)
		} else {
			each(Write, slices.DeleteFunc(args.operands, func(word string) bool { return strings.HasPrefix(word, "+") }))
		}
	case "chmod", "chown", "chgrp":
		args, access := readArguments(words, "--reference"), Write
		if args.has("-R --recursive") {
			access = ChangeTree
		}
		if args.has("-x -w -r --reference") {
			each(access, args.operands) // the mode looked like a flag
		} else {
			each(access, args.after(1))
		}
	case "cp", "mv", "ln", "install", "scp", "rsync":
		a.transfer(name, words)
	case "robocopy", "xcopy", "icacls", "takeown", "attrib", "taskkill":
		a.windowsFiles(name, words)
	case "dd":
		for _, word := range words {
			if file, ok := strings.CutPrefix(word, "of="); ok && slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "if=/dev/") }) {
				a.touch(name, Blank, file)
			} else if ok {
				a.touch(name, Write, file)
			} else if file, ok := strings.CutPrefix(word, "if="); ok {
				a.touch(name, Read, file)
			}
		}
	case "sed", "gsed", "perl":
		// BSD's sed takes the backup suffix as a word of its own.
		args := readArguments(slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "" }), "-e --expression -f --file -M -m -I")
		files := args.operands
		if !args.has("-e --expression -f --file") {
			files = args.after(1)
		}
		switch {
		case !args.has("-i --in-place"):
			each(Read, files)
		case args.has("-n --quiet") && name != "perl":
			each(Blank, files) // only what the script prints is left
		default:
			each(Write, files)
		}
	case "git":
		args := readArguments(words, "-b --branch -o --origin -c --config -j --jobs --depth --filter --reference --template")
		if len(args.operands) == 3 && words[0] == "clone" {
			each(Write, args.after(2))
		}
	case "curl", "wget":
		args := readArguments(words, "-T --upload-file --post-file --output --output-document -o -H -d -X -w -u -F")
		if name == "wget" {
			args = readArguments(words, "-O --output-document -P --post-file")
		}
		a.touchValues(name, Replace, args, "-o --output --output-document -O -P")
		if name == "wget" || args.has("-O --remote-name") {
			for _, url := range args.operands {
				a.fill(path.Base(url), unknown)
			}
		}
		if file, ok := args.value("-o --output --output-document -O"); ok && file != "" {
			a.fill(file, unknown)
		}
		a.touchValues(name, Read, args, "-T --upload-file --post-file")
		for _, word := range words {
			if before, file, ok := strings.Cut(word, "@"); ok && (before == "" || before == "-d" || strings.HasSuffix(before, "=")) {
				a.touch(name, Read, file)
			}
		}
	default:
		a.archiver(name, words)
	}
}
