package core

import (
	"context"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sys/unix"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/internal/base/ipc"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// mustScript runs a shell script in the project, and returns its output.
func mustScript(rig *e2e.Rig, script string) string {
	rig.T.Helper()
	out := e2e.Run(rig.T, rig.Program("bash", "-ec", script))
	if out.Code != 0 {
		rig.T.Fatalf("%s: exit %d\n%s%s", script, out.Code, out.Stdout, out.Stderr)
	}
	return strings.TrimSpace(out.Stdout)
}

func TestTheDaemonKeepsNoDescriptorOfItsFirstCaller(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	mustScript(rig, `flock x.lock deskrig call process_start --name idle --command 'echo up; sleep 600' --ready_log up`)
	lock := flock.New(rig.Path("x.lock"))
	defer lock.Close()
	if isFree, err := lock.TryLock(); !isFree {
		t.Errorf("the lock is still held: %v", err)
	}
}

func TestEachCallerHasItsOwnUmask(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	// The first starts the daemon. One of the others is stricter, and one laxer.
	for _, umask := range []fs.FileMode{0o027, 0o077, 0o002} {
		name := fmt.Sprintf("%03o", uint32(umask))
		mustScript(rig, strings.ReplaceAll(`umask MASK
			deskrig run -- touch MASK-command
			deskrig call file_write --path MASK-parent/file --content text
			deskrig call dir_create --path MASK-folder
			deskrig call session_create --name shellMASK --no_rc
			deskrig call session_execute --session_id shellMASK --command 'touch MASK-shell'
			deskrig call process_start --name sMASK --command 'touch MASK-service; echo up; sleep 600' --ready_log up`,
			"MASK", name))
		for suffix, perm := range map[string]fs.FileMode{
			"command": 0o666, "parent": 0o777, "parent/file": 0o666, "folder": 0o777, "shell": 0o666, "service": 0o666,
		} {
			info, err := os.Stat(rig.Path(name + "-" + suffix))
			e2e.Must(t, err)
			if info.Mode().Perm() != perm&^umask {
				t.Errorf("%s-%s is %v", name, suffix, info.Mode())
			}
		}
		if env := mustScript(rig, "umask "+name+"; deskrig run -- env"); strings.Contains(env, "umask=") {
			t.Errorf("a command's environment has the umask:\n%s", env)
		}
	}
}

func TestEachCallerHasItsOwnNiceValue(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	own := spawn.Nice()
	if own > 16 {
		t.Skip("there is no lower priority to try")
	}
	run := func(more int) (daemon int) {
		if got := mustScript(rig, fmt.Sprintf("nice -n %d deskrig run -- nice", more)); got != strconv.Itoa(own+more) {
			t.Errorf("a caller at %d ran a command at %s", own+more, got)
		}
		return rig.Status().PID
	}
	first := run(3)
	// Only root could raise the priority, so the daemon must have been replaced.
	if second := run(0); (own+3 > 0 && second == first) || run(2) != second {
		t.Errorf("the daemons were %d, %d and %d", first, second, rig.Status().PID)
	}
}

func TestRootStaysOutOfAUsersFolder(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	rig := e2e.NewRig(t)
	const user = 54321
	home := filepath.Join(rig.Root, "ann")
	state := filepath.Join(home, ".deskrig")
	for _, made := range []string{home, state} {
		e2e.Must(t, os.Mkdir(made, 0o700))
		e2e.Must(t, os.Chown(made, user, user))
		// This is all that sudo -E changes.
		cmd := rig.Command("run", "--", "true")
		cmd.Env = rig.Env.WithAll(map[string]string{"HOME": home, "SUDO_UID": strconv.Itoa(user)})
		if out := e2e.Run(t, cmd); out.Code == 0 || !strings.Contains(out.Stderr, "sudo -H") {
			t.Errorf("%+v", out)
		}
		if left, _ := os.ReadDir(made); len(left) > 0 {
			t.Errorf("root made %v in %s", left, made)
		}
	}
}

func TestAtTheLimitOnOpenFilesCallsAreBusyAndStopWorks(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	mustScript(rig, "ulimit -n 256; deskrig daemon start")
	agent := rig.Agent()
	agent.Tools()
	results := make([]*e2e.Result, 150)
	var all sync.WaitGroup
	for i := range results {
		all.Go(func() { results[i], _ = agent.Try(t.Context(), "session_create", e2e.Args{"command": "cat"}) })
	}
	all.Wait()
	var ids []string
	for _, result := range results {
		if strings.HasPrefix(result.Text, `{"ok":true`) {
			ids = append(ids, result.Str("session_id"))
		} else {
			result.WantError("BUSY", "ulimit -n")
		}
	}
	if len(ids) < 20 || len(ids) == len(results) {
		t.Fatalf("%d sessions were started", len(ids))
	}
	for _, id := range ids[:3] {
		agent.Call("session_close", e2e.Args{"session_id": id}).WantOK()
	}
	agent.Call("execute_command", e2e.Args{"command": "true"}).WantOK()

	// Each stands for an agent that has connected, and is idle.
	for range 100 {
		conn, err := net.Dial("unix", ipc.Address(rig.State))
		e2e.Must(t, err)
		defer conn.Close()
	}
	rig.MustCLI("ls")
	pid := rig.Status().PID
	rig.MustCLI("daemon", "stop")
	e2e.WantGone(t, pid)
}

func TestLargeCallsWaitTheirTurn(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	text := strings.Repeat(strings.Repeat("x", 99)+"\n", 10_000)
	rig.Write("large.txt", text)
	status := rig.Listen()
	onStdio := rig.Agent("--max-wait", "3m")
	overHTTP := rig.Connect(e2e.AgentOptions{Transport: &sdk.StreamableClientTransport{
		Endpoint: "http://" + status.HTTP + "/mcp", HTTPClient: e2e.Bearer(rig.Token("reader")),
	}})
	capped := []int{status.PID, onStdio.Front.Process.Pid}
	for _, pid := range capped {
		if !e2e.Race() { // which maps far more
			e2e.Must(t, unix.Prlimit(pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: 512 << 20, Max: unix.RLIM_INFINITY}, nil))
		}
	}
	atOnce := func(agent *e2e.Agent, calls int, name string, args e2e.Args, body string) {
		var all sync.WaitGroup
		for range calls {
			all.Go(func() {
				result, err := agent.Try(context.Background(), name, args)
				if err != nil {
					t.Errorf("%s: %v", name, err)
				} else if !strings.HasPrefix(result.Text, `{"ok":true`) || result.Body != body {
					t.Errorf("%s: %.300s", name, result.Text)
				}
			})
		}
		all.Wait()
	}
	read := e2e.Args{"path": rig.Path("large.txt"), "limit": 1 << 20}
	atOnce(onStdio, 300, "file_read", read, text)
	atOnce(overHTTP, 100, "file_read", read, text)
	atOnce(onStdio, 100, "file_write", e2e.Args{"path": "copy.txt", "content": text}, "")
	for _, pid := range capped {
		_, peak, _ := strings.Cut(rig.Read(fmt.Sprintf("/proc/%d/status", pid)), "VmHWM:")
		t.Logf("process %d peaked at %s KiB", pid, strings.Fields(peak)[0])
	}
	if rig.Status().PID != status.PID {
		t.Error("the daemon died")
	}
}
