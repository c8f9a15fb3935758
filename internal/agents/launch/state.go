package launch

import "bytes"

// State is what a person needs to know of an agent.
type State string

// The states.
const (
	Working         State = "working"
	WaitingInput    State = "waiting_input"
	WaitingApproval State = "waiting_approval"
	Finished        State = "finished"
	Failed          State = "failed"
)

// Status is an agent's state and what the next one depends on. The zero value
// is a terminal with no agent.
type Status struct {
	Agent string
	State State

	// asking is true while a question of the agent's is open, about tool.
	asking bool
	tool   string
	exited bool
}

// Idle reports whether the agent is at its own prompt, ready for a new task.
func (s Status) Idle() bool {
	return !s.exited && !s.asking && (s.State == Finished || s.State == WaitingInput)
}

// After returns the status that follows a report.
func (s Status) After(report Report) Status {
	next := Status{Agent: report.Agent, State: Working}
	switch report.Event {
	case Started:
		next.State = WaitingInput
	case AskedApproval, AskedInput:
		// Claude Code follows a request with a reminder that names no tool.
		if s.asking && report.Tool == "" {
			return s
		}
		next.State, next.asking, next.tool = WaitingApproval, true, report.Tool
		if report.Event == AskedInput {
			next.State = WaitingInput
		}
	case ToolEnded:
		// Tools run side by side: another one's end answers nothing.
		if s.asking && s.tool != "" && s.tool != report.Tool {
			return s
		}
	case WentIdle:
		if s.State != Working {
			return s
		}
		next.State = WaitingInput
	case Stopped:
		// OpenCode reports the end of a turn after that turn's error.
		if s.State == Failed {
			return s
		}
		next.State = Finished
	case Errored:
		next.State = Failed
	}
	return next
}

// AfterInput returns the status once keys have reached the agent's terminal.
// No hook fires when an approval is answered or a turn is interrupted.
func (s Status) AfterInput(keys []byte) Status {
	switch string(keys) {
	case "\x1b", "\x03", "\x1b[27u", "\x1b[99;5u":
		if !s.exited && (s.State == Working || s.asking) {
			return Status{Agent: s.Agent, State: WaitingInput}
		}
	}
	// Arrows, tab, and focus and mouse reports only move about in a dialog.
	moves := len(keys) == 0 || ((keys[0] == 0x1b || keys[0] == '\t') && !bytes.ContainsAny(keys, "\r\n"))
	switch {
	case moves:
		return s
	case s.exited:
		return Status{}
	case s.State == WaitingApproval:
		return Status{Agent: s.Agent, State: Working}
	}
	return s
}

// AfterExit returns the status once the agent's program has ended.
func (s Status) AfterExit(clean bool) Status {
	switch {
	case s.Agent == "" || s.exited:
		return s
	case clean:
		return Status{Agent: s.Agent, State: Finished, exited: true}
	}
	return Status{Agent: s.Agent, State: Failed, exited: true}
}
