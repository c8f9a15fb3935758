package files

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/history"
)

// onTwoDisks runs a test with history beside the files, and in memory.
func onTwoDisks(t *testing.T, test func(*testing.T, *desk)) {
	t.Run("same disk", func(t *testing.T) { test(t, newDesk(t)) })
	t.Run("another disk", func(t *testing.T) {
		dir := onAnotherDisk(t)
		d := newDesk(t)
		d.openAt(dir)
		defer d.stop()
		test(t, d)
	})
}

func onAnotherDisk(t *testing.T) (dir string) {
	dir, err := os.MkdirTemp("/dev/shm", "undo")
	if err != nil {
		t.Skip("no second file system:", err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func TestAFolderMovesToAnotherDiskAndBack(t *testing.T) {
	d := newDesk(t)
	there := &desk{t: t, dir: onAnotherDisk(t)}
	must(t, os.Chmod(d.dir, 0o700)) // as the other is
	empty := d.snapshot()
	d.put("tree/sub/a", "text")
	must(t, errors.Join(os.Chmod(d.path("tree/sub"), 0o751), os.Symlink("sub/a", d.path("tree/link"))))
	before := d.snapshot()

	moved, err := d.Move(t.Context(), Move{From: d.path("tree"), To: there.path("tree")})
	must(t, err)
	d.want(t, empty)
	there.want(t, before)

	must(t, d.undo(moved.UndoID))
	d.want(t, before)
	there.want(t, empty)
}

// History holds only the end of a large file that it does not watch.
func TestAnAppendIsUndoneRoundALaterEdit(t *testing.T) {
	d := newDesk(t)
	d.settings.Enabled = false
	rest := strings.Repeat("a line\n", 200_000)
	d.put("log", "old\n"+rest)
	appended, err := d.Write(t.Context(), Write{Path: d.path("log"), Content: "more\n", Append: true})
	must(t, err)
	edited, err := d.Edit(t.Context(), Edits{List: []Edit{{Path: d.path("log"), Old: "old", New: "new"}}})
	must(t, err)
	must(t, d.undo(appended.UndoID))
	if d.get("log") != "new\n"+rest {
		t.Error("the undo did not take just the appended line")
	}
	must(t, d.undo(edited.UndoID))
	if d.get("log") != "old\n"+rest {
		t.Error("the file is not as it was")
	}
}

func TestSeveralAppendsAreUndoneAtOnce(t *testing.T) {
	d := newDesk(t)
	d.settings.Enabled = false
	old := strings.Repeat("a line\n", 200_000)
	d.put("log", old)
	for _, more := range []string{"one\n", "two", " and a half\n"} {
		_, err := d.Write(t.Context(), Write{Path: d.path("log"), Content: more, Append: true})
		must(t, err)
	}
	_, err := d.undoWith(history.Query{Since: time.Now().Add(-time.Hour)}, false)
	must(t, err)
	if now := d.get("log"); now != old {
		t.Errorf("the file ends with %q", now[len(now)-30:])
	}
}

func TestUndoRestoresTheBytes(t *testing.T) {
	onTwoDisks(t, func(t *testing.T, d *desk) {
		rapid.Check(t, func(t *rapid.T) {
			must(t, removeTree(d.dir))
			d.put("a", "\xFF\xFEa\x00\r\x00\n\x00")
			d.put("d/\xff", "caf\xe9 a\n")
			must(t, errors.Join(os.Link(d.put("d/b", "a\r\nb\n"), d.path("linked")), os.Chmod(d.path("d"), 0o750), os.Symlink("../a", d.path("d/link"))))
			names, text := rapid.SampledFrom([]string{"a", "d", "d/b", "d/\xff", "e", "e/f/g"}), joined(0, 9, "a", "é", "\n")
			var ids []string
			var states []map[string]string
			for range rapid.IntRange(1, 8).Draw(t, "changes") {
				before, name, id := d.snapshot(), names.Draw(t, "name"), ""
				switch action := rapid.SampledFrom([]string{"write", "append", "edit", "move", "copy", "delete"}).Draw(t, "action"); action {
				case "write", "append":
					if w, err := d.Write(t.Context(), Write{Path: d.path(name), Content: text.Draw(t, "text"), Append: action == "append"}); err == nil {
						id = w.UndoID
					}
				case "edit":
					var edits []Edit
					for _, name := range append(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "d/b", "d/\xff"}), 0, 2).Draw(t, "others"), name) {
						edits = append(edits, Edit{Path: d.path(name), Old: "a", New: "a" + text.Draw(t, "text"), All: true})
					}
					if w, err := d.Edit(t.Context(), Edits{List: edits}); err == nil {
						id = w.UndoID
					}
				case "move", "copy":
					if moved, err := d.Move(t.Context(), Move{From: d.path(name), To: d.path(names.Draw(t, "to")), Copy: action == "copy", Overwrite: true}); err == nil {
						id = moved.UndoID
					}
				case "delete":
					if plan, err := d.plan(name, ""); err == nil {
						id = d.delete(plan).UndoID
					}
				}
				if id == "" {
					d.want(t, before)
				} else {
					ids, states = append(ids, id), append(states, before)
				}
			}
			for i, id := range slices.Backward(ids) {
				must(t, d.undo(id))
				// A deleted file comes back as a copy, which parts it from its other names.
				if info, err := os.Stat(d.path("linked")); err == nil && identityOf(info).links == 1 {
					states[i]["/linked"] = d.snapshot()["/linked"]
				}
				d.want(t, states[i])
			}
		})
	})
}

