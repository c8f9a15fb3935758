//go:build unix

package history

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/link/client"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/review"
)

// reviewer makes the calls of the page's Changes view, about one subject.
type reviewer struct {
	t       testing.TB
	conn    tool.Conn
	subject review.Subject
}

func (p project) connect(forwarded *tool.Forwarded) tool.Conn {
	daemon := client.New(client.Running(config.Home(p.State)))
	p.T.Cleanup(daemon.Close)
	return daemon.Open(tool.Claim{Via: tool.ViaCLI, Dir: p.Dir, Env: p.Env, Forwarded: forwarded, Tools: []string{"all"}})
}

func (p project) review(subject review.Subject) reviewer {
	return reviewer{p.T, p.connect(nil), subject}
}

func (r reviewer) show() *review.Diff {
	r.t.Helper()
	diff, err := review.Show.Call(r.t.Context(), r.conn, review.DiffInput{Subject: r.subject})
	e2e.Must(r.t, err)
	return diff
}

func (r reviewer) try(part review.UndoInput) error {
	part.Subject = r.subject
	_, err := review.Undo.Call(r.t.Context(), r.conn, part)
	return err
}

func (r reviewer) undo(part review.UndoInput) {
	r.t.Helper()
	e2e.Must(r.t, r.try(part))
}

func (r reviewer) wantStale(part review.UndoInput) {
	r.t.Helper()
	if err := r.try(part); !fault.Is(err, fault.NoMatch) {
		r.t.Fatalf("%+v gives %v", part, err)
	}
}

func (p project) stateOf(id string) string {
	all := p.changes("--count", "1000")
	return all[slices.IndexFunc(all, func(c change) bool { return c.ID == id })].State
}

// withHunks returns a file of 30 lines with some of three hunks made: a change, an insertion and a removal.
func withHunks(name string, made [3]bool) string {
	text := numbered(name, 30)
	for i, edit := range [][2]string{{"line 3\n", "third\n"}, {"line 15\n", "line 15\nnew\n"}, {name + " line 27\n", ""}} {
		if made[i] {
			text = strings.Replace(text, edit[0], edit[1], 1)
		}
	}
	return text
}

func stateFor(made ...bool) string {
	switch {
	case !slices.Contains(made, false):
		return "done"
	case slices.Contains(made, true):
		return "partly undone"
	}
	return "undone"
}

func TestHunksFilesAndChangesAreUndoneAndRedoneInAnyOrder(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	names := []string{"a", "b"}
	made := [2][3]bool{{true, true, true}, {true, true, true}}
	for i, name := range names {
		p.Write(filepath.Join(p.Home, "next", name+".go"), withHunks(name, made[i]))
	}
	id := run(p.Agent(), "cp ~/next/* src").Str("undo_id")
	r := p.review(review.Subject{UndoID: id})
	random := rand.New(rand.NewPCG(21, 1))
	shown := r.show()
	for step := range 200 {
		f, h, redo := random.IntN(2), random.IntN(3), random.IntN(2) == 0
		want := made
		part := review.UndoInput{File: shown.Files[f].Version}
		switch random.IntN(6) {
		case 0:
			part = review.UndoInput{Version: shown.Version}
			want = [2][3]bool{{redo, redo, redo}, {redo, redo, redo}}
		case 1:
			want[f] = [3]bool{redo, redo, redo}
		default:
			part.Hunk = shown.Files[f].Hunks[h].ID
			redo = !made[f][h]
			want[f][h] = redo
		}
		if want == made {
			continue
		}
		part.Redo = redo
		r.undo(part)
		made = want
		shown = r.show()
		for i, name := range names {
			hunks := shown.Files[i].Hunks
			standing := [3]bool{!hunks[0].Undone, !hunks[1].Undone, !hunks[2].Undone}
			if got := p.Read("src/" + name + ".go"); got != withHunks(name, made[i]) || standing != made[i] {
				t.Fatalf("after step %d, %+v: %s shows %v, want %v, and holds:\n%s", step, part, name, standing, made[i], got)
			}
		}
		if got, want := p.stateOf(id), stateFor(append(made[0][:], made[1][:]...)...); got != want {
			t.Fatalf("after step %d, %+v: the change is listed as %s; want %s", step, part, got, want)
		}
	}
}

func TestAHunksUndoIsAChangeLikeAnyOther(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	all := withHunks("a", [3]bool{true, true, true})
	p.sh("chmod 700 src/a.go")
	id := p.Agent().Call("file_write", args{"path": "src/a.go", "content": all}).Str("undo_id")
	r := p.review(review.Subject{UndoID: id})
	file := r.show().Files[0]
	before := p.tree()
	part := review.UndoInput{File: file.Version, Hunk: file.Hunks[1].ID}
	r.undo(part)
	p.sh("test -x src/a.go")
	r.wantStale(part)

	undo := p.changes()[0]
	if undo.Action != "undo" || undo.What != "undo of a hunk of "+id {
		t.Fatalf("it is listed as %+v", undo)
	}
	p.undo(undo.ID)
	p.want(before, "after the undo is undone")
	if got := p.stateOf(id); got != "done" {
		t.Fatalf("the change is %s", got)
	}
}

