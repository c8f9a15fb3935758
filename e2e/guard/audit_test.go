//go:build unix

package guard

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

type entry struct {
	Client, Tool, Outcome, Consent string
	Arguments                      map[string]any
	Destructive                    bool
	ExitCode                       int    `json:"exit_code"`
	UndoID                         string `json:"undo_id"`
}

func audit(rig *e2e.Rig, flags ...string) []entry {
	var found struct{ Entries []entry }
	e2e.Must(rig.T, json.Unmarshal([]byte(rig.MustCLI(append([]string{"audit", "--json"}, flags...)...)), &found))
	return found.Entries
}

func TestAuditHasEveryCommandChangeAndRefusal(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t, "--client", "ann")
	undo := agent.Call("file_write", e2e.Args{"path": "notes/a", "content": "a"}).Str("undo_id")
	agent.Call("file_read", e2e.Args{"path": "notes/a"}).WantOK()
	agent.Call("file_read", e2e.Args{"path": "missing"}).WantError("NOT_FOUND")
	agent.Call("execute_command", e2e.Args{"command": "exit 3"}).WantOK()
	agent.Call("execute_command", e2e.Args{"command": "rm -r notes"}).WantError("CONSENT_UNAVAILABLE")
	agent.MustCLI("daemon", "stop")

	e := audit(agent.Rig, "--client", "ann")
	if len(e) != 3 || e[0].UndoID != undo || e[1].ExitCode != 3 || e[1].Arguments["command"] != "exit 3" || e[2].Outcome != "CONSENT_UNAVAILABLE" || !e[2].Destructive {
		t.Errorf("the log has %+v", e)
	}
	for filter, want := range map[string]int{"--tool=file_write": 1, "--outcome=refused": 1, "--destructive": 1, "NOTES": 2, "--since=2999-01-01": 0, "--client=bob": 0, "-n2": 2} {
		if got := len(audit(agent.Rig, filter)); got != want {
			t.Errorf("audit %s gives %d entries, want %d", filter, got, want)
		}
	}
	if table := agent.MustCLI("audit"); !strings.Contains(table, "rm -r notes") {
		t.Errorf("audit prints %s", table)
	}
	if stats := strings.Join(strings.Fields(agent.MustCLI("stats")), " "); !strings.Contains(stats, "file_read 2 1 50.0%") {
		t.Errorf("stats prints %s", stats)
	}
}

func TestChangeDoesNotRunWithoutItsRecord(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t)
	agent.Call("file_write", e2e.Args{"path": "a", "content": "a"}).WantOK()
	dir := filepath.Join(agent.State, "audit")
	e2e.Must(t, os.Rename(dir, dir+".away"))
	agent.Write(dir, "")
	agent.Call("file_write", e2e.Args{"path": "b", "content": "b"}).WantError("UNAVAILABLE", "audit")
	agent.Call("execute_command", e2e.Args{"command": "touch b"}).WantError("UNAVAILABLE", "audit")
	wantAbsent(t, agent.Path("b"))
	agent.Call("file_read", e2e.Args{"path": "a"}).WantBody("a")
}

func TestWhatRunsCanBeStoppedWithoutARecord(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t)
	for _, name := range []string{"one", "two"} {
		agent.Call("process_start", e2e.Args{"name": name, "command": "echo up; sleep 600", "ready_log": "up"}).WantOK()
	}
	agent.Call("session_create", e2e.Args{"name": "s"}).WantOK()
	agent.Call("session_execute", e2e.Args{"session_id": "s", "command": "sleep 600", "async": true}).WantOK()
	dir := filepath.Join(agent.State, "audit")
	e2e.Must(t, os.Rename(dir, dir+".away"))
	agent.Write(dir, "")

	stopped := agent.Call("process_stop", e2e.Args{"name": "one"}).WantField("status", "stopped")
	if !strings.Contains(stopped.Text, "not in the audit log") {
		t.Errorf("the reply does not say that it is off the record: %s", stopped.Text)
	}
	if out := agent.MustCLI("down"); !strings.Contains(out, "two") {
		t.Errorf("down prints %s", out)
	}
	agent.Call("session_interrupt", e2e.Args{"session_id": "s"}).WantOK()
	agent.Call("session_close", e2e.Args{"session_id": "s"}).WantOK()
}

func TestSecretsAreInNoLog(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	rig.Env = rig.Env.With("SERVICE_TOKEN", "plum-from-env").With("DESKRIG_LOG", "debug")
	agent := rig.Agent()
	for _, command := range []string{"true plum-from-env", "API_KEY=plum-inline true", "true pg://ann:plum-url@db", "true plum-given", "touch ~/plum-from-env"} {
		agent.Call("execute_command", e2e.Args{"command": command, "env": e2e.Args{"DB_PASSWORD": "plum-given"}})
	}
	agent.Call("file_write", e2e.Args{"path": ".env", "content": "SECRET=plum-file\n"}).WantOK()
	agent.Call("file_edit", e2e.Args{"path": ".env", "edits": []e2e.Args{{"old": "plum-file", "new": "plum-edit"}}}).WantOK()
	agent.Call("file_write", e2e.Args{"path": "~/.pgpass", "content": "db:5432:app:ann:plum-store"}).WantError("CONSENT_UNAVAILABLE")
	agent.Call("session_create", e2e.Args{"name": "s"}).WantOK()
	agent.Call("session_execute", e2e.Args{"session_id": "s", "command": "read -s -p 'Code: ' code"}).WantField("secret", true)
	agent.Call("session_send_input", e2e.Args{"session_id": "s", "text": "plum-typed", "keys": []string{"enter"}}).WantOK()
	if n := len(audit(rig)); n != 11 {
		t.Errorf("the log has %d entries", n)
	}
	logs, _ := filepath.Glob(filepath.Join(rig.State, "audit", "*"))
	for _, path := range append(logs, filepath.Join(rig.State, "daemon.log")) {
		if text := rig.Read(path); strings.Contains(text, "plum") {
			t.Errorf("%s holds a secret:\n%s", path, text)
		}
	}
}
