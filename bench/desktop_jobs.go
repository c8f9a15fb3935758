package main

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/deskrig/deskrig/e2e/xrig"
)

// desktopJobs have no peer: no server in the benchmark reads an app's tree.
func desktopJobs() []job { return []job{webForm(), spreadsheet(), pageSection()} }

// onDesktop makes a job whose app is opened by open, and is ready once it shows a text.
func onDesktop(j job, ready string, open func(*tally, *xrig.Rig)) job {
	work := j.ours
	j.furnish = func(t *tally) {
		t.flags = []string{"--tools", "desktop"}
		t.x = xrig.Start(t)
		t.rig.Env = append(t.rig.Env, t.x.Vars()...)
		t.rig.Config("[automation]\nrequire_consent = false\n") // nobody is there to give it
	}
	j.ours = func(t *tally) {
		open(t, t.x)
		t.must(t.server.expect("screen_wait", args{"until": "text", "text": ready, "wait": 45_000}, `"met":true`))
		work(t)
	}
	return j
}

// ref finds a node's in the latest reply.
func (t *tally) ref(node string) string {
	return fmt.Sprint("e", t.number(regexp.QuoteMeta(node)+` \[e(\d+)\]`))
}

const bookingForm = `<!doctype html><meta charset="utf-8"><title>Booking</title><h1>Book a table</h1>
<form onsubmit="document.body.textContent = 'Booked: ' + [...new FormData(this).values()].join(' '); return false">
<p><label>Name <input name="name"></label> <label>Email <input name="email" type="email"></label>
<p><label>Room <select name="room"><option>hall<option>garden<option>roof</select></label>
<label>Day <input name="day" type="date"></label> <label>Budget <input name="budget" type="range"></label>
<p><label><input name="cake" type="checkbox"> Cake</label> <label><input name="pay" type="radio" value="card"> Card</label>
<p><label>Wishes <textarea name="wishes"></textarea></label> <button>Book</button></form>`

func webForm() job {
	const booked = "Booked: Ann ann@example.com roof 2026-03-09 35 on card By the window"
	return onDesktop(job{
		name: "Fill in and send a web form",
		ours: func(t *tally) {
			t.do("ui_snapshot", args{}, `button "Book"`)
			set := func(node, text string) args { return args{"ref": t.ref(node), "action": "set_text", "text": text} }
			press := func(node string) args { return args{"ref": t.ref(node), "action": "press"} }
			t.do("ui_act", args{"steps": []args{
				set(`textbox "Name"`, "Ann"), set(`textbox "Email"`, "ann@example.com"), set(`combobox "Room"`, "roof"),
				set(`date "Day"`, "2026-03-09"), set(`slider "Budget"`, "35"), press(`checkbox "Cake"`), press(`radio "Card"`),
				set(`textbox "Wishes"`, "By the window"), press(`button "Book"`),
			}}, booked)
		},
		steps:   2,
		payload: "echo Name Email Room hall garden roof Day Budget Cake Card Wishes Book; echo " + booked,
	}, "Wishes", func(t *tally, x *xrig.Rig) { x.Chromium("file://" + x.Write("form.html", bookingForm)) })
}

func spreadsheet() job {
	var file string
	return onDesktop(job{
		name: "Enter a formula in a spreadsheet, and save it",
		ours: func(t *tally) {
			t.do("ui_snapshot", args{}, `A13="item 12" B13="12"`)
			t.do("ui_act", args{"steps": []args{
				{"ref": t.ref(`sheet "Sheet Data"`), "cell": "B14", "action": "set_text", "text": "=SUM(B2:B13)"},
				{"action": "menu", "text": "File > Save"},
			}}, `B14="78"`)
			xrig.WantInFile(t, file, "SUM([.B2:.B13])")
		},
		steps:   2,
		payload: `echo Item Price; for n in $(seq 12); do echo item $n $n; done; echo 78`,
	}, "item 12", func(_ *tally, x *xrig.Rig) {
		rows := [][]any{{"Item", "Price"}}
		for n := 1; n <= 12; n++ {
			rows = append(rows, []any{fmt.Sprint("item ", n), n})
		}
		file = x.Calc("prices", rows)
	})
}

func pageSection() job {
	const sections, wanted = 30, 17
	page, section := `<!doctype html><meta charset="utf-8"><title>Manual</title><ul>`, ""
	for n := range sections {
		page += fmt.Sprintf(`<li><a href="#%d">Topic %[1]d</a>`, n)
	}
	page += "</ul>"
	for n := range sections {
		paragraph := strings.TrimSpace(strings.Repeat(fmt.Sprintf("The river ran past %02d stones. ", n), 12))
		page += fmt.Sprintf("<h2>Topic %d</h2>%s", n, strings.Repeat("<p>"+paragraph, 5))
		if n == wanted {
			section = fmt.Sprintf("Topic %d\n%s", n, strings.Repeat(paragraph+"\n", 5))
		}
	}
	return onDesktop(job{
		name:    "Find one section of a 54 KB page",
		ours:    func(t *tally) { t.do("screen_read_text", args{"query": fmt.Sprint("Topic ", wanted)}, section) },
		steps:   1,
		payload: "printf %s '" + section + "'",
	}, "past 29 stones", func(_ *tally, x *xrig.Rig) { x.Chromium("file://" + x.Write("manual.html", page)) })
}
