package main

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/page/browser"
)

// drawProbe times a click from the moment the browser received it, until the frame
// that shows a file's coloured lines has been made.
const drawProbe = `(path) => {
	window.drawn = new Promise((done) => addEventListener("click", (click) => {
		const check = () => document.querySelector('[data-path="' + path + '"] .added .hljs-keyword')
			? scheduler.postTask(() => done(performance.now() - click.timeStamp), { priority: "user-blocking" })
			: requestAnimationFrame(check);
		requestAnimationFrame(check);
	}, { once: true }));
}`

// scrollProbe scrolls by some pixels in each of some frames. It gives the time of each, and
// fails if one showed a place whose lines were not drawn.
const scrollProbe = `async (pixels, frames) => {
	const files = document.querySelector(".review-files");
	const { left, bottom } = files.getBoundingClientRect();
	const times = [];
	for (let last = await new Promise(requestAnimationFrame); times.length < frames; ) {
		files.scrollTop += pixels;
		const now = await new Promise(requestAnimationFrame);
		if (!document.elementFromPoint(left + 200, bottom - 100).closest("[data-row]")) throw new Error("a gap was shown");
		times.push(now - last);
		last = now;
	}
	return JSON.stringify(times);
}`

// program returns TypeScript of eight lines a function. Two versions differ in two lines of each.
func program(functions, version int) string {
	var text strings.Builder
	for i := range functions {
		fmt.Fprintf(&text, `/** Totals the order of customer %[1]d. */
export function total%[1]d(items: Item[], rate = 0.19): number {
  const net = items.reduce((sum, item) => sum + item.cents * item.quantity, %[2]d);
  if (net < 0) throw new RangeError("order %[1]d has a negative total");
  const tax = Math.round(net * rate);
  return net + tax + shipping("zone %[1]d", %[2]d);
}

`, i, version)
	}
	return text.String()
}

func reviewRows(b *bench) {
	agent := e2e.NewAgent(b)
	change := func(path string, functions int) string {
		agent.Write(path, program(functions, 1))
		return agent.Call("file_write", args{"path": path, "content": program(functions, 2)}).WantOK().Str("undo_id")
	}
	long, short := change("long.ts", 500), change("short.ts", 1)
	page := browser.Open(agent.Rig)
	page.Resize(1920, 1080)
	page.Click(".sidebar [data-view=changes]")
	page.Want(".hljs-keyword", "")

	draw := func(f *figure, id, path string) {
		page.Eval(drawProbe, path)
		page.Click(".change-choice[data-id=" + id + "]")
		ms, err := strconv.ParseFloat(page.Eval(`() => window.drawn`), 64)
		b.must(err)
		f.samples = append(f.samples, ms)
	}
	ours, least := figure{name: us}, figure{name: floor}
	for range b.samples(20) {
		draw(&ours, long, "long.ts")
		draw(&least, short, "short.ts")
	}
	b.report("A 5,000-line diff on the page: click to coloured lines", "ms", "the floor is a diff of 10 lines", ours, least)

	draw(&figure{}, long, "long.ts")
	page.Want(".review-heading", "+1,000−1,000")
	scroll := func(name string, pixels, frames int) figure {
		f := figure{name: name}
		b.must(json.Unmarshal([]byte(page.Eval(scrollProbe, pixels, b.samples(frames))), &f.samples))
		return f
	}
	still := scroll(floor, 0, 60)
	b.report("A frame while that diff scrolls by 100 px in each", "ms", "the floor is the same page at rest", scroll(us, 100, 900), still)
}
