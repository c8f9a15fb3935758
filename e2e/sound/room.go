// Package sound is a room for tests of the voice: a private PulseAudio server
// whose null sinks stand for a microphone and a speaker, and a person who
// speaks and listens there with real models.
package sound

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/companion/voice/pcm"
)

// Room is a running sound server. It ends with the test.
type Room struct {
	// Env leads a program to the room.
	Env spawn.Env

	t testing.TB

	mu       sync.Mutex
	recorded []int16
	firstAt  time.Time
}

// NewRoom starts the server, and records the speaker from then on.
func NewRoom(t testing.TB) *Room {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skipf("the room needs PulseAudio")
	}
	e2e.Need(t, "pulseaudio")
	dir, err := os.MkdirTemp("", "room")
	e2e.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	socket := filepath.Join(dir, "socket")
	r := &Room{t: t, Env: spawn.Env{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "XDG_RUNTIME_DIR=" + dir, "PULSE_SERVER=unix:" + socket}}
	r.start(nil, "pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", "--disable-shm", "--realtime=no",
		"-L", nullSink("mic"), "-L", nullSink("speaker"), "-L", "module-native-protocol-unix auth-anonymous=1 socket="+socket)
	e2e.Eventually(t, "the sound server answers", func() bool { return r.command("pactl", "info").Run() == nil })
	r.Control("set-default-source", "mic.monitor")
	r.Control("set-default-sink", "speaker")
	r.start(recorder{r}, "parec", append(format(pcm.MicrophoneRate), "--device=speaker.monitor", "--latency-msec=10")...)
	e2e.Eventually(t, "the recorder is connected", func() bool { return r.Control("list", "short", "source-outputs") != "" })
	return r
}

func nullSink(name string) string {
	return fmt.Sprintf("module-null-sink sink_name=%s norewinds=1 channels=1 rate=48000 sink_properties=device.description=Test-%[1]s", name)
}

func format(rate int) []string {
	return []string{"--raw", "--format=s16le", "--channels=1", fmt.Sprint("--rate=", rate)}
}

func (r *Room) command(name string, args ...string) *exec.Cmd {
	return r.Env.Command(context.Background(), name, args...)
}

func (r *Room) start(output io.Writer, name string, args ...string) {
	cmd := r.command(name, args...)
	cmd.Stdout = output
	e2e.Must(r.t, cmd.Start())
	r.t.Cleanup(func() {
		_ = cmd.Cancel()
		_ = cmd.Wait()
	})
}

// Control runs pactl, and returns what it prints.
func (r *Room) Control(args ...string) string {
	r.t.Helper()
	out := e2e.Run(r.t, r.command("pactl", args...))
	if out.Code != 0 {
		r.t.Fatalf("pactl %q: %s", args, out.Stderr)
	}
	return strings.TrimSpace(out.Stdout)
}

// PlugIn adds a device that is both a speaker and a microphone.
func (r *Room) PlugIn(name string) (unplug func()) {
	module := r.Control(append([]string{"load-module"}, strings.Fields(nullSink(name))...)...)
	return func() { r.Control("unload-module", module) }
}

// Echo feeds the speaker back into the microphone, 120 ms late at -12 dB.
func (r *Room) Echo() {
	r.Control("load-module", "module-loopback", "source=speaker.monitor", "sink=mic", "latency_msec=120", "adjust_time=0")
	stream, _, _ := strings.Cut(r.Control("list", "short", "sink-inputs"), "\t")
	r.Control("set-sink-input-volume", stream, "0.25")
}

// MicrophoneOpen reports whether the server has a stream that Deskrig records.
func (r *Room) MicrophoneOpen() bool {
	return strings.Contains(r.Control("list", "source-outputs"), `"Deskrig"`)
}

// Play sounds a clip in front of the microphone, and returns at its end.
func (r *Room) Play(clip pcm.Clip) {
	r.t.Helper()
	cmd := r.command("pacat", append(format(clip.Rate), "--device=mic", "--latency-msec=2000")...)
	cmd.Stdin = bytes.NewReader(pcm.Bytes(clip.Samples))
	if out := e2e.Run(r.t, cmd); out.Code != 0 {
		r.t.Fatalf("pacat: %s", out.Stderr)
	}
}

// recorder keeps the speaker's sound. It shortens gaps of pure silence, since
// a busy machine leaves those within words.
type recorder struct{ *Room }

func (r recorder) Write(data []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	const gap = 8
	for _, sample := range pcm.Samples(data) {
		if tail := r.recorded[max(0, len(r.recorded)-gap):]; sample == 0 && !slices.ContainsFunc(tail, func(s int16) bool { return s != 0 }) {
			continue
		}
		if r.recorded = append(r.recorded, sample); len(r.recorded) == 1 {
			r.firstAt = time.Now()
		}
	}
	return len(data), nil
}

// FirstSound waits for the first sound since Heard, and returns its time.
func (r *Room) FirstSound() (at time.Time) {
	r.t.Helper()
	e2e.Eventually(r.t, "the speaker makes a sound", func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		at = r.firstAt
		return len(r.recorded) > 0
	})
	return at
}

// Heard waits for the speaker to fall silent, and returns what it has played
// since the last call.
func (r *Room) Heard() pcm.Clip {
	for length := -1; ; time.Sleep(300 * time.Millisecond) {
		r.mu.Lock()
		clip := pcm.Clip{Rate: pcm.MicrophoneRate, Samples: r.recorded}
		if len(clip.Samples) == length {
			r.recorded = nil
			r.mu.Unlock()
			return clip
		}
		length = len(clip.Samples)
		r.mu.Unlock()
	}
}
