package daemon

import (
	"github.com/deskrig/deskrig/internal/agents/connect"
	"github.com/deskrig/deskrig/internal/agents/track"
	"github.com/deskrig/deskrig/internal/agents/workspace"
	"github.com/deskrig/deskrig/internal/pipeline"
	"github.com/deskrig/deskrig/internal/serve/page"
	"github.com/deskrig/deskrig/internal/tool"
	tools "github.com/deskrig/deskrig/internal/tools/workbench"
)

type workbenchParts struct {
	page    *page.Server
	tracker *track.Tracker
}

func (d *Daemon) wireWorkbench() error {
	sessions := d.terminal.sessions
	store := workspace.NewStore(d.home.Path("workbench", "layout.json"))
	pairing := page.NewPairing(d.home.Path("workbench", "browsers.json"))
	page := page.New(page.Options{Tools: d.service, Pairing: pairing, Attend: d.guard.consent.Attend})
	tracker := track.New(d.ctx, sessions, page.Watched)
	d.workbench = workbenchParts{page: page, tracker: tracker}
	d.onStop(tracker.Wait)
	d.onStop(page.Close)

	for _, pattern := range []string{"GET /{$}", "GET /assets/", "/page/"} {
		d.ports.web.Handle(pattern, page)
	}
	page.Watch("sessions", sessions.Changed)
	page.Watch("workspaces", store.Changed)
	page.Watch("consent", d.guard.consent.Changed)
	page.Watch("audit", d.guard.audit.Changed)
	page.Watch("services", d.process.services.Changed)
	page.Watch("tasks", d.relay.queue.Changed)
	page.Watch("clients", d.clients.Changed)

	listen := func() (string, error) {
		err := d.OpenPorts()
		return d.ports.web.Address(), err
	}
	survey := func(c *tool.Caller) []connect.Status { return connect.Survey(connect.Here(c.Environ(), "")) }
	d.pipeline.Add(tool.Internal, tools.PageTools(pairing, listen, store)...)
	d.pipeline.Add(tool.Internal, tools.WorkspaceTools(store, pipeline.ProjectOf)...)
	d.pipeline.Add(tool.Internal, tools.SettingsTools(d.config)...)
	d.pipeline.Add(tool.Internal, tools.AgentList(connect.Program), tools.AgentReport(sessions, tracker, store), tools.SetupTool(survey))
	return nil
}
