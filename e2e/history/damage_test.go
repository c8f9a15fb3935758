//go:build unix

package history

import (
	"strings"
	"testing"
)

// damage is what commands do to a project. Prepare is the person's work just before.
var damage = []struct{ name, prepare, command string }{
	{name: "rm", command: "rm notes.txt draft.txt"},
	{name: "rm -rf", command: "rm -rf src empty"},
	{name: "everything", command: "rm -rf ./* .env .idea .gitignore"},
	{name: "redirect", command: "echo new > notes.txt; echo new > TODO.txt"},
	{name: "truncate", command: ": > logo.png"},
	{name: "append", command: "echo more >> crlf.txt"},
	{name: "sed -i", command: "sed -i.bak s/line/LINE/ src/*.go src/deep/*.go"},
	{name: "line ends", command: `tr -d '\r' < crlf.txt > t && mv t crlf.txt`},
	{name: "git reset --hard", command: "git reset -q --hard"},
	{name: "git clean -fdx", command: "git clean -qfdx"},
	{name: "git checkout", command: "git checkout -q -- ."},
	{name: "git stash drop", command: "git stash -q -u && git stash drop -q"},
	{name: "overwritten .env", command: "echo API_KEY= > .env"},
	{name: "tracked build output", command: "echo rebuilt > dist/tracked.js"},
	{name: "folder replaced by a file", command: "rm -r src && echo flat > src"},
	{name: "file replaced by a folder", command: "rm notes.txt && mkdir -p notes.txt/in && echo x > notes.txt/in/x"},
	{name: "folder replaced by a link", command: "mkdir -p ../elsewhere && cp -R src/. ../elsewhere && rm -r src && ln -s ../elsewhere src"},
	{name: "link replaced by a file", command: "rm link && cp notes.txt link"},
	{name: "link retargeted", command: "ln -sf /nowhere link"},
	{name: "file replaced by another's name", command: "ln -f draft.txt notes.txt"},
	{name: "written through another name", prepare: "ln draft.txt ../outside-name", command: "echo changed > ../outside-name"},
	{name: "same size and mtime", command: "cp -p draft.txt ../times && printf N | dd of=draft.txt conv=notrunc 2>&1 && touch -r ../times draft.txt"},
	{name: "saved just before", prepare: "echo unsaved until now > fresh.txt", command: "rm fresh.txt"},
	{name: "chmod", command: "chmod 644 run.sh && chmod 666 .env && chmod -R go-rwx src"},
	{name: "read-only", command: "echo x >> src/a.go && chmod -R a-w src"},
	{name: "rename", command: "mv src lib && mv notes.txt NOTES.txt"},
	{name: "swap", command: "mv src/a.go t && mv src/b.go src/a.go && mv t src/b.go"},
	{name: "rename and edit", command: "sed s/line.7/seven/ src/a.go > src/z.go && rm src/a.go"},
	{name: "mv over", command: "mv draft.txt notes.txt"},
	{name: "into a folder of its name", command: "mv notes.txt t && mkdir notes.txt && mv t notes.txt/notes.txt"},
	{name: "odd names", prepare: `echo a > "$(printf 'new\nline')"; echo b > ./-rf; echo c > 'q"\x'`, command: `rm -- new* -rf q\"* 名字*`},
	{name: "large file", prepare: "head -c 3000000 /dev/urandom > big.bin", command: "printf x | dd of=big.bin bs=1 seek=1500000 conv=notrunc 2>&1"},
	{name: "a new ignore rule", command: "echo src >> .gitignore && echo gone > src/a.go"},
	{name: "archive unpacked over it", prepare: "git archive -o ../old.tar HEAD", command: "tar -xf ../old.tar"},
}

func TestDamageComesBackByteForByte(t *testing.T) {
	watchedAndScanned(t, func(t *testing.T, config string) {
		p := newProject(t, config)
		agent := p.Agent()
		for _, each := range damage {
			t.Log(each.name)
			p.sh(each.prepare)
			before := p.tree()
			id := run(agent, each.command).Str("undo_id")
			damaged := p.tree()
			git := treeOf(t, p.Path(".git"))

			undo := agent.Call("undo", nil).WantOK().WantField("undone", id).WantField("left", nil)
			p.want(before, "after undoing "+each.name)
			redo := p.undo(undo.Str("undo_id"))
			p.want(damaged, "after redoing "+each.name)
			p.undo(redo.ID)
			p.want(before, "after undoing the redo of "+each.name)
			wantTree(t, treeOf(t, p.Path(".git")), git, "in .git")
		}
		if got := p.Read("../elsewhere/a.go"); got != numbered("a", 30) {
			t.Errorf("the file behind the link holds %q", got)
		}
	})
}

// Git keeps only whether a file is executable, and no empty folder.
func asGitSeesIt(all tree) tree {
	seen := tree{}
	for path, state := range all {
		if mode, content, _ := strings.Cut(state, " "); mode[0] != 'd' {
			seen[path] = mode[:1] + mode[3:4] + content
		}
	}
	return seen
}

func TestGitAppliesTheDiffOfEveryDamage(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	agent := p.Agent()
	for _, each := range damage {
		p.sh(each.prepare + "\nrm -rf ../copy; cp -Rp . ../copy; rm -rf ../copy/.git")
		before := p.tree()
		id := run(agent, each.command).Str("undo_id")
		p.Write("../patch", p.MustCLI("diff", id))
		p.sh("cd ../copy; git apply --whitespace=nowarn ../patch")
		wantTree(t, asGitSeesIt(treeOf(t, p.Path("../copy"))), asGitSeesIt(p.tree()), "after applying "+each.name)
		p.sh("cd ../copy; git apply -R --whitespace=nowarn ../patch")
		wantTree(t, asGitSeesIt(treeOf(t, p.Path("../copy"))), asGitSeesIt(before), "after reversing "+each.name)
		p.undo(id)
	}
}

func TestAProjectWithoutGitAndItsOwnFolderComeBack(t *testing.T) {
	watchedAndScanned(t, func(t *testing.T, config string) {
		p := newProject(t, config)
		p.sh("rm -rf .git dist")
		before := p.tree()
		agent := p.Agent()
		id := run(agent, `rm -rf "$PWD" && mkdir "$PWD"`).Str("undo_id")
		p.undo(id)
		got := p.tree()
		got[""] = before[""]
		wantTree(t, got, before, "after the undo")
		run(agent, "rm notes.txt").WantField("changed", 1)
	})
}
