package desktop_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/xrig"
)

// onX11 runs a test of an app on a desktop of its own.
func onX11(t *testing.T, test func(*testing.T, *xrig.Rig, *e2e.Agent)) {
	t.Parallel()
	x := xrig.Start(t)
	test(t, x, connect(t, x.Vars()))
}

// snapshotWith waits until the active window's outline holds a text.
func snapshotWith(t *testing.T, agent *e2e.Agent, text string) (tree *e2e.Result) {
	t.Helper()
	xrig.Until(t, func() error {
		if tree = agent.Call("ui_snapshot", nil); !strings.Contains(tree.Body, text) {
			return fmt.Errorf("no %q in %.3000s", text, tree.Text)
		}
		return nil
	})
	return tree
}

func steps(list ...args) args { return args{"steps": list} }

func inWindow(action, text string) args { return args{"action": action, "text": text} }

// pdfOf makes a document with one line of text on each page.
func pdfOf(lines []string) string {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"}
	kids := ""
	for _, line := range lines {
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		content := fmt.Sprintf("BT /F 18 Tf 72 720 Td (%s) Tj ET", line)
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>", len(objects)+2),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Kids[%s]/Count %d>>", kids, len(lines))
	file := bytes.NewBufferString("%PDF-1.4\n")
	table := fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", file.Len())
		fmt.Fprintf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%s%strailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", file, table, len(objects)+1, file.Len())
}

func TestReadingAPDFInEvince(t *testing.T) { onX11(t, evinceIsRead) }

func evinceIsRead(t *testing.T, x *xrig.Rig, agent *e2e.Agent) {
	var lines []string
	for page := range 200 {
		lines = append(lines, fmt.Sprintf("This is page %d.", page))
	}
	want := strings.Join(lines, "\n")
	stop := x.Run("evince", x.Write("book.pdf", pdfOf(append(lines, ""))))
	defer stop()
	waitWindow(t, agent, "book.pdf")
	var got *e2e.Result
	xrig.Until(t, func() error { // until it has opened the file
		got = agent.Call("screen_read_text", args{"window": "book.pdf", "source": "accessibility"}).WantOK()
		if got.Body != want && (got.Fields["incomplete"] == true || !strings.Contains(got.Body, "This is page")) {
			return fmt.Errorf("%.500s", got.Text)
		}
		return nil
	})
	got.WantBody(want)
	if note, _ := got.Fields["note"].(string); !strings.Contains(note, "1 of 201 pages gave no text") {
		t.Errorf("the note is %q", note)
	}
	agent.Call("ui_snapshot", args{"query": "page 199"}).WantField("matches", 1).WantInBody("This is page 199.")
}

// openDialog presses a menu's item in two calls, then looks at the dialog and
// presses a key in it. If the app ran the dialog inside its action, it would hang.
func openDialog(t *testing.T, agent *e2e.Agent, menu, item, dialog string) {
	t.Helper()
	agent.Call("ui_act", args{"ref": ref(t, snapshotWith(t, agent, menu), menu), "action": "press"}).WantOK()
	agent.Call("ui_act", args{"ref": ref(t, snapshotWith(t, agent, item), item), "action": "press"}).WantOK()
	waitWindow(t, agent, dialog)
	snapshotWith(t, agent, "Cancel")
	agent.Call("keyboard_press", args{"key": "escape"}).WantOK()
}

func TestSaveAsInMousepad(t *testing.T) { onX11(t, mousepadSavesAs) }

func mousepadSavesAs(t *testing.T, x *xrig.Rig, agent *e2e.Agent) {
	stop := x.Run("mousepad", "--disable-server", x.Write("draft.txt", ""))
	defer stop()
	waitWindow(t, agent, "draft.txt")
	snapshotWith(t, agent, "textbox")
	agent.Call("keyboard_type", args{"text": "unsaved work"}).WantOK()
	openDialog(t, agent, `menu "File"`, `menuitem "Save As..."`, "Save As")
	waitWindow(t, agent, "draft.txt")

	agent.Call("ui_act", inWindow("menu", "File > Shred")).WantError("NOT_FOUND", `"Save As..."`)
	agent.Call("ui_act", steps(inWindow("type", "."), inWindow("menu", "file > save as"))).WantInBody(`value="unsaved work."`)
	waitWindow(t, agent, "Save As")
	copied := filepath.Join(x.Dir, "copy.txt")
	dialog := snapshotWith(t, agent, `button "Save"`)
	agent.Call("ui_act", steps(
		args{"ref": ref(t, dialog, "textbox"), "action": "set_text", "text": copied},
		args{"ref": ref(t, dialog, `button "Save"`), "action": "press"},
	)).WantOK()
	xrig.WantFile(t, copied, "unsaved work.")
	if log := agent.MustCLI("audit", "--json"); strings.Contains(log, "copy.txt") {
		t.Errorf("the audit log has a step's text:\n%s", log)
	}
}

