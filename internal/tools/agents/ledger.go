package agents

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/deskrig/deskrig/internal/agents/hooks"
	"github.com/deskrig/deskrig/internal/agents/track"
	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/guard/audit"
)

const (
	// viaHook and promptTool are how the audit log names an agent's own doings.
	viaHook    = "hook"
	promptTool = "prompt"

	// promptLength is how much of a prompt the audit log keeps.
	promptLength = 2 << 10
)

// Ledger puts what an agent does with its own tools on record. It only records: what
// cannot be written is logged, and holds no agent up.
type Ledger struct {
	Audit *audit.Log
	Log   *slog.Logger
}

// Begin is a track.Ledger.
func (l Ledger) Begin(_ context.Context, act track.Act) track.Finish {
	if act.Report == nil || (act.Report.Event == hooks.Prompted && act.Report.Text == "") {
		return func(*hooks.Report) int { return 0 }
	}
	entry := entryOf(act)
	began := time.Now()
	line, err := l.Audit.Begin(&entry)
	return func(end *hooks.Report) int {
		if err == nil {
			err = line.Finish(endOf(end, time.Since(began)), nil)
		}
		if err != nil {
			l.Log.Warn("the audit log lacks an agent's own act", "agent", act.Agent.Name, "error", err)
		}
		return 0
	}
}

func entryOf(act track.Act) audit.Entry {
	report, details := act.Report, act.Agent.Details()
	entry := audit.Entry{
		Client: cmp.Or(details.Client, act.Agent.Kind, act.Agent.Name), Agent: act.Agent.Name, Via: viaHook, Project: details.Project, Tool: report.Tool,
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
