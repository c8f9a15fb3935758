//go:build linux && limits

package limits

import (
	"bytes"
	"fmt"
	"image"
	_ "image/jpeg"
	"image/png"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

const filesTooLarge = "`TOO_LARGE`"

func oneEdit(path, old, fresh string) e2e.Args {
	return e2e.Args{"path": path, "edits": []e2e.Args{{"old": old, "new": fresh, "all": true}}}
}

func TestFileText(t *testing.T) {
	l := try(t, "Files", "Text in one write or edit: 10 MiB")
	agent, text := l.Agent(), strings.Repeat("a line.\n", 10<<17)
	l.Write("edited", "x")
	l.at(func() {
		agent.Call("file_write", e2e.Args{"path": "f", "content": text}).WantField("size", 10<<20)
		agent.Call("file_edit", oneEdit("edited", "x", text[1:])).WantField("replaced", 1)
	})
	l.past(filesTooLarge, func() {
		agent.Call("file_write", e2e.Args{"path": "f", "content": text + "x"}).WantError("TOO_LARGE")
		agent.Call("file_edit", oneEdit("f", "x", text)).WantError("TOO_LARGE")
	})
}

func TestFileEdits(t *testing.T) {
	l := try(t, "Files", "Edits in a call, each in its own file: 1,000")
	agent := l.Agent()
	var edits []e2e.Args
	for i := range 1001 {
		edits = append(edits, e2e.Args{"path": l.Write(fmt.Sprint("f", i), "old\n"), "old": "old", "new": "new"})
	}
	l.at(func() {
		agent.Call("file_edit", e2e.Args{"path": "f0", "edits": edits[:1000]}).WantField("replaced", 1000)
		agent.Call("undo", nil).WantField("restored", 1000)
	})
	l.past(filesTooLarge, func() { agent.Call("file_edit", e2e.Args{"path": "f0", "edits": edits}).WantError("TOO_LARGE") })
}

func TestFileMatches(t *testing.T) {
	l := try(t, "Files", "Matches of one edit: 1,048,576")
	agent := l.Agent()
	l.Write("at", strings.Repeat("an old line\r\n", 1<<20))
	l.Write("past", strings.Repeat("old\n", 1<<20+1))
	l.at(func() { agent.Call("file_edit", oneEdit("at", "old", "newer")).WantField("replaced", 1<<20) })
	l.past(filesTooLarge, func() { agent.Call("file_edit", oneEdit("past", "old", "new")).WantError("TOO_LARGE") })
}

func TestFileEditSize(t *testing.T) {
	for _, c := range []struct {
		name, line string
		size       int
	}{
		{"UTF-8", "a line of text.\n", 64},
		{"UTF-8 with CRLF", "text, \r\n", 64},
		{"GBK with CRLF", "\xd5\xe2\xca\xc7\xd2\xbb\xb8\xf6\xd6\xd0\xce\xc4\xa1\xa3\r\n", 16},
	} {
		t.Run(c.name, func(t *testing.T) {
			l := try(t, "Files", fmt.Sprintf("A file to edit, %s: %d MiB", c.name, c.size))
			agent, half := l.Agent(), strings.Repeat(c.line, (c.size<<19-16)/len(c.line))
			l.Write("f", half+"here is the marker to replace.\r\n"+half)
			l.at(func() {
				agent.Call("file_edit", oneEdit("f", "the markers", "")).WantError("NO_MATCH")
				agent.Call("file_edit", e2e.Args{"path": "f", "edits": []e2e.Args{{"old": "marker", "new": "pointer"}, {"old": "re", "new": "RE", "all": true}}}).WantInBody("+heRE is the pointer")
			})
			l.past(filesTooLarge, func() { agent.Call("file_edit", oneEdit("f", "pointer", "x")).WantError("TOO_LARGE") })
		})
	}
}

func TestFileReadSeveral(t *testing.T) {
	l := try(t, "Files", "Further files in one read: 100")
	agent, also := l.Agent(), slices.Repeat([]string{"f"}, 101)
	l.Write("f", "text\n")
	l.at(func() { agent.Call("file_read", e2e.Args{"path": "f", "also": also[1:]}).WantField("files", 101) })
	l.past(filesTooLarge, func() { agent.Call("file_read", e2e.Args{"path": "f", "also": also}).WantError("TOO_LARGE") })
}

func TestFileImage(t *testing.T) {
	l := try(t, "Files", "An image, decoded: 256 MiB; three at once")
	agent := l.Agent()
	save := func(name string, pixels image.Image) {
		var file bytes.Buffer
		e2e.Must(t, (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&file, pixels))
		l.Write(name, file.String())
	}
	save("at.png", image.NewNRGBA(image.Rect(0, 0, 8192, 8192)))
	save("past.png", image.NewNRGBA64(image.Rect(0, 0, 8192, 4097)))
	l.at(func() {
		var calls sync.WaitGroup
		for range 3 {
			calls.Go(func() {
				if got, err := agent.Try(t.Context(), "file_read", e2e.Args{"path": "at.png"}); err != nil || len(got.Images) != 1 {
					t.Errorf("got %v, %v", got, err)
				}
			})
		}
		calls.Wait()
	})
	l.past("Its size, without the image", func() {
		agent.Call("file_read", e2e.Args{"path": "past.png"}).WantField("binary", true).WantField("height", 4097)
	})
}

func TestFileSearchArguments(t *testing.T) {
	braces := func(n int) string { return strings.Repeat("{f,}", n) }
	for _, c := range []struct {
		limit, code string
		at, past    e2e.Args
	}{
		{"A search pattern: 32 KiB", "TOO_LARGE", e2e.Args{"pattern": "needle|" + strings.Repeat("x", 32<<10-7)}, e2e.Args{"pattern": strings.Repeat("x", 32<<10+1)}},
		{"A glob: 1,024 bytes", "TOO_LARGE", e2e.Args{"glob": "[" + strings.Repeat("f", 1022) + "]"}, e2e.Args{"glob": strings.Repeat("f", 1025)}},
		{"Pairs of braces in a glob: 6", "TOO_LARGE", e2e.Args{"glob": braces(6)}, e2e.Args{"glob": braces(7)}},
		{"Lines of context: 100", "INVALID_ARGUMENT", e2e.Args{"pattern": "needle", "context": 100}, e2e.Args{"pattern": "needle", "context": 101}},
	} {
		t.Run(c.limit, func(t *testing.T) {
			l := try(t, "Files", c.limit)
			agent := l.Agent()
			l.Write("f", strings.Repeat("xxxx\n", 1000)+"needle\n")
			l.at(func() { agent.Call("file_search", c.at).WantField("matches", 1) })
			l.past("`"+c.code+"`", func() { agent.Call("file_search", c.past).WantError(c.code) })
		})
	}
}

func TestFileSearchLongLine(t *testing.T) {
	l := try(t, "Files", "A match in a line over 16 MiB: 64 KiB")
	agent := l.Agent()
	// The first piece ends here, one byte before the match does.
	const seam = 16<<20 + 128<<10
	line := func(length int) string {
		return strings.Repeat(" ", seam+1-length) + "<" + strings.Repeat("x", length-2) + ">" + strings.Repeat(" ", 1<<20)
	}
	l.Write("at", line(64<<10+1))
	l.Write("past", line(64<<10+2))
	l.at(func() { agent.Call("file_search", e2e.Args{"path": "at", "pattern": "<x+>"}).WantField("matches", 1) })
	l.past("Missed if it spans two pieces", func() {
		agent.Call("file_search", e2e.Args{"path": "past", "pattern": "<x+>"}).WantField("matches", 0)
	})
}

func TestFileUndoSize(t *testing.T) {
	l := try(t, "Files", "One change that can be undone: 1 GiB")
	agent, path := l.Agent(), l.Write("f", "")
	e2e.Must(t, os.Truncate(path, 1<<30))
	l.at(func() {
		plan := agent.Call("file_delete", e2e.Args{"path": "f"}).WantField("undoable", true)
		agent.Call("file_delete", e2e.Args{"plan_id": plan.Str("plan_id")}).WantField("deleted", 1)
		agent.Call("undo", nil).WantField("restored", 1)
	})
	e2e.Must(t, os.Truncate(path, 1<<30+1))
	l.past("Needs consent", func() { agent.Call("file_delete", e2e.Args{"path": "f"}).WantField("undoable", false) })
}

// fillWithEntries makes so many, the folder included. They are hard links,
// which take a third of the time that files do.
func fillWithEntries(rig *e2e.Rig, folder string, entries int) {
	const each = 200
	for made := 1; made < entries; {
		first := rig.Write(fmt.Sprintf("%s/%d/f", folder, made), "x")
		made += 2
		for i := 2; i < each && made < entries; i, made = i+1, made+1 {
			e2e.Must(rig.T, os.Link(first, fmt.Sprint(first, i)))
		}
	}
}

func TestEntriesInAPlan(t *testing.T) {
	rig := e2e.NewRig(t)
	fillWithEntries(rig, "top", 500_000)
	l := tryOn(rig, "Files", "Entries in a delete plan: 500,000")
	agent := l.Agent()
	more := rig.Write("top/more", "")
	l.past(filesTooLarge, func() { agent.Call("file_delete", e2e.Args{"path": "top"}).WantError("TOO_LARGE") })
	e2e.Must(t, os.Remove(more))
	l.at(func() {
		plan := agent.Call("file_delete", e2e.Args{"path": "top"})
		agent.Call("file_delete", e2e.Args{"plan_id": plan.Str("plan_id")}).WantField("skipped", 0)
	})
}

func TestSortedEntries(t *testing.T) {
	rig := e2e.NewRig(t)
	fillWithEntries(rig, "top/a", 1_000_000)
	l := tryOn(rig, "Files", "Entries sorted by size or time: 1,000,000")
	agent, bySize := l.Agent(), e2e.Args{"path": "top", "depth": 3, "sort": "size"}
	l.at(func() { agent.Call("dir_list", bySize).WantField("total", 1_000_000) })
	rig.Write("top/a/more", "")
	l.past(filesTooLarge, func() { agent.Call("dir_list", bySize).WantError("TOO_LARGE") })
}

func TestFileImageSide(t *testing.T) {
	l := try(t, "Files", "An image that comes as it is: 2,000 px")
	agent := l.Agent()
	want := func(width int, format string, shown int) func() {
		var file bytes.Buffer
		e2e.Must(t, png.Encode(&file, image.NewGray(image.Rect(0, 0, width, 100))))
		path := l.Write(fmt.Sprint(width, ".png"), file.String())
		return func() {
			got, kind, err := image.DecodeConfig(bytes.NewReader(agent.Call("file_read", e2e.Args{"path": path}).WantOK().Images[0].Data))
			if kind != format || got.Width != shown {
				t.Errorf("%d px come as a %s of %d (%v)", width, kind, got.Width, err)
			}
		}
	}
	l.at(want(2000, "png", 2000))
	l.past("A JPEG of 1,568 px", want(2001, "jpeg", 1568))
}

func TestFileSearchShownLine(t *testing.T) {
	l := try(t, "Files", "A line that `file_search` shows: 500 bytes")
	agent, line := l.Agent(), strings.Repeat("x", 500-len("needle"))+"needle"
	search := func(text string) *e2e.Result {
		l.Write("a.log", text+"\n")
		return agent.Call("file_search", e2e.Args{"pattern": "needle"}).WantInBody("needle")
	}
	l.at(func() { search(line).WantInBody(line) })
	l.past("Cut around its match", func() {
		if got := search("x" + line).Body; strings.Contains(got, "x"+line) {
			t.Errorf("got %s", got)
		}
	})
}
