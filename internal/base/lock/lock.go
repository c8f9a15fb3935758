// Package lock has a mutex that a waiter can give up on.
package lock

import (
	"context"
	"sync"
)

// Mutex is held by one goroutine at a time. Its zero value is ready to use.
type Mutex struct {
	once sync.Once
	held chan struct{}
}

func (m *Mutex) channel() chan struct{} {
	m.once.Do(func() { m.held = make(chan struct{}, 1) })
	return m.held
}

// Lock waits for the mutex, or returns ctx's error. A free mutex is taken even
// if ctx has ended.
func (m *Mutex) Lock(ctx context.Context) error {
	if m.TryLock() {
		return nil
	}
	select {
	case m.channel() <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// TryLock takes the mutex if it is free, and reports whether it did.
func (m *Mutex) TryLock() bool {
	select {
	case m.channel() <- struct{}{}:
		return true
	default:
		return false
	}
}

// Unlock frees the mutex. Any goroutine may call it.
func (m *Mutex) Unlock() { <-m.channel() }