func TestARedoBringsBackNoOtherChangeOfTheSameUndo(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	agent := p.Agent("--client", "busy")
	write := func(made ...bool) string {
		return agent.Call("file_write", args{"path": "src/a.go", "content": withHunks("a", [3]bool(made))}).Str("undo_id")
	}
	first, second := write(true, false, false), write(true, false, true)
	all, one := p.review(review.Subject{By: "busy"}), p.review(review.Subject{UndoID: second})
	seen := all.show()
	between := time.Now().Format(time.RFC3339Nano)
	write(true, true, true)
	if since := p.review(review.Subject{By: "busy", Since: between}).show(); len(since.Files[0].Hunks) != 1 {
		t.Fatalf("since then it changed %+v", since.Files[0])
	}
	all.wantStale(review.UndoInput{Version: seen.Version})
	all.wantStale(review.UndoInput{File: seen.Files[0].Version})

	all.undo(review.UndoInput{Version: all.show().Version})
	one.undo(review.UndoInput{Version: one.show().Version, Redo: true})
	if got := p.Read("src/a.go"); got != withHunks("a", [3]bool{false, false, true}) {
		t.Fatalf("it holds:\n%s", got)
	}
	if first, second := p.stateOf(first), p.stateOf(second); first != "undone" || second != "done" {
		t.Fatalf("the first is %s and the second %s", first, second)
	}
}

func TestRedoBringsBackRenamesDeletionsLinksAndModes(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	agent := p.Agent()
	before := p.tree()
	command := "mv src/a.go moved.go; echo more >> moved.go; rm -r src/deep logo.png; chmod +x run.sh; " +
		"mkdir -p new/empty; echo hi > new/file; rm link; echo plain > link"
	r := p.review(review.Subject{UndoID: run(agent, command).Str("undo_id")})
	after := p.tree()
	shown := r.show()
	for range 2 {
		r.undo(review.UndoInput{Version: shown.Version})
		p.want(before, "after the undo")
		r.undo(review.UndoInput{Version: shown.Version, Redo: true})
		p.want(after, "after the redo")
	}
	for _, file := range shown.Files {
		r.undo(review.UndoInput{File: file.Version})
		r.undo(review.UndoInput{File: file.Version, Redo: true})
		p.want(after, "after the redo of "+file.Path)
	}
}

func TestAWorktreesFilesComeBackAsGitChecksThemOut(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.sh("echo '*.go text eol=crlf' > .gitattributes; printf 'no end' > bare; git add -A; git commit -qm ends")
	folder := strings.TrimSpace(p.MustCLI("worktree", "add", "ends"))
	before := treeOf(t, folder)
	crlf := func(made ...bool) string { return strings.ReplaceAll(withHunks("a", [3]bool(made)), "\n", "\r\n") }
	edited := p.Write(filepath.Join(folder, "src", "a.go"), crlf(true, true, true))
	p.sh("cd " + folder + "; rm -r bare link logo.png src/deep; chmod +x crlf.txt; echo new > 'new file'")
	r := p.review(review.Subject{Worktree: "ends"})
	for _, file := range r.show().Files {
		if file.Path == "src/a.go" {
			r.undo(review.UndoInput{File: file.Version, Hunk: file.Hunks[2].ID})
		}
	}
	if got := p.Read(edited); got != crlf(true, true, false) {
		t.Fatalf("it holds %q", got)
	}
	for _, file := range r.show().Files {
		r.undo(review.UndoInput{File: file.Version})
	}
	wantTree(t, treeOf(t, folder), before, "after each file's undo")
}

func TestNoAgentReviews(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	agent := p.Agent()
	id := run(agent, "echo API_KEY=second-secret-value > .env").Str("undo_id")
	subject := review.Subject{UndoID: id}
	version := p.review(subject).show().Version

	// This is how an agent on another machine arrives.
	conn := p.connect(&tool.Forwarded{})
	_, showing := review.Show.Call(t.Context(), conn, review.DiffInput{Subject: subject})
	_, undoing := review.Undo.Call(t.Context(), conn, review.UndoInput{Subject: subject, Version: version})
	_, looking := review.Lookup.Call(t.Context(), conn, review.LookupInput{IDs: []string{id}})
	for _, err := range []error{showing, undoing, looking} {
		if !fault.Is(err, fault.PolicyDenied) {
			t.Errorf("an agent gets %v", err)
		}
	}
}
