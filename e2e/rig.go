// Package e2e is the harness of the end-to-end tests in the folders below: the
// real program, in a scratch home, driven by a real MCP client.
package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

// freePorts keeps a test away from the ports of a Deskrig that is in use.
const freePorts = "\n[http]\nport = 0\n[bridge]\nport = 0\n"

// Rig is one user's machine: a home folder, a project and a daemon of its own,
// which is stopped when the test ends.
type Rig struct {
	T testing.TB

	// Root holds Home, Dir (the project) and the temp folder. State is
	// Deskrig's own folder in Home.
	Root, Home, Dir, State string

	// Env is given to programs started from now on.
	Env spawn.Env
}

// NewRig makes the folders. The first call starts the daemon.
func NewRig(t testing.TB) *Rig {
	t.Helper()
	// Not t.TempDir: socket paths must be short.
	root, err := os.MkdirTemp("", "rig")
	Must(t, err)
	root, err = filepath.EvalSymlinks(root)
	Must(t, err)
	r := &Rig{T: t, Root: root, Home: filepath.Join(root, "home"), Dir: filepath.Join(root, "project")}
	r.State = filepath.Join(r.Home, ".deskrig")
	temp := filepath.Join(root, "tmp")
	for _, dir := range []string{r.State, r.Dir, temp} {
		Must(t, os.MkdirAll(dir, 0o700))
	}
	r.Env = spawn.Scrubbed(os.Environ()).Without("DESKRIG_HOME", "DESKRIG_LOG", "LC_ALL", "LC_CTYPE").WithAll(map[string]string{
		"HOME": r.Home, "USERPROFILE": r.Home, "TMPDIR": temp, "LANG": "C.UTF-8", "SHELL": "/bin/bash",
		"PATH":   filepath.Dir(Binary(t)) + string(filepath.ListSeparator) + os.Getenv("PATH"),
		"GORACE": "atexit_sleep_ms=0 log_path=" + filepath.Join(root, "race"),
	})
	r.Config("")
	t.Cleanup(r.close)
	return r
}

func (r *Rig) close() {
	if out := r.CLI("daemon", "stop"); out.Code != 0 {
		r.T.Errorf("the daemon did not stop: %s", out.Stderr)
		r.KillDaemon()
		_ = os.RemoveAll(r.State) // a keeper without a home ends what it holds, and itself
	}
	races, _ := filepath.Glob(filepath.Join(r.Root, "race.*"))
	for _, path := range races {
		r.T.Errorf("data race:\n%s", r.Read(path))
	}
	if log, _ := os.ReadFile(filepath.Join(r.State, "daemon.log")); r.T.Failed() {
		r.T.Logf("daemon.log:\n%s", log[max(0, len(log)-4000):])
	}
	_ = os.RemoveAll(r.Root)
}

// Config replaces config.toml. Unless the text names a port, free ones are used.
func (r *Rig) Config(text string) {
	r.T.Helper()
	if !strings.Contains(text, "[http]") && !strings.Contains(text, "[bridge]") {
		text += freePorts
	}
	// Whole or not at all, since a daemon may be reading it.
	path := filepath.Join(r.State, "config.toml")
	Must(r.T, os.Rename(r.Write(path+".new", text), path))
}

// Path makes a path in the project absolute.
func (r *Rig) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(r.Dir, name)
}

// Write makes a file and its folders, and returns its path. A script is executable.
func (r *Rig) Write(name, content string) string {
	r.T.Helper()
	path, mode := r.Path(name), os.FileMode(0o644)
	Must(r.T, os.MkdirAll(filepath.Dir(path), 0o755))
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
		// A child forked meanwhile would hold the file open, and running it
		// would fail with "text file busy".
		defer holdForks()()
	}
	Must(r.T, os.WriteFile(path, []byte(content), mode))
	return path
}

// Read returns a file's content.
func (r *Rig) Read(name string) string {
	r.T.Helper()
	data, err := os.ReadFile(r.Path(name))
	Must(r.T, err)
	return string(data)
}

// Command prepares deskrig with these arguments, in the project.
func (r *Rig) Command(args ...string) *exec.Cmd {
	return r.Program(Binary(r.T), args...)
}

// Program prepares any program in the rig's environment, in the project.
func (r *Rig) Program(name string, args ...string) *exec.Cmd {
	cmd := r.Env.Command(context.Background(), name, args...)
	cmd.Dir = r.Dir
	return cmd
}

// Output is what a program printed, and its exit code.
type Output struct {
	Stdout, Stderr string
	Code           int
}

// CLI runs deskrig to its end.
func (r *Rig) CLI(args ...string) Output {
	r.T.Helper()
	return Run(r.T, r.Command(args...))
}

// MustCLI runs deskrig, which must succeed, and returns its standard output.
func (r *Rig) MustCLI(args ...string) string {
	r.T.Helper()
	out := r.CLI(args...)
	if out.Code != 0 {
		r.T.Fatalf("deskrig %q: exit %d\n%s%s", args, out.Code, out.Stdout, out.Stderr)
	}
	return out.Stdout
}

// Run runs a prepared program to its end.
func Run(t testing.TB, cmd *exec.Cmd) Output {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, Patience
	Must(t, cmd.Start())
	hung := time.AfterFunc(4*Patience, func() { _ = cmd.Process.Kill() })
	if err := cmd.Wait(); !hung.Stop() || err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatalf("%s hung or failed: %v\n%s%s", cmd, err, &stdout, &stderr)
	}
	return Output{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
}

// Status is what deskrig daemon status tells.
type Status struct {
	Running    bool
	PID        int
	KeeperPID  int `json:"keeper_pid"`
	Clients    int
	Goroutines int
	HTTP       string
	Bridge     string
}

// Status asks the daemon, without starting one.
func (r *Rig) Status() Status {
	r.T.Helper()
	var status Status
	Must(r.T, json.Unmarshal([]byte(r.CLI("daemon", "status", "--json").Stdout), &status))
	return status
}

// Listen turns on the loopback ports, and returns the status with their addresses.
func (r *Rig) Listen() Status {
	r.T.Helper()
	r.MustCLI("daemon", "start", "--http")
	return r.Status()
}

// Token makes a token; flags are those of deskrig token add.
func (r *Rig) Token(name string, flags ...string) string {
	r.T.Helper()
	return strings.TrimSpace(r.MustCLI(append([]string{"token", "add", name}, flags...)...))
}

// PowerCut ends the daemon and its keeper at once, so that neither can tidy up.
func (r *Rig) PowerCut() {
	r.T.Helper()
	status := r.Status()
	if status.KeeperPID != 0 {
		freeze(r.T, status.KeeperPID)
	}
	r.KillDaemon()
	if status.KeeperPID != 0 {
		Kill(r.T, status.KeeperPID)
	}
}

// KillDaemon ends the daemon as a crash would. The keeper starts another, if it holds anything.
func (r *Rig) KillDaemon() {
	r.T.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(r.Read(filepath.Join(r.State, "daemon.pid"))))
	Must(r.T, err)
	Kill(r.T, pid)
}

// Kill ends one of the test's processes, and waits until it has gone.
func Kill(t testing.TB, pid int) {
	t.Helper()
	process, err := os.FindProcess(pid)
	Must(t, err)
	Must(t, process.Kill())
	WantGone(t, pid)
}
