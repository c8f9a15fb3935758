//go:build linux

// Package windows runs the Windows build under Wine. Wine has no named pipes
// that Go can use, so the pipeline runs inside the front.
package windows

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

func prefix() string { return e2e.Tools("platforms", "wine") }

func wineVariables() map[string]string {
	return map[string]string{"WINEPREFIX": prefix(), "WINEDEBUG": "-all", "LANG": "C.UTF-8", "WINEDLLOVERRIDES": "winemenubuilder.exe="}
}

// goForWindows prepares the go command.
func goForWindows(args ...string) *exec.Cmd {
	env := spawn.Env(os.Environ()).Without("DISPLAY", "WAYLAND_DISPLAY").WithAll(wineVariables()).With("GOOS", "windows").With("CGO_ENABLED", "0")
	cmd := env.Command(context.Background(), "go", args...)
	cmd.Dir = e2e.Checkout()
	return cmd
}

// programs is the folder of deskrig.exe and helper.exe. Below it, console/cmd.exe
// is the helper too, which starts the real cmd with the console's handles.
var programs = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(e2e.Checkout(), ".build", "windows")
	for name, source := range map[string]string{"deskrig.exe": "./cmd/deskrig", "helper.exe": "./e2e/windows/testdata/helper", "console/cmd.exe": "./e2e/windows/testdata/helper"} {
		if out, err := goForWindows("build", "-buildvcs=false", "-ldflags=-w", "-o", filepath.Join(dir, name), source).CombinedOutput(); err != nil {
			return "", fmt.Errorf("building %s: %w\n%s", name, err, out)
		}
	}
	return dir, nil
})

// onZ spells a path as Wine does, whose drive Z is the root.
func onZ(path string) string { return "Z:" + strings.ReplaceAll(path, "/", `\`) }

func needWine(t *testing.T) {
	t.Parallel()
	e2e.Need(t, "wine")
	e2e.Need(t, prefix())
}

// newAgent makes cmd the default shell, since Wine's PowerShell does nothing.
func newAgent(t *testing.T) *e2e.Agent { return newAgentIn(t, "", nil) }

// newAgentIn starts it in a folder other than the project, if one is given.
func newAgentIn(t *testing.T, folder string, client *sdk.ClientOptions, flags ...string) *e2e.Agent {
	needWine(t)
	dir, err := programs()
	e2e.Must(t, err)
	rig := e2e.NewRig(t)
	front := rig.Program("wine", filepath.Join(dir, "deskrig.exe"), "mcp", "--no-daemon", "--tools", "default,clipboard_read")
	front.Args = append(front.Args, flags...)
	front.Dir = rig.Path(folder)
	front.Env = rig.Env.WithAll(wineVariables()).WithAll(map[string]string{
		"WINEPATH": onZ(dir), "DESKRIG_HOME": onZ(rig.State), "SHELL": onZ(filepath.Join(dir, "console", "cmd.exe")),
	})
	return rig.Connect(e2e.AgentOptions{Client: client, Transport: &sdk.CommandTransport{Command: front, TerminateDuration: e2e.Patience}})
}

// served waits for `helper serve port`, and returns its port.
func served(t *testing.T, a *e2e.Agent) (port string) {
	e2e.Eventually(t, "the helper listens", func() bool {
		text, _ := os.ReadFile(a.Path("port"))
		port = string(text)
		return port != ""
	})
	return port
}

func wantClosed(t *testing.T, port string) {
	e2e.Eventually(t, "the helper is gone", func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		if err == nil {
			conn.Close()
		}
		return err != nil
	})
}
