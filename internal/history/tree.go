package history

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/gitdir"
	"github.com/deskrig/deskrig/internal/base/lock"
	"github.com/deskrig/deskrig/internal/files/search"
)

// An outside change is recorded after a pause. While changes keep coming the pause
// grows, so that a file which is always being written does not fill the store.
const (
	firstPause   = 250 * time.Millisecond
	longestPause = 16 * time.Second

	// saveEvery is how often an index is saved while it changes.
	saveEvery = time.Minute
)

// tree is one project that is being observed.
type tree struct {
	history  *History
	root     string
	home     string
	settings config.History
	exclude  []search.Glob

	// ctx ends when it is no longer observed, and stopped is closed once it is saved.
	ctx     context.Context
	stop    context.CancelFunc
	stopped chan struct{}

	// used is guarded by the history's mu.
	used time.Time

	count   tally
	tracked trackedPaths

	// mu guards all the rest. It is held from the start, until the first pass has ended.
	mu      lock.Mutex
	top     *folder
	watcher *watcher
	head    head

	// seen is the last change of the journal that the index reflects, and generation
	// the store's when the index was last checked against it.
	seen, generation uint64

	// unrecorded are changes that the index has and the journal lacks, as on a full disk.
	unrecorded []Entry

	// inGit has the object of each file that the first pass has not copied yet.
	inGit map[string]string

	// complete says that the index is of the whole project, and so may be saved.
	complete bool

	// since is when the first pass ended.
	since   time.Time
	saved   time.Time
	unsaved bool
}

func newTree(h *History, root string, settings config.History) *tree {
	t := &tree{history: h, root: root, home: h.home(), settings: settings, used: time.Now(), top: &folder{}, stopped: make(chan struct{})}
	t.ctx, t.stop = context.WithCancel(h.life)
	for _, pattern := range settings.Exclude {
		// A name without a slash may be a folder's, as in an ignore file.
		for _, each := range []string{pattern, strings.TrimSuffix(pattern, "/") + "/"} {
			if glob, err := search.ParseGlob(each); err == nil {
				t.exclude = append(t.exclude, glob)
			}
		}
	}
	t.watcher = newWatcher(root, settings.Watch)
	t.mu.TryLock()
	return t
}

// run is the tree's life. Earlier, if set, is the one that it takes the place of.
func (t *tree) run(earlier *tree) {
	defer close(t.stopped)
	defer t.history.forget(t)
	if earlier != nil {
		<-earlier.stopped
	}
	t.firstPass()
	t.since = time.Now()
	t.mu.Unlock()
	t.copyTheRest()
	t.followOutsideChanges()
	<-t.ctx.Done()

	_ = t.mu.Lock(context.Background())
	defer t.mu.Unlock()
	t.save()
	t.watcher.close()
}

func (t *tree) followOutsideChanges() {
	pause := firstPause
	for {
		began := time.Now()
		if !t.watcher.wait(t.ctx) {
			return
		}
		if time.Since(began) > pause {
			pause = firstPause
		}
		select {
		case <-time.After(pause):
		case <-t.ctx.Done():
			return
		}
		if t.history.guests.busy() || t.mu.Lock(t.ctx) != nil {
			continue
		}
		if t.observe() {
			pause = min(2*pause, longestPause)
		}
		if time.Since(t.saved) > saveEvery {
			t.save()
		}
		t.mu.Unlock()
	}
}

// catchUp waits for the tree, and records all that has changed in it. Then, unless
// it is nil, is called before the tree is let go.
func (t *tree) catchUp(then func(*tree)) {
	if t.mu.Lock(t.ctx) != nil {
		return
	}
	defer t.mu.Unlock()
	t.observe()
	if then != nil {
		then(t)
	}
}

// observe records what has changed since the last look, and reports whether anything has.
func (t *tree) observe() bool {
	if t.ctx.Err() != nil {
		return false
	}
	paths, all := t.watcher.drain()
	if t.tracked.refresh() {
		t.reconsider()
	}
	if !all && len(paths) == 0 && len(t.unrecorded) == 0 && t.generation == t.history.generation.Load() {
		return false
	}
	changed := t.look(paths, all)
	if !all && t.watcher.isBehind() {
		changed = t.look(t.watcher.drain()) || changed
	}
	return changed
}

// look surveys some paths, or all, and records what differs.
func (t *tree) look(paths []string, all bool) bool {
	if t.ctx.Err() != nil {
		return false
	}
	lost, err := t.readJournal()
	if err != nil {
		t.history.options.Log.Warn("history cannot be read", "project", t.root, "error", err)
		t.watcher.missed()
		return false
	}
	s := t.newSurvey()
	if all {
		s.all()
	} else {
		s.paths(append(paths, lost...))
	}
	entries := s.finish()
	t.fillFromGit(entries)
	if s.rulesChanged {
		t.reconsider()
	}
	t.unsaved = true
	t.unrecorded = append(t.unrecorded, entries...)
	if err := t.record(); err != nil {
		t.history.options.Log.Warn("changes cannot be recorded yet", "project", t.root, "error", err)
	}
	return len(entries) > 0
}

