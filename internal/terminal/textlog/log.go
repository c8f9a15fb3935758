// Package textlog stores a session's text under offsets that never change. It
// starts in memory, moves to disk when told to, and forgets the oldest text
// past a limit. It does not know what the text means.
package textlog

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

const (
	// Keep is how much of the newest text is always there.
	Keep = 256 << 20

	segmentSize = 16 << 20
	segmentName = "%016d.txt"

	// maxMemory bounds a log that has no disk to write to.
	maxMemory = 2 << 20
)

// Log is safe for concurrent use. Its zero value is an empty log in memory.
type Log struct {
	mu         sync.Mutex
	dir        string
	start, end int64

	// segments holds the offset at which each file starts. The text after the
	// files is in memory.
	segments []int64
	newest   *os.File
	memory   []byte

	// witness is shown any text before protected that is taken back.
	protected int64
	witness   Witness
}

// Open returns the log that an earlier process left in dir.
func Open(dir string) *Log {
	l := &Log{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		var start int64
		if _, err := fmt.Sscanf(entry.Name(), segmentName, &start); err != nil {
			continue
		}
		if info, err := entry.Info(); err == nil {
			l.segments = append(l.segments, start)
			l.end = start + info.Size()
			l.start = l.segments[0]
		}
	}
	l.dir = dir
	return l
}

// Persist moves the log into dir, which must exist.
func (l *Log) Persist(dir string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.dir = dir
	l.store(nil)
}

// Bounds returns the offset of the oldest text kept, and that of the end.
func (l *Log) Bounds() (start, end int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.start, l.end
}

// Append adds text at the end.
func (l *Log) Append(text []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.store(text)
}

// store keeps in memory what the disk refuses, so a full disk costs old text
// and never the newest.
func (l *Log) store(text []byte) {
	stored := l.end - int64(len(l.memory))
	l.end += int64(len(text))
	if len(l.memory) > 0 {
		l.memory = append(l.memory, text...)
		text = l.memory
	}
	if len(text) == 0 || (l.dir != "" && l.write(text, stored) == nil) {
		l.memory = nil
		return
	}
	if len(l.memory) == 0 {
		l.memory = slices.Clone(text)
	}
	if len(l.memory) > maxMemory {
		l.memory = slices.Clone(l.memory[len(l.memory)-maxMemory/2:])
		l.dropBefore(l.end)
		l.start = l.end - int64(len(l.memory))
	}
}

func (l *Log) write(text []byte, at int64) error {
	if l.newest == nil || at-l.segments[len(l.segments)-1] >= segmentSize {
		file, err := os.OpenFile(l.path(at), os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
		if err != nil {
			return err
		}
		l.closeNewest()
		l.newest = file
		l.segments = append(l.segments, at)
		l.dropBefore(at - Keep)
	}
	_, err := l.newest.WriteAt(text, at-l.segments[len(l.segments)-1])
	return err
}

// dropBefore removes the files that hold nothing from offset on.
func (l *Log) dropBefore(offset int64) {
	for len(l.segments) > 0 && l.segmentEnd(0) <= offset {
		if len(l.segments) == 1 {
			l.closeNewest()
		}
		_ = os.Remove(l.path(l.segments[0]))
		l.start = l.segmentEnd(0)
		l.segments = l.segments[1:]
	}
}

func (l *Log) segmentEnd(i int) int64 {
	if i+1 < len(l.segments) {
		return l.segments[i+1]
	}
	return l.end - int64(len(l.memory))
}

// Retract takes back the text from offset on, and reports whether it could.
func (l *Log) Retract(offset int64) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if offset < l.protected {
		if text, from, err := l.read(offset, l.protected); err == nil {
			l.witness.Retracting(from, text)
			l.protected = from
		}
	}
	if keep := int64(len(l.memory)) - (l.end - offset); keep >= 0 {
		l.memory = l.memory[:keep]
		l.end = offset
		return true
	}
	if l.newest == nil || offset < l.segments[len(l.segments)-1] || l.newest.Truncate(offset-l.segments[len(l.segments)-1]) != nil {
		return false
	}
	l.memory = nil
	l.end = offset
	return true
}

// Read returns what is kept of the text between two offsets, and where that
// starts.
func (l *Log) Read(from, to int64) ([]byte, int64, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.read(from, to)
}

func (l *Log) read(from, to int64) ([]byte, int64, error) {
	from, to = min(max(from, l.start), l.end), min(to, l.end)
	text := make([]byte, max(to-from, 0))
	for i, start := range l.segments {
		if low, high := max(from, start), min(to, l.segmentEnd(i)); low < high {
			if err := l.readSegment(i, text[low-from:high-from], low-start); err != nil {
				return nil, from, err
			}
		}
	}
	inMemory := l.end - int64(len(l.memory))
	if low := max(from, inMemory); low < to {
		copy(text[low-from:], l.memory[low-inMemory:])
	}
	return text, from, nil
}

func (l *Log) readSegment(i int, into []byte, at int64) (err error) {
	file := l.newest
	if file == nil || i < len(l.segments)-1 {
		file, err = os.Open(l.path(l.segments[i]))
		if err != nil {
			return err
		}
		defer file.Close()
	}
	_, err = file.ReadAt(into, at)
	return err
}

// Close releases the log's descriptor. It can still be read.
func (l *Log) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closeNewest()
}

// Discard removes all the text.
func (l *Log) Discard() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.dropBefore(l.end)
	l.dir = ""
	l.memory = nil
	l.start = l.end
}

func (l *Log) closeNewest() {
	if l.newest != nil {
		_ = l.newest.Close()
		l.newest = nil
	}
}

func (l *Log) path(start int64) string {
	return filepath.Join(l.dir, fmt.Sprintf(segmentName, start))
}
