package agents

import (
	"cmp"
	"context"
	"log/slog"
	"math"
	"path/filepath"
	"slices"
	"time"

	"github.com/deskrig/deskrig/internal/agents/hooks"
	"github.com/deskrig/deskrig/internal/agents/track"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/guard/audit"
	"github.com/deskrig/deskrig/internal/history"
)

const (
	// viaHook and promptTool are how the audit log names an agent's own doings.
	viaHook    = "hook"
	promptTool = "prompt"

	// promptLength is how much of a prompt the audit log keeps.
	promptLength = 2 << 10
)

// Ledger puts what an agent does with its own tools into the audit log and history. It
// only records: what cannot be written is logged, and holds no agent up.
type Ledger struct {
	Life    context.Context
	Audit   *audit.Log
	History *history.History
	Log     *slog.Logger
}

// Begin is a track.Ledger.
func (l Ledger) Begin(ctx context.Context, act track.Act) track.Finish {
	if act.Report.Changes() {
		return l.beginCall(ctx, act)
	}
	return l.beginTurn(ctx, act)
}

func (l Ledger) beginCall(ctx context.Context, act track.Act) track.Finish {
	span := l.beginSpan(ctx, act)
	finish := l.beginLine(act)
	return func(ending track.Ending) int {
		outcome := l.endSpan(span, ending.RunsOn)
		finish(ending.Report, outcome)
		return len(outcome.Paths)
	}
}

func (l Ledger) beginTurn(ctx context.Context, act track.Act) track.Finish {
	// Its first pass then has the model's thinking time.
	l.History.Observe(act.Agent.Details().Project)
	var span *history.Span
	if act.Agent.Kind == "" && act.Report.Kind == "" { // no hook will tell of its tools
		span = l.beginSpan(ctx, act)
	}
	finish := l.beginLine(act)
	return func(ending track.Ending) int {
		l.endSpan(span, false)
		outcome := l.outcomeOf(act.Turn)
		finish(ending.Report, history.Outcome{ID: outcome.ID})
		return len(outcome.Paths)
	}
}

// beginSpan returns nil if history is not ready in time. The changes are then only observed.
func (l Ledger) beginSpan(ctx context.Context, act track.Act) *history.Span {
	ctx, cancel := context.WithTimeout(ctx, hooks.SnapshotPatience)
	defer cancel()
	report, details := act.Report, act.Agent.Details()
	dir, _ := realpath.Resolve(cmp.Or(report.Dir, details.Dir))
	var paths []string
	for _, path := range report.Paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if real, err := realpath.Resolve(path); err == nil {
			paths = append(paths, real)
		}
	}
	span, err := l.History.Begin(ctx, history.Act{
		Cause: causeOf(act), Roots: l.History.Projects(details.Project, []string{dir}, paths, nil),
		Paths: paths, OnlyPaths: len(report.Paths) > 0, Text: report.Command, UnderWay: act.UnderWay,
	})
	if err != nil {
		l.Log.Warn("history may lack an agent's own act", "agent", act.Agent.Name, "error", err)
	}
	return span
}

func causeOf(act track.Act) history.Cause {
	agent, report := act.Agent, act.Report
	cause := history.Cause{
		Author: history.Author{Agent: agent.Name, Client: clientOf(act), Kind: agent.Kind, ID: agent.ID},
		Action: history.ActionCommand, What: cmp.Or(report.Tool, agent.Name), Project: agent.Details().Project,
	}
	if report.Command != "" {
		cause.What = track.Excerpt(report.Command, act.Env)
	} else if len(report.Paths) > 0 {
		cause.Action = "edit"
	}
	if act.Turn != nil {
		cause.Turn = act.Turn.ID
		cause.Prompt = act.Turn.Prompt
	}
	return cause
}

func clientOf(act track.Act) string {
	return cmp.Or(act.Agent.Details().Client, act.Agent.Kind, act.Agent.Name)
}

