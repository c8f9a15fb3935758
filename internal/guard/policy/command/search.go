package command

import (
	"path"
	"slices"
	"strings"
)

// search follows grep and its like, which read the current folder if they are given nothing else.
func (a *analyser) search(name string, words []string) {
	const patternFlags = "-e --regexp -f --file"
	valueFlags := patternFlags + " -A -B -C -m --include --exclude --exclude-dir"
	isGrep := strings.HasSuffix(name, "grep")
	if !isGrep {
		valueFlags += " -g --glob -t --type -T --type-not"
	}
	args := readArguments(words, valueFlags)
	files := args.operands
	if !args.has(patternFlags + " --files") {
		files = args.after(1)
	}
	recursive := !isGrep || args.has("-r -R --recursive")
	if len(files) == 0 && recursive && (isGrep || a.input == "") && !args.has("--version --help") {
		files = []string{"."}
	}
	before := len(a.plan.Touches)
	a.touchAll(name, Read, files)
	showsHidden := isGrep || args.has("--hidden -. -u")
	for i := before; i < len(a.plan.Touches); i++ {
		a.plan.Touches[i].Skips = func(entry string, isDir bool) bool {
			hidden := !showsHidden && strings.HasPrefix(entry, ".")
			return !recursive || hidden || leavesOut(args.flags, entry, isDir)
		}
	}
}

// leavesOut reports whether a search's flags pass over a name.
func leavesOut(flags []flag, name string, isDir bool) bool {
	var included, excluded []string
	for _, f := range flags {
		glob, negated := strings.CutPrefix(Show(f.value), "!")
		switch isGlob := inList("-g --glob", f.name); {
		case f.name == "--exclude-dir" && isDir, f.name == "--exclude" && !isDir, isGlob && negated:
			excluded = append(excluded, glob)
		case (f.name == "--include" || isGlob) && !isDir && !strings.ContainsAny(glob, "{/"):
			included = append(included, glob)
		case f.name == "--include" || isGlob:
			included = append(included, "*")
		}
	}
	fits := func(glob string) bool {
		matched, _ := path.Match(glob, name)
		return matched
	}
	return slices.ContainsFunc(excluded, fits) || (included != nil && !slices.ContainsFunc(included, fits))
}
