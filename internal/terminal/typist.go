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
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

const (
	// maxPaced is how many lines of one input wait for the answer to the line before.
	maxPaced = 200

	// An input of up to maxAnswers lines may be answers to prompts, whatever reads
	// it. The next prompt gets answerLimit to come, even after the call's wait.
	maxAnswers  = 10
	answerLimit = 2 * time.Second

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

	// OnPassword, if set, is told of each line that goes to a password prompt.
	OnPassword func(line string)
}

// Answers returns the lines after the first that may go to prompts of their own.
// Until they are sent, nobody knows which of them are passwords.
func (in *Input) Answers() (lines []string) {
	_, rest, _ := strings.Cut(in.Typed(), "\n")
	for line := range strings.Lines(rest) {
		if len(lines) == maxPaced {
			break
		}
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	return lines
}

// Typed returns the input as characters, with \n for Enter.
func (in *Input) Typed() string {
	var typed strings.Builder
	typed.WriteString(in.Text)
	for _, key := range in.Keys {
		typed.WriteString(key.bytes(false))
	}
	return strings.ReplaceAll(strings.ReplaceAll(typed.String(), "\r\n", "\n"), "\r", "\n")
}

// pieces returns the bytes of the text, and then those of each key.
func (in *Input) pieces(applicationKeys bool) (pieces []string) {
	if in.Text != "" {
		pieces = append(pieces, strings.ReplaceAll(strings.ReplaceAll(in.Text, "\r\n", "\r"), "\n", "\r"))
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
func (s *Session) Type(keys []byte) error { return s.typist.press(sender{name: Person}, keys) }

// typist sends input at the pace that its reader needs. Its methods take the
// console's lock.
type typist struct {
	console  *console
	shell    *shellDriver // may be nil
	detector *inputDetector
	onInput  func(keys []byte)
}

// sender is where keys come from.
type sender struct {
	name       string
	onPassword func(line string)

	// label, if set, is remembered with the keys. See LastLabel.
	label string

	// toShell has what a shell may hold from an earlier program erased first, so that
	// it runs exactly the line that was judged.
	toShell bool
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
	from := sender{name: in.By, toShell: shell.DialectOf(before.foreground.Program) != nil, onPassword: in.OnPassword}
	if err := t.pressAll(ctx, from, in.pieces(before.applicationKeys)); err != nil {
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

func (t *typist) pressAll(ctx context.Context, from sender, pieces []string) error {
	pieces, err := t.pressLines(ctx, from, pieces)
	if err != nil {
		return err
	}
	return t.pressKeys(ctx, from, pieces)
}

// pressLines sends each line once the one before is answered, as a person would. A
// password that is typed ahead of its prompt is echoed, and some line editors
// discard what was typed ahead. It returns what is left to send.
func (t *typist) pressLines(ctx context.Context, from sender, pieces []string) ([]string, error) {
	lines := strings.Count(strings.Join(pieces, ""), "\r")
	if lines == 0 || (lines == 1 && strings.HasSuffix(pieces[len(pieces)-1], "\r")) {
		return pieces, nil
	}
	short := lines <= maxAnswers
	// A caller that will not wait must not lose the secrecy of its password for that.
	briefly, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerLimit)
	defer cancel()
	if short && t.readsLines() {
		t.detector.awaitSettled(briefly)
	}
	for sent := 0; sent < maxPaced && t.worthPacing(short, sent == 0); sent++ {
		whole := slices.IndexFunc(pieces, func(piece string) bool { return strings.Contains(piece, "\r") })
		if whole < 0 {
			break
		}
		line, rest, _ := strings.Cut(pieces[whole], "\r")
		if rest == "" && whole == len(pieces)-1 {
			break
		}
		if err := t.pressKeys(ctx, from, append(slices.Clone(pieces[:whole]), line+"\r")); err != nil {
			return nil, err
		}
		pieces = pieces[whole:]
		pieces[0] = rest
		if rest == "" {
			pieces = pieces[1:]
		}
		if !t.awaitAnswer(ctx, briefly) {
			break
		}
	}
	return pieces, nil
}

// awaitAnswer reports whether the reader of a line has come back for more.
func (t *typist) awaitAnswer(ctx, briefly context.Context) bool {
	state := t.detector.awaitSettled(briefly)
	// A program that cannot be inspected may be reading without a prompt.
	for state.Status == Running && ctx.Err() == nil && t.console.program.process.Waiting() == pty.Busy {
		again, cancel := context.WithTimeout(ctx, answerLimit)
		state = t.detector.awaitSettled(again)
		cancel()
	}
	return state.Status != Running && state.Status != Exited
}

// readsLines reports whether the kernel collects lines for a command, and echoes them.
func (t *typist) readsLines() bool {
	c := t.console
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.phase == running && c.program.process.Mode().Lines
}

// worthPacing reports whether the next line may answer a prompt. Much text for a
// program that shows none is data, a full-screen program takes keys, and an agent's
// input box takes a burst of lines as one pasted text.
func (t *typist) worthPacing(short, first bool) bool {
	c := t.console
	c.mu.Lock()
	phase := c.phase
	fullScreen := c.fullScreen()
	takesPastes := c.display.screen.BracketedPaste()
	x, _ := c.display.screen.Cursor()
	c.mu.Unlock()
	process := c.program.process
	switch {
	case phase == atPrompt:
		return short
	case phase != running || fullScreen:
		return false
	case short:
		waiting := process.Waiting()
		// Behind ssh, that is more often a shell, which sudo's password may follow.
		if takesPastes && waiting != pty.Blocked && tree.Name(process.Foreground()) != "ssh" {
			return false
		}
		return !first || waiting != pty.Busy
	case process.Mode().Lines && x == 0:
		return false
	}
	return process.Waiting() == pty.Blocked
}

// pressKeys pauses after Escape and, for an event loop, between all pieces.
func (t *typist) pressKeys(ctx context.Context, from sender, pieces []string) error {
	process := t.console.program.process
	oneByOne := len(pieces) > 1 && !process.Mode().Lines && process.Waiting() != pty.Blocked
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
		if err := t.press(from, []byte(burst)); err != nil {
			return err
		}
		burst = ""
		if ctx.Err() == nil {
			time.Sleep(pause)
		}
	}
	return nil
}

func (t *typist) press(from sender, keys []byte) error {
	t.console.mu.Lock()
	err := t.pressLocked(from, keys)
	t.console.mu.Unlock()
	if err == nil {
		t.onInput(keys)
	}
	return err
}

func (t *typist) pressLocked(from sender, keys []byte) error {
	c := t.console
	if err := c.checkTerminal(); err != nil {
		return err
	}
	k := &c.keyboard
	group := c.inputGroup()
	out := keys
	if c.program.process.Mode().Lines {
		out = k.splitLongLines(keys)
	} else {
		k.kernelLine = 0
	}
	if t.wouldEnterHistory(from, keys) {
		out = append([]byte{' '}, out...)
	}
	leftOver := len(k.line) > 0 && (k.stale || k.group != group)
	if leftOver || (k.strayReplies && c.phase == atPrompt) {
		k.line = nil
		k.strayReplies = false
		if from.toShell {
			out = append([]byte(eraseLineKeys(c.shellName)), out...)
		}
	}
	password := c.atPassword()
	if err := c.writeLabelled(out, from.label); err != nil {
		return err
	}
	if password && from.onPassword != nil {
		line, _, _ := bytes.Cut(keys, []byte{'\r'})
		from.onPassword(string(line))
	}
	k.group = group
	k.stale = false
	k.lastInput = time.Now()
	c.setDriver(from.name)
	if c.phase == atPrompt {
		t.noteKeysAtPrompt(from.name, keys)
	}
	entered := k.track(keys, password)
	if t.shell != nil && entered != "" && group == c.program.pid() && !password {
		t.shell.integration.Typed(strings.ReplaceAll(entered, "\r", "\n"))
	}
	c.commit()
	return nil
}

// wouldEnterHistory reports whether an agent starts a line in a shell that has the
// person's history, which a space before it prevents. The caller holds the console's lock.
func (t *typist) wouldEnterHistory(from sender, keys []byte) bool {
	c := t.console
	startsLine := c.phase == atPrompt && !c.keyboard.halfTyped() && len(keys) > 0 && keys[0] > ' ' && keys[0] != backspace
	return startsLine && from.name != Person && t.shell != nil && t.shell.integration.History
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
