//go:build unix

package voice

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/sound"
	"github.com/deskrig/deskrig/internal/companion/voice"
)

// whisperServer runs whisper.cpp's server, and returns the address of its API.
func (d *desk) whisperServer() string {
	program := e2e.Need(d.t, e2e.Tools("voice", "whisper.cpp", "bin", "whisper-server"))
	free, err := net.Listen("tcp", "127.0.0.1:0")
	e2e.Must(d.t, err)
	address := free.Addr().String()
	free.Close()
	_, port, _ := net.SplitHostPort(address)
	server := d.room.Env.Command(context.Background(), program, "--host", "127.0.0.1", "--port", port, "--model", e2e.Tools("voice", "ggml-tiny.bin"),
		"--inference-path", "/v1/audio/transcriptions", "--threads", "1", "--audio-ctx", "640", "--no-flash-attn", "--no-timestamps")
	e2e.Must(d.t, server.Start())
	d.t.Cleanup(func() {
		_ = server.Cancel()
		_ = server.Wait()
	})
	e2e.Eventually(d.t, "whisper.cpp listens", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return "http://" + address + "/v1"
}

func TestWhisperCppTranscribesAsAnEndpoint(t *testing.T) {
	d := newDesk(t, "")
	d.configure(sound.Config(t) + fmt.Sprintf("[stt]\nengine = 'openai'\nlanguage = 'en'\nurl = %q", d.whisperServer()))
	d.call()
	d.say("Please run the tests and tell me which ones fail.")
	// With the short context that keeps this test quick, it may repeat itself.
	wantIn(t, strings.ToLower(receive(t, d.finals).Text), "tell me which")
}

func TestAnEndpointSpeaksAndItsFailureHidesTheKey(t *testing.T) {
	d := newDesk(t, "")
	clip := sound.Speech(t, "This voice comes from the server.")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request map[string]any
		_ = json.NewDecoder(r.Body).Decode(&request)
		const want = "map[input:Hello. model:tts-1 response_format:wav speed:1 voice:nova]"
		if key := r.Header.Get("Authorization"); r.URL.Path != "/v1/audio/speech" || fmt.Sprint(request) != want || key != "Bearer plum-key" {
			http.Error(w, "Incorrect API key provided: "+key, http.StatusUnauthorized)
			return
		}
		_, _ = w.Write(clip.WAV())
	}))
	defer server.Close()
	endpoint := fmt.Sprintf("engine = 'openai'\napi_key = 'plum-key'\nurl = '%s/v1/'\n", server.URL)
	d.configure(sound.Config(t) + "[stt]\n" + endpoint + "[tts]\nvoice = 'nova'\n" + endpoint)
	d.wantOutcome(d.speak("Hello."), voice.Played)
	sound.WantWords(t, sound.Words(t, d.room.Heard()), "This voice comes from the server.")

	outcome, err := d.speak("Refused.").Outcome()
	wantError(t, err, "401", "[tts]")
	if outcome != voice.Played || len(d.room.Heard().Samples) == 0 || strings.Contains(err.Error(), "plum") {
		t.Fatalf("the system's voice should stand in, and the key stay hidden: %s, %v", outcome, err)
	}
	d.call()
	d.room.Play(clip)
	d.wantProblem("401", "[stt]")
}
