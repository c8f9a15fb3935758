//go:build unix

package policy

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/history"
)

// sh sets the scene in the project.
func (r *rig) sh(script string) {
	r.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = r.caller.Project
	cmd.Env = r.caller.Env
	if output, err := cmd.CombinedOutput(); err != nil {
		r.t.Fatalf("%v: %s", err, output)
	}
}

// gitRig is a clean checkout on main, with the branches merged, and open which has one commit more.
func gitRig(t *testing.T) *rig {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip(err)
	}
	t.Parallel()
	r := newRig(t)
	r.write(".gitconfig", "[user]\nname = A\nemail = a@example.com\n")
	r.sh(`rm -r .git; git init -qb main; echo one >README.md; echo .env >.gitignore; git add .; git commit -qm First
		git branch merged; echo two >docs/a.md; git commit -qam Second
		git checkout -qb open; echo new >new.txt; git add .; git commit -qm 'Only here'; git checkout -q main`)
	return r
}

// wantReason checks that a command asks, with these words and without those after a !.
func (r *rig) wantReason(command string, words ...string) {
	r.t.Helper()
	v := r.check(r.command(command))
	reasons := fmt.Sprint(v.Concerns)
	if v.Decision() != Ask || !v.Destructive {
		r.t.Errorf("%s: %+v", command, v)
	}
	for _, word := range words {
		word, unwanted := strings.CutPrefix(word, "!")
		if strings.Contains(reasons, word) == unwanted {
			r.t.Errorf("%s: %q is wrong in %s", command, word, reasons)
		}
	}
}

func TestGitAsksOnlyIfSomethingWouldBeLost(t *testing.T) {
	r := gitRig(t)
	r.sh(`touch README.md`)
	r.want(Allow, `git checkout -- README.md
		git checkout . && make
		git status; git -C docs restore a.md
		git restore -SW --source=merged docs
		git reset --hard && git clean -fdx
		git reset --hard open
		git reset --hard HEAD~1
		git checkout -f open
		git switch main && git branch -D merged
		git branch -f merged main
		git checkout -B fresh main
		git stash clear`)
	r.want(Ask, `git stash pop && git reset --hard
		cp new README.md; git checkout -- README.md
		git submodule foreach git reset --hard
		git --work-tree=../other reset --hard
		GIT_DIR=../other git reset --hard
		git checkout -p -- README.md
		git checkout -- "$file"
		git checkout missing -- README.md
		git branch -D missing
		git rm -rf .
		git push --force`)
	r.wantReason("git branch -D merged open", "1 commit: ", "Only here", "!First")
	r.wantReason("git checkout -B open main", "Only here")
	r.sh(`git branch twin open`)
	r.want(Allow, "git branch -D twin")
	r.want(Ask, "git branch -D twin open\ngit branch -D twin; git branch -D open")
}

func TestAQuestionListsWhatGitWouldTake(t *testing.T) {
	r := gitRig(t)
	r.sh(`git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main open
		git worktree add -q ../side merged; echo mine >../side/draft.txt
		echo stashed >README.md; git stash -qm Older; echo stashed >README.md; git stash -qm Newer
		echo three >README.md; git commit -qam Unpushed
		echo edited >docs/a.md; echo staged >src/main.go; git add src; echo mine >new.txt; echo KEY=1 >.env; echo a >'docs/né "q".txt'`)
	r.want(Allow, "git checkout -- README.md src\ngit clean -fd src")
	r.wantReason("git reset --hard", "takes docs/a.md, src/main.go.")
	r.wantReason("cd src && git reset --hard origin/main", "docs/a.md", "1 commit", "Unpushed")
	r.wantReason("git checkout .", "takes docs/a.md.")
	r.wantReason("git checkout HEAD -- src", "takes src/main.go.")
	r.wantReason("git checkout open -- new.txt", "takes new.txt.")
	r.wantReason("git switch -f open", "docs/a.md, new.txt, src/main.go")
	r.wantReason("git clean -qfd", `takes docs/né "q".txt, new.txt.`)
	r.wantReason("git clean -fdx -e new.txt", ".env", "!takes new.txt")
	r.wantReason("git branch -D open", "Only here")
	r.wantReason("git stash drop", "Newer", "!Older")
	r.wantReason("git stash drop 1", "Older", "!Newer")
	r.wantReason("git stash clear", "2 commits")
	r.wantReason("git push -f origin main:open", "Only here")
	r.wantReason("git worktree remove --force ../side", "draft.txt")
	r.wantReason("rm -r docs", `It holds a.md, né "q".txt.`)
	r.sh(`chmod -x README.md`)
	r.wantReason("git restore README.md", "takes README.md")
}