// Edits of this size share memory and the sums of their chunks.
func TestLargeFilesAreEditedSideBySideAndUndone(t *testing.T) {
	d := newDesk(t)
	filler := strings.Repeat("the same line in each file\n", 20_000)
	content := func(name string, version int) string {
		return fmt.Sprint(filler, name, " is at ", version, ";\n", filler)
	}
	const edits = 8
	var editors sync.WaitGroup
	ids := map[string]*[edits]string{"a": {}, "b": {}, "c": {}}
	for name, own := range ids {
		path := d.put(name, content(name, 0))
		editors.Go(func() {
			for i := range edits {
				step := Edit{Path: path, Old: fmt.Sprint(" at ", i, ";"), New: fmt.Sprint(" at ", i+1, ";")}
				_, refused := d.Edit(t.Context(), Edits{List: []Edit{step, step}})
				edited, err := d.Edit(t.Context(), Edits{List: []Edit{step}})
				if refused == nil || err != nil {
					t.Errorf("%s, edit %d: %v and %v", name, i, refused, err)
					return
				}
				own[i] = edited.UndoID
			}
		})
	}
	editors.Wait()
	for name, own := range ids {
		for i := edits; i > 0; i-- {
			if d.get(name) != content(name, i) {
				t.Fatalf("%s is wrong after %d edits", name, i)
			}
			must(t, d.undo(own[i-1]))
		}
		if d.get(name) != content(name, 0) {
			t.Errorf("%s is not as it began", name)
		}
	}
}

func TestUndoNeverOverwritesLaterWork(t *testing.T) {
	write := func(d *desk, w Write) string {
		written, err := d.Write(t.Context(), w)
		must(t, err)
		return written.UndoID
	}
	move := func(d *desk, m Move) string {
		made, err := d.Move(t.Context(), m)
		must(t, err)
		return made.UndoID
	}
	for name, c := range map[string]struct {
		change func(*desk) string
		later  string
	}{
		"write":          {func(d *desk) string { return write(d, Write{Path: d.path("d/a"), Content: "newer"}) }, "d/a"},
		"append":         {func(d *desk) string { return write(d, Write{Path: d.path("d/a"), Content: "x", Append: true}) }, "d/a"},
		"create":         {func(d *desk) string { return write(d, Write{Path: d.path("n/a"), Content: "newer"}) }, "n/a"},
		"moved file":     {func(d *desk) string { return move(d, Move{From: d.path("d/a"), To: d.path("c")}) }, "c"},
		"its old place":  {func(d *desk) string { return move(d, Move{From: d.path("d/a"), To: d.path("c")}) }, "d/a"},
		"changed a copy": {func(d *desk) string { return move(d, Move{From: d.path("d"), To: d.path("c"), Copy: true}) }, "c/a"},
		"delete": {func(d *desk) string {
			plan, err := d.plan("d", "")
			must(t, err)
			return d.delete(plan).UndoID
		}, "d/a"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.put("d/a", "first")
			d.put("d/b", "other")
			id := c.change(d)
			d.put(c.later, "later")
			before := d.snapshot()
			wantCode(t, d.undo(id), fault.Conflict)
			d.want(t, before)
		})
	}
}

// markFirstAsBegun sets the status of the journal's first record, which follows its first line.
func (d *desk) markFirstAsBegun() {
	journal, err := os.ReadFile(d.history.Path("journal"))
	must(d.t, err)
	journal[bytes.IndexByte(journal, '\n')+1] = 'b'
	must(d.t, os.WriteFile(d.history.Path("journal"), journal, 0o600))
}

