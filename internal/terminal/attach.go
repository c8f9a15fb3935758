package terminal

import (
	"context"
	"io"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// Attach shows the session on a person's terminal, from its scrollback on, and
// types what comes from there. It returns when the session, peer or ctx ends; a
// read of peer may then still be under way, until the caller closes it.
func (s *Session) Attach(ctx context.Context, peer io.ReadWriter) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.attached.Store(true)
	a := attachment{session: s, peer: peer}
	go func() {
		defer cancel()
		a.forwardKeys(ctx)
	}()
	if s.console.display == nil {
		return a.followText(ctx)
	}
	return a.followScreen(ctx)
}

// WasAttached reports whether a person has had the session on a terminal.
func (s *Session) WasAttached() bool { return s.attached.Load() }

// Attachable returns why Attach would fail now, or nil.
func (s *Session) Attachable() error {
	s.console.mu.Lock()
	defer s.console.mu.Unlock()
	return checkRoomForViewer(s.console)
}

// Resize changes the terminal's size.
func (s *Session) Resize(cols, rows int) error {
	c := s.console
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.checkTerminal(); err != nil {
		return err
	}
	c.display.screen.Resize(cols, rows)
	c.text.transcript.SetWidth(cols)
	c.display.resized = true
	c.commit()
	c.announce()
	return s.program.process.Resize(cols, rows)
}

func checkRoomForViewer(c *console) error {
	if c.display != nil && len(c.display.viewers) == maxViewers {
		return fault.New(fault.Busy, "Session %s already has %d viewers. Detach one first.", c.id, maxViewers)
	}
	return nil
}

// attachment joins a session to one person's terminal.
type attachment struct {
	session *Session
	peer    io.ReadWriter
}

func (a attachment) forwardKeys(ctx context.Context) {
	keys := make([]byte, 4096)
	for ctx.Err() == nil {
		n, err := a.peer.Read(keys)
		if n > 0 {
			_ = a.session.Type(keys[:n])
		}
		if err != nil {
			return
		}
	}
}

func (a attachment) followScreen(ctx context.Context) error {
	v, past, err := a.join()
	if err != nil {
		return err
	}
	defer a.leave(v)
	if _, err := a.peer.Write(past); err != nil {
		return err
	}
	c := a.session.console
	var output []byte
	for {
		changed := a.session.Changed()
		last := !a.session.Live()
		c.mu.Lock()
		output = c.display.takeBacklog(v, output)
		c.mu.Unlock()
		more, err := a.deliver(ctx, output, last, changed)
		if !more {
			return err
		}
	}
}

// followText stands in for the screen of a session that has none.
func (a attachment) followText(ctx context.Context) error {
	s := a.session
	var offset int64
	for {
		changed := s.Changed()
		last := !s.Live() && !s.Lingering()
		end := s.End()
		page, err := s.Read(max(offset, end-maxBacklog), end, maxBacklog)
		if err != nil {
			return err
		}
		offset = end
		more, err := a.deliver(ctx, withReturns(page.Text), last, changed)
		if !more {
			return err
		}
	}
}

// deliver writes output and, unless it is the last, waits for more.
func (a attachment) deliver(ctx context.Context, output []byte, last bool, changed <-chan struct{}) (more bool, err error) {
	if len(output) > 0 {
		_, err = a.peer.Write(output)
	}
	if err != nil || last {
		return false, err
	}
	select {
	case <-changed:
		return true, nil
	case <-ctx.Done():
		return false, nil
	}
}

func (a attachment) join() (v *viewer, past []byte, err error) {
	c := a.session.console
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := checkRoomForViewer(c); err != nil {
		return nil, nil, err
	}
	v, past = c.display.addViewer()
	c.announce()
	return v, past, nil
}

func (a attachment) leave(v *viewer) {
	c := a.session.console
	c.mu.Lock()
	defer c.mu.Unlock()
	c.display.removeViewer(v)
	c.lastUse = time.Now()
	c.announce()
}
