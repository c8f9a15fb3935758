package terminal

import (
	"time"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/terminal/pty"
)

// lookout lets one of a session's waiters poll for them all. The others sleep
// until it sees a program that wants input, and only then look for themselves.
type lookout struct {
	turn             chan struct{}
	waiting, blocked event.Signal
}

// watch is one waiter's place at the lookout. It must be left.
type watch struct {
	session *Session

	// ticks is set while it has the turn.
	ticks *time.Ticker
}

// next returns a new look at the session, or false if news or done came first.
// A waiter that knows of a program that listens only hears of one that blocks.
func (w *watch) next(known pty.Waiting, news, done <-chan struct{}) (wants pty.Waiting, looked bool) {
	l := &w.session.lookout
	if w.ticks == nil {
		seen := &l.waiting
		if known != pty.Busy {
			seen = &l.blocked
		}
		select {
		case l.turn <- struct{}{}:
			w.ticks = time.NewTicker(maxPause)
		case <-seen.Changed():
			return w.session.probe(), true
		case <-news:
			return pty.Busy, false
		case <-done:
			return pty.Busy, false
		}
	}
	select {
	case <-w.ticks.C:
	case <-news:
		return pty.Busy, false
	case <-done:
		return pty.Busy, false
	}
	if wants = w.session.probe(); wants != pty.Busy {
		l.waiting.Notify()
	}
	if wants == pty.Blocked {
		l.blocked.Notify()
	}
	return wants, true
}

func (w *watch) leave() {
	if w.ticks != nil {
		w.ticks.Stop()
		<-w.session.lookout.turn
	}
}
