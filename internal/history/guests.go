package history

import (
	"sync"

	"github.com/deskrig/deskrig/internal/base/lock"
)

// guests tells every process whether one that is not the daemon has a call running.
// Only that process knows whose changes those are.
type guests struct {
	path string

	mu    sync.Mutex
	calls int
	held  lock.File
}

// enter ignores failure, which at worst has a change recorded as an outside one.
func (g *guests) enter() (leave func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.calls++
	if g.calls == 1 {
		g.held.Path = g.path
		_ = g.held.Share()
	}
	return sync.OnceFunc(func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.calls--
		if g.calls == 0 {
			g.held.Close()
		}
	})
}

func (g *guests) busy() bool {
	probe := lock.File{Path: g.path}
	defer probe.Close()
	free, err := probe.TryLock()
	return err == nil && !free
}
