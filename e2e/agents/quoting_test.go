//go:build linux

package agents_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/internal/agents/hooks"
)

func TestAHooksCommandSurvivesItsShell(t *testing.T) {
	t.Parallel()
	r := e2e.NewRig(t)
	r.Env = r.Env.WithAll(map[string]string{"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1", "POWERSHELL_TELEMETRY_OPTOUT": "1"})
	pwsh := []string{e2e.Need(t, e2e.Tools("platforms", "pwsh", "bin", "pwsh")), "-NoProfile", "-Command"}
	bash := []string{"bash", "-c"}
	const plain, odd = "张三", "O'Neil & ‘Co’ $HOME `x` (1); 100%"
	for _, each := range []struct {
		kind, folder string
		windows      bool
		shell        []string
	}{
		{"codex", odd, false, bash},
		{"codex", odd, true, pwsh},
		{"claude", odd, true, pwsh},
		{"claude", plain, true, pwsh},
		{"claude", plain, true, bash},
	} {
		home := r.Path(each.folder)
		program := r.Write(filepath.Join(home, "deskrig"), "#!/bin/sh\nprintf '<%s>' \"$@\"; cat; exit 2\n")
		runner := hooks.Runner{Program: program, Home: home, Windows: each.windows}
		command := runner.Command(each.kind)
		cmd := r.Program(each.shell[0], append(each.shell[1:], command)...)
		cmd.Stdin = strings.NewReader(`{"prompt":"好"}`)
		want := "<hook><" + each.kind + "><--home><" + home + `>{"prompt":"好"}`
		if out := e2e.Run(t, cmd); out.Code != 0 || strings.TrimSpace(out.Stdout) != want || !hooks.IsCommand(command) {
			t.Errorf("%s gave %+v", command, out)
		}
		asks := strings.Contains(runner.File(each.kind), `"shell": "powershell"`)
		if asks != (each.kind == "claude" && each.folder == odd) {
			t.Errorf("the hooks are %s", runner.File(each.kind))
		}
	}
}
