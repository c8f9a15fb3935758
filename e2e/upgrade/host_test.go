//go:build unix

package upgrade

import (
	"fmt"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

func TestAHostWithTheReleaseStillServes(t *testing.T) {
	t.Parallel()
	host := e2e.NewRig(t)
	launcher := host.Launcher()
	host.Write(launcher, strings.Replace(host.Read(launcher), e2e.Binary(t)+` "$@"`, installRelease(t, host)+` "$@"`, 1))
	laptop := e2e.NewRig(t)
	laptop.Config(fmt.Sprintf("[hosts.box]\nexec = [\"env\"]\nprogram = %q\ndir = %q\n", launcher, host.Dir))
	agent := laptop.Agent()

	agent.Call("execute_command", e2e.Args{"host": "box", "command": "echo hi; exit 3"}).WantBody("hi\n").WantField("exit_code", 3)
	session := agent.Call("session_create", e2e.Args{"host": "box"}).Str("session_id")
	if !strings.HasPrefix(session, "box:") {
		t.Errorf("the session is %s", session)
	}
	agent.Call("session_execute", e2e.Args{"session_id": session, "command": "echo there"}).WantBody("there\n")
	host.Write("notes.txt", "old")
	agent.Call("file_write", e2e.Args{"host": "box", "path": "notes.txt", "content": "new"}).WantOK()
	agent.Call("undo", nil).WantOK()
	agent.Call("file_read", e2e.Args{"host": "box", "path": "notes.txt"}).WantBody("old")
	agent.Call("file_read", e2e.Args{"host": "box", "path": "absent.txt"}).WantError("NOT_FOUND")
	if status := host.MustCLI("daemon", "status"); !strings.Contains(status, "older than this program") {
		t.Errorf("the host did not run the release: %s", status)
	}
}
