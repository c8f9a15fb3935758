package pipeline

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/tool"
)

// stallAllowance is how long a call may take to start once its time is up. It is less than
// the five seconds after which a client gives up, not knowing the outcome.
const stallAllowance = 3 * time.Second

// startGate settles, once, whether a call starts or is abandoned.
type startGate struct{ state atomic.Int32 }

const (
	undecided = iota
	started
	abandoned
)

func (g *startGate) start() bool       { return g.state.CompareAndSwap(undecided, started) }
func (g *startGate) abandon() bool     { return g.state.CompareAndSwap(undecided, abandoned) }
func (g *startGate) isAbandoned() bool { return g.state.Load() == abandoned }

// runOrGiveUp abandons a call that has not started in time. Nothing interrupts a look at a
// mount that never answers, so this returns only when the mount answers or fails.
func (c *Conn) runOrGiveUp(ctx context.Context, request tool.Request, args tool.Args) tool.Reply {
	ctx, cancel := context.WithTimeout(ctx, c.longestWait)
	defer cancel()
	gate := &startGate{}
	giveUp := func() {
		if gate.abandon() {
			request.GiveUp(tool.Failure(errStalled()))
		}
	}
	stopWatching := context.AfterFunc(ctx, func() { time.AfterFunc(stallAllowance, giveUp) })
	defer stopWatching()
	call := c.newCall(request, args)
	call.gate = gate
	return call.serve(ctx, call.runHere)
}

func errStalled() error {
	return fault.New(fault.Unavailable, "The call has done nothing in its time, and never will. "+
		"Its folder, or a path that it names, may be on a disk or mount that does not answer. Check that, and call again.")
}
