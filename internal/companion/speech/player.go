package speech

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/companion/speech/device"
	"github.com/deskrig/deskrig/internal/companion/speech/echo"
	"github.com/deskrig/deskrig/internal/companion/voice/pcm"
	"github.com/deskrig/deskrig/internal/companion/voice/wire"
)

// linger keeps the speaker open between sentences and replies, since opening
// one can click or take a moment; after it, the device may sleep.
const linger = 10 * time.Second

// player feeds the speaker a little at a time, so that it can stop at once.
type player struct {
	played *echo.Reference

	mu      sync.Mutex // held for the whole of a clip
	speaker *device.Speaker
	choice  string
	rate    int
	closer  *time.Timer
	// silentAt is when the speaker will have played all that it was given.
	silentAt time.Time
}

func (p *player) play(ctx context.Context, request wire.Message, emit func(wire.Message)) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	clip := request.Sound
	if p.choice != request.Device || p.rate != clip.Rate || (p.speaker != nil && p.speaker.Lost()) {
		p.drain(ctx)
		p.close()
	}
	if p.speaker == nil {
		speaker, err := device.OpenSpeaker(request.Device, clip.Rate)
		if err != nil {
			return err
		}
		p.speaker, p.choice, p.rate = speaker, request.Device, clip.Rate
	}
	defer p.closeWhenIdle()
	for chunk := range slices.Chunk(clip.Samples, pcm.Count(clip.Rate, device.Chunk)) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := p.speaker.Write(chunk); err != nil {
			p.close()
			return err
		}
		written := pcm.Clip{Rate: clip.Rate, Samples: chunk}
		p.played.Add(written)
		p.silentAt = time.Now().Add(max(0, time.Until(p.silentAt)) + written.Duration())
		emit(wire.Message{Level: pcm.Level(chunk)})
	}
	if request.Drain {
		p.drain(ctx)
	}
	return nil
}

func (p *player) drain(ctx context.Context) {
	select {
	case <-time.After(time.Until(p.silentAt)):
	case <-ctx.Done():
	}
}

func (p *player) closeWhenIdle() {
	if p.closer != nil {
		p.closer.Stop()
	}
	p.closer = time.AfterFunc(linger, func() {
		// If a clip is playing, its end sets a new timer.
		if p.mu.TryLock() {
			defer p.mu.Unlock()
			p.close()
		}
	})
}

func (p *player) close() {
	if p.speaker != nil {
		p.speaker.Close()
		p.speaker = nil
	}
}
