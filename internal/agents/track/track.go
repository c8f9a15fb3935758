// Package track keeps each agent's state and turns, from its hooks, its
// transcript, the keys that reach it and the end of its program. It knows nothing
// of tools or the page.
package track

import (
	"context"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/agents/hooks"
	"github.com/deskrig/deskrig/internal/agents/roster"
	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/terminal"
)

// quiet is how long after somebody's last key an agent is still theirs.
const quiet = 3 * time.Second

// Options is what a tracker works with.
type Options struct {
	Roster   *roster.Roster
	Sessions *terminal.Registry
	Ledger   Ledger

	// Watched reports whether a page is open. If none is, an agent in a terminal
	// that needs the person says so on the desktop.
	Watched func() bool
}

// Tracker follows the agents that have hooks. Its signal tells of any change.
type Tracker struct {
	event.Signal

	life     context.Context
	roster   *roster.Roster
	sessions *terminal.Registry
	ledger   Ledger
	watched  func() bool
	alerts   chan func()
	work     sync.WaitGroup

	mu      sync.Mutex
	entries map[*roster.Agent]*entry

	// left has the terminals that still show an agent which has quit.
	left map[*terminal.Session]bool
}

// entry is all that is known of one agent.
type entry struct {
	agent *roster.Agent

	// session is nil for an agent outside our terminals.
	session *terminal.Session

	// order keeps its reports in line, and guards the next three. Recording may wait
	// for the disk, so keys do not take it.
	order      sync.Mutex
	turn       *Turn
	calls      []*call
	transcript *hooks.Transcript

	// The tracker's mu guards these. leaving is when the agent said that it ends.
	status   status
	expected *expectation
	leaving  time.Time
	changed  time.Time
}

// New returns a tracker of the agents on a roster. Run must follow.
func New(life context.Context, options Options) *Tracker {
	t := &Tracker{
		life: life, roster: options.Roster, sessions: options.Sessions, ledger: options.Ledger, watched: options.Watched,
		alerts: make(chan func(), maxAlerts), entries: map[*roster.Agent]*entry{}, left: map[*terminal.Session]bool{},
	}
	t.sessions.OnInput(t.hear)
	for _, agent := range t.roster.List() {
		if agent.Details().State != "" {
			t.entryOf(agent)
		}
	}
	return t
}

// entryOf makes an entry from the agent's record, which may be from the last daemon.
func (t *Tracker) entryOf(agent *roster.Agent) *entry {
	t.mu.Lock()
	defer t.mu.Unlock()
	if e := t.entries[agent]; e != nil {
		return e
	}
	details := agent.Details()
	e := &entry{agent: agent, changed: time.Now()}
	e.status = status{kind: agent.Kind, state: details.State, inTurn: details.Turn != "", asking: details.State == roster.WaitingApproval}
	if details.Session != "" {
		e.session, _ = t.sessions.Find("", details.Session)
	}
	if details.Turn != "" {
		e.turn = &Turn{ID: details.Turn, Began: agent.Since, Prompt: details.Prompt, Done: make(chan struct{})}
		e.turn.end = t.ledger(t.life, Act{Agent: agent, Turn: e.turn, Report: &hooks.Report{Kind: agent.Kind, Event: hooks.Prompted}})
		e.transcript = hooks.Follow(hooks.Report{Kind: agent.Kind, Transcript: details.Transcript})
	}
	// History may have to look at the project first, which must not hold up the daemon's start.
	if len(details.Calls) > 0 {
		e.order.Lock()
		t.work.Go(func() {
			defer e.order.Unlock()
			for _, saved := range details.Calls {
				t.resumeCall(e, saved)
			}
		})
	}
	t.entries[agent] = e
	t.Notify()
	return e
}

// Report takes an event of an agent, whose hook ran with env.
func (t *Tracker) Report(ctx context.Context, agent *roster.Agent, env spawn.Env, report hooks.Report) {
	e := t.entryOf(agent)
	e.order.Lock()
	defer e.order.Unlock()
	t.report(ctx, e, Act{Agent: agent, Env: env, Report: &report})
}

// report runs under e.order.
func (t *Tracker) report(ctx context.Context, e *entry, act Act) {
	report := act.Report
	t.mu.Lock()
	before := e.status
	t.mu.Unlock()
	t.record(ctx, e, act, before, before.after(report))

	t.mu.Lock()
	defer t.mu.Unlock()
	e.agent.Update(func(details *roster.Details) { e.describe(details, report) })
	t.set(e, e.status.after(report))
	if report.Event == hooks.Ended {
		e.leaving = time.Now()
	} else if report.Event != hooks.Started && e.status.state != before.state {
		t.alert(e)
	}
}

func (e *entry) describe(details *roster.Details, report *hooks.Report) {
	details.Turn, details.Prompt = "", ""
	if e.turn != nil {
		details.Turn, details.Prompt = e.turn.ID, e.turn.Prompt
	}
	details.Calls = nil
	for _, open := range e.calls {
		open.saved.Doubted = open.doubted.Load()
		details.Calls = append(details.Calls, open.saved)
	}
	if report.Event == hooks.Prompted && report.Conversation != "" {
		details.Conversation = report.Conversation
		details.Transcript = report.Transcript
	}
}

// set runs under t.mu.
func (t *Tracker) set(e *entry, next status) {
	changed := next.state != e.status.state
	e.status = next
	t.Notify()
	if !changed {
		return
	}
	e.changed = time.Now()
	e.agent.Update(func(details *roster.Details) { details.State = next.state })
	if e.session != nil {
		delete(t.left, e.session)
		e.show()
	}
}

func (e *entry) show() {
	e.session.SetAgent(terminal.Agent{Name: e.agent.Name, Kind: e.agent.Kind, State: string(e.status.state)})
}

func (t *Tracker) hear(s *terminal.Session, keys []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.left[s] && len(plainKeys(keys)) > 0 {
		delete(t.left, s)
		s.SetAgent(terminal.Agent{})
	}
	for _, e := range t.entries {
		if e.session == s {
			t.set(e, e.status.afterKeys(keys, time.Now()))
		}
	}
}

// Standing is whether an agent can be given a prompt.
type Standing struct {
	Agent *roster.Agent

	// Session is nil for an agent outside our terminals.
	Session *terminal.Session

	// Ready says that it is between turns, and nobody is typing to it.
	Ready bool

	// Since is when its state last changed.
	Since time.Time

	// Needs says what a person must do before it goes on, if anything.
	Needs string
}

// Standing looks at one agent.
func (t *Tracker) Standing(agent *roster.Agent) Standing {
	t.mu.Lock()
	defer t.mu.Unlock()
	if e := t.entries[agent]; e != nil {
		return e.standing()
	}
	return Standing{Agent: agent}
}

// InTerminals looks at every agent that has one of our terminals, in no order.
func (t *Tracker) InTerminals() (all []Standing) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, e := range t.entries {
		if e.session != nil && e.agent.Kind != "" {
			all = append(all, e.standing())
		}
	}
	return all
}

func (e *entry) standing() Standing {
	s := e.status
	standing := Standing{Agent: e.agent, Session: e.session, Since: e.changed}
	switch {
	case s.state == roster.WaitingApproval:
		standing.Needs = "waits for approval"
	case s.asking:
		standing.Needs = "has asked a question"
	case s.inTurn && s.state == roster.WaitingInput:
		standing.Needs = "was interrupted"
	case s.inTurn:
	case s.draft > 0:
		standing.Needs = "has unsent text in its input box, which Enter sends and Ctrl-U clears"
	default:
		standing.Ready = time.Since(s.typedAt) > quiet
	}
	return standing
}
