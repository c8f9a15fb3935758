package page

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"sync"

	"github.com/coder/websocket"

	"github.com/deskrig/deskrig/internal/base/event"
)

const (
	idSize = 4

	// A browser takes bytes off a socket far faster than it draws them, so a
	// stream sends only a window ahead of what the page says it has drawn.
	// Small pieces let the page answer keys between them.
	window    = 32 << 10
	pieceSize = 4 << 10

	// maxUnread bounds a paste into a program that is not reading.
	maxUnread = 16 << 20
)

// stream is one call's share of a page's socket.
type stream struct {
	page   *page
	id     uint32
	ctx    context.Context
	cancel context.CancelFunc

	changed event.Signal
	mu      sync.Mutex
	unread  bytes.Buffer
	undrawn int
}

func newStream(p *page, id uint32) *stream {
	ctx, cancel := context.WithCancel(p.life)
	return &stream{page: p, id: id, ctx: ctx, cancel: cancel}
}

// receive takes the page's input and acknowledgements. It never blocks.
func (s *stream) receive(input []byte, drawn int) {
	defer s.changed.Notify()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.undrawn -= min(max(drawn, 0), s.undrawn)
	if s.unread.Len()+len(input) > maxUnread {
		s.cancel()
		return
	}
	s.unread.Write(input)
}

// when runs step under the lock until it succeeds or the stream ends.
func (s *stream) when(step func() bool) bool {
	for s.ctx.Err() == nil {
		changed := s.changed.Changed()
		s.mu.Lock()
		done := step()
		s.mu.Unlock()
		if done {
			return true
		}
		select {
		case <-changed:
		case <-s.ctx.Done():
		}
	}
	return false
}

func (s *stream) Read(into []byte) (n int, err error) {
	if !s.when(func() bool { n, _ = s.unread.Read(into); return n > 0 || len(into) == 0 }) {
		return 0, io.EOF
	}
	return n, nil
}

func (s *stream) Write(data []byte) (int, error) {
	for sent := 0; sent < len(data); {
		piece := data[sent:min(len(data), sent+pieceSize)]
		reserve := func() bool {
			room := s.undrawn < window
			if room {
				s.undrawn += len(piece)
			}
			return room
		}
		if !s.when(reserve) {
			return sent, io.ErrClosedPipe
		}
		frame := binary.BigEndian.AppendUint32(make([]byte, 0, idSize+len(piece)), s.id)
		if err := s.page.conn.Write(s.page.life, websocket.MessageBinary, append(frame, piece...)); err != nil {
			return sent, err
		}
		sent += len(piece)
	}
	return len(data), nil
}
