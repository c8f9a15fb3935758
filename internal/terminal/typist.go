package terminal

import (
	"bytes"
	"context"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/terminal/pty"
	"github.com/deskrig/deskrig/internal/terminal/shell"
)

const (
	// maxPaced is how many lines of one input wait for the answer to the line before.
	maxPaced = 200

	// keyPause separates keys for programs that take a burst for a paste, and
	// escapePause for those that take Escape and a key for Alt.
	keyPause    = 10 * time.Millisecond
	escapePause = 60 * time.Millisecond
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

// Typed returns the input as characters, with \n for Enter.
func (in *Input) Typed() string {
	var typed strings.Builder
	typed.WriteString(in.Text)
	for _, key := range in.Keys {
		typed.WriteString(key.bytes(false))
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(typed.String())
}

// pieces returns the bytes of the text, and then those of each key.
func (in *Input) pieces(applicationKeys bool) (pieces []string) {
	if in.Text != "" {
		pieces = append(pieces, strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace(in.Text))
	}
	for _, key := range in.Keys {
		pieces = append(pieces, key.bytes(applicationKeys))
	}
	return pieces
}

// Send types input, and waits until the program ends or wants more, or until
// ctx ends. The state's Start is where the text after the input's echo starts.
func (s *Session) Send(ctx context.Context, in Input) (State, error) { return s.typist.send(ctx, in) }

// Type passes on a person's keystrokes.
func (s *Session) Type(keys []byte) error { return s.typist.press(Person, keys, false) }

// typist sends input at the pace that its reader needs. Its methods take the
// console's lock.
type typist struct {
	console  *console
	shell    *shellDriver // may be nil
	detector *inputDetector
	onInput  func(keys []byte)
}

// beforeInput is how a session stood just before an input.
type beforeInput struct {
	foreground      Foreground
	mode            pty.Mode
	applicationKeys bool
	atPrompt        bool
	lastRun         *Run

	// start is where the reply's text starts. If unseen is set, that is at output
	// of the running command which the sender has not read.
	start  int64
	unseen bool
}

func (t *typist) send(ctx context.Context, in Input) (State, error) {
	if t.shell != nil {
		t.shell.awaitPromptDrawn()
	}
	before, err := t.look(in.Unread)
	if err != nil {
		return State{}, err
	}
	if in.Expect != nil && (in.Expect.Line != before.foreground.Line || in.Expect.Secret != before.foreground.Secret) {
		return State{}, fault.New(fault.Conflict,
			"Session %s changed while this input was being checked, so nothing was sent. Read its output, then send again.", t.console.id)
	}
	toShell := shell.DialectOf(before.foreground.Program) != nil
	if err := t.pressAll(ctx, in.By, in.pieces(before.applicationKeys), toShell); err != nil {
		return State{}, err
	}
	state := t.detector.awaitSettled(ctx)
	state.Start = before.start
	if before.atPrompt {
		return t.stateAfterPrompt(state, before.lastRun), nil
	}
	mayEcho := before.mode.Echo || !before.mode.Lines
	if mayEcho && !before.unseen {
		state.Start = t.console.text.skipEcho(state.Start, state.End, in.Typed())
	}
	return state, nil
}

func (t *typist) look(unread int64) (beforeInput, error) {
	c := t.console
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.checkTerminal(); err != nil {
		return beforeInput{}, err
	}
	before := beforeInput{
		foreground:      foregroundOf(c),
		mode:            c.program.process.Mode(),
		applicationKeys: c.display.screen.ApplicationKeys(),
		atPrompt:        c.phase == atPrompt,
		lastRun:         c.history.last(),
	}
	before.start, _ = c.publish(false)
	// The text of a program that paints the normal screen is not worth reading.
	if c.phase == running && (c.display.screen.Alternate() || !c.fullScreen()) {
		firstUnseen := max(unread, before.lastRun.start)
		before.unseen = firstUnseen < before.start
		before.start = min(before.start, firstUnseen)
	}
	return before, nil
}

// stateAfterPrompt corrects the state after input at the prompt, which may or
// may not have run anything since the command previous.
func (t *typist) stateAfterPrompt(state State, previous *Run) State {
	c := t.console
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.history.last() == previous && state.Status != Exited {
		state.Status = Idle
		state.ExitCode = nil
	}
	// A line end may have been added between the last command's output and the new one's.
	if next := c.history.after(previous); next != nil && next.start == state.Start+1 {
		state.Start++
	}
	return state
}

func (t *typist) pressAll(ctx context.Context, by string, pieces []string, toShell bool) error {
	process := t.console.program.process
	several := len(pieces) > 1 || strings.Contains(strings.TrimSuffix(strings.Join(pieces, ""), "\r"), "\r")
	takesKeys := several && !process.Mode().Lines
	blocked := takesKeys && process.Waiting() == pty.Blocked
	if blocked {
		rest, err := t.pressLines(ctx, by, pieces, toShell)
		if err != nil {
			return err
		}
		pieces = rest
	}
	return t.pressKeys(ctx, by, pieces, toShell, takesKeys && !blocked)
}

// pressLines sends each line but the last once the one before is answered, since
// some line editors discard what was typed ahead each time that they prompt. It
// returns what is left to send.
func (t *typist) pressLines(ctx context.Context, by string, pieces []string, toShell bool) ([]string, error) {
	for sent := 0; sent < maxPaced && ctx.Err() == nil && t.atLineEditor(); sent++ {
		line, rest, whole := strings.Cut(pieces[0], "\r")
		if !whole || (rest == "" && len(pieces) == 1) {
			break
		}
		if err := t.press(by, []byte(line+"\r"), toShell); err != nil {
			return nil, err
		}
		pieces[0] = rest
		if rest == "" {
			pieces = pieces[1:]
		}
		t.detector.awaitSettled(ctx)
	}
	return pieces, nil
}

// pressKeys pauses after Escape and, if oneByOne is set, between all pieces.
func (t *typist) pressKeys(ctx context.Context, by string, pieces []string, toShell, oneByOne bool) error {
	burst := ""
	for i, piece := range pieces {
		burst += piece
		var pause time.Duration
		switch {
		case piece == "\x1b":
			pause = escapePause
		case i == len(pieces)-1:
		case oneByOne:
			pause = keyPause
		default:
			continue
		}
		if err := t.press(by, []byte(burst), toShell); err != nil {
			return err
		}
		burst = ""
		if ctx.Err() == nil {
			time.Sleep(pause)
		}
	}
	return nil
}

// atLineEditor reports whether a command, such as a REPL, reads lines key by key.
func (t *typist) atLineEditor() bool {
	c := t.console
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.phase == running && !c.fullScreen() && !c.program.process.Mode().Lines
}

// press sends keys. If they go to a shell, it first erases what that may have left
// over from an earlier program, so that it runs exactly the line that was judged.
func (t *typist) press(by string, keys []byte, toShell bool) error {
	t.console.mu.Lock()
	err := t.pressLocked(by, keys, toShell)
	t.console.mu.Unlock()
	if err == nil {
		t.onInput(keys)
	}
	return err
}

func (t *typist) pressLocked(by string, keys []byte, toShell bool) error {
	c := t.console
	if err := c.checkTerminal(); err != nil {
		return err
	}
	k := &c.keyboard
	group := c.program.process.Foreground()
	out := keys
	if c.program.process.Mode().Lines {
		out = k.splitLongLines(keys)
	} else {
		k.kernelLine = 0
	}
	leftOver := len(k.line) > 0 && (k.stale || k.group != group)
	if leftOver || (k.strayReplies && c.phase == atPrompt) {
		k.line = nil
		k.strayReplies = false
		if toShell {
			out = append([]byte(eraseLineKeys(c.shellName)), out...)
		}
	}
	password := c.atPassword()
	if err := c.write(out); err != nil {
		return err
	}
	k.group = group
	k.stale = false
	k.lastInput = time.Now()
	c.setDriver(by)
	if c.phase == atPrompt {
		t.noteKeysAtPrompt(by, keys)
	}
	entered := k.track(keys, password)
	if t.shell != nil && entered != "" && group == c.program.pid() && !password {
		t.shell.integration.Typed(strings.ReplaceAll(entered, "\r", "\n"))
	}
	return nil
}

// noteKeysAtPrompt queues a typed command if the keys hold Enter. The caller
// holds the console's lock.
func (t *typist) noteKeysAtPrompt(by string, keys []byte) {
	c := t.console
	cols, _ := c.display.screen.Size()
	x, _ := c.display.screen.Cursor()
	c.keyboard.editAtPrompt(keys, cols-x-1)
	if end := bytes.IndexAny(keys, "\r\n"); end >= 0 {
		run := c.addRun(typedCommand(append(c.keyboard.line, keys[:end]...)), by, 0)
		run.typed = true
		c.phase = queued
	}
}
