package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/guard/policy/command"
)

// matchResult is how well a run matches a pattern, from worst to best.
type matchResult int

const (
	no    matchResult = iota
	maybe             // it depends on a word that is unknown
	yes
)

// matchRun compares a run with a pattern, which both rules and the configured lists
// are written in: a program, then words that its arguments must hold.
//
//   - A flag may stand anywhere, also in a cluster, with a value or cut short.
//   - Other words follow one another from the start, apart from flags and
//     their values; "..." skips any number of words.
//   - Any word may have * wildcards and | between alternatives.
func matchRun(pattern []string, run *command.Run) matchResult {
	return matchWords(pattern, run.Program, run.Words[1:])
}

func matchArguments(pattern, program string, args []string) matchResult {
	return matchWords(strings.Fields(pattern), program, args)
}

func matchWords(pattern []string, program string, args []string) matchResult {
	if len(pattern) == 0 || !matchWord(pattern[0], program) {
		return no
	}
	result := yes
	var operands []string
	for _, word := range pattern[1:] {
		switch {
		case !strings.HasPrefix(word, "-"):
			operands = append(operands, word)
		case hasFlag(args, word):
		case slices.ContainsFunc(args, mayBeAnything):
			result = maybe
		default:
			return no
		}
	}
	return min(result, matchOperands(operands, args))
}

func mayBeAnything(word string) bool { return word != "" && !command.Known(word[:1]) }

// matchWord reports whether a word is one of the alternatives, which are separated
// by | and may have * wildcards.
func matchWord(alternatives, word string) bool {
	for each := range strings.SplitSeq(alternatives, "|") {
		if each == word {
			return true
		}
		// Slashes are swapped out, since path.Match's * stops at one.
		if strings.Contains(each, "*") {
			if ok, _ := path.Match(strings.ReplaceAll(each, "/", "\x00"), strings.ReplaceAll(word, "/", "\x00")); ok {
				return true
			}
		}
	}
	return false
}

// hasFlag reports whether args hold one of the alternatives.
func hasFlag(args []string, alternatives string) bool {
	for flag := range strings.SplitSeq(alternatives, "|") {
		if flag == "" {
			continue
		}
		if slices.ContainsFunc(args, func(arg string) bool { return isFlag(arg, flag) }) || hasLetters(args, flag) {
			return true
		}
	}
	return false
}

// isFlag reports whether arg is this flag, perhaps with a value or cut short.
func isFlag(arg, flag string) bool {
	name, _, _ := strings.Cut(arg, "=")
	// Git and GNU's programs take any unique start of a long flag.
	isShortened := len(name) > 2 && strings.HasPrefix(name, "--") && strings.HasPrefix(flag, name) && !strings.Contains(flag, "=")
	return name == flag || isShortened || matchWord(flag, arg)
}

// hasLetters reports whether clusters hold all the letters of a short flag: -rf is
// in `-fr`, `-vrf` and `-r -f`. Longer words, such as -destroy, are no clusters.
func hasLetters(args []string, flag string) bool {
	const maxFlagLetters, maxClusterLetters = 3, 6
	isCluster := func(word string, maxLetters int) bool {
		return len(word) > 1 && len(word) <= 1+maxLetters && word[0] == '-' && word[1] != '-'
	}
	if !isCluster(flag, maxFlagLetters) {
		return false
	}
	for _, letter := range flag[1:] {
		hasLetter := func(arg string) bool { return isCluster(arg, maxClusterLetters) && strings.ContainsRune(arg, letter) }
		if !slices.ContainsFunc(args, hasLetter) {
			return false
		}
	}
	return true
}

// matchOperands compares the words that are no flags, in time linear in their
// number. best[i] is how well the arguments so far match pattern[:i].
//
// A word after a flag may be that flag's value, so it may be skipped: in
// `git -C a push`, "a" does not end the hope of matching "push".
func matchOperands(pattern, args []string) matchResult {
	best := make([]matchResult, len(pattern)+1)
	best[0] = yes
	afterFlag := false
	for _, arg := range args {
		if len(arg) > 1 && arg[0] == '-' {
			afterFlag = !strings.Contains(arg, "=")
			continue
		}
		for i := range pattern {
			if pattern[i] == "..." {
				best[i+1] = max(best[i+1], best[i])
			}
		}
		for i, word := range slices.Backward(pattern) {
			switch {
			case word == "...":
				continue
			case matchWord(word, arg):
				best[i+1] = max(best[i+1], best[i])
			case mayBeAnything(arg):
				// Unquoted, it may be several words.
				best[len(pattern)] = max(best[len(pattern)], min(best[i], maybe))
			case !command.Known(arg):
				best[i+1] = max(best[i+1], min(best[i], maybe))
			}
			if !afterFlag {
				best[i] = no
			}
		}
		afterFlag = false
	}
	return best[len(pattern)]
}
