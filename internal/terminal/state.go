package terminal

import (
	"cmp"
	"context"
	"time"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/terminal/pty"
)

const (
	// The kernel has no event for a program that starts to read, so waits look
	// again after pauses that grow to maxPause.
	firstPause = 20 * time.Microsecond
	firstLook  = time.Millisecond
	maxPause   = 50 * time.Millisecond
)

// State is a session, or one of its commands, at one moment.
type State struct {
	Status   Status
	ExitCode *int
	Dir      string

	// Secret says that the program waits for a password.
	Secret bool

	// Start and End are the offsets of the command's output so far.
	Start, End int64

	// Progress is a last line that is still being redrawn, and so is not in the
	// text yet.
	Progress string

	// FullScreen says that the program's output is its screen rather than text.
	FullScreen bool

	// Failed says that the shell did not take the command.
	Failed bool

	// final says that nothing more will happen without input.
	final bool
}

// State returns the state of the latest command, with End at the end of all text.
func (s *Session) State() State { return s.state(nil, s.probe()) }

// Started returns the state of a command as it begins. It waits for that, since
// input sent any sooner would be taken as the line editor takes it.
func (s *Session) Started(run *Run) State {
	s.awaitRun(run, promptLimit, func() bool { return s.phase != queued })
	s.mu.Lock()
	defer s.mu.Unlock()
	return State{Status: Running, Dir: s.dir, Start: run.start, End: run.start}
}

// Await waits until a command is over or wants input, or until ctx ends. A nil
// run stands for whatever the session is doing.
func (s *Session) Await(ctx context.Context, run *Run) State {
	return s.state(s.await(ctx, run))
}

// await returns the command that it waited for, and its last look at it.
func (s *Session) await(ctx context.Context, run *Run) (*Run, pty.Waiting) {
	s.mu.Lock()
	run = cmp.Or(run, s.lastRun())
	stirred := s.stirred()
	s.mu.Unlock()
	look := watch{session: s}
	defer look.leave()
	wants := pty.Busy
	for run != nil && !event.Closed(run.done) && wants == pty.Busy {
		if ctx.Err() != nil {
			return run, s.probe()
		}
		var soon <-chan time.Time
		if s.screen != nil {
			// The shell's own commands end before the first look, which costs more than they do.
			pause := max(time.Since(stirred)/4, firstLook)
			if pause >= maxPause {
				wants, _ = look.next(wants, run.done, ctx.Done())
				continue
			}
			soon = time.After(pause)
		}
		select {
		case <-soon:
			wants = s.probe()
		case <-run.done:
		case <-ctx.Done():
		}
	}
	return run, wants
}

// awaitSettled waits until all input is used up, and either a program or the
// shell's prompt wants more.
func (s *Session) awaitSettled(ctx context.Context) State {
	for pause := firstPause; ; pause = min(pause+pause/2, maxPause) {
		if pause < time.Millisecond {
			pty.Pause(pause)
		} else {
			select {
			case <-time.After(pause):
			case <-s.exited:
			case <-ctx.Done():
			}
		}
		if wants := s.inspect(true); wants != pty.Busy || event.Closed(s.exited) || ctx.Err() != nil {
			return s.state(nil, wants)
		}
	}
}

func (s *Session) state(run *Run, wants pty.Waiting) State {
	s.mu.Lock()
	defer s.mu.Unlock()
	whole := run == nil
	if whole {
		run = s.lastRun()
	}
	state := State{Dir: s.dir}
	state.Status, state.ExitCode = s.status(run, wants)
	if run != nil {
		state.Start, state.End, state.Failed = run.start, run.end, run.failed
	}
	if whole || !run.over {
		state.End, state.Progress = s.publish(state.Status == WaitingInput)
		state.FullScreen = s.fullScreen()
	}
	state.Secret = state.Status == WaitingInput && s.atPassword()
	state.final = state.Status != Running && (state.Status != WaitingInput || wants == pty.Blocked)
	return state
}

// The methods below run under s.mu.

func (s *Session) status(run *Run, wants pty.Waiting) (Status, *int) {
	switch {
	case s.lost:
		return Lost, nil
	case s.phase == ended && s.Kind != OneShot && (run == nil || run == s.lastRun() && !run.timedOut):
		return Exited, new(s.exitCode)
	case s.phase == starting:
		return Running, nil
	case run == nil:
		return Idle, nil
	case !run.over && !run.stopping && wants != pty.Busy:
		return WaitingInput, nil
	}
	return run.status()
}

func (s *Session) publish(settled bool) (end int64, progress string) {
	if s.process == nil {
		_, end = s.log.Bounds()
		return end, ""
	}
	if s.phase == atPrompt {
		return s.transcript.Seal(), ""
	}
	return s.transcript.Publish(settled)
}

func (s *Session) fullScreen() bool {
	return s.phase == running && s.screen != nil && (s.screen.Alternate() || s.screen.Painted() && !s.process.Mode().Lines)
}
