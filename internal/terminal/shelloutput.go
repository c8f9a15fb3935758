package terminal

import (
	"bytes"
	"cmp"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/terminal/escape"
	"github.com/deskrig/deskrig/internal/terminal/shell"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

const (
	// consoleRepaints says that the terminal is a Windows pseudo-console. It prints
	// old text again, which would pass for a job's output.
	consoleRepaints = runtime.GOOS == "windows"

	// echoLimit is how long after a key output at the prompt may be its echo.
	echoLimit = 100 * time.Millisecond
)

// shellOutput is the escape.Handler for a shell. It moves the console from phase
// to phase, and keeps prompts and echo out of the text. One command looks like this:
//
//	PromptStart "$ " PromptEnd   atPrompt
//	the trigger's echo, hidden   queued
//	StagedStart "hi\n" End       running
//
// Its methods need the console's lock.
type shellOutput struct{ *shellDriver }

func (o shellOutput) Text(text []byte) {
	c := o.console
	if o.jobOutput.open && !c.keyboard.editing {
		o.keepJobLines(o.jobOutput.add(text))
	}
	if o.prompt.hideEcho {
		return
	}
	c.display.Text(text)
	// A typed command starts after the echo of its line. Not every shell marks that.
	if c.phase == queued && c.history.last().typed && !o.prompt.drawing {
		if _, rest, echoed := bytes.Cut(text, []byte{'\n'}); echoed {
			o.commandStarted()
			text = rest
		}
	}
	if o.recording() && !o.isEcho(text) {
		c.text.transcript.Text(text)
	}
}

func (o shellOutput) Sequence(seq *escape.Sequence) {
	c := o.console
	if seq.Kind == escape.OSC {
		if mark, ours := o.integration.Mark(seq.Payload()); ours {
			o.handleMark(mark)
			return
		}
	}
	if c.answerQuery(seq) {
		return
	}
	if o.jobOutput.open && fromLineEditor(seq) {
		o.jobOutput.dropLine()
	}
	if o.prompt.hideEcho && !seq.SetsMode() {
		return
	}
	c.display.Sequence(seq)
	if c.phase != running && c.display.screen.BracketedPaste() {
		o.lineEditor = true
	}
	switch {
	case !o.recording():
	case c.phase == running || c.phase == ended:
		c.transcribe(seq)
	case fromLineEditor(seq):
		c.text.transcript.DropLine()
	}
}

// recording reports whether output belongs in the transcript. At a prompt, that
// is what background jobs print: all but the echo of keys.
func (o shellOutput) recording() bool {
	c := o.console
	if c.display.screen.Alternate() {
		return false
	}
	if c.phase == atPrompt || (c.phase == queued && !c.history.last().typed) {
		echoIsRecognisable := !consoleRepaints && c.keyboard.roomInRow > 0
		return !o.prompt.drawing && (!o.mayBeEcho() || echoIsRecognisable)
	}
	return c.phase == running || c.phase == ended
}

// mayBeEcho reports whether output may now be the shell's answer to keys at its prompt.
func (o shellOutput) mayBeEcho() bool {
	c := o.console
	if !c.keyboard.editing || (c.phase != atPrompt && c.phase != queued) {
		return false
	}
	return consoleRepaints || c.lastOutput.Sub(c.keyboard.lastInput) < echoLimit
}

// isEcho tells the echo of plain keys within one row from a job's line, which has an end.
func (o shellOutput) isEcho(text []byte) bool {
	return o.mayBeEcho() && !bytes.Contains(text, []byte{'\n'}) &&
		strings.Contains(typedCommand(o.console.keyboard.line), string(bytes.TrimSpace(text)))
}

func (o shellOutput) handleMark(mark shell.Mark) {
	switch mark.Event {
	case shell.StagedStart:
		o.stagedStarted()
	case shell.TypedStart:
		o.typedStarted()
	case shell.End:
		o.commandEnded(mark)
	case shell.PromptAfter:
		o.promptStarted(o.endAtPrompt(mark))
	case shell.PromptStart:
		o.promptStarted(mark)
	case shell.PromptEnd:
		o.promptEnded()
	case shell.Installed:
		o.image = tree.Image(o.console.program.pid())
	case shell.Variable:
		o.console.text.maskVariable(mark.Entry)
	case shell.Flush:
		o.flush()
	}
}

// flush answers the shell once the programs that forward its output are idle.
func (o shellOutput) flush() {
	if o.flushing {
		return
	}
	o.flushing = true
	c := o.console
	c.commit()
	c.program.workers.Go(func() {
		c.program.awaitForwarders(&c.changed)
		c.mu.Lock()
		o.flushing = false
		c.mu.Unlock()
		o.integration.Flushed()
		c.mu.Lock()
		c.commit()
		c.mu.Unlock()
	})
}

func (o shellOutput) stagedStarted() {
	c := o.console
	run := c.history.last()
	if c.phase != queued || run.typed {
		return
	}
	o.closeGap()
	run.start = c.text.transcript.Begin()
	o.prompt.hideEcho = false
	c.display.draw(withReturns(run.shown + "\n"))
	run.shown = ""
	o.commandStarted()
}

func (o shellOutput) typedStarted() {
	c := o.console
	if c.phase == atPrompt {
		c.addRun("", c.keyboard.driver, 0).typed = true
		c.phase = queued
	}
	if run := c.history.last(); run != nil && run.typed && !run.finished {
		// Whatever came between the first line's end and here was still echo.
		c.text.transcript.DropUnread()
		o.commandStarted()
	}
}

func (o shellOutput) commandStarted() {
	o.closeGap()
	o.console.phase = running
	o.console.keyboard.editing = false
	o.console.announce()
}

// endAtPrompt ends a command in a shell where only the prompt says so, and
// returns the mark with the code that counts.
func (o shellOutput) endAtPrompt(mark shell.Mark) shell.Mark {
	c := o.console
	if c.phase == running {
		run := c.history.last()
		// A staged command marks its own end, unless keys or a signal cut it short.
		if !run.typed && !run.stopping && !c.keyboard.lastInput.After(run.began) {
			return mark
		}
		// cmd's prompt cannot tell a code, and a command that was stopped has not succeeded.
		if run.stopping && mark.Code == 0 {
			mark.Code = interruptedCode
		} else if mark.CodeUnknown {
			mark.Code = unknownCode
		}
	}
	o.commandEnded(mark)
	return mark
}

func (o shellOutput) commandEnded(mark shell.Mark) {
	c := o.console
	o.prompt.drawing = true
	if c.phase == ended || (c.phase == queued && !c.history.last().typed) {
		return
	}
	if o.image == "" {
		o.image = tree.Image(c.program.pid())
	}
	o.prompt.hideEcho = false
	o.prompt.earlyMark = nil
	c.display.draw([]byte(c.display.screen.Reclaim()))
	o.setDir(mark.Dir)
	if c.phase == queued {
		o.commandStarted()
	}
	if c.phase == running {
		c.endRun(mark.Code)
		c.keyboard.stale = len(c.keyboard.line) > 0
	}
	if c.phase != atPrompt {
		o.openGap(beforePrompt)
	}
	c.phase = atPrompt
	c.keyboard.editing = c.keyboard.halfTyped()
	c.announce()
}

// setDir prefers the shell's name for its folder, which keeps the links in it,
// unless a character was lost on its way through the mark.
func (o shellOutput) setDir(reported string) {
	c := o.console
	if reported == c.dir {
		return
	}
	c.dir = cmp.Or(reported, c.dir)
	if real := c.realDir(c.program.pid()); real != c.dir && !sameFile(real, c.dir) {
		c.dir = real
	}
}

func (o shellOutput) promptStarted(mark shell.Mark) {
	c := o.console
	if c.phase == running {
		o.prompt.earlyMark = &mark
		return
	}
	if c.shellName == "fish" {
		o.jobOutput.dropLine() // its editing mode, which stands before the mark
	}
	o.closeGap()
	o.prompt.drawing = true
	c.text.transcript.DropLine()
}

func (o shellOutput) promptEnded() {
	o.closeGap()
	if o.prompt.hideEcho && o.console.phase == queued {
		o.openGap(beforeCommand)
	}
	o.prompt.drawing = false
	o.prompt.unmarked = false
	o.console.changed.Notify()
}

func (o shellOutput) openGap(kind gapKind) {
	o.closeGap()
	next := gap{open: !consoleRepaints, kind: kind}
	c := o.console
	if kind == beforeCommand {
		next.echo = o.integration.Echo()
	} else if run := c.history.last(); run != nil {
		next.reordered = run.typed || run.timedOut || run.code >= 128
		if len(c.history) == 1 {
			// A quick job may be gone already, so the command is looked at too.
			next.onlyHooksPrint = func() bool { return !strings.Contains(run.Command, "&") && !c.program.hasBackgroundJobs() }
		}
	}
	o.jobOutput.gap = next
}

func (o shellOutput) closeGap() { o.keepJobLines(o.jobOutput.close()) }

func (o shellOutput) keepJobLines(lines string) {
	if lines == "" {
		return
	}
	o.console.text.transcript.Text([]byte(lines))
	if o.prompt.hideEcho {
		o.console.display.draw(withReturns(lines))
	}
}

// fromLineEditor reports whether a sequence is a line editor at work, such as on
// a prompt at the right, rather than something that a job would print.
func fromLineEditor(seq *escape.Sequence) bool {
	return seq.Kind == escape.Control || (seq.Plain() && seq.Final != 'm' && seq.Final != 'K')
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}
