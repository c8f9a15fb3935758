// Package xrig gives a test or benchmark a desktop of its own: a virtual X
// server or a headless Wayland compositor, a private session bus and real
// apps. It never touches the desktop of whoever runs it.
package xrig

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

// Patience bounds every wait; it is generous for loaded machines.
const Patience = 60 * time.Second

// T is the part of testing.TB that a rig uses.
type T interface {
	Helper()
	Cleanup(func())
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
}

// Rig is a running desktop. It ends with the test.
type Rig struct {
	// Dir is the apps' home and runtime folder.
	Dir string

	t    T
	vars map[string]string
	// portals has a function that stops each portal of a Gnome rig.
	portals []func()
}

// Need skips the test if a program is missing, or fails it in CI.
func Need(t T, programs ...string) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skipf("the desktop rig needs Linux")
	}
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			if os.Getenv("CI") == "true" {
				t.Fatalf("%s is not installed", program)
			}
			t.Skipf("%s is not installed", program)
		}
	}
}

func newRig(t T) *Rig {
	// Not t.TempDir: its long name would overflow a socket's path.
	dir, err := os.MkdirTemp("", "rig")
	if err != nil {
		t.Fatalf("%v", err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return &Rig{Dir: dir, t: t, vars: map[string]string{"XDG_RUNTIME_DIR": dir}}
}

// Bare starts a 1280x800 X server with nothing on it. The arguments go to
// Xvfb, as in "-screen", "0", "1920x1080x24".
func Bare(t T, args ...string) *Rig {
	t.Helper()
	Need(t, "Xvfb")
	r := newRig(t)
	args = append([]string{"-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1280x800x24"}, args...)
	r.vars["DISPLAY"] = ":" + r.firstLine("Xvfb", args...)
	return r
}

// Start is Bare with a window manager, a session bus and accessibility.
func Start(t T, args ...string) *Rig {
	t.Helper()
	Need(t, "openbox", "dbus-send")
	r := Bare(t, args...)
	r.StartBus()
	// Openbox runs this command once it manages windows.
	r.firstLine("openbox", "--sm-disable", "--startup", "echo ready")
	r.EnableAccessibility()
	return r
}

// EnableAccessibility makes the apps that start from now on show their trees.
func (r *Rig) EnableAccessibility() {
	r.t.Helper()
	r.Output("dbus-send", "--session", "--print-reply", "--dest=org.a11y.Bus", "/org/a11y/bus",
		"org.freedesktop.DBus.Properties.Set", "string:org.a11y.Status", "string:IsEnabled", "variant:boolean:true")
	// A desktop starts this bus at login. Qt 5 gives up if it has to do so itself.
	r.Output("dbus-send", "--session", "--print-reply", "--dest=org.a11y.Bus", "/org/a11y/bus", "org.a11y.Bus.GetAddress")
}

// StartBus gives the rig a session bus of its own.
func (r *Rig) StartBus() {
	r.t.Helper()
	// Browsers would start these on demand, and the one for documents leaves a mount behind.
	for _, name := range []string{"org.freedesktop.portal.Desktop", "org.freedesktop.portal.Documents",
		"org.freedesktop.impl.portal.desktop.gnome"} {
		r.Write("dbus-1/services/"+name+".service", "[D-BUS Service]\nName="+name+"\nExec=/bin/false\n")
	}
	r.vars["DBUS_SESSION_BUS_ADDRESS"] = r.startBus("bus")
}

func (r *Rig) startBus(socket string) (address string) {
	r.t.Helper()
	return r.firstLine("dbus-daemon", "--session", "--nofork", "--print-address", "--address=unix:path="+filepath.Join(r.Dir, socket))
}

// Write makes a file under Dir, and returns its path.
func (r *Rig) Write(name, text string) string {
	r.t.Helper()
	path := filepath.Join(r.Dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		r.t.Fatalf("%v", err)
	}
	return path
}

// WaitForName waits until a program owns a name on the session bus.
func (r *Rig) WaitForName(name string) {
	r.t.Helper()
	Until(r.t, func() error {
		owned := r.Output("dbus-send", "--session", "--print-reply", "--dest=org.freedesktop.DBus", "/",
			"org.freedesktop.DBus.NameHasOwner", "string:"+name)
		if !strings.Contains(owned, "true") {
			return fmt.Errorf("nobody owns %s", name)
		}
		return nil
	})
}

// Vars returns the NAME=value entries that lead a program to this desktop.
func (r *Rig) Vars() []string { return spawn.Env{}.WithAll(r.vars) }

// Env returns a whole environment for a program on this desktop.
func (r *Rig) Env() spawn.Env {
	return append(r.Vars(), "PATH="+os.Getenv("PATH"), "HOME="+r.Dir, "TMPDIR="+r.Dir, "LANG=C.UTF-8", "GSETTINGS_BACKEND=memory",
		"GTK_USE_PORTAL=0", "GIO_USE_VFS=local")
}

// Run starts a program on the desktop. It ends with the test, or at stop.
func (r *Rig) Run(program string, args ...string) (stop func()) {
	r.t.Helper()
	return r.launch(program, args, func(*exec.Cmd) {})
}

func (r *Rig) launch(program string, args []string, prepare func(*exec.Cmd)) (stop func()) {
	r.t.Helper()
	Need(r.t, program)
	ctx, cancel := context.WithCancel(context.Background())
	cmd := r.Env().Command(ctx, program, args...)
	cmd.Dir = r.Dir
	killGroup := cmd.Cancel
	// An X server that is killed outright leaves its socket behind.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = time.Second
	prepare(cmd)
	if err := cmd.Start(); err != nil {
		r.t.Fatalf("starting %s: %v", program, err)
	}
	stop = func() {
		if ctx.Err() == nil {
			cancel()
			_ = cmd.Wait()
			_ = killGroup()
		}
	}
	r.t.Cleanup(stop)
	return stop
}

// firstLine starts a server and waits for the line that says it is ready.
func (r *Rig) firstLine(program string, args ...string) string {
	r.t.Helper()
	out, in, err := os.Pipe()
	if err != nil {
		r.t.Fatalf("%v", err)
	}
	r.t.Cleanup(func() { out.Close() })
	r.launch(program, args, func(cmd *exec.Cmd) { cmd.Stdout = in })
	in.Close()
	_ = out.SetReadDeadline(time.Now().Add(Patience))
	line, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		r.t.Fatalf("%s did not start: %v", program, err)
	}
	return strings.TrimSpace(line)
}

// Output runs a program on the desktop to its end, and returns what it printed.
func (r *Rig) Output(program string, args ...string) string {
	r.t.Helper()
	Need(r.t, program)
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	cmd := r.Env().Command(ctx, program, args...)
	var complaint strings.Builder
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("%s %q: %v: %s", program, args, err, complaint.String())
	}
	return string(out)
}

// Chromium opens a page in a new browser that fills the screen.
func (r *Rig) Chromium(url string, args ...string) (stop func()) {
	r.t.Helper()
	profile, err := os.MkdirTemp(r.Dir, "chromium")
	if err != nil {
		r.t.Fatalf("%v", err)
	}
	return r.Run("chromium", append([]string{
		"--user-data-dir=" + profile, "--no-sandbox", "--test-type", "--no-first-run", "--start-maximized",
		"--disable-gpu", "--disable-dev-shm-usage", "--password-store=basic", "--disable-features=Translate",
		"--disable-background-networking", "--disable-component-update", "--no-proxy-server",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", url,
	}, args...)...)
}

// Until waits for check to return nil, and fails the test with its last error.
func Until(t T, check func() error) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting: %v", err)
		}
		time.Sleep(25 * time.Millisecond)
	}
}

// WantFile waits until a file holds exactly this text.
func WantFile(t T, path, want string) {
	t.Helper()
	Until(t, func() error {
		got, err := os.ReadFile(path)
		if err == nil && string(got) != want {
			return fmt.Errorf("%s holds\n%q, want\n%q", path, got, want)
		}
		return err
	})
}
