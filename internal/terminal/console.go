package terminal

import (
	"strings"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/terminal/escape"
	"github.com/deskrig/deskrig/internal/terminal/pty"
	"github.com/deskrig/deskrig/internal/terminal/screen"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

// phase is where a session is in the cycle from prompt to prompt. One without a
// shell is only ever running or ended.
type phase uint8

const (
	starting phase = iota
	atPrompt
	queued // a command has been entered, and has not started
	running
	ended
)

// console is what a session has shown and been sent, and the commands that this
// made up. All its methods need mu, and none of them waits for the program.
type console struct {
	id      string
	kind    Kind
	program *program

	changed event.Signal

	mu sync.Mutex

	// listChanged is the registry's signal, while the session is in its list.
	listChanged *event.Signal

	phase    phase
	exitCode int

	// lost says that a crash or a shutdown ended the program, or hid how it ended.
	lost bool

	shellName string
	dir       string

	scanner  escape.Scanner
	text     sessionText
	display  *display // nil on pipes, and for a session of an earlier daemon
	history  history
	keyboard keyboard
	input    inputQueue

	// checkpoint is nil unless the keeper holds the session.
	checkpoint *checkpoint

	lastOutput, lastUse time.Time
}

// announce tells of a change that lists show.
func (c *console) announce() {
	c.changed.Notify()
	if c.listChanged != nil {
		c.listChanged.Notify()
	}
}

// receive passes the tokens of the program's output to handler.
func (c *console) receive(output []byte, handler escape.Handler) {
	c.lastOutput = time.Now()
	c.text.noteTime(c.lastOutput)
	c.scanner.Scan(output, handler)
	if c.display != nil {
		c.text.transcript.HoldLineEnd(c.phase == running && c.display.screen.MayRewrap())
	}
	c.text.transcript.Flush()
}

// Text and Sequence take the output of a program that has the terminal to itself.
func (c *console) Text(text []byte) {
	c.display.Text(text)
	if !c.display.screen.Alternate() {
		c.text.transcript.Text(text)
	}
}

func (c *console) Sequence(seq *escape.Sequence) {
	if c.answerQuery(seq) {
		return
	}
	c.display.Sequence(seq)
	if !c.display.screen.Alternate() {
		c.transcribe(seq)
	}
}

// transcribe gives the transcript a sequence that the screen has carried out. Only
// the screen knows what an absolute cursor move comes to.
func (c *console) transcribe(seq *escape.Sequence) {
	if (seq.Final != 'H' && seq.Final != 'f') || !seq.Plain() {
		c.text.transcript.Sequence(seq)
		return
	}
	switch jump := c.display.screen.LastJump(); jump.Kind {
	case screen.Within:
		c.text.transcript.Move(jump.Rows, jump.Col)
	case screen.Rewrap:
		c.text.transcript.Rewrap(jump.Repeat)
	default:
		c.text.transcript.Sequence(seq)
	}
}

// answerQuery replies if seq asks the terminal something, and reports whether it does.
func (c *console) answerQuery(seq *escape.Sequence) bool {
	reply, asked := c.display.screen.Answer(seq)
	if !asked {
		return false
	}
	if reply != "" && c.phase == running {
		c.keyboard.strayReplies = true
	}
	_ = c.write([]byte(reply))
	c.commit() // or the next daemon would answer again
	return true
}

// write queues input for the program.
func (c *console) write(input []byte) error { return c.writeLabelled(input, "") }

func (c *console) writeLabelled(input []byte, label string) error {
	if c.input.size()+len(input) > MaxInput {
		return fault.New(fault.TooLarge,
			"Session %s cannot hold more than 4 MiB of unread input. Wait for the program to read, or give it the data in a file.", c.id)
	}
	c.input.send(input, label, c.program, c.phase != ended)
	return nil
}

// dropInput discards what the program has not read.
func (c *console) dropInput() {
	c.input.clear()
	c.keyboard.line = nil
	c.keyboard.kernelLine = 0
	c.program.process.DropInput()
}

// setDriver notes who gave a command or input.
func (c *console) setDriver(by string) {
	c.lastUse = time.Now()
	c.keyboard.drivenAt = c.lastUse
	if c.keyboard.driver != by {
		c.keyboard.driver = by
		c.announce()
	}
}

// lastActivity is when the session last got a command or input.
func (c *console) lastActivity() time.Time {
	if run := c.history.last(); run != nil && run.began.After(c.keyboard.lastInput) {
		return run.began
	}
	return c.keyboard.lastInput
}

func (c *console) addRun(command, by string, timeout time.Duration) *Run {
	run := &Run{By: by, began: time.Now(), timeout: timeout, done: make(chan struct{})}
	// The clone lets go of a long command, of which this is only the start.
	run.Command = strings.Clone(secret.Text(printable(c.text.masker.Mask(command), maxRecorded)))
	if c.kind == Shell {
		run.startedAt = tree.Now()
	}
	if c.keyboard.editing || consoleRepaints {
		c.text.transcript.DropLine()
	}
	run.start = c.text.transcript.Begin()
	c.history.add(run)
	return run
}

func (c *console) endRun(code int) {
	run := c.history.last()
	if run == nil || run.finished {
		return
	}
	c.lastUse = time.Now()
	run.finish(code, c.text.transcript.Finish(), c.lastUse)
	emptyLine := run.typed && run.Command == "" && run.start == run.end
	if emptyLine && !run.stopping {
		c.history.dropLast()
	}
	if run.took > worthTiming {
		c.commit()
	}
}

// exit notes the end of the started process.
func (c *console) exit(code int) {
	if c.display == nil {
		c.scanner.End(c.text.transcript)
	}
	c.phase = ended
	c.exitCode = code
	c.lastUse = time.Now()
	close(c.program.exited)
	c.endRun(code)
}

// status is that of a command, or of the session if run is nil.
func (c *console) status(run *Run, waiting pty.Waiting) (Status, *int) {
	endedWithSession := run == nil || (run == c.history.last() && !run.timedOut)
	switch {
	case c.lost:
		return Lost, nil
	case c.phase == ended && c.kind != OneShot && endedWithSession:
		return Exited, new(c.exitCode)
	case c.phase == starting:
		return Running, nil
	case run == nil:
		return Idle, nil
	case !run.finished && !run.stopping && waiting != pty.Busy:
		return WaitingInput, nil
	}
	return run.status()
}

// publish makes the text so far readable, and returns its end. See Transcript.Publish.
func (c *console) publish(settled bool) (end int64, progress string) {
	if c.text.transcript == nil {
		return c.text.end(), ""
	}
	before := c.text.transcript.Sealed()
	if c.phase == atPrompt {
		end = c.text.transcript.Seal()
	} else {
		end, progress = c.text.transcript.Publish(settled)
	}
	if end != before {
		c.commit()
	}
	return end, progress
}

// fullScreen reports whether the running command's output is its screen rather than text.
func (c *console) fullScreen() bool {
	if c.phase != running || c.display == nil {
		return false
	}
	return c.display.screen.Alternate() || (c.display.screen.Painted() && !c.program.process.Mode().Lines)
}

// atPassword is sure when echo is off for a whole line. A program that reads
// each key itself, to print stars or to pass it to another machine, is known
// only by its prompt.
func (c *console) atPassword() bool {
	if c.phase != running || c.display == nil {
		return false
	}
	if mode := c.program.process.Mode(); mode.Lines {
		return !mode.Echo
	}
	return !c.display.screen.Alternate() && asksForPassword(c.display.cursorLine())
}

// inputGroup returns the process group that keys will reach. At a prompt that is the
// shell's, also while a plugin of its line editor runs a program between two keys.
func (c *console) inputGroup() int {
	if c.phase == atPrompt {
		return c.program.pid()
	}
	return c.program.process.Foreground()
}

// realDir returns the folder of one of the session's processes, without links.
func (c *console) realDir(pid int) string {
	if c.phase != ended {
		if dir := tree.Dir(pid); dir != "" {
			return dir
		}
	}
	return c.dir
}

// checkTerminal returns why there is no terminal to type into, or nil.
func (c *console) checkTerminal() error {
	switch {
	case c.phase == ended:
		return c.errEnded()
	case c.display == nil:
		return fault.New(fault.InvalidArgument,
			"Session %s has no terminal to type into. Give the command its stdin, or run it in a session from session_create.", c.id)
	}
	return nil
}

func (c *console) errEnded() error {
	remedy := "Its output can still be read; make a new one with session_create."
	if c.lost && c.kind == Shell {
		remedy = "To start it again in its last folder, give its id as the name to session_create."
	}
	if c.lost {
		return fault.New(fault.Unavailable, "Session %s was lost in a crash or a reboot. %s", c.id, remedy)
	}
	return fault.New(fault.Unavailable, "Session %s has exited with code %d. %s", c.id, c.exitCode, remedy)
}
