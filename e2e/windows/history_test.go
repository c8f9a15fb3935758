//go:build linux

package windows

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/deskrig/deskrig/e2e"
)

func TestHistorySeesAWriteThatKeepsSizeAndTime(t *testing.T) {
	a := newAgent(t)
	path := a.Write("Notes.txt", "first\n")
	long := time.Now().Add(-time.Hour)
	e2e.Must(t, os.Chtimes(path, long, long))
	a.Call("execute_command", e2e.Args{"command": "echo a> other.txt"}).WantField("changed", 1)

	// Wine gives the time of the last write as ChangeTime, so only the file's id can tell.
	swapped := a.Write("swapped", "later\n")
	e2e.Must(t, os.Chtimes(swapped, long, long))
	e2e.Must(t, os.Rename(swapped, path))
	removed := a.Call("execute_command", e2e.Args{"command": "del NOTES.TXT"}).WantField("changed", 1)
	a.Call("undo", e2e.Args{"undo_id": removed.Str("undo_id")}).WantOK()
	if got := a.Read("Notes.txt"); got != "later\n" {
		t.Errorf("the file came back as %q", got)
	}
}

func TestSelfTest(t *testing.T) {
	needWine(t)
	dir, err := programs()
	e2e.Must(t, err)
	rig := e2e.NewRig(t)
	cmd := rig.Program("wine", filepath.Join(dir, "deskrig.exe"), "doctor", "--self-test")
	cmd.Env = rig.Env.WithAll(wineVariables()).With("SHELL", onZ(filepath.Join(dir, "console", "cmd.exe")))
	out := e2e.Run(t, cmd)
	t.Log(out.Stdout)
	for _, name := range []string{"session", "prompt", "edit", "undo", "policy", "service"} {
		if !strings.Contains(out.Stdout, "\nok    "+name) {
			t.Errorf("%s did not pass", name)
		}
	}
}
