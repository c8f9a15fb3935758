package cli

import (
	terminaltools "github.com/deskrig/deskrig/internal/tools/terminal"

	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/terminal/escape"
	"github.com/deskrig/deskrig/internal/terminal/screen"
	"github.com/deskrig/deskrig/internal/tool"
)

const (
	detachKey  = 0x1d
	detachName = "Ctrl-]"
)

func attachCommand(a *app) *cobra.Command {
	var readOnly bool
	cmd := &cobra.Command{
		Use:   "attach ID",
		Short: "Join a session's terminal beside the agent",
		Long: "Join a session's terminal, by its id or name, beside the agent. You see what it sees and can type.\n" +
			"The session takes your terminal's size while you are there. " + detachName + " leaves it running.",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeSessions(a),
		RunE:              func(cmd *cobra.Command, args []string) error { return a.attach(cmd.Context(), args[0], !readOnly) },
	}
	cmd.Flags().BoolVarP(&readOnly, "read-only", "r", false, "only watch: send no keys and leave the size alone")
	return cmd
}

func (a *app) attach(ctx context.Context, ref string, drive bool) error {
	before, err := terminaltools.Attach.Open(ctx, a.tools(), target(ref))
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "[attached to %s; %s leaves]\n", before.ID, detachName)
	detached, err := a.join(ctx, before.ID, before.Stream, drive)
	if _, _, resized := terminalSize(); detached && drive && resized {
		a.resize(context.WithoutCancel(ctx), before.ID, before.Cols, before.Rows)
	} else if !detached {
		fmt.Fprintf(os.Stderr, "\n[%s has ended]\n", before.ID)
	}
	return err
}

// join connects this terminal to a session's stream, and reports whether the
// person left before the session ended.
func (a *app) join(ctx context.Context, id string, stream tool.Stream, drive bool) (detached bool, err error) {
	session, leave := context.WithCancel(ctx)
	defer leave()
	keys, shown := &keyboard{leave: leave, drive: drive, done: session.Done()}, newDisplay()
	defer func() {
		if detached = keys.left.Load() || ctx.Err() != nil; detached {
			err = nil
			fmt.Fprintf(os.Stderr, "\n[left %s running]\n", id)
		}
	}()
	if before, err := term.MakeRaw(int(os.Stdin.Fd())); err == nil {
		defer func() { _ = term.Restore(int(os.Stdin.Fd()), before) }()
	}
	if _, _, ok := terminalSize(); ok {
		defer obeyEscapes()()
		defer shown.restore()
		if drive {
			fit := func() {
				if cols, rows, ok := terminalSize(); ok {
					a.resize(session, id, cols, rows)
				}
			}
			go watchSize(session, fit)
		}
	}
	return false, stream(session, readWriter{keys, shown})
}

func (a *app) resize(ctx context.Context, id string, cols, rows int) {
	_, _ = terminaltools.Resize.Call(ctx, a.tools(), terminaltools.ResizeInput{Target: target(id), Cols: cols, Rows: rows})
}

// terminalSize stays within what a session accepts.
func terminalSize() (cols, rows int, ok bool) {
	cols, rows, err := term.GetSize(int(os.Stdout.Fd()))
	if cols == 0 || rows == 0 {
		cols, rows = terminal.DefaultCols, terminal.DefaultRows
	}
	return min(max(cols, 2), 1000), min(rows, 500), err == nil
}

// keyboard is standard input up to the key that detaches.
type keyboard struct {
	leave func()
	drive bool
	done  <-chan struct{}
	left  atomic.Bool
}

func (k *keyboard) Read(keys []byte) (int, error) {
	for !k.left.Load() {
		n, err := os.Stdin.Read(keys)
		if err != nil {
			// Without input there is still something to watch.
			<-k.done
			return 0, io.EOF
		}
		typed, _, detaches := bytes.Cut(keys[:n], []byte{detachKey})
		k.left.Store(detaches || !k.drive && bytes.IndexByte(typed, 0x03) >= 0)
		if k.drive && len(typed) > 0 {
			return len(typed), nil
		}
	}
	k.leave()
	return 0, io.EOF
}

// display is standard output, and a copy of its state that tells what to undo.
type display struct {
	mu      sync.Mutex
	scanner escape.Scanner
	state   *screen.Screen
}

func newDisplay() *display { return &display{state: screen.New(2, 1)} }

func (d *display) Write(output []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.scanner.Scan(output, modesOnly{d.state})
	return os.Stdout.Write(output)
}

func (d *display) restore() {
	d.mu.Lock()
	defer d.mu.Unlock()
	// Leaving the alternate screen moves the cursor even if it was not entered.
	if d.state.Alternate() {
		fmt.Print(screen.LeaveAlternate)
	}
	fmt.Print(screen.ResetModes)
}

type modesOnly struct{ *screen.Screen }

func (modesOnly) Text([]byte) {}
