package terminal

import (
	"slices"
	"time"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

const (
	maxHistory  = 200
	maxRecorded = 300

	// worthTiming is the duration from which a command's end is committed at once. The
	// next daemon would find that end too, but not when it came.
	worthTiming = 20 * time.Millisecond
)

// Run is one command of a session.
type Run struct {
	Command string
	By      string

	// start and end are the offsets of its output.
	start, end int64
	code       int
	began      time.Time
	took       time.Duration

	// typed says that it came as keys. Otherwise shown is what viewers see of it.
	typed bool
	shown string

	timeout time.Duration
	timer   *time.Timer

	// startedAt lets a timeout kill this command's processes and spare older jobs.
	startedAt tree.Process

	// finished says that its output has ended. done is closed then too or, if it
	// is being stopped, once its processes are gone.
	finished bool
	done     chan struct{}

	stopping, timedOut bool

	// failed says that the shell did not take it.
	failed bool

	// saved says that the journal has it for good.
	saved bool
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
	c := s.console
	c.mu.Lock()
	defer c.mu.Unlock()
	records := make([]Record, len(c.history))
	for i, run := range c.history {
		records[i] = run.record(c.text.end())
	}
	return records
}

func (r *Run) record(textEnd int64) Record {
	record := Record{Command: r.Command, By: r.By, Start: r.start, Offset: r.end, Took: r.took.Milliseconds()}
	record.Status, record.ExitCode = r.status()
	if !r.finished {
		record.Offset = textEnd
		record.Took = time.Since(r.began).Milliseconds()
	}
	return record
}

// unknownCode is no system's exit code. It is never shown.
const unknownCode = 1 << 40

func (r *Run) status() (Status, *int) {
	switch {
	case !r.isDone():
		return Running, nil
	case r.timedOut:
		return TimedOut, new(r.code)
	case r.code == unknownCode:
		return Done, nil
	}
	return Done, new(r.code)
}

func (r *Run) isDone() bool { return event.Closed(r.done) }

// startTimer has onTimeout called if the command outlasts its timeout.
func (r *Run) startTimer(onTimeout func(*Run)) {
	if r.timeout > 0 {
		r.timer = time.AfterFunc(r.timeout-time.Since(r.began), func() { onTimeout(r) })
	}
}

func (r *Run) finish(code int, end int64, now time.Time) {
	r.code = code
	r.end = end
	r.took = now.Sub(r.began)
	r.finished = true
	if r.timer != nil {
		r.timer.Stop()
	}
	if !r.stopping {
		close(r.done)
	}
}

// history is a session's latest commands, the oldest first.
type history []*Run

// last returns the latest command, or nil.
func (h *history) last() *Run {
	if len(*h) == 0 {
		return nil
	}
	return (*h)[len(*h)-1]
}

// after returns the command that followed run, or nil. After nil comes the first.
func (h *history) after(run *Run) *Run {
	next := slices.Index(*h, run) + 1
	if next == len(*h) {
		return nil
	}
	return (*h)[next]
}

func (h *history) add(run *Run) {
	if len(*h) == maxHistory {
		*h = slices.Delete(*h, 0, 1)
	}
	*h = append(*h, run)
}

func (h *history) dropLast() { *h = (*h)[:len(*h)-1] }
