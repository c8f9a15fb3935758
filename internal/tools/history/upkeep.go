package history

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/deskrig/deskrig/internal/base/doctor"
	"github.com/deskrig/deskrig/internal/history"
	"github.com/deskrig/deskrig/internal/tool"
)

// PurgeInput is the arguments of history_purge.
type PurgeInput struct {
	Path string `json:"path" required:"true"`
}

func (t *Toolset) purge() tool.Tool {
	return tool.Define(tool.Spec[PurgeInput, history.Purged]{
		Name:        Purge,
		Description: "Remove all that history has of a file, folder or project.",
		Effects:     tool.Always[PurgeInput](tool.Effects{PersonOnly: true, Change: true}),
		Run: func(ctx context.Context, c *tool.Caller, in *PurgeInput) (*history.Purged, error) {
			query, err := Selector{Paths: []string{in.Path}}.query(c)
			if err != nil {
				return nil, err
			}
			var total history.Purged
			for _, path := range query.Paths {
				purged, err := t.History.Purge(ctx, path)
				if err != nil {
					return nil, err
				}
				total.Changes += purged.Changes
				total.Bytes += purged.Bytes
				total.CopiedAgain = total.CopiedAgain || purged.CopiedAgain
			}
			return &total, nil
		},
	})
}

func (t *Toolset) doctor() tool.Tool {
	return tool.Define(tool.Spec[tool.None, doctor.Report]{
		Name:        doctor.ToolPrefix + "files",
		Description: "Tell how much of each project history holds.",
		ReadOnly:    true,
		Run: func(ctx context.Context, _ *tool.Caller, _ *tool.None) (*doctor.Report, error) {
			report, err := t.History.Report(ctx)
			if err != nil {
				return nil, err
			}
			store := doctor.Finding{Name: "history", Status: doctor.OK}
			store.Detail = fmt.Sprintf("%d changes; %s of at most %s.", report.Changes, size(report.Bytes), size(report.Limit))
			if !report.Enabled {
				store.Detail += " It is not enabled, so only the file tools' changes are kept."
			}
			findings := []doctor.Finding{store}
			for _, project := range report.Projects {
				findings = append(findings, coverage(project))
			}
			return &doctor.Report{Findings: findings}, nil
		},
	})
}

func coverage(p history.ProjectReport) doctor.Finding {
	finding := doctor.Finding{Name: "history", Status: doctor.OK}
	files := english.Plural(p.Files, "file", "")
	finding.Detail = fmt.Sprintf("%s (%s): holds %s of %s, in %s.", p.Root, p.State, files, size(p.Bytes), size(p.Stored))
	for _, gap := range p.Gaps {
		names := strings.Join(gap.First, ", ")
		if gap.Count > len(gap.First) {
			names += fmt.Sprintf(" and %d more", gap.Count-len(gap.First))
		}
		finding.Detail += fmt.Sprintf(" Not held: %s (%s).", names, gap.Reason)
		if !gap.Expected {
			finding.Status = doctor.Warn
			finding.Fix = "Raise the limit under [history] in config.toml, or add what needs no history to its exclude."
		}
	}
	return finding
}

func size(bytes int64) string {
	if bytes < 1<<20 {
		return fmt.Sprintf("%d KiB", (bytes+1023)>>10)
	}
	if bytes >= 1<<30 {
		return fmt.Sprintf("%.1f GiB", float64(bytes)/(1<<30))
	}
	return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
}
