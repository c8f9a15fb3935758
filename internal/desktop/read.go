package desktop

import (
	"context"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/a11y"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/ocr"
	"github.com/deskrig/deskrig/internal/desktop/picture"
)

// Source is how a window is read.
type Source string

// Anyhow tries accessibility, and then OCR. Outline is the tree with refs.
const (
	Anyhow        Source = ""
	Accessibility Source = "accessibility"
	OCR           Source = "ocr"
	Outline       Source = "outline"
)

// keepReading is how long the rest of a text can be had without reading again.
const keepReading = 5 * time.Minute

// Reading is a window's text.
type Reading struct {
	Text   string
	Source Source
	// Incomplete says that the window holds more than can be read.
	Incomplete bool
}

// reading caches the last Reading, so that all pages of a cut result come from one text.
type reading struct {
	Reading
	window uint64
	asked  Source
	forget *time.Timer
}

// Read returns a window's text. With resume, it is the text that the last such
// call returned, if that is still at hand.
func (d *Desk) Read(ctx context.Context, w driver.Window, from Source, resume bool) (Reading, error) {
	d.mu.Lock()
	last := d.reading
	d.mu.Unlock()
	if resume && last.window == w.ID && last.asked == from {
		return last.Reading, nil
	}
	got, err := d.read(ctx, w, from)
	if err != nil {
		return got, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.reading.forget != nil {
		d.reading.forget.Stop()
	}
	d.reading = reading{Reading: got, window: w.ID, asked: from, forget: time.AfterFunc(keepReading, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.reading = reading{}
	})}
	return got, nil
}

func (d *Desk) read(ctx context.Context, w driver.Window, from Source) (Reading, error) {
	if from == OCR {
		return d.recognize(ctx, w)
	}
	tree, err := d.tree(ctx, w, from != Outline)
	got := Reading{Source: Accessibility, Incomplete: tree.Incomplete}
	switch {
	case err == nil && from == Outline:
		screens, err := d.Screens(ctx)
		if err == nil {
			got.Text = tree.Outline(func(n *a11y.Node) string { return d.refs.Name(w, n) }, ScreenOf(screens, w.Bounds).Point)
		}
		return got, err
	case err == nil:
		got.Text = tree.Text()
	}
	if from != Anyhow || ctx.Err() != nil || strings.TrimSpace(got.Text) != "" {
		return got, err
	}
	recognized, ocrErr := d.recognize(ctx, w)
	switch {
	case ocrErr == nil:
		return recognized, nil
	case err == nil:
		return got, nil // the window is blank, as far as can be told
	}
	return got, fault.New(fault.From(ocrErr).Code, "%v OCR failed too: %w", err, ocrErr)
}

func (d *Desk) tree(ctx context.Context, w driver.Window, textOnly bool) (a11y.Tree, error) {
	reader, err := d.treeReader(ctx)
	if err != nil {
		return a11y.Tree{}, err
	}
	return reader.Read(ctx, w, textOnly)
}

func (d *Desk) recognize(ctx context.Context, w driver.Window) (Reading, error) {
	var page picture.Frame
	s, _, err := d.lookAtWindow(ctx, w, func(f picture.Frame) { f.CopyTo(&page) })
	if err != nil {
		return Reading{}, err
	}
	text, err := ocr.Read(ctx, d.environ(), page, s.Scale)
	return Reading{Text: text, Source: OCR}, err
}

// WaitText reports whether a window, found by name each time, came to hold a
// text before ctx's deadline. Letter case and white space are ignored.
func (d *Desk) WaitText(ctx context.Context, s Screen, window, text string) (bool, error) {
	squash := func(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), "")) }
	var unreadable error
	met, err := d.waitUntil(ctx, s, func(ctx context.Context, screen *watcher) (bool, error) {
		w, err := d.Window(ctx, window)
		var got Reading
		if err == nil {
			got, err = d.read(ctx, w, Anyhow)
		}
		if err == nil && strings.Contains(squash(w.Title+"\x00"+got.Text), squash(text)) {
			return true, nil
		}
		// The window may have yet to open, or its app to show a tree.
		if ctx.Err() == nil {
			if unreadable = err; fault.Is(err, fault.NotFound) {
				unreadable = nil
			}
		}
		// A tree lags behind the pixels, and holds what is off the screen.
		var again <-chan time.Time
		if got.Source != OCR {
			again = time.After(time.Second)
		}
		if _, err := screen.next(ctx, again); err != nil {
			return false, err
		}
		return false, driver.Pause(ctx, 100*time.Millisecond)
	})
	if !met && err == nil {
		err = unreadable
	}
	return met, err
}
