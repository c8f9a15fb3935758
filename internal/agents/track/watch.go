package track

import (
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/deskrig/deskrig/internal/agents/hooks"
	"github.com/deskrig/deskrig/internal/agents/roster"
	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/terminal"
)

const (
	// lookPause is how often an agent in a turn is looked at. No portable event tells of
	// a new line in its transcript, or of the end of a process that is not our child.
	lookPause = 250 * time.Millisecond

	// leaveTime is how long an agent that has said that it ends is looked at.
	leaveTime = 10 * time.Second

	// commandLooks is how many looks pass between two walks of the processes.
	commandLooks = 6
)

// Run notices what no hook reports, until the tracker's life ends.
func (t *Tracker) Run() {
	defer t.work.Wait()
	t.work.Go(t.sendAlerts)
	var look <-chan time.Time
	for looks := 0; ; {
		tracked, agents := t.Changed(), t.roster.Changed()
		var sessions <-chan struct{}
		entries, active := t.snapshot()
		if len(entries) > 0 {
			sessions = t.sessions.Changed()
		}
		for _, e := range entries {
			t.checkExit(e)
		}
		if active && look == nil {
			look = time.After(lookPause)
		}
		select {
		case <-tracked:
		case <-agents:
		case <-sessions:
		case <-look:
			look = nil
			looks++
			for _, e := range entries {
				t.look(e, looks%commandLooks == 0)
			}
		case <-t.life.Done():
			return
		}
	}
}

func (t *Tracker) snapshot() (entries []*entry, active bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.left, func(s *terminal.Session, _ bool) bool { return !s.Live() })
	entries = slices.Collect(maps.Values(t.entries))
	return entries, slices.ContainsFunc(entries, (*entry).active)
}

// active runs under the tracker's mu.
func (e *entry) active() bool {
	return e.status.inTurn || e.status.asking || time.Since(e.leaving) < leaveTime
}

// checkExit forgets an agent that has gone. In a terminal, that is once its command has ended.
func (t *Tracker) checkExit(e *entry) {
	final := roster.Finished
	running := false
	if e.session != nil {
		info := e.session.Info()
		running = info.Status == terminal.Running || info.Status == terminal.WaitingInput
		// A shell gives these codes for Ctrl-C, and for Ctrl-Z on macOS and Linux.
		if !running && info.ExitCode != nil && !slices.Contains([]int{0, 130, 146, 148}, *info.ExitCode) {
			final = roster.Failed
		}
	}
	gone := event.Closed(e.agent.Gone())
	if !gone && (running || e.session == nil) {
		return
	}
	e.order.Lock()
	defer e.order.Unlock()
	e.endTurn(&hooks.Report{Event: hooks.Ended})
	e.agent.End()
	t.mu.Lock()
	defer t.mu.Unlock()
	// Its exit code is still to come, unless another agent has taken the terminal.
	if running && t.roster.InSession(e.session.ID) == nil {
		e.status = e.status.ended(e.status.state)
		return
	}
	delete(t.entries, e.agent)
	t.Notify()
	if e.session != nil && !running {
		e.status.state = final
		e.show()
		t.left[e.session] = true
	}
}

// look reads an active agent's transcript. If walk is set, it also sees whether a
// command that waited for approval now runs.
func (t *Tracker) look(e *entry, walk bool) {
	t.mu.Lock()
	active, now := e.active(), e.status
	t.mu.Unlock()
	if !active || !e.agent.Live() || !e.order.TryLock() {
		return
	}
	defer e.order.Unlock()
	var report hooks.Report
	if e.transcript != nil {
		report = e.transcript.Ending()
	}
	if report.Event == "" && now.state == roster.WaitingApproval && e.approved(now, walk) {
		report.Event = hooks.Answered
	}
	if report.Event != "" {
		t.report(t.life, e, Act{Agent: e.agent, Report: &report})
	}
}

// approved tells of a yes, which no hook does. In our terminals the choices have left
// the screen after a key; elsewhere the command runs.
func (e *entry) approved(now status, walk bool) bool {
	if e.session == nil {
		return walk && runs(e.agent, now.command)
	}
	screen, _ := e.session.Screen()
	return now.answering && !regexp.MustCompile(`(?m)^\W*1\. (Yes|Allow)`).MatchString(screen)
}
