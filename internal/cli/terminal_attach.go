package cli

import (
	terminaltools "github.com/deskrig/deskrig/internal/tools/terminal"

	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/link/client"
	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/terminal/escape"
	"github.com/deskrig/deskrig/internal/terminal/screen"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/agents"
)

const (
	detachKey  = 0x1d
	detachName = "Ctrl-]"
	ctrlC      = 0x03

	// detachLimit is how long the last keys may take to be passed on.
	detachLimit = time.Second

	rejoinTries = 10
)

func attachCommand(a *app) *cobra.Command {
	var readOnly bool
	cmd := &cobra.Command{
		Use:   "attach ID",
		Short: "Join a session's terminal beside the agent",
		Long: "Join a session's terminal, by its id, its name or its agent's. You see what the agent sees and can type.\n" +
			"The session takes your terminal's size while you are there. " + detachName + " leaves it running.",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeSessions(a),
		RunE:              func(cmd *cobra.Command, args []string) error { return a.attach(cmd.Context(), args[0], !readOnly) },
	}
	cmd.Flags().BoolVarP(&readOnly, "read-only", "r", false, "only watch: send no keys and leave the size alone")
	return cmd
}

// sessionOfAgent returns the name itself, unless an agent of that name has a terminal.
func (a *app) sessionOfAgent(ctx context.Context, name string) string {
	live, _ := agents.List.Call(ctx, a.tools(), tool.None{})
	for _, agent := range live.Agents {
		if agent.Name == name && agent.SessionID != "" {
			return agent.SessionID
		}
	}
	return name
}

func (a *app) attach(ctx context.Context, ref string, drive bool) error {
	before, err := terminaltools.Attach.Open(ctx, a.tools(), target(ref))
	if fault.Is(err, fault.NotFound) {
		before, err = terminaltools.Attach.Open(ctx, a.tools(), target(a.sessionOfAgent(ctx, ref)))
	}
	if err != nil {
		return err
	}
	if before.Status == terminal.Lost && before.Kind == terminal.Shell && drive && !strings.Contains(before.ID, ":") {
		discard(ctx, before.Stream)
		if _, err := terminaltools.Create.Call(ctx, a.tools(), terminaltools.CreateInput{Name: before.ID}); err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "[%s was lost, and starts again in its last folder]\n", before.ID)
		return a.attach(ctx, before.ID, drive)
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
	shown := newDisplay()
	var keys *keyboard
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
	keys = newKeyboard(session, drive, leave)
	for stream != nil {
		connected, disconnect := context.WithCancel(session)
		err = stream(connected, readWriter{keyReader{keys, connected.Done()}, shown})
		disconnect()
		if err != nil {
			break
		}
		stream = a.rejoin(session, id)
		if stream != nil {
			shown.clear()
		}
	}
	return false, err
}

// rejoin returns a new stream of a session, if the last one ended only with its daemon.
func (a *app) rejoin(ctx context.Context, id string) tool.Stream {
	for range rejoinTries {
		running, wasGone := client.AwaitReturn(ctx, a.home)
		if !running {
			return nil
		}
		watcher := client.New(client.Running(a.home)).Open(a.claim)
		now, err := terminaltools.Attach.Open(ctx, watcher, target(id))
		// This daemon may have died too. Another host that is out of reach is not waited for.
		if fault.Is(err, fault.Unavailable) && !strings.Contains(id, ":") {
			continue
		}
		if err != nil {
			return nil
		}
		hasEnded := now.ExitCode != nil && now.Status != terminal.Idle
		if now.Status != terminal.Lost && (!hasEnded || wasGone) {
			return now.Stream
		}
		discard(ctx, now.Stream)
		break
	}
	return nil
}

// discard closes a stream unread.
func discard(ctx context.Context, stream tool.Stream) {
	_ = stream(ctx, readWriter{strings.NewReader(""), io.Discard})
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

// clear makes way for a session's screen to be sent again.
func (d *display) clear() {
	if _, _, ok := terminalSize(); ok {
		d.restore()
		_, _ = d.Write([]byte(screen.LeaveAlternate + "\x1b[H\x1b[2J"))
	}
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
