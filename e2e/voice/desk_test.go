//go:build unix

// Package voice tests speaking and listening with real models, through a real
// sound server.
package voice

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/sound"
	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/companion/voice"
)

// desk is the daemon's voice in a room, with the real deskrig-speech.
type desk struct {
	*voice.Service
	t    testing.TB
	room *sound.Room
	home config.Home

	// hide takes away the display that shows the microphone.
	hide             func()
	partials, finals chan voice.Utterance
}

// newDesk takes keys of [voice], and then any other sections.
func newDesk(t *testing.T, settings string) *desk {
	t.Parallel()
	return openDesk(t, settings)
}

func openDesk(t testing.TB, settings string) *desk {
	d := &desk{t: t, room: sound.NewRoom(t), home: config.Home(t.TempDir())}
	d.partials, d.finals = make(chan voice.Utterance, 100), make(chan voice.Utterance, 100)
	d.configure(sound.Config(t) + settings)
	d.Service = d.room.Service(d.home)
	d.hide = d.Shown()
	d.OnUtterance(func(u voice.Utterance) {
		if u.Final {
			d.finals <- u
		} else {
			d.partials <- u
		}
	})
	return d
}

func (d *desk) configure(text string) {
	_, err := config.Parse("config.toml", []byte(text))
	e2e.Must(d.t, err)
	e2e.Must(d.t, os.WriteFile(d.home.Path("config.toml"), []byte(text), 0o600))
}

func (d *desk) say(text string) { d.room.Play(sound.Speech(d.t, text)) }

func (d *desk) call() string {
	d.t.Helper()
	id, err := d.StartCall(nil)
	e2e.Must(d.t, err)
	return id
}

func (d *desk) speak(text string) *voice.Speech {
	d.t.Helper()
	speech, err := d.Speak(nil, text, false)
	e2e.Must(d.t, err)
	return speech
}

func (d *desk) wantOutcome(speech *voice.Speech, want voice.Outcome) {
	d.t.Helper()
	receive(d.t, speech.Done())
	if got, err := speech.Outcome(); got != want || err != nil {
		d.t.Fatalf("the speech ended as %s (%v), want %s", got, err, want)
	}
}

func (d *desk) wantTurn(want ...string) voice.Utterance {
	d.t.Helper()
	turn := receive(d.t, d.finals)
	sound.WantWords(d.t, turn.Text, want...)
	return turn
}

// wantNoTurnSoFar has the person speak, which must then be the first turn.
func (d *desk) wantNoTurnSoFar() {
	d.t.Helper()
	d.await("the last sound has been judged", func(s voice.State) bool { return !s.Hearing })
	if len(d.partials) > 0 {
		d.t.Fatalf("heard %q", (<-d.partials).Text)
	}
	d.say("Now this is a real question.")
	d.wantTurn("Now this is a real question.")
}

func (d *desk) await(what string, holds func(voice.State) bool) {
	d.t.Helper()
	for limit := time.After(e2e.Patience); ; {
		changed := d.Changed()
		if holds(d.State()) {
			return
		}
		select {
		case <-changed:
		case <-limit:
			d.t.Fatalf("gave up waiting until %s: %+v", what, d.State())
		}
	}
}

func (d *desk) wantProblem(words ...string) {
	d.t.Helper()
	for _, word := range words {
		d.await("the problem has "+word, func(s voice.State) bool { return strings.Contains(s.Problem, word) })
	}
}

func (d *desk) wantClosed() {
	d.t.Helper()
	d.await("the microphone is closed", func(s voice.State) bool { return s.Microphone == "" })
	e2e.Eventually(d.t, "the server has no recording", func() bool { return !d.room.MicrophoneOpen() })
}

func receive[T any](t testing.TB, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(e2e.Patience):
		t.Fatalf("no %T came", value)
	}
	return value
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Fatalf("got the error %v, want %q in it", err, word)
		}
	}
}
