package launch

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"runtime"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Codex takes any setting as -c KEY=TOML, and merges tables with the user's.
// It runs a hook only if it holds a
// hash of it, and the same option can supply the hashes of exactly our hooks.
func prepareCodex(l Launch) (Plan, error) {
	source := "/<session-flags>/config.toml"
	if runtime.GOOS == "windows" {
		source = `C:\<session-flags>\config.toml`
	}
	handlers := []any{map[string]any{"type": "command", "command": l.hookCommand("codex"), "timeout": hookSeconds, "async": false}}
	trusted := map[string]any{}
	hooks := map[string]any{"state": trusted}
	for event, label := range map[string]string{
		"UserPromptSubmit":  "user_prompt_submit",
		"PreToolUse":        "pre_tool_use",
		"PostToolUse":       "post_tool_use",
		"PermissionRequest": "permission_request",
		"Stop":              "stop",
	} {
		hooks[event] = []any{map[string]any{"hooks": handlers}}
		hash, err := codexHash(map[string]any{"event_name": label, "hooks": handlers})
		if err != nil {
			return Plan{}, err
		}
		trusted[source+":"+label+":0:0"] = map[string]any{"trusted_hash": hash}
	}
	servers, err := inlineTOML(l.servers())
	if err != nil {
		return Plan{}, err
	}
	table, err := inlineTOML(hooks)
	args := []string{"-c", "mcp_servers=" + servers, "-c", "hooks=" + table}
	return Plan{Args: append(args, l.resumeArgs("resume", "resume", "--last")...), Env: l.Env}, err
}

// codexHash digests compact JSON with sorted keys, as Codex does.
func codexHash(identity map[string]any) (string, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(identity)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(bytes.TrimSpace(text.Bytes()))), err
}

func inlineTOML(table map[string]any) (string, error) {
	var text strings.Builder
	err := toml.NewEncoder(&text).SetTablesInline(true).Encode(map[string]any{"value": table})
	return strings.TrimSpace(strings.TrimPrefix(text.String(), "value =")), err
}
