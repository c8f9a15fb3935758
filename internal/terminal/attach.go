package terminal

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/terminal/screen"
)

const (
	maxViewers = 32

	// maxBacklog is how far a viewer may fall behind before it skips ahead.
	maxBacklog = 512 << 10

	// redraw clears a viewer's terminal before the screen is sent again.
	redraw = screen.LeaveAlternate + screen.ResetModes + "\x1b[H\x1b[2J"
)

// viewer is the output that an attached terminal has yet to get.
type viewer struct {
	backlog []byte
	behind  bool
}

// show never waits for a viewer. The caller holds s.mu.
func (s *Session) show(output []byte) {
	for _, v := range s.viewers {
		if v.behind = v.behind || len(v.backlog)+len(output) > maxBacklog; !v.behind {
			v.backlog = append(v.backlog, output...)
		}
	}
}

// Attach shows the session on a person's terminal, from its scrollback on, and
// types what comes from there. It returns when the session, peer or ctx ends; a
// read of peer may then still be under way, until the caller closes it.
func (s *Session) Attach(ctx context.Context, peer io.ReadWriter) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		defer cancel()
		for keys := make([]byte, 4096); ctx.Err() == nil; {
			n, err := peer.Read(keys)
			if n > 0 {
				_ = s.Type(keys[:n])
			}
			if err != nil {
				return
			}
		}
	}()
	if s.screen == nil {
		return s.followText(ctx, peer)
	}
	v, past, err := s.addViewer()
	if err != nil {
		return err
	}
	defer s.removeViewer(v)
	if _, err := peer.Write(past); err != nil {
		return err
	}
	var output []byte
	for {
		changed, over := s.Changed(), event.Closed(s.exited)
		s.mu.Lock()
		if output, v.backlog = v.backlog, output[:0]; v.behind {
			output, v.behind = append(append(output[:0], redraw...), s.screen.Replay(screen.ShortScrollback)...), false
		}
		s.mu.Unlock()
		if more, err := deliver(ctx, peer, output, over, changed); !more {
			return err
		}
	}
}

// followText stands in for the screen of a session that has none.
func (s *Session) followText(ctx context.Context, peer io.Writer) error {
	for offset := int64(0); ; {
		changed, over := s.Changed(), event.Closed(s.exited) && !s.Lingering()
		end := s.End()
		page, err := s.Read(max(offset, end-maxBacklog), end, maxBacklog)
		if err != nil {
			return err
		}
		offset = end
		if more, err := deliver(ctx, peer, withReturns(page.Text), over, changed); !more {
			return err
		}
	}
}

// deliver writes output, and waits for more unless there can be none.
func deliver(ctx context.Context, peer io.Writer, output []byte, over bool, changed <-chan struct{}) (more bool, err error) {
	if len(output) > 0 {
		_, err = peer.Write(output)
	}
	if err != nil || over {
		return false, err
	}
	select {
	case <-changed:
		return true, nil
	case <-ctx.Done():
		return false, nil
	}
}

// Attachable returns why Attach would fail now, or nil.
func (s *Session) Attachable() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.roomForViewer()
}

func (s *Session) roomForViewer() error {
	if len(s.viewers) == maxViewers {
		return fault.New(fault.Busy, "Session %s already has %d viewers. Detach one first.", s.ID, maxViewers)
	}
	return nil
}

// addViewer also returns what the viewer starts with. A session that somebody
// has watched keeps more of that, for when they come back.
func (s *Session) addViewer() (v *viewer, past []byte, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.roomForViewer(); err != nil {
		return nil, nil, err
	}
	v, s.screen.Scrollback = &viewer{}, screen.LongScrollback
	s.viewers = append(s.viewers, v)
	s.announce()
	return v, s.screen.Replay(screen.LongScrollback), nil
}

func (s *Session) removeViewer(v *viewer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.viewers = slices.DeleteFunc(s.viewers, func(other *viewer) bool { return other == v })
	s.lastUse = time.Now()
	s.announce()
}

// Resize changes the terminal's size.
func (s *Session) Resize(cols, rows int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.checkInput(); err != nil {
		return err
	}
	s.screen.Resize(cols, rows)
	s.transcript.SetWidth(cols)
	s.announce()
	return s.process.Resize(cols, rows)
}

func withReturns(text string) []byte { return []byte(strings.ReplaceAll(text, "\n", "\r\n")) }
