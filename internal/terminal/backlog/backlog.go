// Package backlog holds the input that a terminal has not taken yet, and writes it as
// its program reads.
package backlog

import (
	"io"
	"sync"
)

// writeSize is how much is written at a time, and so can no longer be discarded.
const writeSize = 1024

// Queue is safe for concurrent use, and its zero value is empty.
type Queue struct {
	mu       sync.Mutex
	waiting  []byte
	writing  int // the length of the piece that is being written
	draining bool
}

// Add queues input. If it returns true, the caller must have Drain run.
func (q *Queue) Add(input []byte) (needsDrain bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, input...)
	needsDrain = !q.draining
	q.draining = true
	return needsDrain
}

// Drain writes until the queue is empty. If a write fails, the rest is dropped.
func (q *Queue) Drain(terminal io.Writer) {
	q.mu.Lock()
	defer q.mu.Unlock()
	var err error
	for err == nil && len(q.waiting) > 0 {
		piece := q.waiting[:min(len(q.waiting), writeSize)]
		q.waiting = q.waiting[len(piece):]
		q.writing = len(piece)
		q.mu.Unlock()
		_, err = terminal.Write(piece)
		q.mu.Lock()
	}
	q.waiting = nil
	q.writing = 0
	q.draining = false
}

// Size returns how many bytes may not have been written.
func (q *Queue) Size() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.waiting) + q.writing
}

// Clear discards what is not being written yet.
func (q *Queue) Clear() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = nil
}
