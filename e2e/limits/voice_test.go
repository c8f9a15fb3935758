//go:build linux && limits

package limits

import (
	"context"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/internal/tools/voice"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/sound"
	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/link/client"
	"github.com/deskrig/deskrig/internal/tool"
)

// trySpeech uses the system's voice, since a child inherits the memory cap.
func trySpeech(t *testing.T, limit string) (l *trial, room *sound.Room, say func(text string) error) {
	rig, room := e2e.NewRig(t), sound.NewRoom(t)
	room.Furnish(rig)
	rig.Config("")
	l = tryOn(rig, "Voice", limit)
	daemon := client.New(client.Running(config.Home(rig.State)))
	t.Cleanup(daemon.Close)
	person := daemon.Open(tool.Claim{Via: tool.ViaCLI, Dir: rig.Dir, Env: rig.Env, Tools: []string{"all"}})
	return l, room, func(text string) error {
		_, err := voice.Say.Call(context.Background(), person, voice.SayInput{Text: text})
		return err
	}
}

// longestSpeech has as many sentences as fit.
func longestSpeech() string { return strings.Repeat("no! ", 1<<14) }

func wantSpeechRefused(t *testing.T, err error, code fault.Code) {
	t.Helper()
	if !fault.Is(err, code) {
		t.Fatalf("got %v, want %s", err, code)
	}
}

func TestSpokenText(t *testing.T) {
	l, room, say := trySpeech(t, "A text to speak: 64 KiB")
	l.at(func() {
		e2e.Must(t, say(longestSpeech()))
		room.FirstSound()
	})
	l.past("`TOO_LARGE`", func() { wantSpeechRefused(t, say(longestSpeech()+"!"), fault.TooLarge) })
}

func TestSpeechQueue(t *testing.T) {
	l, _, say := trySpeech(t, "Texts waiting to be spoken: 1,000")
	l.at(func() {
		for range 1000 {
			e2e.Must(t, say(longestSpeech()))
		}
	})
	l.past("`BUSY`", func() { wantSpeechRefused(t, say("One more."), fault.Busy) })
	l.Agent("--tools", "companion").Call("tts_stop", nil).WantField("stopped", true)
	e2e.Eventually(t, "the queue takes texts again", func() bool { return say("One more.") == nil })
}

func TestListeningTime(t *testing.T) {
	l := try(t, "Voice", "The timeout that `stt_listen` accepts: 300 s")
	agent := l.Agent("--tools", "companion")
	listen := func(ms int) *e2e.Result { return agent.Call("stt_listen", e2e.Args{"timeout_ms": ms}) }
	// Consent is sought only for valid arguments, and nobody is there to give it.
	l.at(func() { listen(300_000).WantError("CONSENT_UNAVAILABLE") })
	l.past("`INVALID_ARGUMENT`", func() { listen(300_001).WantError("INVALID_ARGUMENT", "timeout_ms") })
}
