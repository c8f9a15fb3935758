package companion

import (
	"cmp"
	"log/slog"
	"sync"

	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/companion/edge"
	"github.com/deskrig/deskrig/internal/companion/voice"
	"github.com/deskrig/deskrig/internal/tool"
)

// NewSpeechRouter returns the relay's way to speak, over this machine's voice. A
// machine without sound fails no task: the voice's state names the problem.
func NewSpeechRouter(speaker *voice.Service) *tasks.SpeechRouter {
	return &tasks.SpeechRouter{Hush: speaker.StopSpeaking, Play: func(s tasks.Speech) <-chan bool {
		played := make(chan bool, 1)
		speech, err := speaker.Speak(nil, s.Text, s.Interrupt)
		if err != nil {
			played <- false
			return played
		}
		go func() {
			<-speech.Done()
			outcome, _ := speech.Outcome()
			played <- outcome == voice.Played
		}()
		return played
	}}
}

// Hear returns the sink that makes a task of each thing that the person says
// into this machine's microphone.
func (t *Toolset) Hear(service tool.Service, speaker *voice.Service, env func() spawn.Env, log *slog.Logger) func(voice.Utterance) {
	// It is the person at the machine, as on the page.
	person := func() tool.Conn {
		dir := cmp.Or(speaker.Folder(), env().Home())
		return service.Open(tool.Claim{
			ID: "microphone", Via: tool.ViaPage, Client: "microphone", Dir: dir, Env: env(), Tools: []string{"all"},
		})
	}
	prepare := sync.OnceFunc(func() {
		ack := edge.Stock(edge.Task)
		speaker.Prepare(nil, ack.English, ack.Chinese)
	})
	return func(heard voice.Utterance) {
		if !heard.Final {
			prepare()
			return
		}
		if _, err := Send.Call(t.Life, person(), SendInput{Text: heard.Text, Voice: true, SessionID: heard.CallID}); err != nil {
			log.Warn("an utterance was not queued", "error", err)
			t.Speech.Say(tasks.Speech{Text: edge.Sorry().For(heard.Text), Final: true})
		}
	}
}

// CancelHeld cancels an agent's tasks, as the person's Esc does.
func (t *Toolset) CancelHeld(agentID string) {
	for _, task := range t.Queue.Held(agentID) {
		_, _ = t.Queue.Cancel(task.ID) // the desktop has stopped the agent in any case
	}
}
