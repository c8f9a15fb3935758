// Package track keeps the state of the agent in each session, from its reports,
// the keys that reach it and the end of its command. It knows nothing of tools
// or the page.
package track

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/deskrig/deskrig/internal/agents/launch"
	"github.com/deskrig/deskrig/internal/base/notify"
	"github.com/deskrig/deskrig/internal/terminal"
)

// maxAlerts bounds the notifications that wait for a slow desktop.
const maxAlerts = 8

// Tracker shows each agent's state on its session.
type Tracker struct {
	ctx      context.Context
	sessions *terminal.Registry
	watched  func() bool
	alerts   chan func()
	workers  sync.WaitGroup

	mu     sync.Mutex
	agents map[*terminal.Session]launch.Status
}

// New returns a tracker that works from the first report until ctx ends. While
// watched returns false, an agent that needs the person says so on the desktop.
func New(ctx context.Context, sessions *terminal.Registry, watched func() bool) *Tracker {
	return &Tracker{ctx: ctx, sessions: sessions, watched: watched, alerts: make(chan func(), maxAlerts)}
}

// Wait returns once the tracker has stopped, after its context has ended.
func (t *Tracker) Wait() {
	t.mu.Lock()
	started := t.agents != nil
	t.mu.Unlock()
	if started {
		t.workers.Wait()
	}
}

// Report takes an event of the agent that runs in s.
func (t *Tracker) Report(s *terminal.Session, report launch.Report) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ctx.Err() != nil {
		return
	}
	if t.agents == nil {
		t.agents = map[*terminal.Session]launch.Status{}
		t.sessions.OnInput(t.hear)
		t.workers.Go(t.watchExits)
		t.workers.Go(t.sendAlerts)
	}
	before := t.agents[s]
	after := before.After(report)
	t.set(s, after)
	if after.State != before.State && after.State != launch.Working && report.Event != launch.Started {
		select {
		case t.alerts <- func() { t.alert(s, after) }:
		default:
		}
	}
}

// Idle lists the sessions whose agent is ready for a new task, in no order.
func (t *Tracker) Idle() []*terminal.Session {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Keys(t.agents)), func(s *terminal.Session) bool { return !t.agents[s].Idle() })
}

func (t *Tracker) hear(s *terminal.Session, keys []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if status, ok := t.agents[s]; ok {
		t.set(s, status.AfterInput(keys))
	}
}

// set runs under t.mu.
func (t *Tracker) set(s *terminal.Session, status launch.Status) {
	before := t.agents[s]
	if t.agents[s] = status; status.Agent == "" {
		delete(t.agents, s)
	}
	if status != before {
		s.SetAgent(status.Agent, string(status.State))
	}
}

func (t *Tracker) watchExits() {
	for {
		changed := t.sessions.Changed()
		t.mu.Lock()
		for _, s := range slices.Collect(maps.Keys(t.agents)) {
			t.checkExit(s)
		}
		t.mu.Unlock()
		select {
		case <-changed:
		case <-t.ctx.Done():
			return
		}
	}
}

func (t *Tracker) checkExit(s *terminal.Session) {
	info := s.Info()
	if info.Status == terminal.Running || info.Status == terminal.WaitingInput {
		return
	}
	// A shell gives these codes for Ctrl-C, and for Ctrl-Z on macOS and Linux.
	clean := info.ExitCode == nil || slices.Contains([]int{0, 130, 146, 148}, *info.ExitCode)
	t.set(s, t.agents[s].AfterExit(clean))
	select {
	case <-s.Done():
		delete(t.agents, s)
	default:
	}
}

func (t *Tracker) sendAlerts() {
	for {
		select {
		case send := <-t.alerts:
			send()
		case <-t.ctx.Done():
			return
		}
	}
}

func (t *Tracker) alert(s *terminal.Session, status launch.Status) {
	info := s.Info()
	kind, err := launch.Lookup(status.Agent)
	if err != nil || t.watched() || info.Viewers > 0 {
		return
	}
	what := map[launch.State]string{
		launch.WaitingApproval: "is waiting for approval", launch.WaitingInput: "is waiting for input",
		launch.Finished: "has finished", launch.Failed: "has failed",
	}[status.State]
	// Without a desktop, the state is still in the list of sessions.
	_ = notify.Send(t.ctx, s.Env(), notify.Message{Title: kind.Title + " " + what, Body: cmp.Or(info.Name, info.ID) + " in " + info.Project})
}
