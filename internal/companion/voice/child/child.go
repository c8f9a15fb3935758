// Package child runs deskrig-speech: it starts one on first use, starts
// another if it dies or hangs, and ends it when it has long been idle. It
// knows nothing of what the requests mean.
package child

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/companion/voice/wire"
)

const (
	program = "deskrig-speech"

	// idleLimit is when a process gives back its models' memory.
	idleLimit = 30 * time.Minute

	// healthy is how long a request must have run for a second crash to count
	// as a new one.
	healthy = 10 * time.Second
)

// Find returns the path of deskrig-speech: beside this program, or on PATH.
func Find(env spawn.Env) (string, error) {
	path, err := env.FindSibling(program)
	if err != nil {
		return "", fault.New(fault.Unavailable,
			"%s is not installed. Put it beside deskrig: `go install ./cmd/deskrig-speech` in Deskrig's source.", program)
	}
	return path, nil
}

// Child is one place for a process. Its zero value, with Log, is ready.
type Child struct {
	Log *slog.Logger

	mu      sync.Mutex
	process *process
	env     spawn.Env
	threads int
	calls   int
	idle    *time.Timer
}

// Call sends a request and waits for its result. onEvent must not block. If
// the process crashes, the request is sent once more, to a new one.
func (c *Child) Call(ctx context.Context, env spawn.Env, request wire.Message, onEvent func(wire.Message)) (wire.Message, error) {
	for first := true; ; first = false {
		if err := ctx.Err(); err != nil {
			return wire.Message{}, err
		}
		p, err := c.acquire(env, request.Threads)
		if err != nil {
			return wire.Message{}, err
		}
		began := time.Now()
		result, err := p.call(ctx, request, onEvent)
		c.release()
		if !errors.Is(err, errEnded) {
			return result, err
		}
		c.Log.Warn("the speech process ended", "request", request.Op, "cause", p.cause)
		if first || time.Since(began) > healthy {
			continue
		}
		if request.Model.Weights != "" {
			return result, fault.New(fault.Unavailable,
				"%s crashed twice with the model %s (%s). Run `deskrig voice setup` to check and repair it.",
				program, request.Model.Weights, p.cause)
		}
		return result, fault.New(fault.Unavailable, "%s crashed twice (%s). Install it again, together with deskrig.", program, p.cause)
	}
}

// acquire replaces a process that is dead, or idle and started otherwise.
func (c *Child) acquire(env spawn.Env, threads int) (*process, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.process != nil && (c.process.hasEnded() || (c.calls == 0 && (threads != c.threads || !slices.Equal(env, c.env)))) {
		c.end()
	}
	if c.process == nil {
		p, err := start(env)
		if err != nil {
			return nil, err
		}
		c.process, c.env, c.threads = p, env, threads
	}
	c.calls++
	return c.process, nil
}

func (c *Child) release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls--
	if c.idle == nil {
		c.idle = time.AfterFunc(idleLimit, c.Rest)
	}
	c.idle.Reset(idleLimit)
}

// Rest ends the process unless it is in use. The next call starts a new one.
func (c *Child) Rest() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.calls == 0 {
		c.end()
	}
}

// Close ends the process, and returns when it is gone.
func (c *Child) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.end()
}

func (c *Child) end() {
	if c.process != nil {
		c.process.kill()
		<-c.process.ended
		c.process = nil
	}
}
