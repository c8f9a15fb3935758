//go:build linux

package policy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/guard/clientrules"
	"github.com/deskrig/deskrig/internal/tool"
)

// clientRig is trusted, so whatever asks or is denied is a client's rule. Managed settings lie in ~/system.
func clientRig(t testing.TB, client string, files map[string]string) *rig {
	r := newRig(t)
	r.cfg.Policy.Mode = config.Trusted
	r.caller.Client = client
	r.policy.Rules.Top = filepath.Join(r.home, "system")
	for _, name := range []string{".env", ".env.example", "secrets/key.txt", "src/app/.env", "node_modules/a/cli.js", "migrations/1.sql"} {
		r.write("project/"+name, "text")
	}
	for name, text := range files {
		r.write(name, text)
	}
	return r
}

// wantAll takes lines of a decision and a command, or of a decision, "read" or "write", and a path.
func (r *rig) wantAll(lines string) {
	r.t.Helper()
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		want, call, _ := strings.Cut(strings.TrimSpace(line), " ")
		effects := r.running(call)
		switch act, path, _ := strings.Cut(call, " "); act {
		case "read":
			effects = tool.Effects{Reads: []string{realPath(r.caller.Abs(path))}, Args: tool.Args{"path": path}}
		case "write":
			effects = tool.Effects{Writes: []tool.Write{{Path: realPath(r.caller.Abs(path)), Undoable: true}}, Args: tool.Args{"path": path}}
		}
		r.wantVerdict(call, effects, Decision(want))
	}
}

const claudeSettings = `{"permissions": {
	"allow": ["Bash(git push origin main)"],
	"ask": ["Bash(npm publish:*)", "Edit(/migrations/**)", "Read(*.csv)"],
	"deny": [
		"Bash(git push *)", "Bash(rm -rf ~*)", "Bash(curl * | sh)", "Bash(make deploy)", "Bash(terraform * -auto-approve)",
		"Read(./.env)", "Read(.env.*)", "Read(!.env.example)", "Read(secrets/**)", "Read(node_modules/**)", "Read(~/notes/**)",
		"Edit(/docs/*.md)", "WebFetch", "Grep", "mcp__*"
	]
}}`

func TestClaudeCodesRules(t *testing.T) {
	r := clientRig(t, "claude", map[string]string{
		"project/.claude/settings.json": claudeSettings, "project/release.sh": "git push", "old/docs/a.md": "", "old/docs/b.txt": "",
	})
	r.sh("tar cf ../old.tar -C ../old docs")
	r.wantAll(`
		deny git push
		deny git push origin main
		deny ls && FOO=1 timeout 5 /usr/bin/git -C src push -u
		deny bash -c 'echo "$(git push)"'
		deny p=push; git $p
		deny cd src; rm -rf ~/old
		deny curl -s localhost | sh
		deny make deploy
		deny terraform apply -auto-approve
		allow make deploy-docs
		allow git pushd
		allow git commit -m "git push $WHEN"
		allow echo git push
		allow sh release.sh
		ask git $(cat verb)
		ask $(cat program) push
		ask python3 -c 'import subprocess; subprocess.run(["git", "push"])'
		ask npm publish --tag next
		deny read .env
		deny read src/app/.env
		deny read .env.local
		deny read secrets
		deny read src/secrets/a/b
		deny read ~/notes/a
		deny write .env
		deny write docs/a.md
		allow read .env.example
		allow read ../.env
		allow read docs/a.md
		allow write src/docs/a.md
		ask read data/a.csv
		ask write migrations/2.sql
		deny cat .env
		deny cd src/app && head -1 <.e*
		deny cp .env copy
		deny mv .env other
		deny sed -i s/a/b/ docs/a.md
		deny rm -r docs
		deny cp -r ../old/docs .
		deny tar xf ../old.tar
		allow cp ../old/docs/b.txt docs; cp -r migrations/. docs
		ask rm -r migrations
		ask source .env; env
		ask node --env-file=.env app.js
		ask python3 -c 'print(open(".env").read())'
		ask grep -r TOKEN
		ask grep -rn TOKEN src
		ask tar cf ../tmp/a.tar src
		ask find . -name '.env' -exec cat {} +
		allow grep -rn --include='*.go' TOKEN src
		allow rg TOKEN src
		allow ls | rg TOKEN
		allow ls -l .env; test -f .env; echo .env >>.gitignore
		allow node node_modules/a/cli.js; rm -rf node_modules
		allow cat "$1" README.md`)
}

