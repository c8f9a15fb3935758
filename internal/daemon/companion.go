package daemon

import (
	"github.com/deskrig/deskrig/internal/agents/dispatch"
	"github.com/deskrig/deskrig/internal/companion/edge"
	"github.com/deskrig/deskrig/internal/companion/llama"
	"github.com/deskrig/deskrig/internal/companion/voice"
	"github.com/deskrig/deskrig/internal/desktop"
	"github.com/deskrig/deskrig/internal/guard/policy"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/companion"
	desktoptools "github.com/deskrig/deskrig/internal/tools/desktop"
	voicetools "github.com/deskrig/deskrig/internal/tools/voice"
)

func newDesks(b basics, c core) *desktop.Desks {
	desks := desktop.New(b.home.Path("captures"), c.consent.Asking)
	b.onStop(desks.Close)
	b.busyWhile(desks.KeepsClipboard)
	desks.OnEscape(func(string) { c.consent.Revoke(policy.Input) })
	c.pipeline.Add(tool.Toolset{Name: "desktop"}, desktoptools.Tools(desks)...)
	c.pipeline.Add(tool.Internal(), desktoptools.Doctor(desks))
	return desks
}

func newVoice(b basics, c core) *voice.Service {
	service := voice.New(voice.Options{Home: b.home, Config: b.config, Log: b.log, Env: b.env, ExtraPauses: edge.ExtraPauses})
	b.onStop(service.Close)
	b.busyWhile(service.Busy)
	c.pipeline.Add(tool.Toolset{Name: companion.Name}, voicetools.Tools(service)...)
	c.pipeline.Add(tool.Internal(), voicetools.InternalTools(service)...)
	return service
}

// startRelay connects the person's tasks to agents. Shown reports whether an
// overlay or a page shows the companion.
func startRelay(b basics, c core, desks *desktop.Desks, speaker *voice.Service, dispatcher *dispatch.Dispatcher, shown func() bool) {
	speech := companion.NewSpeechRouter(speaker)
	model := newEdgeModel(b, c, speaker)
	tools := &companion.Toolset{
		Life: b.ctx, Queue: c.queue, Speech: speech, Model: model, Config: b.config,
		Available: dispatcher.Available, Shown: shown, Finished: desks.Release,
		Hearing: speaker.Hearing, Unsaid: speaker.Unsaid,
	}
	b.onStop(tools.Wait)
	c.pipeline.Add(tool.Toolset{Name: companion.Name}, tools.Tools()...)
	c.pipeline.Add(companion.Unlisted(), tools.Bridge()...)
	c.pipeline.Add(companion.Unlisted(), companion.Senses(desks, speaker, speech)...)
	desks.OnEscape(tools.CancelHeld)
	speaker.OnUtterance(tools.Hear(c.router, speaker, b.env, b.log))
	b.run(tools.SpeakReplies)
}

func newEdgeModel(b basics, c core, speaker *voice.Service) *edge.Model {
	server := &llama.Server{Sessions: c.sessions, Config: b.config, Env: b.env}
	model := &edge.Model{Life: b.ctx, Log: b.log, Enabled: server.Enabled, Chat: server.Chat, Worded: func(phrase string) {
		if speaker.Busy() {
			speaker.Prepare(nil, phrase)
		}
	}}
	b.onStop(model.Wait)
	return model
}
