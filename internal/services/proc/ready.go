package proc

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/deskrig/deskrig/internal/base/ports"
	"github.com/deskrig/deskrig/internal/base/usage"
	"github.com/deskrig/deskrig/internal/services/devserver"
	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

const (
	// settleTime is how long a service without a check must last to be ready.
	settleTime = time.Second

	// One that may listen is ready once it has been at rest for restTime.
	// One that never rests is taken for ready after busyLimit, below DefaultWait.
	restTime  = 500 * time.Millisecond
	busyLimit = 20 * time.Second

	// logOverlap is how far back a ready_log match may start.
	logOverlap = 8 << 10
)

// awaitReady waits for each check in turn, and reports whether all passed.
func (s *Service) awaitReady(ctx context.Context, session *terminal.Session) bool {
	began, spec := time.Now(), &s.spec
	waitFor := func(what string) {
		if s.State().WaitingFor != what {
			s.update(func(state *State) { state.WaitingFor = what })
		}
	}
	// Any other program is left undisturbed: it may serve only one connection.
	triesPorts := devserver.TriesPorts(spec.Command)
	isOpen := func(port int) bool { return ports.Listening(ctx, port) && (!triesPorts || ports.Accepts(ctx, port)) }
	if spec.log != nil {
		s.awaitLog(ctx, session)
	}
	if spec.Port != 0 && !spec.MayListen {
		waitFor(spec.portCheck())
		poll(ctx, session, func() time.Duration { return pollPause(began) }, func() bool { return isOpen(spec.Port) })
	}
	for spec.url != nil && ctx.Err() == nil {
		status := spec.url.ask(ctx)
		if status > 0 && status < 400 {
			break
		}
		waitFor(spec.urlCheck(status))
		if status == 0 {
			sleep(ctx, pollPause(began))
		} else {
			// Each of these requests is a line in the service's log.
			sleep(ctx, min(time.Since(began)/20+10*time.Millisecond, time.Second))
		}
	}
	var open []int
	var rest RestMeter
	hasSettled := func() bool {
		lasted := time.Since(began)
		settled := lasted >= settleTime
		if spec.MayListen {
			settled = lasted >= busyLimit || (lasted >= settleTime-restTime && time.Since(rest.at) >= restTime && rest.AtRest(s))
		}
		return settled && s.State().Question == "" && s.Question() == ""
	}
	poll(ctx, session, func() time.Duration { return 5 * pollPause(began) }, func() bool {
		open = s.newPorts(ctx, session)
		hasOwnCheck := spec.log != nil || spec.OwnPort() != 0
		return hasOwnCheck || (len(open) > 0 && isOpen(open[0])) || hasSettled()
	})
	if ctx.Err() != nil {
		return false
	}
	s.update(func(state *State) {
		state.Status = Ready
		state.Ports = withPort(open, spec.OwnPort())
		state.URL = spec.urlAmong(state.Ports)
		state.WaitingFor = ""
		state.Question = ""
		s.wasReady = true
	})
	return true
}

// RestMeter tells a program that is still loading or compiling from one that only waits.
// Its zero value is ready to use.
type RestMeter struct {
	at   time.Time
	used time.Duration
}

// AtRest reports whether a service has used under 5% of a core since the call before, and
// wants no more: a build may get no more than that on a busy machine. Windows cannot tell.
func (m *RestMeter) AtRest(s *Service) bool {
	pids := s.pids()
	processes, _ := usage.Of(s.registry.ctx, pids)
	var used time.Duration
	for _, p := range processes {
		used += p.CPU
	}
	resting := !m.at.IsZero() && (used-m.used).Abs() <= time.Since(m.at)/20
	m.at, m.used = time.Now(), used
	return resting && (runtime.GOOS == "windows" || !slices.ContainsFunc(pids, tree.Runs))
}

// urlAmong returns the address of a service that listens on these ports, or "".
func (s *Spec) urlAmong(open []int) string {
	switch {
	case s.OwnPort() != 0:
		return urlOf(s.scheme(), s.OwnPort())
	case slices.Contains(open, s.Port):
		return urlOf(s.scheme(), s.Port)
	case len(open) > 0:
		return urlOf(s.scheme(), open[0])
	}
	return ""
}

// poll returns when a check has passed or ctx has ended. It also looks when the
// session prints, as most servers do once they listen, but not for all of a flood.
func poll(ctx context.Context, session *terminal.Session, pause func() time.Duration, passed func() bool) {
	for early := rate.NewLimiter(rate.Every(10*time.Millisecond), 32); ctx.Err() == nil; {
		var printed <-chan struct{}
		if early.Tokens() >= 1 {
			printed = session.Changed()
		}
		if passed() {
			return
		}
		select {
		case <-printed:
			early.Allow()
		case <-time.After(pause()):
		case <-ctx.Done():
		}
	}
}

// pollPause keeps the delay a small part of the wait so far. No system
// announces a new listener.
func pollPause(began time.Time) time.Duration {
	waited := time.Since(began)
	if waited > 2*time.Minute {
		return 250 * time.Millisecond
	}
	// Go waits in whole milliseconds, so it would take a second one for the least bit more.
	const slack = 100 * time.Microsecond
	return min(max(waited/500, time.Millisecond), 8*time.Millisecond).Truncate(time.Millisecond) - slack
}

func (s *Service) awaitLog(ctx context.Context, session *terminal.Session) {
	for from := int64(0); ctx.Err() == nil; {
		changed := session.Changed()
		// Watch also returns when the program reads its keyboard, as dev servers do.
		state, matched := session.Watch(ctx, from, s.spec.log, false)
		if matched {
			return
		}
		from = max(state.End-logOverlap, 0)
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// newPorts looks through the session's processes, which takes milliseconds,
// only if a port that it did not declare has opened since it started.
func (s *Service) newPorts(ctx context.Context, session *terminal.Session) []int {
	unexplained := func(port int) bool { return port != s.spec.OwnPort() && !slices.Contains(s.portsBefore, port) }
	if !slices.ContainsFunc(ports.All(ctx), unexplained) {
		return []int{}
	}
	return openPorts(ctx, session.PIDs())
}

func openPorts(ctx context.Context, pids []int) []int {
	if len(pids) == 0 {
		return []int{}
	}
	held, _ := ports.ByProcess(ctx, pids)
	return ports.Merge(held, pids)
}

// withPort adds the declared port, which a container's proxy may hold for the service.
func withPort(open []int, port int) []int {
	if at, found := slices.BinarySearch(open, port); port != 0 && !found {
		return slices.Insert(open, at, port)
	}
	return open
}

// firstCheck describes what is waited for at the start.
func (s *Spec) firstCheck() string {
	switch {
	case s.Step:
		return "its end"
	case s.log != nil:
		return fmt.Sprintf("output that matches %.200q", s.ReadyLog)
	case s.MayListen:
		return "it to open a port, or come to rest"
	case s.Port != 0:
		return s.portCheck()
	case s.url != nil:
		return s.urlCheck(0)
	}
	return "its first second to pass"
}

func (s *Spec) portCheck() string { return fmt.Sprintf("port %d to open", s.Port) }

func (s *Spec) urlCheck(status int) string {
	if status == 0 {
		return "ready_url to answer"
	}
	return fmt.Sprintf("ready_url, which answers %d", status)
}
