package track

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/agents/hooks"
	"github.com/deskrig/deskrig/internal/agents/roster"
	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// excerptLength is how much of a prompt or command history keeps, in bytes.
const excerptLength = 1000

// Turn is an agent's work on one prompt.
type Turn struct {
	ID    string
	Began time.Time

	// Prompt is an Excerpt.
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

	// UnderWay reports whether a tool may be changing files just now. It is nil for a prompt.
	UnderWay func() bool

	// Resumed says that an earlier daemon saw it begin.
	Resumed bool
}

// Ledger records an act as it begins.
type Ledger func(context.Context, Act) Finish

// Finish records an act's end, and returns how many files it changed.
type Finish func(Ending) (changed int)

// Ending is how an act ended.
type Ending struct {
	// Report is nil if no hook told of the end.
	Report *hooks.Report

	// RunsOn says that its command has not ended with it.
	RunsOn bool
}

// Excerpt returns the start of a text, without the secrets that it or an environment shows.
func Excerpt(text string, env spawn.Env) string {
	masked := secret.Text(secret.NewMasker(env).Mask(text[:min(len(text), 4*excerptLength)]))
	return strings.ToValidUTF8(masked[:min(len(masked), excerptLength)], "")
}

// expectation is somebody's wait for a prompt that holds a marker.
type expectation struct {
	marker  string
	arrival chan Arrival

	// text is the prompt as its sender wrote it.
	text string

	// missed says that the prompt's hook may have gone to the last daemon.
	missed bool
}

// record keeps the turns and calls of a report. It runs under e.order, before the
// status changes, so that nobody sees a turn end before its changes are known.
func (t *Tracker) record(ctx context.Context, e *entry, act Act, before, after status) {
	report := act.Report
	if report.Event == hooks.Stopped || report.Event == hooks.Errored {
		t.supplyMissedTurn(ctx, e, act)
	}
	switch report.Event {
	case hooks.Prompted:
		t.recordPrompt(ctx, e, act, before)
	case hooks.ToolStarted:
		if e.turn == nil && after.inTurn { // its prompt came while no daemon ran, or a hook prolonged it
			t.beginTurn(ctx, e, Act{Agent: act.Agent, Env: act.Env, Report: &hooks.Report{Kind: report.Kind, Event: hooks.Prompted}}, "")
		}
		if e.transcript == nil && !report.Subagent {
			e.transcript = hooks.Follow(*report)
		}
		t.beginCall(ctx, e, act)
	case hooks.ToolEnded:
		if i := e.findCall(report.Call); i >= 0 {
			e.endCall(i, report)
		}
	case hooks.AskedApproval:
		// A question about another tool, such as Deskrig's, has no call here.
		if !before.asking && (report.Tool == "" || report.Tool == before.tool) && before.changes {
			e.doubtLatest()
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
	want := t.takeExpectation(e, report.Text)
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
		t.ledger(ctx, act)(Ending{Report: report})
	default:
		e.endTurn(&hooks.Report{Event: hooks.Interrupted})
		t.beginTurn(ctx, e, act, cmp.Or(want.text, report.Text))
		e.transcript = hooks.Follow(*report)
	}
	if want.arrival != nil {
		want.arrival <- Arrival{Turn: e.turn, Prompt: report.Text}
	}
}

// takeExpectation is zero if nobody waits for this prompt.
func (t *Tracker) takeExpectation(e *entry, prompt string) (want expectation) {
	t.mu.Lock()
	defer t.mu.Unlock()
	// An imitation of a client's hooks may leave the prompt out.
	if e.expected != nil && (prompt == "" || strings.Contains(prompt, e.expected.marker)) {
		want = *e.expected
		e.expected = nil
	}
	return want
}

func (t *Tracker) beginTurn(ctx context.Context, e *entry, act Act, prompt string) {
	report := act.Report
	act.Turn = &Turn{
		ID: "turn_" + strings.ToLower(rand.Text()[:10]), Began: time.Now(), Prompt: Excerpt(prompt, act.Env),
		Done: make(chan struct{}), clientID: report.Turn, latest: report.Text,
	}
	act.Turn.end = t.ledger(ctx, act)
	e.turn = act.Turn
}

func (e *entry) endTurn(report *hooks.Report) {
	for _, open := range e.calls {
		open.end(nil)
	}
	turn := e.turn
	e.calls, e.turn, e.transcript = nil, nil, nil
	if turn != nil {
		turn.Result = Result{Ending: report.Event, Text: report.Text, Changed: turn.end(Ending{Report: report})}
		close(turn.Done)
	}
}

// Arrival is a prompt as the agent's hook has shown it, and its turn.
type Arrival struct {
	Turn   *Turn
	Prompt string
}

// Expect returns a channel that gets the agent's next prompt to hold marker.
// The turn goes on record under text.
func (t *Tracker) Expect(agent *roster.Agent, marker, text string) <-chan Arrival {
	e := t.entryOf(agent)
	t.mu.Lock()
	defer t.mu.Unlock()
	e.expected = &expectation{marker: marker, text: text, arrival: make(chan Arrival, 1)}
	return e.expected.arrival
}

// Rejoin is Expect for a prompt that the last daemon sent. If the agent is in a turn, or
// ends one, that is the prompt's.
func (t *Tracker) Rejoin(agent *roster.Agent, marker, text string) <-chan Arrival {
	want := &expectation{marker: marker, text: text, arrival: make(chan Arrival, 1), missed: true}
	if turn := t.Current(agent); turn != nil {
		want.arrival <- Arrival{Turn: turn}
		return want.arrival
	}
	e := t.entryOf(agent)
	t.mu.Lock()
	defer t.mu.Unlock()
	e.expected = want
	return want.arrival
}

// supplyMissedTurn gives whoever has rejoined the turn that is about to end.
func (t *Tracker) supplyMissedTurn(ctx context.Context, e *entry, act Act) {
	t.mu.Lock()
	missed := e.expected != nil && e.expected.missed
	t.mu.Unlock()
	if !missed {
		return
	}
	want := t.takeExpectation(e, "")
	if e.turn == nil {
		act.Report = &hooks.Report{Kind: act.Report.Kind, Event: hooks.Prompted}
		t.beginTurn(ctx, e, act, want.text)
	}
	want.arrival <- Arrival{Turn: e.turn}
}

// Current returns the turn that an agent is in, or nil.
func (t *Tracker) Current(agent *roster.Agent) *Turn {
	e := t.entryOf(agent)
	e.order.Lock()
	defer e.order.Unlock()
	return e.turn
}
