// Package voice lets the daemon speak and listen: the queue of speech,
// push-to-talk, calls, and who yields when both talk. Devices and models run
// in deskrig-speech. It hands words to one sink and knows nothing of what they
// mean; in particular it has no way to answer a consent question. Sound is
// kept only in memory, until its turn has been transcribed.
package voice

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"runtime"
	"strings"
	"sync"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/companion/voice/child"
	"github.com/deskrig/deskrig/internal/companion/voice/models"
	"github.com/deskrig/deskrig/internal/companion/voice/proxy"
	"github.com/deskrig/deskrig/internal/companion/voice/wire"
)

// Options is what a Service needs from the daemon.
type Options struct {
	Home   config.Home
	Config *config.File
	Log    *slog.Logger

	// Env is the account's environment.
	Env func() spawn.Env

	// ExtraPauses tells for how many more times silence_ms a call waits, after these
	// words, for the rest of a request. Nil waits no more.
	ExtraPauses func(words string) int
}

// Service is the daemon's voice. Its methods may be called concurrently. Those
// that take an environment look in it for the desktop session; nil stands for
// the last one given.
type Service struct {
	options Options
	ctx     context.Context
	stop    context.CancelFunc
	work    sync.WaitGroup

	// Each has a process of its own, so that a bad model takes nothing else
	// down, and neither model waits for the other.
	devices, recognizer, synthesizer child.Child

	cache          cache
	changed, moved event.Signal

	mu      sync.Mutex
	state   State
	level   Level
	session spawn.Env
	sink    func(Utterance)
	folder  string

	speakingProblem, listeningProblem string

	displays  int
	speaking  speaking
	listening listening
}

// New returns a service that has started nothing.
func New(options Options) *Service {
	s := &Service{options: options, sink: func(Utterance) {}}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.devices.Log, s.recognizer.Log, s.synthesizer.Log = options.Log, options.Log, options.Log
	return s
}

// Close stops speaking and listening, and returns when the children are gone.
func (s *Service) Close() {
	s.update(s.stop)
	s.work.Wait()
	s.devices.Close()
	s.recognizer.Close()
	s.synthesizer.Close()
}

// stopping is checked under the lock before any work starts.
func (s *Service) stopping() error {
	if s.ctx.Err() != nil {
		return fault.New(fault.Unavailable, "The daemon is stopping. Try again.")
	}
	return nil
}

// settings is what one speech, or one opening of the microphone, works with.
type settings struct {
	config.Speech
	env   spawn.Env
	store models.Store
}

// settingsFor takes from a caller only where its desktop is. Programs and
// libraries come from the account's environment, which no agent can change.
func (s *Service) settingsFor(caller spawn.Env) settings {
	s.mu.Lock()
	if caller != nil {
		s.session = caller.Only("XDG_RUNTIME_DIR", "PULSE_SERVER", "PULSE_COOKIE", "DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY",
			"XAUTHORITY")
	}
	session := s.session
	s.mu.Unlock()
	env := s.options.Env()
	for _, entry := range session {
		name, value, _ := strings.Cut(entry, "=")
		env = env.With(name, value)
	}
	cfg, _ := s.options.Config.Get() // while the file is broken, the last good one
	folder := s.options.Home.Resolve(cmp.Or(cfg.Voice.Folder, "voice"), env.Home())
	return settings{cfg.Speech, env, models.Store(folder)}
}

// DefaultThreads leaves cores for the person's own work. These models gain
// little from more than four.
func DefaultThreads() int { return min(4, max(runtime.NumCPU()/2, min(2, runtime.NumCPU()))) }

func (c settings) threads() int { return cmp.Or(c.Voice.Threads, DefaultThreads()) }

func (c settings) client() *http.Client { return proxy.Client(proxy.FromEnv(c.env)) }

// Devices lists the microphones and speakers.
func (s *Service) Devices(ctx context.Context, env spawn.Env) (wire.Devices, error) {
	result, err := s.devices.Call(ctx, s.settingsFor(env).soundEnv(), wire.Message{Op: wire.ListDevices}, nil)
	return result.Devices, err
}

// soundEnv is all that a child needs, so that it is not replaced when callers
// differ in anything else.
func (c settings) soundEnv() spawn.Env {
	return c.env.Only("PATH", "HOME", "SYSTEMROOT", "LD_LIBRARY_PATH", "XDG_RUNTIME_DIR", "PULSE_SERVER", "PULSE_COOKIE")
}

func (s *Service) modelEnv() spawn.Env { return settings{env: s.options.Env()}.soundEnv() }

func newID(prefix string) string { return prefix + strings.ToLower(rand.Text()[:8]) }
