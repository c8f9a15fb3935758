package proc

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/ports"
	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

const (
	firstDelay = 250 * time.Millisecond
	maxDelay   = 30 * time.Second

	// steadyAfter is how long a service must run for its next exit to count as the first.
	steadyAfter = time.Minute

	// maxFailedRestarts is how many restarts in a row may end without being ready.
	maxFailedRestarts = 10

	// commandNotFound is a POSIX shell's exit code for that.
	commandNotFound = 127
)

// supervise follows the service through its restarts, until it ends for good
// or a stop takes over.
func (s *Service) supervise(session *terminal.Session) {
	defer close(s.supervisorDone)
	defer s.cancel()
	failedRestarts := 0
	for delay := firstDelay; ; delay = min(2*delay, maxDelay) {
		if session != nil {
			began := time.Now()
			if s.watchSession(session) {
				failedRestarts = 0
			}
			if time.Since(began) > steadyAfter {
				delay = firstDelay
			}
		}
		again := s.spec.Restart && failedRestarts < maxFailedRestarts
		if s.ctx.Err() != nil {
			return
		}
		isWatched := s.waiters.Load() > 0
		goesOn := s.recordExit(session, again, delay)
		// Of a run of crashes, the first and the last are news.
		if !isWatched && (delay == firstDelay || !goesOn) {
			s.reportCrash()
		}
		if !goesOn || !sleep(s.ctx, delay) {
			return
		}
		failedRestarts++
		session = s.restart()
	}
}

// Crash is a service's failure that no call was waiting to see.
type Crash struct {
	Project, Name string
	ExitCode      int
	Restarting    bool

	// LastLine is the last that it printed, and not blank.
	LastLine string
}

func (s *Service) reportCrash() {
	state := s.State()
	crashed := (state.Status == Failed || state.Status == Restarting) && state.ExitCode != nil && *state.ExitCode != 0
	if !crashed || s.spec.Step || s.registry.OnCrash == nil {
		return
	}
	tail := strings.TrimSpace(s.Tail())
	s.registry.OnCrash(Crash{
		Project: s.Project(), Name: state.Name, ExitCode: *state.ExitCode, Restarting: state.Status == Restarting,
		LastLine: tail[strings.LastIndexByte(tail, '\n')+1:],
	})
}

// watchSession returns when a session is over, and tells whether it was ever ready.
func (s *Service) watchSession(session *terminal.Session) (wasReady bool) {
	alive, over := context.WithCancel(s.ctx)
	var probing sync.WaitGroup
	wasReady = s.State().Status == Ready // under the last daemon
	if !s.spec.Step && !wasReady {
		starting, started := context.WithCancel(alive)
		probing.Go(func() {
			defer started()
			wasReady = s.awaitReady(starting, session)
		})
		probing.Go(func() { s.watchQuestions(starting, session) })
	}
	s.forgetOldStarts()
	select {
	case <-session.Done():
	case <-s.ctx.Done():
	}
	if !s.spec.Step && s.ctx.Err() == nil && session.ExitCode() == 0 && !session.Lost() {
		s.awaitBackground(session)
	}
	over()
	probing.Wait()
	return wasReady
}

// awaitBackground waits for what a command has put in the background. Only a
// parent is told of a process's end, so it polls.
func (s *Service) awaitBackground(session *terminal.Session) {
	var daemon tree.Process
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		if daemon.PID == 0 || !daemon.Alive() {
			pids := session.PIDs()
			if len(pids) == 0 {
				return
			}
			daemon, _ = tree.Find(pids[0])
			s.update(func(state *State) { state.PID = pids[0] })
		}
		if !sleep(s.ctx, pause) {
			return
		}
	}
}

// recordExit records the end of a session, which is nil if none could be
// started, and reports whether another is to follow.
func (s *Service) recordExit(session *terminal.Session, again bool, delay time.Duration) bool {
	if session == nil {
		s.update(func(state *State) {
			if !again {
				state.Status = Failed
			}
		})
		return again
	}
	if session.Lost() {
		s.update(func(state *State) {
			s.recordLoss(session)
			if again {
				state.Status = Restarting
			}
		})
		return again
	}
	code := session.ExitCode()
	if session.Closed() && !s.spec.Step {
		s.beginStop(false)
		return false
	}
	if s.spec.Step && code == 0 {
		s.update(func(state *State) { state.recordExit(Done, code) })
		return false
	}
	// What a crash leaves behind would keep the port from the next start.
	session.Stop(terminal.Grace)
	status, advice := Failed, "See its output, correct the cause and start it again."
	switch {
	case again:
		status, advice = Restarting, fmt.Sprintf("It starts again in %v, and so on until process_stop.", delay)
	case code == commandNotFound:
		advice = "That means a program was not found: install or build it, or correct the command."
	case code == 0:
		status, advice = Exited, "A service must stay in the foreground; what runs to an end is a step, or for execute_command."
	}
	s.update(func(state *State) {
		when := ""
		if state.Status == Starting && !s.spec.Step {
			when = " before it was ready"
		}
		s.failure = fault.New(fault.NotReady, "%s exited with code %d%s. %s", state.Name, code, when, advice).
			With("exit_code", code).With("session_id", session.ID)
		state.recordExit(status, code)
	})
	return again
}

// restart returns the new session, or records why there is none.
func (s *Service) restart() (session *terminal.Session) {
	var err error
	// Another's listener would pass for the service's readiness.
	if port := s.spec.OwnPort(); port != 0 && ports.Listening(s.ctx, port) {
		err = fault.New(fault.PortInUse, "%s cannot restart while something else has port %d. See check_port.", s.spec.Name, port)
	} else {
		session, err = s.launch()
	}
	s.update(func(state *State) {
		s.failure = err
		if err == nil {
			state.Restarts++
		}
	})
	return session
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
