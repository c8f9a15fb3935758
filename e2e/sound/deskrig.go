package sound

import (
	"context"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/companion/voice"
	"github.com/deskrig/deskrig/internal/companion/voice/models"
	"github.com/deskrig/deskrig/internal/link/client"
	"github.com/deskrig/deskrig/internal/tool"
)

// Models returns the folder that .ci/setup/voice.sh fills.
func Models(t testing.TB) models.Store {
	t.Helper()
	e2e.Need(t, e2e.Tools("voice", "pins"))
	return models.Store(e2e.Tools("voice", "models"))
}

// Config returns a [voice] section that uses those models, open for more keys.
func Config(t testing.TB) string {
	return "[voice]\nthreads = 1\nfolder = '" + string(Models(t)) + "'\n"
}

// Furnish puts a rig's programs in the room, and builds deskrig-speech.
func (r *Room) Furnish(rig *e2e.Rig) {
	e2e.Build(r.t, "deskrig-speech")
	rig.Env = append(rig.Env, r.Env.Only("PULSE_SERVER")...)
	rig.Config(Config(r.t))
}

// Service returns the daemon's voice by itself, in the room.
func (r *Room) Service(home config.Home) *voice.Service {
	env := r.Env.With("PATH", filepath.Dir(e2e.Build(r.t, "deskrig-speech"))+string(filepath.ListSeparator)+os.Getenv("PATH"))
	service := voice.New(voice.Options{Home: home, Config: config.Open(home), Log: slog.New(slog.DiscardHandler), Env: func() spawn.Env { return env }})
	r.t.Cleanup(service.Close)
	return service
}

// Show stands in for the overlay of a rig, so that its microphone may open.
func Show(rig *e2e.Rig) (hide func()) {
	rig.T.Helper()
	rig.MustCLI("daemon", "start")
	ctx, hide := context.WithCancel(context.Background())
	claim := tool.Claim{Via: tool.ViaCLI, Dir: rig.Dir, Env: rig.Env, Tools: []string{"all"}}
	reply := client.New(client.Running(config.Home(rig.State))).Open(claim).Call(ctx, tool.Request{Tool: "voice_watch", Args: []byte(`{"shown":true}`), Stream: true})
	e2e.Must(rig.T, reply.Err())
	updates, toUs := io.Pipe()
	silence, _ := io.Pipe()
	go func() {
		_ = reply.Stream(ctx, struct {
			io.Reader
			io.Writer
		}{silence, toUs})
		silence.Close()
		toUs.Close()
	}()
	rig.T.Cleanup(hide)
	// The daemon counts a display from before its first update.
	_, err := updates.Read(make([]byte, 1))
	e2e.Must(rig.T, err)
	go func() { _, _ = io.Copy(io.Discard, updates) }()
	return hide
}
