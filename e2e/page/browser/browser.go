// Package browser drives the workbench page in a real browser, with the mouse and
// keys, for the end-to-end tests and the benchmark. That is Chromium, or Firefox
// if DESKRIG_TEST_BROWSER says "firefox".
package browser

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod"

	"github.com/deskrig/deskrig/e2e"
)

// Page is a tab that shares no storage with any other. A script error, a breach
// of the content policy or a request to another host fails the test.
type Page struct {
	// Tab is for what only Chromium can be made to do. See ChromiumOnly.
	Tab *rod.Page

	tab tab
	t   testing.TB
}

// Open pairs a new browser with the rig's daemon.
func Open(rig *e2e.Rig) *Page {
	page := Visit(rig.T, Address(rig))
	page.Want(".shell[data-link=online]", "")
	page.Want(".workspace", "")
	return page
}

// Address returns a new one-time address.
func Address(rig *e2e.Rig) string { return strings.TrimSpace(rig.MustCLI("open", "--print")) }

// Visit starts a browser at an address.
func Visit(t testing.TB, address string) *Page {
	page := newPage(t, borrow(t), address)
	page.Resize(1440, 900)
	page.Go(address)
	return page
}

// OnDesktop starts a Chromium with a window, on the desktop that these variables name.
func OnDesktop(t testing.TB, vars []string, address string) *Page {
	started := startChromium(t, vars)
	t.Cleanup(started.close)
	page := newPage(t, started, address)
	page.Go(address)
	return page
}

func newPage(t testing.TB, in program, address string) *Page {
	opened, err := in.open(address[:strings.LastIndex(address, "/")], t.Errorf)
	e2e.Must(t, err)
	t.Cleanup(opened.close)
	page := &Page{tab: opened, t: t}
	if chromium, ok := opened.(*chromiumTab); ok {
		page.Tab = chromium.page
	}
	return page
}

// Go loads an address.
func (p *Page) Go(address string) { e2e.Must(p.t, p.tab.navigate(address)) }

// Reload loads the page again, and waits until it has heard from the daemon.
func (p *Page) Reload() {
	p.t.Helper()
	p.Eval(`() => { window.stale = true; setTimeout(() => location.reload()) }`)
	p.Until(`() => !window.stale && document.querySelector(".shell[data-link=online], .gate") !== null`)
}

// Resize sets the window's size.
func (p *Page) Resize(width, height int) { e2e.Must(p.t, p.tab.resize(width, height)) }

// Eval calls a JavaScript function in the page, and gives its result as text.
func (p *Page) Eval(function string, args ...any) string {
	p.t.Helper()
	result, err := p.try(function, args...)
	e2e.Must(p.t, err)
	return result
}

func (p *Page) try(function string, args ...any) (string, error) {
	spelled, err := json.Marshal(append([]any{}, args...))
	if err != nil {
		return "", err
	}
	return p.tab.evaluate(fmt.Sprintf("(async () => String(await (%s)(...%s)))()", function, spelled))
}

// Until waits for a JavaScript function to return true.
func (p *Page) Until(function string, args ...any) {
	p.t.Helper()
	p.retry(fmt.Sprint(function, args), func() error {
		result, err := p.try(function, args...)
		if err == nil && result != "true" {
			return errors.New("it gives " + result)
		}
		return err
	})
}

// retry goes on through errors, which a page that is loading also gives.
func (p *Page) retry(what string, attempt func() error) {
	p.t.Helper()
	deadline := time.Now().Add(e2e.Patience)
	for err := attempt(); err != nil; err = attempt() {
		if time.Now().After(deadline) {
			p.Screenshot("failed-" + filepath.Base(p.t.Name()))
			shown := p.Eval(`() => document.body.innerText.replace(/\s*\n\s*/g, "\n")`)
			p.t.Fatalf("waiting for %s: %v\nThe page shows:\n%s", what, err, shown)
		}
		time.Sleep(25 * time.Millisecond)
	}
}

// holds tells whether an element that matches a selector has some text.
const holds = `(selector, text) => [...document.querySelectorAll(selector)]
	.some((e) => e.textContent.replaceAll("\u00a0", " ").includes(text))`

// Want waits for an element that matches the selector and has the text.
func (p *Page) Want(selector, text string) {
	p.t.Helper()
	p.Until(holds, selector, text)
}

// WantNo waits until there is no such element.
func (p *Page) WantNo(selector, text string) {
	p.t.Helper()
	p.Until(`(...args) => !(`+holds+`)(...args)`, selector, text)
}

// WantCount waits until this many elements match.
func (p *Page) WantCount(selector string, count int) {
	p.t.Helper()
	p.Until(`(selector, count) => document.querySelectorAll(selector).length === count`, selector, count)
}

// Screenshot saves a picture in $DESKRIG_SCREENSHOTS, if that is set.
func (p *Page) Screenshot(name string) {
	dir := os.Getenv("DESKRIG_SCREENSHOTS")
	if dir == "" {
		return
	}
	p.Eval(`async () => {
		await Promise.allSettled(document.getAnimations().map((a) => a.effect.getTiming().iterations === 1 && a.finished));
		await new Promise(requestAnimationFrame);
	}`)
	e2e.Must(p.t, os.WriteFile(filepath.Join(dir, name+".png"), p.Picture(), 0o600))
}

// Picture returns the window as a PNG.
func (p *Page) Picture() []byte {
	picture, err := p.tab.screenshot()
	e2e.Must(p.t, err)
	return picture
}
