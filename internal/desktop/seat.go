package desktop

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/driver"
)

// holdSeat is how long an agent counts as driving after its last input: about
// the time that it takes to think of the next.
const holdSeat = 30 * time.Second

// Agent is who sends input.
type Agent struct {
	ID, Name string
	// Gone is closed when the agent disconnects. It may be nil.
	Gone <-chan struct{}
}

// seat lets one agent drive at a time.
type seat struct {
	// turn is held during a call, so that one agent's calls do not interleave.
	turn chan struct{}

	mu    sync.Mutex
	lease *lease
	// Our own Esc is not the person's.
	sendingEscape bool
	sentEscape    time.Time
}

// lease is one agent's time at the seat, during which Esc is watched.
type lease struct {
	agent   Agent
	ctx     context.Context
	end     context.CancelCauseFunc
	calls   int
	idle    *time.Timer
	watched bool
}

func (l *lease) free() bool {
	select {
	case <-l.agent.Gone:
		return l.calls == 0
	default:
		return l.ctx.Err() != nil
	}
}

func errStopped() error {
	return fault.New(fault.Cancelled, "The person pressed Esc, or the desktop's stop button, to stop you. Send no more input until they tell you to go on.").With("stopped_by", "escape")
}

// Drive lends the mouse and keyboard to act. Its context also ends when the
// person presses Esc.
func (d *Desk) Drive(ctx context.Context, agent Agent, act func(context.Context, *Hands) error) error {
	if err := d.desks.Stopped(agent.ID); err != nil {
		return err
	}
	l, err := d.sit(agent)
	if err != nil {
		return err
	}
	defer d.rise(l)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(l.ctx, func() { cancel(context.Cause(l.ctx)) })()

	if err = d.take(ctx, d.seat.turn); err == nil {
		defer func() { <-d.seat.turn }()
		if err = d.watchEscape(l); err == nil {
			hands := &Hands{desk: d, lease: l}
			defer hands.letGo(ctx)
			err = act(ctx, hands)
		}
	}
	if stopped, ok := errors.AsType[*fault.Error](context.Cause(l.ctx)); ok && errors.Is(err, stopped) {
		_ = d.desks.Stopped(agent.ID) // this call tells it
	}
	return err
}

func (d *Desk) sit(agent Agent) (*lease, error) {
	s := &d.seat
	s.mu.Lock()
	defer s.mu.Unlock()
	l := s.lease
	if l != nil && l.agent.ID != agent.ID && !l.free() {
		return nil, fault.New(fault.Busy, "Another agent (%s) is using the mouse and keyboard. They are free %d s after its last input; try again then.", l.agent.Name, holdSeat/time.Second)
	}
	if l == nil || l.agent.ID != agent.ID || l.calls == 0 && !l.idle.Stop() || l.ctx.Err() != nil {
		if l != nil {
			l.end(nil)
		}
		l = &lease{}
		l.ctx, l.end = context.WithCancelCause(d.life)
		s.lease = l
	}
	l.agent = agent
	l.calls++
	return l, nil
}

func (d *Desk) rise(l *lease) {
	d.seat.mu.Lock()
	defer d.seat.mu.Unlock()
	if l.calls--; l.calls == 0 {
		l.idle = time.AfterFunc(holdSeat, func() { l.end(nil) })
	}
}

// watchEscape is called with the turn held.
func (d *Desk) watchEscape(l *lease) error {
	watcher, ok := d.driver.(driver.EscapeWatcher)
	if !ok || l.watched {
		return nil
	}
	err := watcher.WatchEscape(l.ctx, func() {
		// A driver that polls sees our Esc a moment after it was sent.
		const echo = 30 * time.Millisecond
		d.seat.mu.Lock()
		ours := d.seat.sendingEscape || time.Since(d.seat.sentEscape) < echo
		d.seat.mu.Unlock()
		if !ours {
			d.stop()
		}
	})
	if l.watched = err == nil || errors.Is(err, errors.ErrUnsupported); l.watched {
		return nil
	}
	return err
}

// stop ends the lease as the person's Esc does.
func (d *Desk) stop() {
	d.seat.mu.Lock()
	defer d.seat.mu.Unlock()
	l := d.seat.lease
	if l == nil || l.ctx.Err() != nil {
		return
	}
	d.desks.mu.Lock()
	d.desks.untold = l.agent.ID
	hooks := d.desks.onEscape
	d.desks.mu.Unlock()
	l.end(errStopped())
	// The driver's reader calls this, and must not wait on the hooks.
	go func(agent string) {
		for _, hook := range hooks {
			hook(agent)
		}
	}(l.agent.ID)
}

// OnEscape adds a hook that is called, with the agent's ID, when the person
// stops an agent that is driving.
func (d *Desks) OnEscape(hook func(agent string)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.onEscape = append(d.onEscape, hook)
}

// Stopped returns an error, once, to an agent that was stopped between calls.
func (d *Desks) Stopped(agent string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.untold == "" || d.untold != agent {
		return nil
	}
	d.untold = ""
	return errStopped()
}

// Release says that an agent has finished, so that another may drive at once.
func (d *Desks) Release(agent string) {
	for _, desk := range d.all() {
		desk.seat.mu.Lock()
		if l := desk.seat.lease; l != nil && l.agent.ID == agent && l.calls == 0 {
			l.end(nil)
		}
		desk.seat.mu.Unlock()
	}
}
