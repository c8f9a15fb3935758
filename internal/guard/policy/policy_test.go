//go:build unix

package policy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/tool"
)

func (r *rig) reading(name string) tool.Effects {
	return tool.Effects{Reads: []string{filepath.Join(r.home, name)}}
}

func (r *rig) writing(name string) tool.Effects {
	return tool.Effects{Writes: []tool.Write{{Path: filepath.Join(r.home, name), Undoable: true}}}
}

func (r *rig) running(text string) tool.Effects {
	return tool.Effects{Commands: []tool.Command{r.command(text)}}
}

func (r *rig) wantVerdict(what string, effects tool.Effects, want Decision) {
	r.t.Helper()
	if v := r.judge(effects); v.Decision() != want {
		r.t.Errorf("%s: %s, want %s %v %v", what, v.Decision(), want, v.Refusal, v.Concerns)
	}
}

func TestModes(t *testing.T) {
	r := newRig(t)
	removal := tool.Effects{Writes: []tool.Write{{Path: filepath.Join(r.caller.Dir, "README.md"), Removes: true, Undoable: true}}}
	for what, c := range map[string]struct {
		effects tool.Effects
		// In read_only, strict, standard and trusted.
		want string
	}{
		"a read":             {r.reading("elsewhere/a"), "allow allow allow allow"},
		"a credential":       {r.reading(".aws/credentials"), "ask ask ask allow"},
		"a write":            {r.writing("project/a"), "deny ask allow allow"},
		"a temporary file":   {r.writing("../tmp/b"), "deny ask allow allow"},
		"a write elsewhere":  {r.writing("project2/a"), "deny ask ask allow"},
		"the config":         {r.writing(".deskrig/config.toml"), "deny deny deny deny"},
		"a removal":          {removal, "deny twice allow allow"},
		"a write for good":   {tool.Effects{Writes: []tool.Write{{Path: removal.Writes[0].Path}}}, "deny twice ask allow"},
		"removing home":      {tool.Effects{Writes: []tool.Write{{Path: r.home, Removes: true, Undoable: true}}}, "deny deny deny deny"},
		"a listing":          {r.running("ls | wc -l"), "deny allow allow allow"},
		"a build":            {r.running("make"), "deny ask allow allow"},
		"a redirection":      {r.running("ls > a"), "deny ask allow allow"},
		"a force push":       {r.running("git push -f"), "deny twice ask allow"},
		"a rehearsal":        {tool.Effects{Commands: r.running("git push -f").Commands, DryRun: true}, "allow allow allow allow"},
		"a fatal rehearsal":  {tool.Effects{Commands: r.running("mkfs /dev/sda").Commands, DryRun: true}, "deny deny deny deny"},
		"a foreign process":  {tool.Effects{Kills: []tool.Process{{PID: 7}}}, "deny twice ask allow"},
		"another project":    {tool.Effects{Project: "/srv/other"}, "ask ask ask allow"},
		"the mouse":          {tool.Effects{Input: true}, "deny ask ask allow"},
		"the microphone":     {tool.Effects{Microphone: true}, "deny ask ask allow"},
		"closing a terminal": {tool.Effects{Change: true, Project: r.caller.Project}, "deny allow allow allow"},
	} {
		var got []string
		for _, r.cfg.Policy.Mode = range config.Modes {
			v := r.judge(c.effects)
			if got = append(got, string(v.Decision())); v.Twice && v.Decision() == Ask {
				got[len(got)-1] = "twice"
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: %v, want %s", what, got, c.want)
		}
	}
}

func TestRoots(t *testing.T) {
	r := newRig(t)
	r.caller.Project, r.caller.ClientRoots = r.home, []string{"/", filepath.Dir(r.home), filepath.Join(r.home, "declared")}
	r.wantVerdict("home as the project", r.writing("a"), Ask)
	r.wantVerdict("a client's root", r.writing("declared/a"), Allow)

	r.caller.Env = r.caller.Env.With("TMPDIR", filepath.Dir(r.home))
	r.wantVerdict("a home inside the temp folder", r.writing("a"), Ask)

	if err := os.Symlink(r.write("dotfiles/zshrc", ""), filepath.Join(r.home, ".zshrc")); err != nil {
		t.Fatal(err)
	}
	r.cfg = config.Default()
	r.cfg.Policy.Roots = []string{"~"}
	r.wantVerdict("a configured root", r.writing("a"), Allow)
	for _, name := range []string{".bashrc", "dotfiles/zshrc", ".claude.json", ".codex/config.toml", ".ssh/authorized_keys",
		"project/.mcp.json", "project/.cursor/mcp.json", "project/.claude/settings.local.json"} {
		r.wantVerdict(name, r.writing(name), Ask)
	}
}

func TestCredentialFiles(t *testing.T) {
	r := newRig(t)
	r.write("project/tls.pem", "-----BEGIN EC PRIVATE KEY-----\n")
	r.write("project/ca.pem", "-----BEGIN CERTIFICATE-----\n")
	guarded := r.policy.Guarded(r.cfg, r.caller, "")
	for name, want := range map[string]Decision{
		".ssh/work": Ask, "project/id_rsa": Ask, "project/tls.pem": Ask, ".config/gcloud/a.db": Ask,
		".mozilla/firefox/a/logins.json": Ask, ".deskrig/tokens.json": Ask,
		".ssh/work.pub": Allow, ".ssh/config": Allow, "project/ca.pem": Allow, "project/.env": Allow, "project/.npmrc": Allow,
		".bashrc": Allow, ".sshfoo": Allow,
		".deskrig/captures/a.png": Allow,
	} {
		r.wantVerdict(name, r.reading(name), want)
		if guarded(filepath.Join(r.home, name)) != (want == Ask) {
			t.Errorf("a walk and a read disagree about %s", name)
		}
	}
}

func TestNobodyHasMoreRightsThanWhoTheyActFor(t *testing.T) {
	r := newRig(t)
	r.cfg.Clients = map[string]config.Client{"boss": {Mode: config.Trusted}, "reader": {Mode: config.ReadOnly}}
	creator := *r.caller
	r.caller.Client, r.caller.Project = "boss", filepath.Join(r.home, "other")
	r.wantVerdict("by itself", r.running("git push -f"), Allow)

	r.caller.Creator = &creator
	r.wantVerdict("another client's name", r.running("git push -f"), Ask)
	r.wantVerdict("another folder", r.writing("other/a"), Ask)
	creator.Client = "reader"
	r.wantVerdict("a reader's session", r.writing("project/a"), Deny)
	creator.Client, creator.Sandbox = "boss", true
	r.wantVerdict("out of the sandbox by a file tool", r.writing("a"), Ask)
	r.wantVerdict("out of the sandbox by a session", tool.Effects{Commands: []tool.Command{{Text: "ls", Unconfined: true}}}, Deny)

	r.caller.Creator, r.caller.Forwarded = nil, &tool.Forwarded{Mode: config.Standard, DenyCommands: []string{"zap"}}
	r.wantVerdict("the caller's own mode", r.running("git push -f"), Ask)
	r.wantVerdict("the caller's own list", r.running("zap"), Deny)
}

func TestAPersonStandsInForASandboxThatCannotBeEnforced(t *testing.T) {
	r := newRig(t)
	r.policy.NoSandbox = true
	r.cfg.Policy.Mode = config.Trusted
	r.want(Allow, "ls")
	r.caller.Sandbox = true
	r.want(Ask, "ls\nnpm test")
	r.wantVerdict("a key", tool.Effects{Commands: []tool.Command{{Text: "Z", Shell: "vim", Typed: true}}}, Ask)
	r.wantVerdict("a write in the project", r.writing("project/a"), Allow)
	r.wantVerdict("a write elsewhere", r.writing("elsewhere/a"), Ask)
	r.cfg.Policy.Mode = config.Standard
	if v := r.check(r.command("touch ~/a")); len(v.Concerns) != 2 {
		t.Errorf("no kernel stops a write outside the roots, so it needs an answer of its own: %v", v.Concerns)
	}
}

func TestAnApplicationsFolderIsNoRoot(t *testing.T) {
	r := newRig(t)
	app := filepath.Dir(r.write("editor/v8_context_snapshot.bin", ""))
	r.caller.Project = app
	r.caller.ClientRoots = []string{app}
	r.wantVerdict("a write", r.writing("editor/a"), Ask)
}
