package guard

import (
	"cmp"
	"context"
	"runtime"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/guard/policy"
	"github.com/deskrig/deskrig/internal/terminal/shell"
	"github.com/deskrig/deskrig/internal/tool"
)

// CheckInput is the arguments of policy_check.
type CheckInput struct {
	Command string `json:"command" required:"true"`
	Shell   string `json:"shell" desc:"Default bash, or on Windows the default of execute_command"`
}

// Check is the result of policy_check.
type Check struct {
	Verdict     policy.Decision `json:"verdict"`
	Reasons     []string        `json:"reasons"`
	Mode        string          `json:"mode"`
	Destructive bool            `json:"destructive"`
}

func policyCheck(file *config.File, judge *policy.Policy) tool.Tool {
	return tool.Define(tool.Spec[CheckInput, Check]{
		Name:        PolicyCheck,
		Description: "Give the verdict on a command in the caller's folder, without running it.",
		ReadOnly:    true,
		Run: func(ctx context.Context, c *tool.Caller, in *CheckInput) (*Check, error) {
			cfg, err := file.Get()
			if err != nil {
				return nil, err
			}
			dir, err := realpath.Resolve(c.Dir)
			if err != nil {
				return nil, err
			}
			if in.Shell == "" && runtime.GOOS == "windows" {
				in.Shell, _ = shell.Find(c.Environ(), dir, "")
			}
			cmd := tool.Command{Text: in.Command, Shell: cmp.Or(in.Shell, "bash"), Dir: dir, Env: c.Environ()}
			verdict := judge.Judge(ctx, cfg, c, &tool.Effects{Commands: []tool.Command{cmd}})
			if verdict.Failure != nil {
				return nil, verdict.Failure
			}
			check := Check{Verdict: verdict.Decision(), Reasons: []string{}, Mode: policy.Mode(cfg, c), Destructive: verdict.Destructive}
			if verdict.Refusal != nil {
				verdict.Concerns = []policy.Concern{*verdict.Refusal}
			}
			for _, concern := range verdict.Concerns {
				check.Reasons = append(check.Reasons, concern.Reason)
			}
			return &check, nil
		},
	})
}
