package terminal

import (
	"cmp"
	"context"
	"regexp"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/tool"
)

const maxPattern = 4096

// ReadInput is the arguments of session_read_output.
type ReadInput struct {
	Target
	Offset *int64 `json:"offset" desc:"Default: where you stopped" min:"0" is:"position"`
	Limit  int    `json:"limit" desc:"Bytes, default 12000" min:"1" max:"1048576" is:"limit"`
	Wait   *int   `json:"wait" desc:"ms to wait for the command to end or want input; default 0, with until 30000" min:"0" max:"2147483647" is:"wait"`
	Until  string `json:"until" desc:"Regexp that ends the wait early"`
	Screen bool   `json:"screen" desc:"Return the rendered screen"`
}

// Reads tells a host's link that a look at the screen moves no position.
func (in *ReadInput) Reads() (session string, peek bool) { return in.SessionID, in.Screen }

func (t *Toolset) readOutput() tool.Tool {
	return tool.Define(tool.Spec[ReadInput, Outcome]{
		Name:        Read,
		Description: "Read a session's output and status. While more is true, read on from the returned offset.",
		ReadOnly:    true,
		Effects: func(_ context.Context, c *tool.Caller, in *ReadInput) (tool.Effects, error) {
			return t.resolve(c, &in.Target, false)
		},
		Run: read,
	})
}

func read(ctx context.Context, c *tool.Caller, in *ReadInput) (*Outcome, error) {
	s, limit := in.session, cmp.Or(in.Limit, tool.DefaultLimit)
	from := *cmp.Or(in.Offset, new(s.Position(c.ID)))
	if end := s.End(); from > end {
		return nil, fault.New(fault.InvalidArgument, "Offset %d is past the end of session %s's output, which is at %d. Give an offset that a result returned, or none.", from, s.ID, end)
	}
	pattern, wait, err := in.pattern()
	if err != nil {
		return nil, err
	}
	watch, cancel := waiting(ctx, in.Wait, wait)
	defer cancel()
	state, matched := s.Watch(watch, from, pattern, in.Screen)
	o := outcomeOf(s, state)
	if state.ExitCode == nil && state.Status != terminal.Done {
		o.Cwd = "" // only a command's end changes it
	}
	o.More = new(false)
	if pattern != nil {
		o.Matched = &matched
	}
	// Reading from an offset gets the text even while a program fills the screen.
	if _, hasScreen := s.Screen(); hasScreen && (in.Screen || (state.FullScreen && (in.Offset == nil || from == state.End))) {
		o.Offset = &from
		o.Body = o.screen(s, limit)
		return o, nil
	}
	page, err := s.Read(from, state.End, limit)
	if err != nil {
		return nil, err
	}
	o.Offset, o.Dropped = &page.End, page.Dropped
	if page.End < state.End {
		o.More, o.Truncated, o.Omitted = new(true), true, state.End-page.End
	}
	advance(ctx, c, s, page.End)
	o.Body = page.Text
	return o, nil
}

// pattern returns until, in which ^ and $ match at each line, and the wait that
// goes with it.
func (in *ReadInput) pattern() (*regexp.Regexp, time.Duration, error) {
	if in.Until == "" {
		return nil, 0, nil
	}
	if len(in.Until) > maxPattern {
		return nil, 0, fault.New(fault.TooLarge, "until is longer than %d bytes. Wait for a shorter part of the text.", maxPattern)
	}
	pattern, err := regexp.Compile("(?m)" + in.Until)
	if err != nil {
		return nil, 0, fault.New(fault.InvalidArgument, "until is not a regular expression (%w). Use RE2 syntax, with a backslash before any of ()[]{}.*+?|^$ meant literally.", err)
	}
	return pattern, defaultWait, nil
}
