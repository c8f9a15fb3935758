// Package device records from microphones and plays on speakers, in mono:
// through PulseAudio or PipeWire on Linux, Audio Queues on macOS and the
// waveform interface on Windows. The system converts sample rates. It knows
// nothing of speech.
package device

import (
	"context"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/companion/voice/pcm"
	"github.com/deskrig/deskrig/internal/companion/voice/wire"
)

const (
	// Chunk is the most that one Write takes.
	Chunk = 20 * time.Millisecond

	// queuedChunks is how far a speaker is fed ahead, and so how long it goes
	// on after the last Write.
	queuedChunks = 6

	// recordedChunks is how far a reader may fall behind the microphone.
	recordedChunks = 1500

	// stall is how long a device may neither give nor take sound before it
	// counts as lost. A Bluetooth headset takes seconds to wake.
	stall = 10 * time.Second
)

// stream is what the systems' streams have in common.
type stream struct {
	wire.Device

	// chosen says that the person named this device, so the system must not
	// move the stream to another.
	chosen bool

	// ended is done once the system has called lose.
	ended context.Context
	lose  func()

	// Close releases the device.
	Close func()
}

func (s *stream) find(choice string, input bool) error {
	s.ended, s.lose = context.WithCancel(context.Background())
	s.chosen = choice != ""
	all, err := List()
	if err == nil {
		s.Device, err = all.Choose(choice, input)
	}
	return err
}

// Lost reports whether the device has gone away.
func (s *stream) Lost() bool { return s.ended.Err() != nil }

func (s *stream) gone() error {
	return fault.New(fault.Unavailable,
		"The %s %q was unplugged or has stopped. Plug it in again, or choose another from `deskrig voice devices`.", s.Kind(), s.Name)
}

func (s *stream) refused(err error) error {
	return fault.New(fault.Unavailable,
		"The %s %q cannot be opened (%w). Check the system's sound and privacy settings.", s.Kind(), s.Name, err)
}

// Microphone is an open input, at pcm.MicrophoneRate.
type Microphone struct {
	stream
	chunks chan []int16
	unread []int16
}

// OpenMicrophone starts to record. The choice is a device's ID, or a part of
// its name, or empty for the default.
func OpenMicrophone(choice string) (*Microphone, error) {
	m := &Microphone{chunks: make(chan []int16, recordedChunks)}
	if err := m.find(choice, true); err != nil {
		return nil, err
	}
	if err := m.start(); err != nil {
		return nil, m.refused(err)
	}
	return m, nil
}

// deliver is called from the system's thread, which must not wait.
func (m *Microphone) deliver(data []byte) {
	select {
	case m.chunks <- pcm.Samples(data):
	default:
	}
}

// Read waits for the next n samples.
func (m *Microphone) Read(ctx context.Context, n int) ([]int16, error) {
	for len(m.unread) < n {
		select {
		case chunk := <-m.chunks:
			m.unread = append(m.unread, chunk...)
		case <-m.ended.Done():
			return nil, m.gone()
		case <-time.After(stall):
			return nil, m.gone()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	frame := m.unread[:n:n]
	m.unread = m.unread[n:]
	return frame, ctx.Err()
}

// Speaker is an open output.
type Speaker struct {
	stream
	rate int

	// offer queues data if the system has room for it. If it has none, it
	// calls wake once it does.
	offer func(data []byte) (taken bool, err error)
	woken chan struct{}
}

// OpenSpeaker prepares to play. The choice is as for OpenMicrophone.
func OpenSpeaker(choice string, rate int) (*Speaker, error) {
	s := &Speaker{rate: rate, woken: make(chan struct{}, 1)}
	if err := s.find(choice, false); err != nil {
		return nil, err
	}
	if err := s.start(); err != nil {
		return nil, s.refused(err)
	}
	return s, nil
}

func (s *Speaker) wake() {
	select {
	case s.woken <- struct{}{}:
	default:
	}
}

// Write waits until the device has room, and queues at most a Chunk.
func (s *Speaker) Write(samples []int16) error {
	data := pcm.Bytes(samples)
	for {
		taken, err := s.offer(data)
		if err != nil || s.Lost() {
			return s.gone()
		}
		if taken {
			return nil
		}
		select {
		case <-s.woken:
		case <-s.ended.Done():
		case <-time.After(stall):
			return s.gone()
		}
	}
}

// chunkBytes is the size of a Chunk at a sample rate.
func chunkBytes(rate int) uint32 { return uint32(2 * pcm.Count(rate, Chunk)) }
