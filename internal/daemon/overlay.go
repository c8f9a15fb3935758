package daemon

import (
	"net/http"

	"github.com/deskrig/deskrig/internal/base/notify"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/companion/overlay"
	"github.com/deskrig/deskrig/internal/serve/page"
	"github.com/deskrig/deskrig/internal/tool"
	tools "github.com/deskrig/deskrig/internal/tools/overlay"
)

type overlayParts struct {
	page *page.Server
}

// shown reports whether the overlay is connected.
func (o overlayParts) shown() bool { return o.page.Watched() }

// The overlay is a page with a pairing of its own: its key lasts one run, and
// it does not count as somebody watching the terminals.
func (d *Daemon) wireOverlay() error {
	pairing := page.NewPairing(d.home.Path("overlay", "key.json"))
	page := page.New(page.Options{Tools: d.service, Pairing: pairing, Attend: d.guard.consent.Attend})
	d.overlay = overlayParts{page: page}
	d.ports.web.Handle(overlay.Mount+"/page/", http.StripPrefix(overlay.Mount, page))
	page.Watch("consent", d.guard.consent.Changed)
	page.Watch("tasks", d.relay.queue.Changed)

	supervisor := &overlay.Supervisor{
		Life: d.ctx, Log: d.log, Folder: d.home.Path("overlay"), Invite: pairing.Invite, Dismiss: pairing.Revoke,
		Settings: func(env spawn.Env) overlay.Settings {
			cfg, _ := d.config.Get() // a broken file leaves the last good settings
			return overlay.Settings{Daemon: d.ports.web.Address(), TalkKey: cfg.Companion.TalkKey, Avatar: d.home.Resolve(cfg.Companion.Avatar, env.Home())}
		},
		GiveUp: func(env spawn.Env, err error) {
			_ = notify.Send(d.ctx, env, notify.Message{Title: "The companion has stopped", Body: err.Error()})
		},
	}
	address := func(env spawn.Env) string {
		return "http://" + d.ports.web.Address() + "/#pair=" + d.workbench.page.Pairing.Invite(env)
	}
	d.pipeline.Add(tool.Internal, tools.Tools(supervisor, d.OpenPorts, address)...)
	d.onStop(page.Close)
	d.onStop(supervisor.Stop)
	return nil
}
