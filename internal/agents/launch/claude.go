package launch

import "encoding/json"

// Claude Code adds what --settings and --mcp-config hold to the user's own.
func prepareClaude(l Launch) (Plan, error) {
	servers, err := json.Marshal(map[string]any{"mcpServers": l.servers()})
	if err != nil {
		return Plan{}, err
	}
	settings, err := json.Marshal(hookTable(l.hookCommand("claude"), hookSeconds,
		"UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "PermissionRequest", "Notification", "Stop", "StopFailure"))
	// --mcp-config takes every word up to the next option, so it goes first.
	args := []string{"--mcp-config", string(servers), "--settings", string(settings)}
	return Plan{Args: append(args, l.resumeArgs("--resume", "--continue")...), Env: l.Env}, err
}
