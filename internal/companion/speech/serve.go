// Package speech is the inside of deskrig-speech: it answers the daemon's
// requests with sound devices and models. It keeps no policy and no queue, and
// only cmd/deskrig-speech may import it, since it loads native libraries.
package speech

import (
	"context"
	"sync"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/companion/speech/device"
	"github.com/deskrig/deskrig/internal/companion/speech/echo"
	"github.com/deskrig/deskrig/internal/companion/voice/wire"
)

type server struct {
	conn   *wire.Conn
	models models
	player player
	played echo.Reference

	running sync.Map // a request's ID → its context.CancelFunc
}

// Serve answers requests until the daemon closes the connection, or dies. It
// does not wait for those in progress: the microphone must close at once.
func Serve(conn *wire.Conn) {
	s := &server{conn: conn}
	s.player.played = &s.played
	for {
		request, err := conn.Receive()
		if err != nil {
			return
		}
		switch request.Op {
		case wire.Cancel:
			if cancel, ok := s.running.Load(request.ID); ok {
				cancel.(context.CancelFunc)()
			}
		default:
			ctx, cancel := context.WithCancel(context.Background())
			s.running.Store(request.ID, cancel)
			go func() {
				defer s.running.Delete(request.ID)
				defer cancel()
				s.answer(ctx, request)
			}()
		}
	}
}

func (s *server) answer(ctx context.Context, request wire.Message) {
	emit := func(m wire.Message) {
		m.ID = request.ID
		_ = s.conn.Send(m) // Serve learns of a broken pipe when it reads
	}
	result := wire.Message{Done: true}
	var err error
	switch request.Op {
	case wire.Transcribe:
		result.Text, err = s.models.transcribe(ctx, request)
	case wire.Synthesize:
		result.Sound, err = s.models.synthesize(ctx, request)
	case wire.Play:
		err = s.player.play(ctx, request, emit)
	case wire.Capture:
		err = s.capture(ctx, request, emit)
	case wire.ListDevices:
		result.Devices, err = device.List()
	default:
		err = fault.New(fault.Unavailable, "deskrig-speech does not know %q. Install the one that belongs to this deskrig.", request.Op)
	}
	if err != nil {
		result.Error = fault.From(err)
	}
	emit(result)
}
