// Package launch starts coding agents' own programs, connected to Deskrig and
// reporting through their hooks, and turns those reports into a state that a
// person can scan. It changes none of the user's settings, and knows nothing
// of terminals, tools or the page.
package launch

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/base/store"
)

// hookSeconds bounds a hook, so that a stuck daemon cannot stall an agent.
const hookSeconds = 3

// Kind is one maker's agent. Its name is also the name of its program.
type Kind struct {
	Name  string
	Title string

	prepare func(Launch) (Plan, error)
}

// Kinds lists the agents that can be started.
func Kinds() []Kind {
	return []Kind{
		{"claude", "Claude Code", prepareClaude},
		{"codex", "Codex", prepareCodex},
		{"gemini", "Gemini CLI", prepareGemini},
		{"opencode", "OpenCode", prepareOpenCode},
	}
}

// Names lists the names of Kinds.
func Names() []string {
	var names []string
	for _, kind := range Kinds() {
		names = append(names, kind.Name)
	}
	return names
}

// Lookup finds an agent by name.
func Lookup(name string) (Kind, error) {
	for _, kind := range Kinds() {
		if kind.Name == name {
			return kind, nil
		}
	}
	return Kind{}, fault.New(fault.InvalidArgument, "There is no agent %.80q. %s", name, fault.Suggest(name, Names()))
}

// Launch describes one start of an agent.
type Launch struct {
	// Program is the absolute path of deskrig, which the hooks run.
	Program string

	// Server is Deskrig's MCP entry, in the shape that this agent reads. It is
	// nil if the user has an entry of their own, whose limits must keep applying.
	Server map[string]any

	// Folder is ours to keep the files in that the agent is pointed at.
	Folder string
	Env    spawn.Env

	// Resume continues Conversation, or without one the folder's latest.
	Resume       bool
	Conversation string
}

// Plan is the arguments and environment to run the agent's program with.
type Plan struct {
	Args []string
	Env  spawn.Env
}

// Prepare writes the files that the agent needs and tells how to run it.
func (k Kind) Prepare(launch Launch) (Plan, error) {
	if launch.Conversation != "" && !ValidConversation(launch.Conversation) {
		return Plan{}, fault.New(fault.InvalidArgument, "%.80q is not a conversation's id. Leave it out to resume the latest one.", launch.Conversation)
	}
	launch.Folder = filepath.Join(launch.Folder, k.Name)
	return k.prepare(launch)
}

// ValidConversation reports whether id is safe as a word of a command: the
// ids come from hooks, and must read neither as an option nor as shell syntax.
func ValidConversation(id string) bool {
	return id != "" && len(id) <= 128 && id[0] != '-' && !strings.ContainsFunc(id, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_'
	})
}

// resumeArgs picks between an agent's two ways to continue.
func (l Launch) resumeArgs(byID string, latest ...string) []string {
	switch {
	case l.Conversation != "":
		return []string{byID, l.Conversation}
	case l.Resume:
		return latest
	}
	return nil
}

// servers is the table of MCP servers to add.
func (l Launch) servers() map[string]any {
	if l.Server == nil {
		return map[string]any{}
	}
	return map[string]any{"deskrig": l.Server}
}

// hookCommand is the shell text that reports one event. Agents run it with a
// POSIX shell, except that Codex and Gemini CLI use PowerShell on Windows.
func (l Launch) hookCommand(kind string) string {
	return invocation(l.Program, runtime.GOOS == "windows" && kind != "claude") + " hook " + kind
}

// Command is what to type into a shell with env to start the agent through
// program, which is deskrig.
func (k Kind) Command(env spawn.Env, program string) string {
	if onPath, _ := env.LookPath("", "deskrig"); onPath == program {
		return "deskrig agent " + k.Name
	}
	return invocation(program, runtime.GOOS == "windows") + " agent " + k.Name
}

func invocation(program string, powerShell bool) string {
	if powerShell {
		return "& '" + strings.ReplaceAll(program, "'", "''") + "'"
	}
	return "'" + strings.ReplaceAll(filepath.ToSlash(program), "'", `'\''`) + "'"
}

// hookTable is the layout of hooks that Claude Code and Gemini CLI share.
func hookTable(command string, timeout int, events ...string) map[string]any {
	table := map[string]any{}
	for _, name := range events {
		table[name] = []any{map[string]any{"hooks": []any{map[string]any{"type": "command", "command": command, "timeout": timeout}}}}
	}
	return map[string]any{"hooks": table}
}

func writeJSON(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return writeFile(path, data)
}

// writeFile replaces a file in one step, since another agent may be starting.
func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return store.Replace(path, data)
}
