//go:build linux

// Package hosts tests other machines, through a real sshd. The terminal and
// file suites run that way too: see e2e.Remote.
package hosts

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskrig/deskrig/e2e"
)

type pair struct {
	laptop, host *e2e.Rig
	server       *e2e.SSHD
}

func newPair(t *testing.T, alias, config string) pair {
	t.Parallel()
	p := pair{host: e2e.NewRig(t)}
	p.server = e2e.NewSSHD(t, t.TempDir())
	p.laptop = e2e.NewRig(t)
	p.laptop.Config(config + p.host.HostSection("build", p.server, alias, ""))
	return p
}

func exists(path string) func() bool {
	return func() bool { _, err := os.Stat(path); return err == nil }
}

func TestIDsCarryTheirHostAndNoVariableTravels(t *testing.T) {
	p := newPair(t, "beyond", "")
	p.laptop.Env = p.laptop.Env.With("LAPTOP_ONLY", "mine")
	agent := p.laptop.Agent()
	id := agent.Call("session_create", e2e.Args{"host": "build"}).WantField("cwd", p.host.Dir).Str("session_id")
	if !strings.HasPrefix(id, "build:") {
		t.Fatalf("the id is %s", id)
	}
	agent.Call("session_execute", e2e.Args{"session_id": id, "command": `echo "[$LAPTOP_ONLY]$HOME"`}).WantInBody("[]" + p.host.Home)
	agent.Call("session_execute", e2e.Args{"session_id": id, "host": "local", "command": "true"}).WantError("INVALID_ARGUMENT")
	if listing := p.laptop.MustCLI("ls"); !strings.Contains(listing, id) {
		t.Errorf("ls shows:\n%s", listing)
	}
	undo := agent.Call("file_write", e2e.Args{"host": "build", "path": "made.txt", "content": `{"session_id":"x"}`}).Str("undo_id")
	agent.Call("file_read", e2e.Args{"host": "build", "path": "made.txt"}).WantBody(`{"session_id":"x"}`)
	agent.Call("undo", e2e.Args{"undo_id": undo}).WantOK()
	if exists(p.host.Path("made.txt"))() {
		t.Error("the write was not undone")
	}
	agent.Call("execute_command", e2e.Args{"host": "-oProxyCommand=true", "command": "true"}).WantError("NOT_FOUND", "build")
}

func TestCutLinkLosesNoSessionOrOutputAndRepeatsNothing(t *testing.T) {
	p := newPair(t, "far", "")
	agent := p.laptop.Agent()
	agent.Call("session_create", e2e.Args{"host": "build", "name": "work"}).WantOK()
	agent.Call("session_execute", e2e.Args{"session_id": "build:work", "command": "echo earlier"}).WantOK()
	reply := make(chan *e2e.Result)
	go func() {
		reply <- agent.Call("session_execute", e2e.Args{"session_id": "build:work", "command": "echo ran >> count; echo first; until [ -e go ]; do sleep 0.05; done; echo second; touch ended"})
	}()
	e2e.Eventually(t, "the command runs", exists(p.host.Path("count")))
	// The host sends its reply, and believes it delivered.
	p.server.Mute()
	p.host.Write("go", "")
	e2e.Eventually(t, "the host has replied", func() bool {
		return exists(p.host.Path("ended"))() && strings.Contains(p.host.MustCLI("audit", "--json"), "touch ended")
	})
	p.server.Cut()
	(<-reply).WantError("OUTCOME_UNKNOWN")
	agent.Call("session_list", e2e.Args{"session_id": "build:work"}).WantOK() // checking, as the error says to
	got := agent.Call("session_read_output", e2e.Args{"session_id": "build:work", "until": "second", "wait": 45_000}).WantInBody("first\nsecond")
	if strings.Contains(got.Body, "earlier") || p.host.Read("count") != "ran\n" {
		t.Errorf("read %q; the command left %q", got.Body, p.host.Read("count"))
	}
}

func TestUndoWalksBackAcrossMachines(t *testing.T) {
	p := newPair(t, "far", "")
	agent := p.laptop.Agent()
	var made []string
	for i, rig := range []*e2e.Rig{p.laptop, p.host, p.laptop, p.host} {
		made = append(made, rig.Path(fmt.Sprint(i)))
		agent.Call("file_write", e2e.Args{"host": []any{nil, "build"}[i%2], "path": made[i], "content": "x"}).WantOK()
	}
	// A listing is no change, and a restart forgets none.
	p.laptop.MustCLI("undo", "--list")
	p.laptop.MustCLI("daemon", "stop")
	for i := range made {
		agent.Call("undo", nil).WantField("path", made[len(made)-1-i])
	}
	agent.Call("undo", nil).WantError("NOT_FOUND")
}

