package guard

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/guard/audit"
	"github.com/deskrig/deskrig/internal/tool"
)

type queryInput struct {
	Client      string `json:"client"`
	Tool        string `json:"tool"`
	Outcome     string `json:"outcome" desc:"ok, started, failed, refused or an error code"`
	Text        string `json:"text" desc:"Text anywhere in the entry, in any case"`
	Since       string `json:"since" desc:"An age such as 2h or 3d, a date, or an RFC 3339 time"`
	Destructive bool   `json:"destructive" desc:"Only acts that could lose work"`
	Limit       int    `json:"limit" min:"0" max:"10000" desc:"Default 100"`
}

func auditQuery(log *audit.Log) tool.Tool {
	return tool.Define(tool.Spec[queryInput]{
		Name:        "audit_query",
		Description: "List recorded commands, changes and refusals, newest first.",
		ReadOnly:    true,
		Effects:     personOnly[queryInput](),
		Run: func(ctx context.Context, _ *tool.Caller, in *queryInput) (tool.Result, error) {
			since, err := parseSince(in.Since)
			if err != nil {
				return tool.Result{}, err
			}
			filter := audit.Filter{Client: in.Client, Tool: in.Tool, Outcome: in.Outcome, Text: in.Text, Since: since, Destructive: in.Destructive}
			entries, err := log.Query(ctx, filter, cmp.Or(in.Limit, 100))
			return tool.Fields(map[string]any{"entries": entries}), err
		},
	})
}

type statsInput struct {
	Since string `json:"since" desc:"An age such as 2h or 3d, a date, or an RFC 3339 time"`
}

func auditStats(log *audit.Log) tool.Tool {
	return tool.Define(tool.Spec[statsInput]{
		Name:        "audit_stats",
		Description: "Give each tool's calls, success rate and latency.",
		ReadOnly:    true,
		Run: func(_ context.Context, _ *tool.Caller, in *statsInput) (tool.Result, error) {
			since, err := parseSince(in.Since)
			if err != nil {
				return tool.Result{}, err
			}
			stats, err := log.Stats(since)
			return tool.Fields(map[string]any{"tools": stats}), err
		},
	})
}

func parseSince(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		return time.Now().AddDate(0, 0, -int(days)), nil
	}
	if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		return time.Now().Add(-age), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		if moment, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return moment, nil
		}
	}
	return time.Time{}, fault.New(fault.InvalidArgument, "since is %.40q. Give an age such as 30m, 2h or 3d, a date such as 2026-05-17, or an RFC 3339 time.", text)
}
