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
	for range 20_000 {
		name := []string{"", "one long start, and ", "one long start, and another "}[random.IntN(3)]
		for range 1 + random.IntN(8) {
			name += []string{"a", "b", "\x01", "\xff", "long-"}[random.IntN(5)]
		}
		kind := []fs.FileMode{0, fs.ModeDir, fs.ModeSymlink, fs.ModeIrregular}[len(name)%4]
		entries = append(entries, Entry{Name: name, Type: kind})
	}
	want := slices.Clone(entries)
	slices.SortFunc(want, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	if !slices.Equal(sortedByName(entries), slices.Compact(want)) {
		t.Error("the order differs from that of a plain sort")
	}
}

func TestCloudPlaceholdersAreFiles(t *testing.T) {
	const archive, reparsePoint, directory, pinned, recallOnDataAccess = 0x20, 0x400, 0x10, 0x80000, 0x400000
	for name, c := range map[string]struct {
		kind       fs.FileMode
		attributes uint32
		want       Cloud
	}{
		"a plain file":        {0, archive, NotCloud},
		"kept on this device": {fs.ModeIrregular, archive | reparsePoint | pinned, Downloaded},
		"online only":         {fs.ModeIrregular, archive | reparsePoint | recallOnDataAccess, OnlineOnly},
		"online, disguised":   {0, archive | recallOnDataAccess, OnlineOnly},
		"a synced folder":     {fs.ModeDir | fs.ModeIrregular, directory | reparsePoint | recallOnDataAccess, NotCloud},
		"a junction":          {fs.ModeIrregular, directory | reparsePoint, NotCloud},
		"a link":              {fs.ModeSymlink, archive | reparsePoint, NotCloud},
	} {
		entry := Entry{Type: c.kind, Cloud: CloudOf(c.kind, c.attributes)}
		if entry.Cloud != c.want || entry.IsFile() != (c.want != NotCloud || c.kind == 0) {
			t.Errorf("%s: %+v", name, entry)
		}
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
