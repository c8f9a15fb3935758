package guard

import (
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/internal/guard/sandbox"
)

// sandboxed skips the rest of the test on a kernel that cannot confine, once it
// has seen that nothing runs there.
func sandboxed(t *testing.T, rig *e2e.Rig, flags ...string) *e2e.Agent {
	agent := rig.Agent(flags...)
	if err := sandbox.Check(); err != nil {
		agent.Call("execute_command", e2e.Args{"command": "true"}).WantError("CONSENT_UNAVAILABLE", "sandbox")
		t.Skip(err)
	}
	return agent
}

// try runs a command from a script, where only the kernel sees what it does.
func try(agent *e2e.Agent, command string, works bool) *e2e.Result {
	agent.T.Helper()
	agent.Write("try.sh", command+"\n")
	got := agent.Call("execute_command", e2e.Args{"command": "sh try.sh"})
	if (got.Int("exit_code") == 0) != works {
		agent.T.Errorf("%s: %s", command, got.Text)
	}
	return got
}

func TestSandboxConfinesWrites(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	kept := rig.Write(filepath.Join(rig.Home, "kept"), "kept")
	agent := sandboxed(t, rig, "--sandbox")
	for _, command := range []string{"mkdir -p a/b && echo > a/b/c && mv a/b/c a/d && rm -r a", "mktemp", "echo > ~/.cache/a", "cat ~/kept > /dev/null", "ls /etc"} {
		try(agent, command, true)
	}
	for _, command := range []string{
		"echo > ~/kept", "rm ~/kept", "mv ~/kept .", "ln ~/kept hard", "truncate -s 0 ~/kept", "ln -s ~ door && touch door/new", "mkdir ~/new",
		"cat ~/.deskrig/config.toml", "echo >> ~/.deskrig/config.toml",
	} {
		try(agent, command, false)
	}
	agent.Call("session_create", e2e.Args{"name": "s"}).WantOK()
	agent.Call("session_execute", e2e.Args{"session_id": "s", "command": "touch inside"}).WantField("exit_code", 0)
	agent.Call("session_execute", e2e.Args{"session_id": "s", "command": "touch ~/new"}).WantField("exit_code", 1)
	agent.Call("process_start", e2e.Args{"name": "p", "command": "touch ~/new && sleep 600", "ready_log": "never"}).WantError("NOT_READY")
	if wantAbsent(t, filepath.Join(rig.Home, "new")); rig.Read(kept) != "kept" {
		t.Error("a file outside the roots changed")
	}
}

func TestSandboxKeepsStateAndRCFilesOutOfAWideRoot(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	rig.Config("[policy]\nsandbox = true\nroots = ['~']\n")
	rig.Write(filepath.Join(rig.Home, ".bashrc"), "")
	rig.Write(filepath.Join(rig.Home, "notes", "a"), "")
	agent := sandboxed(t, rig)
	try(agent, "touch ~/notes/b", true)
	for _, command := range []string{"echo >> ~/.bashrc", "echo > ~/.zshrc", "mv ~/.deskrig ~/notes/", "cat ~/.deskrig/config.toml"} {
		try(agent, command, false)
	}
}

func TestSandboxWithHomeInsideTheTempFolder(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	rig.Env = rig.Env.With("TMPDIR", rig.Root)
	agent := sandboxed(t, rig, "--sandbox")
	try(agent, "mktemp && touch a ~/.cache/a", true)
	try(agent, "touch ~/a", false)
}

func TestSandboxDoesNotFollowALinkThatItCouldHaveMade(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	rig.Env = rig.Env.With("GOCACHE", rig.Path("cache"))
	rig.Write(filepath.Join(rig.Home, "notes", "a"), "")
	agent := sandboxed(t, rig, "--sandbox")
	try(agent, "ln -s ~/notes cache", true)
	try(agent, "touch cache/b", false)
}

func TestSandboxedClientCannotUseAnUnconfinedSession(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	rig.Agent().Call("session_create", e2e.Args{"name": "free"}).WantOK()
	agent := sandboxed(t, rig, "--sandbox")
	agent.Call("session_execute", e2e.Args{"session_id": "free", "command": "true"}).WantError("POLICY_DENIED", "sandbox")
	agent.Call("session_send_input", e2e.Args{"session_id": "free", "text": "true"}).WantError("POLICY_DENIED", "sandbox")
}

func TestConfinedProcessGetsNothingFromTheDaemon(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	agent := sandboxed(t, rig, "--sandbox")
	try(agent, "deskrig run -- sh -c 'echo > a'", false)

	// An older kernel lets it connect. Then the mark that it carries gives it
	// away, even with no session above it.
	mark := try(agent, "awk '/resident set/ { printf $5 }' /proc/self/limits", true).Body
	if _, err := strconv.Atoi(mark); err != nil {
		t.Fatalf("the mark is %q", mark)
	}
	out := e2e.Run(t, rig.Program(e2e.Need(t, "prlimit"), "--rss="+mark, e2e.Binary(t), "run", "--", "touch", "a"))
	if wantAbsent(t, rig.Path("a")); !strings.Contains(out.Stderr, "in the sandbox") {
		t.Errorf("a marked process got %+v", out)
	}
}

func TestSandboxClosesTheSocketsOfServicesThatRunCommands(t *testing.T) {
	t.Parallel()
	if abi, _ := ll.LandlockGetABIVersion(); abi < 9 {
		t.Skip("this kernel cannot restrict sockets")
	}
	rig := e2e.NewRig(t)
	run := filepath.Join(rig.Root, "run")
	e2e.Must(t, os.Mkdir(run, 0o700))
	rig.Env = rig.Env.With("XDG_RUNTIME_DIR", run)
	for _, name := range []string{"bus", "db"} {
		listener, err := net.Listen("unix", filepath.Join(run, name))
		e2e.Must(t, err)
		defer listener.Close()
	}
	agent := sandboxed(t, rig, "--sandbox")
	for path, works := range map[string]bool{run + "/db": true, run + "/bus": false, rig.State + "/daemon.sock": false} {
		try(agent, e2e.Need(t, "python3")+` -c 'import socket; socket.socket(socket.AF_UNIX).connect("`+path+`")'`, works)
	}
}
