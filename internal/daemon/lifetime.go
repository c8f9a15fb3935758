package daemon

import (
	"context"
	"slices"
	"sync"
)

// lifetime is when a daemon's parts stop, and whether any needs it to stay.
type lifetime struct {
	// ctx ends when the daemon begins to stop.
	ctx  context.Context
	stop context.CancelFunc

	stoppers []func()
	busy     []func() bool
}

func newLifetime() *lifetime {
	ctx, stop := context.WithCancel(context.Background())
	return &lifetime{ctx: ctx, stop: stop}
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

// Close ends all that the daemon runs, and returns when it is gone.
func (l *lifetime) Close() {
	l.stop()
	for _, step := range slices.Backward(l.stoppers) {
		step()
	}
}
