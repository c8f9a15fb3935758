package terminal

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/terminal/shell"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

const (
	// promptLimit is how long a command waits for the prompt to be drawn. After
	// it the command is typed ahead, which shells also accept.
	promptLimit = time.Second

	// typingPause is how long a person's unfinished line is left alone.
	typingPause = 15 * time.Second

	// maxShown is how much of a command stands after the prompt, as if typed.
	maxShown = 2 << 10

	// interruptedCode is 128 plus SIGINT.
	interruptedCode = 130
)

// Execute hands a command to the session's shell and returns at once. A timeout
// other than 0 ends its processes after that long.
func (s *Session) Execute(by, command string, timeout time.Duration) (*Run, error) {
	if strings.ContainsRune(command, 0) {
		return nil, errNUL()
	}
	if s.shell != nil {
		return s.shell.execute(by, command, timeout, s.stopper.timeOut)
	}
	c := s.console
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.phase == ended {
		return nil, c.errEnded()
	}
	return nil, fault.New(fault.Busy,
		"Session %s runs %q, not a shell that takes commands. Type into it with session_send_input, or make a shell with session_create.",
		s.ID, c.history.last().Command)
}

// shellDriver gives an interactive shell its commands. It stages each in a file
// and types a short line, the trigger, which runs it; shellOutput then learns
// from the shell's marks where the command starts and ends.
//
// The console's lock guards it. Only execute and awaitPromptDrawn take that themselves.
type shellDriver struct {
	console     *console
	integration *shell.Integration
	prompt      promptState
	jobOutput   jobOutputFilter

	// lineEditor says that the shell has one, as it has asked to be told of pastes.
	lineEditor bool

	// flushing says that a Flush mark is being answered.
	flushing bool

	// words and image identify the shell's program, to notice when it execs another.
	words []string
	image string
}

// promptState is what is known of a shell between commands.
type promptState struct {
	// drawing lasts from a command's end to the end of the next prompt.
	drawing bool

	// unmarked says that the last wait for a prompt's end ran out.
	unmarked bool

	// hideEcho says that the output is the echo of a line that Deskrig typed.
	hideEcho bool

	// earlyMark is a prompt's mark that came while a command ran.
	earlyMark *shell.Mark
}

func newShellDriver(c *console, integration *shell.Integration, words []string) *shellDriver {
	return &shellDriver{console: c, integration: integration, words: words, jobOutput: newJobOutputFilter()}
}

