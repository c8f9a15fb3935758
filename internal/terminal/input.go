package terminal

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/terminal/pty"
	"github.com/deskrig/deskrig/internal/terminal/shell"
)

const (
	// maxPaced is how many lines of one input wait for the answer to the line before.
	maxPaced = 200

	// keyGap parts keys for programs that take a burst for a paste, and
	// escapeGap for those that take Escape and a key for Alt.
	keyGap    = 10 * time.Millisecond
	escapeGap = 60 * time.Millisecond
)

// Input is text and keys for whatever has the terminal.
type Input struct {
	By   string
	Text string
	Keys []Key

	// Unread is where the sender stopped reading.
	Unread int64

	// Expect, if set, refuses the input unless the foreground is still the same.
	Expect *Foreground
}

// Send types input, and waits until the program ends or wants more, or until
// ctx ends. The state's Start is where the text after the input's echo starts.
func (s *Session) Send(ctx context.Context, in Input) (State, error) {
	s.awaitDrawn()
	var pieces []string
	if in.Text != "" {
		pieces = append(pieces, strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace(in.Text))
	}
	s.mu.Lock()
	if err := s.checkInput(); err != nil {
		s.mu.Unlock()
		return State{}, err
	}
	for _, key := range in.Keys {
		pieces = append(pieces, key.bytes(s.screen.ApplicationKeys()))
	}
	mode, front := s.process.Mode(), s.foreground()
	start, _ := s.publish(false)
	atShell, before := s.phase == atPrompt, s.lastRun()
	// The running command's output that the sender has not seen comes with the reply.
	unseen := s.phase == running && max(in.Unread, before.start) < start && (s.screen.Alternate() || !s.fullScreen())
	if unseen {
		start = max(in.Unread, before.start)
	}
	s.mu.Unlock()
	if in.Expect != nil && (in.Expect.Line != front.Line || in.Expect.Secret != front.Secret) {
		return State{}, fault.New(fault.Conflict, "Session %s changed while this input was being checked, so nothing was sent. Read its output, then send again.", s.ID)
	}
	if err := s.pressAll(ctx, in.By, pieces, shell.DialectOf(front.Program) != nil); err != nil {
		return State{}, err
	}
	state := s.awaitSettled(ctx)
	if atShell {
		state = s.typedState(state, before, start)
	} else if state.Start = start; !unseen && (mode.Echo || !mode.Lines) {
		state.Start = s.skipEcho(start, state.End, in)
	}
	return state, nil
}

// pressAll sends pieces of input at the pace that their reader needs.
func (s *Session) pressAll(ctx context.Context, by string, pieces []string, clear bool) error {
	several := len(pieces) > 1 || strings.Contains(strings.TrimSuffix(strings.Join(pieces, ""), "\r"), "\r")
	takesKeys := several && !s.process.Mode().Lines
	blocked := takesKeys && s.process.Waiting() == pty.Blocked
	// Some line editors discard what was typed ahead each time that they prompt.
	for sent := 0; blocked && sent < maxPaced && ctx.Err() == nil && s.atLineEditor(); sent++ {
		line, rest, _ := strings.Cut(pieces[0], "\r")
		if rest == "" && (len(pieces) == 1 || line == pieces[0]) {
			break
		}
		if err := s.press(by, []byte(line+"\r"), clear); err != nil {
			return err
		}
		if pieces[0] = rest; rest == "" {
			pieces = pieces[1:]
		}
		s.awaitSettled(ctx)
	}
	for next := ""; len(pieces) > 0; pieces = pieces[1:] {
		gap := keyGap
		if next += pieces[0]; pieces[0] == "\x1b" {
			gap = escapeGap
		} else if (blocked || !takesKeys) && len(pieces) > 1 {
			continue
		}
		if err := s.press(by, []byte(next), clear); err != nil {
			return err
		}
		if next = ""; (len(pieces) > 1 || gap == escapeGap) && ctx.Err() == nil {
			time.Sleep(gap)
		}
	}
	return nil
}

// atLineEditor reports whether a command, such as a REPL, reads lines key by key.
func (s *Session) atLineEditor() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.phase == running && !s.fullScreen() && !s.process.Mode().Lines
}

func (s *Session) checkInput() error {
	switch {
	case s.phase == ended:
		return s.errEnded()
	case s.screen == nil:
		return fault.New(fault.InvalidArgument, "Session %s has no terminal to type into. Give the command its stdin, or run it in a session from session_create.", s.ID)
	}
	return nil
}

// typedState describes input at the prompt, which may or may not have run
// anything since the run before and the offset start.
func (s *Session) typedState(state State, before *Run, start int64) State {
	s.mu.Lock()
	defer s.mu.Unlock()
	state.Start = start
	if s.lastRun() == before && state.Status != Exited {
		state.Status, state.ExitCode = Idle, nil
	}
	// A line end may part the new output from the last command's.
	if next := slices.Index(s.history, before) + 1; next < len(s.history) && s.history[next].start == start+1 {
		state.Start++
	}
	return state
}

// skipEcho returns the offset after as many of the typed lines as came straight back.
func (s *Session) skipEcho(start, end int64, in Input) int64 {
	typed := strings.ReplaceAll(in.Typed(), "\r\n", "\n")
	text, from, err := s.log.Read(start, min(end, start+int64(len(typed))))
	if err != nil || from != start {
		return start
	}
	for line := range strings.Lines(typed) {
		rest, echoed := bytes.CutPrefix(text, []byte(line))
		if !echoed {
			break
		}
		text, start = rest, start+int64(len(line))
	}
	return start
}

// Typed returns the input as characters, with \n for Enter.
func (in *Input) Typed() string {
	var typed strings.Builder
	typed.WriteString(in.Text)
	for _, key := range in.Keys {
		typed.WriteString(key.bytes(false))
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(typed.String())
}
