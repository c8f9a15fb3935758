package history

import (
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
)

// item is one path of a project, as it was last seen.
type item struct {
	name  string
	state State

	// changed is the stamp of the file's facts when it was read. It is 0 if that
	// cannot be trusted to show the next change, and the file must be read again.
	changed int64

	// inside is set for a folder that is looked into.
	inside *folder
}

// folder is the items in one, by name.
type folder struct {
	items []item

	// changed is as an item's. While it holds, no name has come or gone.
	changed int64

	// trackedOnly marks dependencies or build output among which git tracks some files.
	trackedOnly bool

	// ignored marks a folder that an ignore rule covers, or one above it.
	ignored bool
}

func (f *folder) find(name string) (at int, found bool) {
	return slices.BinarySearchFunc(f.items, name, func(it item, name string) int { return strings.Compare(it.name, name) })
}

// get returns an absent item if there is none.
func (f *folder) get(name string) item {
	if at, found := f.find(name); found {
		return f.items[at]
	}
	return item{name: name}
}

// set removes an item that is absent.
func (f *folder) set(it item) {
	at, found := f.find(it.name)
	switch {
	case found && it.state.Kind == Absent:
		f.items = slices.Delete(f.items, at, at+1)
	case found:
		it.name = f.items[at].name
		f.items[at] = it
	case it.state.Kind != Absent:
		it.name = strings.Clone(it.name) // it may be a part of something much larger
		f.items = slices.Insert(f.items, at, it)
	}
}

// walk visits each item below a folder, and a folder before what is in it.
func (f *folder) walk(dir string, visit func(path string, it *item)) {
	if f == nil {
		return
	}
	for i := range f.items {
		it := &f.items[i]
		path := join(dir, it.name)
		visit(path, it)
		it.inside.walk(path, visit)
	}
}

// join is filepath.Join for a clean folder and a plain name.
func join(dir, name string) string {
	return strings.TrimSuffix(dir, string(filepath.Separator)) + string(filepath.Separator) + name
}

// nearest goes from a project's top towards a path below it. It returns the
// deepest folder that is looked into, its path, and the next name on the way.
func (t *tree) nearest(path string) (parent *folder, dir, name string) {
	parent, dir = t.top, t.root
	rest := path[len(dir)+1:]
	for {
		name, after, deeper := strings.Cut(rest, string(filepath.Separator))
		inside := parent.get(name).inside
		if !deeper || inside == nil {
			return parent, dir, name
		}
		parent, dir, rest = inside, path[:len(dir)+1+len(name)], after
	}
}

// lookUp returns the item at a path below the project's top, if its folder is looked into.
func (t *tree) lookUp(path string) (item, bool) {
	parent, dir, name := t.nearest(path)
	return parent.get(name), len(dir)+1+len(name) == len(path)
}

func (t *tree) contains(path string) bool { return len(path) > len(t.root) && within(t.root, path) }

// tally counts what a project's index holds.
type tally struct{ items, bytes atomic.Int64 }

// add counts an item in, or with the sign -1 out.
func (c *tally) add(s State, sign int64) {
	if s.Kind != Absent {
		c.items.Add(sign)
	}
	if s.Held() {
		c.bytes.Add(sign * s.Size)
	}
}

func (t *tree) overlaps(path string) bool {
	return path != "" && (within(t.root, path) || within(path, t.root))
}