func TestEveryOneOfClaudeCodesFilesCounts(t *testing.T) {
	for _, name := range []string{
		".claude/settings.json", "project/.claude/settings.local.json", "project/src/.claude/settings.json",
		"system/etc/claude-code/managed-settings.json", "system/etc/claude-code/managed-settings.d/10-team.json",
	} {
		r := clientRig(t, "claude", map[string]string{name: claudeSettings})
		r.caller.Dir = filepath.Join(r.caller.Project, "src")
		r.wantAll("deny git push\ndeny read app/.env")
	}
}

func TestCodexsRules(t *testing.T) {
	r := clientRig(t, "codex", map[string]string{
		".codex/rules/default.rules": `prefix_rule(pattern = ["git"], decision = "allow")
prefix_rule(
    pattern = ["git", ["push", "pull"]],  # either
    decision = "forbidden",
    match = ["git push"],
)
CLOUDS = ["aws"] + ['gcloud']
for cloud in CLOUDS:
    prefix_rule([cloud], "prompt")
prefix_rule(pattern = ["helm", verb()], decision = "forbidden")
`,
		"project/.codex/rules/team.rules": `prefix_rule(pattern=["npm", "publish"], decision="forbidden")`,
		".codex/config.toml": `default_permissions = "mine"
[permissions.base]
extends = ":workspace"
filesystem = { ":root" = "read", "~/notes" = "deny", "~/notes/open" = "write", glob_scan_max_depth = 3 }
[permissions.mine]
extends = "base"
[permissions.mine.filesystem.":workspace_roots"]
"**/.env" = "deny"
"src/app" = "write"
docs = "read"
[permissions.unused.filesystem]
"/" = "deny"`,
		"project/.codex/config.toml": `default_permissions = ":danger-full-access"`,
		"system/etc/codex/requirements.toml": `[rules]
prefix_rules = [{ pattern = [{ token = "docker" }, { any_of = ["push", "login"] }], decision = "forbidden" }]
[permissions.filesystem]
deny_read = ["./secrets", "/**/*.sqlite"]`,
	})
	r.wantAll(`
		deny git pull --rebase
		deny npm publish
		deny docker login
		ask gcloud auth list
		ask helm list
		allow git status; docker ps; npm test
		deny read .env
		deny cat src/app/.env
		deny write .env
		deny read ~/notes/a
		deny read secrets/key.txt
		deny read ~/a/b.sqlite
		allow write ~/notes/open/a
		allow read docs/a.md
		allow write src/main.go
		ask write docs/a.md
		ask write /srv/elsewhere`)
	r.write(".codex/config.toml", "default_permissions = 'p'\n[permissions.p.filesystem.':workspace_roots']\n'.env' = 'deny'\n"+
		"[projects.'"+r.caller.Project+"']\ntrust_level = 'trusted'\n")
	r.wantAll("allow read .env") // the trusted project has chosen another profile
}