func TestBothPoliciesAndAuditsApply(t *testing.T) {
	p := newPair(t, "far", "[policy]\ndeny_commands = [\"zap\"]\n[clients.reader]\nmode = \"read_only\"\n")
	p.host.Config("[policy]\nmode = \"trusted\"\ndeny_commands = [\"zip\"]\n")
	agent := p.laptop.Agent()
	for _, command := range []string{"bash -c zap", "zip"} {
		agent.Call("execute_command", e2e.Args{"host": "build", "command": command}).WantError("POLICY_DENIED")
	}
	agent.Call("file_write", e2e.Args{"host": "build", "path": "~/outside", "content": ""}).WantError("CONSENT_UNAVAILABLE")
	p.laptop.Agent("--client", "reader").Call("dir_create", e2e.Args{"host": "build", "path": "x"}).WantError("POLICY_DENIED")
	agent.Call("execute_command", e2e.Args{"host": "build", "command": "echo recorded"}).WantOK()
	for _, rig := range []*e2e.Rig{p.laptop, p.host} {
		if log := rig.MustCLI("audit", "--json"); !strings.Contains(log, "echo recorded") || !strings.Contains(log, "bash -c zap") {
			t.Errorf("the audit log has:\n%s", log)
		}
	}
}

func TestNewSessionTakesNoCommandFromAClientThatCannotExecute(t *testing.T) {
	p := newPair(t, "far", "[clients.limited]\ndeny_tools = [\"session_execute\"]\n")
	create := e2e.Args{"host": "build", "command": "echo ran"}
	p.laptop.Agent("--client", "limited").Call("session_create", create).WantError("POLICY_DENIED", "session_execute")
	p.laptop.Agent().Call("session_create", create).WantInBody("ran")
}

func TestConsentComesToTheLocalPerson(t *testing.T) {
	p := newPair(t, "far", "")
	for _, revision := range []string{"2025-06-18", "2026-07-28"} {
		action := "decline"
		agent := p.laptop.Connect(e2e.AgentOptions{Revision: revision, Client: &sdk.ClientOptions{
			ElicitationHandler: func(_ context.Context, request *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
				if text := request.Params.Message; !strings.Contains(text, "build") || !strings.Contains(text, p.host.Home) {
					t.Errorf("the question is %q", text)
				}
				return &sdk.ElicitResult{Action: action, Content: map[string]any{}}, nil
			},
		}})
		agent.Call("file_write", e2e.Args{"host": "build", "path": "~/no" + revision, "content": "x"}).WantError("CONSENT_DENIED")
		action = "accept"
		agent.Call("file_write", e2e.Args{"host": "build", "path": "~/yes" + revision, "content": "x"}).WantOK()
		if exists(filepath.Join(p.host.Home, "no"+revision))() || p.host.Read(filepath.Join(p.host.Home, "yes"+revision)) != "x" {
			t.Error("the answers were not followed")
		}
	}
}

func TestFanOutGivesEachHostsResultDespiteADeadOne(t *testing.T) {
	p := newPair(t, "far", "")
	other := e2e.NewRig(t)
	p.laptop.Config(p.host.HostSection("build", p.server, "far", "") + fmt.Sprintf(`
[hosts.box]
exec = ["env"]
program = %q
[hosts.dead]
exec = ["sh", "-c", "echo no route >&2"]
[hosts.hung]
exec = ["sh", "-c", "touch %s; sleep 600"]
`, other.Launcher(), other.Path("dialing")))
	agent := p.laptop.Agent()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() { _, _ = agent.Try(ctx, "execute_command", e2e.Args{"host": "hung", "command": "true"}) }()
	e2e.Eventually(t, "the hung host is dialled", exists(other.Path("dialing")))

	got := agent.Call("execute_command", e2e.Args{"hosts": []string{"build", "dead", "box", "build"}, "command": "pwd"})
	got.WantField("failed", 1).WantBody("== build ==\n" + p.host.Dir + "\n== box ==\n" + other.Home + "\n")
	if !strings.Contains(got.Text, "no route") {
		t.Errorf("the dead host's reason is missing: %s", got.Text)
	}
}

