//go:build unix

package voice

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/sound"
	"github.com/deskrig/deskrig/internal/companion/voice"
)

const story = "The build has finished without any errors. I changed the parser and added three new tests. " +
	"The slow query now uses an index. Nothing else in the project was touched."

func TestPushToTalkGivesPartialAndFinalText(t *testing.T) {
	d := newDesk(t, "")
	const request = "Please open the settings file and tell me what the second line says."
	clip := sound.Speech(t, request)
	e2e.Must(t, d.PressToTalk(nil))
	if !d.room.MicrophoneOpen() || d.State().Microphone != voice.ModeTalk {
		t.Fatalf("the microphone is not open: %+v", d.State())
	}
	// The key holds the turn open through a pause longer than silence_ms.
	d.room.Play(sound.Join(clip, sound.Noise(clip.Rate, 1500*time.Millisecond, -60)))
	if partial := receive(t, d.partials); partial.Text == "" || len(d.finals) > 0 {
		t.Fatalf("before the release: the partial %q and %d finals", partial.Text, len(d.finals))
	}
	d.ReleaseToTalk()
	d.wantTurn(request)
	d.wantClosed()

	e2e.Must(t, d.PressToTalk(nil))
	d.say("Delete everything.")
	d.CancelTalk()
	e2e.Must(t, d.PressToTalk(nil))
	d.say("Never mind, keep the files.")
	d.ReleaseToTalk()
	d.wantTurn("Never mind, keep the files.")
}

func TestWhatTheTalkKeyCutOffIsKnownToTheSink(t *testing.T) {
	d := newDesk(t, "")
	unsaid := make(chan []string, 1)
	d.OnUtterance(func(u voice.Utterance) {
		if u.Final {
			unsaid <- d.Unsaid()
		}
	})
	clip := sound.Speech(t, "Wait a moment.")
	speech := d.speak("First of all. " + story)
	d.speak("This one waits in the queue.")
	d.await("the story has begun", func(s voice.State) bool { return strings.Contains(s.Saying, "build") })
	e2e.Must(t, d.PressToTalk(nil))
	d.wantOutcome(speech, voice.Stopped)
	d.room.Play(clip)
	d.ReleaseToTalk()
	rest := receive(t, unsaid)
	if len(rest) != 2 || strings.Contains(rest[0], "First") || !strings.HasSuffix(rest[0], "touched.") {
		t.Errorf("unsaid: %q", rest)
	}
	e2e.Eventually(t, "the turn is over", func() bool { return !d.Hearing() })
	if rest := d.Unsaid(); len(rest) > 0 {
		t.Errorf("after the turn: %q", rest)
	}
}

func TestOurOwnEchoIsNoTurn(t *testing.T) {
	d := newDesk(t, "")
	d.room.Echo()
	d.call()
	d.wantOutcome(d.speak(story), voice.Played)
	d.room.Heard()
	d.wantNoTurnSoFar()
}

func TestTalkingOverUsStopsTheSpeech(t *testing.T) {
	d := newDesk(t, "")
	const objection = "Wait a moment, please show me the changes first."
	clip := sound.Speech(t, objection)
	d.room.Echo()
	id := d.call()
	speech, queued := d.speak(story+" "+story), d.speak("This one waits in the queue.")
	d.room.FirstSound()
	d.room.Play(sound.Join(sound.Noise(clip.Rate, time.Second, -60), clip))
	d.wantOutcome(speech, voice.Stopped)
	d.wantOutcome(queued, voice.Stopped)
	// The first words are spoken over ours, and the test model may mix the two.
	turn := receive(t, d.finals)
	if wrong, all := sound.Mistakes(turn.Text, objection); wrong >= all*2/3 || turn.CallID != id {
		t.Fatalf("got %+v, want %q in %s", turn, objection, id)
	}
}

func TestAPauseWithinTheSilenceLimitKeepsOneTurn(t *testing.T) {
	d := newDesk(t, "silence_ms = 3000")
	first, second := sound.Speech(t, "Please run all the tests"), sound.Speech(t, "and tell me which ones fail.")
	d.call()
	d.room.Play(sound.Join(first, sound.Noise(first.Rate, 2*time.Second, -55), second))
	d.wantTurn("Please run all the tests", "and tell me which ones fail.")
}

func TestAChimeAndRoomNoiseSendNothing(t *testing.T) {
	d := newDesk(t, "")
	d.call()
	d.room.Play(sound.Join(sound.Chime(16000), sound.Noise(16000, 5*time.Second, -35)))
	d.wantNoTurnSoFar()
}

func TestListenReturnsOneTurnToItsCaller(t *testing.T) {
	d := newDesk(t, "")
	clip := sound.Speech(t, "请帮我打开这个文件。")
	answer := make(chan string)
	go func() {
		text, err := d.Listen(t.Context(), nil, "zh-CN")
		if err != nil {
			t.Error(err)
		}
		answer <- text
	}()
	e2e.Eventually(t, "the microphone is open", d.room.MicrophoneOpen)
	_, err := d.StartCall(nil)
	wantError(t, err, "in use")
	d.room.Play(clip)
	sound.WantWords(t, receive(t, answer), "请帮我打开这个文件")
	d.wantClosed()
	if len(d.finals)+len(d.partials) > 0 {
		t.Fatal("the sink got the turn too")
	}

	_, err = d.Listen(t.Context(), nil, "xx")
	wantError(t, err, `no language "xx"`, "zh")

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if text, _ := d.Listen(cancelled, nil, ""); text != "" {
		t.Fatalf("a cancelled call heard %q", text)
	}
	d.wantClosed()
}

func TestSpeechIsQueuedInOrderAndSkipsCode(t *testing.T) {
	d := newDesk(t, "")
	first := d.speak("## The **first** answer\n```sh\necho banana banana banana\n```\nis in [the manual](https://example.com/banana).")
	second := d.speak("The second answer comes after it.")
	e2e.Eventually(t, "the lips move", func() bool { return d.Level().Speaker > 0.3 })
	d.wantOutcome(first, voice.Played)
	d.wantOutcome(second, voice.Played)
	sound.WantWords(t, sound.Words(t, d.room.Heard()), "The first answer is in the manual. The second answer comes after it.")

	long := d.speak(story)
	d.room.FirstSound()
	urgent, err := d.Speak(nil, "Done.", true)
	e2e.Must(t, err)
	d.wantOutcome(long, voice.Stopped)
	d.wantOutcome(urgent, voice.Played)
	d.room.Heard()

	d.SetMuted(true)
	d.wantOutcome(d.speak("Nobody hears this."), voice.Muted)
	if heard := d.room.Heard(); len(heard.Samples) > 0 || d.Busy() || d.Level().Speaker != 0 {
		t.Fatalf("muted: %s of sound, in the state %+v", heard.Duration(), d.State())
	}
}
