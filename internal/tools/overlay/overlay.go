// Package overlay declares the internal tools that start and stop the overlay.
// No agent may call them. It knows nothing of windows or HTTP.
package overlay

import (
	"context"

	"github.com/deskrig/deskrig/internal/base/doctor"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/companion/overlay"
	"github.com/deskrig/deskrig/internal/tool"
)

type address struct {
	URL string `json:"url"`
}

// Tools returns them all. Listen turns the HTTP port on, and workbench returns
// an address that pairs one browser.
func Tools(supervisor *overlay.Supervisor, listen func() error, workbench func(spawn.Env) string) []tool.Tool {
	personOnly := tool.Always[tool.None](tool.Effects{PersonOnly: true, Change: true})
	return []tool.Tool{
		tool.Define(tool.Spec[tool.None, overlay.Status]{
			Name:        Start,
			Description: "Put the overlay on the caller's desktop, unless it is on screen already.",
			Effects:     personOnly,
			Run: func(ctx context.Context, c *tool.Caller, _ *tool.None) (*overlay.Status, error) {
				if err := listen(); err != nil {
					return nil, err
				}
				status, err := supervisor.Start(ctx, c.Environ())
				return &status, err
			},
		}),
		tool.Define(tool.Spec[tool.None, tool.None]{
			Name:        Stop,
			Description: "Take the overlay off the screen.",
			Effects:     personOnly,
			Run: func(context.Context, *tool.Caller, *tool.None) (*tool.None, error) {
				supervisor.Stop()
				return nil, nil
			},
		}),
		tool.Define(tool.Spec[tool.None, address]{
			Name:        "overlay_workbench",
			Description: "Return an address that opens the workbench in one browser.",
			Effects:     personOnly,
			Run: func(_ context.Context, c *tool.Caller, _ *tool.None) (*address, error) {
				return &address{workbench(c.Environ())}, nil
			},
		}),
		tool.Define(tool.Spec[tool.None, doctor.Report]{
			Name:        doctor.ToolPrefix + "companion",
			Description: "Check that the overlay can run.",
			ReadOnly:    true,
			Run: func(ctx context.Context, c *tool.Caller, _ *tool.None) (*doctor.Report, error) {
				return new(check(ctx, supervisor.Status(), c.Environ())), nil
			},
		}),
	}
}

// check only warns, since everything else works without the overlay.
func check(ctx context.Context, status overlay.Status, env spawn.Env) doctor.Report {
	finding := doctor.Finding{Name: "companion", Status: doctor.OK, Detail: "The overlay is on screen."}
	if !status.Running {
		finding.Detail = "The overlay can run. `deskrig companion` starts it."
		if err := overlay.Check(ctx, env); err != nil {
			finding.Status, finding.Detail = doctor.Warn, err.Error()
		} else if err := overlay.CheckTalkKey(ctx, env); err != nil {
			status.Warnings = []string{err.Error()}
		}
	}
	report := doctor.Report{Findings: []doctor.Finding{finding}}
	for _, warning := range status.Warnings {
		report.Findings = append(report.Findings, doctor.Finding{Name: "companion", Status: doctor.Warn, Detail: warning})
	}
	return report
}
