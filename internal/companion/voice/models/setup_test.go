package models

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Fatalf("got the error %v, want %q in it", err, word)
		}
	}
}

// hub serves SenseVoice's repository as the real one is listed. tamper may
// answer a request for the weights in its place.
type hub struct {
	weights []byte
	tamper  func(http.ResponseWriter) bool

	mu     sync.Mutex
	ranges []string
}

const tokens = "a 1\n"

func (h *hub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch name := path.Base(r.URL.Path); {
	case !strings.Contains(r.URL.Path, "sense-voice"):
		http.Error(w, "no", http.StatusForbidden)
	case name == "main":
		fmt.Fprintf(w, `[{"path":"model.int8.onnx","size":%d,"oid":"0","lfs":{"oid":"%x"}},{"path":"tokens.txt","size":4,"oid":"%x"}]`,
			len(h.weights), sha256.Sum256(h.weights), sha1.Sum([]byte("blob 4\x00"+tokens)))
	case name == "tokens.txt":
		fmt.Fprint(w, tokens)
	default:
		if h.ranges = append(h.ranges, r.Header.Get("Range")); h.tamper == nil || !h.tamper(w) {
			http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(h.weights))
		}
	}
}

// newStore has the parts that come from wheels already.
func newStore(t *testing.T) (Store, *hub, Setup) {
	store, h := Store(t.TempDir()), &hub{weights: bytes.Repeat([]byte("0123456789"), 300_000)}
	for _, name := range []string{runtimePart, detectorPart, phonemesPart} {
		must(t, os.Mkdir(store.path(name), 0o700))
		must(t, writeManifest(store.path(name), ""))
	}
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return store, h, Setup{Recognizer: senseVoice, Voices: []string{None}, Env: spawn.Env{"HF_ENDPOINT=" + server.URL + "/"},
		Client: server.Client(), Progress: func(string) {}}
}

func wantWeights(t *testing.T, store Store, want []byte) {
	t.Helper()
	request, err := store.Recognizer("")
	must(t, err)
	if got, _ := os.ReadFile(request.Model.Weights); !bytes.Equal(got, want) {
		t.Fatalf("the weights have %d bytes that differ from the hub's", len(got))
	}
}

func TestADownloadResumesWhereItBrokeOff(t *testing.T) {
	store, h, setup := newStore(t)
	h.tamper = func(w http.ResponseWriter) bool {
		if len(h.ranges) > 1 {
			http.Error(w, "down", http.StatusBadGateway)
			return true
		}
		w.Header().Set("Content-Length", fmt.Sprint(len(h.weights)))
		_, _ = w.Write(h.weights[:1_234_567])
		return true
	}
	wantError(t, store.Install(t.Context(), setup), "sense-voice was not installed", "502", "again", "HF_ENDPOINT=https://hf-mirror.com")
	_, err := store.Recognizer("")
	wantError(t, err, "deskrig voice setup")

	var lines []string
	h.tamper, h.ranges, setup.Progress = nil, nil, func(line string) { lines = append(lines, line) }
	must(t, store.Install(t.Context(), setup))
	wantWeights(t, store, h.weights)
	if !slices.Equal(h.ranges, []string{"bytes=1234567-"}) ||
		!slices.Contains(lines, "Downloading sense-voice: model.int8.onnx, 2 of 3 MB") {
		t.Fatalf("asked for %q, and reported %q", h.ranges, lines)
	}
}

func TestAWrongChecksumInstallsNothing(t *testing.T) {
	store, h, setup := newStore(t)
	h.tamper = func(w http.ResponseWriter) bool {
		_, _ = w.Write(make([]byte, len(h.weights)))
		return true
	}
	wantError(t, store.Install(t.Context(), setup), "model.int8.onnx does not have the checksum")
	if slices.Contains(store.Installed(), senseVoice) {
		t.Fatal("it was installed")
	}
}

func TestDamageIsNamedAndRepaired(t *testing.T) {
	store, h, setup := newStore(t)
	must(t, store.Install(t.Context(), setup))
	weights := store.path(senseVoice, "model.int8.onnx")
	for how, damage := range map[string]func() error{
		"is missing": func() error { return os.Remove(weights) },
		"is corrupt": func() error { return os.WriteFile(weights, make([]byte, len(h.weights)), 0o600) },
	} {
		must(t, damage())
		wantError(t, store.Verify(), weights+" "+how, "deskrig voice setup")
		must(t, store.Install(t.Context(), setup))
		wantWeights(t, store, h.weights)
	}
	h.ranges = nil
	if must(t, store.Install(t.Context(), setup)); h.ranges != nil {
		t.Fatal("an intact model was fetched again")
	}
}

func TestOnePartsFailureDoesNotStopTheOthers(t *testing.T) {
	store, h, setup := newStore(t)
	setup.Voices = []string{kokoro}
	wantError(t, store.Install(t.Context(), setup), "kokoro was not installed", "403", "--from")
	wantWeights(t, store, h.weights)
}