// A crash is staged by putting the file and the record as it would leave them.
func TestAWriteInPlaceThatWasCutShortIsRestorable(t *testing.T) {
	const old, fresh = "the old content", "A NEW AND LONGER CONTENT"
	for left, restorable := range map[string]bool{
		old: true, old + fresh[len(old):20]: true, fresh[:5] + old[5:] + fresh[len(old):]: true, fresh: true,
		"A NEW idea, typed later": false, "the": false,
	} {
		d := newDesk(t)
		must(t, os.Link(d.put("a", old), d.path("b")))
		written, err := d.Write(t.Context(), Write{Path: d.path("a"), Content: fresh})
		must(t, err)
		d.markFirstAsBegun()
		d.put("a", left)
		want := old
		if err := d.undo(written.UndoID); !restorable {
			wantCode(t, err, fault.Conflict)
			want = left
		}
		if d.get("b") != want {
			t.Errorf("from %q, undo left %q", left, d.get("b"))
		}
	}
}

// A limit on the size of files fails a write halfway, as a full disk does.
func TestAFullDiskLeavesTheOldContent(t *testing.T) {
	// The limit would also hit the log that go test keeps, so it is set in a child.
	if os.Getenv("LIMITED") == "" {
		child := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "LIMITED=1")
		if out, err := child.CombinedOutput(); err != nil || !bytes.Contains(out, []byte("--- PASS")) {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	d := newDesk(t)
	old := strings.Repeat("old\n", 100)
	d.put("plain", old)
	d.put("small", "old")
	must(t, os.Link(d.put("linked", old), d.path("other")))
	d.put("log", strings.Repeat("x", 99_000))
	// Once this one has shrunk, there is no room to put it back.
	shrinking, err := openTarget(d.put("big", strings.Repeat("x", 150_000)))
	must(t, err)
	growing, err := openTarget(d.path("linked"))
	must(t, err)
	shrinking.old, shrinking.fresh = []byte(d.get("big")), []byte("x")
	growing.old, growing.fresh = []byte(old), shrinking.old
	before := d.snapshot()

	signal.Ignore(syscall.SIGXFSZ)
	var usual unix.Rlimit
	must(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &usual))
	must(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 100_000, Max: usual.Max}))
	var errs []error
	large := strings.Repeat("new\n", 50_000)
	for _, w := range []Write{{Path: d.path("log"), Content: large[:5000], Append: true}, {Path: d.path("plain"), Content: large}, {Path: d.path("linked"), Content: large}, {Path: d.path("new/file"), Content: large}} {
		_, err := d.Write(t.Context(), w)
		errs = append(errs, err)
	}
	for _, last := range []string{"linked", "plain"} {
		_, err := d.Edit(t.Context(), Edits{List: []Edit{{Path: d.path("small"), Old: "old", New: "new"}, {Path: d.path(last), Old: "old", New: large[:2000], All: true}}})
		errs = append(errs, err)
	}
	errs = append(errs, Replace(d.path("linked"), []byte(large)), commit([]*target{shrinking, growing}))
	must(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &usual))

	if slices.Contains(errs, nil) {
		t.Errorf("a write claimed success: %v", errs)
	}
	d.want(t, before)
}

func TestAWriteKeepsOwnerModeAndAttributes(t *testing.T) {
	d := newDesk(t)
	path := d.put("a", "old")
	// Only root can give a file away, and not every file system has attributes.
	_ = os.Chown(path, 1234, 5678)
	tagged := unix.Setxattr(path, "user.tag", []byte("kept"), 0) == nil
	must(t, os.Chmod(path, 0o750|os.ModeSetgid))
	before, err := os.Stat(path)
	must(t, err)
	written, err := d.Write(t.Context(), Write{Path: path, Content: "new"})
	must(t, err)
	was, is := identityOf(before), identityOf(written.Info)
	tag, _ := sized(func(buffer []byte) (int, error) { return unix.Getxattr(path, "user.tag", buffer) })
	if written.Info.Mode() != before.Mode() || is.uid != was.uid || is.gid != was.gid || tagged && string(tag) != "kept" {
		t.Errorf("mode %v, owner %d:%d, tag %q", written.Info.Mode(), is.uid, is.gid, tag)
	}
}

