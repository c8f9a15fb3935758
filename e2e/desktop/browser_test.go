package desktop_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/xrig"
)

const chapters = 60

// novel gives each chapter a bar whose colour tells its number.
func novel() (html, text string) {
	html = "<title>Novel</title><body style='margin:0 40px'>"
	for n := range chapters {
		title, body := fmt.Sprintf("第%d章 Chapter %d", n, n), fmt.Sprintf("山上有一座庙,庙里有%d个和尚。The river ran past %d stones.", n, n)
		html += fmt.Sprintf("<div style='border-right:300px solid rgb(%d,200,0)'><h2>%s</h2><p>%s</p></div>", 4*n, title, body)
		text += title + "\n" + body + "\n"
	}
	return html, strings.TrimSuffix(text, "\n")
}

func TestReadingALongPage(t *testing.T) {
	t.Parallel()
	x := xrig.Start(t)
	agent := connect(t, x.Vars())
	html, want := novel()
	x.Chromium(newSite(t, html).url + "/page")
	waitWindow(t, agent, "Novel")
	terminal(t, x, agent, "editor")
	agent.Call("activate_document_app", nil).WantOK()
	waitWindow(t, agent, "Novel")

	agent.Call("screen_wait", args{"until": "text", "text": "past 59 STONES", "wait": 45_000}).WantField("met", true)
	agent.Call("screen_read_text", nil).WantField("source", "accessibility").WantBody(want)
	var paged string
	for offset, more := 0, true; more; {
		part := agent.Call("screen_read_text", args{"window": "novel", "offset": offset, "limit": 70}).WantOK()
		paged, offset, more = paged+part.Body, part.Int("offset"), part.Fields["truncated"] == true
	}
	if paged != want {
		t.Errorf("the pages make\n%s", paged)
	}

	agent.Call("screen_read_text", args{"source": "ocr"}).WantField("source", "ocr").WantField("incomplete",
		true).WantInBody("The river ran past 3 stones", "山上有一座庙")

	seen := map[uint32]bool{}
	shot := agent.Call("mouse_click", args{"x": 1280 * 32 / 100, "y": 800 * 42 / 100, "screenshot": true})
	for steps := 0; !seen[chapters-1] && steps < 100; steps++ {
		img := picture(t, shot)
		for y := range 800 {
			if r, g, b, _ := img.At(1100, y).RGBA(); g>>8 == 200 && b == 0 {
				seen[r>>8/4] = true
			}
		}
		shot = agent.Call("mouse_scroll", args{"dy": -24, "screenshot": true})
	}
	if len(seen) != chapters {
		t.Errorf("scrolling showed only the chapters %v", seen)
	}
}

// Chromium's runs of text are taken from their parents where the count allows.
func TestMarkupWithinALineKeepsItsOrder(t *testing.T) {
	t.Parallel()
	x := xrig.Start(t)
	agent := connect(t, x.Vars())
	x.Chromium(newSite(t, `<p>a <a href=#>b</a> c <a href=#>d</a><a href=#>e</a></p><p><a href=#>f <code>g</code></a> h <b>i</b> j<br>k</p>
		<div>l <input type=password value=plum> m</div><p><a href=# aria-label=n><svg width=9 height=9></svg></a> The end</p>`).url + "/page")
	agent.Call("screen_wait", args{"until": "text", "text": "The end", "wait": 45_000}).WantField("met", true)
	agent.Call("screen_read_text", nil).WantField("source", "accessibility").WantBody("a b c de\nf g h i j\nk\nl  m\nn The end")
}

