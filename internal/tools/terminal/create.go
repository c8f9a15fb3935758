package terminal

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/guard/policy"
	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/terminal/shell"
	"github.com/deskrig/deskrig/internal/tool"
)

// Size is a terminal's, in characters.
type Size struct {
	Cols int `json:"cols" desc:"Default 120" min:"2" max:"1000"`
	Rows int `json:"rows" desc:"Default 30" min:"1" max:"500"`
}

// CreateInput is the arguments of session_create.
type CreateInput struct {
	Name    string `json:"name" desc:"Works as a session_id; one in use returns that session"`
	Command string `json:"command" desc:"Run at once, as by session_execute" is:"command" needs:"session_execute"`
	Wait    *int   `json:"wait" desc:"ms, default 30000" min:"0" max:"2147483647" is:"wait"`
	Shell   string `json:"shell" desc:"bash, zsh, fish, sh, pwsh or cmd; default the user's"`
	place
	Size
	NoRC bool `json:"no_rc" desc:"Skip the user's rc files"`

	// program is the shell's path, and judged the command as policy has seen it.
	program string
	judged  tool.Command

	// lost is the shell to start again, if Name names one.
	lost *terminal.Session
}

// Reads lets a host's link follow the session by its name.
func (in *CreateInput) Reads() (session string, peek bool) { return in.Name, false }

// Created is a session, and the outcome of its first command.
type Created struct {
	Outcome
	PID      int    `json:"pid"`
	Shell    string `json:"shell,omitempty"`
	Existing bool   `json:"existing,omitempty"`

	// Agent is the owner of an existing session, if that is another.
	Agent string `json:"agent,omitempty"`
}

func (t *Toolset) create() tool.Tool {
	return tool.Define(tool.Spec[CreateInput, Created]{
		Name:        Create,
		Description: "Open a shell on a real terminal, and optionally run a command such as a REPL. It keeps its folder and variables between commands and outlives your connection.",
		Destructive: true,
		Effects:     t.createEffects,
		Run:         t.runCreate,
	})
}

func (t *Toolset) createEffects(_ context.Context, c *tool.Caller, in *CreateInput) (effects tool.Effects, err error) {
	t.findLost(c, in)
	if in.lost != nil {
		effects.Project = in.lost.Project
	}
	if err := in.resolve(c, c.Via == tool.ViaPage); err != nil {
		return effects, err
	}
	in.program, err = shell.Find(in.env, in.dir, in.Shell)
	effects.Commands = []tool.Command{{Words: []string{in.program}, Dir: in.dir, Env: in.env}}
	if err != nil || in.Command == "" {
		return effects, err
	}
	if shell.DialectOf(in.program) == nil {
		return effects, fault.New(fault.InvalidArgument, "%s is not a shell that takes commands. Leave shell out and start it with command, or leave command out and type with session_send_input.", in.program)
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

// findLost has a lost shell start again as it was, where the call does not say otherwise.
func (t *Toolset) findLost(c *tool.Caller, in *CreateInput) {
	s, err := t.Sessions.Find(c.Project, in.Name)
	if err != nil || s.Kind != terminal.Shell || !s.Lost() {
		return
	}
	in.lost = s
	name, dir := s.Shell()
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		in.Cwd = cmp.Or(in.Cwd, dir)
	}
	if _, err := c.Environ().LookPath("", name); err == nil {
		in.Shell = cmp.Or(in.Shell, name)
	}
}

func (t *Toolset) start(ctx context.Context, in *CreateInput, spec terminal.Spec) (s *terminal.Session, existing bool, err error) {
	if in.lost != nil {
		return t.Sessions.Revive(ctx, in.lost, spec)
	}
	return t.Sessions.Create(ctx, spec)
}

func (t *Toolset) runCreate(ctx context.Context, c *tool.Caller, in *CreateInput) (*Created, error) {
	spec := in.spec(c, terminal.Shell)
	spec.Name, spec.Shell, spec.Cols, spec.Rows, spec.NoRC = in.Name, in.program, in.Cols, in.Rows, in.NoRC
	spec.History = c.Person
	s, existing, err := t.start(ctx, in, spec)
	if err != nil {
		return nil, err
	}
	if existing {
		if err := checkSame(c, s, in); err != nil {
			return nil, err
		}
	}
	info := s.Info()
	created := &Created{Outcome: Outcome{SessionID: s.ID, Status: info.Status, Cwd: info.Dir}, PID: info.PID, Existing: existing}
	if existing && !opened(c, s) {
		created.Agent = tool.OwnerName(s.Creator)
	}
	if info.Shell != in.Shell {
		created.Shell = info.Shell
	}
	if in.Command == "" {
		return created, nil
	}
	if err := t.judgeAgain(ctx, c, s, in); err != nil {
		return nil, err
	}
	first, err := runInShell(ctx, c, s, &executeInput{Command: in.Command, waitArgs: waitArgs{Wait: in.Wait}})
	if first != nil {
		created.Outcome = *first
	}
	return created, err
}

// judgeAgain covers what was unknown before the shell started: its rc files may
// define the command's words, or change its folder.
func (t *Toolset) judgeAgain(ctx context.Context, c *tool.Caller, s *terminal.Session, in *CreateInput) error {
	judge := func(command tool.Command) policy.Verdict {
		return t.Policy.Judge(ctx, t.Config.Last(), c, &tool.Effects{Commands: []tool.Command{command}})
	}
	now := judge(forShell(c, s, in.Command))
	if now.Failure != nil {
		return now.Failure
	}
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
