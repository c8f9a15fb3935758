package history

import (
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// Recorder is the right to change some paths and to report that exactly. Until
// Close, nothing in their projects is observed.
type Recorder struct {
	history *History
	trees   []*tree
	leave   func()

	// generation is the store's when content began to be kept.
	generation uint64

	// room is how many more bytes may be copied into the store.
	room atomic.Int64
}

// Record waits for the projects at, above or below some paths. Project is the
// author's, which is observed from now on.
func (h *History) Record(ctx context.Context, project string, paths ...string) (*Recorder, error) {
	h.open(project)
	r := &Recorder{history: h, leave: func() {}}
	r.room.Store(h.Limits().Change)
	for _, t := range h.openTrees(func(t *tree) bool { return slices.ContainsFunc(paths, t.overlaps) }) {
		if t.mu.Lock(ctx) != nil {
			r.Close()
			return nil, fault.New(fault.Busy, "%s, so nothing was done yet. It goes on; call again.", describePass([]*tree{t}))
		}
		r.trees = append(r.trees, t)
	}
	// Content is shared with what is in the store already, so that has to be known.
	if !h.journal.isCurrent() {
		unlock, err := h.journal.lock()
		if err != nil {
			r.Close()
			return nil, errUnavailable(err)
		}
		unlock()
	}
	r.generation = h.generation.Load()
	if h.options.Guest {
		r.leave = h.guests.enter()
	}
	return r, nil
}

// Close lets the projects be observed again.
func (r *Recorder) Close() {
	r.leave()
	for _, t := range r.trees {
		t.mu.Unlock()
	}
	r.trees = nil
}

// indexed returns a file's state if an index has its content.
func (r *Recorder) indexed(path string, info fs.FileInfo) (State, bool) {
	for _, t := range r.trees {
		if !t.contains(path) {
			continue
		}
		it, covered := t.lookUp(path)
		if covered && it.state.Held() && it.isStill(withTimeOfChange(path, info)) && r.history.blobs.Has(it.state.Sum) {
			return it.state, true
		}
	}
	return State{}, false
}

// observer returns a project whose index follows a file's content, or nil.
func (r *Recorder) observer(path string) *tree {
	for _, t := range r.trees {
		if !t.contains(path) {
			continue
		}
		if it, covered := t.lookUp(path); covered && it.state.Held() {
			return t
		}
	}
	return nil
}

// Describe returns the state of what stands at a path, with its content only if
// history has that already.
func (r *Recorder) Describe(path string, info fs.FileInfo) State {
	if s, ok := r.indexed(path, info); ok {
		return s
	}
	s := StateOf(info)
	if s.Held() {
		s.Gap = TooLarge
	}
	return s
}

// Keep returns the state of what stands at a path, and stores its content from an
// offset on. Past the limit for one change it fails with TOO_LARGE.
func (r *Recorder) Keep(ctx context.Context, path string, info fs.FileInfo, from int64) (State, error) {
	s := r.Describe(path, info)
	if s.Gap == NoGap && (from == 0 || s.Kind != File) {
		return s, nil
	}
	if r.room.Add(from-s.Size) < 0 {
		r.room.Add(s.Size - from)
		return s, fault.New(fault.TooLarge, "%s is too large to keep for undo, so it was left alone. Call again.", path)
	}
	s, err := r.history.keep(ctx, path, s, from)
	if s.Gap == StoreFull && ctx.Err() == nil {
		err = errUnavailable(err)
	}
	return s, err
}

// KeepRead is Keep for a file whose content has been read.
func (r *Recorder) KeepRead(path string, info fs.FileInfo, data []byte) (State, error) {
	s := r.Describe(path, info)
	if s.Held() {
		return s, nil
	}
	kept, err := r.KeepNew(s, data)
	kept.Version = s.Version
	return kept, err
}

// KeepNew returns the state of a file like s that is about to get this content.
func (r *Recorder) KeepNew(s State, data []byte) (State, error) {
	content, err := r.history.put(data)
	if err != nil {
		return s, errUnavailable(err)
	}
	s.Content = content
	s.Gap = NoGap
	s.Version = 0
	return s, nil
}

// maxKeptForAppend is the size up to which a file is copied only because text is added to it.
const maxKeptForAppend = 1 << 20

// KeepAppend returns the entry for adding to a file's end.
func (r *Recorder) KeepAppend(ctx context.Context, path string, info fs.FileInfo, more []byte) (e Entry, err error) {
	e = Entry{Path: path, Before: StateOf(info)}
	observer := r.observer(path)
	if observer == nil && info.Size() > maxKeptForAppend {
		e.Skip = info.Size()
		e.Before, err = r.KeepRead("", info, nil)
		if err == nil {
			e.After, err = r.KeepNew(e.Before, more)
		}
		return e, err
	}
	// An append loses nothing, so a row of them need not read the file each time, however
	// fresh it is. If the index is wrong, the next look records the difference.
	if last := observer.heldAt(path); last.Held() && last.Version == e.Before.Version && r.history.blobs.Has(last.Sum) {
		e.Before.Content = last.Content
	} else if e.Before, err = r.Keep(ctx, path, info, 0); err != nil {
		return e, err
	}
	e.After = e.Before
	e.After.Version = 0
	err = r.history.makeRoom(int64(len(more)))
	if err == nil {
		e.After.Content, err = r.history.blobs.PutAppended(e.Before.Content, more)
	}
	if err != nil {
		return e, errUnavailable(err)
	}
	return e, nil
}

// heldAt is Absent for a nil tree.
func (t *tree) heldAt(path string) State {
	if t == nil {
		return State{}
	}
	it, _ := t.lookUp(path)
	return it.state
}

// Begin records a change that is about to be made, and returns its id. The record
// then outlives this process; if durable is set, also a power cut.
func (r *Recorder) Begin(c *Change, durable bool) (id string, err error) {
	h := r.history
	for _, t := range r.trees {
		t.recordEarlierChanges(c.Entries)
		c.Head = t.head.of(t.root)
	}
	unlock, err := h.journal.lock()
	if err != nil {
		return "", errUnavailable(err)
	}
	defer unlock()
	if h.generation.Load() != r.generation && slices.ContainsFunc(c.Entries, h.lacksContent) {
		return "", fault.New(fault.Busy, "Nothing was changed, since history was cleared just now. Call again.")
	}
	for _, t := range r.trees {
		err = cmp.Or(err, t.replay(nil))
	}
	c.status = begun
	if durable {
		err = cmp.Or(err, h.blobs.Sync())
	}
	if err == nil {
		err = h.journal.append(c)
	}
	if err == nil && durable {
		err = h.journal.file.Sync()
	}
	if err != nil {
		return "", errUnavailable(err)
	}
	for _, t := range r.trees {
		t.seen = c.seq
	}
	return h.id(c.seq), nil
}

func (h *History) lacksContent(e Entry) bool {
	lacks := func(s State) bool { return s.Held() && !h.blobs.Holds(s.Content) }
	return lacks(e.Before) || lacks(e.After)
}

// BeforeMaking must come before missing folders are made for a change, the outermost first.
func (r *Recorder) BeforeMaking(folders []string) {
	for _, t := range r.trees {
		if len(folders) > 0 {
			t.recordEarlierChanges([]Entry{{Path: folders[0]}})
		}
	}
}

// recordEarlierChanges records what has happened unseen to paths that are about to change.
func (t *tree) recordEarlierChanges(entries []Entry) {
	var unseen []string
	newFolders := map[string]bool{}
	for i := range entries {
		e := &entries[i]
		if e.Before.Kind != Folder && e.After.Kind == Folder {
			newFolders[e.Path] = true
		}
		if e.Skip > 0 || !t.contains(e.Path) || newFolders[filepath.Dir(e.Path)] {
			continue
		}
		it, covered := t.lookUp(e.Path)
		// A folder that goes may have lost files that only the index knows of.
		folderGoes := e.Before.Kind == Folder && e.After.Kind != Folder
		if !it.state.Gap.Omitted() && (!covered || folderGoes || !it.state.Same(e.Before)) {
			unseen = append(unseen, e.Path)
		}
	}
	if len(unseen) > 0 {
		t.look(unseen, false)
	}
}

// Done records that a change was made. One that stays begun can be undone just as well.
func (r *Recorder) Done(c *Change) {
	r.mark(c, done)
	for _, t := range r.trees {
		t.apply(c.Entries, nil)
	}
}

// Failed records that none of a change was made.
func (r *Recorder) Failed(c *Change) { r.mark(c, failed) }

// Correct records that a change was made, but with other entries than it began with.
// It returns the new id, which is empty if there are none.
func (r *Recorder) Correct(c *Change, entries []Entry) (id string) {
	h := r.history
	unlock, err := h.journal.lock()
	if err != nil {
		return h.id(c.seq)
	}
	defer unlock()
	first := c.seq
	c.Entries = entries
	c.status = done
	for _, t := range r.trees {
		_ = t.replay(nil) // at worst, a change is observed a second time
		t.apply(entries, nil)
	}
	if len(entries) > 0 {
		if h.journal.append(c) != nil {
			return h.id(first)
		}
		id = h.id(c.seq)
	}
	for _, t := range r.trees {
		t.seen = h.journal.lastSeq
	}
	_ = h.journal.mark(first, failed)
	h.Notify()
	return id
}

func (r *Recorder) mark(c *Change, to status) {
	c.status = to
	if unlock, err := r.history.journal.lock(); err == nil {
		_ = r.history.journal.mark(c.seq, to)
		unlock()
	}
	r.history.Notify()
}

// Paths returns the files and links that a change has changed or, without any, the folders.
func (c *Change) Paths() []string { return changedPaths(c.Entries) }
