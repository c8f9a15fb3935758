package policy

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/guard/clientrules"
	"github.com/deskrig/deskrig/internal/tool"
)

// sensitivity is why a path needs consent even inside a root.
type sensitivity int

const (
	ordinary   sensitivity = iota
	startup                // it decides what runs later, so writing it asks
	credential             // reading it asks too
	ownState               // and writing it is refused
)

type sensitivePath struct {
	path string
	kind sensitivity
}

// Paths in a home folder, one a line or separated by commas.
const (
	credentialPaths = `.ssh, .gnupg, .password-store, .local/share/keyrings, Library/Keychains
.aws, .azure, .config/gcloud, .kube/config, .oci, .config/doctl, .config/rclone, .terraform.d/credentials.tfrc.json, .vault-token
.docker/config.json, .config/containers/auth.json, .npmrc, .pypirc, .gem/credentials
.cargo/credentials, .cargo/credentials.toml, .m2/settings.xml
.netrc, .git-credentials, .config/git/credentials, .config/gh/hosts.yml, .pgpass, .my.cnf, .cache/huggingface/token
.claude/.credentials.json, .codex/auth.json, .gemini/oauth_creds.json, .local/share/opencode/auth.json
.mozilla, .config/mozilla, .config/google-chrome, .config/chromium, .config/BraveSoftware, .config/microsoft-edge
snap/firefox, snap/chromium
Library/Cookies, Library/Safari, Library/Application Support/Firefox, Library/Application Support/Google/Chrome
Library/Application Support/BraveSoftware, Library/Application Support/Microsoft Edge
AppData/Roaming/Mozilla, AppData/Local/Google/Chrome/User Data, AppData/Local/Microsoft/Edge/User Data, AppData/Roaming/gcloud
AppData/Roaming/Microsoft/Credentials, AppData/Local/Microsoft/Credentials`

	startupPaths = `.profile, .bashrc, .bash_profile, .bash_login, .bash_logout, .bash_aliases
.zshrc, .zshenv, .zprofile, .zlogin, .zlogout
.kshrc, .cshrc, .tcshrc, .config/fish, .config/nushell, .config/powershell, Documents/PowerShell, Documents/WindowsPowerShell
OneDrive/Documents/PowerShell, OneDrive/Documents/WindowsPowerShell, AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Startup
.xprofile, .xinitrc, .gitconfig, .config/git/config, .config/autostart, .config/systemd, .config/environment.d, Library/LaunchAgents
.ssh/config, .ssh/known_hosts, .ssh/authorized_keys, .aws/config
.claude.json, .claude, .codex, .gemini, .cursor, .codeium, .config/opencode, .config/devin, .config/Claude, .config/Code/User
Library/Application Support/Claude, Library/Application Support/Code/User, AppData/Roaming/Claude, AppData/Roaming/Code/User`
)

// findSensitive lists each path under its own name and, since dotfiles are often
// links into a repository, under its real one.
func findSensitive(state string, homes ...string) map[string]sensitivePath {
	found := map[string]sensitivePath{}
	add := func(kind sensitivity, paths ...string) {
		for _, path := range paths {
			found[realpath.Key(path)] = sensitivePath{path, kind}
		}
	}
	add(credential, "/etc/shadow", "/etc/gshadow", "/etc/ssl/private")
	for _, home := range slices.Compact(homes) {
		if home != "" {
			add(startup, pathsIn(home, startupPaths)...)
			add(credential, pathsIn(home, credentialPaths)...)
		}
	}
	add(ownState, state, realPath(filepath.Join(state, "config.toml")))
	delete(found, "")
	return found
}

// pathsIn returns the paths of a list in a home folder, each followed by its real
// path. It resolves none below a top folder that does not exist, as most do not.
func pathsIn(home, list string) (paths []string) {
	topExists := map[string]bool{}
	for name := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == '\n' }) {
		name = strings.TrimSpace(name)
		top, _, _ := strings.Cut(name, "/")
		if _, checked := topExists[top]; !checked {
			topExists[top] = exists(filepath.Join(home, top))
		}
		path := filepath.Join(home, name)
		paths = append(paths, path)
		if topExists[top] {
			paths = append(paths, realPath(path))
		}
	}
	return paths
}

// listedAs returns the sensitivity of the innermost listed path that holds this one.
func (pl *places) listedAs(path string) (kind sensitivity) {
	key := realpath.Key(path)
	for end := len(key); end > 0 && kind == ordinary; end = strings.LastIndexByte(key[:end], filepath.Separator) {
		kind = pl.sensitive[key[:end]].kind
	}
	return kind
}

