//go:build unix

package history

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

func TestWhatHappensWithoutTheDaemonIsSeenAfterwards(t *testing.T) {
	for name, stop := range map[string]func(project){
		"stopped": func(p project) { p.MustCLI("daemon", "stop") },
		"killed":  func(p project) { p.KillDaemon() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "")
			p.MustCLI("run", "--", "sh", "-c", "echo more >> draft.txt")
			before := p.tree()
			stop(p)
			p.sh("rm -r src draft.txt; echo new > new")
			if listed := p.changes(); len(listed) != 2 || listed[0].By != "outside" || len(listed[0].Paths) != 5 {
				t.Fatalf("listed %+v", listed)
			}
			p.undo("--by", "outside")
			p.want(before, "after the undo")
		})
	}
}

func TestAStandaloneAgentSharesTheHistory(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	before := p.tree()
	run(p.Agent("--client", "ann"), "echo ann >> notes.txt")
	alone := p.Agent("--no-daemon", "--client", "alone")
	// The daemon's watcher has time to see this first.
	id := run(alone, "rm -r src; sleep 0.6").Str("undo_id")
	alone.Call("file_write", args{"path": "draft.txt", "content": "x"}).WantOK()
	listed := p.changes()
	if len(listed) != 3 || listed[1].ID != id || listed[1].By != "alone" {
		t.Fatalf("listed %+v", listed)
	}
	alone.Call("undo", nil).WantOK()
	p.undo()
	p.undo()
	p.want(before, "after the undos")
}

func TestOverlappingCallsAreToldApartByTheirPaths(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	ann, bob := p.Agent("--client", "ann"), p.Agent("--client", "bob")
	p.Write("../meet.sh", `touch ../$1; until [ -e ../ann ] && [ -e ../bob ]; do sleep 0.01; done`)
	p.Write("../unnamed.sh", `echo x > whose; touch ../written`)
	var calls sync.WaitGroup
	calls.Go(func() {
		run(ann, "sh ../meet.sh ann; echo ann > a; sh ../unnamed.sh; until [ -e ../bob2 ]; do sleep 0.01; done")
	})
	calls.Go(func() {
		run(bob, "sh ../meet.sh bob; echo bob > b; until [ -e ../written ]; do sleep 0.01; done; touch ../bob2")
	})
	calls.Wait()
	for path, want := range map[string][]string{"a": {"ann"}, "b": {"bob"}, "whose": {"ann or bob", "bob or ann"}} {
		if listed := p.changes(path); len(listed) != 1 || !slices.Contains(want, listed[0].By) {
			t.Errorf("%s is listed as %+v", path, listed)
		}
	}
}

func TestAJobThatOutlastsItsCallIsOneChangeButAServerIsNot(t *testing.T) {
	watchedAndScanned(t, func(t *testing.T, config string) {
		p := newProject(t, config)
		before := p.tree()
		agent := p.Agent()
		p.Write("../job.sh", "rm notes.txt; echo begun; read line; rm -r src")
		start := func() (session, id string) {
			started := agent.Call("session_create", args{"command": "sh ../job.sh"}).WantField("status", "waiting_input")
			return started.Str("session_id"), started.Str("undo_id")
		}
		session, id := start()
		agent.Call("session_interrupt", args{"session_id": session}).WantOK()
		p.undo(id)

		session, id = start()
		p.sh("echo the person >> draft.txt")
		if listed := p.changes(); !listed[0].Likely || listed[0].ID == id {
			t.Fatalf("listed %+v", listed)
		}
		agent.Call("session_interrupt", args{"session_id": session}).WantOK()
		if patch := p.MustCLI("undo", "--dry-run", "--by", p.changes()[0].By); strings.Contains(patch, "the person") {
			t.Fatalf("the agent's changes include the person's:\n%s", patch)
		}
		agent.Call("undo", nil).WantField("undone", id).WantField("restored", 1)
		p.undo("draft.txt")
		p.want(before, "after the server")

		p.Write("../job.sh", "rm notes.txt; echo begun; until [ -e ../go ]; do sleep 0.01; done; rm -r src")
		started := agent.Call("execute_command", args{"command": "sh ../job.sh", "wait": 0}).WantField("status", "running")
		p.sh("touch ../go")
		agent.Call("session_read_output", args{"session_id": started.Str("session_id"), "wait": 30000}).WantOK()
		e2e.Eventually(t, "one change", func() bool {
			latest := p.changes()[0]
			return len(latest.Paths) == 4 && !latest.Likely
		})
		p.undo()
		p.want(before, "after the job")
		wantIn(t, p.MustCLI("audit", "--json", "src/a.go"), `"exit_code":0`)
	})
}

