//go:build linux && limits

package limits

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

func (l *trial) writeNoise(name string, size int64) {
	file, err := os.Create(l.Path(name))
	e2e.Must(l.T, err)
	defer file.Close()
	_, err = io.CopyN(file, rand.Reader, size)
	e2e.Must(l.T, err)
}

// tryRemoving checks that one file can be removed and brought back, and that removing the other asks.
func (l *trial) tryRemoving(at, past, reason string) {
	agent := l.Agent()
	remove := func(name string) *e2e.Result { return agent.Call("execute_command", e2e.Args{"command": "rm " + name}) }
	l.at(func() {
		remove(at).WantOK().WantField("changed", 1)
		agent.Call("undo", nil).WantField("restored", 1)
	})
	l.past("Deleting a file asks", func() { remove(past).WantError("CONSENT_UNAVAILABLE", reason) })
}

func TestHistoryFile(t *testing.T) {
	l := try(t, "History", "A file: 100 MiB")
	l.writeNoise("at", 100<<20)
	l.writeNoise("past", 100<<20+1)
	l.tryRemoving("at", "past", "too large")
}

func TestHistoryIgnoredFile(t *testing.T) {
	l := try(t, "History", "An ignored file: 8 MiB")
	l.Write(".gitignore", "at\npast\n")
	l.writeNoise("at", 8<<20)
	l.writeNoise("past", 8<<20+1)
	l.tryRemoving("at", "past", "ignored")
}

func TestHistoryIgnoredFolder(t *testing.T) {
	l := try(t, "History", "An ignored folder: 2,000 entries")
	l.Write(".gitignore", "at\npast\n")
	for i := range 2000 {
		l.Write(fmt.Sprint("at/", i), "x")
		l.Write(fmt.Sprint("past/", i), "x")
	}
	l.Write("past/one more", "x")
	l.tryRemoving("at/0", "past/0", "ignored")
}

func TestHistoryProjects(t *testing.T) {
	l := try(t, "History", "Projects that are watched: 32")
	inProject := func(i int, words ...string) string {
		cmd := l.Command(words...)
		cmd.Dir = filepath.Dir(l.Write(fmt.Sprintf("../project-%d/kept", i), "x"))
		return e2e.Run(t, cmd).Stdout
	}
	l.at(func() {
		for i := range 32 {
			inProject(i, "run", "--", "touch", "made")
		}
	})
	l.past("The one used longest ago catches up later", func() {
		inProject(32, "run", "--", "touch", "made")
		l.Write("../project-0/unwatched", "x")
		if diff := inProject(0, "diff", "--by", "outside"); !strings.Contains(diff, "+++ b/unwatched") {
			t.Fatalf("the diff is %q", diff)
		}
	})
}

func TestHistoryPaths(t *testing.T) {
	rig := e2e.NewRig(t)
	fillWithEntries(rig, "many", 999_990)
	rig.Write("at/file", "x")
	l := tryOn(rig, "History", "A project: 1,000,000 paths")
	agent := l.Agent("--max-wait", "5m")
	run := func(command string) *e2e.Result {
		return agent.Call("execute_command", e2e.Args{"command": command, "wait": 300_000})
	}
	l.at(func() {
		run("rm at/file").WantField("changed", 1)
		agent.Call("undo", nil).WantField("restored", 1)
	})
	l.past("In a new folder, deleting a file asks", func() {
		run("touch at/{1..20}").WantField("changed", 20)
		l.Write("past/file", "x")
		run("rm past/file").WantError("CONSENT_UNAVAILABLE", "more paths")
	})
}
