package terminal

import (
	"time"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/lock"
	"github.com/deskrig/deskrig/internal/terminal/pty"
)

// sharedPoll lets one of a session's waiters, the leader, probe for them all. The
// others sleep until it sees a program that wants input, and only then probe for
// themselves.
type sharedPoll struct {
	leader     lock.Mutex
	leaderLeft event.Signal

	sawWaiting, sawBlocked event.Signal
}

// poller is one waiter's part in the shared poll. It must be stopped.
type poller struct {
	detector *inputDetector

	// ticks is set while it is the leader.
	ticks *time.Ticker
}

// next returns the answer of a new probe, or false if changed or done came first.
// A waiter that knows of a program that listens only hears of one that blocks.
func (p *poller) next(known pty.Waiting, changed, done <-chan struct{}) (waiting pty.Waiting, probed bool) {
	shared := &p.detector.poll
	seen := &shared.sawWaiting
	if known != pty.Busy {
		seen = &shared.sawBlocked
	}
	for p.ticks == nil {
		leaderLeft := shared.leaderLeft.Changed()
		if shared.leader.TryLock() {
			p.ticks = time.NewTicker(maxPause)
			break
		}
		select {
		case <-leaderLeft:
		case <-seen.Changed():
			return p.detector.probe(), true
		case <-changed:
			return pty.Busy, false
		case <-done:
			return pty.Busy, false
		}
	}
	select {
	case <-p.ticks.C:
	case <-changed:
		return pty.Busy, false
	case <-done:
		return pty.Busy, false
	}
	waiting = p.detector.probe()
	if waiting != pty.Busy {
		shared.sawWaiting.Notify()
	}
	if waiting == pty.Blocked {
		shared.sawBlocked.Notify()
	}
	return waiting, true
}

func (p *poller) stop() {
	if p.ticks != nil {
		p.ticks.Stop()
		p.detector.poll.leader.Unlock()
		p.detector.poll.leaderLeft.Notify()
	}
}
