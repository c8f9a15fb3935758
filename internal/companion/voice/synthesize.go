package voice

import (
	"cmp"
	"context"
	"fmt"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/companion/voice/child"
	"github.com/deskrig/deskrig/internal/companion/voice/openai"
	"github.com/deskrig/deskrig/internal/companion/voice/pcm"
	"github.com/deskrig/deskrig/internal/companion/voice/prose"
	"github.com/deskrig/deskrig/internal/companion/voice/system"
	"github.com/deskrig/deskrig/internal/companion/voice/wire"
)

// sound is a sentence that is ready to be played.
type sound struct {
	text string
	clip pcm.Clip
	last bool

	// bySystem says that there is no clip: the system must speak by itself.
	bySystem bool

	// standIn is why the chosen engine was not used, and err why none could be.
	standIn, err error
}

// soundOf falls back on the system's voice, so that a reply is still heard.
func (s *Service) soundOf(ctx context.Context, c settings, text string) sound {
	result := sound{text: text}
	if _, err := child.Find(c.env); err != nil {
		if c.TTS.Engine == config.EngineOpenAI || len(c.store.Installed()) > 0 {
			result.standIn = err
		}
		result.bySystem = true
		return result
	}
	clip, err := s.synthesize(ctx, c, text)
	if err != nil {
		if !fault.Is(err, fault.NoMatch) {
			result.standIn = err
		}
		clip, err = system.Synthesize(ctx, c.env, c.sentence(text))
		clip = clip.Trim()
		if result.bySystem = err != nil && system.Available(c.env); err != nil && !result.bySystem {
			result.err = cmp.Or(result.standIn, error(fault.New(fault.Unavailable, "%w", err)))
		}
	}
	result.clip = clip
	return result
}

func (c settings) sentence(text string) system.Sentence {
	return system.Sentence{Text: text, Language: prose.Language(text), Speed: c.TTS.Speed}
}

// synthesize uses the chosen engine. NO_MATCH leaves it to the system.
func (s *Service) synthesize(ctx context.Context, c settings, text string) (pcm.Clip, error) {
	switch c.TTS.Engine {
	case config.EngineSystem:
		return pcm.Clip{}, fault.New(fault.NoMatch, "The system's voice is chosen.")
	case config.EngineOpenAI:
		return s.cache.get(fmt.Sprint(c.TTS, text), func() (pcm.Clip, error) {
			clip, err := openai.Synthesize(ctx, c.client(), c.TTS, text)
			return clip.Trim(), err
		})
	}
	request, err := c.localVoice(prose.Language(text))
	if err != nil {
		return pcm.Clip{}, err
	}
	request.Text = text
	return s.cache.get(fmt.Sprint(request.Model, request.Speed, text), func() (pcm.Clip, error) {
		result, err := s.synthesizer.Call(ctx, s.modelEnv(), request, nil)
		return result.Sound.Trim(), err
	})
}

// localVoice returns the request for a language that prose.Language gives.
func (c settings) localVoice(wanted string) (wire.Message, error) {
	request, err := c.store.Voice(c.TTS.Voices, func(language string) bool { return prose.LanguageOf(language) == wanted })
	request.Op, request.Speed, request.Threads = wire.Synthesize, c.TTS.Speed, c.threads()
	return request, err
}

// expectReplyTo loads the voice for a person's language while they still speak.
func (s *Service) expectReplyTo(c settings, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if language := prose.Language(text); language != s.listening.language {
		s.listening.language = language
		s.work.Go(func() { s.loadVoice(c) })
	}
}

func (s *Service) loadVoice(c settings) {
	s.mu.Lock()
	language, muted := s.listening.language, s.state.Muted
	s.mu.Unlock()
	if request, err := c.localVoice(language); err == nil && !muted && c.TTS.Engine == config.EngineLocal {
		_, _ = s.synthesizer.Call(s.ctx, s.modelEnv(), request, nil) // a fault shows when something is said
	}
}

// Prepare synthesizes phrases in the background, and so loads their voices.
// Said later, they start at once.
func (s *Service) Prepare(env spawn.Env, phrases ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping() != nil || s.state.Muted {
		return
	}
	s.work.Go(func() {
		c := s.settingsFor(env)
		for _, phrase := range phrases {
			for _, sentence := range prose.Sentences(phrase) {
				_, _ = s.synthesize(s.ctx, c, sentence) // a fault shows when it is said
			}
		}
	})
}
