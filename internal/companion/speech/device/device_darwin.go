package device

import (
	"fmt"
	"unsafe"

	"github.com/deskrig/deskrig/internal/companion/voice/pcm"
)

// queue is an Audio Queue with buffers of one Chunk each.
type queue struct {
	system  *coreAudio
	handle  uintptr
	buffers []*queueBuffer
}

func status(call string, result int32) error {
	if result != 0 {
		return fmt.Errorf("%s gave status %d", call, result)
	}
	return nil
}

// open creates a queue. The system hands each buffer that it has finished
// with to onBuffer, on a thread of its own, and then gets it back.
func (s *stream) open(rate, buffers int, onBuffer func(*queueBuffer)) (*queue, error) {
	system, err := frameworks()
	if err != nil {
		return nil, err
	}
	const signedAndPacked = 4 | 8
	format := &streamFormat{rate: float64(rate), id: code("lpcm"), flags: signedAndPacked, packetBytes: 2, packetFrames: 1, frameBytes: 2,
		channels: 1, bitsPerChannel: 16}
	create := system.newOutput
	if s.Input {
		create = system.newInput
	}
	q := &queue{system: system, buffers: make([]*queueBuffer, buffers)}
	if err := status("AudioQueueNew", create(format, system.callback, 0, 0, 0, 0, &q.handle)); err != nil {
		return nil, err
	}
	system.handlers.Store(q.handle, func(buffer *queueBuffer) {
		if onBuffer(buffer); q.enqueue(buffer) != nil {
			s.lose()
		}
	})
	s.Close = func() {
		system.handlers.Delete(q.handle)
		system.dispose(q.handle, true)
	}
	if s.chosen {
		uid := system.newString(0, s.ID, utf8Encoding)
		err = status("AudioQueueSetProperty", system.setProperty(q.handle, code("aqcd"), &uid, uint32(unsafe.Sizeof(uid))))
		system.release(uid)
	}
	for i := 0; i < buffers && err == nil; i++ {
		err = status("AudioQueueAllocateBuffer", system.allocate(q.handle, chunkBytes(rate), &q.buffers[i]))
	}
	if err != nil {
		s.Close()
	}
	return q, err
}

func (q *queue) enqueue(buffer *queueBuffer) error {
	return status("AudioQueueEnqueueBuffer", q.system.enqueue(q.handle, buffer, 0, 0))
}

// start queues every buffer, and closes the stream if that fails.
func (q *queue) start(s *stream) (err error) {
	for i := 0; i < len(q.buffers) && err == nil; i++ {
		err = q.enqueue(q.buffers[i])
	}
	if err == nil {
		err = status("AudioQueueStart", q.system.start(q.handle, 0))
	}
	if err != nil {
		s.Close()
	}
	return err
}

func (m *Microphone) start() error {
	const buffers = 25
	q, err := m.open(pcm.MicrophoneRate, buffers, func(buffer *queueBuffer) { m.deliver(unsafe.Slice(buffer.data, buffer.size)) })
	if err != nil {
		return err
	}
	return q.start(&m.stream)
}

// start keeps the queue fed, with silence between sentences: one that has run
// dry may drop the buffers that come later.
func (s *Speaker) start() error {
	waiting := make(chan []byte, queuedChunks/2)
	fill := func(buffer *queueBuffer) {
		var data []byte
		select {
		case data = <-waiting:
			s.wake()
		default:
		}
		buffer.size = chunkBytes(s.rate)
		room := unsafe.Slice(buffer.data, buffer.size)
		clear(room[copy(room, data):])
	}
	s.offer = func(data []byte) (bool, error) {
		select {
		case waiting <- data:
			return true, nil
		default:
			return false, nil
		}
	}
	q, err := s.open(s.rate, queuedChunks, fill)
	if err != nil {
		return err
	}
	for _, buffer := range q.buffers {
		fill(buffer)
	}
	return q.start(&s.stream)
}
