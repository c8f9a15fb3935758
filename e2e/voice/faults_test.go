//go:build unix

package voice

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/sound"
	"github.com/deskrig/deskrig/e2e/xrig"
	"github.com/deskrig/deskrig/internal/companion/voice"
)

func TestASilentOrUnpluggedMicrophoneIsNamed(t *testing.T) {
	d := newDesk(t, "microphone = 'test-HEADSET'")
	_, err := d.StartCall(nil)
	wantError(t, err, `"test-HEADSET" is not connected`, "Monitor of Test-mic")

	unplug := d.room.PlugIn("headset")
	d.call()
	d.wantProblem("Test-headset", "no signal")
	unplug()
	d.wantProblem("unplugged", "Test-headset")
	d.wantClosed()

	d.configure(sound.Config(t))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result := make(chan error)
	go func() {
		_, err := d.Listen(ctx, nil, "")
		result <- err
	}()
	d.wantProblem("no signal", "Test-mic")
	cancel()
	wantError(t, receive(t, result), "Test-mic", "no signal")
}

func TestAHeadsetsNameMeansItsMicrophoneAndNotItsSpeakersMonitor(t *testing.T) {
	d := newDesk(t, "")
	d.room.PlugIn("headset")
	d.room.Control("load-module", "module-remap-source", "master=mic.monitor", "source_name=boom", "source_properties=device.description=Test-headset-Mono")
	devices, err := d.Devices(t.Context(), nil)
	e2e.Must(t, err)
	if chosen, err := devices.Choose("headset", true); chosen.ID != "boom" {
		t.Fatalf("chose %+v (%v) from %+v", chosen, err, devices)
	}
}

func TestTheChosenSpeakerIsUsedOrNamed(t *testing.T) {
	d := newDesk(t, "speaker = 'headset'\n[tts]\nengine = 'system'")
	unplug := d.room.PlugIn("headset")
	d.wantOutcome(d.speak("Only in your ear."), voice.Played)
	speech := d.speak(story)
	e2e.Eventually(t, "it speaks", func() bool { return d.Level().Speaker > 0 })
	unplug()
	_, err := speech.Outcome()
	wantError(t, err, "speaker", "headset")
	if heard := d.room.Heard(); len(heard.Samples) > 0 {
		t.Fatalf("%s of sound came from the default speaker", heard.Duration())
	}
}

func TestACallOutlivesACrashOfTheSpeechProcess(t *testing.T) {
	d := newDesk(t, "")
	id := d.call()
	d.say("This is the first question.")
	d.wantTurn("This is the first question.")
	children := d.children()
	if len(children) < 2 {
		t.Fatalf("the children are %v, want the devices and the models apart", children)
	}
	for _, pid := range children {
		process, err := os.FindProcess(pid)
		e2e.Must(t, err)
		e2e.Must(t, process.Kill())
		e2e.WantGone(t, pid)
	}
	e2e.Eventually(t, "the microphone is open again", func() bool { return len(d.children()) > 0 && d.room.MicrophoneOpen() })
	d.say("And here is another one.")
	if turn := d.wantTurn("And here is another one."); turn.CallID != id {
		t.Fatalf("the call changed from %s to %s", id, turn.CallID)
	}
	children = d.children()
	d.Close()
	for _, pid := range children {
		e2e.WantGone(t, pid)
	}
}

// children returns this desk's speech processes: those of this test process
// that know its room.
func (d *desk) children() (pids []int) {
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for _, child := range strings.Fields(string(children)) {
			name, _ := os.ReadFile("/proc/" + child + "/comm")
			env, _ := os.ReadFile("/proc/" + child + "/environ")
			if string(name) == "deskrig-speech\n" && strings.Contains(string(env), d.room.Env.Get("PULSE_SERVER")) {
				pid, _ := strconv.Atoi(child)
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

func TestTheMicrophoneIsOpenOnlyWhileThatIsShown(t *testing.T) {
	d := newDesk(t, "")
	d.call()
	d.hide()
	d.wantClosed()
	_, err := d.StartCall(nil)
	wantError(t, err, "nothing on this desktop can show", "deskrig companion")

	desktop := xrig.Bare(t)
	desktop.StartBus()
	desktop.Run("dunst")
	e2e.Eventually(t, "notifications work", func() bool {
		return strings.Contains(desktop.Output("dbus-send", "--session", "--print-reply", "--dest=org.freedesktop.DBus", "/", "org.freedesktop.DBus.ListNames"), "Notifications")
	})
	displayed := func(count string) func() bool {
		return func() bool { return strings.TrimSpace(desktop.Output("dunstctl", "count", "displayed")) == count }
	}
	_, err = d.StartCall(desktop.Env().Without("XDG_RUNTIME_DIR"))
	e2e.Must(t, err)
	e2e.Eventually(t, "the notification is up", displayed("1"))
	hide := d.Shown()
	e2e.Eventually(t, "a display has taken over", displayed("0"))
	hide()
	e2e.Eventually(t, "the notification is back", displayed("1"))
	if !d.room.MicrophoneOpen() {
		t.Fatal("the call has ended")
	}
	desktop.Output("dunstctl", "close")
	d.wantClosed()
}
