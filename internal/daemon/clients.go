package daemon

import (
	"slices"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/admin"
)

// clients is the connections to the socket.
type clients struct {
	event.Signal

	mu      sync.Mutex
	open    []*connection
	lastUse time.Time

	// lastDesktop is the variables of the desktop that callers were last seen on.
	lastDesktop spawn.Env
}

// desktop stands in for the person's desktop where a caller has no environment,
// and no session manager tells.
func (c *clients) desktop() spawn.Env {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.lastDesktop
}

// connection is the daemon's service for one connection, which notes who uses it.
type connection struct {
	tool.Service
	clients *clients
	once    sync.Once
	agent   *admin.Client
}

// join counts a new connection, unless the daemon is stopping.
func (d *Daemon) join() *connection {
	d.clients.mu.Lock()
	defer d.clients.mu.Unlock()
	if d.leaving.Err() != nil {
		return nil
	}
	c := &connection{Service: d.Service(), clients: d.clients}
	d.clients.open = append(d.clients.open, c)
	return c
}

func (c *connection) leave() {
	c.clients.mu.Lock()
	defer c.clients.mu.Unlock()
	c.clients.open = slices.DeleteFunc(c.clients.open, func(other *connection) bool { return other == c })
	c.clients.lastUse = time.Now()
	if c.agent != nil {
		c.clients.Notify()
	}
}

func (c *connection) Open(claim tool.Claim) tool.Conn {
	c.note(&claim)
	return c.Service.Open(claim)
}

func (c *connection) note(claim *tool.Claim) {
	c.once.Do(func() {
		c.clients.mu.Lock()
		defer c.clients.mu.Unlock()
		// A login over ssh has a few of these variables too, but no screen.
		if seen := claim.Env.Desktop(); len(seen) >= len(c.clients.lastDesktop) && claim.Forwarded == nil {
			c.clients.lastDesktop = seen
		}
		if claim.Via != tool.ViaStdio {
			return
		}
		c.agent = &admin.Client{Name: claim.Name(), PID: claim.PID, Dir: claim.Dir, Since: time.Now()}
		c.clients.Notify()
	})
}

// Clients lists the agents that are connected over stdio.
func (d *Daemon) Clients() []admin.Client {
	d.clients.mu.Lock()
	defer d.clients.mu.Unlock()
	agents := []admin.Client{}
	for _, c := range d.clients.open {
		if c.agent != nil {
			agents = append(agents, *c.agent)
		}
	}
	return agents
}

// stopIfUnused stops the daemon if it runs nothing and has had no more than
// this many connections for this long.
func (d *Daemon) stopIfUnused(connections int, period time.Duration) bool {
	d.clients.mu.Lock()
	defer d.clients.mu.Unlock()
	if len(d.clients.open) > connections || d.isBusy() {
		d.clients.lastUse = time.Now()
		return false
	}
	if time.Since(d.clients.lastUse) < period {
		return false
	}
	d.end(stopped)
	return true
}
