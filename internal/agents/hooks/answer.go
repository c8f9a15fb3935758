package hooks

import "encoding/json"

// listens reports whether a hook's answer can add to what the model reads.
func listens(kind, hook string) bool {
	switch hook {
	case "PostToolUse", "AfterTool", "BeforeAgent", "postToolUse":
		return true
	case "UserPromptSubmit":
		return kind != "vscode"
	case "PostToolUseFailure":
		return kind == "claude"
	}
	return false
}

// Answer returns what a hook prints to have a notice put before the model. It
// never holds a decision.
func (r *Report) Answer(notice string) []byte {
	notice = "Deskrig: " + notice
	var answer any = map[string]any{"hookSpecificOutput": map[string]string{"hookEventName": r.hook, "additionalContext": notice}}
	if r.Kind == "cursor" {
		answer = map[string]string{"additional_context": notice}
	}
	text, _ := json.Marshal(answer) // strings cannot fail
	return text
}
