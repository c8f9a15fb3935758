//go:build unix

package voice

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/sound"
)

// mirror serves the real wheels as a package index and, as a hub, these folders
// under these repositories' names.
func mirror(t *testing.T, repositories map[string]string) string {
	routes := http.NewServeMux()
	routes.Handle("/simple/", http.StripPrefix("/simple", http.FileServer(http.Dir(e2e.Tools("voice", "index")))))
	for repository, folder := range repositories {
		var listing []e2e.Args
		names, _ := filepath.Glob(filepath.Join(folder, "*"))
		for _, name := range names {
			file, err := os.Open(name)
			e2e.Must(t, err)
			sum := sha256.New()
			size, _ := io.Copy(sum, file)
			file.Close()
			listing = append(listing, e2e.Args{"path": path.Base(name), "size": size,
				"lfs": e2e.Args{"oid": fmt.Sprintf("%x", sum.Sum(nil))}})
		}
		routes.HandleFunc("/api/models"+repository+"/tree/main",
			func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(listing) })
		routes.Handle(repository+"/resolve/main/", http.StripPrefix(repository+"/resolve/main", http.FileServer(http.Dir(folder))))
	}
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return server.URL
}

func TestTheDefaultModelsWorkInAFolderOfAnyName(t *testing.T) {
	rig, room := newRig(t)
	folder := filepath.Join(rig.Root, "张, 三", strings.Repeat("long", 60))
	rig.Config(fmt.Sprintf("[policy]\nmode = 'trusted'\n[voice]\nthreads = 1\nfolder = '%s'\n", folder))
	// These are the nearest that there is to the default models.
	address := mirror(t, map[string]string{
		"/csukuangfj/kokoro-multi-lang-v1_1":                             filepath.Join(string(sound.Models(t)), "kokoro"),
		"/csukuangfj/sherpa-onnx-sense-voice-zh-en-ja-ko-yue-2024-07-17": e2e.Tools("voice", "sense-voice"),
	})
	rig.Env = rig.Env.With("HF_ENDPOINT", address).With("PIP_INDEX_URL", address+"/simple")
	wantIn(t, rig.MustCLI("voice", "setup", "--tts", "kokoro"), "runtime", "silero-vad", "espeak-ng-data", "sense-voice", "kokoro")

	// It comes as Windows PowerShell saves it.
	say := rig.Command("say", "-")
	say.Stdin = transform.NewReader(strings.NewReader("今天我们改了3个文件。"), unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder())
	if out := e2e.Run(t, say); out.Code != 0 || out.Stderr != "" {
		t.Fatalf("%+v", out)
	}
	sound.WantWords(t, sound.Words(t, room.Heard()), "今天我们改了三个文件。")

	sound.Show(rig)
	clip := sound.Speech(t, "Is anybody there?")
	heard := later(t, rig.Agent("--tools", "companion", "--max-wait", "3m"), "stt_listen",
		e2e.Args{"timeout_ms": 120_000, "language": "yue"})
	e2e.Eventually(t, "the microphone is open", room.MicrophoneOpen)
	room.Play(clip)
	receive(t, heard).WantField("text", "lang_yue with_itn")
}

func TestWithoutTheDefaultModelAnotherListens(t *testing.T) {
	rig, room := newRig(t)
	rig.Config(fmt.Sprintf("[voice]\nthreads = 1\nfolder = '%s'\n", filepath.Join(rig.Root, "voice")))
	// The smallest Whisper is the quickest to convert.
	address := mirror(t, map[string]string{"/openai/whisper-base": e2e.Need(t, e2e.Tools("voice", "whisper-tiny"))})
	rig.Env = rig.Env.With("HF_ENDPOINT", address).With("PIP_INDEX_URL", address+"/simple")
	wantIn(t, rig.MustCLI("voice", "setup", "--tts", "none"), "sense-voice could not be had", "whisper-base listens in its place")
	if advice := e2e.Run(t, rig.Command("doctor")).Stdout; strings.Contains(advice, "deskrig voice setup") {
		t.Errorf("the doctor says:\n%s", advice)
	}

	t.Log("the command that stands in for the talk key")
	sound.Show(rig)
	clip := sound.Speech(t, "Please run the tests again.")
	task := later(t, rig.Agent("--tools", "companion", "--max-wait", "3m"), "companion_socket_connect_and_wait",
		e2e.Args{"timeout_sec": 150})
	rig.MustCLI("companion", "--talk")
	e2e.Eventually(t, "the microphone is open", room.MicrophoneOpen)
	room.Play(clip)
	rig.MustCLI("companion", "--talk")
	wantIn(t, strings.ToLower(receive(t, task).Text), "run the test")
}
