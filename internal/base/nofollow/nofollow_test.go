package nofollow

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/internal/base/realpath"
)

func TestNamesSortByTheirBytes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var entries []Entry
	for range 5000 {
		name := ""
		for range 1 + random.IntN(8) {
			name += []string{"a", "b", "\x01", "\xff", "long-"}[random.IntN(5)]
		}
		kind := []fs.FileMode{0, fs.ModeDir, fs.ModeSymlink, fs.ModeIrregular}[len(name)%4]
		entries = append(entries, Entry{name, kind})
	}
	want := slices.Clone(entries)
	slices.SortFunc(want, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	sortByName(entries, 0)
	if !slices.Equal(entries, want) {
		t.Error("the order differs from that of a plain sort")
	}
}

func TestALargeFolderIsListedWhole(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	dir, _ := realpath.Resolve(t.TempDir())
	var want []Entry
	for _, size := range []int{300, 2100, 4500} {
		for len(want) < size {
			want = append(want, Entry{Name: fmt.Sprintf("file-%04d.txt", len(want))})
			if err := os.WriteFile(filepath.Join(dir, want[len(want)-1].Name), nil, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := ReadDir(dir); err != nil || !slices.Equal(got, want) {
			t.Errorf("of %d entries, got %d, %v", size, len(got), err)
		}
	}
}