func TestAPageThatIsStillLoadingIsIncomplete(t *testing.T) {
	t.Parallel()
	x := xrig.Start(t)
	agent := connect(t, x.Vars())
	finish := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<!doctype html>"+strings.Repeat("<p>The start</p>", 200))
		w.(http.Flusher).Flush()
		select {
		case <-finish:
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	x.Chromium(server.URL)
	read := func() *e2e.Result { return agent.Call("screen_read_text", args{"source": "accessibility"}) }
	xrig.Until(t, func() error {
		if got := read(); got.Fields["incomplete"] != true {
			return fmt.Errorf("%.300s", got.Text)
		}
		return nil
	})
	close(finish)
	e2e.Eventually(t, "the whole page", func() bool {
		got := read()
		return got.Fields["incomplete"] == nil && strings.HasSuffix(got.Body, "The start")
	})
}

func ref(t *testing.T, snapshot *e2e.Result, node string) string {
	t.Helper()
	found := regexp.MustCompile(regexp.QuoteMeta(node) + ` \[(e\d+)\]`).FindStringSubmatch(snapshot.Body)
	if found == nil {
		t.Fatalf("no %s in\n%s", node, snapshot.Text)
	}
	return found[1]
}

func TestFillingInAForm(t *testing.T) {
	t.Parallel()
	x := xrig.Start(t)
	agent := connect(t, x.Vars())
	page := newSite(t, "")
	x.Chromium(page.url + "/form.html")
	waitWindow(t, agent, "Order form")
	agent.Call("screen_wait", args{"until": "text", "text": "Send", "wait": 45_000}).WantField("met", true)

	text := agent.Call("screen_read_text", nil).WantInBody(
		"Order\nRead the terms and all of the small print first.\nItem\tPrice\n茶\t3 yuan\n", "old text")
	tree := agent.Call("ui_snapshot", nil).WantInBody(`heading "Order"`, `value="old text"`, `password "Code"`)
	t.Log(text.Text, "\n", tree.Text)
	if both := text.Text + tree.Text; strings.Contains(both, "plum") || strings.Contains(both, "•••") {
		t.Errorf("the password field was read:\n%s", both)
	}
	act := func(node, action string, more ...string) *e2e.Result {
		call := args{"ref": ref(t, tree, node), "action": action}
		if len(more) > 0 {
			call["text"] = more[0]
		}
		return agent.Call("ui_act", call)
	}
	act(`textbox "Name"`, "set_text", "two\nlines").WantError("INVALID_ARGUMENT", "submit")
	act(`textbox "Name"`, "set_text", "李雷 & Ann").WantOK()
	act(`password "Code"`, "set_text", "quince-42").WantOK()
	act(`textbox "Notes"`, "set_text", "first\n第二").WantOK()
	act(`checkbox "Gift wrap"`, "press").WantOK()
	act(`combobox "Size"`, "focus").WantOK()
	agent.Call("keyboard_press", args{"key": "down"}).WantOK()
	act(`button "Locked"`, "press").WantError("NOT_READY", "disabled")
	act(`button "Dismiss"`, "press").WantOK()
	act(`button "Preview"`, "click").WantOK()
	agent.Call("screen_wait", args{"until": "text", "text": "Delete all", "wait": 45_000}).WantField("met", true)
	act(`button "Dismiss"`, "press").WantError("NOT_FOUND", "stale", "ui_snapshot")
	act(`button "Preview"`, "press").WantError("CONFLICT", "Delete all")
	agent.Call("ui_act", args{"ref": "e1", "action": "press"}).WantError("NOT_FOUND", "ui_snapshot")

	act(`button "Send"`, "scroll_to").WantOK()
	var at args
	xrig.Until(t, func() error {
		body := agent.Call("ui_snapshot", nil).Body
		_, rest, _ := strings.Cut(body, `button "Send" [`+ref(t, tree, `button "Send"`)+"]")
		var px, py int
		_, err := fmt.Sscanf(rest, " @%d,%d", &px, &py)
		at = args{"x": px, "y": py}
		return err
	})
	agent.Call("mouse_click", at).WantOK()
	got, err := url.ParseQuery(page.hear(t, ""))
	e2e.Must(t, err)
	want := url.Values{"name": {"李雷 & Ann"}, "code": {"quince-42"}, "notes": {"first\r\n第二"}, "gift": {"on"}, "size": {"large"}}
	if got.Encode() != want.Encode() {
		t.Errorf("the form sent %v", got)
	}
	if log := agent.MustCLI("audit", "--json"); !strings.Contains(log, "ui_act") || strings.Contains(log, "quince") {
		t.Errorf("the audit log is\n%s", log)
	}
}
