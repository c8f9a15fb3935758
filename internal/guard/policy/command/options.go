package command

import "strings"

// arguments are a program's words, read in the manner of getopt.
type arguments struct {
	flags    []flag
	operands []string
}

type flag struct{ name, value string }

// inList reports whether word is in a list that is separated by spaces.
func inList(list, word string) bool {
	for entry := range strings.SplitSeq(list, " ") {
		if entry == word {
			return word != ""
		}
	}
	return false
}

// readArguments reads flags from anywhere among the words; valueFlags lists those
// that take a value.
func readArguments(words []string, valueFlags string) (args arguments) {
	for len(words) > 0 {
		rest, ended := args.readFlags(words, valueFlags)
		if ended || len(rest) == 0 {
			args.operands = append(args.operands, rest...)
			break
		}
		args.operands = append(args.operands, rest[0])
		words = rest[1:]
	}
	return args
}

// readLeading reads flags up to the first operand, as a wrapper does.
func readLeading(words []string, valueFlags string) (args arguments) {
	args.operands, _ = args.readFlags(words, valueFlags)
	return args
}

// readFlags reads up to the next operand. ended says that "--" came first.
func (args *arguments) readFlags(words []string, valueFlags string) (rest []string, ended bool) {
	for len(words) > 0 && len(words[0]) > 1 && words[0][0] == '-' {
		word := words[0]
		words = words[1:]
		if word == "--" {
			return words, true
		}
		name, value, attached := strings.Cut(word, "=")
		if word[1] != '-' && !inList(valueFlags, name) {
			name, value = args.readCluster(word, valueFlags)
			attached = value != ""
		}
		if !attached && len(words) > 0 && inList(valueFlags, name) {
			value = words[0]
			words = words[1:]
		}
		args.flags = append(args.flags, flag{name, value})
	}
	return words, false
}

// readCluster reads letters such as -xvfFILE. It adds all flags but the last,
// which it returns with the value that is attached to it, if any.
func (args *arguments) readCluster(word, valueFlags string) (last, value string) {
	for i := 1; ; i++ {
		name := "-" + word[i:i+1]
		if i+1 == len(word) || inList(valueFlags, name) {
			return name, word[i+1:]
		}
		args.flags = append(args.flags, flag{name: name})
	}
}

func (args *arguments) has(names string) bool {
	_, ok := args.value(names)
	return ok
}

// value returns that of the first flag with one of these names.
func (args *arguments) value(names string) (string, bool) {
	for _, f := range args.flags {
		if inList(names, f.name) {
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
// only looks like one: the value of a flag in valueFlags, and all that follows "--".
func Flags(words []string, valueFlags string) (flags []string) {
	for _, f := range readArguments(words, valueFlags).flags {
		if f.value != "" && strings.HasPrefix(f.name, "--") {
			f.name += "=" + f.value
		}
		flags = append(flags, f.name)
	}
	return flags
}

// after returns the operands but the first n.
func (args *arguments) after(n int) []string { return args.operands[min(n, len(args.operands)):] }

// Options returns a program's flags, each with a value or "" for each of its uses, and its operands.
func Options(words []string, valueFlags string) (flags map[string][]string, operands []string) {
	args := readArguments(words, valueFlags)
	flags = map[string][]string{}
	for _, f := range args.flags {
		flags[f.name] = append(flags[f.name], f.value)
	}
	return flags, args.operands
}
