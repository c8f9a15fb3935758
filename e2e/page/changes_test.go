//go:build linux

package page_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/connect/scripted"
	"github.com/deskrig/deskrig/e2e/page/browser"
)

// newShop returns a rig whose folder is a repository, and whose claude is the stand-in.
func newShop(t *testing.T) *e2e.Rig {
	t.Parallel()
	rig := e2e.NewRig(t)
	rig.Config("[policy]\nmode = \"trusted\"\n")
	scripted.InstallStandIn(rig)
	e2e.Must(t, os.CopyFS(rig.Dir, os.DirFS(shopFiles("before"))))
	rig.Write(".gitignore", "arguments.json\n")
	rig.Write("list.txt", numbered(60))
	rig.Write("public/logo.png", square(48, color.RGBA{R: 200, A: 255}))
	shell(rig, "git init -q -b main; git config user.name Ann; git config user.email ann@example.com; git add -A; git commit -qm first")
	return rig
}

func shopFiles(version string) string {
	return filepath.Join(e2e.Checkout(), "e2e", "page", "testdata", "shop", version)
}

func shell(rig *e2e.Rig, script string) string {
	rig.T.Helper()
	out := e2e.Run(rig.T, rig.Program("sh", "-ec", script))
	if out.Code != 0 {
		rig.T.Fatalf("%s: %+v", script, out)
	}
	return out.Stdout
}

// numbered returns lines such as "line 3". Those that are named say "changed 3".
func numbered(count int, changed ...int) string {
	lines := make([]string, count)
	for i := range lines {
		lines[i] = fmt.Sprintf("line %d\n", i+1)
	}
	for _, number := range changed {
		lines[number-1] = fmt.Sprintf("changed %d\n", number)
	}
	return strings.Join(lines, "")
}

func square(side int, fill color.Color) string {
	picture := image.NewRGBA(image.Rect(0, 0, side, side))
	draw.Draw(picture, picture.Bounds(), image.NewUniform(fill), image.Point{}, draw.Src)
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, picture) // a buffer takes everything
	return encoded.String()
}

// turn has the stand-in run a command, as one turn. Who is how agent_run is told which agent.
func turn(lead *e2e.Agent, who e2e.Args, prompt, command string) *e2e.Result {
	lead.T.Helper()
	who["prompt"] = prompt + "\nRUN " + command
	return lead.Call("agent_run", who).WantOK().WantField("status", "done")
}

func file(path string) string { return fmt.Sprintf(".changed-file[data-path=%q]", path) }

func wantFile(rig *e2e.Rig, name, want string) {
	rig.T.Helper()
	if got := rig.Read(name); got != want {
		rig.T.Fatalf("%s holds:\n%s\nwant:\n%s", name, got, want)
	}
}

func openChanges(rig *e2e.Rig) *browser.Page {
	page := browser.Visit(rig.T, browser.Address(rig))
	page.Want(".shell[data-link=online]", "")
	show(page, "changes")
	return page
}

func goToFile(page *browser.Page, path string) {
	page.Click(fmt.Sprintf(".file-tree [title$=%q]", ": "+path))
	page.Want(file(path)+":focus header", "")
}

func addComment(page *browser.Page, text string) {
	page.Want(".comment-editor textarea:focus", "")
	page.Type(text)
	page.Press(".comment-editor", "Add comment")
	page.WantNo(".comment-editor", "")
}

// wantPrompt waits for the one task that has all of some texts.
func wantPrompt(rig *e2e.Rig, agent string, texts ...string) {
	rig.T.Helper()
	var listed struct {
		Tasks []struct{ Text, Agent, Reply string }
	}
	e2e.Eventually(rig.T, "the comments are answered", func() bool {
		e2e.Must(rig.T, json.Unmarshal([]byte(rig.MustCLI("call", "task_list")), &listed))
		return strings.Contains(listed.Tasks[0].Reply, texts[0])
	})
	latest := listed.Tasks[0]
	for _, text := range texts {
		if latest.Agent != agent || !strings.Contains(latest.Text, text) || strings.Contains(listed.Tasks[1].Text, text) {
			rig.T.Fatalf("%s should have been told %q once: %+v", agent, text, listed.Tasks)
		}
	}
}