func (t *tree) reconsider() {
	s := t.newSurvey()
	s.adopts = true
	s.reconsider(t.top, t.root)
	s.finish()
	t.unsaved = true
}

// readJournal brings in what other processes and trees have recorded. It returns
// the files whose content has gone from the store, which must be copied again.
func (t *tree) readJournal() (lost []string, err error) {
	h := t.history
	unlock, err := h.journal.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := t.replay(nil); err != nil {
		return nil, err
	}
	if generation := h.generation.Load(); t.generation != generation {
		t.generation = generation
		t.top.walk(t.root, func(path string, it *item) {
			if it.state.Held() && !h.blobs.Holds(it.state.Content) {
				t.count.bytes.Add(-it.state.Size)
				it.state.Gap = StoreFull
				it.changed = 0
				lost = append(lost, path)
			}
		})
	}
	return lost, nil
}

// replay applies the journal's newer changes to the index, and passes on each entry
// that it applies. It needs the journal's lock.
func (t *tree) replay(each func(*Entry)) error {
	j := t.history.journal
	newer := j.after(t.seen)
	t.seen = j.lastSeq
	if len(newer) == 0 {
		return nil
	}
	_ = t.history.blobs.Refresh() // what it misses is copied again
	overlaps := func(c *Change) bool { return c.mayTouch(t.root) }
	return j.each(slices.All(newer), overlaps, func(c *Change) bool {
		t.apply(c.Entries, each)
		return true
	})
}

// apply puts recorded states into the index. The next look at each path checks them.
func (t *tree) apply(entries []Entry, each func(*Entry)) {
	rules := t.newCoverage()
	t.unsaved = true
	for i := range entries {
		e := &entries[i]
		if e.Skip > 0 || !t.contains(e.Path) || e.omitted() {
			continue
		}
		if each != nil {
			each(e)
		}
		path := t.placeOf(e)
		parent, dir, name := t.nearest(path)
		if len(dir)+1+len(name) == len(path) && !isNeverSeen(name) {
			t.applyAt(rules, parent, name, e)
		}
	}
}

func (t *tree) applyAt(rules coverage, parent *folder, name string, e *Entry) {
	old := parent.get(name)
	now := item{name: name, state: e.After}
	switch {
	case now.state.Kind == Absent:
	case now.state.Kind == old.state.Kind && old.state.Gap.Omitted():
		return
	case now.state.Kind == old.state.Kind:
		now.inside = old.inside
	default:
		rules.admit(parent, e.Path, &now)
		now.state.Gap = max(now.state.Gap, e.After.Gap)
	}
	if now.inside == nil {
		old.inside.walk(e.Path, func(_ string, it *item) { t.count.add(it.state, -1) })
	}
	t.count.add(old.state, -1)
	t.count.add(now.state, 1)
	parent.set(now)
	parent.changed = 0
}

// record puts the unrecorded changes into the journal, each under its cause.
func (t *tree) record() error {
	if len(t.unrecorded) == 0 {
		return nil
	}
	h := t.history
	_ = h.makeRoom(0) // the record is small, and worth more than the limit
	unlock, err := h.journal.lock()
	if err != nil {
		return err
	}
	defer unlock()
	// Another process, or the tree of a project inside this one, may have been quicker.
	recorded := map[string]State{}
	if err := t.replay(func(e *Entry) { recorded[e.Path] = e.After }); err != nil {
		return err
	}
	t.unrecorded = slices.DeleteFunc(t.unrecorded, func(e Entry) bool {
		after, found := recorded[e.Path]
		return found && after.Same(e.After)
	})
	t.unrecorded, err = h.attribute(t, t.unrecorded)
	t.seen = h.journal.lastSeq
	return err
}

// head knows the commit that a project has checked out.
type head struct {
	log    watchedFile
	commit string
}

// of reads HEAD only when git's log of it has changed, or there is none.
func (h *head) of(root string) string {
	if h.log.path != "" && !h.log.changed() && (h.log.version != 0 || h.commit == "") {
		return h.commit
	}
	repo, isRepository := gitdir.At(root)
	h.commit = ""
	if isRepository {
		h.commit = repo.Head()
	}
	h.log.path = filepath.Join(cmp.Or(repo.Dir, join(root, ".git")), "logs", "HEAD")
	h.log.changed()
	return h.commit
}
