package voice

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/companion/voice/models"
	"github.com/deskrig/deskrig/internal/companion/voice/proxy"
)

// Choice is what to set up. What is left empty follows the configuration.
type Choice struct {
	Recognizer string
	Voices     []string
	From       string
}

// Report is how a set-up ended.
type Report struct {
	// Installed is nil while the set-up goes on.
	Installed []string
	// Notes tell of the default models that could not be had.
	Notes []string
}

// Setup fetches and checks the runtime and models, with progress in State. At
// ctx's deadline it returns nothing and goes on; cancelled, it stops, and the next
// one resumes. env is the person's, with their proxy and mirrors.
func (s *Service) Setup(ctx context.Context, env spawn.Env, choice Choice, progress func(string)) (Report, error) {
	work, stop := context.WithCancel(s.ctx)
	c, result := s.settingsFor(env), make(chan error, 1)
	var notes []string
	setup := models.Setup{Recognizer: choice.Recognizer, Voices: choice.Voices, From: choice.From, Env: env}
	setup.Note = func(line string) { notes = append(notes, line) }
	setup.Progress = func(line string) {
		s.update(func() { s.state.Setup = line })
		progress(line)
	}
	s.update(func() {
		if err := s.stopping(); err != nil {
			result <- err
		} else if s.state.Setup != "" {
			result <- fault.New(fault.Busy, "A set-up is running already (%s). Wait for it.", s.state.Setup)
		} else {
			s.state.Setup = "Starting"
			s.work.Go(func() {
				defer stop()
				result <- s.install(work, c, setup)
			})
		}
	})
	select {
	case err := <-result:
		stop()
		return Report{Installed: c.store.Installed(), Notes: notes}, err
	case <-ctx.Done():
		if errors.Is(ctx.Err(), context.Canceled) {
			stop()
		}
		return Report{}, nil
	}
}

func (s *Service) install(ctx context.Context, c settings, setup models.Setup) error {
	setup.Client = proxy.Client(proxy.Find(ctx, setup.Env))
	if c.STT.Engine != config.EngineLocal {
		c.STT.Model = models.None
	}
	if c.TTS.Engine != config.EngineLocal {
		c.TTS.Voices = []string{models.None}
	}
	setup.Recognizer = cmp.Or(setup.Recognizer, c.STT.Model)
	if len(setup.Voices) == 0 {
		setup.Voices = c.TTS.Voices
	}
	// A process may hold a damaged model, and Windows would keep its file.
	s.devices.Rest()
	s.recognizer.Rest()
	s.synthesizer.Rest()
	err := c.store.Install(ctx, setup)
	debug.FreeOSMemory() // converting a model takes some hundred megabytes
	s.report(&s.speakingProblem, nil)
	if ctx.Err() == nil {
		s.report(&s.listeningProblem, err)
	}
	s.update(func() { s.state.Setup = "" })
	return err
}