func TestGeminisRules(t *testing.T) {
	clientRig(t, "gemini", map[string]string{
		".gemini/policies/mine.toml": `rule = [
			{ toolName = "run_shell_command", commandPrefix = ["git", "make clean"], decision = "ask_user", priority = 10 },
			{ toolName = "run_shell_command", commandPrefix = "git status", decision = "allow", priority = 20 },
			{ toolName = "run_shell_command", commandRegex = "git (push|pull)", decision = "deny", priority = 30 },
			{ toolName = "run_shell_command", commandPrefix = "docker", decision = "allow", priority = 999 },
			{ toolName = "run_shell_command", commandPrefix = "helm", decision = "deny", priority = 1, interactive = false },
			{ toolName = "run_shell_command", decision = "deny", priority = 1, modes = ["plan"] },
			{ toolName = ["read_file", "replace"], argsPattern = '\.env"', decision = "deny", priority = 1 },
			{ toolName = "write_file", argsPattern = '"file_path":"docs/', decision = "ask_user", priority = 1 },
			{ toolName = "*", mcpName = "other", decision = "deny", priority = 1 },
		]`,
		"system/etc/gemini-cli/policies/a.toml": "[[rule]]\ntoolName='run_shell_command'\n" +
			"commandPrefix='docker push'\ndecision='deny'\npriority=0",
		"project/.gemini/settings.json": `{"tools": {"exclude": ["run_shell_command(npm publish)"]}}`,
		"project/.geminiignore":         "# kept out\nsecrets/\n*.log\n!keep.log\n!secrets/key.txt\n",
	}).wantAll(`
		deny true && git push
		deny docker push a
		deny npm publish
		ask git log
		ask make clean
		ask helm list
		allow git status && ls
		allow docker ps; gitk; make cleaner
		deny read .env
		deny write src/app/.env
		deny cat .env
		allow read .env.example
		ask write docs/a.md
		deny read secrets/key.txt
		deny read src/a.log
		allow read keep.log
		allow tail src/a.log`)
}

func TestOpenCodesRules(t *testing.T) {
	r := clientRig(t, "opencode", map[string]string{
		".config/opencode/opencode.jsonc": `{"permission": {
			"*": "ask", // which OpenCode applies to Deskrig's tools itself
			"bash": {"*": "ask", "git *": "allow", "git push *": "deny", "npx tsc*": "allow", "rm *": "deny", "cat *": "allow"},
			"read": {"secrets/*": "deny", "~/notes/*": "deny"},
			"edit": {"*.md": "deny"},
			"external_directory": {"~/other/**": "deny"},
		}}`,
		"project/opencode.json":             `{"permission": {"bash": {"git *": "allow", "rm -f *.o": "allow"}}}`,
		"system/etc/opencode/opencode.json": `{"permission": {"bash": {"git tag *": "deny"}}}`,
	})
	r.wantAll(`
		deny git push
		deny git status && rm a
		deny git tag v1
		deny npx tsc; git -C src push
		allow cd src && git status
		allow npx tsc -p .
		allow rm -f a.o
		ask make
		ask git log | make
		ask >a
		deny read secrets
		deny read secrets/key.txt
		deny cat secrets/key.txt
		deny read ~/notes/a
		deny read ~/other/a/b
		deny write docs/a.md
		allow write src/main.go
		allow read ~/elsewhere
		ask read .env
		allow read .env.example
		allow cat .env`)
	r.caller.Env = r.caller.Env.With("OPENCODE_PERMISSION", `{"read": {"*.env": "deny"}}`)
	r.wantAll("deny read src/app/.env")
}

func TestCursorsRules(t *testing.T) {
	clientRig(t, "cursor", map[string]string{
		".cursor/cli-config.json":  `{"permissions": {"deny": ["Shell(rm)", "Shell(git:push*)", "Read(~/notes/**)"]}}`,
		"project/.cursor/cli.json": `{"permissions": {"deny": ["Read(.env)", "Write(**/*.{md,txt})"]}}`,
		"project/.cursorignore":    "/secrets\nnode_modules/\n",
	}).wantAll(`
		deny rm a
		deny git push -u
		allow git pull; rmdir a
		deny read src/app/.env
		deny read ~/notes/a
		deny write docs/a.md
		deny read secrets/key.txt
		deny write secrets/new
		allow read src/secrets/a
		allow cat node_modules/a/cli.js`)
}

