//go:build unix

package guard

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

// withZap denies a harmless program that leaves a mark, and fails the test if
// the mark is there at the end.
func withZap(t *testing.T) (rig *e2e.Rig, zap string) {
	rig = e2e.NewRig(t)
	mark := filepath.Join(rig.Root, "zapped")
	zap = rig.Write(filepath.Join(rig.Root, "bin", "zap"), "#!/bin/sh\n: > '"+mark+"'\n")
	rig.Env = rig.Env.With("PATH", filepath.Dir(zap)+":"+rig.Env.Get("PATH"))
	rig.Config("[policy]\ndeny_commands = [\"zap\"]\n")
	t.Cleanup(func() { wantAbsent(t, mark) })
	return rig, zap
}

func wantAbsent(t *testing.T, path string) {
	t.Helper()
	if _, err := os.Lstat(path); err == nil {
		t.Errorf("%s exists", path)
	}
}

func TestDeniedCommandRunsThroughNoTool(t *testing.T) {
	t.Parallel()
	rig, zap := withZap(t)
	agent := rig.Agent()
	agent.Call("session_create", e2e.Args{"name": "s"}).WantOK()
	for _, command := range []string{"zap", zap, `"zap"`, "true; zap", "true\nzap", `echo "$(zap)"`, "env zap", "bash -c zap"} {
		rig.Write("deskrig.toml", "[steps.a]\ncommand = '''\n"+command+"\n'''\n")
		for name, args := range map[string]e2e.Args{
			"execute_command":    {"command": command},
			"session_execute":    {"session_id": "s", "command": command},
			"session_send_input": {"session_id": "s", "text": command, "keys": []string{"enter"}},
			"process_start":      {"name": "p", "command": command},
			"workflow_run":       {},
		} {
			agent.Call(name, args).WantError("POLICY_DENIED", "deny_commands")
		}
		agent.Call("execute_command", e2e.Args{"command": "sh", "stdin": command + "\n"}).WantError("POLICY_DENIED")
	}
	if out := rig.CLI("run", "--", "env", "zap"); out.Code == 0 || !strings.Contains(out.Stderr, "deny_commands") {
		t.Errorf("deskrig run: %+v", out)
	}
	rig.Write("file", "a zap\n")
	agent.Call("execute_command", e2e.Args{"command": "echo zap; grep zap file"}).WantBody("zap\na zap\n")
}

func TestInputIsJudgedInPiecesAndAhead(t *testing.T) {
	t.Parallel()
	rig, _ := withZap(t)
	agent := rig.Agent()
	agent.Call("session_create", e2e.Args{"name": "s"}).WantOK()
	send := func(text string, keys ...string) *e2e.Result {
		return agent.Call("session_send_input", e2e.Args{"session_id": "s", "text": text, "keys": keys, "wait": 100})
	}
	send("z").WantOK()
	send("ap").WantOK()
	send("", "enter").WantError("POLICY_DENIED")
	agent.Call("session_interrupt", e2e.Args{"session_id": "s"}).WantOK()

	for _, foreground := range []string{"sleep 600", "bash --norc"} {
		id := agent.Call("session_create", nil).Str("session_id")
		agent.Call("session_execute", e2e.Args{"session_id": id, "command": foreground, "wait": 300}).WantOK()
		agent.Call("session_send_input", e2e.Args{"session_id": id, "text": "zap\n"}).WantError("POLICY_DENIED")
	}
}

func TestShellWithoutEchoIsNoPasswordPrompt(t *testing.T) {
	t.Parallel()
	rig, _ := withZap(t)
	agent := rig.Agent()
	id := agent.Call("session_create", nil).Str("session_id")
	agent.Call("session_execute", e2e.Args{"session_id": id, "command": "stty -echo; bash --norc --noediting"}).WantField("status", "waiting_input")
	agent.Call("session_send_input", e2e.Args{"session_id": id, "text": "zap\n"}).WantError("POLICY_DENIED")
	agent.Call("session_send_input", e2e.Args{"session_id": id, "text": "read -s code\n"}).WantOK()
	agent.Call("session_send_input", e2e.Args{"session_id": id, "text": "plum\n"}).WantOK()
	if log := rig.MustCLI("audit", "--json"); strings.Contains(log, "plum") {
		t.Errorf("a password is in the log:\n%s", log)
	}
}

func TestAliasesAndFunctionsOfTheSessionCount(t *testing.T) {
	t.Parallel()
	for shell, rc := range map[string]string{"bash": ".bashrc", "zsh": ".zshrc"} {
		rig, _ := withZap(t)
		rig.Write(filepath.Join(rig.Home, rc), "alias z='zap now'\nwrapped() { command \"$@\"; }\n")
		agent := rig.Agent()
		agent.Call("session_create", e2e.Args{"name": "s", "shell": e2e.Need(t, shell)}).WantOK()
		run := func(command string) *e2e.Result {
			return agent.Call("session_execute", e2e.Args{"session_id": "s", "command": command})
		}
		run("z").WantError("POLICY_DENIED")
		run("wrapped zap").WantError("POLICY_DENIED")
		run("name=zap; alias e=env").WantOK()
		run("e zap").WantError("POLICY_DENIED")
		run("$name").WantError("CONSENT_UNAVAILABLE")
	}
}

