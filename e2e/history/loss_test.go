//go:build unix

package history

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

// guardedProject is in the default mode, with nobody to answer a question.
func guardedProject(t *testing.T, config string) (project, *e2e.Agent) {
	t.Parallel()
	p := newProject(t, "")
	p.Config(config)
	return p, p.Agent()
}

// wantAsked checks that a command is held back by a question with these words.
func (p project) wantAsked(agent *e2e.Agent, command string, words ...string) {
	p.T.Helper()
	before := p.tree()
	agent.Call("execute_command", args{"command": command, "shell": "sh"}).WantError("CONSENT_UNAVAILABLE")
	p.want(before, "after "+command)
	// The questions are shown oldest first.
	questions := strings.Split(p.MustCLI("approve"), " asks to use ")
	wantIn(p.T, questions[len(questions)-1], append(words, command)...)
}

func TestTakingWhatHistoryLacksAsks(t *testing.T) {
	p, agent := guardedProject(t, "[history]\nmax_file_mb = 1\nexclude = [\"private/\"]\n")
	large := strings.Repeat("frame\n", 200_000)
	p.Write("video.mp4", large)
	p.Write("dump.sql.bak", large)
	p.Write("src/deep/data.csv", large)
	p.Write("private/diary.txt", "dear diary\n")
	p.Write("node_modules/left/large.js", large)
	outside := p.Write(filepath.Join(p.Home, "letter.txt"), "dear Ann\n")

	p.wantAsked(agent, "rm notes.txt video.mp4", "bring back video.mp4 (it is too large for history).")
	p.wantAsked(agent, "echo x > video.mp4", "bring back video.mp4")
	p.wantAsked(agent, "rm dump.sql.bak", "bring back dump.sql.bak")
	p.wantAsked(agent, "rm -r src", "It holds a.go, b.go, deep/c.go, deep/data.csv.", "bring back src/deep/data.csv")
	p.wantAsked(agent, "sed -i s/dear/my/ private/diary.txt", "private/diary.txt (it is excluded from history)")
	p.wantAsked(agent, "git clean -fd", "draft.txt", "video.mp4 (it is too large for history)")
	p.wantAsked(agent, "echo x > "+outside, "overwrites "+outside+", of which history has no copy")
	p.wantAsked(agent, "rm "+outside, "could lose work in "+outside)
	if p.Read(outside) != "dear Ann\n" {
		t.Error("the file outside the project has changed")
	}

	run(agent, "rm -r node_modules")
	before := p.tree()
	p.undo(run(agent, "rm notes.txt; echo new > draft.txt; mv video.mp4 clip.mp4").Str("undo_id"))
	p.want(before, "after the undo of what ran unasked")
}

func TestAFileThatHasJustOutgrownHistoryAsks(t *testing.T) {
	p, agent := guardedProject(t, "[history]\nmax_file_mb = 1\n")
	run(agent, "echo small > draft.txt")
	p.Write("draft.txt", strings.Repeat("large\n", 200_000))
	p.wantAsked(agent, "rm draft.txt", "too large")
}

func TestWithoutHistoryOverwritingAsks(t *testing.T) {
	p, agent := guardedProject(t, "[history]\nenabled = false\n")
	p.wantAsked(agent, "echo new > draft.txt", "draft.txt (history is turned off)")
	run(agent, "echo new > fresh.txt; echo more >> draft.txt")
}

func TestARootIsHeldOnlyWhileItIsObserved(t *testing.T) {
	p, agent := guardedProject(t, "[policy]\nroots = [\"~/papers\"]\n")
	paper := p.Write(filepath.Join(p.Home, "papers/thesis.txt"), "chapter one\n")
	p.wantAsked(agent, "rm "+paper, "outside the projects that history observes")
	inside := args{"command": "rm thesis.txt", "cwd": filepath.Dir(paper)}
	p.undo(agent.Call("execute_command", inside).WantField("exit_code", 0).Str("undo_id"))
	if p.Read(paper) != "chapter one\n" {
		t.Error("the file did not come back")
	}
}

func TestGitAsksOnlyIfSomethingWouldBeLost(t *testing.T) {
	p, agent := guardedProject(t, "")
	p.sh(`git branch merged && git switch -qc topic && git commit -q --allow-empty -m "Try an idea" && git switch -q main`)
	run(agent, "git checkout -- src/a.go")
	run(agent, "git branch -D merged")
	p.wantAsked(agent, "git checkout -- notes.txt", "that takes notes.txt.")
	p.wantAsked(agent, "git reset --hard", "that takes notes.txt.")
	p.wantAsked(agent, "git branch -D topic", "It drops 1 commit", "Try an idea")
	if branches := p.sh("git branch --format='%(refname:short)'"); branches != "main\ntopic\n" {
		t.Errorf("the branches are %q", branches)
	}
}

func TestAnIgnoredOutputFolderIsHeldOrAskedAbout(t *testing.T) {
	p, agent := guardedProject(t, "")
	p.sh(`printf 'output/\ntmp/\nout/\n' >> .gitignore; mkdir -p output tmp/cache out
		echo results > output/report.txt; echo idea > tmp/idea.txt; (cd tmp/cache; touch $(seq 2001))
		head -c 9000000 /dev/zero | tee output/talk.mp4 > out/bundle.js`)
	p.wantAsked(agent, "rm -rf output", "output/talk.mp4 (it is ignored, and too large for history)")
	p.sh("rm output/talk.mp4")
	p.undo(run(agent, "rm -rf output tmp out").Str("undo_id"))
	if got := p.sh("cat output/report.txt tmp/idea.txt"); got != "results\nidea\n" {
		t.Errorf("%q came back", got)
	}
}
