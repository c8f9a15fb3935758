package terminal

import (
	"context"
	"runtime"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/terminal/pty"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

const (
	// Grace is how long processes get between a gentle signal and a kill.
	Grace = 2 * time.Second

	// killRounds is how often a command's processes are killed before the shell
	// that keeps starting them, or that loops by itself, has to go too.
	killRounds = 20
	killPause  = 100 * time.Millisecond

	// exitLimit bounds the wait for a process that could not be killed.
	exitLimit = time.Second
)

// Interrupt stops the running command: with Ctrl-C, then by stronger means. The
// state's Start is where the command's output from unread on starts.
func (s *Session) Interrupt(ctx context.Context, by string, unread int64) State {
	c := s.console
	c.mu.Lock()
	run := c.history.last()
	start, _ := c.publish(false)
	busy := run != nil && !run.isDone()
	if busy {
		start = min(max(unread, run.start), start)
		c.setDriver(by)
	} else if c.phase == atPrompt && c.keyboard.editing {
		// A line editor may read later keys before it acts on the signal, so those
		// start by erasing the line.
		c.keyboard.stale = true
		c.keyboard.editing = false
		s.shell.cancelLine()
	}
	c.mu.Unlock()
	if busy {
		go s.stopper.stopRun(run, false)
		select {
		case <-run.done:
		case <-ctx.Done():
		}
	}
	state := s.State()
	state.Start = start
	if !busy && state.Status == Done && s.Kind == Shell {
		state.Status = Idle
		state.ExitCode = nil
	}
	return state
}

// Stop ends every process of the session, by force after grace, and reports
// whether it came to that. The output stays readable.
func (s *Session) Stop(grace time.Duration) (forced bool) {
	s.console.mu.Lock()
	s.closed = true
	s.console.commit()
	s.console.mu.Unlock()
	forced = s.stopper.endAll(grace)
	if !s.Live() {
		s.program.workers.Wait()
	}
	return forced
}

// stopper ends a command, or every process, gently at first. Its methods take the
// console's lock, and return within seconds.
type stopper struct {
	kind     Kind
	program  *program
	console  *console
	detector *inputDetector
}

func (s *stopper) timeOut(run *Run) { s.stopRun(run, true) }

func (s *stopper) stopRun(run *Run, timedOut bool) {
	c := s.console
	c.mu.Lock()
	if run.finished || run.stopping {
		c.mu.Unlock()
		return
	}
	run.stopping = true
	run.timedOut = timedOut
	c.commit()
	c.mu.Unlock()

	switch {
	case s.kind == Shell:
		s.returnToPrompt(run)
	case timedOut:
		s.endAll(Grace)
	default:
		s.pressCtrlC()
		if !s.detector.awaitFinish(run, Grace) {
			s.endAll(Grace)
		}
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	run.stopping = false
	if run.finished {
		close(run.done)
	}
	c.commit()
	c.announce()
}

func (s *stopper) pressCtrlC() {
	c := s.console
	if c.display == nil {
		tree.Send(s.program.pids(), tree.Interrupt)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// Behind input that nobody reads, the key would never arrive.
	c.dropInput()
	_ = c.write([]byte{ctrlC})
}

// returnToPrompt stops a shell's command. After a timeout it also ends whatever
// the command left in the background, but no earlier command's jobs.
func (s *stopper) returnToPrompt(run *Run) {
	s.detector.awaitStart(run)
	if !s.interruptPowerShell(run) {
		s.pressCtrlC()
	}
	wait := Grace
	if run.timedOut {
		wait = Grace / 4
	}
	for round := 0; !s.detector.awaitFinish(run, wait); round++ {
		switch round {
		case 0:
			s.signalJob(run, false, tree.Terminate, tree.HangUp)
			wait = Grace / 2
		case killRounds:
			s.endAll(0)
			return
		default:
			s.signalJob(run, true, tree.Kill)
			wait = killPause
		}
	}
	if run.timedOut {
		tree.End(func() []int { return s.program.tree.Since(run.startedAt) }, Grace/2, tree.Terminate, tree.HangUp)
	}
}

func (s *stopper) signalJob(run *Run, repeated bool, signals ...tree.Signal) {
	job := s.program.foregroundJob()
	// A console has no groups, and bash may take the terminal back and still wait for its job.
	if runtime.GOOS == "windows" || (len(job) == 0 && repeated) {
		job = s.program.tree.Since(run.startedAt)
	}
	if runtime.GOOS == "windows" {
		s.pressCtrlC() // for want of signals; it also answers cmd's "Terminate batch job?"
	}
	if len(job) > 0 {
		// A killed program leaves the terminal raw, and not every shell mends that.
		s.program.process.ResetMode()
	}
	// The shell goes on to the next command of a list unless it is interrupted too.
	s.program.signalRoot(tree.Interrupt)
	tree.Send(job, signals...)
}

// interruptPowerShell interrupts PowerShell and then, once it is idle, its programs.
// It reports whether that takes the place of Ctrl-C. PowerShell hears a signal on
// another thread: a program that died of the same one could let it go on with its
// list, and a second could be heard so late that it stops the next command.
func (s *stopper) interruptPowerShell(run *Run) bool {
	c := s.console
	c.mu.Lock()
	applies := runtime.GOOS != "windows" && strings.HasPrefix(c.shellName, "pwsh")
	if applies {
		c.dropInput()
	}
	c.mu.Unlock()
	if !applies {
		return false
	}
	s.program.signalRoot(tree.Interrupt)
	// One check can miss work that passes from thread to thread.
	const idleChecks = 5
	began := time.Now()
	for idle := 0; idle < idleChecks && time.Since(began) < Grace; {
		if s.detector.awaitFinish(run, 2*time.Millisecond) {
			return true
		}
		idle++
		if tree.Runs(s.program.pid()) {
			idle = 0
		}
	}
	if job := s.program.foregroundJob(); len(job) > 0 && s.program.process.Mode().Lines {
		tree.Send(job, tree.Interrupt)
		return true
	}
	return s.detector.awaitFinish(run, 0)
}

// endAll ends every process, by force after grace, and reports whether it came to that.
func (s *stopper) endAll(grace time.Duration) (forced bool) {
	p := s.program
	if p.isReleased() {
		return false
	}
	switch {
	case grace == 0:
	case runtime.GOOS == "windows":
		grace, forced = s.askConsoleToEnd(grace)
	default:
		s.askToEnd()
	}
	if p.lister.End(p.tree, grace) {
		forced = true
	}
	select {
	case <-p.exited:
	case <-time.After(exitLimit):
	}
	p.release()
	return forced
}

func (s *stopper) askToEnd() {
	// An interactive shell ignores all but a hang-up, which servers take for "reload".
	gentle := []tree.Signal{tree.Terminate}
	if s.kind == Shell || s.kind == Program {
		gentle = append(gentle, tree.HangUp)
	}
	tree.Send(s.program.pids(), gentle...)
	s.console.mu.Lock()
	defer s.console.mu.Unlock()
	if s.kind == Shell && s.console.phase != ended {
		s.program.workers.Go(s.hangUpAgain)
	}
}

// hangUpAgain is for bash, which overlooks a hang-up that comes just before it
// waits for a key. One that is on its way out must not get a second.
func (s *stopper) hangUpAgain() {
	p := s.program
	for pause := time.Millisecond; pause < Grace; pause *= 2 {
		select {
		case <-p.exited:
			return
		case <-time.After(pause):
			if p.rootHasTerminal() && p.process.Waiting() != pty.Busy {
				p.signalRoot(tree.HangUp)
				return
			}
		}
	}
}

// askConsoleToEnd is askToEnd where there are no signals, and returns how long an
// answer is worth waiting for. Nothing reaches a program on pipes.
func (s *stopper) askConsoleToEnd(grace time.Duration) (wait time.Duration, forced bool) {
	p := s.program
	switch s.kind {
	case OneShot:
		return 0, false
	case Service:
		s.pressCtrlC()
		forced = tree.End(func() []int { return p.withoutRoot(p.pids()) }, grace)
		p.process.Sync()
		s.pressCtrlC() // for cmd's "Terminate batch job?"
	default:
		p.process.Close()
	}
	return grace, forced
}