// sensitivityOf looks a path up in the lists, and then judges it by its name.
func (pl *places) sensitivityOf(path string) sensitivity {
	kind := pl.listedAs(path)
	dir, name := filepath.Split(path)
	switch {
	case kind == ownState:
	case kind == credential && strings.HasSuffix(name, ".pub"):
		return startup
	case isKeyFile(path, name), (name == "environ" || name == "mem") && strings.HasPrefix(path, "/proc/"):
		return credential
	case kind == startup && pl.isAgentsWorktree(path):
		kind = ordinary
		fallthrough
	case kind == ordinary:
		if configuresProject(dir, name) {
			return startup
		}
	}
	return kind
}

// isCapture knows the screenshots that agents save, the one part of the state
// that is there for them to read.
func (pl *places) isCapture(path string) bool {
	return realpath.Within(pl.state+separator+"captures", filepath.Clean(path))
}

// isAgentsWorktree knows the checkouts that agents keep in their own folders.
func (pl *places) isAgentsWorktree(path string) bool {
	return strings.Contains(pl.rootOf(path), separator+"worktrees"+separator)
}

// configuresProject knows a project's git hooks, and the files by which it
// configures its agents.
func configuresProject(dir, name string) bool {
	folder := filepath.Base(dir)
	isIn := func(parent, own string) bool {
		return strings.EqualFold(folder, own) && strings.EqualFold(filepath.Base(filepath.Dir(filepath.Clean(dir))), parent)
	}
	if isIn(".git", "hooks") {
		return !strings.HasSuffix(name, ".sample")
	}
	if isIn(".codex", "rules") || isIn(".gemini", "policies") {
		return true
	}
	switch strings.ToLower(name) {
	case ".mcp.json", "opencode.json", "opencode.jsonc", ".cursorignore", ".geminiignore":
		return true
	case "settings.json", "settings.local.json", "config.toml", "hooks.json", "cli.json":
		folder = strings.ToLower(folder)
		return folder == ".claude" || folder == ".codex" || folder == ".gemini" || folder == ".cursor"
	case "mcp.json":
		return strings.HasPrefix(folder, ".")
	}
	return false
}

// isKeyFile knows private keys wherever they lie. A .pem or .key file may as
// well hold a certificate or slides, so its content decides.
func isKeyFile(path, name string) bool {
	switch strings.ToLower(filepath.Ext(name)) {
	case "":
		namesAlgorithm := strings.Contains(name, "rsa") || strings.Contains(name, "dsa") || strings.Contains(name, "ed25519")
		return (strings.HasPrefix(name, "id_") && namesAlgorithm) || strings.HasPrefix(name, "ssh_host_")
	case ".p12", ".pfx", ".ppk", ".kdbx":
		return true
	case ".pem", ".key", ".p8":
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return false
		}
		file, err := os.Open(path)
		if err != nil {
			return false
		}
		defer file.Close()
		head, _ := io.ReadAll(io.LimitReader(file, 16<<10))
		return bytes.Contains(head, []byte("PRIVATE KEY"))
	}
	return false
}

// mostSensitiveIn returns the most sensitive thing that exists inside a folder.
func (pl *places) mostSensitiveIn(dir string) (path string, kind sensitivity) {
	prefix := strings.TrimSuffix(realpath.Key(dir), separator) + separator
	for key, each := range pl.sensitive {
		// Of equals the first by name wins, so that the reason is the same each time.
		wins := each.kind > kind || (each.kind == kind && each.path < path)
		if wins && strings.HasPrefix(key, prefix) && exists(each.path) {
			path, kind = each.path, each.kind
		}
	}
	return path, kind
}

// Guarded returns a test for the real paths below a folder that a caller may not simply
// read: credentials, Deskrig's state, and what its client has rules about. A tool that
// walks a folder leaves them out. What is true of the folder itself guards nothing below
// it, since the call has been allowed for just that. With no folder, all is guarded.
func (p *Policy) Guarded(cfg *config.Config, c *tool.Caller, folder string) func(path string) bool {
	var all []*places
	if Mode(cfg, c) != config.Trusted || Sandboxed(cfg, c) {
		for _, each := range Chain(c) {
			all = append(all, p.placesOf(cfg, each))
		}
	}
	isSensitive := func(path string) bool {
		return slices.ContainsFunc(all, func(pl *places) bool { return pl.sensitivityOf(path) >= credential && !pl.isCapture(path) })
	}
	if folder != "" && isSensitive(folder) {
		all = nil
	}
	sets := p.ClientRules(cfg, c)
	agreed := make([]*clientrules.Rule, len(sets))
	for i, set := range sets {
		if folder != "" {
			agreed[i] = set.Path(clientrules.Read, folder, byFileTool)
		}
	}
	return func(path string) bool {
		for i, set := range sets {
			if rule := set.Path(clientrules.Read, path, byFileTool); rule != nil && rule != agreed[i] {
				return true
			}
		}
		return isSensitive(path)
	}
}
