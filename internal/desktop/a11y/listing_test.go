package a11y

import (
	"fmt"
	"image"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func block(role Role, level int, text string) *Node {
	return &Node{Role: role, Level: level, Children: []*Node{{Role: Text, Name: text}}}
}

func page(blocks ...*Node) Tree { return Tree{Root: &Node{Role: Document, Children: blocks}} }

func TestSearchGivesSectionsAndThenLines(t *testing.T) {
	text := page(
		block(Group, 0, "See Set-up."),
		block(Heading, 2, "Set-up"), block(Group, 0, "one"), block(Heading, 3, "On Debian"), block(Group, 0, "two"),
		block(Heading, 2, "Set-up again"), block(Group, 0, "three"),
	).Text()
	for query, want := range map[string]string{
		"SET-UP":      "[offset 12]\nSet-up\none\nOn Debian\ntwo\n[offset 0]\nSee Set-up.\n[offset 37]\nSet-up again\n",
		"debian":      "[offset 23]\nOn Debian\ntwo\n",
		"again three": "[offset 37]\nSet-up again\nthree\n",
		"t.o":         "",
	} {
		if got, _ := text.Search(query); got != want {
			t.Errorf("%q gave\n%s, want\n%s", query, got, want)
		}
	}
}

func TestAnyTextThatIsThereIsFound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var blocks []*Node
		for _, text := range rapid.SliceOfN(rapid.StringMatching(`[ab山. (\n]{0,150}`), 1, 8).Draw(t, "texts") {
			blocks = append(blocks, block(rapid.SampledFrom([]Role{Heading, Group, Row}).Draw(t, "role"),
				rapid.IntRange(0, 3).Draw(t, "level"), text))
		}
		query := rapid.StringMatching(`[ab山.(]{1,3}`).Draw(t, "query")
		tree := page(blocks...)
		for _, listing := range []Listing{tree.Text(), tree.Outline(nil, func(p image.Point) (image.Point, bool) { return p, true })} {
			found, matches := listing.Search(query)
			if strings.Contains(listing.Text, query) && (matches == 0 || !strings.Contains(found, query)) || !utf8.ValidString(found) {
				t.Fatalf("%q in %q gave %q", query, listing.Text, found)
			}
			for _, n := range blocks {
				if section := listing.Section(n); !strings.Contains(listing.Text, section.Text) {
					t.Fatalf("%q is no part of %q", section.Text, listing.Text)
				}
			}
		}
	})
}

func TestChanges(t *testing.T) {
	before := "window\n checkbox [e1] checked @1,1\n checkbox [e2]\n button \"moves\" [e3] @5,5\n button \"made anew\" [e4]\n link " +
		"\"goes\" [e5]\n"
	after := "window\n checkbox [e1] @1,1\n checkbox [e2] checked\n button \"moves\" [e3] @5,90\n button \"made anew\" [e6]\n \"Saved\"\n"
	want := "+ checkbox [e1] @1,1\n+ checkbox [e2] checked\n+ \"Saved\"\n- link \"goes\"\n"
	if got := Changes(before, after); got != want {
		t.Errorf("got\n%s, want\n%s", got, want)
	}
	var long strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&long, "\"line %d\"\n", i)
	}
	if got := Changes("", long.String()); len(got) > maxAdded+100 || !strings.Contains(got, "more lines") {
		t.Errorf("a new page takes %d bytes", len(got))
	}
	if got := Changes(long.String(), ""); got != "- 5000 lines have gone\n" {
		t.Errorf("got %.100q", got)
	}
}

func FuzzCellNames(f *testing.F) {
	for _, name := range []string{"A1", "z9", "AA10", "XFD1048576", "A0", "1A", ""} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if row, column, ok := ParseCell(name); ok && CellName(row, column) != strings.ToUpper(name) {
			t.Errorf("%q came back as %q", name, CellName(row, column))
		}
	})
}
