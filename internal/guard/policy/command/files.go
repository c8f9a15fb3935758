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
	// access is what it does to its operands, unless noFiles says that they are no files.
	access  Access
	noFiles bool

	// outputAccess is what it does to the file that one of outputFlags names.
	outputFlags  string
	outputAccess Access

	// valueFlags are its other flags that take a value.
	valueFlags string

	// With one of readOnlyFlags it changes nothing.
	readOnlyFlags string

	// scriptFlags give it a script or pattern, which is otherwise its first operand.
	scriptFlags string
}

func usageOf(name string) (use usage, ok bool) {
	switch name {
	case "cat", "tac", "nl", "bat", "head", "tail", "less", "more", "base64", "xxd", "od", "hexdump", "strings", "cut", "diff",
		"paste", "rev", "sqlite3", "zcat":
	case "awk", "gawk", "jq", "yq":
		use = usage{valueFlags: "-f --file", scriptFlags: "-f --file"}
	case "sort":
		use = usage{valueFlags: "-k -t", outputFlags: "-o --output", outputAccess: Write}
	case "rmdir", "mkfifo", "sponge", "sudoedit":
		use.access = Write
	case "touch":
		use = usage{access: Write, valueFlags: "-r --reference -d --date -t"}
	case "gzip", "gunzip", "xz", "bzip2":
		use = usage{access: Write, readOnlyFlags: "-c --stdout -l --list -t --test"}
	case "shred":
		use = usage{access: Remove, valueFlags: "-n -s"}
	case "cc", "gcc", "g++", "c++", "clang", "clang++", "rustc", "go":
		use = usage{noFiles: true, outputFlags: "-o", outputAccess: Emit}
	case "ssh-keygen":
		use = usage{noFiles: true, valueFlags: "-t -b -C -N -P -E", outputFlags: "-f", outputAccess: Write, readOnlyFlags: "-l -y -F -e -L"}
	default:
		return use, false
	}
	return use, true
}

func (a *analyser) touchByUsage(name string, use usage, args arguments) {
	if args.has(use.readOnlyFlags) {
		use.access = Read
	} else {
		a.touchValues(name, use.outputAccess, args, use.outputFlags)
	}
	if use.noFiles {
		return
	}
	if use.scriptFlags != "" && !args.has(use.scriptFlags) {
		args.operands = args.after(1)
	}
	a.touchAll(name, use.access, args.operands)
}

func (a *analyser) touchAll(name string, access Access, paths []string) {
	for _, path := range paths {
		a.touch(name, access, path)
	}
}

func (a *analyser) touchValues(name string, access Access, args arguments, flags string) {
	for _, f := range args.flags {
		if inList(flags, f.name) && f.value != "-" {
			a.touch(name, access, f.value)
		}
	}
}

// KnowsFiles reports whether a plan's touches have all that a program reads of its operands.
func KnowsFiles(program string) bool {
	use, known := usageOf(program)
	return (known && use.access == Read && !use.noFiles) || inList("grep egrep fgrep rg ag cp mv tee", program)
}

// files notes the paths that a well-known program reads, writes or removes.
func (a *analyser) files(name string, words []string) {
	if use, ok := usageOf(name); ok {
		a.touchByUsage(name, use, readArguments(words, use.valueFlags+" "+use.outputFlags))
		return
	}
	switch name {
	case "grep", "egrep", "fgrep", "rg", "ag":
		a.search(name, words)
	case "rm", "grm", "unlink":
		a.rm(name, words)
	case "rimraf", "del-cli", "trash", "trash-put", "srm":
		// Those from npm expand wildcards themselves.
		for _, pattern := range readArguments(words, "").operands {
			a.touch(name, RemoveTree, activateGlobs(pattern))
		}
	case "mkdir":
		a.mkdir(words)
	case "tee":
		a.tee(words)
	case "truncate":
		a.truncate(words)
	case "vi", "vim", "nvim", "nano", "emacs", "ed", "ex":
		a.editor(name, words)
	case "chmod", "chown", "chgrp":
		a.chmod(name, words)
	case "cp", "mv", "ln", "install", "scp", "rsync":
		a.transfer(name, words)
	case "robocopy", "xcopy", "icacls", "takeown", "attrib", "taskkill":
		a.windowsFiles(name, words)
	case "dd":
		a.dd(words)
	case "sed", "gsed", "perl":
		a.sed(name, words)
	case "git":
		a.gitClone(words)
	case "curl", "wget":
		a.download(name, words)
	default:
		a.archiver(name, words)
	}
}

func (a *analyser) rm(name string, words []string) {
	args := readArguments(words, "")
	// GNU's programs take any unique start of a long flag.
	isRecursive := func(f flag) bool { return len(f.name) > 2 && strings.HasPrefix("--recursive", f.name) }
	access := Remove
	if args.has("-r -R") || slices.ContainsFunc(args.flags, isRecursive) {
		access = RemoveTree
	}
	a.touchAll(name, access, args.operands)
}

func (a *analyser) mkdir(words []string) {
	for _, dir := range readArguments(words, "-m --mode").operands {
		dir = filepath.Clean(a.absolute(dir)[0])
		if _, err := os.Stat(dir); err != nil {
			a.touch("mkdir", Write, dir)
			put(&a.madeDirs, dir, true)
		}
	}
}

