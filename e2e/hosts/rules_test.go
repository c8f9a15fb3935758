//go:build linux

package hosts

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

func TestAClientsRulesAndKeptQuestionsReachAHost(t *testing.T) {
	p := newPair(t, "far", "")
	p.laptop.Write(".claude/settings.json", `{"permissions": {"deny": ["Read(./.env)", "Bash(git push:*)"], "ask": ["Read(asked)"]}}`)
	p.host.Write(".env", "KEY=plum\n")
	p.host.Write("asked", "KEY=pear\n")
	agent := p.laptop.Agent("--client", "claude")
	agent.Call("file_read", e2e.Args{"host": "build", "path": ".env"}).WantError("POLICY_DENIED", "Read(./.env)")
	agent.Call("execute_command", e2e.Args{"host": "build", "command": "git push"}).WantError("POLICY_DENIED", "Bash(git push:*)")
	agent.Call("file_search", e2e.Args{"host": "build", "pattern": "KEY"}).WantField("matches", 0)

	read := e2e.Args{"host": "build", "path": "asked"}
	agent.Call("file_read", read).WantError("CONSENT_UNAVAILABLE", "deskrig approve")
	var open struct{ Questions []struct{ ID string } }
	e2e.Must(t, json.Unmarshal([]byte(p.laptop.MustCLI("approve", "--json")), &open))
	if len(open.Questions) != 1 {
		t.Fatalf("the questions are %+v", open)
	}
	p.laptop.MustCLI("call", "consent_answer", "--json", `{"id":"`+open.Questions[0].ID+`","choice":"once"}`)
	agent.Call("file_read", read).WantInBody("pear")
	if log := p.laptop.MustCLI("audit", "--tool", "file_read", "-n1"); !strings.Contains(log, "ok (once)") {
		t.Errorf("the record is:\n%s", log)
	}
}

func TestLosingAFileInAHostsHomeFolderAsks(t *testing.T) {
	p := newPair(t, "far", "")
	letter := p.host.Write(filepath.Join(p.host.Home, "letter.txt"), "dear Ann\n")
	p.laptop.Config(strings.Replace(p.laptop.Read(filepath.Join(p.laptop.State, "config.toml")), p.host.Dir, p.host.Home, 1))
	agent := p.laptop.Agent()
	agent.Call("execute_command", e2e.Args{"host": "build", "command": "echo new > fresh.txt"}).WantField("exit_code", 0)
	agent.Call("execute_command", e2e.Args{"host": "build", "command": "rm letter.txt"}).WantError("CONSENT_UNAVAILABLE", "bring back")
	if p.host.Read(letter) != "dear Ann\n" {
		t.Error("the file has changed")
	}
}
