package history

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Purged is what a purge removed.
type Purged struct {
	Changes int   `json:"changes"`
	Bytes   int64 `json:"bytes"`

	// CopiedAgain says that the path is still there, and is covered.
	CopiedAgain bool `json:"copied_again,omitempty"`
}

// Purge removes all that history has of a path and of what is below it. A project
// that holds the path starts afresh from the files as they are, and so copies one
// that is still there again.
func (h *History) Purge(ctx context.Context, path string) (Purged, error) {
	if err := h.CatchUp(ctx, path); err != nil {
		return Purged{}, err
	}
	others := h.openTrees(func(t *tree) bool { return !t.overlaps(path) })
	if err := h.await(ctx, catchUpAll(others, (*tree).save, nil), others); err != nil {
		return Purged{}, err
	}
	copiedAgain := false
	for _, t := range h.openTrees(func(t *tree) bool { return t.overlaps(path) }) {
		t.stop()
		if err := h.await(ctx, t.stopped, []*tree{t}); err != nil {
			return Purged{}, err
		}
		if t.contains(path) {
			defer h.open(t.root)
			copiedAgain = copiedAgain || t.holds(path)
		}
	}
	h.sweeps.mu.Lock()
	defer h.sweeps.mu.Unlock()
	for _, file := range h.savedIndexes() {
		index := h.Path("projects", file.Name())
		if saved, _ := readSnapshot(index); within(saved.root, path) || within(path, saved.root) {
			if err := os.Remove(index); err != nil {
				return Purged{}, err
			}
		}
	}
	before := diskUsage(h.Path())
	touched := map[uint64]bool{}
	err := h.sweep(0, func(c *Change) bool {
		if c.blank(path) {
			touched[c.group()] = true
		}
		return !touched[c.group()] || slices.ContainsFunc(c.Entries, func(e Entry) bool { return e.Path != "" })
	})
	older, olderErr := h.older.Purge(func(stepPath string) bool { return within(path, stepPath) || within(stepPath, path) })
	h.Notify()
	freed := max(0, before-diskUsage(h.Path()))
	return Purged{Changes: len(touched) + older, Bytes: freed, CopiedAgain: copiedAgain}, errors.Join(err, olderErr)
}

// holds reports whether the index has a file's content, or looks into a folder.
func (t *tree) holds(path string) bool {
	_ = t.mu.Lock(context.Background())
	defer t.mu.Unlock()
	it, covered := t.lookUp(t.spelled(path))
	return covered && (it.state.Held() || it.inside != nil)
}

// blank empties the entries at or below a path. They keep their places, by which undos name the others.
func (c *Change) blank(path string) (found bool) {
	for i := range c.Entries {
		if e := &c.Entries[i]; e.Path != "" && within(path, e.Path) {
			*e = Entry{}
			found = true
		}
	}
	return found
}

func diskUsage(dir string) (size int64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += info.Size()
		}
		return nil
	})
	return size
}