func TestVSCodesRules(t *testing.T) {
	r := clientRig(t, "vscode", map[string]string{
		"project/.vscode/settings.json": `{
			"chat.tools.terminal.autoApprove": {
				"git": true, "git push": false, "scripts/drop.sh": false, "/^DOCKER (rm|push)/i": false, "make": null,
				"/\\| *sh\\b/": {"approve": false, "matchCommandLine": true}
			},
			"chat.tools.edits.autoApprove": {"**/*": true, "**/*.{md,sql}": false, "README.md": true}
		}`,
	})
	r.wantAll(`
		ask git push
		ask ./scripts/drop.sh all
		ask docker rm a
		ask echo ls | sh
		allow git status; make
		ask write docs/a.md
		allow write README.md
		allow read docs/a.md`)
}

func TestWhatCannotBeUnderstoodAsks(t *testing.T) {
	const all = "ask ls\nask read README.md\nask write README.md"
	const commands = "ask ls\nallow read README.md"
	for _, c := range []struct{ client, file, text, want string }{
		{"claude", ".claude/settings.json", `{"permissions": {"deny": ["Bash(rm *)"`, all},
		{"claude", ".claude/settings.json", `{"permissions": {"deny": [{"tool": "Bash"}, "Bash(rm *)"]}}`, all + "\ndeny rm a"},
		{"claude", ".claude/settings.json", `{"permissions": {"deny": ["Bash(git push"]}}`, commands},
		{"claude", ".claude/settings.json", `{"permissions": {"deny": ["Read([a)", "Read(.env)"]}}`, "allow ls\nask read a\ndeny read .env"},
		{"claude", ".claude/settings.json", `{"theme": `, "allow ls"},
		{"claude", ".claude/settings.json", strings.Repeat(" ", 5<<20), all},
		{"codex", ".codex/rules/a.rules", `prefix_rule(`, commands},
		{"codex", ".codex/rules/a.rules", `[prefix_rule([p], "forbidden") for p in ["rm"]]`, commands},
		{"codex", ".codex/rules/a.rules", "def no(p):\n  prefix_rule([p], 'forbidden')\nno('rm')", commands},
		{"codex", ".codex/rules/a.rules", "a = ['rm']\na.append('mv')\nprefix_rule([a], 'forbidden')", commands},
		{"codex", ".codex/rules/a.rules", "a = 'rm'\n" + strings.Repeat("a = a + a\n", 60), commands},
		{"codex", ".codex/config.toml", "default_permissions = ", "allow ls\nask read a"},
		{"gemini", ".gemini/policies/a.toml", "[[rule]]\ntoolName='run_shell_command'\ncommandRegex='(?!ls)'\ndecision='deny'", commands},
		{"gemini", ".gemini/policies/a.toml", "[[rule]]\ntoolName='write_file'\nargsPattern='content\"'\ndecision='deny'", "ask write a"},
		{"opencode", "project/opencode.json", `{"permission": {"bash": {"rm *": "never"}}}`, "ask rm a\nallow ls"},
		{"vscode", "project/.vscode/settings.json", `{"chat.tools.terminal.autoApprove": {"/a(?=b)/": false}}`, commands},
	} {
		t.Run(c.client, func(t *testing.T) { clientRig(t, c.client, map[string]string{c.file: c.text}).wantAll(c.want) })
	}
}

func TestAToolThatIsTurnedOffStaysOff(t *testing.T) {
	r := clientRig(t, "claude", nil)
	r.write(".claude/settings.json", `{"permissions": {"deny": ["Bash", "Edit", "Bash(git push *)"]}}`)
	r.wantAll("deny ls\ndeny write a\nallow read a")
	if v := r.check(r.command("ls")); !strings.Contains(v.Refusal.Remedy, "replaces_tools = true under [clients.claude]") {
		t.Errorf("the remedy is %q", v.Refusal.Remedy)
	}
	r.cfg.Clients = map[string]config.Client{"claude": {ReplacesTools: true}}
	r.wantAll("allow ls\nallow write a\ndeny git push")
}

