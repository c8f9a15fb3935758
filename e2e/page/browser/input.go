package browser

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	"github.com/deskrig/deskrig/e2e"
)

// Point is a place in the window.
type Point struct{ X, Y int }

// These find an element.
const (
	bySelector = `(selector) => document.querySelector(selector)`
	byLabel    = `(within, label) => [...document.querySelectorAll(":is(" + within + ") button:enabled:not([aria-busy=true])")]
		.find((b) => (b.ariaLabel ?? b.querySelector("span:not(.dot)")?.textContent ?? b.textContent) === label)`
)

// aim gives an element's middle. It lets the next click reach only that element, and notes whether it did.
const aim = `(element, guard) => {
	element.scrollIntoView({ block: "nearest", inline: "nearest" });
	const { left, top, width, height } = element.getBoundingClientRect();
	const [x, y] = [Math.round(left + width / 2), Math.round(top + height / 2)];
	if (!element.contains(document.elementFromPoint(x, y))) throw new Error("it is covered");
	window.aiming?.abort();
	const { signal } = (window.aiming = new AbortController());
	window.landed = false;
	for (const type of guard ? ["mousedown", "click"] : []) addEventListener(type, (event) => {
		if (!element.contains(event.target)) event.preventDefault(), event.stopImmediatePropagation();
		else if (type === "click") window.landed = true;
		if (type === "click") window.aiming.abort();
	}, { capture: true, signal });
	return x + " " + y;
}`

func (p *Page) locate(guard bool, find string, args ...any) (at Point, err error) {
	found, err := p.try(fmt.Sprintf(`(...args) => (%s)((%s)(...args), %t)`, aim, find, guard), args...)
	if err == nil {
		_, err = fmt.Sscan(found, &at.X, &at.Y)
	}
	return at, err
}

// Press clicks the button that is called label, inside what within selects, once
// it has finished with an earlier click.
func (p *Page) Press(within, label string) {
	p.t.Helper()
	p.click(func(at Point) { p.ClickAt(at, 1) }, byLabel, within, label)
}

// DoublePress is Press with a double click. Its second half waits for between,
// except in Firefox, which counts clicks by its own clock.
func (p *Page) DoublePress(within, label string, between func()) {
	p.t.Helper()
	firefox, isFirefox := p.tab.(*firefoxTab)
	if !isFirefox {
		p.Press(within, label)
		between()
		p.ClickAt(Point{}, 2)
		return
	}
	p.click(func(at Point) { e2e.Must(p.t, firefox.doubleClick(at)) }, byLabel, within, label)
	between()
}

// Click clicks the element that the selector matches.
func (p *Page) Click(selector string) {
	p.t.Helper()
	p.click(func(at Point) { p.ClickAt(at, 1) }, bySelector, selector)
}

// click tries again if the page moved or replaced the element before the mouse
// got there, as it does when a section above it loads.
func (p *Page) click(gesture func(Point), find string, args ...any) {
	p.t.Helper()
	p.retry(fmt.Sprint("a click on ", args), func() error {
		at, err := p.locate(true, find, args...)
		if err != nil {
			return err
		}
		gesture(at)
		if p.Eval(`() => (window.aiming.abort(), window.landed)`) != "true" {
			return errors.New("it did not land")
		}
		return nil
	})
}

// Button returns where the button that Press would click is now.
func (p *Page) Button(within, label string) Point {
	p.t.Helper()
	return p.where(byLabel, within, label)
}

// Middle returns where the element that the selector matches is now.
func (p *Page) Middle(selector string) Point {
	p.t.Helper()
	return p.where(bySelector, selector)
}

func (p *Page) where(find string, args ...any) (at Point) {
	p.t.Helper()
	p.retry(fmt.Sprint(args...), func() (err error) {
		at, err = p.locate(false, find, args...)
		return err
	})
	return at
}

// Hover moves the mouse.
func (p *Page) Hover(at Point) { e2e.Must(p.t, p.tab.move(at)) }

// ClickAt clicks whatever is at a place. With an nth of 2, it is the second half of a double click.
func (p *Page) ClickAt(at Point, nth int) {
	if nth == 1 {
		p.Hover(at)
	}
	e2e.Must(p.t, errors.Join(p.tab.button(true, nth), p.tab.button(false, nth)))
}

// Drag presses the mouse at one place, and lets go at another.
func (p *Page) Drag(from, to Point) {
	const steps = 8
	p.Hover(from)
	e2e.Must(p.t, p.tab.button(true, 1))
	for i := 1; i <= steps; i++ {
		p.Hover(Point{from.X + (to.X-from.X)*i/steps, from.Y + (to.Y-from.Y)*i/steps})
	}
	e2e.Must(p.t, p.tab.button(false, 1))
}

// Hold clicks the element that the selector matches, for as long as during takes.
func (p *Page) Hold(selector string, during func()) {
	p.Hover(p.Middle(selector))
	e2e.Must(p.t, p.tab.button(true, 1))
	during()
	e2e.Must(p.t, p.tab.button(false, 1))
}

// Type presses the keys of ASCII text.
func (p *Page) Type(text string) {
	var strokes []stroke
	for _, char := range text {
		strokes = append(strokes, stroke{input.Key(char), true}, stroke{input.Key(char), false})
	}
	e2e.Must(p.t, p.tab.keys(strokes))
}

// Compose enters text as an input method does: first its spelling, then itself.
func (p *Page) Compose(spelling, text string) { e2e.Must(p.t, p.tab.compose(spelling, text)) }

// Keys holds down all keys but the last, and presses that.
func (p *Page) Keys(keys ...input.Key) {
	p.Down(keys...)
	p.Up(keys...)
}

// Down presses keys without letting go. A key that is down already repeats.
func (p *Page) Down(keys ...input.Key) {
	var strokes []stroke
	for _, key := range keys {
		strokes = append(strokes, stroke{key, true})
	}
	e2e.Must(p.t, p.tab.keys(strokes))
}

// Up lets go of keys, the last one first.
func (p *Page) Up(keys ...input.Key) {
	var strokes []stroke
	for _, key := range slices.Backward(keys) {
		strokes = append(strokes, stroke{key, false})
	}
	e2e.Must(p.t, p.tab.keys(strokes))
}

// Shortcut presses one of the page's own keys.
func (p *Page) Shortcut(key input.Key) { p.Keys(input.AltLeft, input.ShiftLeft, key) }

// AsPhone makes the window 390 px wide, and in Chromium a touch screen.
func (p *Page) AsPhone() {
	p.Resize(390, 800)
	if p.Tab != nil {
		e2e.Must(p.t, proto.EmulationSetTouchEmulationEnabled{Enabled: true}.Call(p.Tab))
	}
}

// Swipe draws a finger across Chromium's touch screen.
func (p *Page) Swipe(from, to Point) {
	at := func(point Point) *proto.InputTouchPoint {
		return &proto.InputTouchPoint{X: float64(point.X), Y: float64(point.Y)}
	}
	halfway := Point{(from.X + to.X) / 2, (from.Y + to.Y) / 2}
	e2e.Must(p.t, errors.Join(p.Tab.Touch.Start(at(from)), p.Tab.Touch.Move(at(halfway)), p.Tab.Touch.Move(at(to)), p.Tab.Touch.End()))
}
