package overlay

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"os/exec"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

const (
	// startTime is how long the program may take to come on screen.
	startTime = time.Minute

	// stopTime is how long it may take to leave by itself.
	stopTime = 3 * time.Second

	// It is given up after maxCrashes, each within steadyTime of its start.
	maxCrashes = 3
	steadyTime = time.Minute

	// settingsGap is how often the settings are looked at: nothing announces a change.
	settingsGap = 2 * time.Second
)

var errChanged = errors.New("the settings have changed")

// Supervisor runs at most one overlay.
type Supervisor struct {
	// Life ends the overlay.
	Life   context.Context
	Log    *slog.Logger
	Folder string

	Settings func(spawn.Env) Settings

	// Invite returns a code that pairs one page. Dismiss unpairs it.
	Invite  func(spawn.Env) string
	Dismiss func() error

	// GiveUp tells the person why the overlay has gone for good.
	GiveUp func(spawn.Env, error)

	mu      sync.Mutex
	current *showing
}

// Status is how the overlay stands.
type Status struct {
	Running bool   `json:"running"`
	PID     int    `json:"pid,omitempty"`
	TalkKey string `json:"talk_key,omitempty"`
	Ready
}

// showing lasts from a start to a quit, over any restarts.
type showing struct {
	stop context.CancelFunc

	// shown closes when the overlay is first on screen, and ended when it has gone.
	shown, ended chan struct{}
	err          error // set before ended closes
	status       Status
}

// Start returns once the overlay is on screen, or says why it cannot be. One
// that runs already is left as it is.
func (s *Supervisor) Start(ctx context.Context, env spawn.Env) (Status, error) {
	s.mu.Lock()
	if s.current == nil || event.Closed(s.current.ended) {
		life, stop := context.WithCancel(s.Life)
		s.current = &showing{stop: stop, shown: make(chan struct{}), ended: make(chan struct{})}
		go s.keep(life, s.current, env)
	}
	current := s.current
	s.mu.Unlock()
	select {
	case <-current.shown:
		return s.Status(), nil
	case <-current.ended:
		return Status{}, current.err
	case <-ctx.Done():
		return Status{}, fault.New(fault.NotReady, "The overlay is still starting. Run `deskrig companion` again to wait for it.")
	}
}

// Stop returns when the overlay has gone.
func (s *Supervisor) Stop() {
	s.mu.Lock()
	current := s.current
	s.mu.Unlock()
	if current != nil {
		current.stop()
		<-current.ended
	}
}

// Status tells whether the overlay is on screen.
func (s *Supervisor) Status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil {
		return Status{}
	}
	return s.current.status
}

func (s *Supervisor) keep(life context.Context, on *showing, env spawn.Env) {
	defer close(on.ended)
	defer on.stop()
	for crashes := 0; ; {
		started := time.Now()
		err := s.run(life, on, env)
		switch {
		case err == nil || life.Err() != nil:
			return
		case errors.Is(err, errChanged):
			continue
		case !event.Closed(on.shown):
			on.err = err
			return
		case time.Since(started) > steadyTime:
			crashes = 0
		}
		if crashes++; crashes == maxCrashes {
			s.Log.Error("the overlay is given up", "crashes", crashes)
			s.GiveUp(env, err)
			return
		}
	}
}

// run runs the program once, and returns nil if the person quit it.
func (s *Supervisor) run(life context.Context, on *showing, env spawn.Env) error {
	path, err := find(env)
	if err != nil {
		return err
	}
	ctx, end := context.WithCancelCause(life)
	defer end(nil)
	cmd := env.Command(ctx, path, Protocol)
	said := &tail{}
	cmd.Stderr = said
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err = errors.Join(inErr, outErr); err == nil {
		// Its process group may hold a browser that it opened for the person.
		cmd.Cancel, cmd.WaitDelay = in.Close, stopTime
		err = cmd.Start()
	}
	if err != nil {
		return fault.New(fault.Unavailable, "%s cannot be started (%w). %s", path, err, Install)
	}
	settings := s.Settings(env)
	_ = json.NewEncoder(in).Encode(Launch{Settings: settings, Code: s.Invite(env), Folder: s.Folder}) // its exit says more

	late := time.AfterFunc(startTime, func() {
		end(fault.New(fault.Unavailable, "The overlay did not come on screen within a minute. daemon.log has its output."))
	})
	var watchers sync.WaitGroup
	watchers.Go(func() {
		awaitReady(out, func(ready Ready) {
			late.Stop()
			status := Status{Running: true, PID: cmd.Process.Pid, Ready: ready}
			if !ready.KeyUnbound {
				status.TalkKey = settings.TalkKey
			}
			s.report(on, status)
		})
	})
	watchers.Go(func() { end(s.awaitChange(ctx, env, settings)) })
	err = cmd.Wait()
	cause := context.Cause(ctx)
	end(nil)
	watchers.Wait()
	late.Stop()
	s.report(on, Status{})
	if err := s.Dismiss(); err != nil {
		s.Log.Warn("the overlay's key was not forgotten", "error", err)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == ExitRestart {
		return errChanged
	}
	if cause == nil && cmd.ProcessState.Success() || errors.Is(cause, errChanged) || life.Err() != nil {
		return cause
	}
	s.Log.Warn("the overlay failed", "error", err, "output", said.text)
	if cause != nil {
		return cause
	}
	return said.explain(err)
}

// awaitReady reads to the end, because the toolkit prints here too.
func awaitReady(out io.Reader, then func(Ready)) {
	for lines := bufio.NewScanner(out); lines.Scan(); {
		var ready Ready
		if json.Unmarshal(lines.Bytes(), &ready) == nil {
			then(ready)
			break
		}
	}
	_, _ = io.Copy(io.Discard, out)
}

func (s *Supervisor) awaitChange(ctx context.Context, env spawn.Env, settings Settings) error {
	for tick := time.Tick(settingsGap); s.Settings(env) == settings; {
		select {
		case <-tick:
		case <-ctx.Done():
			return nil
		}
	}
	return errChanged
}

func (s *Supervisor) report(on *showing, status Status) {
	s.mu.Lock()
	defer s.mu.Unlock()
	on.status = status
	if status.Running && !event.Closed(on.shown) {
		close(on.shown)
	}
}
