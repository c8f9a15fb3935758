package history

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/deskrig/deskrig/internal/base/gitdir"
	"github.com/deskrig/deskrig/internal/base/project"
)

// trackedPaths knows what git tracks in a project's repositories. It reads an index
// only when a path would otherwise be left out.
type trackedPaths struct {
	mu     sync.Mutex
	byRoot map[string]*trackedIn
}

type trackedIn struct {
	index watchedFile

	// hashes has each tracked path and each folder above one, in order.
	hashes []uint64
}

// watchedFile tells whether a file has been written since it was last asked.
type watchedFile struct {
	path    string
	version uint64
}

func (w *watchedFile) changed() bool {
	before := w.version
	w.version = 0
	if info, err := os.Lstat(w.path); err == nil {
		w.version = StateOf(info).Version
	}
	return w.version != before
}

// has reports whether git tracks a path below top, or anything in it.
func (t *trackedPaths) has(top, path string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	root := filepath.Dir(path)
	for len(root) > len(top) && t.byRoot[root] == nil && !project.IsRepository(root) {
		root = filepath.Dir(root)
	}
	if t.byRoot[root] == nil {
		if t.byRoot == nil {
			t.byRoot = map[string]*trackedIn{}
		}
		t.byRoot[root] = readTracked(root)
	}
	_, found := slices.BinarySearch(t.byRoot[root].hashes, xxhash.Sum64String(filepath.ToSlash(path[len(root)+1:])))
	return found
}

func readTracked(root string) *trackedIn {
	repo, isRepository := gitdir.At(root)
	if !isRepository {
		repo.Dir = join(root, ".git") // it may become one
	}
	tracked := &trackedIn{index: watchedFile{path: repo.IndexPath()}}
	tracked.index.changed()
	files, _ := repo.Index() // then nothing counts as tracked
	previous := ""
	for _, file := range files {
		tracked.hashes = append(tracked.hashes, xxhash.Sum64String(file.Path))
		for dir := path.Dir(file.Path); len(dir) > 0 && dir != "." && dir != "/" && !strings.HasPrefix(previous, dir+"/"); dir = path.Dir(dir) {
			tracked.hashes = append(tracked.hashes, xxhash.Sum64String(dir))
		}
		previous = file.Path
	}
	slices.Sort(tracked.hashes)
	return tracked
}

// refresh reads the indexes that have changed, and reports whether other paths are tracked now.
func (t *trackedPaths) refresh() (differs bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for root, known := range t.byRoot {
		if known.index.changed() {
			t.byRoot[root] = readTracked(root)
			differs = differs || !slices.Equal(known.hashes, t.byRoot[root].hashes)
		}
	}
	return differs
}
