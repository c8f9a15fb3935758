package voice

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/deskrig/deskrig/internal/companion/voice/system"
	"github.com/deskrig/deskrig/internal/companion/voice/wire"
)

// recentSentences is how many sentences may still be echoing.
const recentSentences = 3

func (s *Service) play(speech *Speech) (Outcome, error) {
	var standIn error
	for sound := range speech.sounds {
		err := sound.err
		if err == nil {
			err = s.playSentence(speech, sound)
		}
		if speech.ctx.Err() != nil {
			break
		}
		if err != nil {
			return Failed, err
		}
		speech.said.Add(1)
		standIn = cmp.Or(standIn, sound.standIn)
	}
	if speech.ctx.Err() != nil {
		return Stopped, nil
	}
	return Played, standIn
}

// playSentence gives way when a person seems to speak. If that turns out to be
// a cough, the sentence starts over, and this time only words can stop it.
func (s *Service) playSentence(speech *Speech, sound sound) error {
	ctx, pause := context.WithCancel(speech.ctx)
	defer pause()
	err := s.playSound(ctx, pause, speech.settings, sound)
	if ctx.Err() != nil {
		s.setLevel(&s.level.Speaker, 0)
		return s.playSound(speech.ctx, nil, speech.settings, sound)
	}
	return err
}

func (s *Service) playSound(ctx context.Context, pause context.CancelFunc, c settings, sound sound) error {
	if err := s.takeFloor(ctx, pause, sound.text); err != nil {
		return err
	}
	defer s.update(func() { s.speaking.pause, s.state.Saying = nil, "" })
	if sound.bySystem {
		s.update(func() { s.speaking.deafUntil = time.Now().Add(time.Hour) })
		defer s.update(func() { s.speaking.deafUntil = time.Now().Add(time.Second) })
		return system.Say(ctx, c.env, c.sentence(sound.text))
	}
	if len(sound.clip.Samples) == 0 {
		return nil
	}
	request := wire.Message{Op: wire.Play, Device: c.Voice.Speaker, Sound: sound.clip, Drain: sound.last}
	_, err := s.devices.Call(ctx, c.soundEnv(), request, func(event wire.Message) { s.setLevel(&s.level.Speaker, event.Level) })
	return err
}

// takeFloor waits until the person has finished their turn.
func (s *Service) takeFloor(ctx context.Context, pause context.CancelFunc, sentence string) error {
	for ctx.Err() == nil {
		changed := s.Changed()
		s.mu.Lock()
		free := s.listening.turns == 0 && !s.listening.held
		if free {
			recent := append(slices.Clone(s.speaking.recent), sentence)
			s.speaking.recent = recent[max(0, len(recent)-recentSentences):]
			s.speaking.pause, s.state.Saying = pause, sentence
			s.changed.Notify()
		}
		s.mu.Unlock()
		if free {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
