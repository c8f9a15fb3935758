package history

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

func TestAFullStoreDiskLosesNothingSilently(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	store := filepath.Join(p.State, "history")
	e2e.Must(t, os.Mkdir(store, 0o700))
	e2e.SmallDisk(t, store, "4m")
	agent := p.Agent()
	run(agent, "echo first >> draft.txt")
	before := p.tree()

	free := e2e.FillDisk(t, store)
	agent.Call("file_write", args{"path": "notes.txt", "content": numbered("new", 9000)}).WantError("UNAVAILABLE", "nothing was changed")
	p.want(before, "after the refused write")
	run(agent, "rm -r src; seq 90000 > numbers.txt")
	free()

	run(agent, "true")
	p.undo("--since", "1h", "src", "numbers.txt")
	p.want(before, "after the undo")
}

func TestAnUndoOntoAFullDiskChangesNothing(t *testing.T) {
	t.Parallel()
	p := project{e2e.NewRig(t)}
	p.Config(trusted)
	e2e.SmallDisk(t, p.Dir, "4m")
	p.Write("a.txt", "a\n")
	p.Write("large/data.bin", randomBytes(1<<20))
	before := p.tree()
	id := run(p.Agent(), "rm -r large; echo b > a.txt; echo c > c.txt").Str("undo_id")

	free := e2e.FillDisk(t, p.Dir)
	p.refused([]string{"undo", id}, "Nothing was put back", "space")
	free()
	p.undo(id)
	p.want(before, "after the undo")
}
