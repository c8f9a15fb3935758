package terminal

import (
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

const (
	maxHistory  = 200
	maxRecorded = 300

	// promptLimit is how long a command waits for the prompt to be drawn. After
	// it the command is typed ahead, which shells also accept.
	promptLimit = time.Second

	// typingPause is how long a person's unfinished line is left alone.
	typingPause = 15 * time.Second
)

// Run is one command of a session.
type Run struct {
	Command string
	By      string

	start, end int64
	code       int
	began      time.Time
	took       time.Duration

	// typed says that it came as keys. Otherwise shown is what viewers see of it.
	typed bool
	shown string

	timeout time.Duration
	clock   *time.Timer

	// moment parts its processes from those of earlier commands.
	moment tree.Process

	// over says that its output has ended. done is closed then too or, if it is
	// being stopped, once its processes are gone.
	over, stopping, timedOut, failed bool
	done                             chan struct{}
}

// Record is a command in a session's history.
type Record struct {
	Command  string `json:"command"`
	By       string `json:"by,omitempty"`
	Status   Status `json:"status"`
	ExitCode *int   `json:"exit_code,omitempty"`
	Start    int64  `json:"start"`
	Offset   int64  `json:"offset"`
	Took     int64  `json:"duration_ms"`
}

// History returns the latest commands, the oldest first.
func (s *Session) History() []Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	records := make([]Record, len(s.history))
	for i, run := range s.history {
		records[i] = Record{Command: run.Command, By: run.By, Start: run.start, Offset: run.end, Took: run.took.Milliseconds()}
		if records[i].Status, records[i].ExitCode = run.status(); !run.over {
			_, records[i].Offset = s.log.Bounds()
			records[i].Took = time.Since(run.began).Milliseconds()
		}
	}
	return records
}

func (r *Run) status() (Status, *int) {
	switch {
	case !event.Closed(r.done):
		return Running, nil
	case r.timedOut:
		return TimedOut, new(r.code)
	}
	return Done, new(r.code)
}

// Execute hands a command to the session's shell and returns at once. A timeout
// other than 0 ends its processes after that long.
func (s *Session) Execute(by, command string, timeout time.Duration) (*Run, error) {
	if strings.ContainsRune(command, 0) {
		return nil, errNUL()
	}
	run, abandon, err := s.reserve(by, command, timeout)
	if err != nil {
		return nil, err
	}
	s.awaitDrawn()
	if abandon {
		// Only Ctrl-C leaves every editing mode, search and continuation line. It
		// also discards input, so the command must come after the next prompt.
		s.mu.Lock()
		s.prompt.drawing = true
		_ = s.write([]byte{ctrlC})
		s.mu.Unlock()
		s.awaitDrawn()
	}
	s.trigger(run)
	return run, nil
}

func (s *Session) trigger(run *Run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.phase == queued && s.lastRun() == run {
		line := s.link.Trigger(s.keyboard.littered)
		if len(s.keyboard.line) > 0 || s.keyboard.littered {
			line = s.clearLine() + line
		}
		if s.keyboard.editing {
			s.transcript.DropLine()
		}
		s.keyboard.forget()
		s.openGap(beforeCommand)
		run.began = time.Now()
		s.prompt.hidden, s.keyboard.lastInput = true, run.began
		s.startClock(run)
		_ = s.write([]byte(line))
	}
}

// reserve makes command the next to run, and reports whether a half-typed line
// must be abandoned first.
func (s *Session) reserve(by, command string, timeout time.Duration) (run *Run, abandon bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := s.lastRun()
	switch {
	case s.phase == ended:
		return nil, false, s.errEnded()
	case s.Kind != Shell:
		return nil, false, fault.New(fault.Busy, "Session %s runs %q, not a shell that takes commands. Type into it with session_send_input, or make a shell with session_create.", s.ID, last.Command)
	case s.phase == starting:
		return nil, false, fault.New(fault.Busy, "Session %s is still starting. Try again in a moment.", s.ID)
	case last != nil && !event.Closed(last.done):
		return nil, false, fault.New(fault.Busy, "Session %s is still running %q. Wait with session_read_output, answer it with session_send_input, or stop it with session_interrupt.", s.ID, last.Command)
	case s.keyboard.editing && len(s.keyboard.line) > 0 && s.keyboard.driver == Person && time.Since(s.keyboard.drivenAt) < typingPause:
		return nil, false, fault.New(fault.Busy, "A person is typing in session %s. Try again shortly, or use another session.", s.ID)
	}
	if err := s.link.Stage(command); err != nil {
		return nil, false, err
	}
	run = s.addRun(command, by, timeout)
	run.shown = printable(command, maxShown)
	s.phase = queued
	s.drive(by)
	return run, s.keyboard.editing && len(s.keyboard.line) > 0, nil
}

// awaitDrawn lets the shell finish its prompt, whose hooks may read the terminal
// and whose marks would be taken for those of the next line.
func (s *Session) awaitDrawn() {
	var limit <-chan time.Time
	for {
		changed := s.Changed()
		s.mu.Lock()
		drawn := !s.prompt.drawing || s.phase != queued && s.phase != atPrompt
		if limit == nil && !drawn {
			wait := promptLimit
			if s.prompt.unmarked {
				wait = promptQuiet
			}
			limit = time.After(wait)
		}
		s.mu.Unlock()
		if drawn {
			return
		}
		select {
		case <-changed:
		case <-limit:
			s.mu.Lock()
			s.prompt.unmarked = true
			s.mu.Unlock()
			return
		}
	}
}

func (s *Session) errEnded() error {
	if s.lost {
		return fault.New(fault.Unavailable, "Session %s was lost when Deskrig's daemon died. Its output can still be read; make a new one with session_create.", s.ID)
	}
	return fault.New(fault.Unavailable, "Session %s has exited with code %d. Its output can still be read; make a new one with session_create.", s.ID, s.exitCode)
}

// The methods below run under s.mu.

func (s *Session) lastRun() *Run {
	if len(s.history) == 0 {
		return nil
	}
	return s.history[len(s.history)-1]
}

func (s *Session) addRun(command, by string, timeout time.Duration) *Run {
	run := &Run{By: by, began: time.Now(), timeout: timeout, done: make(chan struct{})}
	run.Command = strings.Clone(secret.Text(printable(s.masker.Mask(command), maxRecorded)))
	if s.Kind == Shell {
		run.moment = tree.Now()
	}
	if s.keyboard.editing || repaints {
		s.transcript.DropLine()
	}
	run.start = s.transcript.Begin()
	if len(s.history) == maxHistory {
		s.history = slices.Delete(s.history, 0, 1)
	}
	s.history = append(s.history, run)
	return run
}

func (s *Session) startClock(run *Run) {
	if run.timeout > 0 {
		run.clock = time.AfterFunc(run.timeout, func() { s.stop(run, true) })
	}
}

func (s *Session) beginRun() {
	s.closeGap()
	s.phase, s.keyboard.editing = running, false
	s.announce()
}

func (s *Session) endRun(code int) {
	run := s.lastRun()
	if run == nil || run.over {
		return
	}
	s.lastUse = time.Now()
	run.end, run.code, run.took, run.over = s.transcript.Finish(), code, s.lastUse.Sub(run.began), true
	if run.clock != nil {
		run.clock.Stop()
	}
	if !run.stopping {
		close(run.done)
	}
	// An empty line is no command.
	if run.typed && run.Command == "" && run.start == run.end && !run.stopping {
		s.history = s.history[:len(s.history)-1]
	}
}
