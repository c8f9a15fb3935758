package voice

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"runtime/debug"

	"golang.org/x/net/http/httpproxy"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/companion/voice/models"
)

// Choice is what to set up. What is left empty follows the configuration.
type Choice struct {
	Recognizer string
	Voices     []string
	From       string
}

// Setup fetches and checks the runtime and models, with progress in State, and
// returns what is then installed. At ctx's deadline it returns nothing and goes
// on; cancelled, it stops, and the next one resumes. env is the person's, with
// their proxy and mirrors.
func (s *Service) Setup(ctx context.Context, env spawn.Env, choice Choice, progress func(string)) ([]string, error) {
	work, stop := context.WithCancel(s.ctx)
	c, result := s.settingsFor(env), make(chan error, 1)
	s.update(func() {
		if err := s.stopping(); err != nil {
			result <- err
		} else if s.state.Setup != "" {
			result <- fault.New(fault.Busy, "A set-up is running already (%s). Wait for it.", s.state.Setup)
		} else {
			s.state.Setup = "Starting"
			s.work.Go(func() {
				defer stop()
				result <- s.install(work, c, env, choice, progress)
			})
		}
	})
	select {
	case err := <-result:
		stop()
		return c.store.Installed(), err
	case <-ctx.Done():
		if errors.Is(ctx.Err(), context.Canceled) {
			stop()
		}
		return nil, nil
	}
}

func (s *Service) install(ctx context.Context, c settings, env spawn.Env, choice Choice, progress func(string)) error {
	setup := models.Setup{Recognizer: choice.Recognizer, Voices: choice.Voices, From: choice.From, Env: env, Client: httpClient(env)}
	setup.Progress = func(line string) {
		s.update(func() { s.state.Setup = line })
		progress(line)
	}
	if c.STT.Engine != config.EngineLocal {
		c.STT.Model = models.None
	}
	if c.TTS.Engine != config.EngineLocal {
		c.TTS.Voices = []string{models.None}
	}
	if setup.Recognizer = cmp.Or(setup.Recognizer, c.STT.Model); len(setup.Voices) == 0 {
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

// httpClient goes through the proxy that env names, since the daemon's own
// environment has none.
func httpClient(env spawn.Env) *http.Client {
	proxies := httpproxy.Config{
		HTTPProxy:  cmp.Or(env.Get("HTTP_PROXY"), env.Get("http_proxy")),
		HTTPSProxy: cmp.Or(env.Get("HTTPS_PROXY"), env.Get("https_proxy")),
		NoProxy:    cmp.Or(env.Get("NO_PROXY"), env.Get("no_proxy")),
	}
	if proxies.HTTPProxy+proxies.HTTPSProxy == "" {
		return http.DefaultClient
	}
	choose := proxies.ProxyFunc()
	return &http.Client{Transport: &http.Transport{
		Proxy:             func(r *http.Request) (*url.URL, error) { return choose(r.URL) },
		DisableKeepAlives: true, // nobody would close them
	}}
}
