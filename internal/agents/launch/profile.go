package launch

import (
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/envfile"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// placeholder is the word of a profile's command that stands for the prompt.
const placeholder = "{prompt}"

// Profile is something that can be started: a profile of the config, or a plain kind.
type Profile struct {
	Name string
	config.Profile
}

// Profiles lists the kinds, and then the config's profiles. One that has a kind's name takes its place.
func Profiles(cfg *config.Config) (all []Profile) {
	for _, name := range Names() {
		if _, replaced := cfg.Profiles[name]; !replaced {
			all = append(all, Profile{name, config.Profile{Kind: name}})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Profiles)) {
		all = append(all, Profile{name, cfg.Profiles[name]})
	}
	return all
}

// FindProfile finds a kind or a profile by name.
func FindProfile(cfg *config.Config, name string) (Profile, error) {
	var names []string
	for _, profile := range Profiles(cfg) {
		if profile.Name == name {
			return profile, nil
		}
		names = append(names, profile.Name)
	}
	return Profile{}, fault.New(fault.InvalidArgument, "There is no kind of agent or profile %.80q. %s", name, fault.Suggest(name, names))
}

// Program is the name or path of what the profile runs.
func (p Profile) Program(env spawn.Env) string {
	if p.Kind != "" {
		return p.Kind
	}
	return env.Expand(p.Command[0])
}

// Environ adds the variables of the profile's env_file.
func (p Profile) Environ(home config.Home, env spawn.Env) (spawn.Env, error) {
	if p.EnvFile == "" {
		return env, nil
	}
	path := home.Resolve(p.EnvFile, env.Home())
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fault.New(fault.NotFound, "The env_file of the profile %s cannot be read (%w). Correct it in config.toml.", p.Name, err)
	}
	variables, err := envfile.Parse(path, data, env)
	return env.WithAll(variables), err
}

// CommandArgs returns the arguments of a profile's command, and whether they hold
// the prompt. If not, it belongs on standard input.
func (p Profile) CommandArgs(prompt string) (args []string, hasPrompt bool) {
	args = slices.Concat(p.Command[1:], p.Args)
	for i, word := range args {
		if word == placeholder {
			args[i], hasPrompt = prompt, true
		}
	}
	return args, hasPrompt
}

// FitsCommandLine reports whether a prompt can be one argument. Linux allows 128 KiB,
// and Windows 32,767 characters for the whole line, quotes and hooks included.
func FitsCommandLine(prompt string) bool {
	limit := 120 << 10
	if runtime.GOOS == "windows" {
		limit = 12 << 10
	}
	return len(prompt) <= limit && !strings.Contains(prompt, "\x00")
}

// Unmarked drops what an agent tells its own children about itself. With these,
// another client would take itself for a part of that conversation.
func Unmarked(env spawn.Env) spawn.Env {
	return env.Without(strings.Fields(`
		AGENT AI_AGENT CLAUDECODE CLAUDE_PID CLAUDE_EFFORT CLAUDE_PROJECT_DIR CLAUDE_CODE_ENTRYPOINT CLAUDE_CODE_EXECPATH
		CLAUDE_CODE_SESSION_ID CLAUDE_CODE_SESSION_ATTENDED CLAUDE_CODE_CHILD_SESSION CLAUDE_CODE_CHILD_NOTES_DIR
		CLAUDE_CODE_LAUNCHED_BY_SESSION_IDS CLAUDE_CODE_MESSAGING_SOCKET CLAUDE_CODE_MESSAGING_TOKEN
		CODEX_THREAD_ID CODEX_SESSION_ID CODEX_TOOL_CALL_ID CODEX_CI GEMINI_CLI GEMINI_CLI_IN_SHELL OPENCODE OPENCODE_PID`)...)
}
