package track

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/agents/hooks"
	"github.com/deskrig/deskrig/internal/agents/roster"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// maxOpenCalls bounds the calls whose after-hook is awaited. For a refused one it never comes.
const maxOpenCalls = 64

// Turn is an agent's work on one prompt.
type Turn struct {
	ID     string
	Prompt string

	// Result is set once Done is closed.
	Done chan struct{}
	Result

	// clientID is the client's own id for the turn, and latest its latest prompt.
	clientID, latest string
	end              Finish
}

// Result is how a turn ended.
type Result struct {
	// Ending is Stopped, with the reply in Text; Errored, with the error; Interrupted;
	// or Ended, if the agent quit.
	Ending hooks.Event
	Text   string

	// Changed counts the files that the turn changed.
	Changed int
}

// Act is a prompt, or a use of one of an agent's own tools that can change files.
type Act struct {
	Agent  *roster.Agent
	Env    spawn.Env
	Report *hooks.Report

	// Turn is nil for a helper that works on after its turn.
	Turn *Turn
}

// Ledger records an act as it begins.
type Ledger func(context.Context, Act) Finish

// Finish records an act's end, and returns how many files it changed. The report
// is nil if no hook told of the end.
type Finish func(*hooks.Report) (changed int)

// call is a tool whose after-hook is awaited.
type call struct {
	id      string
	command bool
	finish  Finish
}

// expectation is somebody's wait for a prompt that holds a marker.
type expectation struct {
	marker string
	turn   chan *Turn
}

// record keeps the turns and calls of a report. It runs under e.order, before the
// status changes, so that nobody sees a turn end before its changes are known.
func (t *Tracker) record(ctx context.Context, e *entry, act Act, before, after status) {
	report := act.Report
	switch report.Event {
	case hooks.Prompted:
		t.recordPrompt(ctx, e, act, before)
	case hooks.ToolStarted:
		if e.turn == nil && after.inTurn { // its prompt came while no daemon ran, or a hook prolonged it
			t.beginTurn(ctx, e, Act{Agent: act.Agent, Env: act.Env, Report: &hooks.Report{Kind: report.Kind, Event: hooks.Prompted}})
		}
		if e.transcript == nil && !report.Subagent {
			e.transcript = hooks.Follow(*report)
		}
		t.beginCall(ctx, e, act)
	case hooks.ToolEnded:
		if i := e.findCall(report.Call); i >= 0 {
			e.calls[i].finish(report)
			e.calls = slices.Delete(e.calls, i, i+1)
		}
	case hooks.WentIdle:
		if !after.inTurn {
			e.endTurn(&hooks.Report{Event: hooks.Interrupted})
		}
	case hooks.Stopped, hooks.Errored, hooks.Interrupted, hooks.Ended:
		e.endTurn(report)
	}
}

func (t *Tracker) recordPrompt(ctx context.Context, e *entry, act Act, before status) {
	report := act.Report
	// Outside our terminals an Esc can go unseen, so there only the client's id shows
	// that a prompt has joined the turn.
	working := e.turn != nil && (before.state == roster.Working || before.asking)
	sameID := working && e.turn.clientID == report.Turn
	switch {
	case sameID && e.turn.latest == report.Text: // the hook is installed twice
	case working && (e.session != nil || (sameID && report.Turn != "")):
		e.turn.clientID, e.turn.latest = report.Turn, report.Text
		e.transcript = hooks.Follow(*report)
		act.Turn = e.turn
		t.ledger(ctx, act)(report)
	default:
		e.endTurn(&hooks.Report{Event: hooks.Interrupted})
		t.beginTurn(ctx, e, act)
		e.transcript = hooks.Follow(*report)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	// An imitation of a client's hooks may leave the prompt out.
	if want := e.expected; want != nil && (report.Text == "" || strings.Contains(report.Text, want.marker)) {
		want.turn <- e.turn
		e.expected = nil
	}
}

func (t *Tracker) beginTurn(ctx context.Context, e *entry, act Act) {
	report := act.Report
	act.Turn = &Turn{
		ID: "turn_" + strings.ToLower(rand.Text()[:10]), Prompt: report.Text, Done: make(chan struct{}),
		clientID: report.Turn, latest: report.Text,
	}
	act.Turn.end = t.ledger(ctx, act)
	e.turn = act.Turn
}

func (t *Tracker) beginCall(ctx context.Context, e *entry, act Act) {
	report := act.Report
	if !report.Changes() || e.findCall(report.Call) >= 0 {
		return
	}
	if len(e.calls) == maxOpenCalls {
		e.calls[0].finish(nil)
		e.calls = e.calls[1:]
	}
	act.Turn = e.turn
	e.calls = append(e.calls, call{id: report.Call, command: report.Command != "", finish: t.ledger(ctx, act)})
}

func (e *entry) findCall(id string) int {
	return slices.IndexFunc(e.calls, func(c call) bool { return c.id == id })
}

func (e *entry) endTurn(report *hooks.Report) {
	for _, open := range e.calls {
		open.finish(nil)
	}
	turn := e.turn
	e.calls, e.turn, e.transcript = nil, nil, nil
	if turn != nil {
		turn.Result = Result{Ending: report.Event, Text: report.Text, Changed: turn.end(report)}
		close(turn.Done)
	}
}

// Expect returns a channel that gets the turn of the agent's next prompt to hold marker.
func (t *Tracker) Expect(agent *roster.Agent, marker string) <-chan *Turn {
	e := t.entryOf(agent)
	t.mu.Lock()
	defer t.mu.Unlock()
	e.expected = &expectation{marker: marker, turn: make(chan *Turn, 1)}
	return e.expected.turn
}

// Current returns the turn that an agent is in, or nil.
func (t *Tracker) Current(agent *roster.Agent) *Turn {
	e := t.entryOf(agent)
	e.order.Lock()
	defer e.order.Unlock()
	return e.turn
}
