package command

import "strings"

// arguments are a program's words, read in the manner of getopt.
type arguments struct {
	flags    []flag
	operands []string
}

type flag struct{ name, value string }

// listed reports whether word is in a list that is separated by spaces.
func listed(list, word string) bool {
	for entry := range strings.SplitSeq(list, " ") {
		if entry == word {
			return word != ""
		}
	}
	return false
}

// readArguments reads flags from anywhere among the words; valued lists those
// that take a value.
func readArguments(words []string, valued string) (args arguments) {
	for len(words) > 0 {
		var ended bool
		if words, ended = args.readFlags(words, valued); ended || len(words) == 0 {
			args.operands = append(args.operands, words...)
			break
		}
		args.operands, words = append(args.operands, words[0]), words[1:]
	}
	return args
}

// readLeading reads flags up to the first operand, as a wrapper does.
func readLeading(words []string, valued string) (args arguments) {
	args.operands, _ = args.readFlags(words, valued)
	return args
}

func (args *arguments) readFlags(words []string, valued string) (rest []string, ended bool) {
	for len(words) > 0 && len(words[0]) > 1 && words[0][0] == '-' {
		word := words[0]
		if words = words[1:]; word == "--" {
			return words, true
		}
		name, value, attached := strings.Cut(word, "=")
		if word[1] != '-' && !listed(valued, name) {
			for i := 1; i < len(word); i++ {
				name, value, attached = "-"+word[i:i+1], "", false
				if listed(valued, name) {
					value, attached = word[i+1:], i+1 < len(word)
					break
				}
				if i+1 < len(word) {
					args.flags = append(args.flags, flag{name: name})
				}
			}
		}
		if !attached && len(words) > 0 && listed(valued, name) {
			value, words = words[0], words[1:]
		}
		args.flags = append(args.flags, flag{name, value})
	}
	return words, false
}

func (args *arguments) has(names string) bool {
	_, ok := args.value(names)
	return ok
}

// value returns that of the first flag with one of these names.
func (args *arguments) value(names string) (string, bool) {
	for _, f := range args.flags {
		if listed(names, f.name) {
			return f.value, true
		}
	}
	return "", false
}

// at returns an operand, or "" if there are too few.
func (args *arguments) at(i int) string {
	if i < len(args.operands) {
		return args.operands[i]
	}
	return ""
}

// Flags returns the flags among a program's words, one a word, without what
// only looks like one: the value of a flag in valued, and all that follows "--".
func Flags(words []string, valued string) (flags []string) {
	for _, f := range readArguments(words, valued).flags {
		if f.value != "" && strings.HasPrefix(f.name, "--") {
			f.name += "=" + f.value
		}
		flags = append(flags, f.name)
	}
	return flags
}

// after returns the operands but the first n.
func (args *arguments) after(n int) []string { return args.operands[min(n, len(args.operands)):] }
