package connect

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/deskrig/deskrig/internal/base/splice"
)

// settings returns the values that files give a key, in the files' order. A
// file that cannot be read gives none.
func settings(format splice.Format, key []string, paths ...string) (values []any) {
	for _, path := range paths {
		if f, err := load(path, format, key[0]); err == nil {
			if value, found := f.doc.Get(key...); found {
				values = append(values, value)
			}
		}
	}
	return values
}

// switchedOn reports whether any of these JSON files turns a setting on, with
// true or with the name of a kind.
func switchedOn(key []string, paths ...string) bool {
	return slices.ContainsFunc(settings(splice.JSON{}, key, paths...), func(value any) bool {
		kind, _ := value.(string)
		return value == true || !slices.Contains([]string{"", "false", "off", "disabled", "insecure_none"}, kind)
	})
}

// claudeSettings lists Claude Code's settings files, the managed one first.
func claudeSettings(p Place) []string {
	managed := map[string]string{"darwin": "/Library/Application Support/ClaudeCode", "windows": `C:\Program Files\ClaudeCode`}[p.OS]
	return []string{
		join(cmp.Or(managed, "/etc/claude-code"), "managed-settings.json"),
		join(claudeFolder(p), "settings.json"), join(p.Project, ".claude/settings.json"), join(p.Project, ".claude/settings.local.json"),
	}
}

func claudeSandboxes(p Place) bool {
	return switchedOn([]string{"sandbox", "enabled"}, claudeSettings(p)...)
}

// Only the user's file can turn it off: a project's may come from anybody.
func codexSandboxes(p Place) bool {
	return !slices.Contains(settings(splice.TOML{}, []string{"sandbox_mode"}, codexFiles(p)[0].path), "danger-full-access")
}

func geminiSettings(p Place) []string {
	return []string{geminiFiles(p)[0].path, join(p.Project, ".gemini/settings.json")}
}

// tools.sandbox confines Gemini's whole process, but not a daemon outside it.
func geminiSandboxes(p Place) bool {
	return switchedOn([]string{"security", "toolSandboxing"}, geminiSettings(p)...) || switchedOn([]string{"tools", "sandbox"}, geminiSettings(p)...)
}

func cursorSandboxes(p Place) bool {
	return switchedOn([]string{"type"}, p.home(".cursor/sandbox.json"), join(p.Project, ".cursor/sandbox.json")) ||
		switchedOn([]string{"sandbox", "mode"}, join(p.folder("CURSOR_CONFIG_DIR", ".cursor"), "cli-config.json"),
			join(p.folder("XDG_CONFIG_HOME", ".config"), "cursor/cli-config.json"))
}

func vsCodeSandboxes(p Place) bool {
	paths := []string{join(p.Project, ".vscode/settings.json")}
	for _, f := range vsCodeFiles(p) {
		paths = append(paths, join(filepath.Dir(f.path), "settings.json"))
	}
	return switchedOn([]string{"chat.agent.sandbox.enabled"}, paths...)
}

func antigravitySandboxes(p Place) bool {
	return switchedOn([]string{"enableTerminalSandbox"}, p.home(".gemini/antigravity-cli/settings.json"))
}

func namesUs(list any) bool { return slices.Contains(stringsOf(list), EntryName) }

// Claude Code switches a server off for one project.
func claudeShuns(p Place) bool {
	var state struct {
		Projects map[string]struct{ DisabledMcpServers any }
	}
	if p.Project != "" {
		data, _, _ := read(targets(claudeFiles(p))[0])
		_ = json.Unmarshal(data, &state) // the entry's own check reports a broken file
	}
	return namesUs(state.Projects[filepath.ToSlash(p.Project)].DisabledMcpServers)
}

func geminiShuns(p Place) bool {
	paths := geminiSettings(p)
	return slices.Contains(settings(splice.JSON{}, []string{EntryName, "enabled"}, join(filepath.Dir(paths[0]), "mcp-server-enablement.json")), false) ||
		slices.ContainsFunc(settings(splice.JSON{}, []string{"mcp", "excluded"}, paths...), namesUs) ||
		slices.ContainsFunc(settings(splice.JSON{}, []string{"mcp", "allowed"}, paths...), func(list any) bool { return !namesUs(list) })
}
