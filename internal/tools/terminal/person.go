package terminal

import (
	"context"
	"io"
	"net/http/httputil"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/guard/policy/command"
	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/tool"
)

// streamLimit is how long a program's output waits for a caller to take the stream.
const streamLimit = 30 * time.Second

// Streamed is a session whose bytes follow the reply.
type Streamed struct {
	tool.Content
	terminal.Info
}

func streamed(s *terminal.Session, stream tool.Stream) *Streamed {
	return &Streamed{Content: tool.Content{Stream: stream}, Info: s.Info()}
}

// running is streamed for a program that the call has started.
func running(s *terminal.Session, stream tool.Stream) *Streamed {
	result := streamed(s, stream)
	result.Later = endOf(s)
	return result
}

func (t *Toolset) attach() tool.Tool {
	return tool.Define(tool.Spec[Target, Streamed]{
		Name:        Attach,
		Description: "Stream a session's terminal, from its scrollback on, and take keystrokes for it.",
		Effects: func(_ context.Context, c *tool.Caller, in *Target) (tool.Effects, error) {
			effects, err := t.resolve(c, in, false)
			effects.PersonOnly = true
			return effects, err
		},
		Run: func(_ context.Context, _ *tool.Caller, in *Target) (*Streamed, error) {
			return streamed(in.session, in.session.Attach), in.session.Attachable()
		},
	})
}

type renameInput struct {
	Target
	Name string `json:"name"`
}

func (t *Toolset) rename() tool.Tool {
	return tool.Define(tool.Spec[renameInput, tool.None]{
		Name:        "session_rename",
		Description: "Give a session another name, or none.",
		Effects: func(_ context.Context, c *tool.Caller, in *renameInput) (tool.Effects, error) {
			return t.resolve(c, &in.Target, true)
		},
		Run: func(ctx context.Context, _ *tool.Caller, in *renameInput) (*tool.None, error) {
			return nil, t.Sessions.Rename(ctx, in.session, in.Name)
		},
	})
}

// RunInput is the arguments of session_run.
type RunInput struct {
	Words []string `json:"words" required:"true"`
	Stdin string   `json:"stdin"`
	place
	Size
}

// run streams a person's terminal if it is given a size. Otherwise the program
// is on pipes: the stream carries its exact output, and its input in
// HTTP's chunks, whose last one stands for the end of that input. A program that
// would run its input gets only stdin, which policy has seen.
func (t *Toolset) run() tool.Tool {
	return tool.Define(tool.Spec[RunInput, Streamed]{
		Name:        Run,
		Description: "Run exactly these words in a new session, and stream it.",
		Effects: func(_ context.Context, c *tool.Caller, in *RunInput) (tool.Effects, error) {
			if len(in.Words) == 0 {
				return tool.Effects{}, fault.New(fault.InvalidArgument, "Name a program to run.")
			}
			err := in.resolve(c, c.Person)
			return tool.Effects{Commands: []tool.Command{{Words: in.Words, Dir: in.dir, Env: in.env, Stdin: in.Stdin}}}, err
		},
		Run: func(ctx context.Context, c *tool.Caller, in *RunInput) (*Streamed, error) {
			spec := in.spec(c, terminal.Program)
			spec.Words, spec.Cols, spec.Rows = in.Words, in.Cols, in.Rows
			if in.Cols == 0 || !c.Person {
				return t.runOnPipes(ctx, spec, in.Stdin)
			}
			s, _, err := t.Sessions.Create(ctx, spec)
			if err != nil {
				return nil, err
			}
			return running(s, s.Attach), nil
		},
	})
}

func (t *Toolset) runOnPipes(ctx context.Context, spec terminal.Spec, script string) (*Streamed, error) {
	input, toInput := io.Pipe()
	output, toOutput := io.Pipe()
	spec.Kind, spec.Stdin, spec.Raw = terminal.OneShot, input, toOutput
	if command.RunsInput(spec.Words) {
		spec.Stdin = strings.NewReader(script)
		_ = input.Close()
	}
	hangUp := func() {
		_ = input.Close()
		_ = output.Close()
	}
	s, _, err := t.Sessions.Create(ctx, spec)
	if err != nil {
		hangUp()
		return nil, err
	}
	s.Keep()
	unclaimed := time.AfterFunc(streamLimit, hangUp)
	return running(s, func(ctx context.Context, peer io.ReadWriter) error {
		unclaimed.Stop()
		defer hangUp()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		go func() {
			defer cancel()
			_, _ = io.Copy(toInput, httputil.NewChunkedReader(peer))
			_ = toInput.Close()
			_, _ = io.Copy(io.Discard, peer)
		}()
		go func() {
			select {
			case <-s.Done():
			case <-ctx.Done():
			}
			_ = toOutput.Close()
		}()
		_, err := io.Copy(peer, output)
		hangUp()
		if s.State().Status == terminal.Running {
			// Its caller is gone, as when the reader of a pipeline has had enough.
			s.Stop(terminal.Grace)
		}
		return err
	}), nil
}
