//go:build unix

package process_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

// repository is a rig whose project is a git repository.
type repository struct{ *e2e.Rig }

const tenLines = "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n"

func newRepository(t *testing.T, files map[string]string) repository {
	t.Parallel()
	r := repository{e2e.NewRig(t)}
	r.Write(filepath.Join(r.Home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
	r.Write(".gitignore", ".env\n*.local\nnode_modules\n")
	r.Write("a.txt", tenLines)
	r.Write("b.txt", tenLines)
	for name, text := range files {
		r.Write(name, text)
	}
	r.sh("git init -q && git add -A && git commit -qm first")
	return r
}

// sh runs a script, which must succeed, in the checkout.
func (r repository) sh(script string) string {
	r.T.Helper()
	out := e2e.Run(r.T, r.Program("sh", "-ec", script))
	if out.Code != 0 {
		r.T.Fatalf("%s: exit %d\n%s%s", script, out.Code, out.Stdout, out.Stderr)
	}
	return out.Stdout
}

func (r repository) wantSh(script, want string) {
	r.T.Helper()
	if got := r.sh(script); got != want {
		r.T.Fatalf("%s:\n%s\nwant:\n%s", script, got, want)
	}
}

// at returns the same machine, from another folder.
func (r repository) at(dir string) repository {
	moved := *r.Rig
	moved.Dir = r.Path(dir)
	return repository{&moved}
}

func (r repository) add(args ...string) repository {
	r.T.Helper()
	return r.at(strings.TrimSuffix(r.MustCLI(append([]string{"worktree", "add"}, args...)...), "\n"))
}

func (r repository) wantRefused(words []string, args ...string) {
	r.T.Helper()
	out := r.CLI(args...)
	if out.Code != 1 || out.Stdout != "" {
		r.T.Fatalf("%q: exit %d\n%s%s", args, out.Code, out.Stdout, out.Stderr)
	}
	wantIn(r.T.(*testing.T), out.Stderr, words...)
}

// state is all that a person would notice of a checkout.
func (r repository) state() string {
	return r.sh("git rev-parse HEAD; git status --porcelain --ignored; git diff; git diff --cached; cat *.txt *.local 2>/dev/null || true")
}

func TestAWorktreeGetsWhatItNeedsToRun(t *testing.T) {
	r := newRepository(t, map[string]string{"deskrig.toml": `
		[steps.seed]
		command = "cat .env first > seeded.local"
		[worktree]
		setup = ["echo one > first", "seed"]`})
	r.sh(`git init -q ../lib && cd ../lib && echo lib > file && git add . && git commit -qm lib && cd ../project
		git -c protocol.file.allow=always submodule -q add ../lib lib
		cd lib && echo unpushed > file && git commit -qam unpushed && cd .. && git commit -qam lib
		mkdir api; echo A=1 > .env; echo B=1 > api/.env; echo mine > notes.local`)
	out := r.CLI("worktree", "add", "fix/login")
	w := r.at(r.Dir + ".worktrees/fix-login")
	if out.Stdout != w.Dir+"\n" {
		t.Fatalf("%+v", out)
	}
	wantIn(t, out.Stderr, "Copied .env, api/.env", "submodule lib", "seed: done")
	w.wantSh("git branch --show-current; cat seeded.local api/.env lib/file; git -C lib remote get-url origin",
		"fix/login\nA=1\none\nB=1\nunpushed\n"+filepath.Join(r.Root, "lib")+"\n")
	wantAbsent(w.Rig, "notes.local")

	w.sh("rm seeded.local")
	if again := w.add("fix/login"); again.Dir != w.Dir || r.add("fix/login").Dir != w.Dir {
		t.Errorf("a second add gave %s", again.Dir)
	}
	wantAbsent(w.Rig, "seeded.local")
}

func TestWorktreeincludeNamesTheIgnoredFiles(t *testing.T) {
	r := newRepository(t, map[string]string{".worktreeinclude": "\uFEFF*.local\r\n!skip.local\r\n/plain\r\npyvenv.cfg\r\n"})
	r.sh(`echo 'keys/
.venv/' >> .git/info/exclude; mkdir keys .venv; touch .env plain skip.local .venv/pyvenv.cfg keys/other
		echo k > keys/dev.local; chmod 600 keys/dev.local; echo out > ../outside; ln -s ../outside link.local`)
	r.add("w").wantSh("git status --porcelain --ignored -uall; cat link.local; ls -l keys/dev.local | cut -c1-10",
		"!! keys/dev.local\n!! link.local\nout\n-rw-------\n")
}

func TestAFailedOrInterruptedAddLeavesNothing(t *testing.T) {
	r := newRepository(t, nil)
	wantNothing := func() bool {
		_, err := os.Stat(r.Dir + ".worktrees")
		return err != nil && r.sh("git worktree list | wc -l | tr -d ' '; git branch") == "1\n* main\n"
	}
	r.Write("deskrig.toml", "[worktree]\nsetup = ['mkdir -p ro/x; chmod 500 ro; echo no registry; exit 3']")
	r.wantRefused([]string{"no registry", "code 3", "was not made"}, "worktree", "add", "w")
	r.wantRefused([]string{"no branch, tag or commit"}, "worktree", "add", "w", "--from", "nowhere")
	r.wantRefused([]string{"cannot name a branch"}, "worktree", "add", "../w")
	r.wantRefused([]string{"checked out"}, "worktree", "add", "main")
	r.wantRefused([]string{"only in letter case"}, "worktree", "add", "Main")
	if !wantNothing() {
		t.Fatal("something was left")
	}

	r.Write("deskrig.toml", fmt.Sprintf("[worktree]\nsetup = ['echo $$ > %s; sleep 600']", r.Path("pid")))
	add := r.Command("worktree", "add", "w")
	e2e.Must(t, add.Start())
	waitForFile(r.Rig, "pid")
	e2e.Must(t, add.Process.Signal(syscall.SIGINT))
	_ = add.Wait()
	e2e.Eventually(t, "nothing is left", wantNothing)
	var pid int
	_, _ = fmt.Sscan(r.Read("pid"), &pid)
	e2e.WantGone(t, pid)
}

func TestNodeModulesAreCopiedOnlyWhileTheyAreRight(t *testing.T) {
	e2e.Need(t, "npm")
	r := newRepository(t, map[string]string{
		"package.json":     `{"dependencies":{"dep":"file:dep-1.0.0.tgz","own":"file:own"}}`,
		"own/package.json": `{"name":"own","version":"1.0.0"}`})
	pack := `mkdir -p ../dep; echo '{"name":"dep","version":"%s"}' > ../dep/package.json; npm pack --silent ../dep;`
	r.sh(fmt.Sprintf(pack, "1.0.0") + "npm install --offline --silent; git add -A; git commit -qm deps")
	out := r.CLI("worktree", "add", "same")
	if !strings.Contains(out.Stderr, "Copied node_modules") || strings.Contains(out.Stderr, "install") {
		t.Errorf("it said:\n%s", out.Stderr)
	}
	same := r.at(strings.TrimSpace(out.Stdout))
	same.wantSh("echo changed >> node_modules/dep/package.json; cd node_modules/own; pwd -P", same.Path("own")+"\n")
	r.wantSh("grep -c changed node_modules/dep/package.json || true", "0\n")

	// As after a pull: the lockfile is ahead of what is installed.
	r.sh(fmt.Sprintf(pack, "2.0.0") + "npm install --offline --silent --package-lock-only ./dep-2.0.0.tgz; git add -A; git commit -qm two")
	r.add("ahead").wantSh("grep -c 2.0.0 node_modules/dep/package.json; git status --porcelain", "1\n")
}

func TestMergeTakesAllWorkAndKeepsThePersons(t *testing.T) {
	r := newRepository(t, map[string]string{"gone.txt": "x\n"})
	r.Write("deskrig.toml", "[steps.a]\ncommand = 'true'\n")
	w := r.add("w")
	w.sh(`sed -i.bak 1s/.*/theirs/ a.txt; rm a.txt.bak; git commit -qam one
		git rm -q gone.txt; echo new > 'new ü.txt'; echo x > skip.local`)
	wantIn(t, r.MustCLI("worktree", "diff", "w"), "+theirs", "+++ b/new ü.txt", "deleted file")
	r.sh(`echo moved on > c.txt; git add c.txt; git commit -qm other
		sed -i.bak 5s/.*/staged/ a.txt; git add a.txt; sed -i.bak 9s/.*/unstaged/ a.txt; rm a.txt.bak
		echo mine >> b.txt; echo u > untracked`)
	wantIn(t, r.MustCLI("worktree", "merge", "w", "-m", "The rest"), "into main", "3 files")
	r.wantSh("git log --topo-order --format=%s; git status --porcelain; "+
		"git diff --cached -U0 | tail -1; git diff -U0 a.txt | tail -1; head -1 a.txt",
		"Merge the worktree w\nThe rest\none\nother\nfirst\n"+
			"MM a.txt\n M b.txt\n?? deskrig.toml\n?? untracked\n+staged\n+unstaged\ntheirs\n")
	r.wantSh("ls *.txt *.local 2>/dev/null || true", "a.txt\nb.txt\nc.txt\nnew ü.txt\n")
	wantIn(t, r.MustCLI("worktree", "merge", "w"), "already")
	r.MustCLI("worktree", "remove", "w")
	r.wantSh("git branch; git worktree list | wc -l | tr -d ' '", "* main\n1\n")
	r.MustCLI("undo")
	w.wantSh("ls", "skip.local\n")
	r.MustCLI("undo")
	r.wantSh("head -1 a.txt; cat gone.txt", "1\nx\n")
}

func TestAConflictLeavesBothSidesAsTheyWere(t *testing.T) {
	r := newRepository(t, nil)
	for name, c := range map[string]struct{ main, worktree, named string }{
		"commit":    {"echo main > a.txt; git commit -qam main", "echo w > a.txt; echo fine > c.txt", "a.txt"},
		"unsaved":   {"echo main > b.txt", "echo w > b.txt; git commit -qam w", "b.txt"},
		"untracked": {"echo main > d.txt", "echo w > d.txt", "d.txt"},
		"ignored":   {"echo main > e.local", "echo w > e.local; git add -f e.local", "e.local"},
		"folder":    {"mkdir f; echo main > f/x", "echo w > f", "f"},
		"in-folder": {"mkdir g; echo main > g/x.local", "echo w > g", "g"},
		"file":      {"echo main > h.local", "mkdir h.local; echo w > h.local/x; git add -f h.local", "h.local"},
	} {
		w := r.add(name)
		r.sh(c.main)
		w.sh(c.worktree)
		before := r.state() + w.state()
		r.wantRefused([]string{c.named, "Nothing was changed"}, "worktree", "merge", name)
		if after := r.state() + w.state(); after != before {
			t.Errorf("%s: before:\n%s\nafter:\n%s", name, before, after)
		}
	}
}

func TestAMergeThatCannotWriteAFilePutsAllBack(t *testing.T) {
	r := newRepository(t, map[string]string{".gitattributes": "*.bin filter=full\n"})
	w := r.add("w")
	w.sh("sed -i.bak 1s/.*/w/ a.txt; rm a.txt.bak b.txt; mkdir a; echo new > a/new; echo big > a0.bin")
	// It fails as a write to a full disk does, after other files have been written.
	r.sh("git config filter.full.clean cat; git config filter.full.smudge false; git config filter.full.required true; echo mine >> a.txt")
	before := r.state() + w.state() + r.sh("ls")
	r.wantRefused([]string{"are as they were"}, "worktree", "merge", "w")
	if after := r.state() + w.state() + r.sh("ls"); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
}

func TestMergeGoesToTheBranchThatItCameFrom(t *testing.T) {
	r := newRepository(t, nil)
	r.sh("git branch release")
	r.add("w", "--from", "release").sh("echo w > a.txt")
	r.sh("git worktree add -q -b plain ../plain release; echo plain > ../plain/b.txt")
	r.sh("git switch -q release; GIT_SEQUENCE_EDITOR='echo break >' git rebase -q -i HEAD")
	r.wantRefused([]string{"middle of a merge or rebase"}, "worktree", "merge", "w")
	r.sh("git rebase --abort; git switch -q main")
	r.MustCLI("worktree", "merge", "w")
	r.at("../plain").MustCLI("worktree", "merge", ".")
	r.wantSh("git show release:a.txt release:b.txt; git log --format=%s; git status --porcelain", "w\nplain\nfirst\n")
}

func TestRemoveEndsProcessesAndLosesNoWork(t *testing.T) {
	r := newRepository(t, map[string]string{"deskrig.toml": fmt.Sprintf("[services.web]\ncommand = %q\nauto_port = true\n", servePORT())})
	w := r.add("w")
	agent := w.Agent()
	port := unitsOf(agent.Call("workflow_run", nil))["web"].Ports[0]
	shell := agent.Call("session_create", e2e.Args{"shell": "sh"}).Int("pid")
	w.sh("echo committed > a.txt; git commit -qam w; echo draft > draft.txt")
	w.sh("yes | head -c 3000000 > data.local; mkdir node_modules; touch node_modules/x")
	wantIn(t, r.MustCLI("worktree", "list"), "1 commit, 1 file", fmt.Sprint("web http://w.localhost:", port))

	r.wantRefused([]string{"commits that main lacks (1)", "draft.txt", "--force"}, "worktree", "remove", "w")
	serverPID(t, port)
	out := r.MustCLI("worktree", "remove", "w", "--force")
	wantFree(t, port)
	e2e.WantGone(t, shell)
	wantAbsent(r.Rig, w.Dir)
	_, id, _ := strings.Cut(out, "deskrig undo ")
	r.MustCLI("undo", strings.Fields(id)[0])
	w.wantSh("cat a.txt draft.txt; wc -c < data.local | tr -d ' '; ls",
		"committed\ndraft\n3000000\na.txt\nb.txt\ndata.local\ndeskrig.toml\ndraft.txt\n")
	_, ref, _ := strings.Cut(out, "--from ")
	r.add("back", "--from", strings.Fields(ref)[0]).wantSh("cat a.txt draft.txt", "committed\ndraft\n")

	r.sh("git merge -q --squash back; git commit -qm squashed")
	r.MustCLI("worktree", "remove", "back")
	r.add("nested").sh("git init -q inner; touch inner/x")
	r.wantRefused([]string{"inner/"}, "worktree", "remove", "nested", "--force")
}

func TestRemoveLosesNothingThatGitOverlooks(t *testing.T) {
	r := newRepository(t, nil)
	r.Config("[history]\nexclude = [\".env\", \"data.local\", \"dist\"]\n")
	r.sh(`echo dist >> .gitignore; echo KEY=1 > .env; git init -q ../lib; echo '*.local' > ../lib/.gitignore
		git -C ../lib add .; git -C ../lib commit -qm lib
		git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qam lib`)
	w := r.add("w")
	w.sh("mkdir data.local dist; echo results > data.local/a.csv; echo built > dist/a.js")
	r.wantRefused([]string{"history excludes data.local/a.csv."}, "worktree", "remove", "w")
	r.wantRefused([]string{"history excludes data.local/a.csv."}, "worktree", "remove", "w", "--force")
	w.sh("rm -r data.local; git clone -q " + r.Path("../lib") + " clone.local; git -C clone.local commit -q --allow-empty -m mine")
	r.wantRefused([]string{"clone.local has commits"}, "worktree", "remove", "w")

	w.sh("rm -rf clone.local; echo one > lib/notes.local; git update-index --skip-worktree a.txt; echo two > a.txt")
	_, id, _ := strings.Cut(r.MustCLI("worktree", "remove", "w"), "deskrig undo ")
	if doctor := r.CLI("doctor").Stdout; strings.Contains(doctor, w.Dir) {
		t.Errorf("history still observes it:\n%s", doctor)
	}
	r.MustCLI("undo", strings.Fields(id)[0])
	w.wantSh("cat lib/notes.local a.txt; ls", "one\ntwo\na.txt\nlib\n")
}

func TestAnEnvFileThatGitDoesNotIgnoreIsNeverMerged(t *testing.T) {
	r := newRepository(t, map[string]string{".gitignore": ""})
	r.Write(".env", "PORT=1\n")
	w := r.add("w")
	w.sh("echo PORT=2 > .env; echo work > a.txt")
	r.MustCLI("worktree", "merge", "w")
	r.wantSh("git status --short; cat .env a.txt", "?? .env\nPORT=1\nwork\n")
	_, id, _ := strings.Cut(r.MustCLI("worktree", "remove", "w"), "deskrig undo ")
	r.MustCLI("undo", strings.Fields(id)[0])
	w.wantSh("cat .env", "PORT=2\n")
}

func TestGitAppliesAWorktreesDiff(t *testing.T) {
	r := newRepository(t, nil)
	w := r.add("w")
	w.sh(`git mv a.txt '名 字.txt'; printf 'one\r\n' >> b.txt; printf '\0\1' > logo.png`)
	wantIn(t, r.MustCLI("worktree", "diff", "w", "--stat"), "a.txt => 名 字.txt", "binary")
	patch := r.Write("../work.patch", r.MustCLI("worktree", "diff", "w"))
	r.sh("git apply " + patch + "; diff -r -x .git . " + w.Dir)
}

func TestASubmodulesCommitsOutliveTheWorktree(t *testing.T) {
	r := newRepository(t, nil)
	r.sh(`git init -q ../lib && git -C ../lib commit -q --allow-empty -m lib
		git -c protocol.file.allow=always submodule -q add ../lib lib && git commit -qm lib`)
	w := r.add("w")
	w.sh("echo new > lib/file")
	r.wantRefused([]string{"lib"}, "worktree", "merge", "w")
	w.sh("cd lib; git add file; git commit -qm new")
	r.MustCLI("worktree", "merge", "w")
	r.MustCLI("worktree", "remove", "w")
	r.wantSh("git submodule -q update --no-fetch; cat lib/file", "new\n")
}

func TestOthersWorktreesAreTreatedAlike(t *testing.T) {
	port := freePort()
	r := newRepository(t, map[string]string{"deskrig.toml": fmt.Sprintf("[services.web]\ncommand = %q\nport = %d\n", servePORT(), port)})
	r.sh(`echo A=1 > .env; git worktree add -q -b worktree-auth .claude/worktrees/auth
		git worktree add -q --detach ~/.codex/worktrees/7f3a/project; git worktree add -q ../deleted; rm -r ../deleted`)
	claude, codex := r.at(".claude/worktrees/auth"), r.at(filepath.Join(r.Home, ".codex/worktrees/7f3a/project"))
	codex.Agent().Call("process_list", nil)
	var listing struct {
		Repository string
		Worktrees  []struct {
			Name    string
			Missing bool
			Agents  []string
		}
	}
	e2e.Must(t, json.Unmarshal([]byte(claude.MustCLI("worktree", "list", "--json")), &listing))
	var seen []string
	for _, w := range listing.Worktrees {
		seen = append(seen, fmt.Sprint(w.Name, ":", w.Missing, len(w.Agents)))
	}
	wantIn(t, listing.Repository+" "+strings.Join(seen, " "), r.Dir+" project:false 0", "auth:false 0", "7f3a/project:false 1",
		"deleted:true")

	r.MustCLI("up")
	wantIn(t, claude.CLI("up").Stdout, "another worktree", "auto_port = true under [services.web]")
	r.add("auth").wantSh("cat .env", "A=1\n")
	codex.sh("echo codex > a.txt")
	r.MustCLI("worktree", "merge", "7f3a/project")
	for _, name := range []string{"7f3a/project", "auth", "deleted"} {
		r.MustCLI("worktree", "remove", name)
	}
	r.wantSh("cat a.txt; git branch --format='%(refname:short)'", "codex\ndeleted\nmain\nworktree-auth\n")
}

func TestGitWorksInASandboxedWorktree(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the sandbox is tested on Linux")
	}
	r := newRepository(t, nil)
	w := r.add("w")
	agent := w.Agent("--sandbox")
	agent.Call("execute_command", e2e.Args{"command": "echo w > a.txt && git commit -qam w && git switch -qc other"}).
		WantField("exit_code", 0)
	// The policy cannot see where this writes, so only the sandbox stops it.
	agent.Call("execute_command", e2e.Args{"command": "echo " + r.Path("escaped") + ` | awk '{ print "x" > $0 }'`})
	wantAbsent(r.Rig, "escaped")

	// A .git file that the repository does not know of opens nothing.
	r.Write("../forged/.git", w.Read(".git"))
	r.at("../forged").Agent().Call("file_write", e2e.Args{"path": r.Path(".git/x"), "content": ""}).WantError("CONSENT_UNAVAILABLE")

	r.Config("[policy]\nsandbox = true")
	r.Write("deskrig.toml", "[worktree]\nsetup = ['echo s > set.txt']")
	r.add("confined")
	r.MustCLI("worktree", "merge", "confined")
	r.MustCLI("worktree", "remove", "confined")
	r.wantSh("cat set.txt", "s\n")
}

// guestbookStack is a front end, an API and Redis, each of which names the checkout that it runs in.
func guestbookStack(t *testing.T) map[string]string {
	e2e.Need(t, "redis-server")
	e2e.Need(t, "node")
	api := freePort()
	return map[string]string{
		"api.mjs": `import { execFileSync } from "node:child_process"; import { createServer } from "node:http";
			const db = () => execFileSync("redis-cli", ["-u", process.env.DB_URL, "get", "checkout"]).toString().trim();
			createServer((_, out) => out.end(process.cwd() + " " + db())).listen(process.env.PORT, "127.0.0.1");`,
		"web.mjs": `import { createServer } from "node:http";
			createServer(async (_, out) => out.end(process.cwd() + " " + await (await fetch(process.env.BACKEND)).text()))
				.listen(process.env.PORT, "127.0.0.1");`,
		".env": fmt.Sprintf("BACKEND=http://127.0.0.1:%d\n", api),
		"deskrig.toml": fmt.Sprintf(`
			services.db = { command = "redis-server --bind 127.0.0.1 --save ''", port = %d, auto_port = true }
			steps.seed = { command = 'redis-cli -p $DB_PORT set checkout "$PWD"', needs = ["db"] }
			services.api = { command = "node api.mjs", port = %d, auto_port = true, needs = ["seed"] }
			services.web = { command = "node web.mjs", env_file = ".env", port = %d, auto_port = true }`, freePort(), api, freePort()),
	}
}

func TestFiveWorktreesStartAtOnceAndKeepTheirPorts(t *testing.T) {
	r := newRepository(t, guestbookStack(t))
	var checkouts [5]repository
	each := func(do func(i int)) {
		var all sync.WaitGroup
		for i := range checkouts {
			all.Go(func() { do(i) })
		}
		all.Wait()
	}
	each(func(i int) { checkouts[i] = r.add(fmt.Sprint("w", i)) })
	var first [5]string
	for round := 0; round < 2 && !t.Failed(); round++ {
		each(func(i int) {
			w := checkouts[i]
			var report struct{ Steps []unit }
			e2e.Must(t, json.Unmarshal([]byte(w.MustCLI("up", "--json")), &report))
			if got := get(t, report.Steps[3].Ports[0]); got != w.Dir+" "+w.Dir+" "+w.Dir {
				t.Errorf("%s reaches %s", w.Dir, got)
			}
			if ports := fmt.Sprint(report.Steps); round == 0 {
				first[i] = ports
			} else if ports != first[i] {
				t.Errorf("before: %s\nafter:  %s", first[i], ports)
			}
		})
		r.MustCLI("daemon", "stop")
	}
}
