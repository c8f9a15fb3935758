package voice

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/permission"
	"github.com/deskrig/deskrig/internal/companion/voice/child"
	"github.com/deskrig/deskrig/internal/companion/voice/pcm"
	"github.com/deskrig/deskrig/internal/companion/voice/wire"
)

// order is what the person, or a caller, wants of an open microphone.
type order int

const (
	press   order = iota // hold the turn open
	release              // end the turn
	cancel               // drop the turn
	finish               // end the turn and close
	abort                // drop the turn and close
)

const (
	frameTime = wire.FrameSize * time.Second / pcm.MicrophoneRate

	// deadFrames of pure zeros, 3 s, come from no working microphone.
	deadFrames = 94

	// releaseFrames are still taken after the key is let go in mid-word: the
	// end of the word is on its way from the device.
	releaseFrames = 4

	waitingFrames = 2000
)

// microphone is one opening of the device. Its goroutine owns all but the
// channels, and what is read after they close.
type microphone struct {
	service   *Service
	settings  settings
	mode      Mode
	callID    string
	request   wire.Message
	recognize recognizer

	orders  chan order
	closing atomic.Bool

	// The device opens and closes; then the last turn's words are known.
	opened, closed, ended chan struct{}
	deviceErr, err        error
	answer                string

	close     context.CancelCauseFunc
	turnsDone sync.WaitGroup
	device    string
	frames    int
	alive     bool
	segmenter segmenter
	turn      *turn

	// releasing counts down the frames until a released turn ends.
	releasing int

	// breathing is the turn that a pause has ended, until another begins.
	breathing *turn
}

func (s *Service) newMicrophone(c settings, mode Mode, language string) (*microphone, error) {
	_, missing := child.Find(c.env)
	recognize, noRecognizer := s.recognizerFor(c, language)
	request, noDetector := c.store.Detector()
	if err := cmp.Or(missing, noRecognizer, noDetector); err != nil {
		return nil, err
	}
	request.Op, request.Device = wire.Capture, c.Voice.Microphone
	m := &microphone{
		service: s, settings: c, mode: mode, request: request, recognize: recognize,
		orders: make(chan order, 8), opened: make(chan struct{}), closed: make(chan struct{}), ended: make(chan struct{}),
		segmenter: segmenter{silence: silenceFrames(c)},
	}
	if mode == ModeCall {
		m.callID = newID("call_")
	}
	return m, nil
}

func silenceFrames(c settings) int {
	return int(time.Duration(c.Voice.SilenceMS) * time.Millisecond / frameTime)
}

// closes reports whether the microphone closes after an order.
func (m *microphone) closes(o order) bool {
	return o == finish || o == abort || (o == cancel && m.mode != ModeCall) || (o == release && m.mode == ModeTalk)
}

func (m *microphone) order(o order) {
	if m.closes(o) {
		m.closing.Store(true)
	}
	select {
	case m.orders <- o:
	case <-m.closed:
	}
}

func (m *microphone) run() {
	s := m.service
	defer close(m.ended)
	ctx, closeWith := context.WithCancelCause(s.ctx)
	m.close = closeWith
	m.hold(m.mode == ModeTalk)
	m.deviceErr = m.record(ctx)
	closeWith(nil)
	m.endBreath(false)
	m.endTurn()
	if m.deviceErr == nil && !m.alive && m.frames >= deadFrames/4 {
		m.deviceErr = m.dead()
	}
	if m.deviceErr != nil {
		s.report(&s.listeningProblem, m.deviceErr)
	}
	s.setLevel(&s.level.Microphone, 0)
	s.update(func() { s.listening.microphone = nil })
	close(m.closed)
	m.turnsDone.Wait()
	if m.answer == "" {
		m.err = cmp.Or(m.err, m.deviceErr)
	}
}

