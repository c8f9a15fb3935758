//go:build unix

package process_test

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/deskrig/deskrig/e2e"
)

func TestStoryCleanUpOldLogs(t *testing.T) {
	agent := newAgent(t)
	longAgo := time.Now().AddDate(0, 0, -40)
	for name, text := range map[string]string{"logs/old.log": "start\nERROR disk full\n", "logs/older.log": "start\n", "logs/notes.txt": "keep\n"} {
		e2e.Must(t, os.Chtimes(agent.Write(name, text), longAgo, longAgo))
	}
	agent.Write("logs/today.log", "start\n")

	plan := agent.Call("file_delete", e2e.Args{"path": "logs", "glob": "*.log", "older_than_days": 30}).WantField("count", 2).WantInBody("old.log", "older.log")
	errors := e2e.Args{"path": "logs/old.log", "keyword": "error"}
	agent.Call("log_query", errors).WantBody("ERROR disk full\n")
	deleted := agent.Call("file_delete", e2e.Args{"plan_id": plan.Str("plan_id")}).WantField("deleted", 2)
	agent.Call("log_query", errors).WantError("NOT_FOUND")
	wantIn(t, agent.Read("logs/today.log")+agent.Read("logs/notes.txt"), "start\nkeep\n")

	agent.Call("undo", e2e.Args{"undo_id": deleted.Str("undo_id")}).WantOK()
	agent.Call("log_query", errors).WantBody("ERROR disk full\n")
}

func TestQueryingAServicesOutput(t *testing.T) {
	agent := newAgent(t)
	agent.Call("process_start", e2e.Args{"name": "chatty", "command": "seq 1 300000; " + gate("go") + "; echo late; sleep 600", "ready_log": "^300000$"}).WantField("status", "ready")
	query := func(args e2e.Args) *e2e.Result {
		args["name"] = "chatty"
		return agent.Call("log_query", args)
	}
	query(e2e.Args{"lines": 2}).WantBody("299999\n300000\n")
	query(e2e.Args{"regex": "^[25]0$", "context": 1}).WantBody("19\n20\n21\n--\n49\n50\n51\n").WantField("matches", 2)
	query(e2e.Args{"lines": 10000, "limit": 14}).WantBody("299999\n300000\n").WantField("truncated", true)
	query(e2e.Args{"regex": "("}).WantError("INVALID_ARGUMENT")

	e2e.Eventually(t, "the output is over a second old", func() bool { return query(e2e.Args{"since": "1s"}).WantOK().Body == "" })
	since := time.Now().Format(time.RFC3339Nano)
	agent.Write("go", "")
	e2e.Eventually(t, "only the late line is newer", func() bool { return query(e2e.Args{"since": since}).WantOK().Body == "late\n" })
}

func TestQueryingAFile(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	rig.Env = rig.Env.With("API_TOKEN", "plum-plum-plum")
	agent := rig.Agent()
	stamp := func(age time.Duration) string { return time.Now().Add(-age).UTC().Format(time.RFC3339) }
	recent := stamp(time.Minute)
	rig.Write("app.log", fmt.Sprintf("%s error one\r\n%s error plum-plum-plum\r\n", stamp(3*time.Hour), recent))
	agent.Call("log_query", e2e.Args{"path": "app.log", "keyword": "Error", "since": "1h"}).WantBody(recent + " error ***\n")

	e2e.Must(t, syscall.Mkfifo(rig.Path("pipe"), 0o600))
	credentials := rig.Write(filepath.Join(rig.Home, ".netrc"), "password plum\n")
	agent.Call("log_query", e2e.Args{"path": "pipe"}).WantError("INVALID_ARGUMENT", "pipe")
	agent.Call("log_query", e2e.Args{"path": "."}).WantError("IS_DIRECTORY")
	agent.Call("log_query", e2e.Args{"path": credentials}).WantError("CONSENT_UNAVAILABLE")
	agent.Call("log_query", e2e.Args{"name": "nobody"}).WantError("NOT_FOUND", "nobody")
	agent.Call("log_query", e2e.Args{"name": "a", "path": "b"}).WantError("INVALID_ARGUMENT", "name", "path")
	agent.Call("log_query", nil).WantError("NOT_FOUND", "No service")
}

func TestFollowingGoesOnAcrossARestart(t *testing.T) {
	agent := newAgent(t)
	agent.Call("process_start", e2e.Args{"name": "job", "restart": true, "ready_log": "run",
		"command": `echo >> runs; echo run $(wc -l < runs); ` + gate("go") + `; rm go; printf 'last words'`}).WantOK()
	follow := agent.Command("logs", "--follow", "job")
	out, err := follow.StdoutPipe()
	e2e.Must(t, err)
	e2e.Must(t, follow.Start())
	defer func() { _ = follow.Process.Kill(); _ = follow.Wait() }()
	lines := bufio.NewScanner(out)
	for i, want := range []string{"run 1", "last words", "run 2"} {
		if lines.Scan(); lines.Text() != want {
			t.Fatalf("got %q, want %q", lines.Text(), want)
		}
		if i == 0 {
			agent.Write("go", "")
		}
	}
}
