//go:build unix

package history

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

func TestLaterWorkOnOtherLinesStays(t *testing.T) {
	watchedAndScanned(t, func(t *testing.T, config string) {
		p := newProject(t, config)
		ann, bob := p.Agent("--client", "ann"), p.Agent("--client", "bob")
		first := ann.Call("file_edit", args{"path": "src/a.go", "edits": []args{{"old": "a line 3\n", "new": "ann\n"}}}).WantOK().Str("undo_id")
		run(bob, "sed 's/line 4$/bob/' src/a.go > t && mv t src/a.go")
		p.sh("echo person >> src/a.go; chmod +x src/a.go")
		p.undo(first)
		if want := strings.Replace(numbered("a", 30), "line 4\n", "bob\n", 1) + "person\n"; p.Read("src/a.go") != want {
			t.Fatalf("the file holds %q", p.Read("src/a.go"))
		}
		p.sh("test -x src/a.go")
		p.refused([]string{"undo", first}, "undone already")
	})
}

func TestWorkOnARenamedFileGoesBackWithIt(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	id := run(p.Agent(), "mv src lib; sed 's/line 1$/renamed/' lib/b.go > lib/new.go; rm lib/b.go").Str("undo_id")
	wantIn(t, p.MustCLI("diff", "--stat"), "src/a.go => lib/a.go", "src/b.go => lib/new.go  ", "3 files changed, +1 -1")
	p.sh("echo later >> lib/a.go; echo later >> lib/new.go; echo mine > lib/mine.go")
	result := p.undo(id)
	if p.Read("src/a.go") != numbered("a", 30)+"later\n" || p.Read("src/b.go") != numbered("b", 30)+"later\n" || p.sh("ls lib") != "mine.go\n" {
		t.Errorf("the project holds %q", p.tree())
	}
	if len(result.Left) != 1 || result.Left[0].Path != p.Path("lib") {
		t.Errorf("left %+v", result.Left)
	}
}

func TestAnOverlapNamesTheLaterChangeAndYieldsToForce(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	ann, bob := p.Agent("--client", "ann"), p.Agent("--client", "bob")
	first := run(ann, "echo ann > draft.txt; rm logo.png; sed -i.bak 's/line 3$/ann/' src/a.go; rm src/*.bak").Str("undo_id")
	later := run(bob, "sed -i.bak 's/ann/bob/; s/line 20/stays/' src/a.go; rm src/*.bak").Str("undo_id")
	both := p.tree()
	ann.Call("undo", nil).WantError("CONFLICT", "src/a.go", "bob", later)
	p.refused([]string{"undo", first}, later, "--force")

	forced := p.undo("--force", first)
	if p.Read("src/a.go") != strings.Replace(numbered("a", 30), "line 20", "stays", 1) || forced.Restored != 3 {
		t.Errorf("%+v left %q", forced, p.Read("src/a.go"))
	}
	p.undo(forced.ID)
	p.want(both, "after undoing the force")
}

func TestSelectingByTimeAgentAndPath(t *testing.T) {
	watchedAndScanned(t, func(t *testing.T, config string) {
		p := newProject(t, config)
		start := p.tree()
		ann, bob := p.Agent("--client", "ann"), p.Agent("--client", "bob")
		run(ann, "echo ann >> src/a.go; echo ann > ann.txt").WantField("changed", 2)
		run(bob, "echo bob >> src/b.go")
		ann.Call("file_write", args{"path": "new/file", "content": "ann"}).WantOK()
		p.sh("rm draft.txt")
		run(bob, "true; touch notes.txt").WantField("undo_id", nil).WantField("changed", nil)
		end := p.tree()

		var got []string
		for _, c := range p.changes() {
			got = append(got, fmt.Sprint(c.By, " ", c.Action, " ", c.What, " ", len(c.Paths)))
		}
		want := []string{"outside outside  1", "ann create file_write 1", "bob command echo bob >> src/b.go 1", "ann command echo ann >> src/a.go; echo ann > ann.txt 2"}
		if !slices.Equal(got, want) {
			t.Fatalf("listed %q", got)
		}
		for _, each := range []struct {
			flags []string
			stat  string
		}{
			{nil, "added new/file"},
			{[]string{"--by", "ann"}, "added ann.txt added new/file modified src/a.go"},
			{[]string{"--by", "ANN", "src"}, "modified src/a.go"},
			{[]string{"--since", "1h", "src"}, "modified src/a.go modified src/b.go"},
			{[]string{"--since", "1h"}, "added ann.txt deleted draft.txt added new/file modified src/a.go modified src/b.go"},
			{[]string{"--by", "outside"}, "deleted draft.txt"},
			{[]string{"draft.txt"}, "deleted draft.txt"},
			{[]string{"src"}, "modified src/b.go"},
		} {
			stat := p.MustCLI(append([]string{"diff", "--stat"}, each.flags...)...)
			named := regexp.MustCompile(`(?m)^([a-z]+) +(\S+)`).FindAllString(stat, -1)
			if got := strings.Join(strings.Fields(strings.Join(named, " ")), " "); got != each.stat {
				t.Errorf("diff %v shows %q", each.flags, got)
			}
			p.MustCLI(append([]string{"undo", "--dry-run"}, each.flags...)...)
			p.want(end, "after a dry run")
			if result := p.undo(each.flags...); result.Restored != len(named) {
				t.Errorf("undo %v gave %+v", each.flags, result)
			} else {
				p.undo(result.ID)
			}
			p.want(end, fmt.Sprint("after the redo of ", each.flags))
		}
		if out := p.MustCLI("diff", "--by", "nobody"); out != "" {
			t.Errorf("nobody's diff is %q", out)
		}
		p.refused([]string{"undo", "--by", ""}, "empty")
		p.refused([]string{"undo", "--since", "yesterweek"}, "Give an age")
		p.undo("--since", "1h")
		p.want(start, "after undoing everything")
		p.refused([]string{"undo", "--since", "1h"}, "nothing to undo")
	})
}