func TestATurnIsReviewedAndCommentsReachItsAgent(t *testing.T) {
	rig := newShop(t)
	lead := rig.Agent("--client", "lead")
	turn(lead, e2e.Args{"kind": "claude"}, "Tidy the list", "echo more >> list.txt")
	rig.Write(filepath.Join(rig.Home, "fix"), "cp -R "+shopFiles("after")+"/. .; mv src/utils.ts src/format.ts")
	turn(lead, e2e.Args{"kind": "claude"}, "Checkout totals are off by a cent. Round once, at the end.", "sh ~/fix")
	page := openChanges(rig)
	page.Want(".review h1", "Checkout totals are off by a cent")
	page.Want(".change-choice[aria-current=true]", "claude-2 · ")
	page.Want(".file-tree button", "total.ts+7−7")
	page.Want(".diff-cell.added .hljs-keyword", "const")
	page.Want(".diff-cell.added .word", "")
	page.Press(".review-heading", "Split")

	total := file("src/cart/total.ts")
	goToFile(page, "src/cart/total.ts")
	page.Click(total + ` [data-new="16"]`)
	addComment(page, "A discount can be larger than the net.")
	page.Want(".comment-bar select", "claude-2")
	page.Screenshot("changes-review")
	page.Click(total + ` [data-old="20"]`)
	page.Type("Is shipping still rounded?")

	// Neither a comment nor a half-written one is lost with the page.
	page.Reload()
	page.Want(total+" .comment p", "A discount can be larger")
	page.Until(`() => document.querySelector(".comment-editor textarea")?.value === "Is shipping still rounded?"`)
	page.Want(".comment-bar", "2 comments")
	page.DoublePress(".comment-bar", "Send", func() { page.Want(".toast", "Sent to claude-2") })
	page.WantNo(".comment", "")
	wantPrompt(rig, "claude-2", "A discount can be larger than the net.", "1. src/cart/total.ts:16\n```diff\n+  const net =",
		"2. src/cart/total.ts:20 (removed lines", "Is shipping still rounded?")

	// One agent's work by itself.
	page.Eval(`() => {
		const authors = document.querySelector(".change-filters select:last-child");
		authors.value = "claude";
		authors.dispatchEvent(new Event("change"));
	}`)
	page.Click(".change-choice[data-id=claude]")
	page.Want(".review h1", "All that claude changed")
	page.Want(file("list.txt")+" .added", "more")
}

func TestEveryKindOfFileIsShown(t *testing.T) {
	rig := newShop(t)
	rig.Write("big.log", numbered(100_000))
	rig.Write("data.bin", "\x00\x01")
	rig.Write("dos.txt", "one\r\ntwo\r\n")
	rig.Write("gbk.txt", "")
	next := func(name, content string) { rig.Write(filepath.Join(rig.Home, "next", name), content) }
	next("big.log", numbered(100_000, 50_000))
	next("data.bin", "\x00\x01\x02")
	next("dos.txt", "one\r\ntwo\nthree")
	next("gbk.txt", strings.Repeat("\xc4\xe3\xba\xc3\xa3\xac\xca\xc0\xbd\xe7\xa1\xa3\xd5\xe2\xca\xc7\xd6\xd0\xce\xc4\n", 8))
	next("heavy.txt", numbered(150_000))
	next("huge.txt", strings.Repeat(strings.Repeat("x", 1023)+"\n", 9<<10))
	next("list.txt", numbered(60, 30))
	next("min.js", strings.Repeat("a();", 1000)+"theEnd()\n")
	next("public/logo.png", square(64, color.RGBA{B: 200, A: 255}))
	next("<b>名字.html", "<img src=x onerror=alert(1)>\u202e\n")
	command := "cp -R ~/next/. .; mv src/utils.ts src/format.ts; rm README.md; chmod +x src/cart/total.ts; ln -s list.txt shortcut"
	rig.Agent().Call("execute_command", e2e.Args{"command": command, "shell": "sh"}).WantField("exit_code", 0)
	page := openChanges(rig)
	for _, each := range [][3]string{
		{"src/format.ts", "header", "src/utils.ts → src/format.tsRenamed"},
		{"src/cart/total.ts", "header", "Made executable"},
		{"README.md", ".removed", "# Shop"},
		{"shortcut", ".added", "list.txt"},
		{"data.bin", ".file-note", "A binary file: 2 B → 3 B"},
		{"dos.txt", ".removed", "twoCRLF"},
		{"dos.txt", ".added", "threeNo line end"},
		{"gbk.txt", ".added", "你好，世界"},
		{"<b>名字.html", ".added", `<img src=x onerror=alert(1)>\u{202e}`},
		{"big.log", ".hunk-bar", "49,996 unchanged lines"},
		{"big.log", ".added:has([data-new='50000'])", "changed 50000"},
		{"huge.txt", ".file-note", "Too large to compare: 9.0 MB"},
		{"heavy.txt", "header", "+150,000"},
		{"public/logo.png", ".before", "48 × 48"},
		{"public/logo.png", ".after", "64 × 64"},
	} {
		goToFile(page, each[0])
		page.Want(file(each[0])+" "+each[1], each[2])
	}
	page.Until(`() => document.querySelector(".after canvas").getContext("2d").getImageData(9, 9, 1, 1).data[2] === 200`)
	page.Screenshot("changes-kinds")

	goToFile(page, "list.txt")
	page.WantNo(file("list.txt"), "line 12")
	page.Press(file("list.txt"), "Show 26 unchanged lines")
	page.Want(file("list.txt")+" .context:has([data-new='12'])", "line 12")

	goToFile(page, "min.js")
	page.Press(file("min.js"), "Show 2,008 more characters")
	page.Want(file("min.js"), "theEnd()")

	// However long a diff is, only what is near the window is drawn.
	goToFile(page, "heavy.txt")
	page.Press(file("heavy.txt"), "Show it")
	page.Want(file("heavy.txt")+" .added", "line 1")
	page.Eval(`(selector) => document.querySelector(selector).scrollIntoView(false)`, file("heavy.txt"))
	page.Want(file("heavy.txt")+" .added", "line 150000")
	page.Until(`() => document.querySelectorAll(".diff-row").length < 600`)
}

