package socket

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/link/wire"
	"github.com/deskrig/deskrig/internal/serve/turns"
	"github.com/deskrig/deskrig/internal/tool"
)

// maxInFlight bounds the calls that one connection has running at once.
const maxInFlight = 4096

// request is a frame that runs beside the others, so that it can be cancelled.
type request struct {
	connection *connection
	id         uint64

	// turns end once the reply has been written.
	turns    []func()
	answered sync.Once
}

// start is for the connection's reader. It reports whether another has taken its place.
func (r *request) start(ctx context.Context, caller tool.Conn, frame *wire.Frame) (handedOver bool) {
	c := r.connection
	ctx, isAdmitted := r.admit(ctx)
	if !isAdmitted {
		return false
	}
	longestWait := c.longestWaits[frame.Slot]
	call := func() { r.answer(r.callInTurn(ctx, caller, frame, longestWait)) }
	takeOver := c.reader // its address tells this call's cover from a later one's
	if c.wire.Buffered() > 0 || !c.server.Standby.cover(&takeOver) {
		go call()
		return false
	}
	call()
	return !c.server.Standby.withdraw(&takeOver)
}

// admit returns the context to run the request in, or refuses it.
func (r *request) admit(ctx context.Context) (_ context.Context, isAdmitted bool) {
	c := r.connection
	c.mu.Lock()
	var refusal error
	closing := c.closing || ctx.Err() != nil || event.Closed(c.server.Leaving)
	switch {
	case closing:
		refusal = fault.New(fault.Unavailable, "The daemon is stopping, and the call did not run. Try again.")
	case len(c.waiting) >= maxInFlight:
		refusal = fault.New(fault.Busy, "This client already has %d calls under way. Let some finish first.", maxInFlight)
	default:
		ctx, c.waiting[r.id] = context.WithCancel(ctx)
		c.calls.Add(1)
	}
	c.mu.Unlock()
	if refusal != nil {
		frame := wire.ReplyFrame(r.id, tool.Failure(refusal))
		frame.NotRun = closing
		_ = c.wire.Send(frame) // read sees a broken connection too
		r.endTurns()
	}
	return ctx, refusal == nil
}

// answer ends the request with its first reply. A call that was given up has a second.
func (r *request) answer(reply tool.Reply) {
	r.answered.Do(func() {
		c := r.connection
		reply.Stream = nil
		c.reply(r.id, reply)
		r.endTurns()
		c.release(r.id)
		c.calls.Done()
	})
}

func (r *request) endTurns() {
	for _, end := range r.turns {
		end()
	}
}

// callInTurn has a call with a large reply wait behind its own connection's, and then behind
// those of all others. That counts toward its longest wait.
func (r *request) callInTurn(ctx context.Context, caller tool.Conn, frame *wire.Frame, longestWait time.Duration) tool.Reply {
	c := r.connection
	if size := turns.ReplySize(frame.Part(0)); size > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, cmp.Or(frame.Request.Within, longestWait))
		defer cancel()
		for _, queue := range []*turns.Queue{c.turns, c.server.Turns} {
			endTurn, err := queue.Wait(ctx, size)
			if err != nil {
				return tool.Failure(err)
			}
			r.turns = append(r.turns, endTurn)
		}
	}
	frame.Request.GiveUp = r.answer
	return c.call(ctx, caller, frame)
}

func (c *connection) release(id uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancel := c.waiting[id]; cancel != nil {
		cancel()
		delete(c.waiting, id)
	}
}
