// Package launch tells how to start a coding agent's own program, connected to
// Deskrig and reporting through its hooks. It changes none of the user's settings,
// and knows nothing of terminals, tools or the page.
package launch

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/deskrig/deskrig/internal/agents/hooks"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/base/store"
)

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
	// Runner is what the hooks run. Hooked says that the user's own settings have them already.
	Runner hooks.Runner
	Hooked bool

	// Server is Deskrig's MCP entry, in the shape that this agent reads. It is
	// nil if the user has an entry of their own, whose limits must keep applying.
	Server map[string]any

	// Folder is ours to keep the files in that the agent is pointed at.
	Folder string
	Env    spawn.Env

	// Resume continues Conversation, or without one the folder's latest.
	Resume       bool
	Conversation string

	// Args are the profile's and the person's. Prompt is the first, if there is one.
	Args   []string
	Prompt string

	Without Without
}

// Without is which of its own tools an agent does without, so that it uses Deskrig's,
// which hold it to the limits of whoever it works for.
type Without struct{ Shell, Edits, Reads bool }

// Flags spells it for deskrig agent.
func (w Without) Flags() []string {
	return w.tools([]string{"--without-shell"}, []string{"--without-edits"}, []string{"--without-reads"})
}

// tools picks from a client's names for its tools.
func (w Without) tools(shell, edits, reads []string) (names []string) {
	if w.Shell {
		names = append(names, shell...)
	}
	if w.Edits {
		names = append(names, edits...)
	}
	if w.Reads {
		names = append(names, reads...)
	}
	return names
}

// Plan is the arguments and environment to run the agent's program with.
type Plan struct {
	Args []string
	Env  spawn.Env
}

// Prepare writes the files that the agent needs and tells how to run it.
func (k Kind) Prepare(launch Launch) (Plan, error) {
	if launch.Conversation != "" && !hooks.ValidConversation(launch.Conversation) {
		return Plan{}, fault.New(fault.InvalidArgument,
			"%.80q is not a conversation's id. Leave it out to resume the latest one.", launch.Conversation)
	}
	launch.Folder = filepath.Join(launch.Folder, k.Name)
	return k.prepare(launch)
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

// promptArgs gives the prompt after an option that ends in "=", or else after "--".
// Either way, one that starts with a dash is not an option.
func (l Launch) promptArgs(option string) []string {
	switch {
	case l.Prompt == "":
		return nil
	case option == "--":
		return []string{option, l.Prompt}
	}
	return []string{option + l.Prompt}
}

// servers is the table of MCP servers to add.
func (l Launch) servers() map[string]any {
	if l.Server == nil {
		return map[string]any{}
	}
	return map[string]any{"deskrig": l.Server}
}

// Command is what to type into a shell with env to start a kind or profile through runner.
func Command(env spawn.Env, runner hooks.Runner, name string) string {
	if onPath, _ := env.LookPath("", "deskrig"); onPath == runner.Program {
		return "deskrig agent " + name
	}
	return runner.Invocation("agent " + name)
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
