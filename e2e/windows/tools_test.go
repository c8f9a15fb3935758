//go:build linux

package windows

import (
	"strconv"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

// Wine's cmd turns every failure of a called batch file into code 1, reads batch
// files in code page 437 whatever chcp says, and itself ends at Ctrl-C.

func TestOneShotCommands(t *testing.T) {
	a := newAgent(t)
	run := func(command string) *e2e.Result {
		return a.Call("execute_command", e2e.Args{"command": command, "stdin": "given\n"}).WantField("status", "done")
	}
	run("echo out\n>&2 echo err\nexit 3").WantField("exit_code", 3).WantBody("out\nerr\n").WantField("session_id", nil)
	run("helper exit 1").WantField("exit_code", 1)
	run(`helper args "a & b" c`).WantField("exit_code", 0).WantBody(`["a & b" "c"]` + "\n")
	run("for %i in (a b) do echo %i-%OS%").WantBody("a-Windows_NT\nb-Windows_NT\n")
	run("set /p line=\necho %line%").WantBody("given\n")
}

func TestJobObjectHoldsOrphans(t *testing.T) {
	a := newAgent(t)
	id := a.Call("execute_command", e2e.Args{"command": "helper orphan port"}).WantField("background", true).Str("session_id")
	port := served(t, a)
	number, _ := strconv.Atoi(port)
	a.Call("check_port", e2e.Args{"port": number}).WantField("available", false)
	a.Call("session_close", e2e.Args{"session_id": id}).WantOK()
	wantClosed(t, port)
	a.Call("execute_command", e2e.Args{"command": "helper serve other", "timeout": 500}).WantField("status", "timed_out")
}

func TestSessionOnAPseudoConsole(t *testing.T) {
	a := newAgent(t)
	a.Write("two words/a", "")
	a.Call("session_create", e2e.Args{"name": "work"}).WantField("shell", "cmd")
	call := func(tool string, args e2e.Args) *e2e.Result {
		t.Helper()
		args["session_id"] = "work"
		return a.Call(tool, args)
	}
	run := func(command string) *e2e.Result {
		t.Helper()
		return call("session_execute", e2e.Args{"command": command})
	}
	run("echo hi").WantField("exit_code", 0).WantBody("hi\n")
	run("helper exit 1").WantField("exit_code", 1)
	run(`set KEPT=yes& cd "two words"`).WantField("exit_code", 0).WantField("cwd", onZ(a.Path("two words")))
	run("echo %KEPT%& cd ..").WantBody("yes\n")

	call("session_send_input", e2e.Args{"text": "helper exit 1\n"}).WantField("status", "done").WantField("exit_code", nil)

	run("set /p NAME=Name: ").WantField("status", "waiting_input")
	call("session_send_input", e2e.Args{"text": "Bo\n"}).WantField("status", "done")
	run("echo %NAME%").WantBody("Bo\n")

	call("session_execute", e2e.Args{"command": "helper serve port", "async": true})
	port := served(t, a)
	call("session_interrupt", e2e.Args{}).WantOK()
	wantClosed(t, port)
	call("session_close", e2e.Args{}).WantOK()
}

func TestServiceEndsAtCtrlC(t *testing.T) {
	a := newAgent(t)
	a.Call("process_start", e2e.Args{"name": "web", "command": "helper serve port", "ready_log": "serving"}).WantField("status", "ready")
	port := served(t, a)
	if listed := a.Call("process_list", e2e.Args{"all": true}).Text; !strings.Contains(listed, `"name":"web"`) || !strings.Contains(listed, `"name":"services"`) {
		t.Errorf("the service and the system's own are not both among %s", listed)
	}
	a.Call("process_stop", e2e.Args{"name": "web"}).WantField("forced", false)
	wantClosed(t, port)
}

func TestEverySpellingOfAPath(t *testing.T) {
	a := newAgent(t)
	real := onZ(a.Write("Docs/Notes.txt", "one\r\ntwo\r\n"))
	for _, path := range []string{"docs/notes.TXT", `DOCS\Notes.txt.`, strings.ToLower(real), real[2:], `z:Docs\Notes.txt`, `\\?\` + real} {
		a.Call("file_read", e2e.Args{"path": path}).WantField("path", real).WantBody("one\ntwo\n")
	}
	a.Call("file_edit", e2e.Args{"path": strings.ToUpper(real), "edits": []e2e.Args{{"old": "one\ntwo", "new": "一\n二"}}}).WantOK()
	if got := a.Read("Docs/Notes.txt"); got != "一\r\n二\r\n" {
		t.Fatalf("the file holds %q", got)
	}
	a.Call("file_search", e2e.Args{"pattern": "二", "glob": "Docs/*.txt"}).WantField("matches", 1)
	a.Call("file_move", e2e.Args{"from": "docs", "to": "moved"}).WantOK()
	plan := a.Call("file_delete", e2e.Args{"path": "moved"}).Str("plan_id")
	a.Call("file_delete", e2e.Args{"plan_id": plan}).WantOK()
	for range 3 {
		a.Call("undo", nil).WantOK()
	}
	if got := a.Read("Docs/Notes.txt"); got != "one\r\ntwo\r\n" {
		t.Fatalf("after undo the file holds %q", got)
	}
}

func TestOwnStateIsKeptUnderEverySpelling(t *testing.T) {
	a := newAgent(t)
	config := onZ(a.State) + `\config.toml`
	for _, path := range []string{strings.ToUpper(config), config[2:], config + ". ", `\\?\` + config, `..\HOME\.deskrig\config.toml`} {
		a.Call("file_write", e2e.Args{"path": path, "content": "# changed"}).WantError("POLICY_DENIED")
		a.Call("execute_command", e2e.Args{"command": `echo # changed> "` + path + `"`}).WantError("POLICY_DENIED")
	}
}

func TestSystemTools(t *testing.T) {
	a := newAgent(t)
	a.Call("system_info", nil).WantField("os", "windows").WantField("cwd", onZ(a.Dir))
	a.Call("clipboard_write", e2e.Args{"text": "中文 🙂"}).WantOK()
	a.Call("clipboard_read", nil).WantInBody("中文 🙂")
}
