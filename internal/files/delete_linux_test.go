package files

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
)

func TestALargeTreeGoesAndReturnsByFolders(t *testing.T) {
	onTwoDisks(t, func(t *testing.T, d *desk) {
		for i := range 2 * fewFiles {
			d.put(fmt.Sprintf("tree/%s/%d", []string{"", "a", "a/b", "changed", "grown", "occupied"}[i%6], i), "x")
		}
		plan, err := d.plan("tree", "")
		must(t, err)
		d.put("tree/changed/3", "later")
		d.put("tree/grown/late", "later")
		occupant := exec.Command("sleep", "600")
		occupant.Dir = d.path("tree/occupied")
		must(t, occupant.Start())
		defer occupant.Wait()         //nolint:errcheck // it is killed
		defer occupant.Process.Kill() //nolint:errcheck // it is still there
		before := d.snapshot()

		done, err := d.Delete(t.Context(), plan, nil)
		must(t, err)
		if left := d.snapshot(); done.Files != 2*fewFiles-1 || done.Folders != 3 || len(left) != 6 || d.get("tree/changed/3") != d.get("tree/grown/late") {
			t.Fatalf("%d files and %d folders went, and left %q", done.Files, done.Folders, left)
		}
		if at, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", occupant.Process.Pid)); at != occupant.Dir+" (deleted)" {
			t.Errorf("the process is now in %s", at)
		}

		// A folder that has been made again takes its files back one by one.
		d.put("tree/a/1", "later")
		wantCode(t, d.undo(done.UndoID), fault.Conflict)
		must(t, os.Remove(d.path("tree/a/1")))
		must(t, d.undo(done.UndoID))
		d.want(t, before)
	})
}

func TestAFolderThatGainsAFileAsItGoesComesBack(t *testing.T) {
	d := newDesk(t)
	d.put("tree/planned", "x")
	d.put("tree/late", "x")
	before := d.snapshot()
	if moveHolding(d.path("tree"), d.path("shelf"), 1) {
		t.Error("the folder went")
	}
	d.want(t, before)
}

func TestAPlanLastsAnHour(t *testing.T) {
	d := newDesk(t)
	d.put("a", "x")
	plan, err := d.plan("a", "")
	must(t, err)
	plan.made = time.Now().Add(-59 * time.Minute)
	_, err = d.Plan("", plan.ID)
	must(t, err)
	plan.made = time.Now().Add(-61 * time.Minute)
	_, err = d.Plan("", plan.ID)
	wantCode(t, err, fault.NotFound)
}