func TestLookingRunsNothingOfTheRepositoryAndWritesNothing(t *testing.T) {
	r := gitRig(t)
	spy := r.write("spy", "#!/bin/sh\necho \"$0 $*\" >>"+r.home+"/ran\ncat\n")
	r.sh(`echo '* filter=spy diff=spy' >.git/info/attributes; echo edited >docs/a.md; touch README.md new.txt
		for hook in post-index-change reference-transaction post-checkout; do cp ` + spy + ` .git/hooks/$hook; done
		for key in filter.spy.clean filter.spy.smudge filter.spy.process diff.spy.textconv \
			diff.external core.fsmonitor core.pager gpg.program
		do git config $key ` + spy + `; done; git config log.showSignature true`)
	state := func() (text string) {
		_ = filepath.Walk(filepath.Join(r.caller.Project, ".git"), func(path string, info fs.FileInfo, _ error) error {
			text += fmt.Sprintln(path, info.Size(), info.ModTime())
			return nil
		})
		return text
	}
	before := state()
	r.wantReason("git reset --hard open", "takes docs/a.md, new.txt.")
	r.wantReason("git clean -fdx", "takes new.txt.")
	r.wantReason("git branch -D open", "Only here")
	r.want(Allow, "git checkout HEAD -- README.md\ngit stash drop")
	if ran, err := os.ReadFile(filepath.Join(r.home, "ran")); err == nil || state() != before {
		t.Errorf(".git has changed, or this ran: %s", ran)
	}
}

// lackingHistory holds all of a project but some names.
type lackingHistory struct {
	root  string
	names []string
	asked int
}

func (h *lackingHistory) Projects(own string, _, _, _ []string) []string { return []string{own} }

func (h *lackingHistory) Unheld(_ context.Context, _ []string, path string, _ int) (found []history.Unheld, _ error) {
	h.asked++
	for _, name := range h.names {
		if gap := filepath.Join(h.root, name); realpath.Within(path, gap) || realpath.Within(gap, path) {
			found = append(found, history.Unheld{Path: gap, Gap: history.TooLarge})
		}
	}
	return found, nil
}

func TestWhatHistoryLacksIsAskedAbout(t *testing.T) {
	r := newRig(t)
	gaps := []string{"video.mp4", "data", "docs/scan.pdf", "app", "build/big.bin", "server.log"}
	for _, name := range strings.Fields("video.mp4 data/a.csv docs/scan.pdf build/big.bin server.log held.txt ../other/a") {
		r.write("project/"+name, "text")
	}
	r.write("../tmp/a", "text")
	r.write("project/app", "\x7fELF")
	r.write("project/fresh/b.csv", "text")
	r.write("project/again/a.csv", "text")
	lacking := &lackingHistory{root: r.caller.Project, names: gaps}
	r.policy.History = lacking
	r.want(Allow, `echo a >new.txt; echo a >>video.mp4; mv video.mp4 clip.mp4; touch data/a.csv
		rm -rf build node_modules server.log; go build -o app; rm app
		echo a >"$TMPDIR/a"; rm "$TMPDIR/a"`)
	if lacking.asked > 0 {
		t.Errorf("history was asked %d times about what is of no worth", lacking.asked)
	}
	r.want(Allow, "rm held.txt\necho a >held.txt\ncp -r fresh/. data")
	r.wantReason("rm held.txt *.mp4", "bring back video.mp4 (it is too large for history).")
	r.wantReason("rm -r docs", "bring back docs/scan.pdf")
	r.wantReason("cp -r again/. data", "bring back data/a.csv")
	r.wantReason("echo a >../other/a", "history has no copy")
	r.wantReason("test -d data && echo a >video.mp4", "video.mp4")
	for _, command := range []string{"echo a >F", "cp held.txt F", "sed -i s/a/b/ F", "curl -o F localhost", "tar czf F src", "rm F"} {
		r.wantReason(strings.Replace(command, "F", "data/a.csv", 1), "bring back data/a.csv")
	}
}

func TestANameLikeOutputDoesNotExcuseWhatHistoryLacks(t *testing.T) {
	r := newRig(t)
	persons := strings.Fields("output/talk.mp4 tmp/dump.sql out/model.pt scratch/a.csv generated_images/a.png build_notes.mp4 out.mkv")
	built := strings.Fields("dist/app.dmg build-debug/app.apk target/app.tar tmp/cache/blob tmp/server.log tmp/node_modules/a")
	for _, name := range slices.Concat(persons, built, []string{"temp/held.txt"}) {
		r.write("project/"+name, "text")
	}
	r.policy.History = &lackingHistory{root: r.caller.Project, names: slices.Concat(persons, built)}
	r.want(Allow, "rm -rf dist build-debug target tmp/cache tmp/server.log tmp/node_modules temp")
	for _, name := range persons {
		top, _, _ := strings.Cut(name, "/")
		r.wantReason("rm -rf "+top, "bring back "+name+" (it is too large for history).")
		r.wantReason("echo a >"+name, "bring back "+name)
	}
	r.wantReason("rm -rf output/*", "bring back output/talk.mp4")
}
