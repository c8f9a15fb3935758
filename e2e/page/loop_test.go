//go:build linux

package page_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/connect/scripted"
	"github.com/deskrig/deskrig/e2e/page/browser"
)

func TestTwoRealAgentsTakeTwoTasksFromTheBoardToAMerge(t *testing.T) {
	t.Parallel()
	browser.ChromiumOnly(t, "it is slow")
	rig := e2e.NewRig(t)
	model := scripted.NewModel(t, "", nil)
	model.Install(rig)
	rig.Config("[profiles.coder]\nkind = 'claude'\nargs = ['--permission-mode', 'manual', '--allowedTools=Bash']\n")
	rig.Write("cart.ts", "export const name = 'cart';\nexport const tax = 0.1;\n")
	commitAll(rig)
	page := openBoard(rig)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(screensOf(rig))
		}
	})

	// Neither finishes until both are at work.
	starting, bothWork := context.WithCancel(t.Context())
	defer bothWork()
	held := func(step scripted.Step) scripted.Step {
		step.Until = starting.Done()
		return step
	}
	raise := model.Script("raise", held(scripted.Shell("sed -i s/0.1/0.2/ cart.ts")), scripted.Say("The tax is **20%** now."))
	describe := model.Script("describe", held(scripted.Shell("echo A shop. > README.md")), scripted.Say("I wrote a README."))
	compose(page, "coder", "Raise the tax. "+raise+"\r")
	page.Want(working, "coder is on it")
	compose(page, "codex", "Describe the shop. "+describe+"\r")
	page.Want(working, "codex is on it")
	tax, readme := ".task:has([title*=raise-the-tax])", ".task:has([title*=describe-the-shop])"
	folders := []string{worktreeOf(page, tax), worktreeOf(page, readme)}
	page.Screenshot("loop-working")
	bothWork()

	page.Want(toReview+" .markdown strong", "20%")
	page.Want(toReview, "I wrote a README.")
	page.Want(tax+" .task-counts", "1 file +1 −1")
	page.Want(readme+" .task-counts", "1 file +1 −0")
	page.Screenshot("loop-review")
	if status := git(rig, "status", "--porcelain"); status != "" {
		t.Errorf("before any merge, the project has changed: %s", status)
	}

	correct := model.Script("correct", scripted.Shell("sed -i s/0.2/0.19/ cart.ts"), scripted.Say("Corrected."))
	page.Press(tax, "Changes")
	page.Click(`.changed-file[data-path="cart.ts"] [data-new="2"]`)
	page.Want(".comment-editor textarea:focus", "")
	page.Type("It is 19 per cent. " + correct)
	page.Press(".comment-editor", "Add comment")
	page.Screenshot("loop-comment")
	page.Press(".comment-bar", "Send")
	show(page, "tasks")
	page.Want(toReview, "Corrected.")
	page.Want(tax, "coder · 2 turns")
	page.WantCount(".task", 2)
	if !strings.Contains(model.Requests(), "It is 19 per cent.") {
		t.Error("the comment did not reach the model")
	}

	for _, card := range []string{tax, readme} {
		page.Press(card, "Merge")
		page.Want("dialog h2", "Merge into main?")
		page.Screenshot("loop-merge")
		page.Press("dialog", "Merge")
		page.WantNo("dialog[data-layer]", "")
		page.Want(card+" .badge", "Merged")
	}
	page.WantCount(done, 2)
	for _, folder := range folders {
		wantRemoved(t, folder)
	}
	page.WantCount(".workspace", 1)
	page.Screenshot("loop-done")
	got := git(rig, "show", "main:cart.ts", "main:README.md") + git(rig, "status", "--porcelain")
	if got != "export const name = 'cart';\nexport const tax = 0.19;\nA shop." {
		t.Errorf("main has %q", got)
	}
}

// screensOf returns what every agent's terminal shows.
func screensOf(r *e2e.Rig) (screens string) {
	var listed struct {
		Agents []struct {
			Session string `json:"session_id"`
		}
	}
	e2e.Must(r.T, json.Unmarshal([]byte(r.MustCLI("ls", "--json")), &listed))
	for _, agent := range listed.Agents {
		screens += r.CLI("call", "session_read_output", "--session_id", agent.Session, "--screen", "--wait", "0").Stdout
	}
	return screens
}
