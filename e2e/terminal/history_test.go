//go:build linux

package terminal_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

func TestThePersonsShellHasTheirHistoryAndAgentsStayOut(t *testing.T) {
	for name, c := range map[string]struct{ shell, rcFile, rc, file, old string }{
		"bash":          {"bash", ".bashrc", "", ".bash_history", "echo old-$((1+1))\n"},
		"bash readonly": {"bash", ".bashrc", "readonly PROMPT_COMMAND=:", ".bash_history", "echo old-$((1+1))\n"},
		"zsh":           {"zsh", ".zshrc", "HISTFILE=~/.zsh_history SAVEHIST=99 HISTSIZE=99", ".zsh_history", "echo old-$((1+1))\n"},
		"pwsh": {
			e2e.Tools("platforms", "pwsh", "bin", "pwsh"), ".config/powershell/profile.ps1", "",
			".local/share/powershell/PSReadLine/ConsoleHost_history.txt", "echo old-$(1+1)\n",
		},
		"fish": {"fish", ".config/fish/config.fish", "", ".local/share/fish/fish_history", "- cmd: echo old-(math 1+1)\n  when: 1\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e2e.Need(t, c.shell)
			rig := e2e.NewRig(t)
			rig.Env = rig.Env.WithAll(map[string]string{
				"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off",
			})
			agent := rig.Agent()
			rig.Write(filepath.Join(rig.Home, c.rcFile), c.rc+"\n")
			file := rig.Write(filepath.Join(rig.Home, c.file), c.old)
			// Or fish would first make completions from every manual page.
			rig.Write(filepath.Join(rig.Home, ".local/share/fish/generated_completions/none"), "")
			person := func(tool string, args e2e.Args) string {
				text, err := json.Marshal(args)
				e2e.Must(t, err)
				return rig.MustCLI("call", tool, "--json", string(text))
			}
			person("session_create", e2e.Args{"name": "mine", "shell": c.shell})
			person("session_send_input", e2e.Args{"session_id": "mine", "keys": []string{"up"}})
			if got := person("session_send_input", e2e.Args{"session_id": "mine", "text": "\n"}); !strings.Contains(got, "old-2") {
				t.Errorf("Up and Enter gave %s", got)
			}
			agent.Call("session_execute", e2e.Args{"session_id": "mine", "command": "echo agent-ran"}).WantBody("agent-ran\n")
			agent.Call("session_send_input", e2e.Args{"session_id": "mine", "text": "echo agent-typed\n"}).WantInBody("agent-typed")
			agent.Call("session_create", e2e.Args{"name": "theirs", "shell": c.shell}).WantOK()
			person("session_send_input", e2e.Args{"session_id": "theirs", "text": "echo agent-shell\n"})
			person("session_send_input", e2e.Args{"session_id": "mine", "text": "echo typed-by-me\n"})
			person("session_close", e2e.Args{"session_id": "theirs"})
			person("session_close", e2e.Args{"session_id": "mine"})

			saved, _ := os.ReadFile(file)
			history := string(saved)
			hasOwn := strings.Contains(history, "echo old-") && strings.Contains(history, "typed-by-me")
			if !hasOwn || strings.Contains(history, "agent-") || strings.Contains(history, "_dr") {
				t.Errorf("the history file holds:\n%s", history)
			}
		})
	}
}
