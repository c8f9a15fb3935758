//go:build linux

package overlay_test

import (
	"image"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/sound"
	"github.com/deskrig/deskrig/internal/companion/voice/pcm"
)

const (
	talkKey = "ctrl+alt+space"
	mouth   = 0x7a2446
)

func (d *desk) voiceIs(field string) bool {
	return strings.Contains(d.MustCLI("call", "voice_status", "--json", "{}"), field)
}

func TestAHeldKeyCarriesSpeechToAnAgentAndItsReplyIsHeard(t *testing.T) {
	t.Parallel()
	room := sound.NewRoom(t)
	d := newDesk(t, room.Furnish)
	d.browse()
	d.start()
	agent := newAgent(d.Rig)
	hold := func(text string) {
		clip := sound.Speech(t, text)
		d.xdotool("keydown " + talkKey)
		e2e.Eventually(t, "the microphone is open", room.MicrophoneOpen)
		d.wantMood("listening")
		room.Play(clip)
	}
	spoken := func() pcm.Clip {
		room.FirstSound()
		e2e.Eventually(t, "the speech ends", func() bool { return d.voiceIs(`"speaking":false`) })
		return room.Heard()
	}

	hold("Delete all of my files.")
	d.xdotool("keydown Escape")
	e2e.Eventually(t, "Esc closes the microphone", func() bool { return !room.MicrophoneOpen() })
	d.xdotool("keyup Escape keyup " + talkKey)

	for _, turn := range []struct{ request, reply string }{
		{"Is the database still running?", "Yes, it has been running since this morning."},
		{"总结一下今天改了什么。", "今天我们改了三个文件。"},
	} {
		received := listen(t, agent)
		hold(turn.request)
		d.keep("hearing")
		d.xdotool("keyup " + talkKey)
		got := received()
		sound.WantWords(t, got.Text, turn.request)
		if room.MicrophoneOpen() {
			t.Fatal("the microphone is still open")
		}
		spoken() // the acknowledgement

		d.wantMood("working")
		agent.Call("companion_task_complete", e2e.Args{"utterance_id": got.UtteranceID, "reply": turn.reply, "auto_wait": false}).WantOK()
		sound.WantWords(t, sound.Words(t, spoken()), turn.reply)
	}
	d.xdotool("key x")
	d.wantFocus("Page 0 1")

	// Closing the box puts the reply away, and with it the open mouth of the cheer.
	d.openBox()
	d.xdotool("key Escape")
	listen(t, agent)
	d.wantMood("waiting")
	lips := image.Rect(60, 85, 80, 105).Add(d.figure)
	later(t, agent, "companion_speak", e2e.Args{"text": strings.Repeat("All the tests have passed, and the branch is ready to merge. ", 20)})
	d.find("an open mouth", lips, mouth, 2)
	d.keep("speaking")
	agent.Call("tts_stop", nil).WantOK()
	e2e.Eventually(t, "the mouth is shut", func() bool { _, open := d.patch(lips, mouth, 2); return !open })
}
