//go:build unix

package shell

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

// These run the scripts of other systems in this one's shells.

// scratch returns an environment whose home has these files, and whose PATH starts there.
func scratch(t *testing.T, files map[string]string) spawn.Env {
	home := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(home, name), []byte(text+"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return spawn.Env{"HOME=" + home, "PATH=" + home + ":" + os.Getenv("PATH"), "POWERSHELL_TELEMETRY_OPTOUT=1"}
}

func need(t *testing.T, program string) string {
	path, err := spawn.Env(os.Environ()).LookPath("", program)
	if err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	return path
}

func TestProfileIsReadWhereTerminalsAreLogins(t *testing.T) {
	for _, test := range []struct {
		shell string
		login bool
		files map[string]string
		want  string
	}{
		{"zsh", true, map[string]string{".zprofile": "order+=p", ".zshrc": "order+=r", ".zlogin": "order+=l"}, "prl"},
		{"zsh", false, map[string]string{".zprofile": "order+=p", ".zshrc": "order+=r"}, "r"},
		{"bash", true, map[string]string{".bash_profile": "order+=p", ".bashrc": "order+=r"}, "pr"},
		{"bash", true, map[string]string{".bash_profile": "order+=p; . ~/.bashrc", ".bashrc": "order+=r"}, "pr"},
		{"bash", false, map[string]string{".bash_profile": "order+=p", ".bashrc": "order+=r"}, "r"},
	} {
		in := NewIntegration(filepath.Join(t.TempDir(), "shell"), DialectOf(test.shell))
		in.system = system{loginTerminals: test.login}
		args, env, err := in.Launch(scratch(t, test.files), true)
		if err != nil {
			t.Fatal(err)
		}
		out, _ := env.Command(t.Context(), need(t, test.shell), append(args, "-c", "echo $order")...).Output()
		if got := strings.TrimSpace(string(out)); got != test.want {
			t.Errorf("%+v read %q", test, got)
		}
	}
}

func TestOlderConsolesPaintLate(t *testing.T) {
	for build, late := range map[uint32]bool{19045: true, 22621: true, 22631: true, 26100: false} {
		if (system{windows: true, build: build}).paintsLate() != late {
			t.Errorf("build %d is taken for %v", build, !late)
		}
	}
}

func TestPowerShellOnWindows(t *testing.T) {
	tools := os.Getenv("DESKRIG_TEST_TOOLS")
	if tools == "" {
		tools = filepath.Join(os.Getenv("HOME"), ".cache", "deskrig-test")
	}
	pwsh := need(t, filepath.Join(tools, "platforms", "pwsh", "bin", "pwsh"))
	env := scratch(t, map[string]string{"npm.ps1": `"script $args"`, "npm.cmd": "#!/bin/sh\necho batch $@", "only.ps1": "'only'"})
	for policy, want := range map[string]string{"Restricted": "batch", "RemoteSigned": "script"} {
		in := NewIntegration(filepath.Join(t.TempDir(), "shell"), DialectOf("pwsh"))
		in.system = system{windows: true}
		args, err := in.Once("'中文'; npm ci; only")
		if err != nil {
			t.Fatal(err)
		}
		// As on a stock system, and with no variable OS.
		args[len(args)-1] = "[Console]::OutputEncoding = [Text.Encoding]::ASCII; function Get-ExecutionPolicy { '" + policy + "' }; " +
			args[len(args)-1]
		out, err := env.Command(t.Context(), pwsh, args...).CombinedOutput()
		if string(out) != "中文\n"+want+" ci\nonly\n" || err != nil {
			t.Errorf("under %s it printed %q, %v", policy, out, err)
		}
	}
}
