package track

import (
	"bytes"
	"time"
	"unicode/utf8"

	"github.com/deskrig/deskrig/internal/agents/hooks"
	"github.com/deskrig/deskrig/internal/agents/roster"
)

// status is an agent's state, and what the next one depends on.
type status struct {
	kind  string
	state roster.State

	// inTurn is true from a prompt to its end, also while a question is open.
	inTurn bool

	// asking is true while a question of the agent's is open. It is about tool, which
	// runs command. Without a question, those two are of the latest tool.
	asking        bool
	tool, command string

	// changes says that the tool can change files.
	changes bool

	// answering says that a key may have answered the approval. The screen then tells.
	answering bool

	// draft is about how many characters stand in its input box. typedAt is when
	// somebody last pressed a key there.
	draft   int
	typedAt time.Time
}

// after returns the status that follows a report.
func (s status) after(report *hooks.Report) status {
	switch report.Event {
	case hooks.Started:
		if !s.inTurn { // a compaction starts a session in the middle of a turn
			s.state = roster.WaitingInput
			s.draft = 0
		}
	case hooks.Prompted:
		s = s.answered(true)
		s.draft = 0
		s.typedAt = time.Time{}
	case hooks.ToolStarted:
		// Tools run side by side, so neither the start nor the end of another answers a question.
		if !s.asking {
			s = s.answered(s.inTurn || !report.Subagent)
			s.tool, s.command = report.Tool, report.Command
			s.changes = report.Changes()
		}
	case hooks.ToolEnded:
		if (s.asking && (s.tool == "" || s.tool == report.Tool)) || (!s.asking && s.inTurn) {
			s = s.answered(s.inTurn)
		}
	case hooks.AskedApproval, hooks.AskedInput:
		return s.asked(report)
	case hooks.Answered:
		if s.asking {
			s = s.answered(s.inTurn)
		}
	case hooks.WentIdle:
		if s.inTurn && !s.asking {
			return s.ended(roster.WaitingInput)
		}
	case hooks.Stopped, hooks.Ended:
		return s.ended(roster.Finished)
	case hooks.Errored:
		return s.ended(roster.Failed)
	case hooks.Interrupted:
		s.draft = 0
		return s.ended(roster.WaitingInput)
	}
	return s
}

func (s status) asked(report *hooks.Report) status {
	// Claude Code follows a request with a reminder that names no tool.
	if s.asking && report.Tool == "" {
		return s
	}
	if report.Tool != "" && report.Tool != s.tool {
		s.tool, s.command = report.Tool, ""
		s.changes = false
	}
	s.asking = true
	s.answering = false
	s.state = roster.WaitingApproval
	if report.Event == hooks.AskedInput {
		s.state = roster.WaitingInput
	}
	return s
}

// answered closes any question. A helper that works on in the background is no turn.
func (s status) answered(inTurn bool) status {
	if inTurn {
		s.state = roster.Working
	} else if s.asking {
		s.state = roster.Finished
	}
	s.asking = false
	s.answering = false
	s.inTurn = inTurn
	return s
}

func (s status) ended(state roster.State) status {
	return status{kind: s.kind, state: state, draft: s.draft, typedAt: s.typedAt}
}

// afterKeys returns the status once keys have reached the agent's terminal. They
// count only where no hook will tell: for a yes to an approval, and for an Esc in
// Claude Code and Gemini CLI.
func (s status) afterKeys(keys []byte, now time.Time) status {
	keys = plainKeys(keys)
	if len(keys) == 0 {
		return s
	}
	s.typedAt = now
	switch stops := keys[0] == escape || keys[0] == ctrlC; {
	case stops && (s.state == roster.Working || s.asking):
		if s.kind == "codex" || s.kind == "opencode" {
			return s
		}
		// Claude Code puts a prompt that it had not begun to answer back into its input box.
		if s.kind == "claude" && !s.asking {
			s.draft++
		}
		s.asking = false
		s.state = roster.WaitingInput
	case s.state == roster.WaitingApproval:
		s.answering = s.answering || s.answers(keys)
	case !s.asking:
		s.draft = draftAfter(s.draft, keys)
	}
	return s
}

// answers reports whether keys can choose something in an approval.
func (s status) answers(keys []byte) bool {
	choices := "123456789"
	switch s.kind {
	case "opencode": // it reports the answer
		return false
	case "codex":
		choices += "yapn"
	}
	return bytes.ContainsAny(keys, "\r\n") || (len(keys) == 1 && bytes.ContainsAny(keys, choices))
}

const (
	ctrlC     = 0x03
	ctrlU     = 0x15
	escape    = 0x1b
	backspace = 0x7f
)

// plainKeys undoes the kitty keyboard protocol for the keys that matter here, and
// drops what only moves about: arrows, tab, and focus, mouse and terminal reports.
func plainKeys(keys []byte) []byte {
	switch string(keys) {
	case "\x1b", "\x1b[27u":
		return []byte{escape}
	case "\x1b[99;5u":
		return []byte{ctrlC}
	case "\x1b[117;5u":
		return []byte{ctrlU}
	case "\t":
		return nil
	}
	switch pasted, isPaste := bytes.CutPrefix(keys, []byte("\x1b[200~")); {
	case isPaste:
		return bytes.Repeat([]byte{' '}, min(len(pasted), 1000))
	case len(keys) == 0 || keys[0] != escape:
		return keys
	case keys[len(keys)-1] == '\r' && len(keys) > 2: // an arrow and Enter at once
		return []byte{'\r'}
	}
	return nil
}

func draftAfter(draft int, keys []byte) int {
	for _, key := range string(keys) {
		switch {
		case key == '\r', key == ctrlC, key == ctrlU:
			draft = 0
		case key == backspace, key == '\b':
			draft = max(0, draft-1)
		case key >= ' ' && key != utf8.RuneError:
			draft++
		}
	}
	return draft
}
