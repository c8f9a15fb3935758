package fault

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest returns a sentence naming the known word that is nearest to a
// misspelt one or, if none is near, all of them.
func Suggest(word string, known []string) string {
	if len(known) == 0 {
		return "There is none to choose from."
	}
	word = strings.ToLower(word[:min(len(word), 64)])
	best, bestDistance := "", len(word)/3+2
	for _, candidate := range known {
		if d := levenshtein.ComputeDistance(word, strings.ToLower(candidate)); d < bestDistance {
			best, bestDistance = candidate, d
		}
	}
	if best != "" {
		return fmt.Sprintf("Did you mean %q?", best)
	}
	return "Use one of: " + strings.Join(known, ", ") + "."
}
