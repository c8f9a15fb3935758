package launch

import (
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/deskrig/deskrig/internal/agents/hooks"
)

// Codex takes any setting as -c KEY=TOML, and merges tables with the user's. It runs
// a hook only if it holds a hash of it, and the same option can supply the hashes of
// exactly our hooks. Given hooks, even none, it keeps away from the server that plain
// Codex terminals share, so it is the terminal's own process.
func prepareCodex(l Launch) (Plan, error) {
	source := "/<session-flags>/config.toml"
	if l.Runner.Windows {
		source = `C:\<session-flags>\config.toml`
	}
	table := map[string]any{}
	if !l.Hooked {
		trusted := map[string]any{}
		for _, name := range hooks.Names("codex") {
			trusted[hooks.CodexKey(source, name, 0)] = map[string]any{"trusted_hash": l.Runner.CodexHash(name)}
		}
		table = l.Runner.Table("codex")
		table["state"] = trusted
	}
	servers, err := inlineTOML(l.servers())
	if err != nil {
		return Plan{}, err
	}
	hookTable, err := inlineTOML(table)
	// It reads files with its shell, and its edit tool asks where the sandbox lets it only read.
	limits := l.Without.tools([]string{"-c", "features.shell_tool=false"}, []string{"-c", `sandbox_mode="read-only"`}, nil)
	args := slices.Concat([]string{"-c", "mcp_servers=" + servers, "-c", "hooks=" + hookTable}, limits,
		l.resumeArgs("resume", "resume", "--last"), l.Args, l.promptArgs("--"))
	return Plan{Args: args, Env: l.Env}, err
}

func inlineTOML(table map[string]any) (string, error) {
	var text strings.Builder
	err := toml.NewEncoder(&text).SetTablesInline(true).Encode(map[string]any{"value": table})
	return strings.TrimSpace(strings.TrimPrefix(text.String(), "value =")), err
}
