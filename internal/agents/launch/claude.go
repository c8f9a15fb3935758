package launch

import (
	"encoding/json"
	"slices"
)

// Claude Code adds what --settings and --mcp-config hold to the user's own.
func prepareClaude(l Launch) (Plan, error) {
	servers, err := json.Marshal(map[string]any{"mcpServers": l.servers()})
	if err != nil {
		return Plan{}, err
	}
	added := map[string]any{}
	if !l.Hooked {
		added["hooks"] = l.Runner.Table("claude")
	}
	settings, err := json.Marshal(added)
	// These two options take every word up to the next option, so they go first.
	args := []string{"--mcp-config", string(servers)}
	denied := l.Without.tools([]string{"Bash", "PowerShell", "Monitor"}, []string{"Edit", "Write", "NotebookEdit"}, []string{"Read", "Grep"})
	if denied != nil {
		args = slices.Concat(args, []string{"--disallowedTools"}, denied)
	}
	args = slices.Concat(args, []string{"--settings", string(settings)}, l.resumeArgs("--resume", "--continue"), l.Args, l.promptArgs("--"))
	return Plan{Args: args, Env: l.Env}, err
}