func TestAFileTooLargeForMemoryIsKeptOnDisk(t *testing.T) {
	d := newDesk(t)
	path := d.put("a", "start")
	must(t, os.Truncate(path, MaxEditable+1))
	written, err := d.Write(t.Context(), Write{Path: path, Content: "small"})
	must(t, err)
	must(t, d.undo(written.UndoID))
	if got := []byte(d.get("a")); len(got) != MaxEditable+1 || !bytes.HasPrefix(got, []byte("start\x00")) {
		t.Errorf("%d bytes came back", len(got))
	}

	d.settings.MaxStoreMB = 4 * MaxEditable >> 20
	_, err = d.Write(t.Context(), Write{Path: path, Content: "small"})
	wantCode(t, err, fault.Conflict)
	written, err = d.Write(t.Context(), Write{Path: path, Content: "small", Discard: true})
	if must(t, err); written.UndoID != "" || d.get("a") != "small" {
		t.Errorf("got %+v", written)
	}
}

func TestFilesOfAnotherUser(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("only root can make files for two users")
	}
	d := newDesk(t)
	must(t, os.Chown(string(d.home), 1234, -1))
	for path, mode := range map[string]os.FileMode{
		d.put("shared", "old"): 0o666, d.put("closed/shared", "old"): 0o666, d.put("read-only", "old"): 0o444, d.put("private", "old"): 0o600,
		d.dir: 0o777, filepath.Dir(d.dir): 0o777,
	} {
		must(t, os.Chmod(path, mode))
	}
	before := d.snapshot()

	// This changes the user of this thread alone.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	must(t, unix.Setfsuid(1234))
	defer unix.Setfsuid(0) //nolint:errcheck // it cannot fail for root
	for _, name := range []string{"shared", "closed/shared"} {
		written, err := d.Write(t.Context(), Write{Path: d.path(name), Content: "newer"})
		if must(t, err); identityOf(written.Info).uid != 0 || d.get(name) != "newer" {
			t.Errorf("%s belongs to %d and holds %q", name, identityOf(written.Info).uid, d.get(name))
		}
		must(t, d.undo(written.UndoID))
	}
	for _, name := range []string{"read-only", "private", "closed/new"} {
		_, err := d.Write(t.Context(), Write{Path: d.path(name), Content: "newer"})
		wantCode(t, err, fault.PermissionDenied)
	}
	_, err := new(Reader).Read(t.Context(), d.path("private"), Range{Limit: 100})
	wantCode(t, err, fault.PermissionDenied)
	must(t, unix.Setfsuid(0))
	d.want(t, before)
}

func TestAWriteDoesNotTakeOnTheFoldersAccessList(t *testing.T) {
	d := newDesk(t)
	path := d.put("a", "old")
	// Version 2, then: the owner, user 1234, the group, the mask and others.
	const noID = "\xff\xff\xff\xff"
	list := "\x02\x00\x00\x00" + "\x01\x00\x06\x00" + noID + "\x02\x00\x06\x00\xd2\x04\x00\x00" + "\x04\x00\x04\x00" + noID + "\x10\x00\x06\x00" + noID + "\x20\x00\x00\x00" + noID
	if err := unix.Setxattr(d.dir, "system.posix_acl_default", []byte(list), 0); err != nil {
		t.Skip("no access lists here:", err)
	}
	_, err := d.Write(t.Context(), Write{Path: path, Content: "new"})
	must(t, err)
	if _, err := unix.Getxattr(path, "system.posix_acl_access", nil); !errors.Is(err, unix.ENODATA) {
		t.Errorf("the file has gained an access list (%v)", err)
	}
}

func TestAnEditOfSeveralFilesThatWasCutShortIsRestorable(t *testing.T) {
	d := newDesk(t)
	edits := []Edit{{Path: d.put("a", "old a"), Old: "old", New: "newer"}, {Path: d.put("b", "old b"), Old: "old", New: "newer"}}
	before := d.snapshot()
	edited, err := d.Edit(t.Context(), Edits{List: edits})
	must(t, err)
	d.markFirstAsBegun()
	must(t, os.Rename(d.path("b"), tempFor(d.path("b"))))
	d.put("b", "old b")
	d.put("a", "newer a, and later work")
	wantCode(t, d.undo(edited.UndoID), fault.Conflict)
	d.put("a", "newer a")
	must(t, d.undo(edited.UndoID))
	d.want(t, before)
}

func TestEmptyingTheStoreStopsNoWrite(t *testing.T) {
	d := newDesk(t)
	path := d.put("a", "first")
	_, err := d.Write(t.Context(), Write{Path: path, Content: "second"})
	must(t, err)
	must(t, os.RemoveAll(d.history.Path()))
	written, err := d.Write(t.Context(), Write{Path: path, Content: "third"})
	must(t, err)
	must(t, d.undo(written.UndoID))
	if locks, _ := filepath.Glob(d.history.Path("locks", "*")); d.get("a") != "second" || len(locks) != 1 {
		t.Errorf("the file holds %q, and the locks are %v", d.get("a"), locks)
	}
}
