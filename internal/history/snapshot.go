package history

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/deskrig/deskrig/internal/history/blob"
)

// A saved index is this line, the store's name, the project's path, the last change
// that it reflects, its folders, and the CRC-32 of all that. One that cannot be read
// only costs a new first pass.
const (
	indexFormat = "deskrig index 1\n"
	indexSuffix = ".index"
)

// snapshot is a saved index.
type snapshot struct {
	store, root string
	seen        uint64
	top         *folder
}

func (h *History) indexPath(root string) string {
	sum := blob.SumOf([]byte(root))
	return h.Path("projects", hex.EncodeToString(sum[:8])+indexSuffix)
}

// save needs t.mu.
func (t *tree) save() {
	h := t.history
	path := h.indexPath(t.root)
	if !t.complete || len(t.unrecorded) > 0 {
		return
	}
	t.saved = time.Now()
	if !t.unsaved && os.Chtimes(path, t.saved, t.saved) == nil {
		return
	}
	unlock, err := h.journal.lock()
	if err != nil {
		return
	}
	defer unlock()
	data := appendText([]byte(indexFormat), h.journal.name)
	data = appendText(data, t.root)
	data = binary.AppendUvarint(data, t.seen)
	data = appendFolder(data, t.top)
	data = binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
	// It is not synced: a damaged one is noticed.
	err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path+".new", data, 0o600))
	if err == nil {
		err = os.Rename(path+".new", path)
	}
	if err != nil {
		_ = os.Remove(path + ".new")
		h.options.Log.Warn("a project's index cannot be saved", "project", t.root, "error", err)
	}
	t.unsaved = err != nil
}

// The bits of a folder's flags.
const (
	isLookedInto = 1 << iota
	isTrackedOnly
	isIgnored
)

func appendFolder(to []byte, f *folder) []byte {
	if f == nil {
		return append(to, 0)
	}
	flags := byte(isLookedInto)
	if f.trackedOnly {
		flags |= isTrackedOnly
	}
	if f.ignored {
		flags |= isIgnored
	}
	to = binary.AppendUvarint(append(to, flags), uint64(len(f.items)))
	for i := range f.items {
		it := &f.items[i]
		to = appendState(appendText(to, it.name), it.state)
		to = binary.AppendUvarint(to, uint64(it.changed))
		to = appendFolder(to, it.inside)
	}
	return to
}

func (r *reader) folder(depth int) *folder {
	const leastItem, maxDepth = 4, 4096
	flags := r.number()
	if flags&isLookedInto == 0 || depth > maxDepth {
		return nil
	}
	f := &folder{trackedOnly: flags&isTrackedOnly != 0, ignored: flags&isIgnored != 0}
	for range r.upTo(len(r.data) / leastItem) {
		if r.damaged {
			break
		}
		it := item{name: string(r.text())}
		it.state = r.state()
		it.changed = int64(r.number())
		it.inside = r.folder(depth + 1)
		f.items = append(f.items, it)
	}
	f.items = slices.Clone(f.items) // without the room to grow
	return f
}

func readSnapshot(path string) (snapshot, bool) {
	data, _ := os.ReadFile(path)
	end := len(data) - crc32.Size
	if end < len(indexFormat) || !bytes.HasPrefix(data, []byte(indexFormat)) {
		return snapshot{}, false
	}
	r := reader{data: data[len(indexFormat):end]}
	s := snapshot{store: string(r.text())}
	s.root = string(r.text())
	s.seen = r.number()
	s.top = r.folder(0)
	return s, s.top != nil && r.err() == nil && crc32.ChecksumIEEE(data[:end]) == binary.LittleEndian.Uint32(data[end:])
}

// load takes over the saved index, if it belongs to this store.
func (t *tree) load(store string) bool {
	saved, ok := readSnapshot(t.history.indexPath(t.root))
	if !ok || saved.store != store || saved.root != t.root {
		return false
	}
	t.top = saved.top
	t.seen = saved.seen
	t.complete = true
	t.top.walk(t.root, func(_ string, it *item) { t.count.add(it.state, 1) })
	return true
}