func TestABareUndoGoesFurtherBackAndPassesOverOutsideChanges(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	agent := p.Agent()
	run(agent, "echo 1 > one")
	p.MustCLI("run", "--", "sh", "-c", "echo 2 > two")
	agent.Call("session_create", args{"name": "work"}).WantOK()
	agent.Call("session_execute", args{"session_id": "work", "command": "echo 3 > three"}).WantField("changed", 1)
	p.sh("echo mine > mine")
	for _, want := range []string{"mine one two", "mine one", "mine"} {
		p.undo()
		if got := strings.Fields(p.sh("ls -d mine one two three 2>/dev/null || true")); strings.Join(got, " ") != want {
			t.Fatalf("there are %q, want %q", got, want)
		}
	}
	p.refused([]string{"undo"}, "nothing to undo")
}

func TestAnAgentSelectsAmongItsOwnChanges(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	ann, bob := p.Agent("--client", "ann"), p.Agent("--client", "bob")
	run(ann, "echo ann > a; echo API_KEY=second-secret-value > .env")
	run(ann, "echo ann > b")
	run(bob, "echo bob > c")
	dry := ann.Call("undo", args{"since": "10m", "dry_run": true}).WantOK().WantField("undo_id", nil).WantInBody("-ann", "-API_KEY=***")
	if strings.Contains(dry.Text, "secret-value") || strings.Contains(dry.Text, "bob") {
		t.Errorf("the agent saw %s", dry.Text)
	}
	fromItsShell := run(ann, e2e.Binary(t)+" diff .env").WantInBody("+API_KEY=***")
	if strings.Contains(fromItsShell.Text, "secret-value") {
		t.Errorf("the agent saw %s", fromItsShell.Text)
	}
	wantIn(t, p.MustCLI("diff", ".env"), "-API_KEY=first-secret-value")

	ann.Call("undo", args{"path": "c"}).WantError("NOT_FOUND")
	ann.Call("undo", args{"path": "a"}).WantOK().WantField("restored", 1)
	if state := p.changes("--by", "ann", ".env")[0].State; state != "partly undone" {
		t.Errorf("the state is %s", state)
	}
	ann.Call("undo", args{"since": "10m"}).WantOK().WantField("changes", 2).WantBody("restored .env\nremoved  b\n")
	p.sh("test -e c && test ! -e a")
}

func TestUndoNeedsTheRightsOfAWrite(t *testing.T) {
	t.Parallel()
	p := newProject(t, "[clients.reader]\nmode = \"read_only\"\n[clients.limited]\ndeny_tools = [\"undo\"]\n")
	id := run(p.Agent(), "rm notes.txt").Str("undo_id")
	p.Agent("--client", "reader").Call("undo", args{"undo_id": id}).WantError("POLICY_DENIED")
	p.Agent("--client", "limited").Call("execute_command", args{"command": e2e.Binary(t) + " undo --since 1h"}).WantInBody("not turned on")
	p.Agent().Call("execute_command", args{"command": e2e.Binary(t) + " history purge ."}).WantInBody("Only a person")
	p.sh("test ! -e notes.txt")
	for path, state := range treeOf(t, filepath.Join(p.State, "history")) {
		if state[4:10] != "------" {
			t.Errorf("%s has the mode %.10s", path, state)
		}
	}
}

func TestTwoClicksUndoOnce(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	id := run(p.Agent(), "rm -r src").Str("undo_id")
	codes := make([]int, 4)
	var clicks sync.WaitGroup
	for i := range codes {
		clicks.Go(func() { codes[i] = p.CLI("undo", id).Code })
	}
	clicks.Wait()
	if slices.Sort(codes); codes[0] != 0 || codes[1] == 0 || len(p.changes()) != 2 {
		t.Errorf("the codes are %v, and the changes %+v", codes, p.changes())
	}
}

