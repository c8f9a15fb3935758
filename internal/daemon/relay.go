package daemon

import (
	"sync"

	"github.com/deskrig/deskrig/internal/agents/dispatch"
	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/companion/edge"
	"github.com/deskrig/deskrig/internal/companion/llama"
	"github.com/deskrig/deskrig/internal/serve/bridge"
	"github.com/deskrig/deskrig/internal/terminal"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/companion"
)

type relayParts struct {
	queue  *tasks.Queue
	bridge *bridge.Server
}

func (d *Daemon) wireRelay() error {
	path := d.home.Path("tasks.jsonl")
	if d.standalone { // the stored queue is the daemon's
		path = ""
	}
	queue := tasks.Open(d.ctx, path)
	mouth := companion.NewMouth(d.voice.Service)
	dispatcher := &dispatch.Dispatcher{
		Queue: queue, Sessions: d.terminal.sessions, Config: d.config, Env: d.env,
		Idle: func() []*terminal.Session { return d.workbench.tracker.Idle() },
	}
	server := &llama.Server{Sessions: d.terminal.sessions, Config: d.config, Env: d.env}
	model := &edge.Model{Life: d.ctx, Log: d.log, Enabled: server.Enabled, Chat: server.Chat, Worded: func(phrase string) {
		if d.voice.Busy() {
			d.voice.Prepare(nil, phrase)
		}
	}}
	tools := &companion.Toolset{
		Life: d.ctx, Queue: queue, Mouth: mouth, Model: model, Config: d.config, Service: d.service,
		Available: dispatcher.Available, Shown: func() bool { return d.overlay.shown() || d.workbench.page.Watched() }, Finished: d.desktop.Release,
	}
	d.relay = relayParts{queue: queue, bridge: &bridge.Server{
		Service: d.service, Queue: queue, Mouth: mouth, Allow: d.ports.web.Allow,
		Authenticate: func(secret string) *tool.Claim { return d.ports.tokens.Authenticate(secret, tool.ViaBridge) },
	}}
	d.relay.bridge.Mount(d.ports.web)
	d.pipeline.Add("companion", tools.Tools()...)
	d.pipeline.Add(tool.Bridge, tools.Bridge()...)
	d.pipeline.Add(tool.Bridge, companion.Senses(d.service, d.desktop.Desks, d.voice.Service, mouth)...)
	d.pipeline.TaskOf, d.pipeline.Annotate = tools.TaskOf, tools.Annotate
	d.desktop.OnEscape(tools.CancelHeld)
	d.voice.OnUtterance(tools.Hear(d.voice.Service, d.env, d.log))
	d.busyWhile(queue.Busy)

	var work sync.WaitGroup
	d.onStart(func() {
		work.Go(func() { dispatcher.Run(d.ctx) })
		work.Go(tools.SpeakReplies)
	})
	d.onStop(func() {
		d.relay.bridge.Close()
		work.Wait()
		tools.Wait()
		model.Wait()
		queue.Close()
	})
	return nil
}
