// Package connect adds Deskrig's entry and hooks to the configuration of agent clients,
// and takes them out again. It owns where each client keeps its servers and what
// suits it best. It knows nothing of tools or the daemon, and reaches them only
// as a client would: by starting the entry.
package connect

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/splice"
)

// EntryName is the name of Deskrig's entry in every client.
const EntryName = "deskrig"

// Client describes one agent program.
type Client struct {
	// Name is the word for it on the command line and in [clients.NAME].
	Name  string
	Title string

	// programs on PATH show that it is installed, as does a live config.
	programs []string
	// user lists the user's config files, the likeliest first.
	user func(Place) []candidate
	// project lists the files that a project may hold, by rising precedence
	// but with the usual one first.
	project []string

	format  splice.Format
	servers string // the key of the table of servers
	kind    string // the entry's "type", if it has one
	// oneList is true where "command" holds the arguments too.
	oneList bool
	envKey  string

	// timeoutKey sets how long a call may take, in timeoutUnit.
	timeoutKey  string
	timeoutUnit time.Duration

	// merges is true if the client lays all its files over each other.
	merges bool
	// locks is true if it saves the user's file under a lock folder beside it.
	locks bool

	// The client withholds these variables from servers, unless the entry lists
	// them in env_vars (forward) or refers to them in its environment (expand).
	forward, expand []string

	// sandboxes reports whether it confines the commands that it runs itself.
	sandboxes func(Place) bool
	// shuns reports whether a setting outside the entry switches Deskrig off.
	shuns func(Place) bool
}

// Clients returns every client that can be connected.
func Clients() []Client {
	all := []Client{{
		Name: "claude", Title: "Claude Code", programs: []string{"claude"},
		user: claudeFiles, project: []string{".mcp.json"},
		kind: "stdio", timeoutKey: "timeout", timeoutUnit: time.Millisecond,
		locks: true, sandboxes: claudeSandboxes, shuns: claudeShuns,
	}, {
		Name: "codex", Title: "Codex", programs: []string{"codex"},
		user: codexFiles, project: []string{".codex/config.toml"},
		format: splice.TOML{}, servers: "mcp_servers", timeoutKey: "tool_timeout_sec", timeoutUnit: time.Second,
		forward: []string{
			"DESKRIG_HOME", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", "XDG_SESSION_TYPE",
			"XDG_CURRENT_DESKTOP", "DBUS_SESSION_BUS_ADDRESS", "SSH_AUTH_SOCK", "PULSE_SERVER", "CODEX_HOME",
		},
		sandboxes: codexSandboxes,
	}, {
		Name: "gemini", Title: "Gemini CLI", programs: []string{"gemini"},
		user: geminiFiles, project: []string{".gemini/settings.json"},
		timeoutKey: "timeout", timeoutUnit: time.Millisecond,
		expand: []string{"SSH_AUTH_SOCK", "XAUTHORITY"}, sandboxes: geminiSandboxes, shuns: geminiShuns,
	}, {
		Name: "opencode", Title: "OpenCode", programs: []string{"opencode"},
		user: openCodeFiles, project: []string{"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"}, merges: true,
		servers: "mcp", kind: "local", oneList: true, envKey: "environment",
		timeoutKey: "timeout", timeoutUnit: time.Millisecond,
	}, {
		Name: "cursor", Title: "Cursor", programs: []string{"cursor", "cursor-agent"},
		user:    func(p Place) []candidate { return within("mcp.json", p.home(".cursor")) },
		project: []string{".cursor/mcp.json"}, kind: "stdio", sandboxes: cursorSandboxes,
	}, {
		Name: "vscode", Title: "VS Code", programs: []string{"code"},
		user: vsCodeFiles, project: []string{".vscode/mcp.json"},
		servers: "servers", kind: "stdio", sandboxes: vsCodeSandboxes,
	}, {
		Name: "claude-desktop", Title: "Claude Desktop", programs: []string{"claude-desktop"},
		user: claudeDesktopFiles,
	}, {
		Name: "windsurf", Title: "Windsurf", programs: []string{"windsurf", "devin"},
		user: windsurfFiles, project: []string{".devin/mcp_config.json"},
	}, {
		Name: "antigravity", Title: "Antigravity", programs: []string{"antigravity", "agy"},
		user: antigravityFiles, project: []string{".agents/mcp_config.json"},
		sandboxes: antigravitySandboxes,
	}}
	for i := range all {
		c := &all[i]
		if c.format == nil {
			c.format = splice.JSON{}
		}
		c.servers, c.envKey = cmp.Or(c.servers, "mcpServers"), cmp.Or(c.envKey, "env")
	}
	return all
}

// Names returns the clients' names.
func Names() []string {
	var names []string
	for _, c := range Clients() {
		names = append(names, c.Name)
	}
	return names
}

// Lookup finds a client by its name or title, in any letter case.
func Lookup(name string) (Client, error) {
	all := Clients()
	i := slices.IndexFunc(all, func(c Client) bool {
		return strings.EqualFold(name, c.Name) || strings.EqualFold(strings.ReplaceAll(name, "-", " "), c.Title)
	})
	if i < 0 {
		return Client{}, fault.New(fault.InvalidArgument, "There is no client %q. %s", name, fault.Suggest(name, Names()))
	}
	return all[i], nil
}

// Installed reports whether the client's program or its folder is there.
func (c Client) Installed(p Place) bool {
	return slices.ContainsFunc(c.user(p), func(f candidate) bool { return f.live }) ||
		slices.ContainsFunc(c.programs, func(name string) bool {
			_, err := p.Env.LookPath("", name)
			return err == nil
		})
}

// Has reports whether the client keeps settings in a scope.
func (c Client) Has(scope Scope) bool { return scope == User || c.project != nil }
