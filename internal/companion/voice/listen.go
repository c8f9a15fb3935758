package voice

import (
	"context"
	"errors"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// Utterance is what the person has said so far in a turn, or all of it.
type Utterance struct {
	Text  string
	Final bool

	// CallID is empty for push-to-talk.
	CallID string
}

// listening is guarded by the service's lock.
type listening struct {
	// microphone is set from before the device opens until it has closed.
	microphone *microphone

	// turns counts those whose words are not yet known, and last is the newest.
	turns int
	last  *turn

	// language is that of the latest words, as prose.Language gives it.
	language string

	// held is true while the key is down. We do not speak meanwhile.
	held bool

	// silenced is what the key stopped, while it is down. cutOff is what a turn
	// stopped, while the sink has that turn.
	silenced, cutOff []*Speech

	// delivering is true while the sink has a turn.
	delivering bool
}

// Hearing reports whether the person is saying something, or the sink has yet to deal with it.
func (s *Service) Hearing() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	keyDown := s.listening.held || len(s.listening.silenced) > 0
	return keyDown || s.listening.turns > 0 || s.listening.delivering
}

func (l *listening) releaseKey() {
	l.held = false
	l.silenced = nil
}

// OnUtterance sets the sink for push-to-talk and calls. It is called in order,
// and never concurrently.
func (s *Service) OnUtterance(sink func(Utterance)) { s.update(func() { s.sink = sink }) }

// Listen returns the person's next turn. At ctx's deadline it returns what has
// been said by then, which may be nothing.
func (s *Service) Listen(ctx context.Context, env spawn.Env, language string) (string, error) {
	m, err := s.open(env, ModeListen, language)
	if err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, func() {
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			m.order(finish)
		} else {
			m.order(abort)
		}
	})()
	<-m.ended
	return m.answer, m.err
}

// PressToTalk silences us and starts a turn that lasts until ReleaseToTalk. It
// opens the microphone, unless that is open already.
func (s *Service) PressToTalk(env spawn.Env) error {
	s.update(func() {
		s.listening.silenced = s.speaking.live()
		stopAll(s.listening.silenced)
	})
	_, err := s.open(env, ModeTalk, "")
	if err != nil {
		s.update(func() { s.listening.silenced = nil })
	}
	return err
}

// ReleaseToTalk ends the turn, whose words then go to the sink.
func (s *Service) ReleaseToTalk() {
	if m := s.microphone(); m != nil {
		m.order(release)
	}
}

// CancelTalk drops the turn in progress, even if it only waits for its words.
// A call goes on; otherwise the microphone closes.
func (s *Service) CancelTalk() {
	s.mu.Lock()
	if last := s.listening.last; last != nil {
		last.drop()
	}
	s.mu.Unlock()
	if m := s.microphone(); m != nil {
		m.order(cancel)
	}
}

// StartCall keeps the microphone open, and sends each turn to the sink. It
// returns the call's ID, which stays the same if one is going on.
func (s *Service) StartCall(env spawn.Env) (string, error) {
	m, err := s.open(env, ModeCall, "")
	if err != nil {
		return "", err
	}
	return m.callID, nil
}

// StopCall returns once the microphone is closed, and reports whether there
// was a call. A turn in progress is still delivered.
func (s *Service) StopCall() bool {
	m := s.microphone()
	if m == nil || m.mode != ModeCall {
		return false
	}
	m.order(finish)
	<-m.closed
	return true
}

func (s *Service) microphone() *microphone {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.listening.microphone
}

// open returns once the microphone is open for a mode.
func (s *Service) open(env spawn.Env, mode Mode, language string) (*microphone, error) {
	fresh, err := s.newMicrophone(s.settingsFor(env), mode, language)
	if err != nil {
		if language == "" || !fault.Is(err, fault.InvalidArgument) {
			s.report(&s.listeningProblem, err)
		}
		return nil, err
	}
	for {
		var m *microphone
		s.update(func() {
			if err = s.stopping(); err == nil && s.listening.microphone == nil {
				s.listening.microphone = fresh
				s.work.Go(fresh.run)
			}
			m = s.listening.microphone
		})
		switch {
		case err != nil:
			return nil, err
		case m == fresh:
		case m.closing.Load():
			<-m.closed
			continue
		case mode == ModeTalk:
			m.order(press)
		case mode != ModeCall || m.mode != ModeCall:
			return nil, m.busy()
		}
		select {
		case <-m.opened:
			return m, nil
		case <-m.closed:
			return m, m.deviceErr
		}
	}
}

func (m *microphone) busy() error {
	if m.mode == ModeCall {
		return fault.New(fault.Busy,
			"A call has the microphone. Its turns arrive through companion_socket_wait; end it with voice_call_stop.")
	}
	return fault.New(fault.Busy, "The microphone is in use for another turn. Try again in a moment.")
}
