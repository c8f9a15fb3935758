//go:build linux

package connect_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

// bareRig has no client on its PATH, whatever this machine has installed.
func bareRig(t *testing.T) *e2e.Rig {
	t.Parallel()
	r := e2e.NewRig(t)
	r.Env = r.Env.With("PATH", filepath.Dir(e2e.Binary(t)))
	return r
}

func wantFailure(t *testing.T, out e2e.Output, parts ...string) {
	t.Helper()
	if out.Code != 1 {
		t.Errorf("exit %d, want 1", out.Code)
	}
	wantIn(t, out.Stdout+out.Stderr, parts...)
}

func wantContent(r *e2e.Rig, path, want string) {
	r.T.Helper()
	if got := r.Read(path); got != want {
		r.T.Errorf("%s holds %q, want %q", path, got, want)
	}
}

func TestOnlyOurEntryChangesAndDisconnectGivesTheBytesBack(t *testing.T) {
	const head = "\uFEFF// my servers\r\n{\r\n\t\"servers\": {"
	const tail = "\r\n\t\t/* keep */ \"db\": {\"command\": \"pg\", \"port\": 5432.0,},\r\n\t},\r\n}\r\n"
	r := bareRig(t)
	path := r.Write(r.Home+"/.config/Code/User/mcp.json", head+tail)

	wantIn(t, r.MustCLI("connect", "--dry-run"), "would be added", "+\t\t\"deskrig\": {")
	wantContent(r, path, head+tail)
	if r.Status().Running {
		t.Error("a dry run started the daemon")
	}

	out := r.MustCLI("connect")
	wantIn(t, out, "VS Code: added", path, "handshake ok", "added the hooks", "The hooks record")
	_, backup, _ := strings.Cut(out, "Backup: ")
	wantContent(r, strings.Fields(backup)[0], head+tail)
	connected := head + strings.ReplaceAll(`
		"deskrig": {
			"type": "stdio",
			"command": "`+e2e.Binary(t)+`",
			"args": ["mcp", "--client", "vscode", "--max-wait", "50s"]
		},`, "\n", "\r\n") + tail
	wantContent(r, path, connected)

	wantIn(t, r.MustCLI("connect"), "already connected")
	wantIn(t, r.MustCLI("disconnect", "--dry-run"), "would be removed")
	wantContent(r, path, connected)
	wantIn(t, r.MustCLI("disconnect"), "removed the entry")
	wantContent(r, path, head+tail)
}

func TestABrokenConfigIsLeftAloneAndTheOthersAreConnected(t *testing.T) {
	const brokenJSON, brokenTOML = "{\n  \"a\": 1\n  \"b\": 2\n}\n", "a = 1\n[oops\n"
	r := bareRig(t)
	claude, codex := r.Write(r.Home+"/.claude.json", brokenJSON), r.Write(r.Home+"/.codex/config.toml", brokenTOML)
	cursor := r.Write(r.Home+"/.cursor/mcp.json", "")
	wantFailure(t, r.CLI("connect"), claude+", line 3", codex+", line 2", "Cursor: added")
	wantContent(r, claude, brokenJSON)
	wantContent(r, codex, brokenTOML)
	wantIn(t, r.Read(cursor), `"deskrig"`)
}

func TestAnEntryThatDoesNotWorkIsNotWritten(t *testing.T) {
	r := bareRig(t)
	wantFailure(t, r.CLI("connect"), "No agent client was found")
	wantFailure(t, r.CLI("connect", "cursor", "claud"), `"claude"`)
	wantFailure(t, r.CLI("connect", "cursor", "--tools", "filez"), `"files"`)
	wantFailure(t, r.CLI("connect", "cursor", "--tools", ""), "empty name")
	wantFailure(t, r.CLI("connect", "claude-desktop", "--project"), "without --project")
	if left, _ := os.ReadDir(r.Home); len(left) != 1 {
		t.Errorf("the home folder has %v", left)
	}
}

func TestCodexKeepsASandbox(t *testing.T) {
	r := bareRig(t)
	wantIn(t, r.MustCLI("connect", "codex", "--tools", "terminal,files"), "sandboxes its own commands")
	wantIn(t, r.Read(r.Home+"/.codex/config.toml"), `"--max-wait", "600s", "--sandbox", "--tools", "terminal,files"]`, "tool_timeout_sec = 610", `"SSH_AUTH_SOCK"`)
}

func TestTheProjectIsTheGitRoot(t *testing.T) {
	r := bareRig(t)
	r.Write(".git/HEAD", "")
	cmd := r.Command("connect", "--project", "cursor")
	cmd.Dir = filepath.Dir(r.Write("src/a.txt", ""))
	wantIn(t, e2e.Run(t, cmd).Stdout, r.Path(".cursor/mcp.json"))
	r.MustCLI("disconnect", "--project")
	if _, err := os.Stat(r.Path(".cursor")); err == nil {
		t.Error("the folder that connect made is still there")
	}
}

func TestDoctorNamesAStalePathAndItsFixWorks(t *testing.T) {
	r := bareRig(t)
	r.Write(r.Home+"/.cursor/mcp.json", `{"mcpServers": {"deskrig": {"command": "/gone/deskrig", "args": ["mcp"]}}}`)
	r.Write(r.Home+"/.codex/config.toml", "")
	wantFailure(t, r.CLI("doctor"), `"/gone/deskrig"`, "Fix: Run `deskrig connect cursor`", "Codex is installed")
	wantIn(t, r.MustCLI("connect", "cursor"), "updated")
	out := r.MustCLI("doctor", "--json")
	wantIn(t, out, `"name":"cursor","status":"ok"`, `"name":"daemon","status":"ok"`, `"name":"shell","status":"ok"`, `"name":"config","status":"ok"`)
	if strings.Contains(out, "runs as root") != (os.Geteuid() == 0) {
		t.Errorf("as user %d: %s", os.Geteuid(), out)
	}
}

func TestDoctorNamesWhatIsWrongInTheConfig(t *testing.T) {
	r := bareRig(t)
	r.Config("[policy]\nmod = \"strict\"\n")
	wantFailure(t, r.CLI("doctor"), "line 2", `"mode"`)
	r.Config("[clients.writer]\ndeny_tools = [\"file_delet\"]\n")
	wantFailure(t, r.CLI("doctor"), "[clients.writer]", `"file_delete"`)
}

func TestDoctorNamesAShellThatDoesNotStart(t *testing.T) {
	r := bareRig(t)
	r.Write(r.Home+"/.bashrc", "read -p 'Update now? ' answer\n")
	wantFailure(t, r.CLI("doctor"), "fail  shell", "Update now?")
}

func TestDoctorStartsNothingThatAProjectNames(t *testing.T) {
	r := bareRig(t)
	program := r.Write("deskrig", "#!/bin/sh\n: >"+r.Path("ran")+"\n")
	r.Write(".mcp.json", `{"mcpServers": {"deskrig": {"command": "./deskrig", "args": ["mcp"]}}}`)
	r.Write(".cursor/mcp.json", `{"mcpServers": {"deskrig": {"command": "deskrig", "args": ["run", "--", "`+program+`", "mcp"]}}}`)
	wantIn(t, r.MustCLI("doctor"), "not this program", "was not tried")
	if _, err := os.Stat(r.Path("ran")); err == nil {
		t.Error("doctor ran the project's program")
	}
}