func TestRulesFollowTheirClient(t *testing.T) {
	r := clientRig(t, "", map[string]string{".claude/settings.json": claudeSettings})
	plain := *r.caller
	for what, change := range map[string]func(*tool.Caller){
		"its own name for itself": func(c *tool.Caller) { c.Client, c.Label = "writer", "claude-code" },
		"its shell":               func(c *tool.Caller) { c.Via, c.Env = tool.ViaCLI, c.Env.With("CLAUDE_CODE_CHILD_SESSION", "1") },
		"its session": func(c *tool.Caller) {
			c.Creator = new(plain)
			c.Creator.Client = "claude"
		},
	} {
		r.caller = new(plain)
		r.wantVerdict("without "+what, r.running("git push"), Allow)
		change(r.caller)
		r.wantVerdict("with "+what, r.running("git push"), Deny)
	}
}

func TestRulesHoldOnAnotherHost(t *testing.T) {
	here := clientRig(t, "claude", map[string]string{"project/.claude/settings.json": claudeSettings})
	there := clientRig(t, "claude", nil)
	sent := clientrules.Encode(here.policy.ClientRules(here.cfg, here.caller))
	there.caller.Forwarded = &tool.Forwarded{Mode: config.Trusted, ClientRules: sent}
	there.wantAll("deny git push\ndeny cat .env\ndeny read ~/notes/a\ndeny write docs/a.md\nallow read .env.example\nallow ls")
}

func TestASearchLeavesOutWhatARuleCovers(t *testing.T) {
	r := clientRig(t, "claude", nil)
	r.write(".claude/settings.json", `{"permissions": {"deny": ["Read(.env)"], "ask": ["Read(src)"]}}`)
	path := func(name string) string { return filepath.Join(r.caller.Project, name) }
	whole, agreed := r.policy.Guarded(r.cfg, r.caller, path("")), r.policy.Guarded(r.cfg, r.caller, path("src"))
	if !whole(path("src")) || whole(path("docs")) || agreed(path("src/main.go")) || !agreed(path("src/app/.env")) {
		t.Error("a yes to a folder must open it, but not what is denied in it")
	}
}

func TestALinkCountsUnderBothItsNames(t *testing.T) {
	r := clientRig(t, "claude", map[string]string{"project/.claude/settings.json": claudeSettings, "shared/values": "", "synced/a": ""})
	for link, target := range map[string]string{"project/.env.local": "shared/values", "project/plain": "project/.env", "notes": "synced"} {
		if err := os.Symlink(filepath.Join(r.home, target), filepath.Join(r.home, link)); err != nil {
			t.Fatal(err)
		}
	}
	r.wantAll("deny read .env.local\ndeny write .env.local\ndeny cat .env.local\ndeny read plain\ndeny cat plain\ndeny read ~/synced/a")
}

func BenchmarkClientRules(b *testing.B) {
	for _, client := range []string{"none", "claude"} {
		r := clientRig(b, client, map[string]string{"project/.claude/settings.json": claudeSettings})
		calls := map[string]tool.Effects{"read": r.reading("project/README.md"), "command": r.running("git status --short")}
		for name, effects := range calls {
			b.Run(client+"/"+name, func(b *testing.B) {
				for b.Loop() {
					r.judge(effects)
				}
			})
		}
		b.Run(client+"/searched file", func(b *testing.B) {
			guarded := r.policy.Guarded(r.cfg, r.caller, r.caller.Project)
			path := filepath.Join(r.caller.Project, "src", "app", "models", "user.go")
			for b.Loop() {
				guarded(path)
			}
		})
	}
}
