// Package daemon wires the parts together and owns their lifetime. It holds no
// logic of theirs. Each area is wired in a file of its own.
package daemon

import (
	"context"
	"log/slog"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/base/version"
	"github.com/deskrig/deskrig/internal/pipeline"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/admin"
)

// Daemon is a whole Deskrig: the user's daemon, or one inside a single front.
type Daemon struct {
	// ctx ends when the daemon begins to stop.
	ctx  context.Context
	stop context.CancelFunc

	home config.Home

	// standalone is true inside a front, which may share its home folder with
	// a daemon and with other such fronts.
	standalone bool

	config   *config.File
	log      *slog.Logger
	started  time.Time
	pipeline *pipeline.Pipeline

	// service is what interfaces call: the pipeline, and the other hosts.
	service tool.Service

	// env is the account's environment, for tokens, and for programs that no
	// caller started.
	env func() spawn.Env

	clients clients
	ports   ports

	guard     guardParts
	terminal  terminalParts
	files     filesParts
	process   processParts
	desktop   desktopParts
	voice     voiceParts
	relay     relayParts
	workbench workbenchParts
	overlay   overlayParts

	starters []func()
	stoppers []func()
	busy     []func() bool
}

// Standalone returns a Deskrig that lives in this process, without a socket.
func Standalone(home config.Home) (*Daemon, error) {
	if err := home.Create(); err != nil {
		return nil, err
	}
	return wire(home, true)
}

func wire(home config.Home, standalone bool) (*Daemon, error) {
	d := &Daemon{home: home, standalone: standalone, config: config.Open(home), started: time.Now()}
	d.ctx, d.stop = context.WithCancel(context.Background())
	d.wireLog()
	base := spawn.Scrubbed(os.Environ())
	login := sync.OnceValue(func() spawn.Login { return spawn.FindLogin(d.ctx, base) })
	d.env = func() spawn.Env { return login().Complete(slices.Concat(base, d.clients.desktop())) }
	d.onStop(func() { login() }) // waits for a login shell that is being killed
	d.pipeline = &pipeline.Pipeline{Config: d.config, Log: d.log, Login: login}
	d.wireHosts()
	d.pipeline.Add(tool.Internal, admin.DaemonTools(d)...)
	d.wirePorts()
	for _, wireArea := range []func() error{
		d.wireGuard, d.wireTerminal, d.wireFiles, d.wireProcess, d.wireDesktop, d.wireVoice, d.wireRelay, d.wireWorkbench, d.wireOverlay,
	} {
		if err := wireArea(); err != nil {
			d.Close()
			return nil, err
		}
	}
	for _, step := range d.starters {
		step()
	}
	return d, nil
}

// onStart adds a step for when every area is wired.
func (d *Daemon) onStart(step func()) { d.starters = append(d.starters, step) }

// onStop adds a step to Close. Steps run in reverse order, after ctx has ended.
func (d *Daemon) onStop(step func()) { d.stoppers = append(d.stoppers, step) }

// busyWhile keeps the daemon from exiting by itself while holds returns true.
func (d *Daemon) busyWhile(holds func() bool) { d.busy = append(d.busy, holds) }

// Service returns the tools.
func (d *Daemon) Service() tool.Service { return d.service }

// Stop begins to end the daemon, as a person asked: the ports stay off next time.
func (d *Daemon) Stop() {
	d.forgetPorts()
	d.stop()
}

// Close ends all that the daemon runs, and returns when it is gone.
func (d *Daemon) Close() {
	d.stop()
	for _, step := range slices.Backward(d.stoppers) {
		step()
	}
}

// Health tells how the daemon is doing.
func (d *Daemon) Health() admin.Health {
	health := admin.Health{
		Version:    version.String(),
		PID:        os.Getpid(),
		UptimeMS:   time.Since(d.started).Milliseconds(),
		Clients:    len(d.Clients()),
		Persistent: !d.standalone && spawn.Independent(),
		Goroutines: runtime.NumGoroutine(),
		HTTP:       d.ports.web.Address(),
		Bridge:     d.relay.bridge.Address(),
	}
	if _, err := d.config.Get(); err != nil {
		health.ConfigError = err.Error()
	}
	return health
}
