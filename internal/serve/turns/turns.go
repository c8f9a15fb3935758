// Package turns makes large calls wait for one another, so that any number of them
// needs a bounded amount of memory. It knows nothing of particular tools.
package turns

import (
	"bytes"
	"context"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/semaphore"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/tool"
)

const (
	// A call of up to small bytes never waits.
	small = 64 << 10

	// capacity is the bytes of the calls whose turn it is. Each byte is copied about five
	// times on its way, and the collector doubles that.
	capacity = 16 << 20

	// lease is far longer than a call takes that waits for nothing.
	lease = 2 * time.Second
)

// Queue gives turns in the order in which they were asked for.
type Queue struct {
	free    *semaphore.Weighted
	expires bool
}

// NewQueue returns a queue for one client's replies. A turn lasts until the reply is
// written, so a client that does not read is given no more.
func NewQueue() *Queue { return &Queue{free: semaphore.NewWeighted(capacity)} }

// NewExpiringQueue returns a queue whose turns also end by themselves. It is for where a
// call that waits, for a person or a command, must not hold up what is behind it: other
// clients, or its own client's next message, which may be the answer.
func NewExpiringQueue() *Queue { return &Queue{free: semaphore.NewWeighted(capacity), expires: true} }

// Wait returns when it is the turn of a call of this size. The function that it returns
// ends the turn, and may be called again, or after an error.
func (q *Queue) Wait(ctx context.Context, size int) (end func(), err error) {
	if size <= small {
		return func() {}, nil
	}
	share := int64(min(size, capacity))
	if q.free.Acquire(ctx, share) != nil {
		return func() {}, fault.New(fault.Busy,
			"The call did not run: other large calls were still ahead of it. Try again, or give a limit of at most %d.", small)
	}
	release := sync.OnceFunc(func() { q.free.Release(share) })
	if !q.expires {
		return release, nil
	}
	expiry := time.AfterFunc(lease, release)
	return func() {
		expiry.Stop()
		release()
	}, nil
}

// ReplySize returns the bytes that a call's arguments ask for, or 0 for a default size.
func ReplySize(args []byte) int {
	if len(args) > small || !bytes.Contains(args, []byte(`"limit"`)) {
		return 0
	}
	var asked struct {
		Limit any `json:"limit"`
	}
	if json.Unmarshal(args, &asked, tool.Lenient()) != nil || asked.Limit == nil {
		return 0
	}
	limit, isNumber := asked.Limit.(float64)
	if !isNumber { // some clients put numbers in quotes
		return tool.MaxLimit
	}
	return int(max(0, min(limit, tool.MaxLimit)))
}
