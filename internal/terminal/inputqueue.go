package terminal

import (
	"github.com/deskrig/deskrig/internal/terminal/backlog"
	"github.com/deskrig/deskrig/internal/terminal/keeper"
)

// MaxInput bounds the input that waits for a program to read it.
const MaxInput = 4 << 20

// inputQueue writes to a terminal without ever waiting for its program. Its methods
// need the console's lock.
type inputQueue struct {
	// What the terminal does not take at once waits with the keeper, where it outlives
	// the daemon. Without a keeper, kept is nil and it waits in own.
	kept *keeper.Input
	own  backlog.Queue

	// unconfirmed counts the bytes sent since a program was last seen waiting.
	unconfirmed int
}

// send writes what the terminal takes at once and, if mayQueue is set, queues the rest.
// Input with a label is all left to the keeper, so that no kill can part the two.
func (q *inputQueue) send(input []byte, label string, to *program, mayQueue bool) {
	q.unconfirmed += len(input)
	forKeeper := label != "" && q.kept != nil
	if !forKeeper && len(input) > 0 && q.size() == 0 {
		input = input[to.process.TryWrite(input):]
	}
	switch {
	case len(input) == 0 || !mayQueue:
	case q.kept != nil:
		q.kept.Add(input, label)
	case q.own.Add(input):
		to.workers.Go(func() { q.own.Drain(to.process) })
	}
}

func (q *inputQueue) size() int {
	if q.kept != nil {
		return q.kept.Size()
	}
	return q.own.Size()
}

func (q *inputQueue) clear() {
	if q.kept != nil {
		q.kept.Clear()
	}
	q.own.Clear()
}
