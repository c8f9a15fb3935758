package guard

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/age"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/guard/audit"
	"github.com/deskrig/deskrig/internal/tool"
)

// QueryInput is the arguments of audit_query.
type QueryInput struct {
	Client      string `json:"client"`
	Tool        string `json:"tool"`
	Outcome     string `json:"outcome" desc:"ok, started, failed, refused or an error code"`
	Text        string `json:"text" desc:"Text anywhere in the entry, in any case"`
	Since       string `json:"since" desc:"An age such as 2h or 3d, a date, or an RFC 3339 time"`
	Destructive bool   `json:"destructive" desc:"Only acts that could lose work"`
	Before      string `json:"before" desc:"The id of the last entry of a listing, to go on from there"`
	Limit       int    `json:"limit" min:"0" max:"10000" desc:"Default 100"`
}

// Entries is the result of audit_query.
type Entries struct {
	Entries []audit.Entry `json:"entries"`
}

func auditQuery(log *audit.Log) tool.Tool {
	return tool.Define(tool.Spec[QueryInput, Entries]{
		Name:        AuditQuery,
		Description: "List recorded commands, changes and refusals, newest first.",
		ReadOnly:    true,
		Effects:     tool.PersonOnly[QueryInput],
		Run: func(ctx context.Context, c *tool.Caller, in *QueryInput) (*Entries, error) {
			since, err := age.Parse(in.Since, time.Now())
			if err != nil {
				return nil, err
			}
			filter := audit.Filter{Client: in.Client, Tool: in.Tool, Outcome: in.Outcome, Text: in.Text, Since: since, Destructive: in.Destructive}
			filter.Before = in.Before
			filter.Path = inProject(c, in.Text)
			entries, err := log.Query(ctx, filter, cmp.Or(in.Limit, 100))
			return &Entries{entries}, err
		},
	})
}

// inProject returns a path such as ../notes.md as the log has it, or "" if it is not below the caller's project.
func inProject(c *tool.Caller, text string) string {
	real, _ := realpath.Entry(c.Abs(text))
	if relative, isBelow := strings.CutPrefix(real, c.Project+string(filepath.Separator)); isBelow {
		return relative
	}
	return ""
}

// StatsInput is the arguments of audit_stats.
type StatsInput struct {
	Since string `json:"since" desc:"An age such as 2h or 3d, a date, or an RFC 3339 time"`
}

// Stats is the result of audit_stats.
type Stats struct {
	Tools []audit.ToolStats `json:"tools"`
}

func auditStats(log *audit.Log) tool.Tool {
	return tool.Define(tool.Spec[StatsInput, Stats]{
		Name:        AuditStats,
		Description: "Give each tool's calls, success rate and latency.",
		ReadOnly:    true,
		Run: func(_ context.Context, _ *tool.Caller, in *StatsInput) (*Stats, error) {
			since, err := age.Parse(in.Since, time.Now())
			if err != nil {
				return nil, err
			}
			stats, err := log.Stats(since)
			return &Stats{stats}, err
		},
	})
}
