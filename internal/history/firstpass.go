package history

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/shirou/gopsutil/v4/disk"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/gitdir"
)

// manyFiles is where calls no longer wait for the copy of what git could give back.
// Copying fewer takes about a second.
const manyFiles = 20_000

// firstPass starts from the saved index if there is one, and records what has
// changed since. Otherwise it copies the project, which is where its history begins.
func (t *tree) firstPass() {
	h := t.history
	unlock, err := h.journal.lock()
	if err != nil {
		h.options.Log.Warn("history cannot be opened", "project", t.root, "error", err)
		t.stop()
		return
	}
	name, last := h.journal.name, h.journal.lastSeq
	unlock()
	t.head.of(t.root)
	if t.load(name) {
		t.dropExcluded(t.top, t.root)
		t.look(nil, true)
		t.reconsider()
	} else {
		t.seen = last
		t.generation = h.generation.Load()
		t.adopt()
	}
}

func (t *tree) adopt() {
	s := t.newSurvey()
	s.adopts = true
	s.postpones = t.postponer()
	// History must not be what fills the disk.
	if disk, err := disk.Usage(string(t.history.options.Home)); err == nil {
		s.limits.Project = min(s.limits.Project, int64(disk.Free/2))
	}
	s.all()
	s.finish()
	// Half an index would have the other half taken for new files.
	t.complete = t.ctx.Err() == nil
	t.unsaved = true
}

// postponer returns the test for files that git has as they are, or nil in a
// project that is quick to copy.
func (t *tree) postponer() func(string, fs.FileInfo) bool {
	repo, isRepository := gitdir.At(t.root)
	if !isRepository {
		return nil
	}
	files, _ := repo.Index()
	if len(files) < manyFiles {
		return nil
	}
	var mu sync.Mutex
	t.inGit = map[string]string{}
	return func(path string, info fs.FileInfo) bool {
		relative := filepath.ToSlash(path[len(t.root)+1:])
		at, found := slices.BinarySearchFunc(files, relative, func(f gitdir.Tracked, path string) int { return strings.Compare(f.Path, path) })
		if !found || !files[at].Matches(info) || !info.Mode().IsRegular() {
			return false
		}
		mu.Lock()
		defer mu.Unlock()
		t.inGit[path] = files[at].Object
		return true
	}
}

// copyTheRest copies the postponed files, letting calls in between.
func (t *tree) copyTheRest() {
	const atOnce = 256
	// Only this goroutine changes inGit.
	for paths := range slices.Chunk(slices.Sorted(maps.Keys(t.inGit)), atOnce) {
		if t.mu.Lock(t.ctx) != nil {
			return
		}
		if t.history.hasRoomForBulk(0) {
			t.look(paths, false)
		}
		t.mu.Unlock()
	}
	if t.mu.Lock(t.ctx) == nil {
		defer t.mu.Unlock()
		t.inGit = nil
		t.save()
	}
}

// fillFromGit gets the old content of files that changed before their copy was made.
func (t *tree) fillFromGit(entries []Entry) {
	var lacking []*State
	var objects []string
	for i := range entries {
		if object := t.inGit[entries[i].Path]; object != "" && entries[i].Before.Gap == NotCopiedYet {
			lacking = append(lacking, &entries[i].Before)
			objects = append(objects, object)
		}
	}
	if len(objects) == 0 {
		return
	}
	repo, _ := gitdir.At(t.root)
	_ = repo.ReadObjects(t.ctx, objects, func(i int, data []byte) { // the others keep their gap
		// Git may have changed the line ends. Any other filter shows in the size.
		if int64(len(data)) != lacking[i].Size {
			data = bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
		}
		if int64(len(data)) != lacking[i].Size {
			return
		}
		if content, err := t.history.put(data); err == nil {
			lacking[i].Content = content
			lacking[i].Gap = NoGap
		}
	})
}

// dropExcluded lets go of what the settings have come to exclude.
func (t *tree) dropExcluded(f *folder, dir string) {
	for i := range f.items {
		it := &f.items[i]
		path := join(dir, it.name)
		if t.excludes(path, it.state.Kind == Folder) {
			it.inside.walk(path, func(_ string, below *item) { t.count.add(below.state, -1) })
			t.count.add(it.state, -1)
			*it = item{name: it.name, state: State{Kind: it.state.Kind, Gap: Excluded}}
			t.count.add(it.state, 1)
		} else if it.inside != nil {
			t.dropExcluded(it.inside, path)
		}
	}
}

// await returns when done is closed, and tells of a first pass that takes long.
func (h *History) await(ctx context.Context, done <-chan struct{}, trees []*tree) error {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-done:
			return nil
		case <-ctx.Done():
			return fault.New(fault.Busy, "%s, so nothing was done yet. It goes on; call again.", describePass(trees))
		case <-ticker.C:
			h.options.Progress(ctx, describePass(trees))
		}
	}
}

func describePass(trees []*tree) string {
	var items, size int64
	for _, t := range trees {
		items += t.count.items.Load()
		size += t.count.bytes.Load()
	}
	return fmt.Sprintf("History is reading the project: %s and %d MB so far", english.Plural(int(items), "file", ""), size>>20)
}
