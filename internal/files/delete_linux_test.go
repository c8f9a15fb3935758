package files

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
)

func TestALargeTreeGoesAndReturns(t *testing.T) {
	onTwoDisks(t, func(t *testing.T, d *desk) {
		for i := range 600 {
			d.put(fmt.Sprintf("tree/%s/%d", []string{"", "a", "a/b", "changed", "grown", "occupied"}[i%6], i), "x")
		}
		plan, err := d.plan("tree", "")
		must(t, err)
		d.put("tree/changed/3", "later")
		d.put("tree/grown/late", "later")
		before := d.snapshot()

		done := d.delete(plan)
		if left := d.snapshot(); done.Files != 600-1 || done.Folders != 3 || len(left) != 6 || d.get("tree/changed/3") != d.get("tree/grown/late") {
			t.Fatalf("%d files and %d folders went, and left %q", done.Files, done.Folders, left)
		}

		// A folder that has been made again takes its files back one by one.
		d.put("tree/a/1", "later")
		wantCode(t, d.undo(done.UndoID), fault.Conflict)
		must(t, os.Remove(d.path("tree/a/1")))
		must(t, d.undo(done.UndoID))
		d.want(t, before)
	})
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