func TestHostAddInstallsAndRemoveRestoresTheConfig(t *testing.T) {
	t.Parallel()
	host := e2e.NewRig(t)
	server, laptop := e2e.NewSSHD(t, host.Home), e2e.NewRig(t)
	laptop.Config("# mine\n")
	config := filepath.Join(laptop.State, "config.toml")
	before := laptop.Read(config)

	if out := laptop.CLI("host", "add", "lab", "--binary", laptop.Write("broken", "\x7fELF"), "--", "-F", server.Config, "far"); out.Code == 0 || laptop.Read(config) != before {
		t.Errorf("a broken program was accepted: %+v", out)
	}
	if left, _ := os.ReadDir(filepath.Join(host.State, "bin")); len(left) > 0 {
		t.Errorf("the failed upload left %v", left)
	}
	if out := laptop.CLI("host", "add", "lab", "--", "-n", "-F", server.Config, "far"); !strings.Contains(out.Stderr, "passes no input") {
		t.Errorf("a link without input gives %+v", out)
	}
	laptop.MustCLI("host", "add", "lab", "--", "-F", server.Config, "far")
	agent := laptop.Agent()
	agent.Call("session_create", e2e.Args{"host": "lab", "name": "kept"}).WantField("cwd", host.Home)
	laptop.MustCLI("host", "add", "lab", "--program", "~/.deskrig/bin/deskrig")
	laptop.MustCLI("host", "add", "lab")
	agent.Call("session_execute", e2e.Args{"session_id": "lab:kept", "command": "ls .deskrig/bin"}).WantBody("deskrig\n")
	if report := laptop.CLI("doctor").Stdout + laptop.MustCLI("host", "list"); !strings.Contains(report, "host lab") || !strings.Contains(report, "ssh -F") {
		t.Errorf("doctor and list show:\n%s", report)
	}
	inside := agent.Call("execute_command", e2e.Args{"command": "deskrig host remove lab"})
	if !inside.IsError && inside.Int("exit_code") == 0 {
		t.Error("an agent removed a host")
	}
	laptop.MustCLI("host", "remove", "lab")
	if after := laptop.Read(config); after != before {
		t.Errorf("the config went from %q to %q", before, after)
	}
}

func TestLoginSlowerThanMaxWaitRunsNothingAndGoesOn(t *testing.T) {
	t.Parallel()
	host, laptop := e2e.NewRig(t), e2e.NewRig(t)
	gate := host.Write("gate", fmt.Sprintf("#!/bin/sh\ncd %q\nuntil [ -e open ]; do sleep 0.05; done\ntouch passed\nexec \"$@\"\n", host.Dir))
	laptop.Config(fmt.Sprintf("[hosts.slow]\nexec = [%q]\nprogram = %q\ndir = %q\n", gate, host.Launcher(), host.Dir))
	laptop.Agent("--max-wait", "200ms").Call("file_write", e2e.Args{"host": "slow", "path": "late", "content": "x"}).WantError("UNAVAILABLE", "nothing ran")
	host.Write("open", "")
	e2e.Eventually(t, "the login goes on", exists(host.Path("passed")))
	laptop.Agent().Call("file_read", e2e.Args{"host": "slow", "path": "late"}).WantError("NOT_FOUND")
}

func TestRemoteServicesAndPlans(t *testing.T) {
	p := newPair(t, "far", "")
	p.host.Write("deskrig.toml", "[services.s]\ncommand = \"echo up; sleep 600\"\nready_log = \"up\"\n")
	p.host.Write("old.tmp", "x")
	agent := p.laptop.Agent()
	agent.Call("workflow_run", e2e.Args{"host": "build"}).WantField("status", "ready")
	agent.Call("log_query", e2e.Args{"host": "build", "name": "s"}).WantInBody("up")
	agent.Call("process_stop", e2e.Args{"host": "build", "workflow": "dev"}).WantField("status", "stopped")
	plan := agent.Call("file_delete", e2e.Args{"host": "build", "path": "old.tmp"}).Str("plan_id")
	agent.Call("file_delete", e2e.Args{"plan_id": plan}).WantField("deleted", 1)
	agent.Call("undo", e2e.Args{"host": "build"}).WantOK()
	if p.host.Read("old.tmp") != "x" {
		t.Error("the file did not come back")
	}
}

func TestWhatAnRCFilePrintsLaterHarmsNoCall(t *testing.T) {
	t.Parallel()
	host, laptop := e2e.NewRig(t), e2e.NewRig(t)
	// It prints once the link is up, and goes on until that is closed.
	login := host.Write("login", `#!/bin/sh
		(until [ -e "$HOME/late" ]; do sleep 0.05; done; while echo "Updates are available"; do sleep 0.002; done) &
		exec "$@"`)
	laptop.Config(fmt.Sprintf("[hosts.build]\nexec = ['env', 'HOME=%s', '%s']\nprogram = '%s'\ndir = '%s'\n",
		host.Home, login, e2e.Binary(t), host.Dir))
	agent := laptop.Agent()
	agent.Call("session_create", e2e.Args{"host": "build", "name": "work"}).WantOK()
	host.Write(filepath.Join(host.Home, "late"), "")
	text := strings.Repeat("0123456789\n", 90_000)
	host.Write("large.txt", text)
	for range 5 {
		agent.Call("session_execute", e2e.Args{"session_id": "build:work", "command": "sleep 0.1; echo fine"}).WantInBody("fine")
		if agent.Call("file_read", e2e.Args{"host": "build", "path": "large.txt", "limit": 1 << 20}).WantOK().Body != text {
			t.Error("a large reply was changed on its way")
		}
	}
}
