// Package daemon wires the parts together and owns their lifetime. It holds no
// logic of theirs. Each constructor takes what its part needs, so build shows
// what depends on what.
package daemon

import (
	"net/http"
	"os"
	"runtime"
	"time"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/base/version"
	"github.com/deskrig/deskrig/internal/serve/loopback"
	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/admin"
)

// Daemon is a whole Deskrig: the user's daemon, or one inside a single deskrig mcp.
type Daemon struct {
	basics
	core    core
	ports   *ports
	started time.Time

	mode mode

	// installed is when its program was written. lock is the file that makes it its folder's daemon.
	installed time.Time
	lock      os.FileInfo
}

// mode is who started a Deskrig, and so how it ends.
type mode int

const (
	// onDemand is a daemon that a caller started. It exits when it has long been unused.
	onDemand mode = iota

	// managed is one that a service manager or a person runs in the foreground.
	managed

	// inProcess is inside deskrig mcp, and may share its home folder with a daemon
	// and with others like it.
	inProcess
)

// Standalone returns a Deskrig that lives in this process, without a socket.
func Standalone(home config.Home) (*Daemon, error) {
	if err := home.Create(); err != nil {
		return nil, err
	}
	return build(home, inProcess), nil
}

// build makes the parts. They stop in the reverse order, and agents see the
// toolsets in this one.
func build(home config.Home, mode mode) *Daemon {
	b := newBasics(home)
	c := newCore(b, mode)
	ports := newPorts(b, c)
	d := &Daemon{basics: b, core: c, ports: ports, started: time.Now(), mode: mode, installed: version.Installed()}
	ports.web.Handle("GET /health", http.HandlerFunc(d.serveHealth))
	c.pipeline.Add(tool.Internal(), admin.DaemonTools(d)...)

	addTerminalTools(b, c)
	addFileTools(b, c)
	services, checkouts := newServices(b, c)
	addSystemTools(b, c, d.Health)

	pages := newPages(b, c)
	dispatcher := startAgents(b, c, pages, checkouts, mode == inProcess)
	startRelay(b, c, newDesks(b, c), newVoice(b, c), dispatcher, pages.watched)

	b.onStop(ports.bridge.Close)
	serveWorkbench(b, c, ports, pages, services)
	serveBoard(b, c, pages)
	serveOverlay(b, c, ports, pages)
	return d
}

// Service returns the tools.
func (d *Daemon) Service() tool.Service { return d.core.router }

// OpenPorts turns on the HTTP and bridge ports, if they are not on yet.
func (d *Daemon) OpenPorts() error { return d.ports.open() }

// Stop begins to end the daemon, as a person asked: the ports stay off next time.
// It returns the sessions that end with it.
func (d *Daemon) Stop() (ended []terminal.Info) {
	for _, s := range d.core.sessions.Running() {
		ended = append(ended, s.Info())
	}
	d.ports.forget()
	d.end(stopped)
	return ended
}

func (d *Daemon) serveHealth(w http.ResponseWriter, r *http.Request) {
	if d.ports.web.Bearer(r) == nil {
		loopback.JSON(w, http.StatusOK, map[string]any{"ok": true, "version": version.String()})
		return
	}
	loopback.JSON(w, http.StatusOK, tool.ReplyOf(new(d.Health()), nil))
}

// Health tells how the daemon is doing.
func (d *Daemon) Health() admin.Health {
	health := admin.Health{
		Version:    version.String(),
		PID:        os.Getpid(),
		UptimeMS:   time.Since(d.started).Milliseconds(),
		Clients:    len(d.Clients()),
		Persistent: d.mode != inProcess && spawn.Independent(),
		Goroutines: runtime.NumGoroutine(),
		HTTP:       d.ports.web.Address(),
		Bridge:     d.ports.bridge.Address(),
		Installed:  d.installed,
		HandsOver:  hasKeeper && d.mode != inProcess,
		KeeperPID:  d.core.sessions.KeeperPID(),
	}
	if _, err := d.config.Get(); err != nil {
		health.ConfigError = err.Error()
	}
	return health
}
