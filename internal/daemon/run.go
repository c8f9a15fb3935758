package daemon

import (
	"context"
	"net"
	"os"
	"runtime/debug"
	"strconv"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/ipc"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/base/version"
	"github.com/deskrig/deskrig/internal/link/wire"
	"github.com/deskrig/deskrig/internal/serve/socket"
	"github.com/deskrig/deskrig/internal/serve/turns"
)

const (
	idleExit = 15 * time.Minute
	lockFile = "daemon.lock"

	// handover is how long the daemon before this one may take to end its
	// sessions, and drain how long calls get to say how they stand.
	handover = 30 * time.Second
	drain    = 3 * time.Second

	// lastCalls is how long the calls under way may go on undisturbed in a handover.
	lastCalls = 500 * time.Millisecond
)

// Run is the daemon's life. It calls ready once it listens, and returns when
// ctx has ended, or it was stopped, and all that it ran is gone or handed over.
// A daemon that a caller started is detached.
func Run(ctx context.Context, home config.Home, detached bool, ready func()) error {
	if err := home.Create(); err != nil {
		return err
	}
	_, err := os.Stat(home.Path(lockFile))
	isNewHome := err != nil
	lock, err := takeLock(ctx, home)
	if err != nil {
		return err
	}
	defer lock.Close()
	if isNewHome {
		displace(ctx, home)
	}
	mode := managed
	if detached {
		mode = onDemand
	}
	d := build(home, mode)
	defer d.Close()
	d.lock, _ = lock.Stat()
	defer context.AfterFunc(ctx, d.terminate)()
	if crashes, err := os.OpenFile(home.Path("daemon.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		_ = debug.SetCrashOutput(crashes, debug.CrashOptions{})
		crashes.Close()
	}
	listener, err := ipc.Listen(string(home))
	if err != nil {
		return fault.New(fault.Unavailable, "The daemon cannot listen: %w.", err)
	}
	_ = os.WriteFile(home.Path("daemon.pid"), []byte(strconv.Itoa(os.Getpid())+"\n"), 0o600) // only a hint for people
	defer os.Remove(home.Path("daemon.pid"))
	d.ports.reopen()
	ready()
	d.log.Info("daemon started", "version", version.String(), "pid", os.Getpid())
	go d.env() // so that the first command need not wait for the login shell
	d.serve(listener)
	d.log.Info("daemon stopping", "handing_over", d.endedAs(handedOver))
	if d.endedAs(handedOver) && d.returns() && !d.lockReplaced() {
		return ErrRestart
	}
	return nil
}

// takeLock takes the lock that a home folder's daemon holds for life, so it
// returns once there is no daemon.
func takeLock(ctx context.Context, home config.Home) (*flock.Flock, error) {
	ctx, cancel := context.WithTimeout(ctx, handover)
	defer cancel()
	lock := flock.New(home.Path(lockFile))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, fault.New(fault.Busy, "A daemon still holds %s (%w). End the process named in daemon.pid beside it.", lock.Path(), err)
	}
	return lock, nil
}

// AwaitExit returns when a daemon that was told to stop is gone, and with it
// all that it ran. It is not our child, so no portable event tells.
func AwaitExit(ctx context.Context, pid int) error {
	ctx, cancel := context.WithTimeout(ctx, handover)
	defer cancel()
	for spawn.Alive(pid) {
		select {
		case <-ctx.Done():
			return fault.New(fault.Busy, "The daemon (pid %d) is still ending its sessions. See deskrig daemon status.", pid)
		case <-time.After(2 * time.Millisecond):
		}
	}
	return nil
}

func (d *Daemon) serve(listener net.Listener) {
	greeting := wire.Greeting{
		Version: version.String(), Installed: d.installed, PID: os.Getpid(), Nice: spawn.Nice(),
		ClientRules: true, HandsOver: true, Returns: d.returns(),
	}
	server := socket.Server{
		Greeting: greeting, Retire: d.retire, Leaving: d.leaving.Done(), Turns: turns.NewExpiringQueue(), Intake: turns.NewExpiringQueue(),
	}
	server.Standby = socket.NewStandby()
	defer server.Standby.Stop()
	var connections sync.WaitGroup
	connections.Go(func() {
		for d.leaving.Err() == nil {
			if conn, err := listener.Accept(); err == nil {
				connections.Go(func() { d.answer(conn, server) })
			} else if d.leaving.Err() == nil {
				d.log.Warn("a connection was not accepted", "error", err)
				time.Sleep(100 * time.Millisecond) // no event says that descriptors are free again
			}
		}
	})
	d.watch()
	if d.endedAs(terminated) {
		d.core.sessions.Abandon()
	}
	listener.Close()
	drained := make(chan struct{})
	go func() {
		connections.Wait()
		close(drained)
	}()
	select {
	case <-drained:
	case <-d.ctx.Done():
	case <-time.After(lastCalls):
	}
	d.stop()
	d.ports.close()
	select {
	case <-drained:
	case <-time.After(drain):
	}
}

func (d *Daemon) answer(conn net.Conn, server socket.Server) {
	defer conn.Close()
	pid, err := ipc.Peer(conn)
	if err != nil {
		d.log.Warn("a connection was refused", "error", err)
		return
	}
	c := d.join()
	if c == nil {
		return
	}
	defer c.leave()
	ctx, hangUp := context.WithCancel(d.ctx)
	defer hangUp()
	server.Service = unlessCrowded(c, hangUp)
	server.Serve(ctx, ipc.Direct(conn), pid)
}

// watch returns when the daemon should stop.
func (d *Daemon) watch() {
	d.clients.mu.Lock()
	d.clients.lastUse = time.Now()
	d.clients.mu.Unlock()
	ticker := time.NewTicker(15 * time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-d.leaving.Done():
			return
		case <-ticker.C:
		}
		d.checkHome()
		if d.mode == onDemand {
			d.stopIfUnused(0, idleExit)
		}
	}
}
