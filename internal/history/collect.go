package history

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deskrig/deskrig/internal/history/blob"
)

// The store's limit is shared out in eighths. A sweep leaves five in use, so that
// the next is far off. The projects as they are now may take six, and the latest
// changes always get one.
const (
	afterSweep, forProjects, forChanges = 5, 6, 1

	maxChanges = 200_000

	// retryAfter keeps a store that a sweep could not shrink from being swept for every file.
	retryAfter = 10 * time.Second

	sweepEvery = 24 * time.Hour
	sweptFile  = "swept"
)

// sweeps lets one goroutine sweep at a time.
type sweeps struct {
	mu     sync.Mutex
	failed time.Time

	// checked is when this process last asked whether anything has grown too old.
	checked atomic.Int64

	// indexBytes is the size of the saved indexes, as of the last sweep or check.
	indexBytes atomic.Int64
}

func (h *History) size() int64 {
	return h.blobs.Size() + h.journal.size.Load() + h.sweeps.indexBytes.Load()
}

func (h *History) hasRoomForBulk(size int64) bool {
	return h.size()+size <= h.Limits().Store/8*forProjects
}

// makeRoom drops the oldest changes if so many more bytes would not fit. It must
// not be called under the journal's lock.
func (h *History) makeRoom(size int64) error {
	now := time.Now().Unix()
	if last := h.sweeps.checked.Load(); now-last > int64(time.Hour.Seconds()) && h.sweeps.checked.CompareAndSwap(last, now) {
		h.background(h.sweepIfDue)
	}
	limit := h.Limits().Store
	fits := func() bool { return h.size()+size <= limit-limit/16 && h.journal.count.Load() <= maxChanges }
	if fits() {
		return nil
	}
	h.sweeps.mu.Lock()
	defer h.sweeps.mu.Unlock()
	if !fits() && size < limit/2 && time.Since(h.sweeps.failed) > retryAfter {
		if err := h.sweep(size, nil); err != nil {
			h.options.Log.Warn("history cannot be swept", "error", err)
		}
		if !fits() {
			h.sweeps.failed = time.Now()
		}
	}
	if !fits() {
		return errStoreFull
	}
	return nil
}

// sweepIfDue drops what has grown too old, once a day.
func (h *History) sweepIfDue() {
	h.sweeps.mu.Lock()
	defer h.sweeps.mu.Unlock()
	var indexBytes int64
	for _, file := range h.savedIndexes() {
		indexBytes += file.Size()
	}
	h.sweeps.indexBytes.Store(indexBytes)
	last, err := os.Stat(h.Path(sweptFile))
	if err == nil && time.Since(last.ModTime()).Abs() < sweepEvery {
		return
	}
	h.older.Prune(h.Limits().Age)
	if os.WriteFile(h.Path(sweptFile), nil, 0o600) != nil || err != nil { // a new store has nothing old
		return
	}
	if err := h.sweep(0, nil); err != nil {
		h.options.Log.Warn("history cannot be swept", "error", err)
	}
}

// savedIndexes lists them, the one that was used last first.
func (h *History) savedIndexes() (files []fs.FileInfo) {
	entries, _ := os.ReadDir(h.Path("projects"))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return files
}

// marks is what a sweep has decided of each blob.
type marks struct {
	blobs    *blob.Store
	verdicts map[blob.Sum]blob.Verdict

	// used is the bytes of all that stays.
	used int64
}

// mark never turns a Keep into a Drop.
func (m *marks) mark(s State, verdict blob.Verdict) {
	if !s.Held() || m.verdicts[s.Sum] == blob.Keep {
		return
	}
	chunks, _ := m.blobs.Chunks(s.Content) // without their list they are of no use
	for _, sum := range append(chunks, s.Sum) {
		if m.verdicts[sum] == blob.Keep {
			continue
		}
		m.verdicts[sum] = verdict
		if verdict == blob.Keep {
			m.used += m.blobs.Stored(sum)
		}
	}
}

func (m *marks) markChange(c *Change, verdict blob.Verdict) {
	for i := range c.Entries {
		m.mark(c.Entries[i].Before, verdict)
		m.mark(c.Entries[i].After, verdict)
	}
}

