// Package event lets any number of watchers wait for a change without the
// changer ever waiting for them. It carries no data: a watcher reads the new
// state from its owner.
package event

import "sync"

// Signal announces changes. Its zero value is ready to use.
type Signal struct {
	mu   sync.Mutex
	next chan struct{}
}

// Changed returns a channel that the next Notify closes. Take it before
// reading the state, so that no change falls between the two.
func (s *Signal) Changed() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

// Notify wakes every watcher.
func (s *Signal) Notify() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}

// Closed reports whether a channel is closed, without waiting. A nil one is not.
func Closed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