func TestAnInterruptedSetUpIsFinishedByAPlainOne(t *testing.T) {
	store, _, setup := newStore(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	setup.Voices = []string{"de_DE-thorsten-low", kokoro}
	wantError(t, store.Install(ctx, setup), "canceled")
	setup.Voices = nil
	var note string
	setup.Note = func(line string) { note = line }
	wantError(t, store.Install(t.Context(), setup), "de_DE-thorsten-low was not")
	if !strings.Contains(note, "kokoro could not be had") {
		t.Errorf("the note is %q", note)
	}
}

func TestSomebodyElsesFolderIsNotReplaced(t *testing.T) {
	store, _, setup := newStore(t)
	must(t, os.Mkdir(store.path(senseVoice), 0o700))
	must(t, os.WriteFile(store.path(senseVoice, "notes.txt"), nil, 0o600))
	wantError(t, store.Install(t.Context(), setup), "Move it away")
	_, err := os.Stat(store.path(senseVoice, "notes.txt"))
	must(t, err)
}

func TestAFolderServesInPlaceOfTheNetwork(t *testing.T) {
	other, h, setup := newStore(t)
	must(t, other.Install(t.Context(), setup))
	offline := Setup{From: string(other), Progress: func(string) {}}
	store := Store(filepath.Join(t.TempDir(), "new"))
	must(t, store.Install(t.Context(), offline))
	wantWeights(t, store, h.weights)

	must(t, os.WriteFile(other.path(senseVoice, "tokens.txt"), []byte("b 1\n"), 0o600))
	wantError(t, Store(t.TempDir()).Install(t.Context(), offline), "tokens.txt is corrupt")
	must(t, os.Remove(other.path(senseVoice, manifestName)))
	must(t, Store(t.TempDir()).Install(t.Context(), offline))
	must(t, os.Remove(other.path(senseVoice, "tokens.txt")))
	wantError(t, Store(t.TempDir()).Install(t.Context(), offline), "has no tokens.txt")

	offline.From = t.TempDir()
	wantError(t, store.Install(t.Context(), offline), "holds no speech models")
}

func TestARuntimeForAnotherSystemIsNotTaken(t *testing.T) {
	store, _, setup := newStore(t)
	must(t, store.Install(t.Context(), setup))
	must(t, writeManifest(store.path(runtimePart), "sherpa_onnx_core-1.13.8-py3-none-plan9.whl"))
	_, err := store.Recognizer("")
	wantError(t, err, "another system", "deskrig voice setup")

	// The hub refuses, which shows that the runtime was asked for.
	setup.Env = setup.Env.With("PIP_INDEX_URL", strings.Replace(setup.Env.Get("HF_ENDPOINT"), "//", "//token:plum@", 1))
	wantError(t, store.Install(t.Context(), setup), "/sherpa-onnx-core/ answered 403")
	setup.From = string(store)
	err = Store(t.TempDir()).Install(t.Context(), setup)
	if wantError(t, err, "/sherpa-onnx-core/ answered 403", "PIP_INDEX_URL"); strings.Contains(err.Error(), "plum") {
		t.Fatalf("the password is in: %v", err)
	}
}

func TestAWheelInAFolderMustBeThePublishedOne(t *testing.T) {
	other, _, setup := newStore(t)
	detector, _ := lookUp(detectorPart)
	must(t, os.Rename(other.path(detectorPart, manifestName), other.path(detectorPart, detector.wheel.name)))
	setup.From = string(other)
	wantError(t, Store(t.TempDir()).Install(t.Context(), setup), detector.wheel.name+" does not have the checksum")
}

func FuzzLinkTo(f *testing.F) {
	base, _ := url.Parse("https://index.test/simple/a/")
	for page, want := range map[string]string{
		`<a href="https://files.test/b6/a-1.whl#sha256=0" data-requires-python="&gt;=3.9">a-1.whl</a>`: "https://files.test/b6/a-1.whl#sha256=0",
		`<a href="a-1.whl.metadata"></a><a href='../../packages/a-1.whl?x=1&amp;y=2'>`:                 "https://index.test/packages/a-1.whl?x=1&y=2",
		`<a href="ba-1.whl">`: "",
		`<A data-requires-python=">=3" data-yanked HREF = a%2D1.whl>`:       "https://index.test/simple/a/a%2D1.whl",
		`<base href="/files/"><a data-href="x/a-1.whl" href="o'b/a-1.whl">`: "https://index.test/files/o'b/a-1.whl",
	} {
		if got := linkTo("a-1.whl", []byte(page), base); got != want {
			f.Errorf("%s gave %q", page, got)
		}
		f.Add([]byte(page))
	}
	f.Fuzz(func(t *testing.T, page []byte) {
		got := linkTo("a-1.whl", page, base)
		if link, err := url.Parse(got); got != "" && err == nil && path.Base(link.Path) != "a-1.whl" {
			t.Fatalf("got %q", got)
		}
	})
}

func TestUnknownNamesAreRefusedBeforeAnyWork(t *testing.T) {
	store := Store(filepath.Join(t.TempDir(), "new"))
	wantError(t, store.Install(t.Context(), Setup{Recognizer: "wisper-base"}), `Did you mean "whisper-base"`)
	for _, voice := range []string{"../en_US-a-b", "en_US-../..-x", "runtime", "zh_CN-huayan-medium", ""} {
		wantError(t, store.Install(t.Context(), Setup{Voices: []string{voice}}), "There is no voice")
	}
	if _, err := os.Stat(string(store)); err == nil {
		t.Fatal("the folder was made")
	}
}

func TestARenameWaitsForAVirusScanner(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		openFor := func(length time.Duration) error {
			closed := time.Now().Add(length)
			return retryWhileOpen(t.Context(), func() error {
				if time.Now().Before(closed) {
					return &os.LinkError{Op: "rename", Err: fs.ErrPermission}
				}
				return nil
			})
		}
		must(t, openFor(50*time.Second))
		wantError(t, openFor(time.Hour), "permission")
	})
}
