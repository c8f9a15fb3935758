package connect

import (
	"os"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/internal/base/doctor"
)

func applyAll(t *testing.T, changes []*Change) {
	t.Helper()
	for _, change := range changes {
		if _, err := change.Apply(); err != nil {
			t.Fatal(err)
		}
	}
}

func connectAll(t *testing.T, p Place, c Client, program string) {
	t.Helper()
	applyAll(t, c.Connect(p, User, Options{Program: program}))
	applyAll(t, c.ConnectHooks(p, program))
}

func disconnectAll(t *testing.T, p Place, c Client) {
	t.Helper()
	applyAll(t, append(c.DisconnectHooks(p), c.Disconnect(p, User)...))
}

func wantHooks(t *testing.T, p Place, c Client, status doctor.Status, detail string) {
	t.Helper()
	if got, _ := c.CheckHooks(p, installed.Program); got.Status != status || !strings.Contains(got.Detail, detail) {
		t.Errorf("%s: got %v, want %s with %q", c.Name, got, status, detail)
	}
}

func TestHooksComeAndGoWithoutATrace(t *testing.T) {
	for _, name := range []string{"claude", "codex", "gemini", "opencode", "cursor", "vscode"} {
		for _, system := range []string{"linux", "windows"} {
			p, c := scratch(t), named(t, name)
			p.Env, p.OS = p.Env.With("DESKRIG_HOME", t.TempDir()), system
			wantHooks(t, p, c, doctor.Warn, "missing")
			connectAll(t, p, c, "/old/it's here/deskrig")
			wantHooks(t, p, c, doctor.Warn, "stale")
			connectAll(t, p, c, installed.Program)
			wantHooks(t, p, c, doctor.OK, "")
			disconnectAll(t, p, c)
			if left, _ := os.ReadDir(p.Home); len(left) > 0 {
				t.Errorf("%s on %s left %v", name, system, left)
			}
		}
	}
}

func TestThePersonsOwnHooksKeepTheirBytes(t *testing.T) {
	const theirs = `{"matcher": "Bash", "hooks": [{"type": "command", "command": "deskrig hook claude"}]}`
	for name, path := range map[string]string{"claude": ".claude/settings.json", "codex": ".codex/hooks.json", "cursor": ".cursor/hooks.json"} {
		for _, original := range []string{
			"", "{}\n", `{"hooks":null}`, `{"version":1,"hooks":{"Stop":[],"stop":null}}`,
			"\uFEFF{\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [\r\n\t\t\t" + theirs + ", // mine\r\n\t\t],\r\n\t},\r\n}\r\n",
		} {
			p, c := scratch(t), named(t, name)
			save(t, p.home(path), original)
			connectAll(t, p, c, "/old/deskrig")
			connectAll(t, p, c, installed.Program)
			got := content(t, p.home(path))
			if strings.Contains(got, "/old/") || strings.Contains(got, theirs) != strings.Contains(original, theirs) {
				t.Errorf("%q became %q", original, got)
			}
			disconnectAll(t, p, c)
			if got := content(t, p.home(path)); got != original {
				t.Errorf("%s: %q came back as %q", name, original, got)
			}
		}
	}
}

func TestWhatWasAddedAfterOurHooksStays(t *testing.T) {
	p, c := scratch(t), named(t, "codex")
	list, config := p.home(".codex/hooks.json"), p.home(".codex/config.toml")
	save(t, config, "model = 'm'\n")
	connectAll(t, p, c, installed.Program)
	save(t, list, strings.Replace(content(t, list), "}]}]", `}]},{"hooks":["theirs"]}]`, 1))
	save(t, config, content(t, config)+"\n[hooks.state.theirs]\ntrusted_hash = 'x'\n")
	disconnectAll(t, p, c)
	if got := strings.Join(strings.Fields(content(t, list)), ""); got != `{"hooks":{"SessionEnd":[{"hooks":[]},{"hooks":["theirs"]}]}}` {
		t.Errorf("the list became %s", got)
	}
	if got := content(t, config); got != "model = 'm'\n\n[hooks.state.theirs]\ntrusted_hash = 'x'\n" {
		t.Errorf("the config became %q", got)
	}
}

func TestDoctorFindsHooksThatWouldNotRun(t *testing.T) {
	p, codex, claude, opencode := scratch(t), named(t, "codex"), named(t, "claude"), named(t, "opencode")
	connectAll(t, p, codex, installed.Program)
	config := p.home(".codex/config.toml")
	trusted := content(t, config)
	save(t, config, strings.Replace(trusted, "sha256:", "sha256:0", 1))
	wantHooks(t, p, codex, doctor.Warn, "as trusted")
	save(t, config, trusted+"enabled = false\n")
	wantHooks(t, p, codex, doctor.Warn, "switched off")

	connectAll(t, p, claude, installed.Program)
	save(t, join(p.Project, ".claude/settings.json"), `{"disableAllHooks":true}`)
	wantHooks(t, p, claude, doctor.Warn, "switched off")

	plugin := p.home(".config/opencode/plugins/deskrig.js")
	save(t, plugin, "// mine")
	connectAll(t, p, opencode, installed.Program)
	wantHooks(t, p, opencode, doctor.Warn, "is not Deskrig's")
	disconnectAll(t, p, opencode)
	if got := content(t, plugin); got != "// mine" {
		t.Errorf("the person's plugin became %q", got)
	}
}
