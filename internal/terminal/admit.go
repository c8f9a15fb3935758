package terminal

import (
	"context"
	"time"

	"github.com/deskrig/deskrig/internal/base/descriptors"
	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/fault"
)

const (
	maxSessions = 2000

	// spareDescriptors are left for the calls that list, read and end sessions.
	spareDescriptors = 64

	// stalledAfter is far longer than it takes to find a folder and a program.
	stalledAfter = 2 * time.Second
)

// admission is one session's way into the registry. It takes no lock until the session's
// folder and program have been found, since they may be on a mount that never answers.
type admission struct {
	registry *Registry
	began    time.Time
	isInside bool
}

// enter returns an error if the program must not be started.
func (a *admission) enter(ctx context.Context) error {
	if ctx.Err() != nil && time.Since(a.began) > stalledAfter {
		return fault.New(fault.Unavailable,
			"Nothing was started, since the call was over before its folder and program were found. A disk may not be answering.")
	}
	r := a.registry
	r.admitting.Lock()
	r.starting.RLock()
	a.isInside = true
	r.mu.Lock()
	count := len(r.sessions)
	r.mu.Unlock()
	switch {
	case event.Closed(r.stopped):
		return fault.New(fault.Unavailable, "Deskrig's daemon is stopping. Call again to start a new one.")
	case count >= maxSessions:
		return fault.New(fault.Busy, "There are already %d sessions. Close some with session_close.", count)
	case descriptors.FewerLeft(spareDescriptors):
		return fault.New(fault.Busy, "The daemon is near its limit on open files, with %d sessions. "+
			"Close some with session_close, or start the daemon under a higher ulimit -n.", count)
	}
	return nil
}

// leave is for when the session is listed, or has failed to start.
func (a *admission) leave() {
	if a.isInside {
		a.registry.starting.RUnlock()
		a.registry.admitting.Unlock()
	}
}
