package splice

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAListKeepsItsCommentsAndLayout(t *testing.T) {
	const lines = "[\n    # Why.\n    'a', # first\n    \"b\",\n    \"c\" # last\n]"
	for _, c := range []struct{ list, items, want string }{
		{lines, "a b c", lines},
		{lines, "a b c d", "[\n    # Why.\n    'a', # first\n    \"b\",\n    \"c\", # last\n    \"d\"\n]"},
		{lines, "a c", "[\n    # Why.\n    'a', # first\n    \"c\" # last\n]"},
		{lines, "x b c", "[\n    # Why.\n    \"x\", # first\n    \"b\",\n    \"c\" # last\n]"},
		{lines, "b", "[\n    # Why.\n    # first\n    \"b\"\n    # last\n]"},
		{`["a", "b"]`, "b", `["b"]`},
		{`["a", "b"]`, "a", `["a"]`},
		{`["a", "b"]`, "x a b y", `["x", "a", "b", "y"]`},
		{`["a", "b"]`, "", `[]`},
		{`[]`, "a b", `["a", "b"]`},
		{`[1, 2]`, "a", `["a"]`},
	} {
		for _, eol := range []string{"\n", "\r\n"} {
			file := func(list string) string { return strings.ReplaceAll("[t]\nk = "+list+" # after\n", "\n", eol) }
			got := must(t)(must(t)(Parse(TOML{}, file(c.list))).Set([]string{"t", "k"}, strings.Fields(c.items)))
			if got.String() != file(c.want) {
				t.Errorf("%q with %s became %q", file(c.list), c.items, got)
			}
		}
	}
}

func TestAnyListTakesAnyItems(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		gap := rapid.SampledFrom([]string{"", " ", "\n", "\r\n\t", " # c, \"]\n", "\n  # c\n  "})
		items := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "#,", "终]", ""}), 0, 6)
		text := "k = [" + gap.Draw(t, "gap")
		old := items.Draw(t, "old")
		for i, value := range old {
			text += "'" + value + "'" + gap.Draw(t, "gap")
			if i < len(old)-1 || rapid.Bool().Draw(t, "comma") {
				text += "," + gap.Draw(t, "gap")
			}
		}
		want := items.Draw(t, "want")
		edited := must(t)(must(t)(Parse(TOML{}, text+"]")).Set([]string{"k"}, want))
		got, _ := edited.Get("k")
		if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) || strings.Count(edited.String(), "# c") != strings.Count(text, "# c") {
			t.Fatalf("%q with %q became %q", text, want, edited)
		}
	})
}
