package realpath

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/deskrig/deskrig/internal/base/fault"
)

func TestPathsLandWhereTheKernelWouldPutThem(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip(`Windows removes ".." before it follows links`)
	}
	top, err := Resolve(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	at := func(name string) string { return top + separator + filepath.FromSlash(name) }
	for _, dir := range []string{"in", "out/deep"} {
		if err := os.MkdirAll(at(dir), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{
		"in/door": "../out/deep", "in/dangling": at("out/later"), "in/chain": "dangling", "in/loop": "loop",
	} {
		if err := os.Symlink(target, at(link)); err != nil {
			t.Skip("cannot make links:", err)
		}
	}
	for path, want := range map[string]string{
		"in/door/new.txt":      "out/deep/new.txt",
		"in/door/../x":         "out/x",
		"in/dangling":          "out/later",
		"in/chain/a/b":         "out/later/a/b",
		"in/missing/../door/x": "out/deep/x",
		"in//./door/":          "out/deep",
	} {
		if got, err := Resolve(at(path)); err != nil || got != at(want) {
			t.Errorf("Resolve(%s) = %s, %v; want %s", path, got, err, at(want))
		}
	}
	for path, want := range map[string]string{"in/door": "in/door", "in/door/": "in/door", "in/door/x": "out/deep/x"} {
		if got, err := Entry(at(path)); err != nil || got != at(want) {
			t.Errorf("Entry(%s) = %s, %v; want %s", path, got, err, at(want))
		}
	}
	for _, path := range []string{at("in/loop"), at("a\x00b"), "relative"} {
		if _, err := Resolve(path); !fault.Is(err, fault.InvalidArgument) {
			t.Errorf("Resolve(%q) gave %v", path, err)
		}
	}
}

func TestWithinComparesWholeNames(t *testing.T) {
	for _, c := range []struct {
		root, path string
		want       bool
	}{{"/in", "/in", true}, {"/in", "/in/x", true}, {"/in", "/in2/x", false}, {"/", "/x", true}, {"/in/x", "/in", false}, {"", "/x", false}} {
		if got := Within(filepath.FromSlash(c.root), filepath.FromSlash(c.path)); got != c.want {
			t.Errorf("Within(%q, %q) = %v", c.root, c.path, got)
		}
	}
}

func TestWindowsIgnoresCaseAndSlashes(t *testing.T) {
	for path, want := range map[string]bool{`d:/lab/a.txt`: true, `\\?\D:\LAB\a`: true, `D:\Lab2\a`: false, `C:\Lab\a`: false} {
		if got := within(windowsKey(`D:\Lab`), windowsKey(path), `\`); got != want {
			t.Errorf("%s inside D:\\Lab = %v", path, got)
		}
	}
}