func TestAWorktreeInsideAProjectHasItsOwnHistory(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.sh("git worktree add -q trees/fix")
	here := p.Agent()
	there := p.Connect(e2e.AgentOptions{Dir: p.Path("trees/fix")})
	run(here, "echo here > here")
	id := run(there, "echo there > there").Str("undo_id")
	wantIn(t, p.MustCLI("diff", id), "+++ b/there")
	p.undo("--since", "1h")
	p.sh("test ! -e here && test -e trees/fix/there")
}

func TestWithHistoryOffOnlyTheFileToolsAreKept(t *testing.T) {
	t.Parallel()
	p := newProject(t, "[history]\nenabled = false\n")
	agent := p.Agent()
	agent.Call("file_write", args{"path": "notes.txt", "content": "x"}).WantOK()
	run(agent, "rm draft.txt").WantField("undo_id", nil)
	agent.Call("undo", nil).WantField("action", "write")
}

func TestTheHomeFolderIsNoProject(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	agent := p.Connect(e2e.AgentOptions{Dir: p.Home})
	run(agent, "echo x > in-home").WantField("undo_id", nil)
	agent.Call("execute_command", args{"command": "rm notes.txt", "cwd": p.Dir}).WantField("changed", 1)
}

func TestDoctorShowsCoverageAndPurgeRemovesContent(t *testing.T) {
	t.Parallel()
	p := newProject(t, "[history]\nmax_file_mb = 1\n")
	p.sh("head -c 2000000 /dev/zero > big.bin")
	agent := p.Agent()
	run(agent, "touch notes.txt")
	// Random text is stored as it is, since it does not compress.
	leaked := rand.Text() + rand.Text()
	p.Write("leak.txt", leaked)
	id := run(agent, "rm leak.txt notes.txt").Str("undo_id")
	wantIn(t, p.CLI("doctor").Stdout, p.Dir+" (", "holds 13 files", "Not held: big.bin (it is too large")
	stored := func() bool { return strings.Contains(fmt.Sprint(treeOf(t, filepath.Join(p.State, "history"))), leaked) }
	if !stored() {
		t.Fatal("the text is not in the store")
	}
	if out := p.MustCLI("history", "purge", "leak.txt"); out != "Purged leak.txt from 2 changes\n" {
		t.Errorf("it printed %q", out)
	}
	wantIn(t, p.MustCLI("history", "purge", ".env"), "copies it again")
	if stored() {
		t.Error("the text is still in the store")
	}
	if result := p.undo(id); result.Restored != 1 {
		t.Errorf("undid %+v", result)
	}
	run(agent, "rm -r src")
	p.undo()

	p.MustCLI("history", "purge", ".")
	if listed := p.changes(); len(listed) != 0 || strings.Contains(fmt.Sprint(treeOf(t, filepath.Join(p.State, "history"))), "never added") {
		t.Errorf("listed %+v", listed)
	}
}

func TestHistoryOnAnotherHost(t *testing.T) {
	t.Parallel()
	far := newProject(t, "")
	before := far.tree()
	near := project{e2e.NewRig(t)}
	near.Config(trusted + far.HostSection("build", e2e.NewSSHD(t, far.Home), "far", far.Dir))
	agent := near.Agent()
	id := agent.Call("execute_command", args{"host": "build", "command": "rm -r src"}).WantField("changed", 3).Str("undo_id")
	wantIn(t, id, "build:undo_")
	wantIn(t, near.MustCLI("diff", id), "-a line 1\n")
	if listed := near.changes("--host", "build"); len(listed) != 1 || listed[0].ID != id {
		t.Errorf("listed %+v", listed)
	}
	agent.Call("undo", args{"dry_run": true}).WantInBody("+a line 1\n")
	redo := agent.Call("undo", nil).WantOK().Str("undo_id")
	far.want(before, "after the undo")
	near.undo(redo)
	near.undo("--host", "build", "--since", "1h")
	far.want(before, "after undoing all")
}