func TestUndoSaysWhatItLeft(t *testing.T) {
	t.Parallel()
	p := newProject(t, "[history]\nmax_file_mb = 1\nexclude = [\"data\"]\n")
	p.sh("head -c 2000000 /dev/zero > big.bin; mkdir data; echo x > data/x")
	agent := p.Agent()
	id := run(agent, `rm -r big.bin data; mkdir -p node_modules/x; echo 1 >> notes.txt; echo 1 >> draft.txt; git commit -qam second`).Str("undo_id")
	writer, err := os.OpenFile(p.Path("draft.txt"), os.O_WRONLY|os.O_APPEND, 0)
	e2e.Must(t, err)
	defer writer.Close()
	wantIn(t, p.MustCLI("undo", id), "Undid "+id+" by ", ": rm -r big.bin data", "restored notes.txt",
		"left     big.bin: it is too large", "left     data: it is excluded", "left     node_modules: history leaves out",
		fmt.Sprintf("left     draft.txt: process %d has it open for writing", os.Getpid()), "HEAD has moved")
	wantIn(t, p.sh("git log --oneline -1"), "second")

	p.refused([]string{"undo", id}, "Stop that")
	writer.Close()
	wantIn(t, p.MustCLI("undo", id), "restored draft.txt")
}

func TestAWriteOverAnothersChangeIsAConflict(t *testing.T) {
	watchedAndScanned(t, func(t *testing.T, config string) {
		p := newProject(t, config)
		ann, bob := p.Agent("--client", "ann"), p.Agent("--client", "bob")
		for _, path := range []string{"notes.txt", p.Write("../outside.txt", "one\n")} {
			read := func() { ann.Call("file_read", args{"path": path}).WantOK() }
			write := func() *e2e.Result { return ann.Call("file_write", args{"path": path, "content": "one\nann\n"}) }
			edit := args{"path": path, "edits": []args{{"old": "one", "new": "one edited"}}}

			read()
			bob.Call("file_edit", edit).WantOK()
			write().WantError("CONFLICT", "bob", "Read it again")
			ann.Call("file_edit", edit).WantOK()
			write().WantError("CONFLICT", "bob")
			read()
			write().WantOK()

			run(ann, "echo its own command >> "+path)
			write().WantOK()
			ann.Call("file_edit", edit).WantOK()
			ann.Call("undo", nil).WantOK()
			write().WantOK()

			p.sh("sleep 0.05; echo person >> " + path)
			write().WantError("CONFLICT")
			ann.Call("file_write", args{"path": path, "content": "end", "append": true}).WantOK()
			wantIn(t, p.Read(path), "person\nend")
		}
	})
}

func TestTheAuditLogFindsADeletionByItsPath(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	agent := p.Agent()
	id := run(agent, "rm *.txt").Str("undo_id")
	for _, path := range []string{"draft.txt", "./draft.txt", "src/../draft.txt", p.Path("draft.txt")} {
		wantIn(t, p.MustCLI("audit", path), id, "rm *.txt")
	}

	p.Write("../job.sh", "read line; rm src/a.go; exit 3")
	started := agent.Call("session_create", args{"command": "sh ../job.sh"}).WantOK()
	agent.Call("session_send_input", args{"session_id": started.Str("session_id"), "text": "go\n"}).WantOK()
	e2e.Eventually(t, "the line", func() bool { return strings.Contains(p.MustCLI("audit", "src/a.go"), "undo_") })
}

func TestAFilesUndoTakesItsFoldersAlong(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.sh("mkdir -m 700 private; echo key > private/key")
	before := p.tree()
	id := run(p.Agent(), "rm -r private; mkdir -p new/deep; echo a > new/deep/a; echo b > new/b").Str("undo_id")
	for _, path := range []string{"private/key", "new/deep/a", "new/b"} {
		if left := p.undo(path).Left; len(left) > 0 {
			t.Errorf("the undo of %s left %v", path, left)
		}
	}
	p.want(before, "after each file's undo")
	if state := p.stateOf(id); state != "undone" {
		t.Errorf("the change is %s", state)
	}
}

func TestUndoSaysThatARepositoryDidNotComeBack(t *testing.T) {
	watchedAndScanned(t, func(t *testing.T, config string) {
		p := newProject(t, config)
		p.sh("git init -q inner; echo a > inner/a")
		id := run(p.Agent(), "rm -rf inner").Str("undo_id")
		wantIn(t, p.MustCLI("undo", id), "restored inner/a", "left     inner/.git: history leaves out git's own files")
	})
}

func TestUndoFromASubfolderOfAProjectWithoutGit(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.sh("rm -rf .git")
	before := p.tree()
	agent := p.Agent()
	run(agent, "rm notes.txt")
	run(agent, "rm draft.txt src/a.go")
	moved := *p.Rig
	moved.Dir = p.Path("src")
	below := project{&moved}
	wantIn(t, below.MustCLI("undo", "--list"), "../draft.txt, a.go")
	wantIn(t, below.MustCLI("diff", "--stat", "--since", "1h"), "3 files changed")
	wantIn(t, below.MustCLI("undo"), ", in "+p.Dir, "restored src/a.go")
	below.undo()
	p.want(before, "after two undos")
}
