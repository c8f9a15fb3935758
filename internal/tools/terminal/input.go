package terminal

import (
	"context"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/tool"
)

const maxKeys = 1000

type sendInput struct {
	Target
	Text string   `json:"text" is:"secret"`
	Keys []string `json:"keys" desc:"Such as enter, tab, escape, up, f1, ctrl+c, alt+x" is:"secret"`
	Wait *int     `json:"wait" desc:"ms, default 30000" min:"0" max:"2147483647" is:"wait"`

	input terminal.Input

	// withheld is the lines that may be passwords and, once they are sent, those that were.
	withheld []string
}

func (t *Toolset) sendInput() tool.Tool {
	return tool.Define(tool.Spec[sendInput, Outcome]{
		Name: "session_send_input",
		Description: "Type text, then keys, into what runs in a session (a prompt, REPL, editor, ssh). Enter is not added; several lines may go at once. " +
			"Returns new output, or a full-screen program's screen, once it ends or wants input again.",
		Destructive: true,
		Effects:     t.inputEffects,
		Run: func(ctx context.Context, c *tool.Caller, in *sendInput) (*Outcome, error) {
			wait, cancel := waiting(ctx, in.Wait, defaultWait)
			defer cancel()
			var passwords []string
			in.input.OnPassword = func(line string) { passwords = append(passwords, line) }
			state, err := in.session.Send(wait, in.input)
			if err != nil {
				return nil, err
			}
			in.withheld = passwords
			return reply(ctx, c, in.session, state, 0)
		},
	})
}

func (t *Toolset) inputEffects(_ context.Context, c *tool.Caller, in *sendInput) (tool.Effects, error) {
	// Until the prompt is known, the text may be a password, also in a call that fails.
	hidden := tool.Effects{Secret: true}
	effects, err := t.resolve(c, &in.Target, true)
	if err != nil {
		return hidden, err
	}
	if (in.Text == "" && len(in.Keys) == 0) || len(in.Keys) > maxKeys {
		return hidden, fault.New(fault.InvalidArgument, "Give text, or 1 to %d keys, or both. To press Enter, give keys:[\"enter\"].", maxKeys)
	}
	if len(in.Text) > terminal.MaxInput {
		return hidden, fault.New(fault.TooLarge, "text is longer than 4 MiB. Give the program the data in a file.")
	}
	front := in.session.Foreground()
	in.input = terminal.Input{By: driverName(c), Text: in.Text, Expect: &front, Unread: in.session.Position(c.ID)}
	for _, name := range in.Keys {
		key, err := terminal.ParseKey(name)
		if err != nil {
			return hidden, err
		}
		in.input.Keys = append(in.input.Keys, key)
	}
	t.typing(c, in.session, in.input.Typed(), &effects)
	command := inSession(c, in.session, front.Line+in.input.Typed(), front.Program, front.Dir)
	command.Typed = true
	effects.Secret = front.Secret
	in.withheld = in.input.Answers()
	if len(in.withheld) > 0 {
		effects.Withheld = func() []string { return in.withheld }
	}
	if front.Secret && !front.Doubtful {
		// A password is one line. Whatever follows it reaches some other reader.
		if _, command.Text, _ = strings.Cut(command.Text, "\n"); command.Text == "" && !command.Unconfined {
			return effects, nil
		}
	}
	effects.Commands = []tool.Command{command}
	// What a program leaves unread, the shell runs when that program ends.
	if name, dir := in.session.Shell(); !front.Own && !front.Secret && in.session.TypesAhead() {
		command.Shell, command.Dir = name, dir
		effects.Commands = append(effects.Commands, command)
	}
	return effects, nil
}

func (t *Toolset) interrupt() tool.Tool {
	return tool.Define(tool.Spec[Target, Outcome]{
		Name:        Interrupt,
		Description: "Stop a session's command: Ctrl-C, then signals, until the shell is back at its prompt. To keep a REPL, send the key ctrl+c instead.",
		Stops:       true,
		Destructive: true,
		Effects: func(_ context.Context, c *tool.Caller, in *Target) (tool.Effects, error) {
			effects, err := t.resolve(c, in, true)
			if err == nil {
				effects.Disturbs = t.interrupting(c, in.session)
			}
			return effects, err
		},
		Run: func(ctx context.Context, c *tool.Caller, in *Target) (*Outcome, error) {
			return reply(ctx, c, in.session, in.session.Interrupt(ctx, driverName(c), in.session.Position(c.ID)), 0)
		},
	})
}

// ResizeInput is the arguments of session_resize.
type ResizeInput struct {
	Target
	Cols int `json:"cols" required:"true" min:"2" max:"1000"`
	Rows int `json:"rows" required:"true" min:"1" max:"500"`
}

func (t *Toolset) resize() tool.Tool {
	return tool.Define(tool.Spec[ResizeInput, tool.None]{
		Name:        Resize,
		Description: "Set a session's terminal size.",
		Effects: func(_ context.Context, c *tool.Caller, in *ResizeInput) (tool.Effects, error) {
			// A person resizes with every drag of a window, which is nothing to record.
			return t.resolve(c, &in.Target, !c.Person)
		},
		Run: func(_ context.Context, _ *tool.Caller, in *ResizeInput) (*tool.None, error) {
			return nil, in.session.Resize(in.Cols, in.Rows)
		},
	})
}
