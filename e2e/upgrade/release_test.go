//go:build unix

// Package upgrade tries this program against the last release: its daemon, its
// hosts, and what it stored.
package upgrade

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/deskrig/deskrig/e2e"
)

// releasedCommit wrote version 2 of the undo journal, and version 1 of every other store.
const releasedCommit = "8c9e09c"

var building sync.Mutex

func buildRelease(t *testing.T) (program string) {
	building.Lock()
	defer building.Unlock()
	source := filepath.Join(e2e.Checkout(), ".build", releasedCommit)
	program = filepath.Join(source, "deskrig")
	if _, err := os.Stat(program); err == nil {
		return program
	}
	if exec.Command("git", "cat-file", "-e", releasedCommit).Run() != nil {
		t.Skip("this clone lacks the released commit; git fetch --unshallow brings it")
	}
	e2e.Must(t, os.MkdirAll(source, 0o755))
	const script = `git archive "$0" | tar -xC "$1" && CGO_ENABLED=0 go build -C "$1" -buildvcs=false -o deskrig ./cmd/deskrig`
	build := exec.Command("sh", "-c", script, releasedCommit, source)
	build.Dir = e2e.Checkout()
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building the release: %v\n%s", err, out)
	}
	return program
}

// installRelease gives a rig a copy of the release that is a year old.
func installRelease(t *testing.T, rig *e2e.Rig) (program string) {
	program = filepath.Join(rig.Root, "deskrig")
	e2e.Run(t, rig.Program("cp", buildRelease(t), program))
	e2e.Must(t, os.Chtimes(program, time.Time{}, time.Now().AddDate(-1, 0, 0)))
	return program
}