func (a *analyser) tee(words []string) {
	args := readArguments(words, "")
	inPipeline := a.pipelineStart >= 0
	for _, file := range args.operands {
		switch {
		case args.has("-a --append"):
			a.touch("tee", Write, file)
		case inPipeline && (strings.TrimSpace(a.input) == "" || a.wasGiven(a.pipelineStart, file)):
			a.touch("tee", Blank, file)
		default:
			a.touch("tee", Replace, file)
		}
	}
}

func (a *analyser) truncate(words []string) {
	args := readArguments(words, "-s --size -r --reference")
	size, _ := args.value("-s --size")
	access := Write
	if strings.Trim(size, "-0123456789") == "" {
		access = Blank
	}
	a.touchAll("truncate", access, args.operands)
}

func (a *analyser) editor(name string, words []string) {
	args := readArguments(words, "-c -u -S --cmd")
	if args.has("-R") {
		a.touchAll(name, Read, args.operands)
		return
	}
	isPosition := func(word string) bool { return strings.HasPrefix(word, "+") }
	a.touchAll(name, Write, slices.DeleteFunc(args.operands, isPosition))
}

func (a *analyser) chmod(name string, words []string) {
	args := readArguments(words, "--reference")
	access := Write
	if args.has("-R --recursive") {
		access = ChangeTree
	}
	files := args.after(1)
	if args.has("-x -w -r --reference") {
		files = args.operands // the mode was read as a flag
	}
	a.touchAll(name, access, files)
}

func (a *analyser) dd(words []string) {
	output := Write
	if slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "if=/dev/") }) {
		output = Blank
	}
	for _, word := range words {
		switch key, file, _ := strings.Cut(word, "="); key {
		case "of":
			a.touch("dd", output, file)
		case "if":
			a.touch("dd", Read, file)
		}
	}
}

func (a *analyser) sed(name string, words []string) {
	// BSD's sed takes the backup suffix as a word of its own: sed -i '' SCRIPT.
	words = slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "" })
	args := readArguments(words, "-e --expression -f --file -M -m -I")
	files := args.operands
	if !args.has("-e --expression -f --file") {
		files = args.after(1)
	}
	switch {
	case !args.has("-i --in-place"):
		a.touchAll(name, Read, files)
	case args.has("-n --quiet") && name != "perl":
		a.touchAll(name, Blank, files) // only what the script prints is left
	default:
		a.touchAll(name, Write, files)
	}
}

func (a *analyser) gitClone(words []string) {
	args := readArguments(words, "-b --branch -o --origin -c --config -j --jobs --depth --filter --reference --template")
	if len(args.operands) == 3 && words[0] == "clone" {
		a.touch("git", Write, args.operands[2])
	}
}

// download follows curl and wget.
func (a *analyser) download(name string, words []string) {
	valueFlags := "-T --upload-file --post-file --output --output-document -o -H -d -X -w -u -F"
	if name == "wget" {
		valueFlags = "-O --output-document -P --post-file"
	}
	args := readArguments(words, valueFlags)
	a.touchValues(name, Replace, args, "-o --output --output-document -O -P")
	if name == "wget" || args.has("-O --remote-name") {
		for _, url := range args.operands {
			a.recordWrite(path.Base(url), unknown)
		}
	}
	if file, _ := args.value("-o --output --output-document -O"); file != "" {
		a.recordWrite(file, unknown)
	}
	a.touchValues(name, Read, args, "-T --upload-file --post-file")
	// curl sends the file in @FILE, -d@FILE and NAME=@FILE.
	for _, word := range words {
		before, file, found := strings.Cut(word, "@")
		if found && (before == "" || before == "-d" || strings.HasSuffix(before, "=")) {
			a.touch(name, Read, file)
		}
	}
}

// transfer is one run of a program that takes sources and then a destination.
type transfer struct {
	program string
	args    arguments
	sources []string
	target  string

	// intoFolder says that the sources go into target under their own names.
	intoFolder bool

	// toRemote says that target is on another machine.
	toRemote bool
}

func readTransfer(program string, words []string) transfer {
	valueFlags := "-t --target-directory -S --suffix"
	switch program {
	case "install":
		valueFlags += " -m --mode -o -g"
	case "scp":
		valueFlags = "-i -P -o -F -J -l -c"
	case "rsync":
		valueFlags = "-e --rsh -f --filter --exclude --include --exclude-from --files-from"
	}
	t := transfer{program: program, args: readArguments(words, valueFlags)}
	t.sources = t.args.operands
	t.target, t.intoFolder = t.args.value("-t --target-directory")
	if program == "rsync" {
		t.intoFolder = false // its -t keeps times
	}
	switch last := len(t.sources) - 1; {
	case t.intoFolder:
	case program == "ln" && last == 0:
		t.target = "."
	case last >= 0:
		t.target = t.sources[last]
		t.sources = t.sources[:last]
	}
	t.toRemote = t.isRemote(t.target)
	if t.toRemote {
		t.target = unknown + "/" + path.Base(t.target)
	}
	return t
}

// isRemote reports whether a word is HOST:PATH. A single letter is a drive.
func (t *transfer) isRemote(word string) bool {
	host, _, found := strings.Cut(word, ":")
	return found && len(host) > 1 && !strings.Contains(host, "/") && (t.program == "scp" || t.program == "rsync")
}

// targetAccess is what the program does to a file that is already at the destination.
func (t *transfer) targetAccess() Access {
	keepsOld := t.args.has("-n --no-clobber -i -b --backup -u --update --ignore-existing")
	if keepsOld || (t.program == "ln" && !t.args.has("-f --force")) {
		return Write
	}
	return Replace
}
