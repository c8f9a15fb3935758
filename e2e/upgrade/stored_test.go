//go:build unix

package upgrade

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskrig/deskrig/e2e"
)

func TestWhatTheReleaseStoredOpens(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	released := installRelease(t, rig)
	old := func(args ...string) string {
		out := e2e.Run(t, rig.Program(released, args...))
		if out.Code != 0 {
			t.Fatalf("%q: %+v", args, out)
		}
		return out.Stdout
	}
	rig.Config("[policy]\nmode = \"trusted\"\ndeny_commands = [\"terraform\"]\n")
	rig.Write("edited.txt", "one\r\ntwo\r\n")
	rig.Write("folder/旧.txt", "kept")
	old("call", "file_edit", "--path", "edited.txt", "--edits", `[{"old":"two","new":"three"}]`)
	plan := regexp.MustCompile(`plan_\w{8,}`).FindString(old("call", "file_delete", "--path", "folder/旧.txt"))
	old("call", "file_delete", "--plan_id", plan)
	old("daemon", "stop") // which saves the statistics
	old("call", "session_create", "--name", "before", "--command", "echo said-$((6*7))")
	old("open", "--print") // which makes the project a workspace
	old("ask", "--no-wait", "water the plants")
	token := regexp.MustCompile(`dkr_\S+`).FindString(old("token", "add", "laptop"))
	audit := old("audit", "--json")
	rig.KillDaemon() // stopping it would end the session, and remove its output

	for _, each := range [][2]string{
		{"policy check --json terraform", "deny"},
		{"ls --all", "before"},
		{"call session_read_output --session_id before --offset 0", "said-42"},
		{"tasks", "water the plants"},
		{"token list", "laptop"},
		{"stats", "file_edit"},
		{"undo --list", "edited.txt"},
		{"undo", "旧.txt"},
		{"undo", "edited.txt"},
	} {
		if out := rig.CLI(strings.Fields(each[0])...); !strings.Contains(out.Stdout, each[1]) {
			t.Errorf("%s: %+v", each[0], out)
		}
	}
	if got := rig.Read("edited.txt") + rig.Read("folder/旧.txt"); got != "one\r\ntwo\r\nkept" {
		t.Errorf("undo restored %q", got)
	}
	elsewhere := rig.Command("open", "--print")
	elsewhere.Dir = filepath.Dir(rig.Write(rig.Root+"/second/a.txt", ""))
	e2e.Run(t, elsewhere)
	layout := rig.Read(rig.State + "/workbench/layout.json")
	if !strings.Contains(layout, rig.Dir) || !strings.Contains(layout, elsewhere.Dir) {
		t.Errorf("the workspaces are %s", layout)
	}
	now := rig.MustCLI("audit", "--json")
	times := regexp.MustCompile(`"time": ?"[^"]+"`).FindAllString(audit, -1)
	if len(times) < 3 {
		t.Fatalf("the release's audit log has %s", audit)
	}
	for _, time := range times {
		if !strings.Contains(now, time) {
			t.Errorf("the audit log has lost the entry with %s", time)
		}
	}
	transport := &sdk.StreamableClientTransport{Endpoint: "http://" + rig.Listen().HTTP + "/mcp", HTTPClient: e2e.Bearer(token)}
	rig.Connect(e2e.AgentOptions{Transport: transport}).Call("file_read", e2e.Args{"path": rig.Path("folder/旧.txt")}).WantBody("kept")
}
