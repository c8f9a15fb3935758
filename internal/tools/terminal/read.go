package terminal

import (
	"cmp"
	"context"
	"regexp"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/tool"
)

const maxPattern = 4096

type readInput struct {
	target
	Offset *int64 `json:"offset" desc:"Default: where you stopped" min:"0"`
	Limit  int    `json:"limit" desc:"Bytes, default 12000" min:"1" max:"1048576"`
	Wait   *int   `json:"wait" desc:"ms to wait for the command to end or want input; default 0, with until 30000" min:"0" max:"2147483647"`
	Until  string `json:"until" desc:"Regexp that ends the wait early"`
	Screen bool   `json:"screen" desc:"Return the rendered screen"`
}

func (t *Toolset) readOutput() tool.Tool {
	return tool.Define(tool.Spec[readInput]{
		Name:        "session_read_output",
		Description: "Read a session's output and status. While more is true, read on from the returned offset.",
		ReadOnly:    true,
		Effects: func(_ context.Context, c *tool.Caller, in *readInput) (tool.Effects, error) {
			return t.resolve(c, &in.target, false)
		},
		Run: read,
	})
}

func read(ctx context.Context, c *tool.Caller, in *readInput) (tool.Result, error) {
	s, limit := in.session, cmp.Or(in.Limit, tool.DefaultLimit)
	from := *cmp.Or(in.Offset, new(s.Position(c.ID)))
	if end := s.End(); from > end {
		return tool.Result{}, fault.New(fault.InvalidArgument, "Offset %d is past the end of session %s's output, which is at %d. Give an offset that a result returned, or none.", from, s.ID, end)
	}
	pattern, wait, err := in.pattern()
	if err != nil {
		return tool.Result{}, err
	}
	watch, cancel := waiting(ctx, in.Wait, wait)
	defer cancel()
	state, matched := s.Watch(watch, from, pattern, in.Screen)
	o := outcomeOf(s, state)
	if state.ExitCode == nil {
		o.Cwd = "" // only a command's end changes it
	}
	if o.More = new(false); pattern != nil {
		o.Matched = &matched
	}
	// Reading from an offset gets the text even while a program fills the screen.
	if _, hasScreen := s.Screen(); hasScreen && (in.Screen || state.FullScreen && (in.Offset == nil || from == state.End)) {
		o.Offset = &from
		return tool.Result{Fields: o, Body: o.screen(s, limit)}, nil
	}
	page, err := s.Read(from, state.End, limit)
	if err != nil {
		return tool.Result{}, err
	}
	o.Offset, o.Dropped = &page.End, page.Dropped
	if page.End < state.End {
		o.More, o.Truncated, o.Omitted = new(true), true, state.End-page.End
	}
	advance(ctx, c, s, page.End)
	return tool.Result{Fields: o, Body: page.Text}, nil
}

// pattern returns until, in which ^ and $ match at each line, and the wait that
// goes with it.
func (in *readInput) pattern() (*regexp.Regexp, time.Duration, error) {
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
