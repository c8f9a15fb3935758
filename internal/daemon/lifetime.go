package daemon

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
)

// ending is why a daemon goes, which decides what becomes of its sessions.
type ending int32

const (
	stopped    ending = iota + 1 // they are closed
	terminated                   // they end, and count as lost
	handedOver                   // they run on
)

// lifetime is when a daemon's parts stop, and whether any needs it to stay.
type lifetime struct {
	// ctx ends when the daemon begins to stop.
	ctx  context.Context
	stop context.CancelFunc

	// leaving ends when it takes no more calls. In a handover, that is before ctx does.
	leaving context.Context
	leave   context.CancelFunc

	stoppers []func()
	busy     []func() bool
	fragile  []func() bool
	ending   atomic.Int32
}

func newLifetime() *lifetime {
	ctx, stop := context.WithCancel(context.Background())
	leaving, leave := context.WithCancel(ctx)
	return &lifetime{ctx: ctx, stop: stop, leaving: leaving, leave: leave}
}

// onStop adds a step to Close. Steps run in reverse order, after ctx has ended.
func (l *lifetime) onStop(step func()) { l.stoppers = append(l.stoppers, step) }

// run does work in the background. Close waits for it, so it must end with ctx.
func (l *lifetime) run(work func()) {
	var done sync.WaitGroup
	done.Go(work)
	l.onStop(done.Wait)
}

// busyWhile keeps the daemon from exiting by itself while holds returns true.
func (l *lifetime) busyWhile(holds func() bool) { l.busy = append(l.busy, holds) }

func (l *lifetime) isBusy() bool {
	return slices.ContainsFunc(l.busy, func(holds func() bool) bool { return holds() })
}

// fragileWhile keeps a newer program from taking over by itself while holds returns true.
func (l *lifetime) fragileWhile(holds func() bool) { l.fragile = append(l.fragile, holds) }

func (l *lifetime) wouldLose() bool {
	return slices.ContainsFunc(l.fragile, func(holds func() bool) bool { return holds() })
}

// end begins to stop the daemon. The first reason counts.
func (l *lifetime) end(why ending) {
	l.ending.CompareAndSwap(0, int32(why))
	l.leave()
	if !l.endedAs(handedOver) {
		l.stop()
	}
}

func (l *lifetime) endedAs(why ending) bool { return l.ending.Load() == int32(why) }

// onStopOrHandOver adds one of two steps to Close.
func (l *lifetime) onStopOrHandOver(shutDown, handOver func()) {
	l.onStop(func() {
		if l.endedAs(handedOver) {
			handOver()
		} else {
			shutDown()
		}
	})
}

// Close ends all that the daemon runs, and returns when it is gone.
func (l *lifetime) Close() {
	l.end(stopped)
	l.stop()
	for _, step := range slices.Backward(l.stoppers) {
		step()
	}
}
