package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/guard/policy/command"
)

// match is how well a run fits a pattern.
type match int

const (
	no    match = iota
	maybe       // it depends on a word that is unknown
	yes
)

// fit compares a run with a pattern, which both rules and the configured lists
// are written in: a program, then words that its arguments must hold.
//
//   - A flag may stand anywhere, also in a cluster, with a value or cut short.
//   - Other words follow one another from the start, apart from flags and
//     their values; "..." skips any number of words.
//   - Any word may have * wildcards and | between alternatives.
func fit(pattern string, run *command.Run) match {
	return fitArguments(pattern, run.Program, run.Words[1:])
}

func fitArguments(pattern, program string, args []string) match {
	programs, rest, _ := strings.Cut(pattern, " ")
	if !fitsWord(programs, program) {
		return no
	}
	result := yes
	var operands []string
	for word := range strings.FieldsSeq(rest) {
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
	return min(result, fitOperands(operands, args))
}

func mayBeAnything(word string) bool { return word != "" && !command.Known(word[:1]) }

func fitsWord(alternatives, word string) bool {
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
	for each := range strings.SplitSeq(alternatives, "|") {
		isCluster := func(word string) bool { return len(word) > 1 && len(word) < 8 && word[0] == '-' && word[1] != '-' }
		letters := strings.TrimPrefix(each, "-")
		for _, arg := range args {
			name, _, _ := strings.Cut(arg, "=")
			if each != "" && (fitsWord(each, arg) || each == name) {
				return true
			}
			// Git and GNU's programs take any unique start of a long flag.
			if len(name) > 2 && strings.HasPrefix(name, "--") && strings.HasPrefix(each, name) && !strings.Contains(each, "=") {
				return true
			}
			if isCluster(each) && len(each) <= 4 && isCluster(arg) {
				letters = strings.Map(func(r rune) rune {
					if strings.ContainsRune(arg, r) {
						return -1
					}
					return r
				}, letters)
				if letters == "" {
					return true
				}
			}
		}
	}
	return false
}

// fitOperands keeps, for each prefix of the pattern, the best fit so far, so
// that its time is linear in the arguments.
func fitOperands(pattern, args []string) match {
	best := make([]match, len(pattern)+1)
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
			case fitsWord(word, arg):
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