// sweep frees the space of all that is not kept, and makes room for so many bytes.
// With purge, which may edit each change, it leaves no byte that is not needed.
// It needs the sweeps' lock.
func (h *History) sweep(room int64, purge func(*Change) (stays bool)) error {
	unlock, err := h.journal.lock()
	if err != nil {
		return err
	}
	defer unlock()
	if err := h.blobs.Refresh(); err != nil {
		return err
	}
	m := &marks{blobs: h.blobs, verdicts: map[blob.Sum]blob.Verdict{}}
	h.markProjects(m)
	stays := func(c *Change) bool { return purge == nil || purge(c) }
	kept, err := h.markChanges(m, room, stays)
	if err != nil {
		return err
	}
	// The journal goes first, so that a crash leaves no record of content that has gone.
	if err := h.journal.rewrite(kept, stays); err != nil {
		return err
	}
	err = h.blobs.Sweep(func(sum blob.Sum) blob.Verdict { return m.verdicts[sum] }, purge != nil)
	h.generation.Add(1)
	// An index may have named content that only a dropped change kept. Once it is saved, it keeps that itself.
	trees := h.openTrees(func(*tree) bool { return true })
	h.background(func() { <-catchUpAll(trees, (*tree).save, nil) })
	return err
}

// markProjects keeps the content of the projects that were used last, and forgets the others.
func (h *History) markProjects(m *marks) {
	limits := h.Limits()
	var indexBytes int64
	for _, file := range h.savedIndexes() {
		path := h.Path("projects", file.Name())
		saved, readable := readSnapshot(path)
		isOpen := len(h.openTrees(func(t *tree) bool { return t.root == saved.root })) > 0
		isWanted := isOpen || (time.Since(file.ModTime()) < limits.Age && m.used < limits.Store/2)
		if !readable || !isWanted || !strings.HasSuffix(path, indexSuffix) {
			_ = os.Remove(path)
			continue
		}
		indexBytes += file.Size()
		m.used += file.Size()
		saved.top.walk(saved.root, func(_ string, it *item) {
			if m.used < limits.Store/8*forProjects {
				m.mark(it.state, blob.Keep)
			}
		})
	}
	h.sweeps.indexBytes.Store(indexBytes)
}

// markChanges returns the newest records that fit.
func (h *History) markChanges(m *marks, room int64, stays func(*Change) bool) ([]record, error) {
	limits := h.Limits()
	eighth := limits.Store / 8
	budget := max(afterSweep*eighth-room, m.used+forChanges*eighth)
	records := h.journal.records
	first := len(records)
	expired := countExpired(records, limits.Age)
	verdict := blob.Keep
	for i, at := range slices.Backward(records) {
		c, err := h.journal.read(at, always)
		if err != nil {
			return nil, err
		}
		if c == nil || c.status == failed || !stays(c) {
			continue
		}
		// The latest change may take more than its share.
		cost := m.costOf(c) + int64(at.size)
		isLatest := first == len(records) && m.used+cost+room <= 7*eighth
		if i < expired || len(records)-i > maxChanges*3/4 || (m.used+cost > budget && !isLatest) {
			verdict = blob.Drop
		}
		m.markChange(c, verdict)
		if verdict == blob.Keep {
			m.used += int64(at.size)
			first = i
		}
	}
	return records[first:], nil
}

// countExpired counts from the start, so that one time from a wrong clock takes no younger change along.
func countExpired(records []record, age time.Duration) int {
	oldest := time.Now().Add(-age).UnixNano()
	for i, at := range records {
		if at.time >= oldest {
			return i
		}
	}
	return len(records)
}

// costOf is how many more bytes would stay with a change.
func (m *marks) costOf(c *Change) int64 {
	trial := marks{blobs: m.blobs, verdicts: map[blob.Sum]blob.Verdict{}}
	trial.markChange(c, blob.Keep)
	for sum := range trial.verdicts {
		if m.verdicts[sum] == blob.Keep {
			trial.used -= m.blobs.Stored(sum)
		}
	}
	return trial.used
}
