package remote

import (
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
	path := filepath.Join(t.TempDir(), "trails.json")
	before, mine := &Trails{Path: path, Log: slog.Default()}, &tool.Claim{ID: "mine"}
	before.push(mine, "build")
	for i := range maxTrails {
		before.stored.Trails = append(before.stored.Trails, trail{Caller: strconv.Itoa(i)})
	}
	before.push(mine, "lab")
	after := &Trails{Path: path, Log: slog.Default()}
	for _, want := range []string{"lab", "build", here} {
		if got := after.last(mine); got != want || len(after.stored.Trails) != maxTrails {
			t.Fatalf("the last host is %s of %d trails, want %s", got, len(after.stored.Trails), want)
		}
		after.pop(mine, want)
	}
}

func TestTrailKeepsTheLatestChanges(t *testing.T) {
	trails, claim := &Trails{Path: filepath.Join(t.TempDir(), "trails.json"), Log: slog.Default()}, &tool.Claim{}
	for _, host := range append([]string{"old"}, slices.Repeat([]string{"new"}, maxTrail)...) {
		trails.push(claim, host)
	}
	if own, _ := trails.find(claim); len(own.Hosts) != maxTrail || own.Hosts[0] != "new" {
		t.Errorf("the trail has %d changes, from %s on", len(own.Hosts), own.Hosts[0])
	}
}

type sessionArgs struct {
	SessionID string `json:"session_id" is:"id"`
	Command   string `json:"command"`
}

func TestAddressTakesTheHostOutOfTheArguments(t *testing.T) {
	declared := tool.Define(tool.Spec[sessionArgs, tool.None]{})
	for text, want := range map[string]string{
		`{"\u0068ost":"build","command":"a"}`:      `build {"command":"a"}`,
		`{"session\u005fid":"build\u003awork"}`:    `build {"session_id":"work"}`,
		` {"host":"build", "host":"test"} `:        `test {}`,
		`{"host":null,"command":"a:b"}`:            ` {"command":"a:b"}`,
		`{"env":{"host":"build"}, "command": "a"}`: ` {"command":"a","env":{"host":"build"}}`,
	} {
		args, _ := tool.ParseArgs([]byte(text))
		to, err := address(&declared, args, nil)
		if got := to.Host + " " + string(args.JSON()); err != nil || got != want {
			t.Errorf("%s gave %s, %v", text, got, err)
		}
	}
}

func TestOnlyIDsGetTheirHostsName(t *testing.T) {
	out := &struct {
		Env      map[string]string `json:"env"`
		Sessions []sessionArgs     `json:"sessions"`
	}{map[string]string{"session_id": "abc"}, []sessionArgs{{SessionID: "a"}, {Command: `"session_id":"b"`}}}
	reply := tool.ReplyOf(out, nil)
	reply.UndoID = "u"
	qualifier{host: "box", idNames: []string{"session_id"}}.reply(&reply)
	const want = `{"ok":true,"env":{"session_id":"abc"},"sessions":[{"session_id":"box:a","command":""},` +
		`{"session_id":"","command":"\"session_id\":\"b\""}],"undo_id":"box:u","host":"box"}`
	if got := reply.Text(); got != want {
		t.Errorf("got %s", got)
	}
}

func TestTrailsOf256CallersAreKept(t *testing.T) {
	trails := &Trails{Path: filepath.Join(t.TempDir(), "trails.json"), Log: slog.Default()}
	caller := func(i int) *tool.Claim { return &tool.Claim{ID: strconv.Itoa(i)} }
	for i := range 257 {
		trails.push(caller(i), "build")
	}
	for i, want := range []int{0, 1} {
		if own, _ := trails.find(caller(i)); len(own.Hosts) != want {
			t.Errorf("caller %d has %d changes", i, len(own.Hosts))
		}
	}
}
