//go:build linux

package windows

import (
	"os"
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
