//go:build unix

package upgrade

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/deskrig/deskrig/e2e"
)

func TestADaemonThatCannotHandOverKeepsServing(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	released := installRelease(t, rig)
	e2e.Run(t, rig.Program(released, "call", "session_create", "--name", "kept", "--command", "x=1"))
	old := rig.Status().PID
	rig.Write("deskrig.toml", "[services.web]\ncommand = 'echo hello; sleep 600'\nready_log = 'hello'\n")
	written := rig.MustCLI("call", "file_write", "--path", "a.txt", "--content", "one")
	rig.MustCLI("call", "file_write", "--path", "b.txt", "--content", "two")

	const older = "older than this program"
	for _, each := range [][2]string{
		{"daemon status", older}, {"doctor", older}, {"ls", "kept"}, {"tools", "session_create"}, {"run -- echo hi", "hi\n"},
		{"undo --list", "a.txt"}, {"undo", "b.txt"}, {"undo " + regexp.MustCompile(`undo_\w+_\w+`).FindString(written), "a.txt"},
		{"audit", "file_write"}, {"stats", "file_write"}, {"policy check ls", "allow"},
		{"up --dry-run", "planned"}, {"up", "ready"}, {"logs", "hello"}, {"down", "stopped"},
		{"open --print", "#pair="}, {"token add mine", "dkr_"}, {"token revoke mine", ""},
		{"ask --no-wait hello", "task_"}, {"tasks", "hello"}, {"host list", "NAME"},
	} {
		if got := rig.MustCLI(strings.Fields(each[0])...); !strings.Contains(got, each[1]) {
			t.Errorf("%s printed %q", each[0], got)
		}
	}
	if listed := rig.MustCLI("ls"); strings.Contains(listed, "opencode") {
		t.Errorf("it lists an agent that does not run:\n%s", listed)
	}
	for _, command := range []string{"daemon restart", "diff", "worktree list"} {
		if out := rig.CLI(strings.Fields(command)...); out.Code != 1 || !strings.Contains(out.Stderr, "deskrig daemon stop") {
			t.Errorf("%s: %+v", command, out)
		}
	}
	rig.Agent().Call("session_execute", e2e.Args{"session_id": "kept", "command": "echo $x"}).WantBody("1\n")
	if now := rig.Status().PID; now != old {
		t.Fatalf("the daemons were %d and %d", old, now)
	}

	// Once the new one holds a session, the old program cannot take it away, however new its file.
	rig.MustCLI("daemon", "stop")
	rig.MustCLI("call", "session_create", "--name", "new")
	e2e.Must(t, os.Chtimes(released, time.Time{}, time.Now().Add(time.Hour)))
	if out := e2e.Run(t, rig.Program(released, "ls")); !strings.Contains(out.Stdout, "idle") {
		t.Errorf("the old program lists %+v", out)
	}
}
