package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/deskrig/deskrig/e2e"
)

// peer is another MCP server, with its fastest fair settings. It is from npm if
// it has a script, and else from PyPI.
type peer struct {
	name, pkg, version, script string
	flags                      []string
	env                        map[string]string

	// rebuild is a native dependency, which --ignore-scripts leaves unbuilt.
	rebuild string
}

var (
	desktopCommander = peer{
		name: "DC", pkg: "@wonderwhy-er/desktop-commander", version: "0.2.52", script: "dist/index.js",
		flags: []string{"--no-onboarding"}, env: map[string]string{"DESKTOP_COMMANDER_DISABLE_TELEMETRY": "1"},
	}
	filesystem = peer{name: "FS", pkg: "@modelcontextprotocol/server-filesystem", version: "2026.8.31", script: "dist/index.js"}
	mako       = peer{
		name: "Mako", pkg: "@mako10k/mcp-shell-server", version: "2.7.1", script: "dist/index.js",
		env: map[string]string{"MCP_SHELL_ENHANCED_MODE": "false"}, rebuild: "node-pty",
	}
	computerUse = peer{name: "CU", pkg: "computer-use-mcp", version: "1.8.0", script: "dist/main.js"}
	wcgw        = peer{name: "wcgw", pkg: "wcgw", version: "5.6.7"}
	stepback    = peer{name: "stepback", pkg: "stepback", version: "0.2.0"}

	// These are no peers, but a test runner and a project for the jobs.
	pytest = peer{name: "pytest", pkg: "pytest", version: "8.4.2"}
	toolz  = peer{name: "toolz", pkg: "toolz", version: "1.0.0"}
)

// peer starts a peer in a rig's project. With -no-peers it returns nil.
func (b *bench) peer(p peer, rig *e2e.Rig, flags ...string) *server {
	if !b.peers {
		return nil
	}
	return b.start(p.name, b.peerCommand(p, rig, flags...))
}

// canUnshare tells whether a peer can be given an empty network namespace,
// which keeps it from calling home.
var canUnshare = sync.OnceValue(func() bool { return exec.Command("unshare", "--net", "true").Run() == nil })

func (b *bench) peerCommand(p peer, rig *e2e.Rig, flags ...string) *exec.Cmd {
	words := []string{filepath.Join(p.dir(), "bin", p.pkg)}
	if p.script != "" {
		words = []string{"node", filepath.Join(p.dir(), "node_modules", p.pkg, p.script)}
	}
	if canUnshare() {
		// The namespace has a loopback of its own, for the services that a peer starts.
		words = append([]string{"unshare", "--net", "sh", "-c", `ip link set lo up; exec "$@"`, "sh"}, words...)
	}
	// A home of its own, since wcgw writes to .bashrc and tidies screen's sessions.
	home := filepath.Join(rig.Root, p.name)
	b.must(os.MkdirAll(home, 0o700))
	cmd := rig.Program(words[0], append(append(words[1:], p.flags...), flags...)...)
	cmd.Env = rig.Env.WithAll(p.env).With("HOME", home).With("SCREENDIR", home)
	return cmd
}

func (p peer) dir() string { return e2e.Tools("peers", strings.ToLower(p.name)+"-"+p.version) }

// skipPythonShim puts Python itself first on PATH. Desktop Commander runs
// python3 --version in every call, and a version manager's shim would add 50 ms.
func skipPythonShim() {
	if path, err := exec.Command("python3", "-c", "import sys; print(sys.executable)").Output(); err == nil {
		_ = os.Setenv("PATH", filepath.Dir(string(path))+string(filepath.ListSeparator)+os.Getenv("PATH"))
	}
}

// installPeers comes before any timing. A peer that is missing fails its rows.
func installPeers() {
	for _, p := range []peer{desktopCommander, filesystem, mako, computerUse, wcgw, cmux, stepback, portless, pytest, toolz} {
		if err := p.install(); err != nil {
			log.Printf("%s is not installed: %v", p.pkg, err)
		}
	}
	if err := installViteApp(); err != nil {
		log.Printf("The Vite app is not installed: %v", err)
	}
}

func (p peer) install() error {
	mark := filepath.Join(p.dir(), "installed")
	if _, err := os.Stat(mark); err == nil {
		return nil
	}
	log.Printf("Installing %s", p.pkg)
	steps := [][]string{{"python3", "-m", "venv", p.dir()}, {filepath.Join(p.dir(), "bin", "pip"), "install", p.pkg + "==" + p.version}}
	if p.script != "" {
		steps = [][]string{{"npm", "--prefix", p.dir(), "install", "--ignore-scripts", "--no-audit", "--no-fund", p.pkg + "@" + p.version}}
	}
	if p.rebuild != "" {
		// Node's own headers save a download.
		steps = append(steps, []string{"sh", "-c", `npm_config_nodedir=$(node -p 'path.resolve(process.execPath, "../..")') npm --prefix "$0" rebuild "$1"`, p.dir(), p.rebuild})
	}
	if err := os.MkdirAll(p.dir(), 0o755); err != nil {
		return err
	}
	for _, words := range steps {
		if out, err := exec.Command(words[0], words[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", words, err, out)
		}
	}
	return os.WriteFile(mark, nil, 0o644)
}

// wcgwThread makes the call that wcgw wants first, and returns the id that its
// other calls take.
func wcgwThread(s *server, dir string) string {
	return s.field("Initialize", args{
		"type": "first_call", "any_workspace_path": dir, "initial_files_to_read": []string{}, "task_id_to_resume": "", "mode_name": "wcgw", "thread_id": "",
	}, `thread_id=(\w+)`)
}
