package daemon

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/base/version"
	"github.com/deskrig/deskrig/internal/pipeline"
	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/terminal/keeper"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

// hasKeeper says that sessions can outlive a daemon on this system.
const hasKeeper = runtime.GOOS != "windows"

// The keeper replaces a daemon that has died after one of these pauses. The first gives
// a waiting caller the chance to start its own program, and the second a service manager.
const (
	callerGrace  = 100 * time.Millisecond
	managerGrace = 2 * time.Second
)

// ErrRestart asks the caller of Run to run the installed program in this very process,
// which a service manager or a person is watching.
var ErrRestart = errors.New("the daemon is to restart")

// keeping returns nil for a Deskrig whose sessions end with it.
func keeping(b basics, c core, mode mode) *terminal.Keeping {
	program, err := os.Executable()
	if mode == inProcess || err != nil {
		return nil
	}
	grace := callerGrace
	if mode == managed {
		grace = managerGrace
	}
	return &terminal.Keeping{
		Options:        keeper.Options{Home: string(b.home), Program: program, Grace: grace},
		Log:            b.log,
		SaveCreator:    pipeline.SaveCreator,
		RestoreCreator: func(saved []byte) any { return c.pipeline.RestoreCreator(saved, c.agents) },
	}
}

// Restart begins to hand over. Unless forced, it refuses if that would end a session.
func (d *Daemon) Restart(force bool) error {
	if d.mode == inProcess {
		return fault.New(fault.Unavailable, "This Deskrig runs with --no-daemon. Start its client again.")
	}
	if unkept := d.core.sessions.Unkept(); len(unkept) > 0 && !force {
		info := unkept[0].Info()
		return fault.New(fault.Busy, "A restart would end %d sessions that the daemon runs itself, such as %s (%.60q). "+
			"Wait for them, or add --force.", len(unkept), info.ID, info.Command)
	}
	d.end(handedOver)
	return nil
}

// retire makes way for a newer program, if nothing would be lost, and reports whether it does.
func (d *Daemon) retire(successorAdopts bool) bool {
	if !hasKeeper || !successorAdopts {
		return d.mode == onDemand && d.stopIfUnused(1, 0)
	}
	// A managed daemon comes back as its own program, so that must be what is newer.
	if (d.mode == managed && !version.Installed().After(d.installed)) || d.wouldLose() {
		return false
	}
	d.end(handedOver)
	return true
}

// lockReplaced reports whether the home folder has been deleted, and made again for another daemon.
func (d *Daemon) lockReplaced() bool {
	now, err := os.Stat(d.home.Path(lockFile))
	return err == nil && d.lock != nil && !os.SameFile(now, d.lock)
}

// terminate is for a signal: from the next daemon, or else as the person logs out or the machine stops.
func (d *Daemon) terminate() {
	if d.lockReplaced() {
		d.end(handedOver)
	} else {
		d.end(terminated)
	}
}

// checkHome ends a daemon whose folder has been deleted, since nobody can reach or stop
// it. While it is in use, another takes over in a new folder.
func (d *Daemon) checkHome() {
	_, err := os.Stat(d.home.Path(lockFile))
	switch {
	case d.lockReplaced():
		d.end(handedOver)
	case !errors.Is(err, os.ErrNotExist):
	case hasKeeper && len(d.Clients()) > 0 && d.home.Create() == nil:
		d.end(handedOver)
	default:
		d.end(stopped)
	}
}

// displace ends the daemons that had this home folder before it was deleted. They hold
// no lock in the new one, so only their words and environment tell.
func displace(ctx context.Context, home config.Home) {
	self := tree.Self()
	for _, pid := range tree.All() {
		words := tree.Words(pid)
		if len(words) < 3 || !slices.Equal(words[1:3], []string{"daemon", "run"}) {
			continue
		}
		other, alive := tree.Find(pid)
		if alive && other.Start < self.Start && homeOf(tree.Environ(pid)) == home && tree.SeesSameFiles(pid) {
			tree.Send([]int{pid}, tree.Terminate)
			_ = AwaitExit(ctx, pid) // if it is stuck, this daemon is still the better one to have
		}
	}
}

func homeOf(env spawn.Env) config.Home {
	if home := env.Get("DESKRIG_HOME"); home != "" {
		return config.Home(filepath.Clean(home))
	}
	return config.Home(filepath.Join(env.Home(), ".deskrig"))
}

// returns reports whether the daemon restarts in its own process.
func (d *Daemon) returns() bool { return hasKeeper && d.mode == managed }