func (l Ledger) endSpan(span *history.Span, runsOn bool) history.Outcome {
	ctx, cancel := context.WithTimeout(l.Life, hooks.SnapshotPatience)
	defer cancel()
	if runsOn {
		return span.Detach(ctx)
	}
	return span.End(ctx)
}

// outcomeOf asks history, which also has what a turn changed through Deskrig's tools.
func (l Ledger) outcomeOf(turn *track.Turn) history.Outcome {
	if turn == nil {
		return history.Outcome{}
	}
	ctx, cancel := context.WithTimeout(l.Life, hooks.SnapshotPatience)
	defer cancel()
	changes, err := l.History.List(ctx, history.Listing{Query: history.Query{ID: turn.ID, Since: turn.Began}, All: true, Count: math.MaxInt})
	if err != nil {
		l.Log.Warn("a turn's changes are not counted", "turn", turn.ID, "error", err)
	}
	var paths []string
	for _, change := range changes {
		if !change.Likely && change.Action != history.ActionUndo {
			paths = append(paths, change.Paths...)
		}
	}
	if paths == nil {
		return history.Outcome{}
	}
	slices.Sort(paths)
	return history.Outcome{ID: turn.ID, Paths: slices.Compact(paths)}
}

// beginLine writes an act's line of the audit log, and returns what completes it.
// A resumed act has its line, and a turn whose prompt was missed gets none.
func (l Ledger) beginLine(act track.Act) func(*hooks.Report, history.Outcome) {
	if act.Resumed || (act.Report.Text == "" && !act.Report.Changes()) {
		return func(*hooks.Report, history.Outcome) {}
	}
	entry := entryOf(act)
	began := time.Now()
	line, err := l.Audit.Begin(&entry)
	return func(report *hooks.Report, outcome history.Outcome) {
		end := endOf(report, time.Since(began))
		end.UndoID = outcome.ID
		if err == nil {
			err = line.Finish(end, outcome.Paths)
		}
		if err != nil {
			l.Log.Warn("the audit log lacks an agent's own act", "agent", act.Agent.Name, "error", err)
		}
	}
}

func entryOf(act track.Act) audit.Entry {
	report, details := act.Report, act.Agent.Details()
	entry := audit.Entry{
		Client: clientOf(act), Agent: act.Agent.Name, Via: viaHook, Project: details.Project, Tool: report.Tool,
	}
	if act.Turn != nil {
		entry.Turn = act.Turn.ID
	}
	redaction := audit.Redaction{Known: secret.NewMasker(act.Env), Length: audit.CommandLength}
	var arguments map[string]any
	switch {
	case report.Event == hooks.Prompted:
		entry.Tool = promptTool
		arguments = map[string]any{"prompt": report.Text}
		redaction.Length = promptLength
	case report.Command != "":
		arguments = map[string]any{"command": report.Command, "cwd": cmp.Or(report.Dir, details.Dir)}
	case len(report.Paths) == 1:
		arguments = map[string]any{"path": report.Paths[0]}
	default:
		var paths []any
		for _, path := range report.Paths {
			paths = append(paths, path)
		}
		arguments = map[string]any{"path": report.Paths[0], "also": paths[1:]}
	}
	entry.Arguments = audit.Redact(arguments, redaction)
	return entry
}

// endOf keeps "started" for a tool whose end no hook told, as when its client refused it.
func endOf(report *hooks.Report, took time.Duration) audit.End {
	if report == nil {
		return audit.End{Outcome: audit.Started}
	}
	end := audit.End{Outcome: audit.OK, DurationMS: float64(took.Microseconds()) / 1000, ExitCode: report.ExitCode}
	switch {
	case report.Event == hooks.Interrupted || report.Event == hooks.Ended:
		end.Outcome = "CANCELLED"
	case report.Event == hooks.Errored || report.Failed:
		end.Outcome = "FAILED"
	}
	return end
}