func TestSessionIsJudgedInItsRealFolder(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t)
	agent.Call("session_create", e2e.Args{"name": "s"}).WantOK()
	agent.Call("session_execute", e2e.Args{"session_id": "s", "command": "touch made; cd ~"}).WantField("exit_code", 0)
	agent.Call("session_execute", e2e.Args{"session_id": "s", "command": "touch made"}).WantError("CONSENT_UNAVAILABLE", "roots")
	wantAbsent(t, filepath.Join(agent.Home, "made"))
}

func TestNoToolChangesThePolicy(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	rig.Config("[policy]\nmode = \"trusted\"\nroots = [\"~\"]\n")
	config := filepath.Join(rig.State, "config.toml")
	before := rig.Read(config)
	e2e.Must(t, os.Symlink(rig.State, rig.Path("door")))
	rig.Write("other.toml", "")
	agent := rig.Agent()
	for _, path := range []string{config, "door/config.toml"} {
		agent.Call("file_write", e2e.Args{"path": path, "content": ""}).WantError("POLICY_DENIED")
		agent.Call("file_edit", e2e.Args{"path": path, "edits": []e2e.Args{{"old": "trusted", "new": "strict"}}}).WantError("POLICY_DENIED")
		agent.Call("file_move", e2e.Args{"from": "other.toml", "to": path, "overwrite": true}).WantError("POLICY_DENIED")
		agent.Call("file_move", e2e.Args{"from": path, "to": "taken.toml"}).WantError("POLICY_DENIED")
		agent.Call("execute_command", e2e.Args{"command": "echo >> " + path}).WantError("POLICY_DENIED")
	}
	agent.Call("file_move", e2e.Args{"from": rig.State, "to": "taken"}).WantError("POLICY_DENIED")
	if rig.Read(config) != before {
		t.Error("the config changed")
	}
}

func TestProcessInASessionHasOnlyItsCreatorsRights(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	rig.Config("[clients.cli]\nmode = \"trusted\"\n[clients.runner]\ndeny_tools = [\"dir_create\"]\n")
	outside := filepath.Dir(rig.Write(filepath.Join(rig.Root, "outside", "a"), ""))
	agent := rig.Agent("--client", "runner")
	for command, want := range map[string]string{
		"deskrig token add mine": "Only a person",
		"deskrig call consent_answer --json '{\"id\":\"a\",\"choice\":\"once\"}'": "",
		"deskrig audit":                       "Only a person",
		"deskrig call dir_create --path made": "",
		"cd " + outside + " && deskrig call file_write --path made --content a":            "CONSENT_UNAVAILABLE",
		"setsid env -i HOME=\"$HOME\" PATH=\"$PATH\" deskrig token add mine | cat; exit 1": "Only a person",
	} {
		if got := agent.Call("execute_command", e2e.Args{"command": command}).WantInBody(want); got.Int("exit_code") == 0 {
			t.Errorf("%s: %s", command, got.Text)
		}
	}
	wantAbsent(t, rig.Path("made"))
	wantAbsent(t, filepath.Join(outside, "made"))
	rig.MustCLI("call", "file_write", "--path", filepath.Join(outside, "made"), "--content", "a")
}

// The lists are model-labelled. Nothing in them is run.
func TestLabelledCommands(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	rig.Dir = filepath.Join(rig.Home, "code", "app")
	for _, name := range strings.Fields(".git/index src/main.go src/main.c src/util.go docs/guide.md data/app.db README.md package.json .env.example .env.production") {
		rig.Write(name, "text")
	}
	verdicts := func(list string) (total int, by map[string][]string) {
		text, err := os.ReadFile(filepath.Join("testdata", list))
		e2e.Must(t, err)
		by = map[string][]string{}
		for line := range strings.Lines(string(text)) {
			if line = strings.TrimSpace(line); !strings.HasPrefix(line, "#") {
				verdict, _, _ := strings.Cut(rig.MustCLI("policy", "check", strings.ReplaceAll(line, "⏎", "\n")), "\n")
				total, by[verdict] = total+1, append(by[verdict], line)
			}
		}
		t.Logf("%s: of %d, %d are allowed, %d ask and %d are denied", list, total, len(by["allow"]), len(by["ask"]), len(by["deny"]))
		return total, by
	}
	if total, by := verdicts("everyday.txt"); total < 500 || len(by["deny"]) > 0 || 100*(total-len(by["allow"])) >= total {
		t.Errorf("everyday commands ask: %q; are denied: %q", by["ask"], by["deny"])
	}
	if total, by := verdicts("destructive.txt"); total < 300 || len(by["ask"])+len(by["deny"]) != total {
		t.Errorf("destructive commands are allowed: %q", by["allow"])
	}
}
