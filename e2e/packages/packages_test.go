//go:build linux

// Package packages tests Deskrig as people install it, away from the checkout.
package packages

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/deskrig/deskrig/e2e"
)

func run(t *testing.T, dir string, env []string, words ...string) string {
	t.Helper()
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func deskrig(rig *e2e.Rig, program string, args ...string) string {
	rig.T.Helper()
	out := e2e.Run(rig.T, rig.Program(program, args...))
	if out.Code != 0 {
		rig.T.Fatalf("%s %q: %+v", program, args, out)
	}
	return out.Stdout
}

// wantWorks runs the main job and fetches the page.
func wantWorks(t *testing.T, program, version string) *e2e.Rig {
	t.Helper()
	rig := e2e.NewRig(t)
	if got := deskrig(rig, program, "--version") + deskrig(rig, program, "run", "--", "echo", "it runs"); !strings.Contains(got, version) || !strings.HasSuffix(got, "it runs\n") {
		t.Errorf("got %q", got)
	}
	response, err := http.Get(strings.TrimSpace(deskrig(rig, program, "open", "--print")))
	e2e.Must(t, err)
	defer response.Body.Close()
	if page, _ := io.ReadAll(response.Body); !strings.Contains(string(page), "<script") {
		t.Errorf("the page is %s: %.200s", response.Status, page)
	}
	return rig
}

func TestArchiveAndDebRunAndUpgradeLosesNoSession(t *testing.T) {
	e2e.Need(t, "dpkg")
	// Without -trimpath the packages that the other tests compiled are reused.
	dist, root := t.TempDir(), t.TempDir()
	run(t, e2e.Checkout(), []string{"RELEASE_FLAGS="}, "packaging/release", "1.2.3", dist, "linux/"+runtime.GOARCH)
	run(t, dist, nil, "sha256sum", "--check", "checksums.txt")
	name := "deskrig_1.2.3_linux_" + runtime.GOARCH
	run(t, dist, nil, "tar", "-xzf", name+".tar.gz")
	wantWorks(t, filepath.Join(dist, name, "deskrig"), "1.2.3")

	for _, notice := range []string{"The PDFium Authors", "The FreeType Project", "==== github.com/tetratelabs/wazero", "preact"} {
		run(t, dist, nil, "grep", "-qi", notice, filepath.Join(name, "NOTICES.txt"))
	}

	e2e.Must(t, os.MkdirAll(filepath.Join(root, "var/lib/dpkg"), 0o755))
	install := func() {
		run(t, dist, []string{"PATH=" + os.Getenv("PATH") + ":/usr/sbin:/sbin"},
			"dpkg", "--root", root, "--force-not-root", "--log", filepath.Join(root, "log"), "--install", fmt.Sprintf("deskrig_1.2.3_%s.deb", runtime.GOARCH))
	}
	install()
	run(t, root, nil, "cmp", "usr/share/doc/deskrig/NOTICES.txt", filepath.Join(dist, name, "NOTICES.txt"))
	program := filepath.Join(root, "usr/bin/deskrig")
	rig := wantWorks(t, program, "1.2.3")
	deskrig(rig, program, "call", "session_create", "--name", "kept")
	deskrig(rig, program, "call", "session_execute", "--session_id", "kept", "--command", "state=remembered")
	install()
	e2e.Must(t, os.Chtimes(program, time.Time{}, time.Now().Add(time.Hour)))
	if got := deskrig(rig, program, "call", "session_execute", "--session_id", "kept", "--command", "echo $state"); !strings.HasSuffix(got, "\nremembered\n") {
		t.Errorf("after the upgrade: %s", got)
	}

	host := e2e.NewRig(t)
	deskrig(rig, program, "host", "add", "box", "--binary", dist, "--exec", "--", "env", "HOME="+host.Home)
	if got := deskrig(rig, program, "call", "execute_command", "--json", `{"host":"box","command":".deskrig/bin/deskrig --version"}`); !strings.Contains(got, "1.2.3") {
		t.Errorf("the host has %s", got)
	}
}

func TestLoginEntryIsValidAndLeavesNothingOnFailure(t *testing.T) {
	verify := e2e.Need(t, "systemd-analyze")
	rig := e2e.NewRig(t)
	unit := filepath.Join(rig.Home, ".config/systemd/user/deskrig.service")
	rig.Env = rig.Env.With("PATH", rig.Path("bin")+":"+rig.Env.Get("PATH"))
	rig.Write("bin/systemctl", "#!/bin/sh\necho \"$*\" >> calls\n[ ! -e broken ]\n")
	program := rig.Path("100% é $odd/deskrig")
	e2e.Must(t, os.Mkdir(filepath.Dir(program), 0o755))
	e2e.Must(t, os.Symlink(e2e.Binary(t), program))
	rig.Env = rig.Env.With("PATH", filepath.Dir(program)+":"+rig.Env.Get("PATH"))
	rig.MustCLI("daemon", "install")
	if out := run(t, rig.Dir, nil, verify, "verify", unit); strings.Contains(out, "deskrig") || !strings.Contains(rig.Read(unit), "$odd") {
		t.Errorf("systemd says %q of\n%s", out, rig.Read(unit))
	}
	rig.MustCLI("daemon", "start")
	rig.MustCLI("daemon", "install")
	if calls := rig.Read("calls"); strings.Count(calls, "--user enable deskrig.service") != 2 || strings.Count(calls, "--user start deskrig.service") != 1 {
		t.Errorf("it must be started only where none runs:\n%s", calls)
	}
	rig.MustCLI("daemon", "uninstall")
	rig.Write("broken", "")
	out := rig.CLI("daemon", "install")
	if _, err := os.Stat(unit); err == nil || out.Code != 1 {
		t.Errorf("a failed install gave %+v, and its file: %v", out, err)
	}
}

func TestWorkflowsPassActionlint(t *testing.T) {
	actionlint := e2e.Need(t, e2e.Tools("packages", "bin", "actionlint"))
	run(t, e2e.Checkout(), nil, actionlint, ".github/workflows/test.yml", ".github/workflows/release.yml")
}
