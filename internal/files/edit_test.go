package files

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// applyAll makes the edits in memory.
func applyAll(ctx context.Context, req Edits, raw []byte) (*document, *Edited, error) {
	all := make([]int, len(req.List))
	for i := range all {
		all[i] = i
	}
	doc, err := req.apply(ctx, raw, "f", all)
	if err != nil {
		return nil, nil, err
	}
	result := &Edited{Replaced: doc.replaced}
	result.Diff, result.Omitted = diff(doc.original, doc.text, doc.changed, req.Context, req.Limit)
	return doc, result, nil
}

func TestAnEditChangesOnlyItsSpan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		encoding := rapid.SampledFrom(slices.Sorted(maps.Keys(encodings))).Draw(t, "encoding")
		words := joined(0, 8, append([]string{"a", "$1", `\`}, encodings[encoding]...)...)
		lines := joined(0, 3000, append([]string{"a", "\n", "\r\n"}, encodings[encoding]...)...)
		before, after := encode(t, encoding, lines.Draw(t, "before")), encode(t, encoding, lines.Draw(t, "after"))
		old, fresh := "<"+words.Draw(t, "old")+">", words.Draw(t, "new")
		req := Edits{Encoding: encoding, List: []Edit{{Old: old, New: fresh}}, Limit: 1000}
		doc, _, err := applyAll(t.Context(), req, []byte(before+encode(t, encoding, old)+after))
		must(t, err)
		if want := before + encode(t, encoding, fresh) + after; string(doc.raw) != want {
			t.Fatalf("got %q, want %q", doc.raw, want)
		}
	})
}

func TestAnEditChangesOnlyItsSpanWhateverTheBytesWereTakenFor(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		noise := rapid.Map(rapid.SliceOf(rapid.ByteRange(0x80, 0xFD)), func(b []byte) string { return string(b) + "  \n " })
		before, after := noise.Draw(t, "before"), noise.Draw(t, "after")
		req := Edits{List: []Edit{{Old: "old", New: "the new"}}, Limit: 1000}
		req.Encoding = rapid.SampledFrom([]string{"", "utf-8", "gbk", "shift_jis", "euc-kr", "big5", "euc-jp", "koi8-r"}).Draw(t, "encoding")
		doc, _, err := applyAll(t.Context(), req, []byte(before+"old"+after))
		must(t, err)
		if string(doc.raw) != before+"the new"+after {
			t.Fatalf("got %q", doc.raw)
		}
	})
}

func TestLineEndsAroundAndInsideAnEdit(t *testing.T) {
	for _, c := range []struct{ file, old, fresh, want string }{
		{"\uFEFFred\r\nblue\r\n", "red\nblue", "red\ngreen", "\uFEFFred\r\ngreen\r\n"},
		{"a\r\nb\nc\r\n", "a\nb\nc", "a\nB\nc", "a\r\nB\nc\r\n"},
		{"a\r\nb\nc\r\n", "b", "b\nb2", "a\r\nb\nb2\nc\r\n"},
		{"a\nb\r\nc\n", "b", "b\nb2", "a\nb\r\nb2\r\nc\n"},
		{"a\r\nb\r\n", "a\r\nb", "a\r\nx\r\nb", "a\r\nx\r\nb\r\n"},
		{"a\r\nb\r\n", "a\n", "", "b\r\n"},
		{"a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		{"a\rb\r", "a\nb", "a\nx\nb", "a\rx\rb\r"},
		{"a\nb\n", "a", "a\r\nx", "a\r\nx\nb\n"},
		{"cafe\u0301 noir\n", "café noir", "thé", "thé\n"},
	} {
		req := Edits{List: []Edit{{Old: c.old, New: c.fresh}}, Limit: 1000}
		if doc, _, err := applyAll(t.Context(), req, []byte(c.file)); err != nil || string(doc.raw) != c.want {
			t.Errorf("%q in %q: got %+v, %v", c.old, c.file, doc, err)
		}
	}
}

// patch applies a unified diff strictly: each line must be where it says.
func patch(t failer, before, unified string) string {
	old := slices.Collect(strings.Lines(before))
	lines := slices.Collect(strings.Lines(strings.ReplaceAll(unified, "\n\\ No newline at end of file\n", "\x00\n")))
	var out []string
	at := 0
	for _, line := range lines {
		text := strings.TrimSuffix(line[1:], "\x00\n")
		switch line[0] {
		case '@':
			var starts [2]int
			for i, field := range strings.Fields(line)[1:3] {
				first, count, _ := strings.Cut(field[1:], ",")
				// An empty range names the line before it.
				if starts[i], _ = strconv.Atoi(first); count != "0" {
					starts[i]--
				}
			}
			if out, at = append(out, old[at:starts[0]]...), starts[0]; starts[1] != len(out) {
				t.Fatalf("the hunk %q starts at line %d", line, len(out)+1)
			}
		case '+':
			out = append(out, text)
		default:
			if old[at] != text {
				t.Fatalf("line %d is %q, not %q", at+1, old[at], text)
			}
			if at++; line[0] == ' ' {
				out = append(out, text)
			}
		}
	}
	return strings.Join(append(out, old[at:]...), "")
}

func TestTheDiffTurnsTheOldTextIntoTheNew(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var file strings.Builder
		for i := range rapid.IntRange(1, 60).Draw(t, "lines") {
			fmt.Fprintf(&file, "%d\n", i)
		}
		req, text := Edits{Limit: 1 << 20, Context: rapid.IntRange(0, FullContext).Draw(t, "context")}, file.String()
		for n := rapid.IntRange(1, 5).Draw(t, "edits"); n > 0 && text != ""; n-- {
			start := rapid.IntRange(0, len(text)-1).Draw(t, "start")
			edit := Edit{Old: text[start:min(len(text), start+rapid.IntRange(1, 9).Draw(t, "length"))], New: joined(0, 4, "x", "1", "\n").Draw(t, "new"), All: true}
			req.List, text = append(req.List, edit), strings.ReplaceAll(text, edit.Old, edit.New)
		}
		doc, result, err := applyAll(t.Context(), req, []byte(file.String()))
		must(t, err)
		if patched := patch(t, file.String(), result.Diff); string(doc.raw) != text || patched != text {
			t.Fatalf("want %q, got %q, and by the diff %q\n%s", text, doc.raw, patched, result.Diff)
		}
	})
}

func FuzzEdit(f *testing.F) {
	f.Add([]byte("a\r\nb\rc\n\xff"), "b", "\n", "c", "\r", uint8(40))
	f.Fuzz(func(t *testing.T, raw []byte, old, fresh, old2, fresh2 string, limit uint8) {
		req := Edits{List: []Edit{{Old: old, New: fresh, All: true}, {Old: old2, New: fresh2, All: true}}, Limit: int(limit) + 1}
		if req.Check() != nil || strings.ToValidUTF8(old+" "+fresh+" "+old2+" "+fresh2, "") != old+" "+fresh+" "+old2+" "+fresh2 {
			return
		}
		original := bytes.Clone(raw)
		_, result, err := applyAll(t.Context(), req, raw)
		if !bytes.Equal(raw, original) || err == nil && len(result.Diff) > req.Limit {
			t.Fatal("the old content was changed, or the diff is over its limit")
		}
	})
}

func TestALargeDiffIsCutAndCounted(t *testing.T) {
	for name, file := range map[string]string{"many lines": strings.Repeat("an old line\n", 100_000), "one line": strings.Repeat("an old word ", 100_000)} {
		req := Edits{List: []Edit{{Old: "old", New: "new", All: true}}, Limit: 2000}
		_, result, err := applyAll(t.Context(), req, []byte(file))
		must(t, err)
		if result.Replaced != 100_000 || len(result.Diff) > 2000 || result.Omitted < 99_000 || !strings.Contains(result.Diff, "an old") {
			t.Errorf("%s: %d replaced, %d omitted: %q", name, result.Replaced, result.Omitted, result.Diff)
		}
	}
}

func TestADiffOfVeryManyLinesIsCut(t *testing.T) {
	req := Edits{List: []Edit{{Old: "x\n", New: strings.Repeat("y\n", maxCompared)}}, Limit: 40}
	_, result, err := applyAll(t.Context(), req, []byte("a\nx\n"))
	if must(t, err); !strings.HasPrefix(result.Diff, "@@ -2 +2,200000 @@\n-x\n+y\n") || len(result.Diff) > 40 || result.Omitted != 1 {
		t.Errorf("got %q", result.Diff)
	}
}

func TestEditsFindTheirPlaceAmongAnyLineEnds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file := "\n" + joined(0, 40, "\r\n", "\r\n", "\n", "\r.", "a", "b").Draw(t, "file") + "ab"
		req := Edits{List: []Edit{{Old: "a", New: "AA", All: true}, {Old: "b", New: "B", All: true}}, Limit: 1000}
		doc, _, err := applyAll(t.Context(), req, []byte(file))
		if must(t, err); string(doc.raw) != strings.NewReplacer("a", "AA", "b", "B").Replace(file) {
			t.Fatalf("got %q", doc.raw)
		}
	})
}

func TestNoMatchShowsTheNearestText(t *testing.T) {
	const file = "package x\n\nfunc a() {\n\treturn nil\n}\n\nfunc b() {\n\treturn count\u00a0+ 1\n}\n"
	for old, want := range map[string]string{
		"func b() {\n    return count + 1\n}": `Line 8 is "\treturn count\u00a0+ 1"`,
		"pakage x":                            "line 1:\npackage x",
		"zzzz":                                "Nothing in it is similar",
	} {
		_, _, err := applyAll(t.Context(), Edits{List: []Edit{{Old: old}}}, []byte(file))
		if !fault.Is(err, fault.NoMatch) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", old, err)
		}
	}
}
