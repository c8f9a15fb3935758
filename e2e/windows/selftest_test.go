//go:build linux

package windows

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

// Three of its lines are not checked. Wine 8 lacks the daemon's pipe and the call that
// os.RemoveAll uses, and takes many seconds to list the ports of a busy machine.
func TestSelfTest(t *testing.T) {
	needWine(t)
	dir, err := programs()
	e2e.Must(t, err)
	t.Cleanup(func() {
		left, _ := filepath.Glob(filepath.Join(prefix(), "drive_c/users/*/Temp/deskrig-test*"))
		for _, scratch := range left {
			e2e.Must(t, os.RemoveAll(scratch))
		}
	})
	rig := e2e.NewRig(t)
	cmd := rig.Program("wine", filepath.Join(dir, "deskrig.exe"), "doctor", "--self-test")
	cmd.Env = rig.Env.WithAll(wineVariables()).With("SHELL", onZ(filepath.Join(dir, "console", "cmd.exe")))
	out := e2e.Run(t, cmd)
	t.Log(out.Stdout)
	for _, name := range []string{"session", "prompt", "edit", "undo", "policy"} {
		if !strings.Contains(out.Stdout, "\nok    "+name) {
			t.Errorf("%s did not pass", name)
		}
	}
}
