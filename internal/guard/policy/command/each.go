package command

import (
	"slices"
	"strings"
)

// xargs follows a command that is run for each item of its input.
func (a *analyser) xargs(name string, words []string) {
	args := readLeading(words, "-I -J -n -P -L -s -d -E -a -j --max-args --max-procs --delimiter --arg-file")
	words, items := args.operands, strings.Fields(a.input)
	if i := slices.Index(words, ":::"); i >= 0 {
		words, items = words[:i], words[i+1:]
	}
	if len(items) == 0 || len(items) > maxRounds || args.has("-a --arg-file") {
		items = []string{derived(a.input)}
	}
	input := a.input
	a.input = ""
	defer func() { a.input = input }()
	placeholder, replaces := args.value("-I -J")
	switch {
	case name == "parallel":
		for _, item := range items {
			a.isolated(func() { a.source(strings.Join(withItem(words, "{}", item), " "), "sh") })
		}
	case replaces && placeholder != "" || args.has("-i --replace"):
		if !replaces {
			placeholder = "{}"
		}
		for _, item := range items {
			a.isolated(func() { a.program(withItem(words, placeholder, item)) })
		}
	case len(words) > 0:
		a.isolated(func() { a.program(slices.Concat(words, items)) })
	}
}

// withItem puts item in place of the placeholder, or else at the end.
func withItem(words []string, placeholder, item string) []string {
	out := make([]string, len(words))
	for i, word := range words {
		if out[i] = unknown; strings.Count(word, placeholder)*len(item) < 1<<16 {
			out[i] = strings.ReplaceAll(word, placeholder, item)
		}
	}
	if slices.Equal(out, words) {
		return append(out, item)
	}
	return out
}

// find follows the actions of find, and returns the paths that it prints.
func (a *analyser) find(words []string) string {
	for len(words) > 0 && listed("-H -L -P -E -x", words[0]) {
		words = words[1:]
	}
	n := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "-") || word == "(" || word == "!" })
	if n < 0 {
		n = len(words)
	}
	starts, words := words[:n], words[n:]
	if len(starts) == 0 {
		starts = []string{"."}
	}
	var names []string
	filtered, empty, widened := false, false, false
	found := func() (paths []string) {
		for _, start := range starts {
			switch {
			case !filtered:
				paths = append(paths, start)
			case len(names) == 0 || widened:
				paths = append(paths, start+"/"+deep+"/"+star)
			default:
				for _, name := range names {
					paths = append(paths, start+"/"+deep+"/"+globbing(name))
				}
			}
			if !a.spend(1 + len(names)) {
				return nil
			}
		}
		return paths
	}
	for i := 0; i < len(words); i++ {
		switch word := words[i]; word {
		case "-name", "-iname", "-path", "-ipath":
			filtered = true
			if i+1 < len(words) && (i == 0 || !listed("! -not", words[i-1])) && (i+3 >= len(words) || words[i+2] != "-prune" || words[i+3] != "-o") {
				names = append(names, strings.TrimPrefix(words[i+1], "./"))
			}
			i++
		case "-o", "-or":
			// A side with no name of its own may match anything.
			widened = widened || len(names) > 0 && (i+1 == len(words) || !listed("-name -iname -path -ipath", words[i+1]))
		case "-empty":
			empty = true
		case "-delete":
			for _, path := range found() {
				if empty && !widened {
					a.touch("find", Write, path)
				} else {
					a.touch("find", RemoveTree, path)
				}
			}
		case "-exec", "-execdir", "-ok", "-okdir":
			end := i + 1
			for end < len(words) && words[end] != ";" && words[end] != "+" {
				end++
			}
			filtered = true
			for _, path := range found() {
				a.isolated(func() { a.program(withItem(words[i+1:end], "{}", path)) })
			}
			i = end
		case "-print", "-print0", "-depth", "-xdev":
		default:
			filtered = true
		}
	}
	filtered = true
	return strings.Join(found(), "\n")
}
