//go:build linux

package agents_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/connect/scripted"
)

// commitAll makes the rig's project a repository whose worktrees have a set-up.
func commitAll(r *e2e.Rig, setUp string) {
	r.T.Helper()
	r.Write("deskrig.toml", "[worktree]\nsetup = ['"+setUp+"']\n")
	script := "git init -q && git add -A && git -c user.name=a -c user.email=a@example.com commit -qm first"
	if out := e2e.Run(r.T, r.Program("sh", "-c", script)); out.Code != 0 {
		r.T.Fatal(out.Stderr)
	}
}

func TestAChildWorksInAWorktreeOfItsOwn(t *testing.T) {
	t.Parallel()
	r := e2e.NewRig(t)
	scripted.InstallStandIn(r)
	gate := filepath.Join(r.Home, "gate")
	e2e.Run(t, r.Program("mkfifo", gate))
	commitAll(r, "cat "+gate)
	human := &person{choice: "once"}
	lead := human.connect(r, "--client", "lead")

	prompt := "RUN echo a > a.txt; deskrig call file_write --path b.txt --content b"
	started := lead.Call("agent_run", e2e.Args{"kind": "claude", "worktree": "fix", "prompt": prompt, "wait": 0})
	folder := started.WantField("status", "running").Str("worktree")
	r.Write(gate, "")
	done := settled(lead, started).WantField("status", "done").WantField("changed", 2)
	if strings.Contains(done.Body, "sent from") || liveAgents(r)["claude"].Folder != folder || filepath.Base(folder) != "fix" {
		t.Errorf("it worked in %s, and was told %q", folder, done.Body)
	}
	wantFiles(r, map[string]string{"a.txt": "", filepath.Join(folder, "a.txt"): "a\n", filepath.Join(folder, "b.txt"): "b"})

	human.questions()
	lead.Call("agent_run", e2e.Args{"agent": "claude", "prompt": "again"}).WantField("status", "done")
	lead.Call("undo", e2e.Args{"undo_id": done.Str("undo_id"), "dry_run": true}).WantInBody("a.txt", "b.txt")
	lead.Call("session_close", e2e.Args{"session_id": done.Str("session_id")}).WantOK()
	if asked := human.questions(); asked != "" {
		t.Errorf("using its own child asked: %s", asked)
	}
}

func TestAWorktreeThatCannotBeMadeStartsNoAgent(t *testing.T) {
	r, lead := withStandIn(t, "")
	run := func(name string) *e2e.Result {
		return lead.Call("agent_run", e2e.Args{"kind": "claude", "worktree": name, "prompt": "hi"})
	}
	if result := run("fix"); !result.IsError {
		t.Errorf("without a repository: %s", result.Text)
	}
	commitAll(r, "echo no network; false")
	settled(lead, run("fix")).WantField("status", "failed").WantInBody("did not start", "no network")
	if agent := liveAgents(r)["claude"]; agent.Name != "" {
		t.Errorf("%+v is left", agent)
	}
}

func TestAPersonStartsAgentsInWorktreesWithoutACap(t *testing.T) {
	r, _ := withStandIn(t, "[agent]\nmax_children = 1\n[profiles.where]\ncommand = ['sh', '-c', 'pwd; deskrig call agent_list']\n")
	commitAll(r, "true")
	folder := strings.TrimSpace(r.MustCLI("worktree", "add", "old"))
	wantIn(t, r.MustCLI("agent", "where", "--worktree", "old"), folder+"\n", `"folder":"`+folder+`"`)
	for _, name := range []string{"one", "two"} {
		wantIn(t, r.MustCLI("call", "agent_run", "--kind", "claude", "--worktree", name, "--prompt", "hi"), `"status":"done"`)
	}
}
