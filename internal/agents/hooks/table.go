package hooks

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/deskrig/deskrig/internal/base/splice"
)

// A hook gives up after Patience. Once the daemon has answered, one about a change or
// a turn has SnapshotPatience, since the first copy of a project's files may be under way.
const (
	Patience         = 2 * time.Second
	SnapshotPatience = 10 * time.Second
)

// Runner is the deskrig that hooks run.
type Runner struct {
	// Program is its absolute path. Home is its folder, if that is not the default.
	Program, Home string

	Windows bool
}

// Names lists the hooks to ask a client for. OpenCode has a plugin instead.
func Names(kind string) []string {
	return strings.Fields(map[string]string{
		"claude": "SessionStart UserPromptSubmit PreToolUse PermissionRequest PostToolUse " +
			"PostToolUseFailure Notification Stop StopFailure SessionEnd",
		"codex":  "UserPromptSubmit PreToolUse PermissionRequest PostToolUse Stop Interrupt SessionEnd",
		"gemini": "SessionStart BeforeAgent BeforeTool Notification AfterTool AfterAgent SessionEnd",
		"cursor": "beforeSubmitPrompt preToolUse postToolUse postToolUseFailure stop",
		"vscode": "UserPromptSubmit PreToolUse PostToolUse Stop",
	}[kind])
}

func (r Runner) handler(kind, name string) splice.Object {
	limit := Patience + SnapshotPatience + time.Second
	if name == "SessionEnd" || name == "Interrupt" { // Codex allows these no more
		limit = 3 * time.Second
	}
	timeout := int64(limit.Seconds())
	if kind == "gemini" {
		timeout = limit.Milliseconds()
	}
	handler := splice.Object{{Key: "type", Value: "command"}, {Key: "command", Value: r.Command(kind)}, {Key: "timeout", Value: timeout}}
	if kind == "claude" && r.dialectOf(kind) == powerShell {
		handler = append(handler, splice.Object{{Key: "shell", Value: "powershell"}}...)
	}
	return handler
}

// Item is what a client lists under a hook's name.
func (r Runner) Item(kind, name string) splice.Object {
	if kind == "cursor" || kind == "vscode" {
		return r.handler(kind, name)
	}
	return splice.Object{{Key: "hooks", Value: []any{r.handler(kind, name)}}}
}

// Table is all of a client's hooks by their names, as plain maps and lists.
func (r Runner) Table(kind string) map[string]any {
	table := map[string]any{}
	for _, name := range Names(kind) {
		handler := members(r.handler(kind, name))
		if kind != "cursor" && kind != "vscode" {
			handler = map[string]any{"hooks": []any{handler}}
		}
		table[name] = []any{handler}
	}
	return table
}

func members(object splice.Object) map[string]any {
	plain := map[string]any{}
	for _, member := range object {
		plain[member.Key] = member.Value
	}
	return plain
}

// File is the text of a file that holds nothing but a client's hooks.
func (r Runner) File(kind string) string {
	text, _ := json.Marshal(map[string]any{"hooks": r.Table(kind)}, json.Deterministic(true), jsontext.WithIndent("  "))
	return string(text) + "\n"
}

// CodexKey names the item at an index of a hook's list in source, under hooks.state.
func CodexKey(source, name string, index int) string {
	return fmt.Sprintf("%s:%s:%d:0", source, codexLabel(name), index)
}

// CodexHash is the trusted_hash without which Codex does not run our hook: a digest
// of compact JSON with sorted keys.
func (r Runner) CodexHash(name string) string {
	handler := members(r.handler("codex", name))
	handler["async"] = false
	text, _ := json.Marshal(map[string]any{"event_name": codexLabel(name), "hooks": []any{handler}}, json.Deterministic(true))
	return fmt.Sprintf("sha256:%x", sha256.Sum256(text))
}

// codexLabel gives "pre_tool_use" for "PreToolUse".
func codexLabel(name string) string {
	return strings.ToLower(regexp.MustCompile(`\B[A-Z]`).ReplaceAllString(name, "_$0"))
}

//go:embed opencode.js
var openCodePlugin string

// Plugin is the OpenCode plugin, which passes its events on as hooks.
func (r Runner) Plugin() string {
	words := []string{r.Program, "hook", "opencode"}
	if r.Home != "" {
		words = append(words, "--home", r.Home)
	}
	list, _ := json.Marshal(words)
	return strings.Replace(openCodePlugin, `["deskrig", "hook", "opencode"]`, string(list), 1)
}