// record returns when the device has closed.
func (m *microphone) record(ctx context.Context) error {
	s := m.service
	takeDown, err := m.show(ctx)
	if err != nil {
		return err
	}
	defer takeDown()
	s.work.Go(func() {
		// The models load while the person draws breath.
		if _, err := m.recognize(ctx, nil); err != nil {
			m.close(err)
			return
		}
		s.loadVoice(m.settings)
	})
	events, result := make(chan wire.Message, waitingFrames), make(chan error, 1)
	go func() {
		_, err := s.devices.Call(ctx, m.settings.soundEnv(), m.request, func(event wire.Message) {
			select {
			case events <- event:
			default:
			}
		})
		result <- err
	}()
	for {
		select {
		case event := <-events:
			if ctx.Err() == nil {
				m.hear(event)
			}
		case o := <-m.orders:
			m.obey(o)
		case err := <-result:
			if err = cmp.Or(context.Cause(ctx), err); errors.Is(err, context.Canceled) {
				return nil
			}
			return err
		}
	}
}

func (m *microphone) obey(o order) {
	switch {
	case o == press:
		m.endBreath(false)
		m.hold(true)
		return
	case o == release && !m.segmenter.held:
		return
	case o == release && m.turn != nil && m.segmenter.quiet < releaseFrames:
		m.releasing = releaseFrames
		return
	case m.turn != nil && (o == cancel || o == abort):
		m.turn.drop()
	}
	m.endTurn()
	if m.closes(o) {
		m.close(nil)
	}
}

func (m *microphone) hear(event wire.Message) {
	s := m.service
	if len(event.Sound.Samples) == 0 {
		if m.device == "" { // it is named again after a crash
			s.report(&s.listeningProblem, nil)
			close(m.opened)
		}
		m.device = cmp.Or(event.Device, "default")
		return
	}
	m.watchForLife(event.Sound.Samples)
	s.setLevel(&s.level.Microphone, pcm.Level(event.Sound.Samples))
	s.mu.Lock()
	deaf := time.Now().Before(s.speaking.deafUntil) || (event.Overlap && !m.settings.Voice.BargeIn)
	s.mu.Unlock()

	m.countBreath()
	step := m.segmenter.next(event.Sound.Samples, event.Voiced && (!deaf || m.segmenter.held), event.Overlap)
	if len(step.samples) > 0 {
		if m.turn == nil {
			m.turn = m.startTurn()
			m.endBreath(true)
		}
		m.turn.add(step.samples, step.pause)
	}
	if m.releasing > 0 {
		m.releasing--
		step.end = step.end || m.releasing == 0
	}
	if step.end {
		if m.mode == ModeCall && m.segmenter.paused() {
			m.startBreath()
		}
		m.endTurn()
		if m.mode == ModeTalk {
			m.closing.Store(true)
			m.close(nil)
		}
	}
}

func (m *microphone) endTurn() {
	m.segmenter.reset()
	m.hold(false)
	if m.turn != nil {
		m.turn.end()
		m.turn = nil
	}
}

func (m *microphone) hold(held bool) {
	m.segmenter.held, m.releasing = held, 0
	if s := m.service; held {
		s.update(func() { s.listening.held = true })
	} else {
		s.update(s.listening.releaseKey)
	}
}

// watchForLife leaves a silent microphone open, since some mute themselves
// until there is speech.
func (m *microphone) watchForLife(samples []int16) {
	m.frames++
	if m.alive {
		return
	}
	m.alive = slices.ContainsFunc(samples, func(sample int16) bool { return sample != 0 })
	if s := m.service; m.alive && m.frames > deadFrames {
		s.report(&s.listeningProblem, nil)
	} else if !m.alive && m.frames == deadFrames {
		s.report(&s.listeningProblem, m.dead())
	}
}

func (m *microphone) dead() error {
	if runtime.GOOS == "darwin" { // without the permission it gives silence, not an error
		return fault.New(fault.Unavailable, "The microphone %q gives no signal at all. It is muted, or not allowed. %s",
			m.device, permission.Advice(permission.Microphone))
	}
	return fault.New(fault.Unavailable,
		"The microphone %q gives no signal at all. "+
			"Unmute it, allow Deskrig to use it in the system's privacy settings, or choose another from `deskrig voice devices`.", m.device)
}
