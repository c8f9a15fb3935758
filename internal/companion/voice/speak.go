package voice

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/companion/voice/prose"
)

const (
	// maxText is about an hour of English.
	maxText  = 64 << 10
	maxQueue = 1000
)

// Outcome is how a speech ended.
type Outcome string

// The outcomes. A text with nothing to say in it counts as played.
const (
	Played  Outcome = "played"
	Stopped Outcome = "stopped"
	Muted   Outcome = "muted"
	Failed  Outcome = "failed"
)

// Speech is one text in the queue.
type Speech struct {
	ID string

	settings settings
	text     string
	ctx      context.Context
	stop     context.CancelFunc

	// sounds brings the sentences as they are synthesized, a few ahead.
	sounds      chan sound
	synthesize  sync.Once
	synthesized chan struct{}

	// said counts the sentences that were played to their end.
	said atomic.Int32

	done    chan struct{}
	outcome Outcome
	err     error
}

// Done returns a channel that closes when the speech has ended, in any way.
func (p *Speech) Done() <-chan struct{} { return p.done }

// Stop ends this speech, or takes it out of the queue.
func (p *Speech) Stop() { p.stop() }

// Outcome waits for the end. The error is why it failed or, beside Played, why
// the system's voice had to stand in.
func (p *Speech) Outcome() (Outcome, error) {
	<-p.done
	return p.outcome, p.err
}

func (p *Speech) end(outcome Outcome, err error) {
	p.outcome, p.err = outcome, err
	p.stop()
	close(p.done)
}

// speaking is guarded by the service's lock.
type speaking struct {
	// queue starts with the speech that is playing.
	queue []*Speech

	// pause ends the sentence that is playing, to be said again later.
	pause context.CancelFunc

	// recent is the last sentences played, and deafUntil is when one that
	// deskrig-speech did not play, and so cannot recognise, has died away.
	recent    []string
	deafUntil time.Time
}

// Speak queues a text, which may be Markdown. With interrupt, all that was
// queued before it is dropped.
func (s *Service) Speak(env spawn.Env, text string, interrupt bool) (speech *Speech, err error) {
	if len(text) > maxText {
		return nil, fault.New(fault.TooLarge,
			"The text is %d bytes, and at most %d are spoken at once. Send it in parts.", len(text), maxText)
	}
	speech = &Speech{
		ID:          newID("speak_"),
		settings:    s.settingsFor(env),
		text:        text,
		sounds:      make(chan sound, 2),
		synthesized: make(chan struct{}),
		done:        make(chan struct{}),
	}
	speech.ctx, speech.stop = context.WithCancel(s.ctx)
	if interrupt {
		s.StopSpeaking()
	}
	s.update(func() {
		switch err = s.stopping(); {
		case err != nil:
		case s.state.Muted:
			speech.end(Muted, nil)
		case len(s.speaking.queue) >= maxQueue && !interrupt:
			err = fault.New(fault.Busy, "%d texts are waiting to be spoken. Wait for them, or drop them with tts_stop.", maxQueue)
		default:
			s.speaking.queue = append(s.speaking.queue, speech)
			s.synthesizeAhead()
			if len(s.speaking.queue) == 1 {
				s.work.Go(func() { s.playQueue(speech) })
			}
		}
	})
	if err != nil {
		speech.stop()
		return nil, err
	}
	return speech, nil
}

// StopSpeaking drops the speech in progress and all that waits, and reports
// whether there was any.
func (s *Service) StopSpeaking() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return stopAll(s.speaking.queue)
}

// Unsaid returns what the person has yet to hear, a text for each speech: of those in
// the queue and, while the sink has a turn, of those that the turn cut off.
func (s *Service) Unsaid() (texts []string) {
	s.mu.Lock()
	speeches := slices.Concat(s.listening.cutOff, s.speaking.live())
	s.mu.Unlock()
	for _, speech := range speeches {
		if rest := prose.Sentences(speech.text)[speech.said.Load():]; len(rest) > 0 {
			texts = append(texts, strings.Join(rest, "\n\n"))
		}
	}
	return texts
}

// live returns the queue without what has been stopped.
func (s *speaking) live() []*Speech {
	return slices.DeleteFunc(slices.Clone(s.queue), func(speech *Speech) bool { return speech.ctx.Err() != nil })
}

func stopAll(speeches []*Speech) (stopped bool) {
	for _, speech := range speeches {
		stopped = stopped || speech.ctx.Err() == nil
		speech.stop()
	}
	return stopped
}

// SetMuted silences the speaker, or lets it speak again.
func (s *Service) SetMuted(muted bool) {
	s.update(func() {
		if s.state.Muted = muted; muted {
			stopAll(s.speaking.queue)
		}
	})
}

// synthesizeAhead sets the first two speeches going, one after the other, so
// that a reply sent in segments has no gaps. The caller holds the lock.
func (s *Service) synthesizeAhead() {
	queue := s.speaking.queue
	for i, speech := range queue[:min(2, len(queue))] {
		before := queue[max(0, i-1)]
		speech.synthesize.Do(func() {
			s.work.Go(func() {
				if before != speech {
					<-before.synthesized
				}
				s.synthesizeAll(speech)
			})
		})
	}
}

func (s *Service) synthesizeAll(speech *Speech) {
	defer close(speech.synthesized)
	defer close(speech.sounds)
	if speech.ctx.Err() != nil {
		return
	}
	sentences := prose.Sentences(speech.text)
	for i := 0; i < len(sentences) && speech.ctx.Err() == nil; i++ {
		sound := s.soundOf(speech.ctx, speech.settings, sentences[i])
		sound.last = i == len(sentences)-1
		select {
		case speech.sounds <- sound:
		case <-speech.ctx.Done():
		}
	}
}

// playQueue runs from the first speech until the queue is empty.
func (s *Service) playQueue(speech *Speech) {
	for speech != nil {
		outcome, err := s.play(speech)
		if outcome != Stopped {
			s.report(&s.speakingProblem, err)
		}
		s.setLevel(&s.level.Speaker, 0)
		ended := speech
		s.update(func() {
			s.state.Saying, speech = "", nil
			if s.speaking.queue = slices.Delete(s.speaking.queue, 0, 1); len(s.speaking.queue) > 0 {
				speech = s.speaking.queue[0]
				s.synthesizeAhead()
			}
		})
		ended.end(outcome, err)
	}
}