func TestAHunkAFileAndAChangeAreUndoneAndRedone(t *testing.T) {
	rig := newShop(t)
	agent := rig.Agent()
	rig.Write(filepath.Join(rig.Home, "next"), numbered(60, 10, 30, 50))
	agent.Call("execute_command", e2e.Args{"command": "cp ~/next list.txt; echo new > new.txt", "shell": "sh"}).WantOK()
	page := openChanges(rig)
	list := file("list.txt")
	hunk := func(index int) string { return fmt.Sprintf("%s [data-hunk='%d']", list, index) }
	page.Want(hunk(1), "Undo hunk")

	// The person's later work stays, and the view stays with the change that they are reading.
	rig.Write("list.txt", numbered(60, 10, 20, 30, 50))
	page.Want(".change-choice", "Outside")
	page.DoublePress(hunk(1), "Undo hunk", func() { page.Want(hunk(1)+" .badge", "Undone") })
	settle(page)
	wantFile(rig, "list.txt", numbered(60, 10, 20, 50))
	page.Hover(browser.Point{X: 5, Y: 5})
	page.Want(".change-choice[aria-current=true]", "Partly undone")
	page.Want(".change-choice", "Undo in list.txt")
	page.Screenshot("changes-hunk-undone")
	page.Press(hunk(1), "Redo hunk")
	page.WantNo(".review .badge, .change-choice[aria-current=true] .badge", "ndone")
	wantFile(rig, "list.txt", numbered(60, 10, 20, 30, 50))

	page.Press(list, "Undo file")
	page.Want(list+" header .badge", "Undone")
	wantFile(rig, "list.txt", numbered(60, 20))
	wantFile(rig, "new.txt", "new\n")
	page.Press(".toast:last-child", "Redo")
	page.WantNo(".review .badge, .change-choice[aria-current=true] .badge", "ndone")

	// An overlap is asked about.
	rig.Write("list.txt", strings.Replace(numbered(60, 10, 20, 30, 50), "changed 10", "mine", 1))
	page.Press(".review-heading", "Undo")
	page.Want("dialog .listing", "list.txt\nnew.txt")
	page.Press("dialog", "Undo")
	page.Want("dialog", "Later work changed the same lines")
	wantFile(rig, "new.txt", "new\n")
	page.Press("dialog", "Undo anyway")
	page.Want(".review-heading .badge", "Undone")
	wantFile(rig, "list.txt", numbered(60, 20))
	shell(rig, "test ! -e new.txt")

	page.Press(".review-heading", "Redo")
	page.Press("dialog", "Redo")
	page.WantNo(".review .badge", "ndone")
	wantFile(rig, "list.txt", numbered(60, 10, 20, 30, 50))
	wantFile(rig, "new.txt", "new\n")
}

