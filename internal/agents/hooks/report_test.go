package hooks

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// samples maps a hook's input to its report's kind, event, command, paths and background flag.
func samples() map[string]string {
	const before = `{"hook_event_name":"PreToolUse",`
	return map[string]string{
		before + `"tool_name":"Bash","tool_input":{"command":"make","run_in_background":true}}`: "claude tool_started make [] true",
		before + `"tool_name":"Edit","tool_input":{"file_path":"a","command":7}}`:               "claude tool_started  [a] false",
		before + `"tool_name":"mcp__deskrig__execute_command","tool_input":{"command":"make"}}`: "claude tool_started  [] false",
		before + `"tool_name":"AskUserQuestion"}`:                                               "claude asked_input  [] false",

		before + `"tool_name":"apply_patch","tool_input":{"command":"*** Update File: a\n*** Move to: b\n+*** Add File: c"}}`: "claude tool_started  [a b] false",

		"\uFEFF" + `{"hookEventName":"Stop","timestamp":"now"}`:              "vscode stopped  [] false",
		`{"hook_event_name":"stop","cursor_version":"2","status":"aborted"}`: "cursor interrupted  [] false",
		`{"hook_event_name":"UserPromptSubmit","agent_id":"helper"}`:         "claude   [] false",
	}
}

func TestRead(t *testing.T) {
	for input, want := range samples() {
		r, err := Read("claude", strings.NewReader(input))
		if got := fmt.Sprintln(r.Kind, r.Event, r.Command, r.Paths, r.Background); err != nil || got != want+"\n" {
			t.Errorf("%s gives %q (%v), want %q", input, got, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for input := range samples() {
		f.Add(input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		report, err := Read("claude", strings.NewReader(input))
		if err != nil {
			return
		}
		if report.Conversation != "" && !ValidConversation(report.Conversation) {
			t.Errorf("the conversation is %q", report.Conversation)
		}
		if answer := report.Answer(input); !json.Valid(answer) {
			t.Errorf("the answer is %q", answer)
		}
	})
}
