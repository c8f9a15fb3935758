package files

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/history"
)

// storedProject is where the changes in the stores of testdata were made. Each is
// as the program of that version left it, after one change of each kind.
const storedProject = "/tmp/project"

// withOlderStore returns a desk whose folder has a name as long as storedProject's,
// so that only the records' checksums need to change with it.
func withOlderStore(t *testing.T, version string) *desk {
	d := newDesk(t)
	d.dir = "/tmp/" + strings.ToLower(rand.Text())[:len("project")]
	must(t, os.Mkdir(d.dir, 0o755))
	t.Cleanup(func() { os.RemoveAll(d.dir) })
	must(t, os.CopyFS(d.home.Path("undo"), os.DirFS("testdata/store-version-"+version)))
	journals, _ := filepath.Glob(d.home.Path("undo") + "/*.journal")
	journal, err := os.ReadFile(journals[0])
	must(t, err)
	journal = bytes.ReplaceAll(journal, []byte(storedProject), []byte(d.dir))
	const headerSize = 21
	for record := journal[len("deskrig undo 1\n"):]; len(record) > 0; {
		end := headerSize
		for at := 5; at < headerSize; at += 4 {
			end += int(binary.LittleEndian.Uint32(record[at:]))
		}
		binary.LittleEndian.PutUint32(record[1:], crc32.ChecksumIEEE(record[headerSize:end]))
		record = record[end:]
	}
	must(t, os.WriteFile(journals[0], journal, 0o600))
	return d
}

func (d *desk) fill(files map[string]string) {
	for name, text := range files {
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			must(d.t, os.MkdirAll(filepath.Dir(d.path(name)), 0o755))
			must(d.t, os.Symlink(target, d.path(name)))
		} else {
			d.put(name, text)
		}
	}
}

func olderProject(t *testing.T, version string) (before, after *desk) {
	before = newDesk(t)
	before.fill(map[string]string{
		"written": "one old", "log": "log", "edited": "red\r\nblue\r\n", "linked": "hard old",
		"from": "moved", "to": "replaced", "tree/1": "1", "tree/sub/2": "2",
	})
	after = withOlderStore(t, version)
	after.fill(map[string]string{
		"written": "one new", "log": "log more", "edited": "red\r\ngreen\r\n", "linked": "hard newer",
		"to": "moved", "copy/1": "1", "copy/sub/2": "2", "new/file": "x",
	})
	if version == "2" {
		before.fill(map[string]string{"tree/sub/3": "3", "tree/link": "-> 1"})
		after.fill(map[string]string{"copy/sub/3": "3", "copy/link": "-> 1"})
	}
	for _, d := range []*desk{before, after} {
		must(t, os.Link(d.path("linked"), d.path("twin")))
	}
	return before, after
}

func TestEveryChangeInAReleasedStoreIsUndoneAndRedone(t *testing.T) {
	for version, count := range map[string]int{"1": 8, "2": 7} {
		t.Run(version, func(t *testing.T) {
			before, d := olderProject(t, version)
			after := d.snapshot()
			here := history.Query{Scope: history.Scope{Project: d.dir}}
			listed, err := d.history.List(t.Context(), history.Listing{Query: here, Count: 20})
			must(t, err)
			if len(listed) != count || listed[0].Action != "delete" || !slices.Contains(listed[0].Paths, d.path("tree/1")) {
				t.Fatalf("listed %+v", listed)
			}
			var undos []string
			for range count {
				made, err := d.undoWith(here, false)
				must(t, err)
				undos = append(undos, made.UndoID)
			}
			want := before.snapshot()
			want[""] = after[""]
			d.want(t, want)
			_, err = d.undoWith(here, false)
			wantCode(t, err, fault.NotFound)
			wantCode(t, d.undo(listed[0].ID), fault.Conflict)

			for _, id := range slices.Backward(undos) {
				must(t, d.undo(id))
			}
			d.want(t, after)
		})
	}
}

func TestAReleasedStoreOverwritesNoLaterWorkAndCanBePurged(t *testing.T) {
	_, d := olderProject(t, "2")
	listed, err := d.history.List(t.Context(), history.Listing{Count: 20, All: true})
	must(t, err)
	oldest := listed[len(listed)-1]
	d.put("written", "later")
	wantCode(t, d.undo(oldest.ID), fault.Conflict)

	purged, err := d.history.Purge(t.Context(), d.path("edited"))
	must(t, err)
	journals, _ := filepath.Glob(d.home.Path("undo") + "/*.journal")
	journal, err := os.ReadFile(journals[0])
	must(t, err)
	left, err := d.history.List(t.Context(), history.Listing{Count: 20, All: true})
	must(t, err)
	if purged.Changes != 1 || bytes.Contains(journal, []byte("blue")) || len(left) != len(listed)-1 {
		t.Errorf("purged %+v, and left %+v", purged, left)
	}
}
