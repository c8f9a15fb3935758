package terminal

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/tool"
)

const (
	gapFormat = "[… %d bytes omitted; session_read_output from offset %d …]\n"

	// maxProgress keeps a result's first line short.
	maxProgress = 300
)

// Outcome is the first line of every result that carries output.
type Outcome struct {
	tool.Content
	SessionID string          `json:"session_id,omitempty"`
	Status    terminal.Status `json:"status"`
	ExitCode  *int            `json:"exit_code,omitempty"`
	Secret    bool            `json:"secret,omitempty"`
	Cwd       string          `json:"cwd,omitempty"`
	Offset    *int64          `json:"offset,omitempty"`
	More      *bool           `json:"more,omitempty"`
	Matched   *bool           `json:"matched,omitempty"`
	Progress  string          `json:"progress,omitempty"`

	// Screen says that the body is the screen. Cursor is its row and column.
	Screen bool  `json:"screen,omitempty"`
	Cursor []int `json:"cursor,omitempty"`

	// Omitted is how many bytes the body leaves out, from OmittedOffset on.
	// Dropped is how many before it are no longer kept.
	Truncated     bool   `json:"truncated,omitempty"`
	Omitted       int64  `json:"omitted,omitempty"`
	OmittedOffset *int64 `json:"omitted_offset,omitempty"`
	Dropped       int64  `json:"dropped,omitempty"`

	// Background says that a finished command left processes running.
	Background bool `json:"background,omitempty"`
}

// Ending is for the audit log, and for a fan-out's count of failures.
func (o *Outcome) Ending() tool.Ending {
	return tool.Ending{ExitCode: o.ExitCode, TimedOut: o.Status == terminal.TimedOut}
}

// Position lets a host's link read again what a lost reply held.
func (o *Outcome) Position() (sessionID string, offset *int64) { return o.SessionID, o.Offset }

func outcomeOf(s *terminal.Session, state terminal.State) *Outcome {
	o := &Outcome{
		SessionID: s.ID, Status: state.Status, ExitCode: state.ExitCode, Secret: state.Secret, Offset: &state.End,
		Progress: cut(state.Progress, maxProgress), Background: s.Lingering(),
	}
	if s.Kind == terminal.Shell {
		o.Cwd = state.Dir
	}
	return o
}

// follow has the call's records wait for a command that is not over yet.
func (o *Outcome) follow(s *terminal.Session) *Outcome {
	if o != nil && (o.Status == terminal.Running || o.Status == terminal.WaitingInput) {
		o.Later = endOf(s)
	}
	return o
}

func endOf(s *terminal.Session) func(context.Context) tool.Ending {
	await := s.AwaitEnd()
	return func(ctx context.Context) tool.Ending {
		end := await(ctx)
		return tool.Ending{ExitCode: end.ExitCode, TimedOut: end.Status == terminal.TimedOut, Stopped: end.Stopped}
	}
}

// reply gives a command's output so far, and moves the caller's position past it.
func reply(ctx context.Context, c *tool.Caller, s *terminal.Session, state terminal.State, limit int) (*Outcome, error) {
	o := outcomeOf(s, state)
	body, err := o.output(s, state, limit)
	advance(ctx, c, s, *o.Offset)
	o.Body = body
	return o, err
}

func (o *Outcome) output(s *terminal.Session, state terminal.State, limit int) (string, error) {
	limit = cmp.Or(limit, tool.DefaultLimit)
	if state.FullScreen {
		// The text that came before the screen has not been shown.
		o.Offset = &state.Start
		return o.screen(s, limit), nil
	}
	if state.End-state.Start > int64(limit) {
		return o.headAndTail(s, state.Start, state.End, limit)
	}
	page, err := s.Read(state.Start, state.End, limit)
	o.Dropped = page.Dropped
	return page.Text, err
}

func (o *Outcome) screen(s *terminal.Session, limit int) string {
	shown, _ := s.Screen()
	col, row := s.Cursor()
	// What does not fit goes from the top first, down to the cursor's row.
	body := shown
	for ; len(body) > limit && row > 1; row-- {
		_, body, _ = strings.Cut(body, "\n")
	}
	body = cut(body, limit)
	o.Screen, o.Cursor, o.Progress = true, []int{row, col}, ""
	o.Truncated, o.Omitted = len(body) < len(shown), int64(len(shown)-len(body))
	return body
}

// headAndTail gives the tail more room, since errors and totals come last. Both
// end at a line's edge unless that would cost half of them.
func (o *Outcome) headAndTail(s *terminal.Session, start, end int64, limit int) (string, error) {
	room := limit - len(fmt.Sprintf(gapFormat, end, end)) - 1
	labelled := room > limit/2
	if !labelled {
		room = limit
	}
	head, err := s.Read(start, end, room/3)
	if err != nil {
		return "", err
	}
	text := cut(head.Text, room/3)
	if at := strings.LastIndexByte(text, '\n'); at >= len(text)/2 {
		text = text[:at+1]
	}
	gap := head.Start + int64(len(text))
	tail, err := s.Read(max(end-int64(room-len(text)), gap), end, room)
	if at := strings.IndexByte(tail.Text, '\n'); at >= 0 && at < len(tail.Text)/2 {
		tail.Text, tail.Start = tail.Text[at+1:], tail.Start+int64(at+1)
	}
	o.Truncated, o.Omitted, o.OmittedOffset, o.Dropped = true, tail.Start-gap, &gap, head.Dropped
	if labelled {
		if !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		text += fmt.Sprintf(gapFormat, o.Omitted, gap)
	}
	return text + tail.Text, err
}

// cut shortens text to whole characters within limit.
func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "")
}
