package terminal

import "sync"

// MaxInput bounds the input that waits for a program to read it.
const MaxInput = 4 << 20

// writeSize is how much is written at a time, and so can no longer be discarded.
const writeSize = 1024

// inputQueue writes to a terminal without ever waiting for its program. It is
// safe for concurrent use.
type inputQueue struct {
	mu sync.Mutex

	// queue is what the terminal has not taken yet. While draining, a goroutine writes it.
	queue    []byte
	draining bool

	// unconfirmed counts the bytes sent since a program was last seen waiting.
	unconfirmed int
}

// send writes what the terminal takes at once and, if mayQueue is set, queues the rest.
func (q *inputQueue) send(input []byte, to *program, mayQueue bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.unconfirmed += len(input)
	if !q.draining && len(input) > 0 {
		input = input[to.process.TryWrite(input):]
	}
	if len(input) == 0 || !mayQueue {
		return
	}
	q.queue = append(q.queue, input...)
	if !q.draining {
		q.draining = true
		to.workers.Go(func() { q.drain(to) })
	}
}

func (q *inputQueue) drain(to *program) {
	q.mu.Lock()
	defer q.mu.Unlock()
	var err error
	for err == nil && len(q.queue) > 0 {
		piece := q.queue[:min(len(q.queue), writeSize)]
		q.queue = q.queue[len(piece):]
		q.mu.Unlock()
		_, err = to.process.Write(piece)
		q.mu.Lock()
	}
	q.queue = nil
	q.draining = false
}

func (q *inputQueue) size() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.queue)
}

func (q *inputQueue) clear() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.queue = nil
}

// inFlight returns how many bytes may be unread, and whether some are still queued.
func (q *inputQueue) inFlight() (unconfirmed int, draining bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.unconfirmed, q.draining
}

// confirm notes that the program has read everything.
func (q *inputQueue) confirm() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.unconfirmed = 0
}
