package voice

import (
	"cmp"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// Mode is why the microphone is open.
type Mode string

// The microphone is closed when the mode is empty.
const (
	ModeListen Mode = "listen"
	ModeTalk   Mode = "talk"
	ModeCall   Mode = "call"
)

// State is what a display shows.
type State struct {
	Microphone Mode   `json:"microphone,omitempty"`
	CallID     string `json:"call_id,omitempty"`

	// Hearing lasts from a turn's first sound until its words are known.
	Hearing bool   `json:"hearing"`
	Partial string `json:"partial,omitempty"`

	Speaking bool   `json:"speaking"`
	Saying   string `json:"saying,omitempty"`
	Muted    bool   `json:"muted"`

	// Problem is the latest fault with its remedy, until that part works again.
	Problem string `json:"problem,omitempty"`

	// Setup is the progress of a set-up.
	Setup string `json:"setup,omitempty"`
}

// Level is how loud it is just now, from 0 to 1.
type Level struct {
	Speaker    float64 `json:"speaker"`
	Microphone float64 `json:"microphone"`
}

// State returns the present state.
func (s *Service) State() State {
	s.mu.Lock()
	defer s.mu.Unlock()
	state := s.state
	state.Speaking = len(s.speaking.queue) > 0
	state.Hearing = s.listening.turns > 0
	state.Problem = cmp.Or(s.listeningProblem, s.speakingProblem)
	if m := s.listening.microphone; m != nil {
		state.Microphone, state.CallID = m.mode, m.callID
	}
	return state
}

// Changed returns a channel that closes when State may have changed.
func (s *Service) Changed() <-chan struct{} { return s.changed.Changed() }

// Level returns the present loudness.
func (s *Service) Level() Level {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.level
}

// LevelChanged returns a channel that closes when Level has changed.
func (s *Service) LevelChanged() <-chan struct{} { return s.moved.Changed() }

// Busy reports whether anything is going on that the daemon must stay for.
func (s *Service) Busy() bool {
	state := s.State()
	return state.Microphone != "" || state.Hearing || state.Speaking || state.Setup != ""
}

// update makes a change under the lock, and announces it.
func (s *Service) update(change func()) {
	s.mu.Lock()
	change()
	s.mu.Unlock()
	s.changed.Notify()
}

func (s *Service) setLevel(which *float64, level float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if *which != level {
		*which = level
		s.moved.Notify()
	}
}

// report sets one of the problems, or clears it if err is nil.
func (s *Service) report(problem *string, err error) {
	message := ""
	if err != nil {
		message = fault.From(err).Message
		s.options.Log.Warn("voice", "problem", message)
	}
	s.update(func() { *problem = message })
}
