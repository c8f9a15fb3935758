package policy

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/tool"
)

// sensitivity is why a path is inside no root.
type sensitivity int

const (
	ordinary   sensitivity = iota
	startup                // it decides what runs later, so writing it asks
	credential             // reading it asks too
	ownState               // and writing it is refused
)

type specialPath struct {
	path string
	kind sensitivity
}

// Paths in a home folder, one a line or separated by commas.
const (
	credentialPaths = `.ssh, .gnupg, .password-store, .local/share/keyrings, Library/Keychains
.aws, .azure, .config/gcloud, .kube/config, .oci, .config/doctl, .config/rclone, .terraform.d/credentials.tfrc.json, .vault-token
.docker/config.json, .config/containers/auth.json, .npmrc, .pypirc, .gem/credentials, .cargo/credentials, .cargo/credentials.toml, .m2/settings.xml
.netrc, .git-credentials, .config/git/credentials, .config/gh/hosts.yml, .pgpass, .my.cnf, .cache/huggingface/token
.claude/.credentials.json, .codex/auth.json, .gemini/oauth_creds.json, .local/share/opencode/auth.json
.mozilla, .config/mozilla, .config/google-chrome, .config/chromium, .config/BraveSoftware, .config/microsoft-edge, snap/firefox, snap/chromium
Library/Cookies, Library/Safari, Library/Application Support/Firefox, Library/Application Support/Google/Chrome
Library/Application Support/BraveSoftware, Library/Application Support/Microsoft Edge
AppData/Roaming/Mozilla, AppData/Local/Google/Chrome/User Data, AppData/Local/Microsoft/Edge/User Data, AppData/Roaming/gcloud
AppData/Roaming/Microsoft/Credentials, AppData/Local/Microsoft/Credentials`

	startupPaths = `.profile, .bashrc, .bash_profile, .bash_login, .bash_logout, .bash_aliases, .zshrc, .zshenv, .zprofile, .zlogin, .zlogout
.kshrc, .cshrc, .tcshrc, .config/fish, .config/nushell, .config/powershell, Documents/PowerShell, Documents/WindowsPowerShell
OneDrive/Documents/PowerShell, OneDrive/Documents/WindowsPowerShell, AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Startup
.xprofile, .xinitrc, .gitconfig, .config/git/config, .config/autostart, .config/systemd, .config/environment.d, Library/LaunchAgents
.ssh/config, .ssh/known_hosts, .ssh/authorized_keys, .aws/config
.claude.json, .claude, .codex, .gemini, .cursor, .codeium, .config/opencode, .config/devin, .config/Claude, .config/Code/User
Library/Application Support/Claude, Library/Application Support/Code/User, AppData/Roaming/Claude, AppData/Roaming/Code/User`
)

// findSpecial lists each path under its own name and, since dotfiles are often
// links into a repository, under its real one.
func findSpecial(state string, homes ...string) map[string]specialPath {
	special := map[string]specialPath{}
	add := func(kind sensitivity, paths ...string) {
		for _, path := range paths {
			special[realpath.Key(path)] = specialPath{path, kind}
		}
	}
	add(credential, "/etc/shadow", "/etc/gshadow", "/etc/ssl/private")
	for i, home := range homes {
		if home == "" || i > 0 && home == homes[0] {
			continue
		}
		present := map[string]bool{}
		for kind, list := range map[sensitivity]string{credential: credentialPaths, startup: startupPaths} {
			for name := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == '\n' }) {
				name = strings.TrimSpace(name)
				top, _, _ := strings.Cut(name, "/")
				if _, looked := present[top]; !looked {
					_, err := os.Lstat(filepath.Join(home, top))
					present[top] = err == nil
				}
				path := filepath.Join(home, name)
				if add(kind, path); present[top] {
					add(kind, real(path))
				}
			}
		}
	}
	add(ownState, state, real(filepath.Join(state, "config.toml")))
	delete(special, "")
	return special
}

// listedAs goes by the innermost listed folder.
func (at *places) listedAs(path string) (kind sensitivity) {
	key := realpath.Key(path)
	for end := len(key); end > 0 && kind == ordinary; end = strings.LastIndexByte(key[:end], filepath.Separator) {
		kind = at.special[key[:end]].kind
	}
	return kind
}

// sensitivityOf goes by the lists, and then by the name.
func (at *places) sensitivityOf(path string) sensitivity {
	kind := at.listedAs(path)
	dir, name := filepath.Split(path)
	switch {
	case kind == ownState:
	case kind == credential && strings.HasSuffix(name, ".pub"):
		return startup
	case isKeyFile(path, name), (name == "environ" || name == "mem") && strings.HasPrefix(path, "/proc/"):
		return credential
	case kind == startup && at.isAgentsWorktree(path):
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
func (at *places) isCapture(path string) bool {
	return realpath.Within(at.state+separator+"captures", filepath.Clean(path))
}

// isAgentsWorktree knows the checkouts that agents keep in their own folders.
func (at *places) isAgentsWorktree(path string) bool {
	return strings.Contains(at.rootOf(path), separator+"worktrees"+separator)
}

// configuresProject knows a project's git hooks, and the files by which it
// configures its agents.
func configuresProject(dir, name string) bool {
	folder := filepath.Base(dir)
	if strings.EqualFold(folder, "hooks") && strings.EqualFold(filepath.Base(filepath.Dir(filepath.Clean(dir))), ".git") {
		return !strings.HasSuffix(name, ".sample")
	}
	switch strings.ToLower(name) {
	case ".mcp.json", "opencode.json", "opencode.jsonc":
		return true
	case "settings.json", "settings.local.json", "config.toml", "hooks.json":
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
		return strings.HasPrefix(name, "id_") && (strings.Contains(name, "rsa") || strings.Contains(name, "dsa") || strings.Contains(name, "ed25519")) ||
			strings.HasPrefix(name, "ssh_host_")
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

// below returns the most sensitive thing that exists inside a folder.
func (at *places) below(dir string) (path string, kind sensitivity) {
	prefix := strings.TrimSuffix(realpath.Key(dir), separator) + separator
	for key, each := range at.special {
		if strings.HasPrefix(key, prefix) && (each.kind > kind || each.kind == kind && each.path < path) && exists(each.path) {
			path, kind = each.path, each.kind
		}
	}
	return path, kind
}

// Guarded returns a test for the real paths that a caller may not simply read:
// credentials and Deskrig's state. A tool that walks a folder leaves them out.
func (p *Policy) Guarded(cfg *config.Config, c *tool.Caller) func(path string) bool {
	var all []*places
	if Mode(cfg, c) != config.Trusted || Sandboxed(cfg, c) {
		for _, each := range Chain(c) {
			all = append(all, p.placesOf(cfg, each))
		}
	}
	return func(path string) bool {
		for _, at := range all {
			if at.sensitivityOf(path) >= credential && !at.isCapture(path) {
				return true
			}
		}
		return false
	}
}
