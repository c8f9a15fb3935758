package cli

import (
	terminaltools "github.com/deskrig/deskrig/internal/tools/terminal"

	"context"
	"fmt"
	"io"
	"net/http/httputil"
	"os"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/guard/policy/command"
	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/terminal/tree"
	"github.com/deskrig/deskrig/internal/tool"
)

const maxScript = 8 << 20

func runCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run -- PROGRAM [ARG...]",
		Short: "Run exactly these words in a new session, and exit with its code",
		Long: "Run exactly these words in a new session, print the output and exit with its code.\n" +
			"On a terminal the program gets one too, which agents can read and drive; " + detachName + " leaves it running.\n" +
			"Otherwise input and output pass through unchanged.",
		Example: "  deskrig run -- make test",
		Args:    cobra.MinimumNArgs(1),
		RunE:    func(cmd *cobra.Command, words []string) error { return a.run(cmd.Context(), words) },
	}
	cmd.Flags().SetInterspersed(false)
	return cmd
}

// sessionSize is the size of the person's terminal, if a session can be shown there: not
// in a pipeline, nor inside another session.
func sessionSize() (cols, rows int, ok bool) {
	cols, rows, ok = terminalSize()
	return cols, rows, ok && term.IsTerminal(int(os.Stdin.Fd())) && os.Getenv(tree.Variable) == ""
}

func (a *app) run(ctx context.Context, words []string) error {
	in := terminaltools.RunInput{Words: words}
	if cols, rows, ok := sessionSize(); ok {
		in.Cols, in.Rows = cols, rows
	}
	if !term.IsTerminal(int(os.Stdin.Fd())) && command.RunsInput(words) {
		script, err := readScript(ctx)
		if err != nil {
			return err
		}
		in.Stdin = script
	}
	started, err := terminaltools.Run.Open(ctx, a.tools(), in)
	if err != nil {
		return err
	}
	if started.Kind == terminal.OneShot {
		err = a.pipe(ctx, started.ID, started.Stream)
	} else if detached, failed := a.join(ctx, started.ID, started.Stream, true); detached {
		return failed
	}
	if err != nil {
		return err
	}
	return a.finish(context.WithoutCancel(ctx), started.ID)
}

// readScript reads input that the program will run, and so policy must see first.
func readScript(ctx context.Context) (string, error) {
	var script []byte
	read := make(chan error, 1)
	go func() {
		var err error
		script, err = io.ReadAll(io.LimitReader(os.Stdin, maxScript+1))
		read <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-read:
		switch {
		case len(script) > maxScript:
			err = fault.New(fault.TooLarge, "This program would run its input, and more than 8 MiB of that cannot be checked. Save it as a script, and run that.")
		case !utf8.Valid(script):
			err = fault.New(fault.InvalidArgument, "This program would run its input, which cannot be checked because it is not UTF-8. Save it as a script, and run that.")
		}
		return string(script), err
	}
}

// pipe passes input and output through. Ctrl-C goes on to the program.
func (a *app) pipe(ctx context.Context, id string, stream tool.Stream) error {
	lasting := context.WithoutCancel(ctx)
	defer context.AfterFunc(ctx, func() { _, _ = terminaltools.Interrupt.Call(lasting, a.tools(), target(id)) })()
	input, toInput := io.Pipe()
	defer input.Close()
	go func() {
		chunks := httputil.NewChunkedWriter(toInput)
		if !term.IsTerminal(int(os.Stdin.Fd())) {
			_, _ = io.Copy(chunks, os.Stdin)
		}
		_ = chunks.Close()
	}()
	return stream(lasting, readWriter{input, os.Stdout})
}

// finish returns the program's exit code, and closes its session unless
// something of it still runs.
func (a *app) finish(ctx context.Context, id string) error {
	ended, err := terminaltools.Read.Call(ctx, a.tools(), terminaltools.ReadInput{Target: target(id), Limit: 1})
	if err != nil || ended.ExitCode == nil {
		return fault.New(fault.OutcomeUnknown, "Session %s was closed or lost before its program ended.", id)
	}
	if ended.Background {
		fmt.Fprintf(os.Stderr, "deskrig: it left processes running. End them with: deskrig call session_close --session_id %s\n", id)
	} else {
		_ = a.closeSession(ctx, id)
	}
	if *ended.ExitCode != 0 {
		return exitCode(*ended.ExitCode)
	}
	return nil
}

type readWriter struct {
	io.Reader
	io.Writer
}
