package desktop

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/lock"
	"github.com/deskrig/deskrig/internal/desktop/driver"
)

// leaseIdle is how long an agent counts as driving after its last input: about
// the time that it takes to think of the next.
const leaseIdle = 30 * time.Second

// Agent is who sends input.
type Agent struct {
	ID, Name string
	// Gone is closed when the agent disconnects. It may be nil.
	Gone <-chan struct{}
}

// seat lets one agent drive at a time.
type seat struct {
	// inputLock is held during a call, so that one agent's calls do not interleave.
	inputLock lock.Mutex

	mu    sync.Mutex
	lease *lease
	// These tell an Esc that the agent sent from one that the person pressed.
	sendingEscape bool
	sentEscape    time.Time
}

// lease is one agent's exclusive use of the input devices. Esc is watched while it lasts.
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

// renew stops the idle timer, and reports whether the lease still stands.
func (l *lease) renew() bool {
	if l.calls == 0 && !l.idle.Stop() {
		return false
	}
	return l.ctx.Err() == nil
}

func errStopped() error {
	return fault.New(fault.Cancelled,
		"The person pressed Esc, or the desktop's stop button, to stop you. "+
			"Send no more input until they tell you to go on.").With("stopped_by", "escape")
}

// Drive runs act with exclusive use of the mouse and keyboard. Its context also ends when the
// person presses Esc.
func (d *Desk) Drive(ctx context.Context, agent Agent, act func(context.Context, *Controller) error) error {
	if err := d.desks.Stopped(agent.ID); err != nil {
		return err
	}
	l, err := d.acquireLease(agent)
	if err != nil {
		return err
	}
	defer d.releaseLease(l)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(l.ctx, func() { cancel(context.Cause(l.ctx)) })()

	err = d.driveLocked(ctx, l, act)
	if stopped, ok := errors.AsType[*fault.Error](context.Cause(l.ctx)); ok && errors.Is(err, stopped) {
		_ = d.desks.Stopped(agent.ID) // this call's error tells the agent, so the next one need not
	}
	return err
}

func (d *Desk) driveLocked(ctx context.Context, l *lease, act func(context.Context, *Controller) error) error {
	if err := d.acquire(ctx, &d.seat.inputLock); err != nil {
		return err
	}
	defer d.seat.inputLock.Unlock()
	if err := d.watchEscape(l); err != nil {
		return err
	}
	controller := &Controller{desk: d, lease: l}
	defer controller.releaseHeld(ctx)
	return act(ctx, controller)
}

func (d *Desk) acquireLease(agent Agent) (*lease, error) {
	s := &d.seat
	s.mu.Lock()
	defer s.mu.Unlock()
	l := s.lease
	if l != nil && l.agent.ID != agent.ID && !l.free() {
		return nil, fault.New(fault.Busy,
			"Another agent (%s) is using the mouse and keyboard. They are free %d s after its last input; try again then.",
			l.agent.Name, leaseIdle/time.Second)
	}
	if l == nil || l.agent.ID != agent.ID || !l.renew() {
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

func (d *Desk) releaseLease(l *lease) {
	d.seat.mu.Lock()
	defer d.seat.mu.Unlock()
	l.calls--
	if l.calls == 0 {
		l.idle = time.AfterFunc(leaseIdle, func() { l.end(nil) })
	}
}

// watchEscape starts watching for the lease, once. The caller holds inputLock.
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
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	l.watched = true
	return nil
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
	d.desks.stoppedAgent = l.agent.ID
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
	if d.stoppedAgent == "" || d.stoppedAgent != agent {
		return nil
	}
	d.stoppedAgent = ""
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
