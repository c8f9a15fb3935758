package terminal

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/terminal/pty"
)

const (
	// The kernel has no event for a program that starts to read, so a wait probes
	// again after pauses that grow to maxPause. A shell's own commands end before
	// firstProbe, and cost less than a probe does.
	firstPause = 20 * time.Microsecond
	firstProbe = time.Millisecond
	maxPause   = 50 * time.Millisecond

	// A program that listens to the terminal among other things wants input once
	// it has been quiet for promptQuiet after drawing what may be a prompt, or
	// else for listeningQuiet. One that never stops drawing gets redrawLimit.
	// A relay always listens, so it needs the prompt, and relayQuiet.
	promptQuiet    = 30 * time.Millisecond
	relayQuiet     = 100 * time.Millisecond
	listeningQuiet = 400 * time.Millisecond
	redrawLimit    = time.Second
)

// inputDetector tells whether a command waits for input, from the system call
// that it is in and from how long it has been quiet. Its methods take the
// console's lock.
type inputDetector struct {
	console *console
	shell   *shellDriver // may be nil
	poll    sharedPoll
}

// probe tells how surely a running command wants input; Busy is "it does not".
func (d *inputDetector) probe() pty.Waiting { return d.inspect(false) }

// inspect is probe, where the shell's own prompt counts too if promptToo is set.
func (d *inputDetector) inspect(promptToo bool) pty.Waiting {
	c := d.console
	c.mu.Lock()
	phase := c.phase
	run := c.history.last()
	lastInput := c.keyboard.lastInput
	sent := c.input.unconfirmed
	draining := c.input.size() > 0
	c.mu.Unlock()
	if c.display == nil || phase == ended || (phase == atPrompt && !promptToo) || draining {
		return pty.Busy
	}
	// The kernel hands a reader 4 KiB at a time, and the reader can be caught
	// between two of those. Each question hands over the next.
	var waiting pty.Waiting
	for range 1 + min(sent/2048, 40) {
		waiting = c.program.process.Waiting()
		if waiting == pty.Busy {
			return pty.Busy
		}
	}
	// What it wrote before it began to wait may be the mark of its end, or a
	// question to the terminal, whose answer is then what it waited for.
	c.program.process.Sync()
	c.mu.Lock()
	defer c.mu.Unlock()
	movedOn := c.phase != phase || c.history.last() != run || c.keyboard.lastInput != lastInput || c.input.unconfirmed > sent
	if movedOn || !quietEnough(c, waiting) {
		return pty.Busy
	}
	c.input.unconfirmed = 0
	if d.shell != nil && phase != atPrompt && d.shell.repair() {
		return pty.Busy
	}
	return waiting
}

// awaitRun waits until a command is over or wants input, or until ctx ends. A nil
// run stands for the latest. It returns that command, and the last probe's answer.
func (d *inputDetector) awaitRun(ctx context.Context, run *Run) (*Run, pty.Waiting) {
	c := d.console
	c.mu.Lock()
	run = cmp.Or(run, c.history.last())
	since := c.lastActivity()
	c.mu.Unlock()
	poller := poller{detector: d}
	defer poller.stop()
	waiting := pty.Busy
	for run != nil && !run.isDone() && waiting == pty.Busy {
		if ctx.Err() != nil {
			return run, d.probe()
		}
		var soon <-chan time.Time
		if c.display != nil {
			pause := max(time.Since(since)/4, firstProbe)
			if pause >= maxPause {
				waiting, _ = poller.next(waiting, run.done, ctx.Done())
				continue
			}
			soon = time.After(pause)
		}
		select {
		case <-soon:
			waiting = d.probe()
		case <-run.done:
		case <-ctx.Done():
		}
	}
	return run, waiting
}

// awaitSettled waits until all input is used up, and either a program or the
// shell's prompt wants more.
func (d *inputDetector) awaitSettled(ctx context.Context) State {
	exited := d.console.program.exited
	for pause := firstPause; ; pause = min(pause+pause/2, maxPause) {
		if pause < time.Millisecond {
			pty.Pause(pause)
		} else {
			select {
			case <-time.After(pause):
			case <-exited:
			case <-ctx.Done():
			}
		}
		waiting := d.inspect(true)
		if waiting != pty.Busy || event.Closed(exited) || ctx.Err() != nil {
			return stateOf(d.console, nil, waiting)
		}
	}
}

