package terminal

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/terminal/pty"
)

// A shell has stalled if it has done nothing for stallLimit before its first
// prompt. One that keeps working gets until startLimit.
const (
	stallLimit = 4 * time.Second
	startLimit = 45 * time.Second
)

// awaitFirstPrompt returns when a new shell is ready, or says what holds it up.
func awaitFirstPrompt(ctx context.Context, s *Session) error {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	checks := time.NewTicker(100 * time.Millisecond)
	defer checks.Stop()
	c := s.console
	lastWork := time.Now()
	for {
		changed := s.Changed()
		c.mu.Lock()
		phase := c.phase
		c.mu.Unlock()
		if phase == ended {
			return errNotReady(s, "exited with code %d before its first prompt", s.ExitCode())
		}
		if phase != starting {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return errNotReady(s, "is still running %s and has shown no prompt", s.Foreground().Program)
		case <-checks.C:
			if s.detector.probe() == pty.Blocked && silentAtStart(c) {
				return errNotReady(s, "is waiting for input in %s before its first prompt", s.Foreground().Program)
			}
			if s.program.tree.Working() {
				lastWork = time.Now()
			} else if time.Since(lastWork) > stallLimit && silentAtStart(c) {
				return errNotReady(s, "is stuck in %s before its first prompt", s.Foreground().Program)
			}
		}
	}
}

// silentAtStart rules out a prompt framework that has just asked the terminal
// something, and waits for the answer.
func silentAtStart(c *console) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.phase == starting && time.Since(c.lastOutput) > listeningQuiet
}

func errNotReady(s *Session, format string, args ...any) error {
	c := s.console
	c.mu.Lock()
	defer c.mu.Unlock()
	printed := ""
	if lines := strings.Split(strings.TrimSpace(c.display.screen.String()), "\n"); lines[0] != "" {
		lastLines := strings.Join(lines[max(len(lines)-5, 0):], "\n")
		printed = fmt.Sprintf(" It printed %q.", c.text.masker.Mask(lastLines))
	}
	return fault.New(fault.NotReady,
		"The shell %s %s; the cause is likely in its rc file (%s).%s Fix that file, or pass no_rc:true to start without it.",
		c.shellName, fmt.Sprintf(format, args...), s.shell.integration.RCFile(), printed)
}
