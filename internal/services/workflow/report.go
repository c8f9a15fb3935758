package workflow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/secret"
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

	// Detected says what was chosen and why, where no file describes the stack.
	Detected []string `json:"detected,omitempty"`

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
	URL      string     `json:"url,omitempty"`

	// Restarted says that it replaces a running one.
	Restarted bool `json:"restarted,omitempty"`

	// Question is what it asks on its terminal.
	Question string `json:"question,omitempty"`

	// Command and Undo are given in a rehearsal.
	Command string `json:"command,omitempty"`
	Undo    string `json:"undo,omitempty"`

	unlisted bool
}

func (p *Plan) newReport(steps []Step) Report {
	report := Report{Status: Starting, Steps: steps}
	for i, u := range p.Units {
		// Only what is about to start needs a reason.
		if e := p.file.entries[u.Name]; e != nil && e.why != "" && steps[i].Status != skipped && !steps[i].Existing {
			report.Detected = append(report.Detected, secret.Text(e.explain()))
		}
	}
	if others := slices.DeleteFunc(p.file.Workflows(), func(name string) bool { return name == p.Name }); p.file.IsDetected() &&
		p.Name == Default && len(others) > 0 && len(report.Detected) > 0 {
		report.Detected = append(report.Detected, "also, if you name them: "+strings.Join(others, ", "))
	}
	return report
}

// Reasons returns Detected as lines of progress for a person.
func (r Report) Reasons() (lines []string) {
	for _, reason := range r.Detected {
		lines = append(lines, "Detected "+reason)
	}
	return lines
}

// listed returns a copy that has only the steps worth telling of.
func (r Report) listed() Report {
	r.Steps = slices.DeleteFunc(slices.Clone(r.Steps), func(s Step) bool { return s.unlisted })
	return r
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
	if s.URL != "" {
		line += ", " + s.URL
	}
	if s.Restarted && s.Status != Failed {
		line += " (restart)"
	}
	if s.Question != "" {
		line += ", and asks: " + s.Question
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
