//go:build unix

package voice

import (
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/sound"
)

func later(t *testing.T, agent *e2e.Agent, tool string, args e2e.Args) <-chan *e2e.Result {
	results := make(chan *e2e.Result, 1)
	go func() {
		result, err := agent.Try(t.Context(), tool, args)
		if err != nil {
			t.Error(err)
		}
		results <- result
	}()
	return results
}

func TestAnAgentHearsBothLanguagesAndItsReplyIsUnderstood(t *testing.T) {
	rig, room := newRig(t)
	rig.Config(sound.Config(t) + "[policy]\nmode = 'trusted'\n")
	sound.Show(rig)
	agent := rig.Agent("--tools", "companion", "--max-wait", "3m")
	for request, reply := range map[string]string{
		"Is the database still running?": "Yes, it has been running since this morning.",
		"总结一下今天改了什么。":                    "今天我们改了三个文件。",
	} {
		clip := sound.Speech(t, request)
		heard := later(t, agent, "stt_listen", e2e.Args{"timeout_ms": 120_000})
		e2e.Eventually(t, "the microphone is open", room.MicrophoneOpen)
		room.Play(clip)
		sound.WantWords(t, receive(t, heard).Str("text"), request)
		rig.MustCLI("say", reply)
		sound.WantWords(t, sound.Words(t, room.Heard()), reply)
	}
}

func TestAnAgentNeedsConsentForTheMicrophone(t *testing.T) {
	rig, room := newRig(t)
	hide := sound.Show(rig)
	agent := rig.Agent("--tools", "companion")
	for _, tool := range []string{"stt_listen", "voice_call_start"} {
		agent.Call(tool, nil).WantError("CONSENT_UNAVAILABLE", "microphone")
	}
	if room.MicrophoneOpen() {
		t.Fatal("the microphone is open")
	}

	rig.Config(sound.Config(t) + "[policy]\nmode = 'trusted'\n")
	agent.Call("stt_listen", e2e.Args{"timeout_ms": 1}).WantField("text", "")
	id := agent.Call("voice_call_start", nil).WantField("active", true).Str("session_id")
	agent.Call("voice_call_start", nil).WantField("session_id", id)
	agent.Call("stt_listen", nil).WantError("BUSY", "voice_call_stop")
	if agent.Call("voice_call_stop", nil).WantField("active", false); strings.Contains(rig.MustCLI("call", "voice_status"), id) {
		t.Fatal("the call goes on")
	}

	agent.Call("voice_call_start", nil).WantField("active", true)
	hide()
	e2e.Eventually(t, "the microphone closes with its display", func() bool { return !room.MicrophoneOpen() })
}

func TestTheMicrophoneClosesWhenTheDaemonIsKilled(t *testing.T) {
	rig, room := newRig(t)
	sound.Show(rig)
	rig.MustCLI("call", "voice_talk", "--json", `{"action":"press"}`)
	if !room.MicrophoneOpen() {
		t.Fatal("the microphone is not open")
	}
	rig.KillDaemon()
	e2e.Eventually(t, "the microphone is closed", func() bool { return !room.MicrophoneOpen() })
}
