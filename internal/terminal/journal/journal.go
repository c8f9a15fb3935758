// Package journal is memory that a session shares with the keeper, so that the next
// daemon can go on from where a killed one was. It never reaches a file. The package
// knows nothing of what the records mean.
//
// A journal has two parts. Output is read straight into the inbox, so no byte is
// ever only in the daemon's own memory. Records tell the session's state, and count
// from the moment that one word is stored, so a kill leaves all of a commit or none.
//
//	header | inbox | records | records
//
// When one area of records has grown long, the other is started with a summary.
package journal

import (
	"bytes"
	"encoding/binary"
	"iter"
	"os"
	"sync/atomic"
	"unsafe"
)

const (
	// MaxRead is the most that one read may put into the inbox.
	MaxRead = 64 << 10

	// maxUnsaved is how much output is worth handling again, rather than committing. At
	// 4 KiB, the commits added 15% to the daemon's work in a flood.
	maxUnsaved = 32 << 10

	// The layout is shared between releases. Pages that are never used cost nothing.
	headerSize = 64
	inboxEnd   = 128 << 10
	areaSize   = 8 << 20
	size       = inboxEnd + 2*areaSize

	// An area may grow to growth times its summary, and to at least minLimit.
	growth   = 4
	minLimit = 32 << 10

	// A record starts with its kind and its length.
	prefixSize = 5
)

type header struct {
	// committed is the area in use, shifted by 32, plus the length of its records.
	committed atomic.Uint64

	// base and filled are the offsets, in all the output, of the inbox's start and end.
	base, filled atomic.Int64

	// attempts counts the daemons that began to handle the inbox, and did not finish.
	attempts atomic.Int64
}

// Journal has one reader of output, which alone calls Space, Fill and Recycle. Its
// other methods must not be called concurrently.
type Journal struct {
	memory []byte
	header *header

	area, length, limit int
	overflowed          bool
}

// New returns an empty journal, and the file from which Open makes it again.
func New() (*Journal, *os.File, error) {
	file, err := createMemory()
	if err != nil {
		return nil, nil, err
	}
	j, err := Open(file)
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	return j, file, nil
}

// Open returns the journal in a file, which may then be closed.
func Open(file *os.File) (*Journal, error) {
	memory, err := mapMemory(file)
	if err != nil {
		return nil, err
	}
	j := &Journal{memory: memory, header: (*header)(unsafe.Pointer(&memory[0]))}
	committed := j.header.committed.Load()
	j.area = int(committed >> 32 & 1)
	j.length = min(int(uint32(committed)), areaSize)
	return j, nil
}

// Close frees this process's view of the journal.
func (j *Journal) Close() { unmapMemory(j.memory) }

func (j *Journal) inbox() []byte { return j.memory[headerSize:inboxEnd] }

func (j *Journal) used() int { return int(j.header.filled.Load() - j.header.base.Load()) }

// Space returns where to read the next output to.
func (j *Journal) Space() []byte { return j.inbox()[j.used():][:MaxRead] }

// Fill notes that n bytes were read to Space.
func (j *Journal) Fill(n int) { j.header.filled.Add(int64(n)) }

// Filled returns how much output there has been.
func (j *Journal) Filled() int64 { return j.header.filled.Load() }

// Crowded reports whether it is time to commit, and then to Recycle.
func (j *Journal) Crowded() bool { return j.used() >= maxUnsaved }

// Recycle empties the inbox, all of which the last commit must account for.
func (j *Journal) Recycle() {
	clear(j.inbox()[:j.used()])
	j.header.base.Store(j.Filled())
	j.header.attempts.Store(0)
}

// Unsaved returns the output after an offset, for a daemon that has just opened the
// journal. It returns none of an output that has killed several daemons in a row.
func (j *Journal) Unsaved(after int64) []byte {
	// A kill can come between a read and Fill. Nothing else leaves bytes there.
	const stride, maxAttempts = 256, 5
	var zeros [stride]byte
	rest := j.inbox()[j.used():]
	end := 0
	for end+stride <= len(rest) && !bytes.Equal(rest[end:end+stride], zeros[:]) {
		end += stride
	}
	j.Fill(len(bytes.TrimRight(rest[:end], "\x00")))
	if j.header.attempts.Add(1) > maxAttempts {
		return nil
	}
	start := min(max(after-j.header.base.Load(), 0), int64(j.used()))
	return j.inbox()[start:j.used()]
}

func (j *Journal) records() []byte { return j.memory[inboxEnd+j.area*areaSize:][:areaSize] }

// Records yields the kind and content of each record, the oldest first.
func (j *Journal) Records() iter.Seq2[byte, []byte] {
	return func(yield func(byte, []byte) bool) {
		for rest := j.records()[:j.length]; len(rest) >= prefixSize; {
			end := prefixSize + int64(binary.LittleEndian.Uint32(rest[1:]))
			if end > int64(len(rest)) || !yield(rest[0], rest[prefixSize:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

// Long reports whether it is time to Restart, rather than add this many bytes.
func (j *Journal) Long(more int) bool { return j.length+more >= j.limit }

// Restart has the next commit replace all the records.
func (j *Journal) Restart() {
	j.area = 1 - int(j.header.committed.Load()>>32&1)
	j.length = 0
	j.limit = 0
	j.overflowed = false
}

// Add adds a record, which counts from the next Commit on.
func (j *Journal) Add(kind byte, content []byte) {
	space := j.records()[j.length:]
	if len(space) < prefixSize+len(content) {
		j.overflowed = true
		return
	}
	space[0] = kind
	binary.LittleEndian.PutUint32(space[1:], uint32(len(content)))
	j.length += prefixSize + copy(space[prefixSize:], content)
}

// Commit makes the added records count. If one did not fit, the journal has none
// until the next Restart.
func (j *Journal) Commit() {
	switch {
	case j.overflowed:
		j.length = 0
		j.limit = 0
	case j.limit == 0:
		j.limit = min(max(growth*j.length, minLimit), areaSize/4)
	}
	j.header.committed.Store(uint64(j.area)<<32 | uint64(j.length))
}
