package search

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestLeapsMissNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var text strings.Builder
		for range rapid.IntRange(1, 8).Draw(t, "runs") {
			line := strings.Repeat("ab ", rapid.SampledFrom([]int{0, 5, 40, 300}).Draw(t, "width")) + "\n"
			text.WriteString(strings.Repeat(line, 1+8000/len(line))[:rapid.IntRange(0, 8000).Draw(t, "length")])
			text.WriteString(joined(3, "XY7", "XY", "→", "\r\n", "\n").Draw(t, "rare"))
		}
		sameAsRegexp(t, rapid.SampledFrom([]string{`[A-Z]{2}[0-9]`, `^[W-X]`, `[a-b].*[Y-Z]$`, `[a-b][X-Y]`}).Draw(t, "pattern"), text.String())
	})
}

func TestIndexAgreesWithPackageBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		piece := joined(6, "/", "x", "é", strings.Repeat("/", 70))
		text := strings.Repeat("/ ", 32<<10)[rapid.IntRange(0, 200).Draw(t, "cut"):] + piece.Draw(t, "a") + " " + piece.Draw(t, "b")
		literal := piece.Draw(t, "literal")
		if got, want := Index([]byte(text), []byte(literal)), strings.Index(text, literal); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	})
}
