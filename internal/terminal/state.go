package terminal

import (
	"context"
	"regexp"

	"github.com/deskrig/deskrig/internal/terminal/pty"
)

// Status is the state of a session or of one of its commands.
type Status string

// The statuses are part of the public interface.
const (
	Done         Status = "done"
	Running      Status = "running"
	WaitingInput Status = "waiting_input"
	TimedOut     Status = "timed_out"
	Idle         Status = "idle"
	Exited       Status = "exited"
	Lost         Status = "lost"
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
func (s *Session) State() State { return stateOf(s.console, nil, s.detector.probe()) }

// Started returns the state of a command as it begins. It waits for that, since
// the shell's line editor would get any input that was sent sooner.
func (s *Session) Started(run *Run) State {
	s.detector.awaitStart(run)
	s.console.mu.Lock()
	defer s.console.mu.Unlock()
	return State{Status: Running, Dir: s.console.dir, Start: run.start, End: run.start}
}

// Await waits until a command is over or wants input, or until ctx ends. A nil
// run stands for whatever the session is doing.
func (s *Session) Await(ctx context.Context, run *Run) State {
	run, waiting := s.detector.awaitRun(ctx, run)
	return stateOf(s.console, run, waiting)
}

// Watch waits for news after an offset, or until ctx ends. With a pattern, that
// is a match in the text or, if onScreen is set or a full-screen program runs,
// on the screen. In any case it is the running command's end or need for input.
func (s *Session) Watch(ctx context.Context, from int64, pattern *regexp.Regexp, onScreen bool) (state State, matched bool) {
	s.console.mu.Lock()
	masker := s.console.text.masker
	s.console.mu.Unlock()
	pattern = masker.Pattern(pattern)
	state = s.State()
	betweenCommands := state.ExitCode != nil || state.Status == Idle || state.Status == Done
	if pattern == nil && state.Status == Running && ctx.Err() == nil {
		_, waiting := s.detector.awaitRun(ctx, nil)
		return stateOf(s.console, nil, waiting), false
	}
	// After a command, more can only come from what it left in the background.
	jobsMayPrint := betweenCommands && ctx.Err() == nil && (s.Lingering() || (s.Live() && len(s.PIDs()) > 1))
	poller := poller{detector: s.detector}
	defer poller.stop()
	searched := from
	waiting := pty.Busy
	for {
		changed := s.Changed()
		if waiting != pty.Busy || state.Status != WaitingInput || pattern != nil {
			state = stateOf(s.console, nil, waiting)
		}
		switch {
		case pattern == nil:
			if state.End > from || state.FullScreen {
				return state, false
			}
		case onScreen || state.FullScreen:
			shown, _ := s.Screen()
			matched = pattern.MatchString(shown)
		default:
			matched = s.console.text.search(ctx, pattern, from, searched, state.End)
			matched = matched || (state.Progress != "" && pattern.MatchString(state.Progress))
			searched = state.End
		}
		if state.final && !jobsMayPrint {
			return state, matched
		}
		if matched || ctx.Err() != nil {
			return s.State(), matched
		}
		var probed bool
		waiting, probed = poller.next(waiting, changed, ctx.Done())
		if !probed {
			state.Status = Running
		}
	}
}

// stateOf describes a command, or the whole session if run is nil. It takes the
// console's lock.
func stateOf(c *console, run *Run, waiting pty.Waiting) State {
	c.mu.Lock()
	defer c.mu.Unlock()
	whole := run == nil
	if whole {
		run = c.history.last()
	}
	state := State{Dir: c.dir}
	state.Status, state.ExitCode = c.status(run, waiting)
	if run != nil {
		state.Start, state.End = run.start, run.end
		state.Failed = run.failed
	}
	if whole || !run.finished {
		state.End, state.Progress = c.publish(state.Status == WaitingInput)
		state.FullScreen = c.fullScreen()
	}
	state.Secret = state.Status == WaitingInput && c.atPassword()
	state.final = state.Status != Running && (state.Status != WaitingInput || waiting == pty.Blocked)
	return state
}
