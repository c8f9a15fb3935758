package terminal

import (
	"context"
	"slices"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/guard/policy"
	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/terminal/shell"
	"github.com/deskrig/deskrig/internal/tool"
)

type size struct {
	Cols int `json:"cols" desc:"Default 120" min:"2" max:"1000"`
	Rows int `json:"rows" desc:"Default 30" min:"1" max:"500"`
}

type createInput struct {
	Name    string `json:"name" desc:"Works as a session_id; one in use returns that session"`
	Command string `json:"command" desc:"Run at once, as by session_execute"`
	Wait    *int   `json:"wait" desc:"ms, default 30000" min:"0" max:"2147483647"`
	Shell   string `json:"shell" desc:"bash, zsh, fish, sh, pwsh or cmd; default the user's"`
	place
	size
	NoRC bool `json:"no_rc" desc:"Skip the user's rc files"`

	// program is the shell's path, and judged the command as policy has seen it.
	program string
	judged  tool.Command
}

type created struct {
	*outcome
	PID      int    `json:"pid"`
	Shell    string `json:"shell,omitempty"`
	Existing bool   `json:"existing,omitempty"`
}

func (t *Toolset) create() tool.Tool {
	return tool.Define(tool.Spec[createInput]{
		Name:        "session_create",
		Description: "Open a shell on a real terminal, and optionally run a command such as a REPL. It keeps its folder and variables between commands and outlives your connection.",
		Destructive: true,
		Effects:     t.createEffects,
		Run:         t.runCreate,
	})
}

func (t *Toolset) createEffects(ctx context.Context, c *tool.Caller, in *createInput) (effects tool.Effects, err error) {
	if err = in.resolve(c, c.Via == tool.ViaPage); err == nil {
		in.program, err = shell.Find(in.env, in.dir, in.Shell)
	}
	if effects.Commands = []tool.Command{{Words: []string{in.program}, Dir: in.dir, Env: in.env}}; err != nil || in.Command == "" {
		return effects, err
	}
	if shell.DialectOf(in.program) == nil {
		return effects, fault.New(fault.InvalidArgument, "%s is not a shell that takes commands. Leave shell out and start it with command, or leave command out and type with session_send_input.", in.program)
	}
	if offered, err := t.Pipeline.List(ctx, &c.Claim); err != nil {
		return effects, err
	} else if !slices.ContainsFunc(offered, func(info tool.Info) bool { return info.Name == "session_execute" }) {
		return effects, fault.New(fault.PolicyDenied, "This client does not have session_execute, so it cannot give a session a command. Leave command out.")
	}
	in.judged = tool.Command{
		Text: in.Command, Shell: shell.Name(in.program), Dir: in.dir, Env: in.env,
		Define: func(string) (tool.Definition, bool) { return tool.Definition{}, false },
	}
	if s, err := t.Sessions.Find(c.Project, in.Name); err == nil && s.Name() == in.Name && s.Live() {
		in.judged = forShell(c, s, in.Command)
	}
	effects.Commands = append(effects.Commands, in.judged)
	return effects, nil
}

func (t *Toolset) runCreate(ctx context.Context, c *tool.Caller, in *createInput) (tool.Result, error) {
	spec := in.spec(c, terminal.Shell)
	spec.Name, spec.Shell, spec.Cols, spec.Rows, spec.NoRC = in.Name, in.program, in.Cols, in.Rows, in.NoRC
	s, existing, err := t.Sessions.Create(ctx, spec)
	if err != nil {
		return tool.Result{}, err
	}
	info := s.Info()
	fields := created{outcome: &outcome{SessionID: s.ID, Status: info.Status, Cwd: info.Dir}, PID: info.PID, Existing: existing}
	if info.Shell != in.Shell {
		fields.Shell = info.Shell
	}
	if in.Command == "" {
		return tool.Fields(fields), nil
	}
	if err := t.judgeAgain(c, s, in); err != nil {
		return tool.Result{}, err
	}
	result, err := runInShell(ctx, c, s, &executeInput{Command: in.Command, patience: patience{Wait: in.Wait}})
	if err == nil {
		fields.outcome, result.Fields = result.Fields.(*outcome), &fields
	}
	return result, err
}

// judgeAgain covers what was unknown before the shell started: its rc files may
// define the command's words, or change its folder.
func (t *Toolset) judgeAgain(c *tool.Caller, s *terminal.Session, in *createInput) error {
	cfg, _ := t.Pipeline.Config.Get()
	judge := func(command tool.Command) policy.Verdict {
		return t.Pipeline.Policy.Judge(cfg, c, &tool.Effects{Commands: []tool.Command{command}})
	}
	now := judge(forShell(c, s, in.Command))
	if now.Refusal != nil {
		return fault.New(fault.PolicyDenied, "Session %s is open, but the command was not run. %s %s", s.ID, now.Refusal.Reason, now.Refusal.Remedy)
	}
	for _, concern := range now.Concerns {
		if !slices.Contains(judge(in.judged).Concerns, concern) {
			return fault.New(fault.Conflict, "Session %s is open, but the command was not run: with that shell's rc files it needs consent. %s Run it with session_execute.", s.ID, concern.Reason)
		}
	}
	return nil
}
