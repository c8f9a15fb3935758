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

// unlessStalled returns serve's reply, or abandons a call that has not started in time.
// Nothing interrupts a look at a mount that never answers, so serve has a goroutine of its
// own, which ends when the mount answers or fails.
func unlessStalled(ctx context.Context, longestWait time.Duration, serve func(*startGate) tool.Reply) tool.Reply {
	gate := &startGate{}
	done := make(chan tool.Reply, 1)
	go func() { done <- serve(gate) }()
	overdue := time.NewTimer(longestWait + stallAllowance)
	defer overdue.Stop()
	for cancelled := ctx.Done(); ; {
		select {
		case reply := <-done:
			return reply
		case <-cancelled:
			cancelled = nil
			overdue.Reset(stallAllowance)
		case <-overdue.C:
			if gate.abandon() {
				return tool.Failure(errStalled())
			}
		}
	}
}

func errStalled() error {
	return fault.New(fault.Unavailable, "The call has done nothing in its time, and never will. "+
		"Its folder, or a path that it names, may be on a disk or mount that does not answer. Check that, and call again.")
}
