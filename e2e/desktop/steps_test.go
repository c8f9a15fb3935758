package desktop_test

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/xrig"
)

// inBothBrowsers runs a test with a function that opens a page.
func inBothBrowsers(t *testing.T, test func(t *testing.T, agent *e2e.Agent, open func(url string))) {
	t.Parallel()
	t.Run("Chromium", func(t *testing.T) {
		onX11(t, func(t *testing.T, x *xrig.Rig, agent *e2e.Agent) {
			test(t, agent, func(url string) { x.Chromium(url) })
		})
	})
	t.Run("Firefox", func(t *testing.T) {
		onX11(t, func(t *testing.T, x *xrig.Rig, agent *e2e.Agent) { test(t, agent, func(url string) { x.Firefox(url) }) })
	})
}

func TestAFormInOneCall(t *testing.T) {
	inBothBrowsers(t, func(t *testing.T, agent *e2e.Agent, open func(string)) {
		page := newSite(t, "")
		open(page.url + "/booking.html")
		waitWindow(t, agent, "Booking")
		tree := snapshotWith(t, agent, `"Chair" @`)
		set := func(node, text string) args {
			return args{"ref": ref(t, tree, node), "action": "set_text", "text": text}
		}
		press := func(node string) args { return args{"ref": ref(t, tree, node), "action": "press"} }

		t.Log("things to drag, and to drop on, have a place")
		places := regexp.MustCompile(`(?s)"Chair" @(\d+),(\d+).*"Table" @(\d+),(\d+)`).FindStringSubmatch(tree.Body)
		if places == nil {
			t.Fatal(tree.Text)
		}
		var x1, y1, x2, y2 int
		scan(t, strings.Join(places[1:], " "), &x1, &y1, &x2, &y2)
		e2e.Eventually(t, "the drop", func() bool { // a browser that is short of processor misses one
			agent.Call("mouse_drag", args{"x1": x1, "y1": y1, "x2": x2, "y2": y2}).WantOK()
			return agent.Call("screen_wait", args{"until": "text", "text": "Seated", "wait": 2000}).Fields["met"] == true
		})

		t.Log("a wrong step says which it is")
		agent.Call("ui_act", steps(press(`checkbox "Cake"`), args{"action": "press"})).WantError("INVALID_ARGUMENT", "Step 2",
			"none was taken")
		agent.Call("ui_act", steps(press(`checkbox "Cake"`), set(`combobox "Room"`, "attic"), press(`button "Book"`))).
			WantError("NOT_FOUND", "Step 2 of 3", `"garden"`)
		agent.Call("ui_act", set(`slider "Budget"`, "72")).WantError("INVALID_ARGUMENT", "stopped at 70")
		agent.Call("ui_act", set(`date "Day"`, "9 March")).WantError("INVALID_ARGUMENT", "2026-12-31")

		changes := agent.Call("ui_act", steps(
			set(`textbox "Name"`, "李雷"), set(`password "Code"`, "quince"), set(`spinbutton "Guests"`, "12"), set(`combobox "Room"`, "Roof"),
			press(`menuitem "tea"`), // it is selected already, and must stay so
			set(`date "Day"`, "2026-03-09"), set(`date "Time"`, "18:05"), set(`slider "Budget"`, "35"), set(`slider "Spice"`, "6"),
		)).WantField("done", 9).WantInBody(`value="李雷"`, `slider "Budget"`)
		if strings.Contains(changes.Body, "quince") || strings.Contains(changes.Body, `button "Book"`) {
			t.Errorf("the changes are\n%s", changes.Body)
		}
		agent.Call("ui_act", press(`button "Book"`)).WantOK()
		got, err := url.ParseQuery(page.hear(t, ""))
		e2e.Must(t, err)
		want := "budget=35&cake=on&code=quince&day=2026-03-09&guests=12&menu=tea&name=%E6%9D%8E%E9%9B%B7&room=roof&spice=6&time=18%3A05"
		if got.Encode() != want {
			t.Errorf("the form sent\n%s, want\n%s", got.Encode(), want)
		}
	})
}

// manual has chapters of two sections each.
func manual() (html, text string) {
	html = "<title>Loading</title><body onload='document.title = `Manual`'>"
	for chapter := range 150 {
		html += fmt.Sprintf("<h2>Chapter %d</h2>", chapter)
		text += fmt.Sprintf("Chapter %d\n", chapter)
		for section := range 2 {
			html += fmt.Sprintf("<h3>Part %d.%d</h3>", chapter, section)
			text += fmt.Sprintf("Part %d.%d\n", chapter, section)
			for n := range 5 {
				html += fmt.Sprintf("<p>The river ran past <b>%d.%d.%d</b> stones and <a href=#>went</a> on.</p>", chapter, section, n)
				text += fmt.Sprintf("The river ran past %d.%d.%d stones and went on.\n", chapter, section, n)
			}
		}
	}
	return html, text
}

func TestFindingOnePartOfALongPage(t *testing.T) {
	inBothBrowsers(t, func(t *testing.T, agent *e2e.Agent, open func(string)) {
		html, text := manual()
		open(newSite(t, html).url + "/page")
		waitWindow(t, agent, "Manual")
		read := func(arguments args) *e2e.Result { return agent.Call("screen_read_text", arguments).WantOK() }

		t.Log("the first read that claims to be whole is so")
		var first *e2e.Result
		e2e.Eventually(t, "the page has a tree", func() bool {
			first = agent.Call("screen_read_text", args{"limit": 1 << 20, "source": "accessibility"})
			return strings.Contains(first.Body, "went") && first.Fields["incomplete"] == nil
		})
		if first.Body+"\n" != text {
			t.Fatalf("the first read has %d of %d bytes: %.300s", len(first.Body), len(text), first.Text)
		}

		start, end := strings.Index(text, "Chapter 14\n"), strings.Index(text, "Chapter 15\n")
		read(args{"query": "chapter  14"}).WantInBody(fmt.Sprintf("[offset %d]\n%s[offset", start, text[start:end]), "Chapter 149")
		read(args{"query": "99.1.4"}).WantField("matches", 1).WantInBody("past 99.1.4 stones")
		read(args{"query": "no such words"}).WantField("matches", 0).WantBody("")
		read(args{"headings": true}).WantInBody(fmt.Sprintf(" \"Chapter 14\" offset=%d size=%d\n  \"Part 14.0\"", start, end-start))
		read(args{"offset": start, "limit": end - start}).WantBody(text[start:end])

		chapter := ref(t, agent.Call("ui_snapshot", args{"headings": true}), `"Chapter 14"`)
		read(args{"ref": chapter}).WantBody(text[start:end])
		if section := agent.Call("ui_snapshot", args{"ref": chapter}).Body; strings.Count(section, `link "went"`) != 10 {
			t.Errorf("the section's outline is\n%s", section)
		}
	})
}