func TestARunningTurnIsFollowedAndOnlyWhatWasSeenIsUndone(t *testing.T) {
	rig := newShop(t)
	script := "echo 1 > a; echo 1 > b; until [ -e ~/go ]; do sleep 0.05; done; echo 1 > c"
	lead := rig.Agent("--client", "lead")
	task := lead.Call("agent_run", e2e.Args{"kind": "claude", "prompt": "Three files\nRUN " + script, "wait": 0}).Str("task_id")
	page := openChanges(rig)
	page.Want(".change-choice", "Three files")
	page.Click(".change-choice[data-id^=turn_]")
	page.WantCount(".changed-file", 2)
	page.Press(".review-heading", "Undo")
	page.Want("dialog .listing", "a\nb")

	rig.Write(filepath.Join(rig.Home, "go"), "")
	lead.Call("agent_wait", e2e.Args{"task_id": task}).WantField("status", "done")
	page.WantCount(".changed-file", 3)
	page.Press("dialog", "Undo")
	page.Want(".toast", "That has changed since you saw it")
	shell(rig, "cat a b c")
}

func TestAWorktreeIsReviewedAgainstItsBase(t *testing.T) {
	rig := newShop(t)
	folder := strings.TrimSpace(rig.MustCLI("worktree", "add", "rounding"))
	list := filepath.Join(folder, "list.txt")
	rig.Write(list, numbered(60, 10))
	shell(rig, "cd "+folder+"; git commit -qam ten; git mv src/utils.ts src/format.ts")
	lead := rig.Agent("--client", "lead")
	turn(lead, e2e.Args{"kind": "claude"}, "Elsewhere", "echo main > main.txt")
	rig.Write(list, numbered(60, 10, 50))
	page := openChanges(rig)
	page.Click(".change-choice[data-id=rounding]")
	page.Want(".review h1", "rounding against main")
	page.WantCount(".changed-file", 2)

	// What was committed is taken back in the files, and no commit moves.
	page.Press(file("list.txt")+" [data-hunk='0']", "Undo hunk")
	page.WantNo(file("list.txt"), "changed 10")
	wantFile(rig, list, numbered(60, 50))
	page.Press(".toast", "Redo")
	page.Want(file("list.txt"), "changed 10")
	page.Press(file("src/format.ts"), "Undo file")
	page.WantCount(".changed-file", 1)
	shell(rig, "cd "+folder+"; cmp src/utils.ts "+rig.Path("src/utils.ts")+"; test ! -e src/format.ts; git log -1 --format=%s | grep ten")

	// No agent works there, so the comments start one.
	page.Click(file("list.txt") + ` [data-new="50"]`)
	addComment(page, "Why this one?")
	page.Want(".comment-bar select", "A new claude")
	page.WantNo(".comment-bar option[value=claude]", "")

	// A comment outlasts its line.
	rig.Write(list, numbered(60, 10))
	page.Want(".comment", "The line has changed")
	page.Press(".comment-bar", "Send")
	wantPrompt(rig, "claude-2", "Why this one?", "changes in "+folder, "list.txt:50\n```diff\n+changed 50")
}

func TestChangesAreReviewedWithTheKeyboard(t *testing.T) {
	rig := newShop(t)
	rig.Write("long.txt", numbered(600))
	rig.Write(filepath.Join(rig.Home, "next"), numbered(600, 10, 30)+numbered(300))
	turn(rig.Agent("--client", "lead"), e2e.Args{"kind": "claude"}, "Lengthen it", "cp ~/next long.txt")
	page := openChanges(rig)
	page.Want(".diff-lines", "changed 10")
	for page.Eval(`() => document.activeElement.matches(".diff-lines")`) != "true" {
		page.Keys(input.Tab)
	}
	page.Type("nn")
	page.Want("[data-hunk='1'] button:focus", "Undo hunk")
	page.Keys(input.Enter)
	page.Want("[data-hunk='1'] button:focus:not([aria-busy=true])", "Redo hunk")
	wantFile(rig, "long.txt", numbered(600, 10)+numbered(300))

	page.Type("p")
	for range 4 {
		page.Keys(input.ArrowDown)
	}
	page.Keys(input.ShiftLeft, input.ArrowDown)
	page.Keys(input.ShiftLeft, input.ArrowDown)
	page.WantCount(".diff-cell.selected", 3)
	page.Keys(input.Enter)
	page.Want(".comment-editor:has(textarea:focus)", "long.txt:10-11")
	page.Type("no, put it back")
	page.Keys(input.ControlLeft, input.Enter)
	page.Want(".diff-lines:focus .comment p", "no, put it back")
	for page.Eval(`() => document.activeElement.ariaLabel`) != "Send" {
		page.Keys(input.Tab)
	}
	page.Keys(input.Enter)
	wantPrompt(rig, "claude", "no, put it back", "long.txt:10-11\n```diff\n-line 10\n+changed 10\n line 11\n```")
}

