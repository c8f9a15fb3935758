package terminal

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/terminal/shell"
	"github.com/deskrig/deskrig/internal/tool"
)

const (
	oneShotTimeout = time.Hour

	// killAllowance lets a call that waits for its timeout also see the outcome.
	killAllowance = 10 * time.Second
)

// waitArgs is the arguments that bound a command and its result.
type waitArgs struct {
	Wait    *int `json:"wait" desc:"ms to block; default timeout, else 30000" min:"0" max:"2147483647" is:"wait"`
	Timeout int  `json:"timeout" desc:"ms until it is killed" min:"0" max:"2147483647"`
	Limit   int  `json:"limit" desc:"Body bytes, default 12000" min:"1" max:"1048576" is:"limit"`
}

func (p *waitArgs) waiting(ctx context.Context) (context.Context, context.CancelFunc) {
	if p.Timeout > 0 && (p.Wait == nil || *p.Wait >= p.Timeout) {
		return context.WithTimeout(ctx, milliseconds(p.Timeout)+killAllowance)
	}
	return waiting(ctx, p.Wait, defaultWait)
}

type commandInput struct {
	Command string `json:"command" required:"true" is:"command"`
	place
	Shell string `json:"shell" desc:"Default: the user's"`
	Stdin string `json:"stdin"`
	waitArgs
}

func (t *Toolset) executeCommand() tool.Tool {
	return tool.Define(tool.Spec[commandInput, Outcome]{
		Name: "execute_command",
		Description: "Run a command in a fresh shell without a terminal; returns exit_code and stdout+stderr. " +
			"If output is cut or it is still running, a session_id is returned for session_read_output. " +
			"Suggested timeout: 30000 for queries, 300000 builds, 600000 installs; default 1 hour. For prompts or lasting state use session_create.",
		Destructive: true,
		FanOut:      &tool.FanOut{Listed: true},
		Effects: func(_ context.Context, c *tool.Caller, in *commandInput) (tool.Effects, error) {
			err := in.resolve(c, false)
			if err == nil {
				in.Shell, err = shell.Find(in.env, in.dir, in.Shell)
			}
			if err != nil {
				return tool.Effects{}, err
			}
			command := tool.Command{Text: in.Command, Shell: shell.Name(in.Shell), Dir: in.dir, Env: in.env, Stdin: in.Stdin}
			if shell.DialectOf(in.Shell) == nil {
				command.Text, command.Words = "", []string{in.Shell, "-c", in.Command}
			}
			return tool.Effects{Commands: []tool.Command{command}}, nil
		},
		Run: t.runOneShot,
	})
}

func (t *Toolset) runOneShot(ctx context.Context, c *tool.Caller, in *commandInput) (*Outcome, error) {
	spec := in.spec(c, terminal.OneShot)
	spec.Shell, spec.Command, spec.Timeout = in.Shell, in.Command, cmp.Or(milliseconds(in.Timeout), oneShotTimeout)
	if in.Stdin != "" {
		spec.Stdin = strings.NewReader(in.Stdin)
	}
	s, _, err := t.Sessions.Create(ctx, spec)
	if err != nil {
		return nil, err
	}
	wait, cancel := in.waiting(ctx)
	defer cancel()
	state := s.Await(wait, nil)
	o := outcomeOf(s, state)
	o.Body, err = o.output(s, state, in.Limit)
	if o.Truncated || o.Background || state.Status == terminal.Running || errors.Is(ctx.Err(), context.Canceled) {
		s.Keep()
		advance(ctx, c, s, state.End)
	} else {
		o.SessionID, o.Offset = "", nil
		// Its output must not vanish before the eyes of a person who watches it.
		if !s.WasAttached() {
			t.Sessions.Close(s, 0)
		}
	}
	return o.follow(s), err
}

type executeInput struct {
	Target
	Command string `json:"command" required:"true" is:"command"`
	Async   bool   `json:"async" desc:"Return at once"`
	waitArgs
}

func (t *Toolset) execute() tool.Tool {
	return tool.Define(tool.Spec[executeInput, Outcome]{
		Name: "session_execute",
		Description: "Run a command in a session's shell, one at a time; returns its own output, exit_code and cwd. " +
			"Status running: follow with session_read_output; waiting_input: answer with session_send_input. No timeout by default.",
		Destructive: true,
		Effects: func(_ context.Context, c *tool.Caller, in *executeInput) (tool.Effects, error) {
			effects, err := t.resolve(c, &in.Target, true)
			if err == nil {
				effects.Commands = []tool.Command{forShell(c, in.session, in.Command)}
			}
			return effects, err
		},
		Run: func(ctx context.Context, c *tool.Caller, in *executeInput) (*Outcome, error) {
			return runInShell(ctx, c, in.session, in)
		},
	})
}

// forShell describes a command that a session's shell is to run.
func forShell(c *tool.Caller, s *terminal.Session, command string) tool.Command {
	name, dir := s.Shell()
	return inSession(c, s, command, name, dir)
}

func runInShell(ctx context.Context, c *tool.Caller, s *terminal.Session, in *executeInput) (*Outcome, error) {
	run, err := s.Execute(driverName(c), in.Command, milliseconds(in.Timeout))
	if err != nil {
		return nil, err
	}
	if in.Async || (in.Wait != nil && *in.Wait == 0) {
		o, err := reply(ctx, c, s, s.Started(run), in.Limit)
		return o.follow(s), err
	}
	wait, cancel := in.waiting(ctx)
	defer cancel()
	state := s.Await(wait, run)
	if state.Failed {
		return nil, fault.New(fault.OutcomeUnknown, "The shell of session %s did not report starting the command: something read the terminal first, or removed Deskrig's hooks, which are now back. Look with session_read_output screen:true, then run it again.", s.ID)
	}
	o, err := reply(ctx, c, s, state, in.Limit)
	return o.follow(s), err
}
