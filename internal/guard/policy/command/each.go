package command

import (
	"slices"
	"strings"
)

// xargs follows a command that is run for each item of its input.
func (a *analyser) xargs(name string, words []string) {
	args := readLeading(words, "-I -J -n -P -L -s -d -E -a -j --max-args --max-procs --delimiter --arg-file")
	words = args.operands
	items := strings.Fields(a.input)
	if i := slices.Index(words, ":::"); i >= 0 {
		words, items = words[:i], words[i+1:]
	}
	if len(items) == 0 || len(items) > maxLoopItems || args.has("-a --arg-file") {
		items = []string{unknownFrom(a.input)}
	}
	input := a.input
	a.input = ""
	defer func() { a.input = input }()
	placeholder, replaces := args.value("-I -J")
	switch {
	case name == "parallel":
		for _, item := range items {
			a.inSubshell(func() { a.source(strings.Join(withItem(words, "{}", item), " "), "sh") })
		}
	case placeholder != "" || args.has("-i --replace"):
		if !replaces {
			placeholder = "{}"
		}
		for _, item := range items {
			a.inSubshell(func() { a.program(withItem(words, placeholder, item)) })
		}
	case len(words) > 0:
		a.inSubshell(func() { a.program(slices.Concat(words, items)) })
	}
}

// withItem puts item in place of the placeholder, or else at the end.
func withItem(words []string, placeholder, item string) []string {
	const maxGrowth = 64 << 10
	out := make([]string, len(words))
	for i, word := range words {
		if strings.Count(word, placeholder)*len(item) < maxGrowth {
			out[i] = strings.ReplaceAll(word, placeholder, item)
		} else {
			out[i] = unknown
		}
	}
	if slices.Equal(out, words) {
		return append(out, item)
	}
	return out
}

// findSelection is what the tests of a find command have selected so far.
type findSelection struct {
	starts []string

	// filtered says that it is some of what lies below starts, not starts as a whole.
	filtered bool

	// names are the patterns of -name and -path, which hold unless anyName is set.
	names   []string
	anyName bool

	onlyEmpty bool
}

// find follows the actions of find, and returns the paths that it prints.
func (a *analyser) find(words []string) string {
	starts, words := cutFindStarts(words)
	s := findSelection{starts: starts}
	for i := 0; i < len(words); i++ {
		switch words[i] {
		case "-name", "-iname", "-path", "-ipath":
			s.filtered = true
			if selectsByName(words, i) {
				s.names = append(s.names, strings.TrimPrefix(words[i+1], "./"))
			}
			i++
		case "-o", "-or":
			// A side with no name of its own may match anything.
			nameFollows := i+1 < len(words) && inList("-name -iname -path -ipath", words[i+1])
			if len(s.names) > 0 && !nameFollows {
				s.anyName = true
			}
		case "-empty":
			s.onlyEmpty = true
		case "-delete":
			access := RemoveTree
			if s.onlyEmpty && !s.anyName {
				access = Write
			}
			a.touchAll("find", access, a.selectedPaths(&s))
		case "-exec", "-execdir", "-ok", "-okdir":
			s.filtered = true
			i += 1 + a.findExec(&s, words[i+1:])
		case "-print", "-print0", "-depth", "-xdev":
		default:
			s.filtered = true
		}
	}
	s.filtered = true
	return strings.Join(a.selectedPaths(&s), "\n")
}

// cutFindStarts splits find's arguments into the folders to search and its expression.
func cutFindStarts(words []string) (starts, expression []string) {
	for len(words) > 0 && inList("-H -L -P -E -x", words[0]) {
		words = words[1:]
	}
	n := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "-") || word == "(" || word == "!" })
	if n < 0 {
		n = len(words)
	}
	if n == 0 {
		return []string{"."}, words
	}
	return words[:n], words[n:]
}

// selectsByName reports whether the -name at i picks files, rather than leaving them out.
func selectsByName(words []string, i int) bool {
	negated := i > 0 && inList("! -not", words[i-1])
	pruned := i+3 < len(words) && words[i+2] == "-prune" && words[i+3] == "-o"
	return i+1 < len(words) && !negated && !pruned
}

// findExec follows the command that starts words, and returns its length.
func (a *analyser) findExec(s *findSelection, words []string) int {
	end := slices.IndexFunc(words, func(word string) bool { return word == ";" || word == "+" })
	if end < 0 {
		end = len(words)
	}
	for _, path := range a.selectedPaths(s) {
		a.inSubshell(func() { a.program(withItem(words[:end], "{}", path)) })
	}
	return end
}

// selectedPaths gives a selection as globs.
func (a *analyser) selectedPaths(s *findSelection) (paths []string) {
	for _, start := range s.starts {
		switch {
		case !s.filtered:
			paths = append(paths, start)
		case len(s.names) == 0 || s.anyName:
			paths = append(paths, start+"/"+anyDepth+"/"+globStar)
		default:
			for _, name := range s.names {
				paths = append(paths, start+"/"+anyDepth+"/"+activateGlobs(name))
			}
		}
		if !a.spend(1 + len(s.names)) {
			return nil
		}
	}
	return paths
}
