package guard

import (
	"context"
	"fmt"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/doctor"
	"github.com/deskrig/deskrig/internal/guard/clientrules"
	"github.com/deskrig/deskrig/internal/guard/policy"
	"github.com/deskrig/deskrig/internal/guard/sandbox"
	"github.com/deskrig/deskrig/internal/tool"
)

func doctorGuard(file *config.File, judge *policy.Policy) tool.Tool {
	return tool.Define(tool.Spec[tool.None, doctor.Report]{
		Name:        doctor.ToolPrefix + "guard",
		Description: "Check the policy, the sandbox and the clients' own rules.",
		ReadOnly:    true,
		Run: func(_ context.Context, c *tool.Caller, _ *tool.None) (*doctor.Report, error) {
			cfg, _ := file.Get() // a broken file is reported by itself
			findings := []doctor.Finding{{Name: "policy", Status: doctor.OK, Detail: "mode " + cfg.Policy.Mode}, checkSandbox(cfg)}
			for _, name := range clientrules.Names() {
				client := &tool.Caller{Claim: tool.Claim{Via: tool.ViaStdio, Client: name, Dir: c.Dir, Env: c.Env}, Project: c.Project}
				for _, set := range judge.ClientRules(cfg, client) {
					findings = append(findings, checkRules(set)...)
				}
			}
			return &doctor.Report{Findings: findings}, nil
		},
	})
}

func checkSandbox(cfg *config.Config) doctor.Finding {
	finding := doctor.Finding{Name: "sandbox", Status: doctor.OK, Detail: "can be enforced; off unless a client has --sandbox"}
	switch {
	case sandbox.Check() != nil:
		finding.Status = doctor.Warn
		finding.Detail = "cannot be enforced here, so where it is on, each command asks first"
		finding.Fix = "Use Linux 5.13 or later or macOS. Or write --sandbox=false in the client's entry, and sandbox = false in the config."
	case cfg.Policy.Sandbox:
		finding.Detail = "on"
	}
	return finding
}

// checkRules says nothing of a client that has only the rules that it comes with.
func checkRules(set *clientrules.Set) (findings []doctor.Finding) {
	const mostWarnings = 5
	name := set.Name + " rules"
	written := 0
	for _, rule := range set.Rules() {
		if rule.File != clientrules.Defaults {
			written++
		}
		warning := doctor.Finding{Name: name, Status: doctor.Warn}
		switch {
		case len(findings) == mostWarnings:
		case rule.Problem != "":
			warning.Detail = rule.Complaint()
			warning.Fix = "Correct it. Until then, the calls that it may cover ask."
			findings = append(findings, warning)
		case rule.WholeTool && rule.Decision == clientrules.Deny:
			warning.Detail = fmt.Sprintf("`%s` in %s turns a tool off, and so the like in Deskrig.", rule.Text, rule.File)
			warning.Fix = fmt.Sprintf("If it should use Deskrig's instead, set replaces_tools = true under [clients.%s].", set.Name)
			findings = append(findings, warning)
		}
	}
	if findings == nil && written > 0 {
		return []doctor.Finding{{Name: name, Status: doctor.OK, Detail: fmt.Sprintf("deny and ask rules that bind it here: %d", written)}}
	}
	return findings
}