func (d *shellDriver) execute(by, command string, timeout time.Duration, onTimeout func(*Run)) (*Run, error) {
	c := d.console
	c.mu.Lock()
	run, err := d.enqueue(by, command, timeout)
	halfTyped := c.keyboard.halfTyped()
	c.mu.Unlock()
	if err != nil {
		return nil, err
	}
	d.awaitPromptDrawn()
	if halfTyped {
		c.mu.Lock()
		d.cancelLine()
		c.mu.Unlock()
		d.awaitPromptDrawn()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.phase == queued && c.history.last() == run {
		d.typeTrigger(run)
		run.startTimer(onTimeout)
	}
	return run, nil
}

// enqueue makes command the next to run.
func (d *shellDriver) enqueue(by, command string, timeout time.Duration) (*Run, error) {
	c := d.console
	last := c.history.last()
	switch {
	case c.phase == ended:
		return nil, c.errEnded()
	case c.phase == starting:
		return nil, fault.New(fault.Busy, "Session %s is still starting. Try again in a moment.", c.id)
	case last != nil && !last.isDone():
		return nil, fault.New(fault.Busy, "Session %s is still running %q. "+
			"Wait with session_read_output, answer it with session_send_input, or stop it with session_interrupt.", c.id, last.Command)
	case c.keyboard.halfTyped() && c.keyboard.driver == Person && time.Since(c.keyboard.drivenAt) < typingPause:
		return nil, fault.New(fault.Busy, "A person is typing in session %s. Try again shortly, or use another session.", c.id)
	}
	if err := d.integration.Stage(command); err != nil {
		return nil, err
	}
	run := c.addRun(command, by, timeout)
	run.shown = printable(command, maxShown)
	c.phase = queued
	c.setDriver(by)
	return run, nil
}

// cancelLine presses Ctrl-C, the only key that leaves every editing mode, search
// and continuation line. It also discards input, so later keys must wait for the
// next prompt.
func (d *shellDriver) cancelLine() {
	d.prompt.drawing = true
	_ = d.console.write([]byte{ctrlC})
}

func (d *shellDriver) typeTrigger(run *Run) {
	c := d.console
	keys := d.integration.Trigger(c.keyboard.strayReplies, d.lineEditor)
	if len(c.keyboard.line) > 0 || c.keyboard.strayReplies {
		keys = eraseLineKeys(c.shellName) + keys
	}
	if c.keyboard.editing {
		c.text.transcript.DropLine()
	}
	c.keyboard.forgetLine()
	shellOutput{d}.openGap(beforeCommand)
	run.began = time.Now()
	c.keyboard.lastInput = run.began
	d.prompt.hideEcho = true
	c.commit() // first, so that no command runs that the next daemon knows nothing of
	_ = c.write([]byte(keys))
}

// awaitPromptDrawn lets the shell finish its prompt, whose hooks may read the
// terminal and whose marks would be taken for those of the next line.
func (d *shellDriver) awaitPromptDrawn() {
	c := d.console
	var timeout <-chan time.Time
	for {
		changed := c.changed.Changed()
		c.mu.Lock()
		drawing := d.prompt.drawing && (c.phase == queued || c.phase == atPrompt)
		limit := promptLimit
		if d.prompt.unmarked {
			limit = promptQuiet
		}
		c.mu.Unlock()
		if !drawing {
			return
		}
		if timeout == nil {
			timeout = time.After(limit)
		}
		select {
		case <-changed:
		case <-timeout:
			c.mu.Lock()
			d.prompt.unmarked = true
			c.mu.Unlock()
			return
		}
	}
}

// repair is for a shell that waits for input without having marked a prompt. It
// reports whether that is the shell's own wait, rather than a command's.
func (d *shellDriver) repair() bool {
	c := d.console
	run := c.history.last()
	hasTerminal := c.program.rootHasTerminal()
	var words []string
	if hasTerminal {
		words = tree.Words(c.program.pid())
	}
	switch {
	case d.wasReplaced(words):
		dialect := shell.Interactive(words)
		if dialect == nil {
			return false
		}
		c.shellName = shell.Name(words[0])
		d.words = words
		d.image = tree.Image(c.program.pid())
		return d.installHooks(dialect)
	case c.phase == queued && !run.typed:
		if !d.prompt.hideEcho || time.Since(c.keyboard.lastInput) < promptLimit {
			return true
		}
		// The trigger has been read, and did not start the command.
		shellOutput{d}.closeGap()
		run.failed = true
		c.phase = running
		return d.installHooks(shell.DialectOf(c.shellName))
	case c.phase == running && d.prompt.earlyMark != nil && hasTerminal:
		// The command removed the hooks, and was cut short before they were put back.
		c.text.transcript.DropLine()
		shellOutput{d}.commandEnded(shell.Mark{Code: cmp.Or(d.prompt.earlyMark.Code, interruptedCode)})
		d.prompt.drawing = false
		d.jobOutput.open = false
		c.commit()
		return true
	}
	return false
}

// wasReplaced reports whether the shell, whose process now has these words, ran exec.
func (d *shellDriver) wasReplaced(words []string) bool {
	switch {
	case len(words) == 0:
		return false
	case d.image == "":
		return !slices.Equal(words, d.words)
	}
	return d.image != tree.Image(d.console.program.pid())
}

// installHooks types the line that loads them, and reports whether it could.
func (d *shellDriver) installHooks(dialect *shell.Dialect) bool {
	keys, err := d.integration.Adopt(dialect)
	if err != nil {
		return false
	}
	d.lineEditor = false
	c := d.console
	c.text.transcript.DropLine()
	d.prompt.hideEcho = true
	c.keyboard.lastInput = time.Now()
	c.lastOutput = time.Now()
	c.commit()
	_ = c.write([]byte(keys))
	return true
}

// exit is for when the shell has ended.
func (d *shellDriver) exit() {
	shellOutput{d}.closeGap()
	d.prompt = promptState{}
}
