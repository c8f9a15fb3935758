package client

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/link/wire"
	"github.com/deskrig/deskrig/internal/tool"
)

// A quiet daemon is pinged, and given up after this many unanswered intervals.
// Counting intervals, not time, keeps a laptop's sleep from looking like a hang.
const (
	pingInterval = 3 * time.Second
	missedPings  = 5
)

var (
	errNotSent = errors.New("the connection to the daemon was closed")
	errLost    = errors.New("the connection to the daemon was lost")
	errSilent  = errors.New("the daemon did not answer in time")
)

// link is one connection, with the calls that wait on it.
type link struct {
	conn   *wire.Conn
	closed chan struct{}
	close  func()
	missed atomic.Int32

	// leaving says that the daemon takes no more calls, and parted that it ran none
	// which it has not answered.
	leaving, parted atomic.Bool

	// sending keeps a claim's first frame ahead of those that rely on it.
	sending sync.Mutex
	slots   []*caller
	nextOut int // the slot to reuse, once all are taken

	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]waiter
}

type waiter struct {
	ctx   context.Context
	reply chan tool.Reply

	// notRun is closed instead, if a daemon that is going has refused the call.
	notRun chan struct{}
}

func newLink(conn *wire.Conn) *link {
	l := &link{conn: conn, closed: make(chan struct{}), waiting: map[uint64]waiter{}}
	l.close = sync.OnceFunc(func() {
		close(l.closed)
		conn.Close()
	})
	go l.read()
	go l.ping()
	return l
}

func (l *link) isClosed() bool { return event.Closed(l.closed) || l.leaving.Load() }

func (l *link) read() {
	defer l.close()
	for {
		frame, err := l.conn.Receive()
		if err != nil {
			return
		}
		l.missed.Store(0)
		l.mu.Lock()
		w, ok := l.waiting[frame.ID]
		if frame.Op == wire.OpReply {
			delete(l.waiting, frame.ID)
		}
		l.mu.Unlock()
		switch {
		case frame.Op == wire.OpFarewell:
			l.parted.Store(true)
		case ok && frame.Op == wire.OpReply && frame.NotRun:
			l.leaving.Store(true)
			close(w.notRun)
		case ok && frame.Op == wire.OpReply:
			w.reply <- frame.Reply()
		case ok && frame.Op == wire.OpProgress:
			tool.Progress(w.ctx, frame.Progress)
		}
	}
}

func (l *link) ping() {
	ticker := time.NewTicker(pingInterval)
	defer ticker.Stop()
	for {
		select {
		case <-l.closed:
			return
		case <-ticker.C:
		}
		if l.missed.Add(1) > missedPings {
			l.close()
			return
		}
		// A daemon that has stopped reading blocks the send until close ends it.
		go l.signal(wire.OpPing, 0)
	}
}

func (l *link) signal(op wire.Op, id uint64) {
	_ = l.conn.Send(wire.Frame{Header: wire.Header{Op: op, ID: id}}) // read sees a broken connection too
}

// exchange sends a request and waits for its reply. When ctx ends, the daemon
// is told, and its reply says how things stand.
func (l *link) exchange(ctx context.Context, from *caller, frame wire.Frame) (tool.Reply, error) {
	w := waiter{ctx: ctx, reply: make(chan tool.Reply, 1), notRun: make(chan struct{})}
	l.mu.Lock()
	l.lastID++
	frame.ID = l.lastID
	l.waiting[frame.ID] = w
	l.mu.Unlock()
	if l.send(from, frame) != nil {
		l.close()
		return tool.Reply{}, errNotSent
	}
	giveUp := time.NewTimer(from.claim.LongestWait() + grace)
	defer giveUp.Stop()
	for cancelled := ctx.Done(); ; {
		select {
		case reply := <-w.reply:
			return reply, nil
		case <-w.notRun:
			return tool.Reply{}, errNotSent
		case <-cancelled:
			cancelled = nil
			l.signal(wire.OpCancel, frame.ID)
			giveUp.Reset(grace)
		case <-giveUp.C:
			l.mu.Lock()
			delete(l.waiting, frame.ID)
			l.mu.Unlock()
			return tool.Reply{}, errSilent
		case <-l.closed:
			if len(w.reply) > 0 {
				return <-w.reply, nil
			}
			if l.parted.Load() || event.Closed(w.notRun) {
				return tool.Reply{}, errNotSent
			}
			return tool.Reply{}, errLost
		}
	}
}

// send names the caller by its slot, and includes its claim if the slot is new.
func (l *link) send(from *caller, frame wire.Frame) error {
	l.sending.Lock()
	defer l.sending.Unlock()
	frame.Slot = slices.Index(l.slots, from)
	if frame.Slot < 0 {
		frame.Slot = l.takeSlot(from)
		frame.Claim = &from.claim
	}
	return l.conn.Send(frame)
}

func (l *link) takeSlot(from *caller) int {
	if len(l.slots) < wire.Slots {
		l.slots = append(l.slots, from)
		return len(l.slots) - 1
	}
	slot := l.nextOut
	l.slots[slot] = from
	l.nextOut = (slot + 1) % wire.Slots
	return slot
}
