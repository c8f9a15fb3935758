//go:build linux

package page_test

import (
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/connect/scripted"
	"github.com/deskrig/deskrig/e2e/page/browser"
)

// These select the cards of a column.
const (
	toDo     = "[data-column=to_do] .task"
	working  = "[data-column=working] .task"
	needsYou = "[data-column=needs_you] .task"
	toReview = "[data-column=review] .task"
	done     = "[data-column=done] .task"
)

func git(r *e2e.Rig, args ...string) string {
	r.T.Helper()
	out := e2e.Run(r.T, r.Program("git", args...))
	if out.Code != 0 {
		r.T.Fatalf("git %s: %s", args, out.Stderr)
	}
	return strings.TrimSpace(out.Stdout)
}

// commitAll makes the rig's project a repository, if it is none, and commits what it holds.
func commitAll(r *e2e.Rig) {
	r.Write(filepath.Join(r.Home, ".gitconfig"), "[user]\nname = Ann\nemail = ann@example.com\n")
	r.Write(".gitignore", "arguments.json\n") // the stand-in's
	git(r, "init", "-q", "-b", "main")
	git(r, "add", "-A")
	git(r, "commit", "-qm", "By the person")
}

func openBoard(r *e2e.Rig) *browser.Page {
	page := browser.Open(r)
	show(page, "tasks")
	return page
}

// compose writes a task for an agent. A select's own list is the browser's, out of the mouse's reach.
func compose(page *browser.Page, kind, text string) {
	page.Until(`(kind) => {
		const select = document.querySelector(".composer select:last-of-type");
		select.value = kind;
		return select.value === kind && select.dispatchEvent(new Event("change", { bubbles: true }));
	}`, kind)
	page.Click(".composer textarea")
	page.Compose("", strings.TrimSuffix(text, "\r"))
	if strings.HasSuffix(text, "\r") {
		page.Keys(input.Enter)
	}
}

// worktreeOf returns the folder of the first card that a selector matches.
func worktreeOf(page *browser.Page, card string) string {
	page.Want(card+" .task-branch[title]", "")
	return page.Eval(`(card) => document.querySelector(card + " .task-branch").title`, card)
}

func wantRemoved(t *testing.T, folder string) {
	t.Helper()
	e2e.Eventually(t, folder+" is removed", func() bool {
		_, err := os.Stat(folder)
		return os.IsNotExist(err)
	})
}

func TestACardLeadsToItsAppAndTerminalAndOutlastsAConflict(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	scripted.InstallStandIn(rig)
	rig.Write("note.txt", "old\n")
	rig.Write("deskrig.toml", "[services.web]\ncommand = 'python3 -m http.server $PORT --bind 127.0.0.1'\nauto_port = true\n")
	commitAll(rig)
	page := openBoard(rig)
	compose(page, "claude", "RUN echo theirs > note.txt")
	page.Press(".composer", "Keep for later")
	page.Want(toDo, "Not started")
	page.Reload()
	page.DoublePress(toDo, "Start", func() { page.Want(toReview+" .task-counts", "1 file +1 −1") })
	folder := worktreeOf(page, toReview)

	page.Press(toReview, "Start the app")
	page.Want(".task-app", "web")
	link, err := url.Parse(page.Eval(`() => document.querySelector(".task-app").href`))
	e2e.Must(t, err)
	response, err := http.Get("http://127.0.0.1:" + link.Port() + "/note.txt")
	e2e.Must(t, err)
	defer response.Body.Close()
	if served, _ := io.ReadAll(response.Body); string(served) != "theirs\n" || link.Hostname() != filepath.Base(folder)+".localhost" {
		t.Errorf("%s serves %q", link, served)
	}

	// A new task is for the project, although the worktree is now the open workspace.
	page.Press(toReview, "Terminal")
	page.Want(focused+" header", "claude")
	show(page, "tasks")
	page.Until(`(dir) => document.querySelector(".composer select").value === dir`, rig.Dir)

	rig.Write("note.txt", "mine\n")
	commitAll(rig)
	page.Press(toReview, "Merge")
	page.Press("dialog", "Merge")
	page.Want("dialog .problem", "note.txt")
	page.Screenshot("board-conflict")
	page.Press("dialog", "Ask the agent")
	page.Want(toReview, "2 turns")

	// Its agent ends, so a reply starts another in the same worktree.
	page.Click(".task-title")
	page.Click(".thread textarea")
	run(page, "CRASH")
	page.Want(".thread", "out of memory")
	page.Want(needsYou, "Failed")
	run(page, "Go on.")
	page.Want(".thread .markdown", "follows up on an earlier task")
	page.Want(toReview, "4 turns")
	page.Screenshot("board-thread")

	page.Press(".thread", "Discard")
	page.Press("dialog form", "Discard")
	page.Want(done, "Discarded")
	wantRemoved(t, folder)
	page.WantCount(".task", 1)
	if got := rig.Read("note.txt"); got != "mine\n" {
		t.Errorf("the project has %q", got)
	}
}

func TestWorkThatIsHandedOnShowsUnderItsParent(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	rig.Config("[policy]\nmode = 'trusted'\n")
	scripted.InstallStandIn(rig)
	page := openBoard(rig)
	// The quotes keep the parent from acting on the child's words.
	compose(page, "claude", "RUN deskrig call agent_run --kind claude --wait 0 --prompt 'Check it. A''SK R''UN true'")
	page.Want(".own-worktree input:disabled", "")
	page.Keys(input.Enter)
	page.Want(needsYou+" .task-children", "claude-2 Check it.")
	page.WantCount(".task", 1)
	page.Click(".task-children button")
	page.Want(".thread", "claude-2 cannot go on without you")
	page.Keys(input.Escape)
	show(page, "companion") // its Stop and Esc are not for the board's work
	page.Want(".companion-status", "No agent")
	show(page, "tasks")
	page.Press(needsYou, "Answer")
	page.Want(focused, "")
	page.Type("1")
	show(page, "tasks")
	page.Want(done+" .task-children .dot.good", "")
}

func TestACardThatCannotStartSaysWhyAndKeepsItsText(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	scripted.InstallStandIn(rig)
	setUp := func(command string) {
		rig.Write("deskrig.toml", "[worktree]\nsetup = ['"+command+"']\n")
		commitAll(rig)
	}
	setUp("echo broken-$((6*7)); exit 3")
	page := openBoard(rig)
	compose(page, "claude", "Tidy up\r")
	page.Want(needsYou+" .task-problem", "broken-42")

	setUp("sleep 600")
	page.Press(needsYou, "Start")
	page.Want(working, "setup-1: running")
	page.Reload()
	page.Press(working, "Cancel")
	page.Press(toDo, "Edit")
	page.Until(`() => document.querySelector(".composer textarea").value === "Tidy up"`)
	page.WantCount(".task", 0)
	if got := git(rig, "branch", "--format=%(refname:short)"); got != "main" {
		t.Errorf("these branches are left: %s", got)
	}
}