// With DESKRIG_SCREENSHOTS set to a folder, this also pictures the view.
func TestAReviewFitsEveryLookAndAPhone(t *testing.T) {
	rig := newShop(t)
	lead := rig.Agent("--client", "lead")
	turn(lead, e2e.Args{"kind": "claude"}, "Tidy the list", "echo more >> list.txt")
	turn(lead, e2e.Args{"agent": "claude"}, "Round once", "cp -R "+shopFiles("after")+"/. .; mv src/utils.ts src/format.ts")
	page := openChanges(rig)
	page.Want(".review h1", "Round once")
	page.Press(".review-heading", "Split")

	page.AsPhone()
	page.Press(".changes", "4 files")
	goToFile(page, "src/cart/total.ts")
	page.WantNo(".file-tree, .diff-cell + .diff-cell", "")
	line := file("src/cart/total.ts") + ` [data-new="16"]`
	if browser.Firefox() {
		page.Click(line)
	} else {
		at := page.Middle(line + " + code")
		e2e.Must(t, page.Tab.Touch.Tap(float64(at.X), float64(at.Y)))
	}
	addComment(page, "A discount can be larger than the net.")
	for _, look := range []struct {
		language, theme, send string
		width                 int
	}{
		{"en", "light", "Send", 1440}, {"zh", "dark", "发送", 1440}, {"en", "dark", "Send", 900},
		{"en", "dark", "Send", 390}, {"zh", "light", "发送", 390},
	} {
		page.Resize(look.width, 900)
		page.Eval(`(language, theme) => {
			localStorage.setItem("deskrig.1.language", JSON.stringify(language));
			localStorage.setItem("deskrig.1.theme", JSON.stringify(theme));
		}`, look.language, look.theme)
		page.Reload()
		page.Want(".comment-bar button", look.send)
		page.Want(".hljs-keyword", "")
		page.Middle(".comment")
		page.Screenshot(fmt.Sprintf("changes-%s-%s-%d", look.language, look.theme, look.width))
		const overflowing = `() => [...document.querySelectorAll(".changes, .review > *, .changed-file")].some((e) => e.scrollWidth > e.clientWidth)`
		if found := page.Eval(faults); found != "" || page.Eval(overflowing) != "false" {
			t.Errorf("in %+v, something is too wide or too small: %s", look, found)
		}
	}
	page.Click(".list-heading")
	page.Want(".change-choice", "Tidy the list")
	page.Screenshot("changes-phone-history")
	page.Click(".change-list > ul > :nth-child(2) button")
	page.Want(file("list.txt"), "more")
}

func TestColoursLoadOnlyWithADiff(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t)
	agent.Call("file_write", e2e.Args{"path": "a.py", "content": "import os\n"}).WantOK()
	page := browser.Open(agent.Rig)
	const loaded = `() => performance.getEntriesByType("resource").some(({ name }) => name.endsWith("colours.js"))`
	show(page, "activity")
	page.Want(".happening", "a.py")
	if page.Eval(loaded) != "false" {
		t.Fatal("the colours have loaded with the page")
	}
	page.Press(".happening", "Show the change")
	page.Want(file("a.py")+" .hljs-keyword", "import")
	page.Until(loaded)
}

func TestActivityNamesDeletionsAndUndosAndKnowsWhatIsUndone(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t)
	agent.Config("[policy]\nmode = \"trusted\"\n")
	agent.Write("doomed.txt", "text\n")
	plan := agent.Call("file_delete", e2e.Args{"path": "doomed.txt"}).WantOK().Str("plan_id")
	deleted := agent.Call("file_delete", e2e.Args{"plan_id": plan}).WantOK().Str("undo_id")
	agent.Call("undo", e2e.Args{"undo_id": deleted}).WantOK()
	for i := range 1001 {
		agent.Call("file_write", e2e.Args{"path": "busy.txt", "content": fmt.Sprint(i)}).WantOK()
	}
	page := browser.Open(agent.Rig)
	show(page, "activity")
	agent.Call("execute_command", e2e.Args{"command": "exit 3"}).WantField("exit_code", 3)
	page.Want(".happening .badge", "Exit 3")
	page.Click(".filters input")
	page.Type("doomed")
	const deletion, undo = ".happening[data-tool=file_delete]", ".happening[data-tool=undo]"
	page.Want(deletion+" code", "doomed.txt")
	page.Want(undo+" code", "doomed.txt")
	page.Want(deletion+" .badge", "Undone")
	page.WantNo(deletion+" .button", "Undo")

	page.DoublePress(undo, "Redo", func() { page.Want(undo+" .badge", "Redone") })
	page.Want(deletion+" .button", "Undo")
	settle(page)
	shell(agent.Rig, "test ! -e doomed.txt")
}
