package desktop

import (
	"context"

	"github.com/deskrig/deskrig/internal/base/doctor"
	"github.com/deskrig/deskrig/internal/desktop"
	"github.com/deskrig/deskrig/internal/desktop/selftest"
	"github.com/deskrig/deskrig/internal/tool"
)

// DoctorInput is the arguments of the desktop's check.
type DoctorInput struct {
	SelfTest bool `json:"self_test" desc:"Also capture each monitor, and move the pointer and put it back"`
}

// Doctor returns the internal tool behind deskrig doctor.
func Doctor(desks *desktop.Desks) tool.Tool {
	return tool.Define(tool.Spec[DoctorInput, doctor.Report]{
		Name:        doctor.ToolPrefix + "desktop",
		Description: "Check the desktop.",
		Effects: func(_ context.Context, c *tool.Caller, in *DoctorInput) (tool.Effects, error) {
			// A person who runs the test has asked for it.
			return tool.Effects{Screen: in.SelfTest && !c.Person, Input: in.SelfTest && !c.Person}, nil
		},
		Run: func(ctx context.Context, c *tool.Caller, in *DoctorInput) (*doctor.Report, error) {
			desk, err := desks.Open(ctx, c.Environ())
			if err != nil {
				finding := doctor.Finding{Name: "desktop", Status: doctor.Warn, Detail: "The desktop tools cannot work here.", Fix: err.Error()}
				if in.SelfTest {
					finding.Status = doctor.Fail
				}
				return &doctor.Report{Findings: []doctor.Finding{finding}}, nil
			}
			findings := selftest.Permissions(ctx, desk)
			if in.SelfTest {
				findings = append(findings, selftest.Run(ctx, desk, desktop.Agent{ID: c.ID, Name: "doctor", Gone: c.Disconnected})...)
				desks.Release(c.ID)
			}
			return &doctor.Report{Findings: findings}, nil
		},
	})
}