func TestDialogsOfGnumeric(t *testing.T) {
	onX11(t, func(t *testing.T, x *xrig.Rig, agent *e2e.Agent) {
		x.Run("gnumeric", "--no-splash", x.Write("sums.csv", "1,2\n"))
		waitWindow(t, agent, "sums.csv")
		openDialog(t, agent, `menu "File"`, `menuitem "Save As"`, "Save the current workbook")
		waitWindow(t, agent, "sums.csv")

		t.Log("a button of the toolbar")
		open := args{"ref": ref(t, snapshotWith(t, agent, "toolbar"), `button "Open"`), "action": "press"}
		agent.Call("ui_act", open).WantOK()
		waitWindow(t, agent, "Open Spreadsheet")
		snapshotWith(t, agent, "Cancel")
		agent.Call("ui_act", open).WantError("NOT_READY", "dialog is in front")
		agent.Call("keyboard_press", args{"key": "escape"}).WantOK()
		waitWindow(t, agent, "sums.csv")
	})
}

func TestMenusOfAQtApp(t *testing.T) {
	onX11(t, func(t *testing.T, x *xrig.Rig, agent *e2e.Agent) {
		file := x.Write("notes.txt", "old")
		x.Run("featherpad", "--standalone", file)
		waitWindow(t, agent, "notes.txt")
		openDialog(t, agent, `menuitem "File"`, `menuitem "Save As"`, "Save as")
		waitWindow(t, agent, "notes.txt")

		t.Log("no menu keeps the keyboard")
		agent.Call("ui_act", inWindow("menu", "Edit > Shred")).WantError("NOT_FOUND", `"Select All"`)
		agent.Call("ui_act", steps(inWindow("type", "x"), inWindow("menu", "Edit > Select All"), inWindow("type", "new"),
			inWindow("key", "ctrl+s"))).WantOK()
		xrig.WantInFile(t, file, "new")
		snapshotWith(t, agent, `value="new`)
	})
}

func TestASheetInCalc(t *testing.T) {
	onX11(t, func(t *testing.T, x *xrig.Rig, agent *e2e.Agent) {
		calcTakesAFormula(t, x, agent)

		t.Log("a place in the outline is the control's")
		_, rest, _ := strings.Cut(agent.Call("ui_snapshot", args{"query": `button "Bold"`}).Body, "@")
		var px, py int
		scan(t, strings.Replace(rest, ",", " ", 1), &px, &py)
		agent.Call("mouse_click", args{"x": px, "y": py}).WantOK()
		snapshotWith(t, agent, fmt.Sprintf("checked @%d,%d", px, py))
	})
}

func calcTakesAFormula(t *testing.T, x *xrig.Rig, agent *e2e.Agent) {
	rows, want := [][]any{{"Item", nil, "Price"}}, "Item\t\tPrice"
	for n := 1; n <= 120; n++ {
		rows = append(rows, []any{fmt.Sprint("item ", n), nil, n})
		want += fmt.Sprintf("\nitem %d\t\t%d", n, n)
	}
	file := x.Calc("prices", rows)
	waitWindow(t, agent, "prices.fods")
	tree := snapshotWith(t, agent, `A9="item 8" C9="8"`)
	if tree.Int("size") > 8000 || tree.Fields["incomplete"] != nil || strings.Count(tree.Body, `menu "File"`) != 1 {
		t.Errorf("the outline is\n%s", tree.Text)
	}
	agent.Call("screen_read_text", nil).WantBody(want)

	sheet := ref(t, tree, `sheet "Sheet Data"`)
	set := func(cell, text string) args {
		return args{"ref": sheet, "cell": cell, "action": "set_text", "text": text}
	}
	agent.Call("ui_act", set("2B", "1")).WantError("INVALID_ARGUMENT", "B5")
	// With all cells selected, one stray Delete would empty the sheet. And Calc proposes "Item" for "It".
	agent.Call("ui_act", steps(inWindow("key", "ctrl+a"), set("D2", "=C2+C121"), set("A3", "It"), set("B3", "茶"), set("C4", ""),
		inWindow("menu", "File > Save"))).
		WantInBody(`C2="1" D2="121" formula="=C2+C121"`, `+ A3="It" B3="茶" C3="2"`, "+ A4=\"item 3\"\n")
	xrig.WantInFile(t, file, `table:formula="of:=[.C2]+[.C121]"`)
}

func TestLaunchingAnApp(t *testing.T) {
	t.Parallel()
	x := xrig.Start(t)
	rig := e2e.NewRig(t)
	rig.Env = append(rig.Env, x.Vars()...)
	rig.Config("[automation]\nrequire_consent = false\n[policy]\ndeny_commands = ['xeyes']\n")
	agent := rig.Agent("--tools", "desktop")
	launch := func(words ...string) *e2e.Result {
		return agent.Call("app_launch", args{"command": words, "wait": 45_000})
	}

	launch("xeyes").WantError("POLICY_DENIED")
	launch("sh", "-c", "xeyes").WantError("POLICY_DENIED")
	launch("no-such-app").WantError("NOT_FOUND")
	launch("false").WantError("UNAVAILABLE", "exit status 1")
	agent.Call("app_launch", args{"command": []string{}}).WantError("INVALID_ARGUMENT", "command")
	if note := agent.Call("app_launch", args{"command": []string{"true"}, "wait": 300}).WantOK().Text; !strings.Contains(note,
		"no window") {
		t.Error(note)
	}

	var launched struct{ Window window }
	launch("xterm", "-T", "a; b", "-e", "cat").Decode(&launched) // it ends with the X server
	if launched.Window.Title != "a; b" {
		t.Errorf("the window is %+v", launched.Window)
	}
	agent.MustCLI("daemon", "stop")
	waitWindow(t, agent, "a; b")
}
