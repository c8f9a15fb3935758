package search

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/deskrig/deskrig/internal/base/realpath"
)

// The seed is fixed, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

type failer interface{ Fatalf(string, ...any) }

func scratch(t *testing.T) string {
	dir, err := realpath.Resolve(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func put(t failer, dir, name, content string) {
	path := filepath.Join(dir, name)
	if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(content), 0o644) != nil {
		t.Fatalf("cannot write %s", path)
	}
}

func find(t *testing.T, q Query, pattern string) Result {
	if pattern != "" {
		q.Matcher, _ = NewMatcher(pattern, false, false)
	}
	if q.Limit == 0 {
		q.Limit = 64 << 20
	}
	if q.Base == "" {
		q.Base = q.Root
	}
	q.Guarded = func(string) bool { return false }
	result, err := Run(t.Context(), q)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestRulesAboveTheFolderSearchedApply(t *testing.T) {
	dir := scratch(t)
	for name, content := range map[string]string{
		".git/HEAD": "", ".gitignore": "\uFEFF*.log\r\n/src/gen\r\n", "src/a.log": "", "src/gen/b": "", "src/c": "",
		"src/other/.git/HEAD": "", "src/other/d.log": "",
	} {
		put(t, dir, name, content)
	}
	if got := filepath.ToSlash(find(t, Query{Root: filepath.Join(dir, "src")}, "").Text); got != "c\nother/d.log\n" {
		t.Errorf("got %q", got)
	}
	if got := find(t, Query{Root: filepath.Join(dir, "src", "gen")}, "").Text; got != "b\n" {
		t.Errorf("in an ignored folder that was asked for, got %q", got)
	}
}

func TestNumbersAndContextHoldAcrossChunks(t *testing.T) {
	dir := scratch(t)
	rapid.Check(t, func(r *rapid.T) {
		// A few of these lines fill a chunk, and some are longer than one.
		lines := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string {
			return rapid.SampledFrom([]string{"hit", "x", "x", ""}).Draw(t, "word") + strings.Repeat(" ", rapid.SampledFrom([]int{0, 0, 0, chunkSize / 3, chunkSize + 9}).Draw(t, "width"))
		}), 1, 25).Draw(r, "lines")
		context := rapid.IntRange(0, 3).Draw(r, "context")
		put(r, dir, "f", strings.Join(lines, rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(r, "end"))+"\n")
		isHit := func(line string) bool { return strings.HasPrefix(line, "hit") }
		var want strings.Builder
		last, hits := -1, 0
		for i, line := range lines {
			if !slices.ContainsFunc(lines[max(0, i-context):min(len(lines), i+context+1)], isHit) {
				continue
			}
			if context > 0 && last >= 0 && i > last+1 {
				want.WriteString("--\n")
			}
			mark := "-"
			if last = i; isHit(line) {
				mark, hits = ":", hits+1
			}
			fmt.Fprintf(&want, "f%s%d%s%s\n", mark, i+1, mark, strings.TrimSpace(line))
		}
		pattern := rapid.SampledFrom([]string{"hit", `^[g-i]\w`}).Draw(r, "pattern")
		got := find(t, Query{Root: dir, Context: context}, pattern)
		if text := strings.NewReplacer(" ", "", "…", "").Replace(got.Text); text != want.String() || got.Matches != hits {
			r.Fatalf("got %d:\n%s\nwant %d:\n%s", got.Matches, text, hits, &want)
		}
		if cut := find(t, Query{Root: dir, Context: context, Limit: 20}, pattern); cut.Matches != hits || !strings.HasPrefix(got.Text, cut.Text) {
			r.Fatalf("under a limit: %+v", cut)
		}
	})
}

func TestALineTooLongToHoldCountsOnce(t *testing.T) {
	dir := scratch(t)
	put(t, dir, "f", "first\n"+strings.Repeat("hit"+strings.Repeat(".", 1<<20), 40)+"\nhit again\n")
	if got := find(t, Query{Root: dir}, "hit"); got.Matches != 2 || !strings.HasPrefix(got.Text, "f:2:hit.") || !strings.HasSuffix(got.Text, "…\nf:3:hit again\n") {
		t.Errorf("got %+v", got)
	}
}

func TestACutResultIsTheStartOfTheWhole(t *testing.T) {
	dir := scratch(t)
	for i := range 600 {
		put(t, dir, fmt.Sprintf("d%d/%d/f%d", i%3, i%7, i), "hit\nhit\n")
	}
	whole := find(t, Query{Root: dir}, "hit")
	for _, limit := range []int{1, 100, 5000} {
		cut := find(t, Query{Root: dir, Limit: limit}, "hit")
		if cut.Matches != 1200 || cut.Files != 600 || cut.Shown != strings.Count(cut.Text, "\n") || len(cut.Text) > limit || len(cut.Text) < limit-20 || !strings.HasPrefix(whole.Text, cut.Text) {
			t.Errorf("with a limit of %d: %+v", limit, cut)
		}
	}
}

func TestGlobs(t *testing.T) {
	paths := []string{"a.c", "a.h", "src/b.c", "src/x/c.c", "lib/src/d.h"}
	for pattern, want := range map[string]string{
		"*.c": "a.c src/b.c src/x/c.c", "!*.c": "a.h lib/src/d.h", "./*.{c,h}": "a.c a.h", "src/*.c": "src/b.c",
		"src/**/*.c": "src/b.c src/x/c.c", "**/a.h": "a.h", "src/": "src/b.c src/x/c.c lib/src/d.h",
		"{src,lib}/**": "src/b.c src/x/c.c lib/src/d.h",
	} {
		wantSelected(t, pattern, paths, want)
	}
}

func wantSelected(t *testing.T, pattern string, paths []string, want string) {
	t.Helper()
	glob, err := ParseGlob(pattern)
	got := slices.DeleteFunc(slices.Clone(paths), func(p string) bool { return !glob.Selects(p) })
	if err != nil || strings.Join(got, " ") != want {
		t.Errorf("%s selects %q, %v", pattern, got, err)
	}
}

func TestAGlobMatchesNamesAsTheyAreTyped(t *testing.T) {
	paths := []string{
		"app/[slug]/a.tsx", "app/[slug]/[id]/b.jsx", "app/[[...all]]/c.tsx", "app/(shop)/[user-id].ts", "{{name}}/{id}.py",
		"re\u0301sume\u0301.md", "9.41\u202fAM.png",
	}
	for pattern, want := range map[string]string{
		"app/[slug]/*.tsx": paths[0], `app/\[slug\]/*`: paths[0], "app/[[]slug]/*": paths[0],
		"app/[slug]/[id]/*.[jt]sx": paths[1], "[id]/": paths[1], "**/[slug]/**/*.{jsx,js}": paths[1],
		"app/[[...all]]/*": paths[2], "[user-id].ts": paths[3], "app/(shop)/*": paths[3], "{{name}}/{id}.py": paths[4],
		"résumé*": paths[5], "* AM.png": paths[6], "!app/[slug]/**": strings.Join(paths[2:], " "),
	} {
		wantSelected(t, pattern, paths, want)
	}
}
