//go:build unix

package voice

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/sound"
	"github.com/deskrig/deskrig/internal/companion/voice/pcm"
)

func newRig(t *testing.T) (*e2e.Rig, *sound.Room) {
	t.Parallel()
	rig, room := e2e.NewRig(t), sound.NewRoom(t)
	room.Furnish(rig)
	return rig, room
}

func wantIn(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Fatalf("want %q in:\n%s", word, text)
		}
	}
}

func TestTheMainProgramLinksNoSoundLibrary(t *testing.T) {
	list := exec.Command("go", "list", "-deps", "./cmd/deskrig")
	list.Dir, list.Env = e2e.Checkout(), append(os.Environ(), "GOOS=linux", "CGO_ENABLED=0")
	packages := e2e.Run(t, list).Stdout
	wantIn(t, packages, "internal/companion/voice\n")
	for _, library := range []string{"purego", "pulse", "internal/companion/speech"} {
		if strings.Contains(packages, library) {
			t.Errorf("deskrig imports %s", library)
		}
	}
}

// energy measures a sound in a way that gaps and a change of rate leave alone.
func energy(clip pcm.Clip) (sum float64) {
	for _, sample := range clip.Samples {
		sum += float64(sample) * float64(sample)
	}
	return sum / float64(clip.Rate)
}

func TestBeforeSetUpTheSystemSpeaks(t *testing.T) {
	rig, room := newRig(t)
	rig.Config("")
	const text = "--help is only text. The weather is good today."
	if out := rig.CLI("say", "--", text); out.Code != 0 || out.Stderr != "" {
		t.Fatalf("%+v", out)
	}
	// The test's recognizer makes little of this voice, so the sound is held against the voice's own.
	rendered, err := exec.Command("espeak-ng", "--stdout", "-v", "en-us", "--", text).Output()
	e2e.Must(t, err)
	whole, err := pcm.FromWAV(rendered)
	e2e.Must(t, err)
	if share := energy(room.Heard()) / energy(whole); math.Abs(share-1) > 0.05 {
		t.Errorf("the sound had %.1f%% of the whole text's energy", 100*share)
	}
	wantIn(t, rig.MustCLI("voice", "devices"), "microphone  Monitor of Test-mic", "speaker     Test-speaker")
	wantIn(t, rig.CLI("call", "voice_talk", "--json", `{"action":"press"}`).Stdout, "UNAVAILABLE", "deskrig voice setup")
}

func TestWithoutTheSpeechProgramTheSystemStillSpeaks(t *testing.T) {
	rig, room := newRig(t)
	alone := filepath.Join(rig.Root, "deskrig")
	rig.Write(alone, "#!")
	e2e.Must(t, exec.Command("cp", e2e.Binary(t), alone).Run())
	out := e2e.Run(t, rig.Program(alone, "say", "你好"))
	if out.Code != 0 || len(room.Heard().Samples) == 0 {
		t.Fatalf("nothing was said: %+v", out)
	}
	wantIn(t, out.Stderr, "deskrig-speech is not installed")
}

func TestWithoutASoundServerSayNamesTheRemedy(t *testing.T) {
	rig, _ := newRig(t)
	rig.Env = rig.Env.With("PULSE_SERVER", "unix:"+rig.Path("nobody"))
	out := rig.CLI("say", "hello")
	if wantIn(t, out.Stderr, "No sound server answers", "PulseAudio"); out.Code != 1 {
		t.Fatalf("%+v", out)
	}
}

func TestInterruptingSayStopsTheSpeech(t *testing.T) {
	rig, room := newRig(t)
	say := rig.Command("say", "-")
	say.Stdin = strings.NewReader(strings.Repeat(story+" ", 100))
	e2e.Must(t, say.Start())
	room.FirstSound()
	e2e.Must(t, say.Process.Signal(os.Interrupt))
	_ = say.Wait()
	e2e.Eventually(t, "it is silent", func() bool { return strings.Contains(rig.MustCLI("call", "voice_status"), `"speaking":false`) })

	rig.MustCLI("say", "--no-wait", strings.Repeat(story+" ", 100))
	agent := rig.Agent("--tools", "companion")
	agent.Call("tts_stop", nil).WantField("stopped", true)
	agent.Call("tts_stop", nil).WantField("stopped", false)
}

func TestACorruptModelIsNamedAndRepairedWhileAllElseGoesOn(t *testing.T) {
	rig, room := newRig(t)
	rig.Config("[voice]\nthreads = 1\n")
	setup := []string{"voice", "setup", "--from", string(sound.Models(t)), "--stt", "none", "--tts", "en_US-ljspeech-medium"}
	wantIn(t, rig.MustCLI(setup...), "en_US-ljspeech-medium")

	// The size stays, so the damage shows only when the runtime aborts on it.
	model := filepath.Join(rig.State, "voice", "en_US-ljspeech-medium", "model.onnx")
	file, err := os.OpenFile(model, os.O_WRONLY, 0)
	e2e.Must(t, err)
	_, err = file.WriteString(strings.Repeat("\xff", 4096))
	e2e.Must(t, err)
	e2e.Must(t, file.Close())
	pid := rig.Status().PID

	out := rig.CLI("say", "Hello.")
	wantIn(t, out.Stderr, "stood in", model, "deskrig voice setup")
	t.Log(out.Stderr)
	if len(room.Heard().Samples) == 0 || rig.Status().PID != pid {
		t.Fatal("nothing was said, or the daemon was replaced")
	}
	wantIn(t, rig.MustCLI("call", "doctor_voice"), `"fail"`, "model.onnx is corrupt")

	rig.MustCLI(setup...)
	if out := rig.CLI("say", "The voice is working again now."); out.Stderr != "" {
		t.Fatal(out.Stderr)
	}
	sound.WantWords(t, sound.Words(t, room.Heard()), "The voice is working again now.")
}
