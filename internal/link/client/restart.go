package client

import (
	"context"
	"errors"
	"time"

	"github.com/gofrs/flock"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/link/wire"
	"github.com/deskrig/deskrig/internal/terminal/keeper"
)

const (
	// returnLimit is how long a daemon that restarts by itself is waited for.
	returnLimit = 15 * time.Second
	returnPause = 10 * time.Millisecond
)

// Restart replaces the daemon with this program. Leave asks a daemon that can hand
// over to do so. It reports whether there is a new daemon; an older one may refuse.
func Restart(ctx context.Context, home config.Home, leave func() error) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	turn, err := takeTurn(ctx, home)
	if err != nil {
		return false, err
	}
	defer turn.Close()
	conn, greeting, err := dialSocket(ctx, home)
	switch {
	case errors.Is(err, ErrNotRunning):
	case err != nil:
		return false, err
	case greeting.HandsOver:
		conn.Close()
		if err := leave(); err != nil {
			return false, err
		}
	default:
		defer conn.Close()
		if !retire(conn, false) {
			return false, nil
		}
	}
	next, _, err := succeed(ctx, home, greeting)
	if err == nil {
		next.Close()
	}
	return err == nil, err
}

// takeTurn has callers that arrive together start one daemon.
func takeTurn(ctx context.Context, home config.Home) (*flock.Flock, error) {
	if err := home.Create(); err != nil {
		return nil, err
	}
	turn := flock.New(home.Path("start.lock"))
	if _, err := turn.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return nil, fault.New(fault.Unavailable, "Another program is starting the daemon and has not finished (%w). Try again.", err)
	}
	return turn, nil
}

// succeed returns a connection to the daemon after the one that greeted so, if any did.
// The caller must have the turn.
func succeed(ctx context.Context, home config.Home, last wire.Greeting) (*wire.Conn, wire.Greeting, error) {
	conn, greeting, err := dialSocket(ctx, home)
	for began := time.Now(); last.Returns && errors.Is(err, ErrNotRunning) && time.Since(began) < returnLimit; {
		time.Sleep(returnPause) // no event tells of a new listener
		conn, greeting, err = dialSocket(ctx, home)
	}
	if !errors.Is(err, ErrNotRunning) {
		return conn, greeting, err
	}
	if err := startDaemon(ctx, home); err != nil {
		return nil, greeting, fault.New(fault.Unavailable,
			"The daemon did not start: %w. See %s, or use deskrig mcp --no-daemon.", err, home.Path("daemon.log"))
	}
	return dialSocket(ctx, home)
}

// AwaitReturn is for a caller whose stream has ended. It starts no daemon, but waits for
// one while the keeper holds something. It reports whether there is one now, and
// whether there was none for a while.
func AwaitReturn(ctx context.Context, home config.Home) (running, wasGone bool) {
	const dialsPerLook = 50
	for dials := 0; ctx.Err() == nil; dials++ {
		conn, _, err := dialSocket(ctx, home)
		if err == nil {
			conn.Close()
			return true, dials > 0
		}
		if !errors.Is(err, ErrNotRunning) || (dials%dialsPerLook == 0 && !keeper.Present(ctx, string(home))) {
			break
		}
		time.Sleep(returnPause)
	}
	return false, true
}
