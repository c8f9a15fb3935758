package connect

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

// Place is the account and the project whose clients are meant.
type Place struct {
	Env     spawn.Env
	Home    string
	Project string
	// OS decides where applications keep their settings.
	OS string
}

// Here returns the place of an environment on this machine.
func Here(env spawn.Env, project string) Place {
	return Place{Env: env, Home: env.Home(), Project: project, OS: runtime.GOOS}
}

// Scope says whose configuration a file is.
type Scope string

// A project's entry takes precedence over the user's in every client.
const (
	User    Scope = "user"
	Project Scope = "project"
)

// candidate is a file in which a client may keep its servers.
type candidate struct {
	path string
	// live is true if an installed copy of the client reads this file.
	live bool
}

func (c Client) candidates(p Place, scope Scope) []candidate {
	if scope == User {
		return c.user(p)
	}
	var files []candidate
	for _, name := range c.project {
		files = append(files, candidate{path: join(p.Project, name)})
	}
	return lastExisting(files)
}

// targets returns the files that the client reads, or would once installed.
func (c Client) targets(p Place, scope Scope) []string {
	files := c.candidates(p, scope)
	// A second entry in a later file would hide what a person chose in this one.
	for _, f := range slices.Backward(files) {
		if c.merges && settings(c.format, []string{c.servers, EntryName}, f.path) != nil {
			return []string{f.path}
		}
	}
	return targets(files)
}

func targets(files []candidate) (paths []string) {
	for _, f := range files {
		if f.live {
			paths = append(paths, f.path)
		}
	}
	if paths == nil && files != nil {
		return []string{files[0].path}
	}
	return paths
}

func join(folder, name string) string { return filepath.Join(folder, filepath.FromSlash(name)) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (p Place) home(name string) string { return join(p.Home, name) }

// folder returns the folder that a variable names, or else one in the home.
func (p Place) folder(variable, fallback string) string {
	path, _ := filepath.Abs(cmp.Or(p.Env.Get(variable), p.home(fallback)))
	return path
}

// appData is where desktop applications keep their settings.
func (p Place) appData(name string) string {
	switch p.OS {
	case "darwin":
		return p.home("Library/Application Support/" + name)
	case "windows":
		return join(p.folder("APPDATA", "AppData/Roaming"), name)
	}
	return join(p.folder("XDG_CONFIG_HOME", ".config"), name)
}

// within names one file in each folder; it is live if its folder exists.
func within(name string, folders ...string) []candidate {
	var files []candidate
	for _, folder := range folders {
		files = append(files, candidate{join(folder, name), exists(folder)})
	}
	return files
}

// lastExisting makes only the last file that exists live, if one does.
func lastExisting(files []candidate) []candidate {
	for winner, f := range slices.Backward(files) {
		if exists(f.path) {
			for i := range files {
				files[i].live = i == winner
			}
			break
		}
	}
	return files
}

func claudeFolder(p Place) string { return p.folder("CLAUDE_CONFIG_DIR", ".claude") }

// An install that still has the old .config.json goes on using it.
func claudeFiles(p Place) []candidate {
	return lastExisting([]candidate{
		{join(p.folder("CLAUDE_CONFIG_DIR", ""), ".claude.json"), exists(claudeFolder(p))},
		{path: join(claudeFolder(p), ".config.json")},
	})
}

func codexFiles(p Place) []candidate { return within("config.toml", p.folder("CODEX_HOME", ".codex")) }

// Antigravity shares ~/.gemini, so there the folder alone proves nothing.
func geminiFiles(p Place) []candidate {
	files := within("settings.json", join(p.folder("GEMINI_CLI_HOME", ""), ".gemini"))
	if slices.ContainsFunc(antigravityFiles(p), func(f candidate) bool { return f.live }) {
		files[0].live = exists(files[0].path)
	}
	return files
}

// Antigravity 2 moved the file to config/ and ignores the old one.
func antigravityFiles(p Place) []candidate {
	files := within("mcp_config.json", p.home(".gemini/config"), p.home(".gemini/antigravity"))
	files[0].live = files[0].live || exists(p.home(".gemini/antigravity-cli"))
	files[1].live = files[1].live && !files[0].live
	return files
}

// OpenCode uses the XDG folder on every system, and lets .jsonc override .json.
func openCodeFiles(p Place) []candidate {
	folder := join(p.folder("XDG_CONFIG_HOME", ".config"), "opencode")
	return lastExisting([]candidate{{join(folder, "opencode.json"), exists(folder)}, {path: join(folder, "opencode.jsonc")}})
}

func vsCodeFiles(p Place) []candidate {
	return within("User/mcp.json", p.appData("Code"), p.appData("Code - Insiders"), p.home(".vscode-server/data"))
}

// Windsurf became Devin Desktop, whose two agents each read their own file.
func windsurfFiles(p Place) []candidate {
	devin := p.home(".config/devin")
	if p.OS == "windows" {
		devin = p.appData("devin")
	}
	return within("mcp_config.json", p.home(".codeium/windsurf"), devin)
}

// Windows gives a packaged app a private AppData. The app sees the private
// file if there is one, else the documented one, and creates the private one.
func claudeDesktopFiles(p Place) []candidate {
	const name = "claude_desktop_config.json"
	files := within(name, p.appData("Claude"))
	if p.OS != "windows" {
		return files
	}
	packages := join(p.folder("LOCALAPPDATA", "AppData/Local"), "Packages")
	installed, _ := os.ReadDir(packages)
	for _, entry := range installed {
		if strings.HasPrefix(entry.Name(), "Claude_") {
			files[0].live = false
			files = append(files, candidate{join(packages, entry.Name()+"/LocalCache/Roaming/Claude/"+name), true})
		}
	}
	return lastExisting(files)
}
