package connect

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

var installed = Options{Program: "/opt/bin/deskrig"}

func scratch(t *testing.T) Place {
	return Place{Env: spawn.Env{}, Home: t.TempDir(), Project: t.TempDir(), OS: "linux"}
}

func named(t *testing.T, name string) Client {
	t.Helper()
	c, err := Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func save(t *testing.T, path, text string) {
	t.Helper()
	if err := create(path, text, Project); err != nil {
		t.Fatal(err)
	}
}

func content(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// apply makes the one change that there must be.
func apply(t *testing.T, changes []*Change) *Change {
	t.Helper()
	if len(changes) != 1 {
		t.Fatalf("got %d changes, want 1", len(changes))
	}
	if _, err := changes[0].Apply(); err != nil {
		t.Fatal(err)
	}
	return changes[0]
}

func TestEachClientGetsItsOwnSpelling(t *testing.T) {
	const short = `"args":["mcp","--client","NAME","--max-wait","50s"],"command":"/opt/bin/deskrig"`
	const long = `"args":["mcp","--client","NAME","--max-wait","600s"],"command":"/opt/bin/deskrig","timeout":610000`
	for name, want := range map[string][2]string{
		"claude":         {".claude.json", `{"mcpServers":{"deskrig":{` + long + `,"type":"stdio"}}}`},
		"gemini":         {".gemini/settings.json", `{"mcpServers":{"deskrig":{` + strings.Replace(long, `"timeout"`, `"env":{"SSH_AUTH_SOCK":"${SSH_AUTH_SOCK}","XAUTHORITY":"${XAUTHORITY}"},"timeout"`, 1) + `}}}`},
		"opencode":       {".config/opencode/opencode.json", `{"mcp":{"deskrig":{"command":["/opt/bin/deskrig","mcp","--client","NAME","--max-wait","600s"],"timeout":610000,"type":"local"}}}`},
		"cursor":         {".cursor/mcp.json", `{"mcpServers":{"deskrig":{` + short + `,"type":"stdio"}}}`},
		"vscode":         {".config/Code/User/mcp.json", `{"servers":{"deskrig":{` + short + `,"type":"stdio"}}}`},
		"claude-desktop": {".config/Claude/claude_desktop_config.json", `{"mcpServers":{"deskrig":{` + short + `}}}`},
		"windsurf":       {".codeium/windsurf/mcp_config.json", `{"mcpServers":{"deskrig":{` + short + `}}}`},
		"antigravity":    {".gemini/config/mcp_config.json", `{"mcpServers":{"deskrig":{` + short + `}}}`},
	} {
		p, c := scratch(t), named(t, name)
		apply(t, c.Connect(p, User, installed))
		var got any
		if err := json.Unmarshal([]byte(content(t, p.home(want[0]))), &got); err != nil || spell(got) != strings.ReplaceAll(want[1], "NAME", name) {
			t.Errorf("%s: got %s (%v)", name, spell(got), err)
		}
	}
}

func TestDisconnectLeavesNoTraceOfWhatConnectMade(t *testing.T) {
	for _, c := range Clients() {
		p := scratch(t)
		p.Env = p.Env.With("DESKRIG_HOME", t.TempDir())
		apply(t, c.Connect(p, User, installed))
		if again := apply(t, c.Connect(p, User, installed)); again.Action != Unchanged {
			t.Errorf("%s: a second connect %s the entry:\n%s", c.Name, again.Action, again.Diff())
		}
		apply(t, c.Disconnect(p, User))
		if left, _ := os.ReadDir(p.Home); len(left) > 0 || len(c.Disconnect(p, User)) > 0 {
			t.Errorf("%s left %v", c.Name, left)
		}
	}
}

func TestDisconnectGivesTheOriginalBytesBack(t *testing.T) {
	for name, originals := range map[string][]string{
		"cursor": {
			"", "\n", "{}", "{ }\n", "// none yet", `{"mcpServers":{}}`, `{"mcpServers":null}`, "{\n  \"n\": 12345678901234567890.0\n}",
			"\uFEFF// mine\r\n{\r\n    \"mcpServers\": {\r\n        /* db */ \"db\": {\"command\": \"caf\xe9\",},\r\n    },\r\n}\r\n",
		},
		"codex": {"", "\n\n", "# none yet", "[mcp_servers]", "mcp_servers = {}\n", "\uFEFFn = 1_000 # c\r\n\r\n[mcp_servers.db]\r\ncommand = 'x'\r\n\r\n"},
	} {
		for _, original := range originals {
			p, c := scratch(t), named(t, name)
			path := c.targets(p, User)[0]
			save(t, path, original)
			apply(t, c.Connect(p, User, installed))
			apply(t, c.Connect(p, User, Options{Program: "/moved/deskrig", Tools: []string{"files"}}))
			if got := content(t, path); !strings.Contains(got, "/moved/deskrig") || (strings.Contains(original, "\r") && strings.Count(got, "\r\n") != strings.Count(got, "\n")) {
				t.Errorf("%q became %q", original, got)
			}
			apply(t, c.Disconnect(p, User))
			if got := content(t, path); got != original {
				t.Errorf("%q came back as %q", original, got)
			}
		}
	}
}

func TestABulkyFileKeepsItsBytes(t *testing.T) {
	p, c := scratch(t), named(t, "claude")
	history := "[" + strings.Repeat(`{"said": "é\n", "n": 1.50},`+"\n", maxParsed/40) + "0]"
	rest := "\n  \"a\": " + history + ",\n  \"b\": " + history + "\n}\n"
	save(t, p.home(".claude.json"), "{"+rest)
	backup, err := c.Connect(p, User, installed)[0].Apply()
	if got := content(t, p.home(".claude.json")); err != nil || !strings.HasSuffix(got, rest) || !json.Valid([]byte(got)) || content(t, backup) != "{"+rest {
		t.Fatalf("got %.200s (%v)", got, err)
	}
	if change := apply(t, c.Disconnect(p, User)); content(t, change.Path) != "{"+rest {
		t.Error("the original did not come back")
	}
}

func FuzzDisconnectUndoesConnect(f *testing.F) {
	for _, seed := range []string{"", `{"mcpServers":{"db":{}},}`, "// c\r\n{\r\n\"mcp\": null }", "a = 1\n[mcp_servers.db]\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, original string) {
		p := scratch(t)
		for _, c := range []Client{named(t, "cursor"), named(t, "codex")} {
			save(t, c.targets(p, User)[0], original)
			change := c.Connect(p, User, installed)[0]
			if _, err := change.Apply(); err == nil && change.Action != Added {
				continue
			} else if err == nil {
				_ = change.Diff()
				apply(t, c.Disconnect(p, User))
			}
			if got := content(t, change.Path); got != original {
				t.Errorf("%s: %q came back as %q", c.Name, original, got)
			}
		}
	})
}

func TestWhatTheClientSavesMeanwhileIsKept(t *testing.T) {
	p, c := scratch(t), named(t, "claude")
	path := p.home(".claude.json")
	save(t, path, "{\n  \"starts\": 1\n}\n")
	planned := c.Connect(p, User, installed)
	save(t, path, "{\n  \"starts\": 2\n}\n")
	apply(t, planned)
	save(t, path, strings.Replace(content(t, path), `"starts": 2`, `"starts": 2.50`, 1))
	apply(t, c.Disconnect(p, User))
	if got := content(t, path); got != "{\n  \"starts\": 2.50\n}\n" {
		t.Errorf("got %q", got)
	}
}

func TestReconnectKeepsAPersonsChoices(t *testing.T) {
	p, c := scratch(t), named(t, "codex")
	path := p.home(".codex/config.toml")
	save(t, path, `[mcp_servers.deskrig]
command = "/gone/deskrig" # mine
args = ["--mcp", "--stdio", "--client=writer", "--tools", "files", "--max-wait", "5m"]
tool_timeout_sec = 120.0
env_vars = ["AWS_PROFILE"]
enabled = false

[mcp_servers.deskrig.tools.file_delete]
approval_mode = "prompt"
`)
	change := apply(t, c.Connect(p, User, installed))
	for _, want := range []string{
		`command = "/opt/bin/deskrig" # mine`, "tool_timeout_sec = 120.0\n", `env_vars = ["AWS_PROFILE", "DESKRIG_HOME", "DISPLAY"`,
		`args = ["mcp", "--client=writer", "--tools", "files", "--max-wait", "110s", "--sandbox"]`, "enabled = false", `approval_mode = "prompt"`,
	} {
		if got := content(t, path); !strings.Contains(got, want) {
			t.Errorf("%s is missing from\n%s", want, got)
		}
	}
	if change.Action != Updated || !change.Disabled {
		t.Errorf("got %s, disabled %v", change.Action, change.Disabled)
	}
}

func TestEntriesSetUpByHandAreKept(t *testing.T) {
	wrapper := filepath.Join(t.TempDir(), "deskrig-jailed.exe")
	if err := os.WriteFile(wrapper, []byte("#!/bin/sh\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	for _, entry := range []string{
		`{"url":"http://127.0.0.1:18766/mcp"}`, `{"command":"ssh","args":["box","deskrig","mcp"]}`,
		`{"command":` + spell(wrapper) + `}`, `{"command":` + spell(wrapper) + `,"args":["mcp"]}`, `{"command":"${userHome}/go/bin/deskrig","args":["mcp"]}`,
	} {
		p, text := scratch(t), `{"mcpServers":{"deskrig":`+entry+`}}`
		save(t, p.home(".cursor/mcp.json"), text)
		if change := apply(t, named(t, "cursor").Connect(p, User, installed)); change.Action != Custom || content(t, change.Path) != text {
			t.Errorf("%s was %s", entry, change.Action)
		}
	}
}

func TestAClientsOwnSandboxSettingIsFollowed(t *testing.T) {
	for _, each := range []struct{ client, file, off, on string }{
		{"claude", ".claude/settings.json", `{}`, `{"sandbox": {"enabled": true}}`},
		{"codex", ".codex/config.toml", `sandbox_mode = "danger-full-access"`, ``},
		{"gemini", ".gemini/settings.json", `{"tools": {"sandbox": false}}`, `{"tools": {"sandbox": "docker"}}`},
		{"gemini", ".gemini/settings.json", `{"tools": {"sandbox": {}}}`, `{"security": {"toolSandboxing": true}}`},
		{"cursor", ".cursor/cli-config.json", `{"sandbox": {"mode": "disabled"}}`, `{"sandbox": {"mode": "enabled"}}`},
		{"cursor", ".cursor/sandbox.json", `{"type": "insecure_none"}`, `{"type": "workspace_readwrite"}`},
		{"vscode", ".config/Code/User/settings.json", `{"chat.agent.sandbox.enabled": "off"}`, `{"chat.agent.sandbox.enabled": "on",}`},
	} {
		p, c := scratch(t), named(t, each.client)
		for text, want := range map[string]bool{each.off: false, each.on: true} {
			save(t, p.home(each.file), text)
			if slices.Contains(c.Entry(p, installed).Args, "--sandbox") != want {
				t.Errorf("%s with %s: want the sandbox to be %v", c.Name, text, want)
			}
		}
	}
}

func TestASwitchOutsideTheEntryIsSeen(t *testing.T) {
	for _, each := range []struct{ client, file, text string }{
		{"claude", ".claude.json", `{"projects": {PROJECT: {"disabledMcpServers": ["deskrig"]}}}`},
		{"gemini", ".gemini/mcp-server-enablement.json", `{"deskrig": {"enabled": false}}`},
		{"gemini", ".gemini/settings.json", `{"mcp": {"excluded": ["deskrig"]}}`},
		{"gemini", ".gemini/settings.json", `{"mcp": {"allowed": ["db"]}}`},
	} {
		p, c := scratch(t), named(t, each.client)
		before := c.Connect(p, User, installed)[0]
		save(t, p.home(each.file), strings.Replace(each.text, "PROJECT", spell(filepath.ToSlash(p.Project)), 1))
		if before.Disabled || !c.Connect(p, User, installed)[0].Disabled {
			t.Errorf("%+v was misread", each)
		}
	}
}

func TestOpenCodesEntryStaysInItsFile(t *testing.T) {
	p, c := scratch(t), named(t, "opencode")
	first := apply(t, c.Connect(p, User, Options{Program: installed.Program, Tools: []string{"files"}}))
	save(t, first.Path+"c", "{}")
	if again := apply(t, c.Connect(p, User, installed)); again.Path != first.Path || again.Action != Unchanged {
		t.Errorf("the entry was %s in %s", again.Action, again.Path)
	}
}

func TestClaudeCodesLockIsRespected(t *testing.T) {
	p, c := scratch(t), named(t, "claude")
	path := p.home(".claude.json")
	save(t, path, `{"starts": 1}`)
	synctest.Test(t, func(t *testing.T) {
		unlock := lock(path + ".lock")
		go func() {
			time.Sleep(time.Second)
			save(t, path, `{"starts": 2}`)
			unlock()
		}()
		apply(t, c.Connect(p, User, installed))
		time.Sleep(2 * time.Second)
	})
	if got := content(t, path); !strings.Contains(got, `"starts": 2`) || !strings.Contains(got, EntryName) || exists(path+".lock") {
		t.Errorf("got %s", got)
	}
}

func TestTheFileThatTheClientReadsIsChosen(t *testing.T) {
	const documented, store = "AppData/Roaming/Claude/claude_desktop_config.json", "AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude/claude_desktop_config.json"
	for _, c := range []struct{ client, os, variable, present, want string }{
		{"claude-desktop", "windows", "", documented + " " + store, store},
		{"claude-desktop", "windows", "", documented + " AppData/Local/Packages/Claude_x/Settings/s", documented},
		{"claude-desktop", "windows", "", "AppData/Roaming/Claude/log AppData/Local/Packages/Claude_pzs8sxrjxfjjc/Settings/s", store},
		{"claude-desktop", "windows", "", "", documented},
		{"claude-desktop", "darwin", "", "", "Library/Application Support/Claude/claude_desktop_config.json"},
		{"claude", "linux", "CLAUDE_CONFIG_DIR", ".claude.json", "other/.claude.json"},
		{"claude", "linux", "", ".claude.json .claude/.config.json", ".claude/.config.json"},
		{"codex", "linux", "CODEX_HOME", "", "other/config.toml"},
		{"gemini", "linux", "GEMINI_CLI_HOME", "", "other/.gemini/settings.json"},
		{"opencode", "darwin", "", ".config/opencode/opencode.json .config/opencode/opencode.jsonc", ".config/opencode/opencode.jsonc"},
		{"vscode", "linux", "XDG_CONFIG_HOME", "", "other/Code/User/mcp.json"},
		{"windsurf", "linux", "", ".codeium/windsurf/x .config/devin/x", ".codeium/windsurf/mcp_config.json .config/devin/mcp_config.json"},
		{"antigravity", "linux", "", ".gemini/antigravity/x", ".gemini/antigravity/mcp_config.json"},
		{"antigravity", "linux", "", ".gemini/antigravity/mcp_config.json .gemini/config/.migrated", ".gemini/config/mcp_config.json"},
	} {
		p := scratch(t)
		if p.OS = c.os; c.variable != "" {
			p.Env = p.Env.With(c.variable, p.home("other"))
		}
		for name := range strings.FieldsSeq(c.present) {
			save(t, p.home(name), "{}")
		}
		var got []string
		for _, change := range named(t, c.client).Connect(p, User, installed) {
			name, _ := filepath.Rel(p.Home, change.Path)
			got = append(got, filepath.ToSlash(name))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestAntigravitysFolderIsNotTakenForGemini(t *testing.T) {
	p := scratch(t)
	save(t, p.home(".gemini/antigravity/x"), "")
	if named(t, "gemini").Installed(p) || !named(t, "antigravity").Installed(p) {
		t.Error("the wrong client was found")
	}
}

func TestAddToolsExtendsTheDefault(t *testing.T) {
	p := scratch(t)
	apply(t, named(t, "opencode").Connect(p, Project, installed))
	connected := func() Status {
		all := Survey(p)
		return all[slices.IndexFunc(all, func(s Status) bool { return s.Connected })]
	}
	for range 2 {
		if err := connected().AddTools(p, installed.Program, "desktop", "companion"); err != nil {
			t.Fatal(err)
		}
	}
	if s := connected(); s.Scope != Project || !slices.Equal(s.Tools, []string{"default", "desktop", "companion"}) {
		t.Errorf("got %+v", s)
	}
}

func TestADiffShowsNoNeighboursKeys(t *testing.T) {
	for _, text := range []string{
		"{\n \"mcpServers\": {\n  \"db\": {\"env\": {\"KEY\": \"plum\"}}\n }\n}\n",
		`{"key":"plum","mcpServers":{"db":{"env":{"KEY":"plum"}}}}`,
	} {
		p, c := scratch(t), named(t, "cursor")
		save(t, p.home(".cursor/mcp.json"), text)
		added := apply(t, c.Connect(p, User, installed)).Diff()
		moved := apply(t, c.Connect(p, User, Options{Program: "/moved/deskrig"})).Diff()
		removed := apply(t, c.Disconnect(p, User)).Diff()
		if strings.Contains(added+moved+removed, "plum") || !strings.Contains(added, installed.Program) || !strings.Contains(moved, "moved") || !strings.Contains(removed, "/moved/deskrig") {
			t.Errorf("got\n%s%s%s", added, moved, removed)
		}
	}
}
