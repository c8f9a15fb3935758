package terminal

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/event"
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
	s.mu.Lock()
	run := s.lastRun()
	start, _ := s.publish(false)
	busy := run != nil && !event.Closed(run.done)
	if busy {
		start = min(max(unread, run.start), start)
		s.drive(by)
	} else if s.phase == atPrompt && s.keyboard.editing {
		// A line editor may read later keys before it acts on the signal, so those
		// wait for the next prompt and start by erasing the line.
		s.keyboard.stale, s.keyboard.editing, s.prompt.drawing = true, false, true
		_ = s.write([]byte{ctrlC})
	}
	s.mu.Unlock()
	if busy {
		go s.stop(run, false)
		select {
		case <-run.done:
		case <-ctx.Done():
		}
	}
	state := s.State()
	if state.Start = start; !busy && state.Status == Done && s.Kind == Shell {
		state.Status, state.ExitCode = Idle, nil
	}
	return state
}

// stop ends a command, and returns within seconds.
func (s *Session) stop(run *Run, timedOut bool) {
	s.mu.Lock()
	if run.over || run.stopping {
		s.mu.Unlock()
		return
	}
	run.stopping, run.timedOut = true, timedOut
	s.mu.Unlock()

	switch {
	case s.Kind == Shell:
		s.stopCommand(run)
	case timedOut:
		s.end(Grace)
	default:
		if s.pressCtrlC(); !s.awaitOver(run, Grace) {
			s.end(Grace)
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if run.stopping = false; run.over {
		close(run.done)
	}
	s.announce()
}

func (s *Session) pressCtrlC() {
	if s.screen == nil {
		tree.Send(s.PIDs(), tree.Interrupt)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// Behind input that nobody reads, the key would never arrive.
	s.dropInput()
	_ = s.write([]byte{ctrlC})
}

// dropInput runs under s.mu.
func (s *Session) dropInput() {
	s.keyboard.queue, s.keyboard.line, s.keyboard.pending = nil, nil, 0
	s.process.DropInput()
}

// job returns the processes that have the terminal, without the shell.
func (s *Session) job() []int {
	return slices.DeleteFunc(s.tree.Group(s.process.Foreground()), func(pid int) bool { return pid == s.PID() })
}

// stopCommand brings the shell back to its prompt. After a timeout it also ends
// whatever the command left in the background, but no earlier command's jobs.
func (s *Session) stopCommand(run *Run) {
	s.awaitRun(run, promptLimit, func() bool { return s.phase != queued })
	patience := Grace
	if run.timedOut {
		patience = Grace / 4
	}
	if !s.stopPipeline(run) {
		s.pressCtrlC()
	}
	signals := []tree.Signal{tree.Terminate, tree.HangUp}
	for round := 0; !s.awaitOver(run, patience); round++ {
		if round == killRounds {
			s.end(0)
			return
		}
		job := s.job()
		// A console has no groups, and bash may take the terminal back and still wait for its job.
		if runtime.GOOS == "windows" || len(job) == 0 && round > 0 {
			job = s.tree.Since(run.moment)
		}
		if runtime.GOOS == "windows" {
			s.pressCtrlC() // for want of signals; it also answers cmd's "Terminate batch job?"
		}
		if len(job) > 0 {
			// A killed program leaves the terminal raw, and not every shell mends that.
			s.process.ResetMode()
		}
		// The shell goes on to the next command of a list unless it is interrupted too.
		tree.Send([]int{s.PID()}, tree.Interrupt)
		tree.Send(job, signals...)
		if signals, patience = []tree.Signal{tree.Kill}, killPause; round == 0 {
			patience = Grace / 2
		}
	}
	if run.timedOut {
		tree.End(func() []int { return s.tree.Since(run.moment) }, Grace/2, tree.Terminate, tree.HangUp)
	}
}

// stopPipeline interrupts PowerShell, and its programs once it has come to rest.
// It reports whether that stands for Ctrl-C. PowerShell hears a signal on another
// thread: a program that died of the same one could let it go on with its list,
// and a second could be heard so late that it stops the next command.
func (s *Session) stopPipeline(run *Run) bool {
	if name, _ := s.Shell(); runtime.GOOS == "windows" || !strings.HasPrefix(name, "pwsh") {
		return false
	}
	s.mu.Lock()
	s.dropInput()
	s.mu.Unlock()
	tree.Send([]int{s.PID()}, tree.Interrupt)
	// One look can miss work that passes from thread to thread.
	for quiet, began := 0, time.Now(); quiet < 5 && time.Since(began) < Grace; quiet++ {
		if s.awaitOver(run, 2*time.Millisecond) {
			return true
		}
		if tree.Runs(s.PID()) {
			quiet = -1
		}
	}
	if job := s.job(); len(job) > 0 && s.process.Mode().Lines {
		tree.Send(job, tree.Interrupt)
		return true
	}
	return s.awaitOver(run, 0)
}

func (s *Session) awaitOver(run *Run, limit time.Duration) bool {
	return s.awaitRun(run, limit, func() bool { return false })
}

// awaitRun reports whether the run ended, or reached became true, within limit.
func (s *Session) awaitRun(run *Run, limit time.Duration, reached func() bool) bool {
	look := time.NewTicker(2 * maxPause)
	defer look.Stop()
	for timeout := time.After(limit); ; {
		changed := s.Changed()
		s.mu.Lock()
		over := run.over || reached()
		s.mu.Unlock()
		if over {
			return true
		}
		select {
		case <-changed:
		case <-look.C:
			s.probe() // notices a shell that has lost its hooks
		case <-timeout:
			return false
		}
	}
}

// Stop ends every process of the session, by force after grace, and reports
// whether it came to that. The output stays readable.
func (s *Session) Stop(grace time.Duration) (forced bool) {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	forced = s.end(grace)
	if event.Closed(s.exited) {
		s.workers.Wait()
	}
	return forced
}

func (s *Session) end(grace time.Duration) (forced bool) {
	if event.Closed(s.released) {
		return false
	}
	switch {
	case grace == 0:
	case runtime.GOOS == "windows":
		grace, forced = s.askConsole(grace)
	default:
		s.askToEnd()
	}
	forced = s.registry.census.End(s.tree, grace) || forced
	select {
	case <-s.exited:
	case <-time.After(exitLimit):
	}
	s.releaseAll()
	return forced
}

func (s *Session) askToEnd() {
	// An interactive shell ignores all but a hang-up, which servers take for "reload".
	gentle := []tree.Signal{tree.Terminate}
	if s.Kind == Shell || s.Kind == Program {
		gentle = append(gentle, tree.HangUp)
	}
	tree.Send(s.PIDs(), gentle...)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Kind == Shell && s.phase != ended {
		s.workers.Go(s.hangUpAgain)
	}
}

// hangUpAgain is for bash, which overlooks a hang-up that comes just before it
// waits for a key. One that is on its way out must not get a second.
func (s *Session) hangUpAgain() {
	for pause := time.Millisecond; pause < Grace; pause *= 2 {
		select {
		case <-s.exited:
			return
		case <-time.After(pause):
			if s.process.Foreground() == s.PID() && s.process.Waiting() != pty.Busy {
				tree.Send([]int{s.PID()}, tree.HangUp)
				return
			}
		}
	}
}

// askConsole is askToEnd where there are no signals, and returns how
// long an answer is worth waiting for. Nothing reaches a program on pipes.
func (s *Session) askConsole(grace time.Duration) (wait time.Duration, forced bool) {
	switch s.Kind {
	case OneShot:
		return 0, false
	case Service:
		s.pressCtrlC()
		forced = tree.End(func() []int { return slices.DeleteFunc(s.PIDs(), func(pid int) bool { return pid == s.PID() }) }, grace)
		s.process.Sync()
		s.pressCtrlC() // for cmd's "Terminate batch job?"
	default:
		s.process.Close()
	}
	return grace, forced
}

func (s *Session) awaitExit() {
	code := s.process.Wait()
	alone := len(s.PIDs()) == 0
	s.process.Sync()
	if alone {
		s.releaseAll()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.screen == nil {
		s.scanner.End(s.transcript)
	}
	s.closeGap()
	s.phase, s.exitCode, s.prompt, s.lastUse = ended, code, prompt{}, time.Now()
	close(s.exited)
	s.endRun(code)
	if event.Closed(s.released) {
		s.log.Close()
	}
	s.save()
	s.announce()
}

// releaseAll frees what a session holds while it has processes.
func (s *Session) releaseAll() {
	s.release.Do(func() {
		if s.raw != nil {
			_ = s.raw.Close()
		}
		s.process.Close()
		s.tree.Release()
		if s.link != nil {
			s.link.Close()
		}
		s.log.Close()
		close(s.released)
	})
}
