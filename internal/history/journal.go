package history

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/lock"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/base/store"
)

// The journal is one file that every process appends to, under a lock. It starts
// with a line of its format, the store's name and the last number given out
// before. Each record has a header: its status, which is the only byte ever
// rewritten; whether it is an undo; its number; its time; and the size and CRC-32
// of the change that follows.
const (
	journalFormat = "deskrig history 1"
	firstLineSize = len(journalFormat + " name 0123456789abcdef\n")

	isUndoAt, seqAt, timeAt, sizeAt, sumAt, headerSize = 1, 2, 10, 18, 22, 26
)

// record is where a change stands in the journal.
type record struct {
	seq    uint64
	time   int64
	offset int64
	size   uint32
}

// undoing is an undo's claim on some entries of a change.
type undoing struct {
	reference
	by uint64
}

// journal's methods need its lock, but for lock itself.
type journal struct {
	path string

	// replaced is called when another file has taken the journal's place: content may have gone.
	replaced func() error

	// size, count and latest may be read without the lock.
	size, count atomic.Int64
	latest      atomic.Uint64

	mu      sync.Mutex
	turn    *lock.File
	file    *os.File
	info    fs.FileInfo
	end     int64
	name    string
	lastSeq uint64
	records []record

	// undos has, for each change, the undos that name it.
	undos map[uint64][]undoing
}

// lock also reads what other processes have added.
func (j *journal) lock() (unlock func(), err error) {
	j.mu.Lock()
	if err := j.turn.Lock(); err != nil {
		j.mu.Unlock()
		return nil, err
	}
	unlock = func() {
		j.turn.Unlock()
		j.mu.Unlock()
	}
	info, err := os.Stat(j.path)
	if err == nil && j.file != nil && os.SameFile(info, j.info) && info.Size() >= j.end {
		err = j.catchUp(info.Size())
	} else {
		err = j.reopen()
	}
	if err != nil {
		j.closeFile()
		unlock()
		return nil, err
	}
	return unlock, nil
}

// isCurrent reports whether the journal is open, and has not been replaced. It needs no lock.
func (j *journal) isCurrent() bool {
	info, err := os.Stat(j.path)
	j.mu.Lock()
	defer j.mu.Unlock()
	return err == nil && j.file != nil && os.SameFile(info, j.info)
}

func (j *journal) reopen() error {
	j.closeFile()
	// The whole folder may have been removed, and the lock with it.
	if j.turn.Removed() {
		j.turn.Close()
		if err := j.turn.Lock(); err != nil {
			return err
		}
	}
	file, err := store.OpenShared(j.path, os.O_RDWR|os.O_CREATE)
	if err != nil {
		return err
	}
	j.file = file
	j.info, err = file.Stat()
	if err != nil {
		return err
	}
	if j.info.Size() < int64(firstLineSize) {
		if _, err := file.WriteAt(firstLine(strings.ToLower(rand.Text()[:4]), 0), 0); err != nil {
			return err
		}
	}
	first := io.NewSectionReader(file, 0, int64(firstLineSize))
	if _, err := fmt.Fscanf(first, journalFormat+" %s %x\n", &j.name, &j.lastSeq); err != nil {
		return fault.New(fault.Unavailable, "%s is not in a format that this Deskrig reads. Upgrade, or move its folder away.", j.path)
	}
	j.end = int64(firstLineSize)
	j.records = nil
	j.undos = map[uint64][]undoing{}
	j.publish()
	return errors.Join(j.catchUp(j.info.Size()), j.replaced())
}

func firstLine(name string, lastSeq uint64) []byte {
	return fmt.Appendf(nil, "%s %s %016x\n", journalFormat, name, lastSeq)
}

