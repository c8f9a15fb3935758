package remote

import (
	"encoding/json"
	"log/slog"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/tool"
)

func TestProgramIsSpelledForTheRemoteShell(t *testing.T) {
	for program, want := range map[string]string{
		"/opt/my tools/deskrig":        "'/opt/my tools/deskrig'",
		"~/my tools/deskrig":           "~/'my tools/deskrig'",
		`C:\Tools\deskrig.exe`:         `C:\Tools\deskrig.exe`,
		`C:\Program Files\deskrig.exe`: `"C:\Program Files\deskrig.exe"`,
	} {
		if words, err := Command(config.Host{SSH: []string{"a"}}, false, program, "b"); err != nil || words[len(words)-1] != want+" b" {
			t.Errorf("%s: %q, %v", program, words, err)
		}
	}
}

func TestLastHostOutlastsACrashAndOtherCallers(t *testing.T) {
	path, changed := filepath.Join(t.TempDir(), "trails.json"), &tool.Reply{UndoID: "a"}
	before, mine := &Trails{Path: path, Log: slog.Default()}, &tool.Claim{ID: "mine"}
	before.note(mine, "build", "file_write", changed)
	for i := range maxTrails {
		before.stored.Trails = append(before.stored.Trails, trail{Caller: strconv.Itoa(i)})
	}
	before.note(mine, "lab", "file_write", changed)
	after := &Trails{Path: path, Log: slog.Default()}
	for _, want := range []string{"lab", "build", here} {
		if got := after.last(mine); got != want || len(after.stored.Trails) != maxTrails {
			t.Fatalf("the last host is %s of %d trails, want %s", got, len(after.stored.Trails), want)
		}
		after.note(mine, want, undoTool, &tool.Reply{})
	}
}

func TestTrailKeepsTheLatestChanges(t *testing.T) {
	trails, claim := &Trails{Path: filepath.Join(t.TempDir(), "trails.json"), Log: slog.Default()}, &tool.Claim{}
	for _, host := range append([]string{"old"}, slices.Repeat([]string{"new"}, maxTrail)...) {
		trails.note(claim, host, "file_write", &tool.Reply{UndoID: "a"})
	}
	if own, _ := trails.find(claim); len(own.Hosts) != maxTrail || own.Hosts[0] != "new" {
		t.Errorf("the trail has %d changes, from %s on", len(own.Hosts), own.Hosts[0])
	}
}

// The quick look must never keep here a call that the full parse sends away.
func TestAddressReadsArgumentsAsTheToolDoes(t *testing.T) {
	for args, want := range map[string]string{
		`{"\u0068ost":"build","command":"a"}`:      `build {"command":"a"}`,
		`{"session\u005fid":"build\u003awork"}`:    `build {"session_id":"work"}`,
		` {"host":"build", "host":"test"} `:        `test {}`,
		`{"host":null,"command":"a"}`:              ` {"command":"a"}`,
		`{"env":{"host":"build"}, "command": "a"}`: ` {"env":{"host":"build"}, "command": "a"}`,
	} {
		to, err := address(tool.Info{Schema: &tool.Schema{}}, []byte(args), nil)
		if got := to.host + " " + string(to.args); err != nil || got != want {
			t.Errorf("%s gave %s, %v", args, got, err)
		}
	}
}

func FuzzAddress(f *testing.F) {
	f.Add("a", "session_id", "build:work")
	f.Add(`_id"`, "undo_id", `a":b`)
	f.Fuzz(func(t *testing.T, text, field, id string) {
		var sent, arrived map[string]string
		args, _ := json.Marshal(map[string]string{"command": text, field: id})
		to, err := address(tool.Info{Schema: &tool.Schema{}}, args, nil)
		if err != nil || json.Unmarshal(args, &sent) != nil || json.Unmarshal(to.args, &arrived) != nil || arrived["command"] != sent["command"] {
			t.Fatalf("%s arrives as %s, %v", args, to.args, err)
		}
		if to.host != sent["host"] && to.host+":"+arrived[field] != sent[field] {
			t.Errorf("%s goes to %s", args, to.host)
		}
	})
}

func TestTrailsOf256CallersAreKept(t *testing.T) {
	trails := &Trails{Path: filepath.Join(t.TempDir(), "trails.json"), Log: slog.Default()}
	caller := func(i int) *tool.Claim { return &tool.Claim{ID: strconv.Itoa(i)} }
	for i := range 257 {
		trails.note(caller(i), "build", "file_write", &tool.Reply{UndoID: "a"})
	}
	for i, want := range []int{0, 1} {
		if own, _ := trails.find(caller(i)); len(own.Hosts) != want {
			t.Errorf("caller %d has %d changes", i, len(own.Hosts))
		}
	}
}
