package scripted

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"

	"github.com/deskrig/deskrig/e2e"
)

// placeholder stands where a client insists on a key. Only the model sees it.
const placeholder = "not-a-key"

// Headless is how each client takes one prompt without a terminal, with leave to use any tool.
func Headless(kind, prompt string) []string {
	return map[string][]string{
		"claude": {"claude", "-p", prompt, "--permission-mode", "manual", "--allowedTools", "Bash", "Read", "Write", "mcp__deskrig"},
		"codex": {
			"codex", "exec", "--skip-git-repo-check", "--sandbox", "workspace-write",
			"-c", `mcp_servers.deskrig.default_tools_approval_mode="approve"`,
			"-c", "mcp_servers.deskrig.required=true", "-c", "mcp_servers.deskrig.startup_timeout_sec=120", prompt,
		},
		"gemini":   {"gemini", "--approval-mode", "yolo", "-p", prompt},
		"opencode": {"opencode", "run", "--title", "test", prompt},
	}[kind]
}

// OfferPatches has Codex offer its edit tool, which it does only to a model that it
// knows. Call it after Install.
func OfferPatches(r *e2e.Rig) {
	r.T.Helper()
	var catalog struct {
		Models []object `json:"models"`
	}
	e2e.Must(r.T, json.Unmarshal([]byte(e2e.Run(r.T, r.Program("codex", "debug", "models")).Stdout), &catalog))
	known := catalog.Models[slices.IndexFunc(catalog.Models, func(model object) bool { return model["tool_mode"] == nil })]
	maps.Copy(known, object{"slug": "scripted", "upgrade": nil, "supports_search_tool": false})
	catalog.Models = []object{known}
	path, config := r.Write(filepath.Join(r.Home, "models.json"), encode(catalog)), filepath.Join(r.Home, ".codex", "config.toml")
	r.Write(config, "model_catalog_json = "+encode(path)+"\n"+r.Read(config))
}

// Install puts the real clients on the rig's PATH, pointed at the model, with
// their telemetry, update checks and downloads turned off.
func (m *Model) Install(r *e2e.Rig) {
	r.T.Helper()
	programs := filepath.Dir(e2e.Need(r.T, e2e.Tools("connect", "node_modules", ".bin", "claude")))
	separator := string(filepath.ListSeparator)
	r.Env = r.Env.WithAll(map[string]string{
		"PATH":       programs + separator + e2e.Tools("connect", "node", "bin") + separator + r.Env.Get("PATH"),
		"HTTP_PROXY": m.URL, "HTTPS_PROXY": m.URL, "NO_PROXY": "127.0.0.1,localhost", "DO_NOT_TRACK": "1",

		"ANTHROPIC_BASE_URL": m.URL, "ANTHROPIC_AUTH_TOKEN": placeholder, "ENABLE_TOOL_SEARCH": "false",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
		"DISABLE_AUTOUPDATER": "1",
		// On a busy machine it would begin the turn without our tools.
		"MCP_TIMEOUT": "120000", "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "120000",

		"GOOGLE_GEMINI_BASE_URL": m.URL, "GEMINI_API_KEY": placeholder,
		"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true",

		"OPENCODE_DISABLE_AUTOUPDATE": "1", "OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
		"OPENCODE_DISABLE_DEFAULT_PLUGINS": "1", "OPENCODE_DISABLE_SHARE": "1", "npm_config_offline": "true",
	})
	write := func(name, text string) { r.Write(filepath.Join(r.Home, name), text+"\n") }
	write(".claude.json", encode(object{
		"hasCompletedOnboarding":  true,
		"hasSeenAutoDefaultNudge": true, // or it may open a dialog after any turn
		"projects":                object{r.Dir: object{"hasTrustDialogAccepted": true}},
	}))
	write(".codex/config.toml", `model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false

[model_providers.scripted]
name = "scripted"
base_url = "`+m.URL+`/v1"
wire_api = "responses"

[projects.`+encode(r.Dir)+`]
trust_level = "trusted"`)
	write(".gemini/settings.json", encode(object{
		"general":   object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
		"privacy":   object{"usageStatisticsEnabled": false},
		"telemetry": object{"enabled": false},
		"security":  object{"auth": object{"selectedType": "gemini-api-key"}},
		"model":     object{"name": "gemini-2.5-flash"},
		"tools":     object{"useRipgrep": false},
	}))
	write(".config/opencode/opencode.json", encode(object{
		"$schema": "https://opencode.ai/config.json", // else OpenCode writes it in
		"model":   "scripted/scripted", "enabled_providers": []string{"scripted"},
		"provider": object{"scripted": object{
			"npm":     "@ai-sdk/anthropic",
			"options": object{"baseURL": m.URL + "/v1", "apiKey": placeholder},
			"models":  object{"scripted": object{}},
		}},
	}))
}
