package history

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/realpath"
)

// spelled returns a path below the project's top as the index has it. On macOS a
// file answers to any letter case and Unicode form, and its real path keeps the caller's.
func (t *tree) spelled(path string) string { return spelledIn(t.top, t.root, path, realpath.Key) }

// placeOf is where the index has an entry's path. A new name stays as it was given.
func (t *tree) placeOf(e *Entry) string {
	if e.Before.Kind == Absent {
		return join(t.spelled(filepath.Dir(e.Path)), filepath.Base(e.Path))
	}
	return t.spelled(e.Path)
}

func spelledIn(top *folder, root, path string, key func(string) string) string {
	if key("a") != key("A") || !strings.HasPrefix(path, root+string(filepath.Separator)) {
		return path
	}
	spelled, parent := root, top
	for name := range strings.SplitSeq(path[len(root)+1:], string(filepath.Separator)) {
		next := item{name: name}
		if parent != nil {
			next = parent.getAnySpelling(name, key)
		}
		spelled, parent = join(spelled, next.name), next.inside
	}
	return spelled
}

func (f *folder) getAnySpelling(name string, key func(string) string) item {
	if at, found := f.find(name); found {
		return f.items[at]
	}
	wanted := key(name)
	if at := slices.IndexFunc(f.items, func(it item) bool { return key(it.name) == wanted }); at >= 0 {
		return f.items[at]
	}
	return item{name: name}
}
