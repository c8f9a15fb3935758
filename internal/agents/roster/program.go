package roster

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/terminal/tree"
)

// client is how a maker's agent shows itself.
type client struct {
	kind string

	// labels are what it calls itself to an MCP server.
	labels []string

	// programs are the names of its process, and folders are parts of the path of its
	// program or script. An editor has neither, since its process is not the agent's alone.
	programs, folders []string
}

var clients = []client{
	{"claude", []string{"claude-code"}, []string{"claude"}, []string{"/@anthropic-ai/claude-code/", "/claude/versions/"}},
	{"codex", []string{"codex-mcp-client"}, []string{"codex"}, []string{"/codex-x86_64-", "/codex-aarch64-"}},
	{"gemini", []string{"gemini-cli-mcp-client"}, []string{"gemini"}, []string{"/@google/gemini-cli/"}},
	{"opencode", []string{"opencode"}, []string{"opencode"}, nil},
	{"cursor", []string{"cursor-vscode"}, []string{"cursor-agent"}, []string{"/cursor-agent/versions/"}},
	{"vscode", []string{"Visual Studio Code", "Visual Studio Code - Insiders"}, nil, nil},
	{"claude-desktop", []string{"claude-ai"}, nil, nil},
	{"windsurf", nil, nil, nil},
	{"antigravity", nil, nil, nil},
}

// KindOf returns the kind that an entry's --client names, or else the one that
// calls itself label, or "".
func KindOf(name, label string) string {
	byLabel := ""
	for _, c := range clients {
		if c.kind == name {
			return name
		}
		if slices.Contains(c.labels, label) {
			byLabel = c.kind
		}
	}
	return byLabel
}

// ancestry is a process's parents, the nearest first.
type ancestry []tree.Ancestor

// ancestryOf stops below the daemon: an agent may have started that, and the
// person's terminals descend from it.
func ancestryOf(pid int) ancestry {
	if pid == 0 {
		return nil
	}
	all := tree.Ancestors(pid)
	if i := slices.IndexFunc(all, func(p tree.Ancestor) bool { return p.PID == os.Getpid() }); i >= 0 {
		all = all[:i]
	}
	return all[min(1, len(all)):]
}

// starter is the program that ran a hook or a server.
type starter struct {
	tree.Process

	// kind is "" unless it is an agent's own program.
	kind string

	// shared is set for a server that runs the conversations of several terminals.
	shared bool

	// throughShell says that a shell stands between the two.
	throughShell bool

	above ancestry
}

// starter passes over the shells that clients run commands through. It goes no
// further: a test that an agent runs is not that agent's hook.
func (parents ancestry) starter(claimedKind string) starter {
	shells := []string{"sh", "bash", "dash", "zsh", "fish", "cmd", "powershell", "pwsh", "env"}
	for i, parent := range parents {
		if slices.Contains(shells, parent.Name) && i < len(parents)-1 {
			continue
		}
		words := tree.Words(parent.PID)
		found := starter{Process: parent.Process, throughShell: i > 0, above: parents[i+1:]}
		if kind := programKind(parent.Name, words, claimedKind); claimedKind == "" || kind == claimedKind {
			found.kind = kind
		}
		found.shared = found.kind == "codex" && (words == nil || slices.Contains(words, "app-server"))
		return found
	}
	return starter{}
}

// programKind recognises an agent's program. Windows does not give a process's
// words, so there a Node.js process is what it claims to be.
func programKind(name string, words []string, claimedKind string) string {
	if words == nil && name == "node" && (claimedKind == "gemini" || claimedKind == "claude") {
		return claimedKind
	}
	paths := []string{name}
	if len(words) > 0 {
		paths = append(paths, words[0])
		script := slices.IndexFunc(words[1:], func(word string) bool { return !strings.HasPrefix(word, "-") })
		if script >= 0 && slices.Contains([]string{"node", "bun"}, programName(words[0])) {
			paths = append(paths, words[1+script])
		}
	}
	for _, c := range clients {
		for _, path := range paths {
			inFolder := slices.ContainsFunc(c.folders, func(folder string) bool { return strings.Contains(path, folder) })
			if inFolder || slices.Contains(c.programs, programName(path)) {
				return c.kind
			}
		}
	}
	return ""
}

// programName gives "opencode" for "/lib/bin/.opencode" and for "opencode.exe".
func programName(path string) string {
	name := strings.TrimPrefix(filepath.Base(path), ".")
	return strings.TrimSuffix(name, filepath.Ext(name))
}
