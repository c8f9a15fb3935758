package workflow

import (
	"fmt"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// The statuses of a run. Planned is that of a rehearsal that found no obstacle.
const (
	Starting = "starting"
	Ready    = "ready"
	Failed   = "failed"
	Planned  = "planned"
)

// The further statuses of one service or step.
const (
	pending = "pending"
	running = "running"
	done    = "done"
	skipped = "skipped"
	stopped = "stopped"
	undone  = "undone"
	kept    = "kept"
)

// Report is the state of a run.
type Report struct {
	Status string `json:"status"`
	Steps  []Step `json:"steps"`
	Note   string `json:"note,omitempty"`

	// Output is the last output of the first one to fail.
	Output string `json:"-"`
}

// Step is the state of one service or step. It has no pid or session id, since
// the name serves for both.
type Step struct {
	Name     string     `json:"name"`
	Status   string     `json:"status"`
	Why      string     `json:"why,omitempty"`
	Code     fault.Code `json:"code,omitempty"`
	ExitCode *int       `json:"exit_code,omitempty"`
	Existing bool       `json:"existing,omitempty"`
	Ports    []int      `json:"ports,omitempty"`

	// Command and Undo are given in a rehearsal.
	Command string `json:"command,omitempty"`
	Undo    string `json:"undo,omitempty"`
}

func (s *Step) fail(err error) {
	cause := fault.From(err)
	s.Status, s.Code, s.Why = Failed, cause.Code, cause.Message
}

// String is a line of progress for a person.
func (s Step) String() string {
	line := s.Name + ": " + s.Status
	for i, port := range s.Ports {
		if i == 0 {
			line += fmt.Sprintf(" on port %d", port)
		} else {
			line += fmt.Sprintf(", %d", port)
		}
	}
	if s.Command != "" {
		line += ": " + s.Command
	}
	if s.Undo != "" {
		line += " (undo: " + s.Undo + ")"
	}
	if s.Why != "" {
		line += ". " + s.Why
	}
	return line
}
