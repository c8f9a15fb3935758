package document

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestViewsAddUpToTheDocument(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lines := make([]string, rapid.IntRange(1, 80).Draw(t, "lines"))
		for i := range lines {
			lines[i] = fmt.Sprintf("This is the line with the number %d.", i)
		}
		height := rapid.IntRange(8, 20).Draw(t, "height")
		var pages Pages
		var view []string
		for top := 0; ; top += rapid.IntRange(2, height-3).Draw(t, "step") {
			top = max(0, min(top, len(lines)-height))
			view = append([]string{"Toolbar"}, lines[top:min(len(lines), top+height)]...)
			last := top+height >= len(lines)
			if !last && rapid.Bool().Draw(t, "cut bottom") {
				view = append(view, fmt.Sprint("Tl.- i- .l", top))
			}
			pages.Add(strings.Join(append(view, "Status bar"), "\n\n"))
			if last {
				break
			}
		}
		if pages.Add(strings.Replace(strings.Join(view, "\n"), "line", "lime", 1) + "\nStatus bar") {
			t.Error("the same view, with a slip, counts as new")
		}
		if want := "Toolbar\n" + strings.Join(lines, "\n") + "\nStatus bar"; pages.Text() != want {
			t.Fatalf("got\n%s", pages.Text())
		}
	})
}

func TestASectionIsMatchedByWholeWords(t *testing.T) {
	const text = "It begins.\nEndnotes\nSection 3\nPart II\nSection 3.2\nPart I\nChapter 4: 5 ways\n"
	for request, rest := range map[string]string{
		"read until the end":        "",
		"read up to section 3.2.":   "Section 3.2",
		"until part I please":       "Part I",
		"stop at Chapter 4. Thanks": "Chapter 4: 5 ways",
	} {
		before, _ := Before(text, SectionIn(request))
		if got, _, _ := strings.Cut(strings.TrimSpace(text[len(before):]), "\n"); got != rest {
			t.Errorf("%q stops at %q", request, got)
		}
	}
}

func FuzzPagesHoldOnlyWhatWasShown(f *testing.F) {
	f.Add("bar\na\nb\nc|bar\nb\nc\nd|d\na\nbar||c", "until d")
	f.Fuzz(func(t *testing.T, views, request string) {
		var pages Pages
		for view := range strings.SplitSeq(views[:min(len(views), 2000)], "|") {
			pages.Add(view)
		}
		text := pages.Text()
		for line := range strings.SplitSeq(text, "\n") {
			if !strings.Contains(views, line) {
				t.Errorf("%q was never shown", line)
			}
		}
		if before, _ := Before(text, SectionIn(request)); !strings.HasPrefix(text, before) || strings.Count(Outline(text), "\n") >= 12 {
			t.Errorf("got %q and the outline %q", before, Outline(text))
		}
	})
}

func TestStopsAtTheNamedSectionNotAtTheContents(t *testing.T) {
	const text = "Chapter 1\nChapter 3\n\nChapter 1\nIt began, as in Chapter 3.\nChapter 30\nLater, more.\nChapter 3: Home\nThe end."
	section := SectionIn("read this until chapter 3, please")
	if got, found := Before(text, section); !found || !strings.HasSuffix(got, "Later, more.") {
		t.Errorf("%q gave %q", section, got)
	}
	if got := SectionIn("读到第三章为止"); got != "第三章" {
		t.Errorf("got %q", got)
	}
	if got := Outline(text); got != "- Chapter 1\n- Chapter 30\n- Chapter 3: Home" {
		t.Errorf("the outline is %q", got)
	}
}
