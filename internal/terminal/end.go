package terminal

import (
	"context"

	"github.com/deskrig/deskrig/internal/terminal/pty"
)

// Ending is the end of a command.
type Ending struct {
	State

	// Stopped says that it did not end by itself.
	Stopped bool
}

// AwaitEnd returns a function that waits until what the session is running now is
// over, or until its context ends. Unlike Await, it waits on while that wants input.
func (s *Session) AwaitEnd() func(context.Context) Ending {
	s.console.mu.Lock()
	run := s.console.history.last()
	s.console.mu.Unlock()
	var done <-chan struct{}
	if run != nil {
		done = run.done
	}
	return func(ctx context.Context) Ending {
		select {
		case <-done:
		case <-s.Done():
		case <-ctx.Done():
		}
		ending := Ending{State: stateOf(s.console, run, pty.Busy)}
		s.console.mu.Lock()
		defer s.console.mu.Unlock()
		ending.Stopped = run != nil && (run.stopping || run.timedOut)
		if run != nil && run.timedOut { // the session can end before the stop has
			ending.Status = TimedOut
		}
		return ending
	}
}