// catchUp reads the headers up to size. A record that a crash cut short was never
// acted on, and is cut off.
func (j *journal) catchUp(size int64) error {
	if size <= j.end {
		return nil
	}
	rest := bufio.NewReaderSize(io.NewSectionReader(j.file, j.end, size-j.end), int(min(size-j.end, 256<<10)))
	for j.end < size {
		var header [headerSize]byte
		_, err := io.ReadFull(rest, header[:])
		found := record{
			seq:    binary.LittleEndian.Uint64(header[seqAt:]),
			time:   int64(binary.LittleEndian.Uint64(header[timeAt:])),
			offset: j.end,
			size:   binary.LittleEndian.Uint32(header[sizeAt:]),
		}
		if err == nil {
			_, err = rest.Discard(int(found.size))
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || (err == nil && found.size == 0) {
			return j.file.Truncate(j.end)
		}
		if err != nil {
			return err
		}
		j.note(found, header[isUndoAt] != 0)
	}
	return nil
}

func (j *journal) note(added record, isUndo bool) {
	j.records = append(j.records, added)
	j.end = added.offset + headerSize + int64(added.size)
	j.lastSeq = max(j.lastSeq, added.seq)
	j.publish()
	if !isUndo {
		return
	}
	if undo, _ := j.read(added, nil); undo != nil {
		for _, ref := range undo.Undoes {
			j.undos[ref.Seq] = append(j.undos[ref.Seq], undoing{reference: ref, by: added.seq})
		}
	}
}

func (j *journal) publish() {
	j.size.Store(j.end)
	j.count.Store(int64(len(j.records)))
	j.latest.Store(j.lastSeq)
}

func encodeRecord(c *Change) ([]byte, error) {
	data, err := appendChange(make([]byte, headerSize, 512+64*len(c.Entries)), c)
	if err != nil {
		return nil, err
	}
	data[0] = byte(c.status)
	if len(c.Undoes) > 0 {
		data[isUndoAt] = 1
	}
	binary.LittleEndian.PutUint64(data[seqAt:], c.seq)
	binary.LittleEndian.PutUint64(data[timeAt:], uint64(c.Time.UnixNano()))
	binary.LittleEndian.PutUint32(data[sizeAt:], uint32(len(data)-headerSize))
	binary.LittleEndian.PutUint32(data[sumAt:], crc32.ChecksumIEEE(data[headerSize:]))
	return data, nil
}

// append gives a change its number and time.
func (j *journal) append(c *Change) error {
	c.seq = j.lastSeq + 1
	c.Time = time.Now()
	c.scope = scopeOf(c.Entries)
	data, err := encodeRecord(c)
	if err != nil {
		return err
	}
	if _, err := j.file.WriteAt(data, j.end); err != nil {
		_ = j.file.Truncate(j.end) // or else the next catchUp does
		return err
	}
	j.note(record{seq: c.seq, time: c.Time.UnixNano(), offset: j.end, size: uint32(len(data) - headerSize)}, len(c.Undoes) > 0)
	return nil
}

func scopeOf(entries []Entry) string {
	paths := make([]string, len(entries))
	for i := range entries {
		paths[i] = entries[i].Path
	}
	return realpath.Common(paths)
}

// after returns the records that follow the one with this number.
func (j *journal) after(seq uint64) []record {
	at, _ := slices.BinarySearchFunc(j.records, seq+1, func(r record, seq uint64) int { return cmp.Compare(r.seq, seq) })
	return j.records[at:]
}

func (j *journal) find(seq uint64) (record, bool) {
	if rest := j.after(seq - 1); len(rest) > 0 && rest[0].seq == seq {
		return rest[0], true
	}
	return record{}, false
}

func (j *journal) mark(seq uint64, to status) error {
	found, ok := j.find(seq)
	if !ok {
		return nil
	}
	_, err := j.file.WriteAt([]byte{byte(to)}, found.offset)
	return err
}

// read returns a change, with its entries if wantEntries says so of the rest. For
// a damaged one it returns nil, so that it hides no others.
func (j *journal) read(at record, wantEntries func(*Change) bool) (*Change, error) {
	data := make([]byte, headerSize+int(at.size))
	if _, err := j.file.ReadAt(data, at.offset); err != nil {
		return nil, err
	}
	c := &Change{seq: at.seq, status: status(data[0]), Time: time.Unix(0, at.time)}
	r := reader{data: data[headerSize:]}
	if crc32.ChecksumIEEE(r.data) != binary.LittleEndian.Uint32(data[sumAt:]) || r.summary(c) != nil {
		return nil, nil
	}
	if wantEntries != nil && wantEntries(c) && r.entries(c) != nil {
		return nil, nil
	}
	return c, nil
}

func always(*Change) bool { return true }

// rewrite replaces the journal by what edit leaves of it. Other processes take the
// new file for a sign that content may have gone.
func (j *journal) rewrite(keep []record, edit func(*Change) (stays bool)) error {
	temp, err := os.OpenFile(j.path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	out := bufio.NewWriter(temp)
	_, _ = out.Write(firstLine(j.name, j.lastSeq)) // an error stays, for Flush to return
	err = j.each(slices.All(keep), always, func(c *Change) (more bool) {
		if edit(c) {
			data, _ := encodeRecord(c) // it has been encoded before
			_, _ = out.Write(data)
		}
		return true
	})
	if err := errors.Join(err, out.Flush(), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	j.closeFile()
	return errors.Join(store.Rename(temp.Name(), j.path), j.reopen())
}

// each visits the changes that were made and that wanted accepts, with their entries.
func (j *journal) each(records iter.Seq2[int, record], wanted func(*Change) bool, visit func(*Change) (more bool)) error {
	for _, at := range records {
		c, err := j.read(at, func(c *Change) bool { return c.status != failed && wanted(c) })
		if err != nil {
			return err
		}
		if c != nil && c.Entries != nil && !visit(c) {
			break
		}
	}
	return nil
}

func (j *journal) closeFile() {
	if j.file != nil {
		j.file.Close()
		j.file = nil
	}
}

func (j *journal) close() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.closeFile()
	j.turn.Close()
}
