package history

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/base/parallel"
)

// maxItems bounds a project's index. Folders that are found past it are left out.
const maxItems = 1_000_000

// survey is one look at a project, or at some of its paths. It brings the index up
// to date, copies new content into the store, and notes what differs. Each folder
// is worked on by one goroutine.
type survey struct {
	coverage
	limits  Limits
	folders parallel.Queue

	// adopts says that what is found is where history begins, and so is no change.
	adopts bool

	// postpones is set if a first pass may leave a file for later.
	postpones func(path string, info fs.FileInfo) bool

	mu      sync.Mutex
	entries []Entry

	// rulesChanged says that an ignore file is among the entries.
	rulesChanged bool
}

func (t *tree) newSurvey() *survey {
	return &survey{coverage: t.newCoverage(), limits: limitsOf(t.settings)}
}

// finish returns what differs, in the order of paths.
func (s *survey) finish() []Entry {
	s.folders.Wait()
	slices.SortStableFunc(s.entries, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
	return s.entries
}

func (s *survey) note(path string, before, after State) {
	if s.adopts {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.entries = append(s.entries, Entry{Path: path, Before: before, After: after})
	s.rulesChanged = s.rulesChanged || strings.HasSuffix(path, "ignore")
}

// all looks at the whole project.
func (s *survey) all() {
	info, err := lstat(s.root)
	if IsAbsent(err) || (err == nil && !info.IsDir()) {
		s.empty(s.top, s.root)
	} else if err == nil {
		s.descend(s.top, s.root, info)
	}
}

// paths looks at each of these, and at all below it.
func (s *survey) paths(paths []string) {
	slices.SortFunc(paths, comparePaths)
	type place struct {
		parent    *folder
		dir, name string
	}
	var places []place
	last := ""
	for _, path := range paths {
		parent, dir, name := s.nearest(path)
		if last == "" || !within(last, path) {
			places = append(places, place{parent, dir, name})
			last = join(dir, name)
		}
	}
	// No place lies in another, so they are looked at side by side.
	found := make([]item, len(places))
	_ = parallel.For(len(places), func(i int) error {
		at := places[i]
		path := join(at.dir, at.name)
		info, err := lstat(path)
		found[i] = s.item(at.parent, path, at.parent.get(at.name), info, err)
		return nil
	})
	s.folders.Wait()
	for i, at := range places {
		at.parent.set(found[i])
	}
}

// comparePaths puts a folder's paths right after it.
func comparePaths(a, b string) int {
	at := sharedPrefix(a, b)
	rank := func(path string) int {
		switch {
		case at == len(path):
			return -2
		case os.IsPathSeparator(path[at]):
			return -1
		}
		return int(path[at])
	}
	return rank(a) - rank(b)
}

// folder leaves the index as it is where a folder cannot be read. Info is nil if its
// names are known to be the same.
func (s *survey) folder(f *folder, dir string, info fs.FileInfo) {
	if s.ctx.Err() != nil {
		return
	}
	s.watcher.add(dir) // first, so that no change falls between the look and the watch
	open, err := openFolder(dir)
	if err != nil {
		return
	}
	defer open.close()
	var listed map[string]bool
	if info != nil && factsOf(info).stamp() != f.changed {
		stamp := factsOf(info).trustedStamp() // before the listing, which a change may follow
		listed, err = f.addNames(dir)
		if err != nil {
			return
		}
		f.changed = stamp
	}
	for i := range f.items {
		it := &f.items[i]
		isGone := listed != nil && !listed[it.name] // where letter case is ignored, its new spelling would answer
		if !isGone && open.isStill(it) {
			if it.inside != nil {
				s.descend(it.inside, join(dir, it.name), nil)
			}
			continue
		}
		path := join(dir, it.name)
		info, err := lstat(path)
		if isGone {
			err = fs.ErrNotExist
		}
		*it = s.item(f, path, *it, info, err)
	}
	f.items = slices.DeleteFunc(f.items, func(it item) bool { return it.state.Kind == Absent })
}

// addNames adds an absent item for each name that the folder has gained, and returns all that it has.
func (f *folder) addNames(dir string) (map[string]bool, error) {
	entries, err := nofollow.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	listed := make(map[string]bool, len(entries))
	var gained []item
	for _, entry := range entries {
		listed[entry.Name] = true
		if _, known := f.find(entry.Name); !known && !isNeverSeen(entry.Name) {
			gained = append(gained, item{name: strings.Clone(entry.Name)})
		}
	}
	if len(gained) > 0 {
		f.items = slices.Concat(f.items, gained)
		slices.SortFunc(f.items, func(a, b item) int { return strings.Compare(a.name, b.name) })
	}
	return listed, nil
}

// isStill reports whether a file or link is as it was seen, without reading it.
func (it *item) isStill(info fs.FileInfo) bool {
	if it.changed == 0 || it.changed != factsOf(info).stamp() {
		return false
	}
	now := StateOf(info)
	return now.Kind == it.state.Kind && now.Version == it.state.Version && now.Mode == it.state.Mode
}

// item returns what stands at a path now, given what Lstat said of it.
func (s *survey) item(parent *folder, path string, old item, info fs.FileInfo, err error) item {
	if (err != nil && !IsAbsent(err)) || s.ctx.Err() != nil {
		return old
	}
	now := item{name: old.name}
	if err == nil && !isNeverSeen(old.name) {
		now.state = StateOf(info)
	}
	passing := isMountPoint(path, old, now.state)
	if now.state.Kind != Folder {
		s.empty(old.inside, path)
	}
	s.cover(parent, path, old, &now)
	switch {
	case now.inside != nil:
		s.descend(now.inside, path, info)
	case now.state.Kind == Absent || now.state.Gap.Omitted():
	case old.isStill(info):
		return old
	default:
		s.read(path, old, &now, info)
	}
	s.count.add(old.state, -1)
	s.count.add(now.state, 1)
	stillOmitted := old.state.Gap.Omitted() && now.state.Gap.Omitted()
	if !old.state.Same(now.state) && !stillOmitted && !passing {
		s.note(path, old.state, now.state)
	}
	return now
}

// cover decides whether a path is looked at. What has been decided for a path holds
// while the same kind of thing stands there, so a new ignore rule hides nothing.
func (s *survey) cover(parent *folder, path string, old item, now *item) {
	switch {
	case now.state.Kind == Absent:
	case now.state.Kind == old.state.Kind && old.state.Gap.Omitted():
		now.state.Gap = old.state.Gap
	case now.state.Kind == old.state.Kind:
		now.inside = old.inside
	default:
		s.admit(parent, path, now)
	}
	isNewFolder := now.inside != nil && old.inside == nil
	if isNewFolder && s.count.items.Load() > maxItems {
		now.inside = nil
		now.state.Gap = TooManyPaths
	}
}

func (s *survey) descend(f *folder, dir string, info fs.FileInfo) {
	s.folders.Add(func() { s.folder(f, dir, info) })
}

// empty notes that all in a folder has gone.
func (s *survey) empty(f *folder, dir string) {
	if f == nil {
		return
	}
	f.walk(dir, func(path string, it *item) {
		s.count.add(it.state, -1)
		s.note(path, it.state, State{})
	})
	f.items = nil
	f.changed = 0
}

// read copies a file's content, within the limits.
func (s *survey) read(path string, old item, now *item, info fs.FileInfo) {
	facts := factsOf(info)
	now.changed = facts.trustedStamp() // before the read, which a write may follow
	if facts.links > 1 {
		s.watcher.poll(path)
	}
	growth := now.state.Size
	if old.state.Held() {
		growth -= old.state.Size
	}
	isCopiedAgain := old.state.Gap == StoreFull && old.state.Version == now.state.Version
	switch {
	case facts.cloud == nofollow.OnlineOnly && old.state.Held() && old.state.Version == now.state.Version:
		now.state.Content = old.state.Content
	case facts.cloud == nofollow.OnlineOnly:
		now.state.Gap = Unreadable // reading would download it
	case now.state.Size > s.limits.File:
		now.state.Gap = TooLarge
	case growth > 0 && s.count.bytes.Load()+growth > s.limits.Project:
		now.state.Gap = ProjectFull
	case s.postpones != nil && s.postpones(path, info):
		now.state.Gap = NotCopiedYet
		now.changed = 0
	case (s.adopts || isCopiedAgain) && !s.history.hasRoomForBulk(now.state.Size):
		now.state.Gap = StoreFull
		now.changed = 0
	default:
		var err error
		now.state, err = s.history.keep(s.ctx, path, now.state, 0)
		if err != nil {
			now.changed = 0 // so that it is tried again
		}
	}
}

// reconsider looks again at what is left out, for when the rules have changed.
func (s *survey) reconsider(f *folder, dir string) {
	for i := range f.items {
		it := &f.items[i]
		if it.inside == nil && !it.state.Gap.Omitted() {
			continue
		}
		path := join(dir, it.name)
		if it.inside != nil {
			s.reconsider(it.inside, path)
			continue
		}
		info, err := lstat(path)
		if err == nil && StateOf(info).Kind == it.state.Kind {
			s.count.add(it.state, -1)
			*it = s.item(f, path, item{name: it.name}, info, nil)
		}
	}
}
