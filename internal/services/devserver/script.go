package devserver

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/services/projectfile"
)

// Package is what a package.json says of running it.
type Package struct {
	Name            string            `json:"name"`
	Scripts         map[string]string `json:"scripts"`
	PackageManager  string            `json:"packageManager"`
	Dependencies    map[string]any    `json:"dependencies"`
	DevDependencies map[string]any    `json:"devDependencies"`

	// Workspaces is a list of globs, or an object that has them as "packages".
	Workspaces json.RawMessage `json:"workspaces"`
}

// ReadPackage returns a folder's package.json, or an empty one. A field of an
// unexpected type is left out.
func ReadPackage(files *projectfile.Reader, dir string) Package {
	var p Package
	_ = json.Unmarshal([]byte(files.Text(dir, "package.json")), &p)
	return p
}

// ScriptCall is a command that runs a package's script.
type ScriptCall struct {
	Manager, Script string

	// Dir is the package's folder, from where the command starts.
	Dir string

	// Args follow the script's name.
	Args []string
}

// ParseScriptCall reads commands such as `npm run dev`, `cd web && yarn start` and
// `pnpm --dir web dev`.
func ParseScriptCall(command string) (call ScriptCall, ok bool) {
	words := LastCall(command)
	if len(words) < 2 || !slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, words[0]) {
		return call, false
	}
	call.Manager = words[0]
	calls, _ := Calls(command)
	for _, earlier := range calls {
		if len(earlier) == 2 && earlier[0] == "cd" {
			call.Dir = filepath.Join(call.Dir, earlier[1])
		}
	}
	for rest := words[1:]; len(rest) > 0; rest = rest[1:] {
		word := rest[0]
		switch {
		case len(call.Args) == 0 && len(rest) > 1 && slices.Contains([]string{"--prefix", "--dir", "--cwd", "-C"}, word):
			call.Dir = filepath.Join(call.Dir, rest[1])
			rest = rest[1:]
		case call.Script != "":
			call.Args = append(call.Args, word)
		case word != "run" && word != "run-script":
			call.Script = word
		}
	}
	return call, call.Script != ""
}

// scriptOf returns the text of the script that a command runs, if any, and what
// must come between the command and more words for its program.
func scriptOf(files *projectfile.Reader, dir, command string) (script, separator string) {
	call, ok := ParseScriptCall(command)
	if !ok {
		return "", " "
	}
	script = ReadPackage(files, filepath.Join(dir, call.Dir)).Scripts[call.Script]
	// npm keeps flags for itself unless they follow "--". The others would pass that on too.
	if call.Manager == "npm" && !slices.Contains(call.Args, "--") {
		return script, " -- "
	}
	return script, " "
}

// isOnlyAScript reports whether a command adds nothing to the script that it runs.
func isOnlyAScript(command string) bool {
	calls, open := Calls(command)
	call, ok := ParseScriptCall(command)
	return ok && open && len(calls) == 1 && call.Dir == "" && len(call.Args) == 0 && strings.HasPrefix(command, call.Manager)
}