// awaitStart waits briefly for the shell to take a queued command.
func (d *inputDetector) awaitStart(run *Run) {
	d.awaitUntil(promptLimit, func() bool { return run.finished || d.console.phase != queued })
}

// awaitFinish reports whether a command's output ended within limit.
func (d *inputDetector) awaitFinish(run *Run, limit time.Duration) bool {
	return d.awaitUntil(limit, func() bool { return run.finished })
}

// awaitUntil reports whether reached, which runs under the lock, became true within limit.
func (d *inputDetector) awaitUntil(limit time.Duration, reached func() bool) bool {
	c := d.console
	probes := time.NewTicker(2 * maxPause)
	defer probes.Stop()
	timeout := time.After(limit)
	for {
		changed := c.changed.Changed()
		c.mu.Lock()
		done := reached()
		c.mu.Unlock()
		if done {
			return true
		}
		select {
		case <-changed:
		case <-probes.C:
			d.probe() // notices a shell that has lost its hooks
		case <-timeout:
			return false
		}
	}
}

// quietEnough reports whether a program that may be waiting has been quiet for
// long enough to believe it. The caller holds the console's lock.
func quietEnough(c *console, waiting pty.Waiting) bool {
	if waiting == pty.Blocked {
		return true
	}
	lastInput := c.lastActivity()
	quiet := min(time.Since(c.lastOutput), time.Since(lastInput))
	x, _ := c.display.screen.Cursor()
	fullScreen := c.fullScreen()
	midLine := x > 0 || fullScreen
	prompted := midLine && c.lastOutput.After(lastInput)
	switch {
	case c.phase == atPrompt:
		return waiting != pty.Unknown || quiet >= promptQuiet
	case fullScreen && time.Since(lastInput) >= redrawLimit:
		return true
	case waiting == pty.Listening:
		return quiet >= listeningQuiet || (prompted && quiet >= promptQuiet)
	case c.atPassword():
		return quiet >= promptQuiet
	case !fullScreen && endsAsProgress(c.display.cursorLine()):
		return false
	case waiting == pty.Relaying:
		return (midLine && quiet >= listeningQuiet) || (prompted && quiet >= relayQuiet)
	}
	// Every console and every relay passes single keys, so there that tells nothing.
	modeCounts := runtime.GOOS != "windows" && waiting != pty.Hidden
	takesKeys := fullScreen || (modeCounts && !c.program.process.Mode().Lines)
	return prompted && quiet >= listeningQuiet && (takesKeys || endsAsPrompt(c.display.cursorLine()))
}

// endsAsPrompt reports whether an unfinished line ends as a question or a prompt
// does. It is the last resort, for a program that cannot be inspected.
func endsAsPrompt(line string) bool {
	line = strings.TrimSpace(line)
	last, _ := utf8.DecodeLastRuneInString(line)
	return strings.ContainsRune(":?>])$#：？›❯", last) || strings.HasSuffix(line, ". . .") || asksForKey(line)
}

// endsAsProgress reports whether an unfinished line tells of work under way, as
// "linking ... " and "42%" do. Python's "... " has no word before it.
func endsAsProgress(line string) bool {
	line = strings.TrimSpace(line)
	if before, percent := strings.CutSuffix(line, "%"); percent {
		// A prompt of zsh's may end in a host's name, such as web01%.
		number := before[strings.LastIndexAny(before, " [(:")+1:]
		_, err := strconv.ParseFloat(number, 64)
		return err == nil
	}
	dots := strings.HasSuffix(line, "...") || strings.HasSuffix(line, "…")
	return dots && strings.ContainsFunc(line, unicode.IsLetter) && !asksForKey(line)
}

func asksForKey(line string) bool {
	return slices.Contains(strings.Fields(strings.ToLower(line)), "press")
}

// asksForPassword reports whether a line is a password's prompt, with or without
// the stars for what has been typed.
func asksForPassword(line string) bool {
	line = strings.TrimRight(strings.ToLower(line), "*•● ")
	if !strings.HasSuffix(line, ":") || strings.ContainsAny(line, "=(>$#") {
		return false
	}
	return slices.ContainsFunc([]string{"password", "passphrase", "passcode"}, func(word string) bool {
		return strings.Contains(line, word)
	})
}
