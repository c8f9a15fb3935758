//go:build unix

package files

import (
	"os"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/internal/history"
)

// The store in testdata is as the program of that version left it, after one
// change of each kind in /tmp/project.
func TestEveryChangeInAStoreOfVersion1IsUndone(t *testing.T) {
	fill := func(files map[string]string) *desk {
		d := newDesk(t)
		for name, text := range files {
			d.put(name, text)
		}
		must(t, os.Link(d.path("linked"), d.path("twin")))
		return d
	}
	before := fill(map[string]string{
		"written": "one old", "log": "log", "edited": "red\r\nblue\r\n", "linked": "hard old",
		"from": "moved", "to": "replaced", "tree/1": "1", "tree/sub/2": "2",
	})
	d := fill(map[string]string{
		"written": "one new", "log": "log more", "edited": "red\r\ngreen\r\n", "linked": "hard newer",
		"to": "moved", "copy/1": "1", "copy/sub/2": "2", "new/file": "x",
	})
	store, err := d.history.Dir()
	must(t, err)
	must(t, os.CopyFS(store, os.DirFS("testdata/store-version-1")))
	changes, err := d.history.Recent(20, func(*history.Change) bool { return true })
	must(t, err)
	here := strings.NewReplacer("/tmp/project", d.dir).Replace
	for _, summary := range changes {
		change, err := d.history.Get(summary.ID)
		must(t, err)
		for i := range change.Steps {
			step := &change.Steps[i]
			step.Path, step.From = here(step.Path), here(step.From)
		}
		_, err = d.Undo(t.Context(), change)
		must(t, err)
	}
	for name := range before.snapshot() {
		if info, err := os.Stat(before.path(name)); err == nil && !info.IsDir() && d.get(name) != before.get(name) {
			t.Errorf("%s holds %q", name, d.get(name))
		}
	}
	if got := d.snapshot(); len(got) != len(before.snapshot()) {
		t.Errorf("the folder holds %q", got)
	}
}
