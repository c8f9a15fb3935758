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

	"github.com/gofrs/flock"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/ipc"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/base/version"
	"github.com/deskrig/deskrig/internal/link/wire"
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
	if err == nil && isSecondBest(greeting) && retire(conn) {
		conn.Close()
		err = ErrNotRunning
	}
	if !errors.Is(err, ErrNotRunning) {
		return conn, greeting, err
	}
	if err := home.Create(); err != nil {
		return nil, greeting, err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	// Callers that arrive together take turns, so that one daemon is started.
	turn := flock.New(home.Path("start.lock"))
	if _, err := turn.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return nil, greeting, fault.New(fault.Unavailable, "Another program is starting the daemon and has not finished (%w). Try again.", err)
	}
	defer turn.Close()
	if conn, greeting, err = dialSocket(ctx, home); !errors.Is(err, ErrNotRunning) {
		return conn, greeting, err
	}
	if err := startDaemon(ctx, home); err != nil {
		return nil, greeting, fault.New(fault.Unavailable, "The daemon did not start: %w. See %s, or use deskrig mcp --no-daemon.", err, home.Path("daemon.log"))
	}
	return dialSocket(ctx, home)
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
	conn := wire.NewConn(socket)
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

func retire(conn *wire.Conn) bool {
	if conn.Send(wire.Frame{Header: wire.Header{Op: wire.OpRetire}}) != nil {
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
	cmd := exec.Command(program, "daemon", "run", "--detached")
	cmd.Dir, cmd.Stdout = string(home), reporter
	cmd.Env = spawn.Scrubbed(os.Environ()).With("DESKRIG_HOME", string(home))
	err = spawn.Detach(cmd)
	reporter.Close()
	if err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // a daemon that exits first leaves no zombie
	defer context.AfterFunc(ctx, func() { report.Close() })()
	reason, err := io.ReadAll(io.LimitReader(report, 4096))
	if len(reason) > 0 {
		return errors.New(strings.TrimRight(string(reason), ".\n"))
	}
	return err
}
