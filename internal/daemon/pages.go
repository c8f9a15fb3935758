package daemon

import (
	"net/http"

	"github.com/deskrig/deskrig/internal/agents/board"
	"github.com/deskrig/deskrig/internal/agents/workspace"
	"github.com/deskrig/deskrig/internal/base/notify"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/companion/overlay"
	"github.com/deskrig/deskrig/internal/serve/page"
	"github.com/deskrig/deskrig/internal/services/proc"
	"github.com/deskrig/deskrig/internal/tool"
	overlaytools "github.com/deskrig/deskrig/internal/tools/overlay"
	"github.com/deskrig/deskrig/internal/tools/system"
	"github.com/deskrig/deskrig/internal/tools/workbench"
)

// pages is the workbench, and the overlay. That is a page with a pairing of its
// own: its key lasts one run, and it does not count as somebody watching the terminals.
type pages struct {
	workbench, overlay *page.Server
	layout             *workspace.Store
}

func newPages(b basics, c core) pages {
	open := func(pairingPath string) *page.Server {
		server := page.New(page.Options{Tools: c.router, Pairing: page.NewPairing(pairingPath), Attend: c.consent.Attend})
		server.Watch("consent", c.consent.Changed)
		server.Watch("tasks", c.queue.Changed)
		return server
	}
	p := pages{
		workbench: open(b.home.Path("workbench", "browsers.json")),
		overlay:   open(b.home.Path("overlay", "key.json")),
		layout:    workspace.NewStore(b.home.Path("workbench", "layout.json")),
	}
	c.pipeline.Add(tool.Workbench("system"), system.Notify(p.tell))
	return p
}

func (p pages) watched() bool { return p.workbench.Watched() || p.overlay.Watched() }

func (p pages) tell(from string, message notify.Message, onDesktop bool) bool {
	return p.workbench.Tell(page.Notice{From: from, Title: message.Title, Message: message.Body, OnDesktop: onDesktop})
}

func serveWorkbench(b basics, c core, ports *ports, p pages, services *proc.Registry) {
	server, layout := p.workbench, p.layout
	b.onStop(server.Close)
	for _, pattern := range []string{"GET /{$}", "GET /assets/", "/page/"} {
		ports.web.HandlePublic(pattern, server)
	}
	server.Watch("sessions", c.sessions.Changed)
	server.Watch("workspaces", layout.Changed)
	server.Watch("audit", c.audit.Changed)
	server.Watch("history", c.history.Changed)
	server.Watch("services", services.Changed)
	server.Watch("agents", c.agents.Changed)
	server.Watch("clients", b.clients.Changed)
	server.Watch("browsers", server.Pairing.Changed)

	listen := func() (string, error) {
		err := ports.open()
		return ports.web.Address(), err
	}
	pairing := &workbench.Page{Pairing: server.Pairing, Config: b.config, Layout: layout, Listen: listen}
	c.pipeline.Add(tool.Internal(), pairing.Tools()...)
	c.pipeline.Add(tool.Internal(), workbench.SessionProcesses(c.sessions), workbench.TokenUsesTool(ports.web.LastUses, c.sessions))
	c.pipeline.Add(tool.Internal(), workbench.StackFolders())
	c.pipeline.Add(tool.Internal(), workbench.WorkspaceTools(layout)...)
	c.pipeline.Add(tool.Internal(), workbench.SettingsTools(b.config)...)
	c.pipeline.Add(tool.Internal(), workbench.SetupTool())
}

func serveBoard(b basics, c core, p pages) {
	cards := &workbench.Cards{
		Life: b.ctx, Log: b.log, Queue: c.queue, Roster: c.agents, Service: c.router,
		Board: board.New(b.home.Path("workbench", "board.json"), c.queue),
	}
	b.onStop(cards.Wait)
	p.workbench.Watch("cards", cards.Board.Changed)
	c.pipeline.Add(tool.Internal(), cards.Tools()...)
}

func serveOverlay(b basics, c core, ports *ports, p pages) {
	b.onStop(p.overlay.Close)
	ports.web.Handle(overlay.Mount+"/page/", http.StripPrefix(overlay.Mount, p.overlay))
	supervisor := &overlay.Supervisor{
		Life: b.ctx, Log: b.log, Folder: b.home.Path("overlay"), Invite: p.overlay.Pairing.Invite, Dismiss: p.overlay.Pairing.Revoke,
		Settings: func(env spawn.Env) overlay.Settings {
			cfg, _ := b.config.Get() // a broken file leaves the last good settings
			avatar := b.home.Resolve(cfg.Companion.Avatar, env.Home())
			return overlay.Settings{Daemon: ports.web.Address(), TalkKey: cfg.Companion.TalkKey, Avatar: avatar}
		},
		GiveUp: func(env spawn.Env, err error) {
			_ = notify.Send(b.ctx, env, notify.Message{Title: "The companion has stopped", Body: err.Error()})
		},
	}
	b.onStop(supervisor.Stop)
	workbenchAddress := func(env spawn.Env) string {
		return "http://" + ports.web.Address() + "/#pair=" + p.workbench.Pairing.Invite(env)
	}
	c.pipeline.Add(tool.Internal(), overlaytools.Tools(supervisor, ports.open, workbenchAddress)...)
}
