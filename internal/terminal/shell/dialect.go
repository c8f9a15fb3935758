// Package shell makes an interactive shell say when each command starts and
// ends, and hands it commands without typing them. A dialect is the scripts and
// quoting of one family of shells. The package starts no process and reads no
// terminal.
package shell

import (
	"cmp"
	"embed"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

//go:embed *.bash *.zsh *.fish *.sh *.ps1 *.cmd
var scripts embed.FS

// Dialect is one family of shells.
type Dialect struct {
	// hooks is the script that installs the marks in a running shell.
	hooks string

	// startup maps the files that the shell starts from to their scripts.
	startup map[string]string

	// launch gives the arguments and variables that make it start from dir.
	launch func(dir string, env spawn.Env, rc bool) ([]string, map[string]string)

	// rcFile is where a person's own settings are, for messages.
	rcFile string

	// quote spells a word for the scripts, and load the command that runs a file
	// in the current shell.
	quote, load func(string) string

	// trigger is the line that runs the staged command, unless that is `\eval "$_dr"`.
	trigger string

	// once is the script through which a fresh shell runs every command, where -c
	// would lose its quoting or its exit code. onceFlags come before it.
	once      string
	onceFlags []string

	// evalVariable is what a fresh shell is given to run a command from a variable.
	evalVariable string

	// batch says that the scripts are cmd's.
	batch bool

	// pastes says that lines go in as a paste, which means the same in every
	// editing mode. Other shells start each line in the mode for typing.
	pastes bool

	// triggerKey is bound by the hooks to enter the trigger at once, where plugins of
	// the line editor would redraw the line, and run programs, after each key.
	triggerKey string

	// wipe is a key that the hooks bind to empty the line in every editing mode.
	wipe string

	// parse reads the aliases and functions that the hooks wrote down.
	parse func(dump string) map[string]Definition
}

// DialectOf returns the dialect of a program, or nil if it is no known shell.
func DialectOf(program string) *Dialect {
	switch Name(program) {
	case "bash":
		return &Dialect{
			hooks: "hooks.bash", startup: map[string]string{"init.bash": "init.bash"}, launch: launchBash,
			rcFile: "~/.bashrc", quote: quotePOSIX, load: loadPOSIX, evalVariable: evalPOSIX, parse: parseListing,
		}
	case "zsh":
		return &Dialect{
			hooks: "hooks.zsh", startup: map[string]string{".zshenv": "env.zsh", ".zshrc": "init.zsh"},
			launch: launchZsh, triggerKey: "\x1b[133~",
			rcFile: "~/.zshrc", quote: quotePOSIX, load: loadPOSIX, evalVariable: evalPOSIX, parse: parsePairs,
		}
	case "fish":
		return &Dialect{
			hooks: "hooks.fish", launch: launchFish, trigger: `eval "$_dr"`,
			rcFile: "~/.config/fish/config.fish", quote: quoteFish, load: loadFish, evalVariable: evalFish,
			pastes: true, wipe: "\x1b[133~", parse: parsePairs,
		}
	case "sh", "dash", "ash":
		return &Dialect{
			hooks: "hooks.sh", startup: map[string]string{"init.sh": "init.sh"}, launch: launchSh,
			rcFile: "$ENV", quote: quotePOSIX, load: loadPOSIX, evalVariable: evalPOSIX, parse: parseListing,
		}
	case "pwsh", "pwsh-preview", "powershell":
		return powerShell()
	case "cmd":
		return commandPrompt()
	}
	return nil
}

// Interactive returns the dialect of a shell that these words start without a
// script or command to run, or else nil.
func Interactive(words []string) *Dialect {
	if len(words) == 0 || slices.ContainsFunc(words[1:], func(word string) bool { return !strings.HasPrefix(word, "-") }) {
		return nil
	}
	return DialectOf(words[0])
}

// Name returns a program's base name, without a login shell's leading dash.
func Name(program string) string {
	if runtime.GOOS == "windows" {
		program = strings.ToLower(program)
	}
	return strings.TrimPrefix(strings.TrimSuffix(filepath.Base(program), ".exe"), "-")
}

// Find returns the path of the named shell. Without a name it is the person's
// own if that has a dialect, or else the first that is installed.
func Find(env spawn.Env, dir, name string) (string, error) {
	if name != "" {
		return env.LookPath(dir, name)
	}
	names := []string{env.Get("SHELL"), "bash", "sh", "/bin/sh"}
	wanted := "bash, zsh, fish or sh"
	if runtime.GOOS == "windows" {
		// A bash on PATH may be the door to WSL, with other files and programs.
		names = []string{env.Get("SHELL"), "pwsh", "powershell", "cmd", env.Get("ComSpec")}
		wanted = "pwsh, powershell or cmd"
	}
	for _, name := range names {
		if DialectOf(name) == nil {
			continue
		}
		if path, err := env.LookPath(dir, name); err == nil {
			return path, nil
		}
	}
	return "", fault.New(fault.NotFound, "There is no %s on PATH. Install one, or name another with shell.", wanted)
}

// Staged reports whether a fresh shell must get even a short command in a file.
func (d *Dialect) Staged() bool { return d.once != "" }

func (d *Dialect) triggerLine() string { return cmp.Or(d.trigger, `\eval "$_dr"`) }

func loadPOSIX(path string) string { return `\. ` + quotePOSIX(path) }

func loadFish(path string) string { return "source " + quoteFish(path) }

// enter returns the keys for a line. The space keeps it out of the history.
func (d *Dialect) enter(line string) string {
	if d.pastes {
		return "\x1b[200~ " + line + "\x1b[201~\r"
	}
	return " " + line + "\r"
}

func launchBash(dir string, _ spawn.Env, _ bool) ([]string, map[string]string) {
	// macOS's bash otherwise advertises zsh at every start.
	var vars map[string]string
	if runtime.GOOS == "darwin" {
		vars = map[string]string{"BASH_SILENCE_DEPRECATION_WARNING": "1"}
	}
	return []string{"--rcfile", filepath.Join(dir, "init.bash"), "-i"}, vars
}

func launchZsh(dir string, env spawn.Env, _ bool) ([]string, map[string]string) {
	return []string{"-i"}, map[string]string{"ZDOTDIR": dir, "_dr_zdotdir": env.Get("ZDOTDIR")}
}

func launchFish(dir string, env spawn.Env, rc bool) ([]string, map[string]string) {
	args := []string{"-i", "-C", loadFish(filepath.Join(dir, "hooks.fish"))}
	if !rc {
		args = append(args, "--no-config")
	}
	return args, map[string]string{"_dr_path": env.Get("PATH")}
}

func launchSh(dir string, env spawn.Env, _ bool) ([]string, map[string]string) {
	// sh expands ENV, so a path that holds a $ goes through another variable.
	return []string{"-i"}, map[string]string{"ENV": "${_dr_init}", "_dr_init": filepath.Join(dir, "init.sh"), "_dr_env": env.Get("ENV")}
}

func quotePOSIX(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func quoteFish(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(text) + "'"
}
