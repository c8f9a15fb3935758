package client

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/ipc"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/base/version"
	"github.com/deskrig/deskrig/internal/link/wire"
	"github.com/deskrig/deskrig/internal/terminal/keeper"
)

const (
	greetingTimeout = 15 * time.Second
	startTimeout    = 40 * time.Second
)

// ErrNotRunning says that no daemon listens for a home folder.
var ErrNotRunning = errors.New("the daemon is not running")

// Running dials the daemon of a home folder without starting it.
func Running(home config.Home) Dialer {
	return func(ctx context.Context) (*wire.Conn, error) {
		conn, _, err := dialSocket(ctx, home)
		return conn, err
	}
}

// Local dials the daemon of a home folder. It starts one if there is none, or
// if the one there is older than this program and has nothing to lose.
func Local(home config.Home) Dialer {
	return func(ctx context.Context) (*wire.Conn, error) {
		conn, _, err := Reach(ctx, home)
		return conn, err
	}
}

// Reach is Local for one connection, with the daemon's greeting.
func Reach(ctx context.Context, home config.Home) (*wire.Conn, wire.Greeting, error) {
	conn, greeting, err := dialSocket(ctx, home)
	switch {
	case errors.Is(err, ErrNotRunning):
	case err != nil:
		return conn, greeting, err
	case canTakeOver(greeting), isSecondBest(greeting) && retire(conn, false):
		conn.Close()
	default:
		return conn, greeting, nil
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	// With the turn, no older program starts the next daemon first.
	turn, err := takeTurn(ctx, home)
	if err != nil {
		return nil, greeting, err
	}
	defer turn.Close()
	conn, greeting, err = dialSocket(ctx, home)
	if err == nil && canTakeOver(greeting) && retire(conn, true) {
		conn.Close()
	} else if !errors.Is(err, ErrNotRunning) {
		return conn, greeting, err
	}
	return succeed(ctx, home, greeting)
}

// canTakeOver reports whether the daemon would hand its sessions to this program.
func canTakeOver(running wire.Greeting) bool {
	return running.HandsOver && running.Installed.Before(version.Installed())
}

// isSecondBest reports whether this process would start a better daemon: a newer one,
// or one that is not bound to the low priority of an earlier caller.
func isSecondBest(running wire.Greeting) bool {
	if running.Installed.Equal(version.Installed()) {
		return running.Nice > max(spawn.Nice(), 0)
	}
	return running.Installed.Before(version.Installed())
}

func dialSocket(ctx context.Context, home config.Home) (*wire.Conn, wire.Greeting, error) {
	socket, err := ipc.Dial(ctx, string(home))
	if errors.Is(err, os.ErrPermission) {
		return nil, wire.Greeting{}, fault.New(fault.PermissionDenied, "The daemon's socket is out of reach (%w). This process may be in a sandbox, or another user's.", err)
	}
	if err != nil {
		return nil, wire.Greeting{}, notRunning(err)
	}
	_ = socket.SetReadDeadline(time.Now().Add(greetingTimeout))
	conn := wire.NewConn(ipc.Direct(socket))
	greeting, err := conn.AwaitGreeting()
	_ = socket.SetReadDeadline(time.Time{})
	if err == nil {
		return conn, greeting, nil
	}
	socket.Close()
	if netErr, ok := errors.AsType[net.Error](err); ok && netErr.Timeout() {
		return nil, greeting, fault.New(fault.Unavailable, "The daemon does not answer. End the process named in %s, and the next call starts a new one.", home.Path("daemon.pid"))
	}
	return nil, greeting, notRunning(err)
}

func notRunning(cause error) error {
	return fault.New(fault.Unavailable, "Deskrig cannot connect: %w (%v). Start it with deskrig daemon start.", ErrNotRunning, cause.Error())
}

// retire asks the daemon to go. Unless this program adopts its sessions, only an unused one does.
func retire(conn *wire.Conn, adopts bool) bool {
	if conn.Send(wire.Frame{Header: wire.Header{Op: wire.OpRetire, Adopts: adopts}}) != nil {
		return true
	}
	reply, err := conn.Receive()
	return err != nil || !reply.Failed
}

// startDaemon returns when the new daemon listens, which it signals by closing
// its standard output; anything written there first is the reason it cannot.
func startDaemon(ctx context.Context, home config.Home) error {
	if runtime.GOOS == "darwin" && startThroughLaunchd(ctx, spawn.Scrubbed(os.Environ()), home) {
		return nil
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	report, reporter, err := os.Pipe()
	if err != nil {
		return err
	}
	defer report.Close()
	err = launchDaemon(ctx, home, program, reporter)
	reporter.Close()
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { report.Close() })()
	reason, err := io.ReadAll(io.LimitReader(report, 4096))
	if len(reason) > 0 {
		return errors.New(strings.TrimRight(string(reason), ".\n"))
	}
	return err
}

func launchDaemon(ctx context.Context, home config.Home, program string, output *os.File) error {
	cmd := exec.Command(program, "daemon", "run", "--detached")
	cmd.Dir = string(home)
	cmd.Stdout = output
	cmd.Env = spawn.Scrubbed(os.Environ()).With("DESKRIG_HOME", string(home))
	if keeper.StartDaemon(ctx, string(home), keeper.Launch{Path: program, Words: cmd.Args, Dir: cmd.Dir, Env: cmd.Env}, output) {
		return nil
	}
	if err := spawn.Detach(cmd); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // a daemon that exits first leaves no zombie
	return nil
}
