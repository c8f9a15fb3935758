package desktop

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/a11y"
	"github.com/deskrig/deskrig/internal/desktop/driver"
)

// Source is how a window is read.
type Source string

// AnySource tries accessibility, and then OCR. Outline is the tree with refs.
const (
	AnySource     Source = ""
	Accessibility Source = "accessibility"
	OCR           Source = "ocr"
	Outline       Source = "outline"
)

// keepReading is how long the rest of a text can be had without reading again.
const keepReading = 5 * time.Minute

// Selection says how to read a window, and which part of it.
type Selection struct {
	Source Source
	// Ref limits the reading to an element or, for a heading, to its section.
	Ref string
	// Query keeps only the sections and lines that match.
	Query string
	// Headings lists only the headings.
	Headings bool
}

// Reading is a window's text.
type Reading struct {
	Text   string
	Source Source
	// Incomplete says that the window holds more than was read.
	Incomplete bool
	// Note says what is missing, and how to get it.
	Note string
	// Matches is how many places a query found.
	Matches int
}

// lastReading is cached, so that all pages of a cut result come from one text.
type lastReading struct {
	Reading
	window    uint64
	selection Selection
	forget    *time.Timer
}

// Read returns a window's text. With resume, it is the text that the last such
// call returned, if that is still at hand.
func (d *Desk) Read(ctx context.Context, w driver.Window, want Selection, resume bool) (Reading, error) {
	d.mu.Lock()
	last := d.reading
	d.mu.Unlock()
	if resume && last.window == w.ID && last.selection == want {
		return last.Reading, nil
	}
	got, err := d.read(ctx, w, want)
	if err != nil {
		return got, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.reading.forget != nil {
		d.reading.forget.Stop()
	}
	d.reading = lastReading{Reading: got, window: w.ID, selection: want, forget: time.AfterFunc(keepReading, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.reading = lastReading{}
	})}
	return got, nil
}

func (d *Desk) read(ctx context.Context, w driver.Window, want Selection) (Reading, error) {
	if want.Source == OCR {
		return d.readPixels(ctx, w, want, "Without source=ocr, the whole text may be read through accessibility.")
	}
	got, blank, err := d.readTree(ctx, w, want)
	closed := fault.Is(err, fault.NotFound)
	if want.Source != AnySource || want.Ref != "" || !blank || closed || ctx.Err() != nil {
		return got, err
	}
	reason := "The window gives no text through accessibility."
	if err != nil {
		reason = err.Error()
	}
	recognized, ocrErr := d.readPixels(ctx, w, want, reason)
	switch {
	case ocrErr == nil:
		return recognized, nil
	case err == nil:
		return got, nil // the window is blank, as far as can be told
	}
	return got, fault.New(fault.From(ocrErr).Code, "%v OCR failed too: %w", err, ocrErr)
}

// readTree also reports whether the window gave no text at all.
func (d *Desk) readTree(ctx context.Context, w driver.Window, want Selection) (got Reading, blank bool, err error) {
	tree, err := d.tree(ctx, w, want.Source != Outline)
	if err != nil {
		return Reading{}, true, err
	}
	part, err := d.partOf(tree, want.Ref)
	if err != nil {
		return Reading{}, false, err
	}
	// A heading's section lies beside it in the tree, not below it.
	isSection := part != nil && part.Role == a11y.Heading
	isSubtree := part != nil && !isSection
	var listing a11y.Listing
	var ref func(*a11y.Node) string
	switch {
	case want.Source == Outline:
		if isSubtree {
			tree.Root = part
		}
		ref = d.namer(w)
		listing, err = d.outline(ctx, w, tree)
	case isSubtree:
		listing = a11y.TextOf(part)
	default:
		listing = tree.Text()
	}
	if isSection {
		listing = listing.Section(part)
	}
	got = Reading{Source: Accessibility, Incomplete: tree.Incomplete, Note: tree.Note}
	got.pick(listing, want, ref)
	return got, strings.TrimSpace(listing.Text) == "", err
}

// pick takes from a listing what the caller wants.
func (r *Reading) pick(listing a11y.Listing, want Selection, ref func(*a11y.Node) string) {
	switch {
	case want.Headings:
		r.Text = listing.Headings(ref)
		if r.Text == "" {
			r.Note = strings.TrimSpace("No headings were found; use query. " + r.Note)
		}
	case want.Query != "":
		r.Text, r.Matches = listing.Search(want.Query)
	default:
		r.Text = listing.Text
	}
}

// partOf returns the node that a ref names, or nil without a ref.
func (d *Desk) partOf(tree a11y.Tree, ref string) (*a11y.Node, error) {
	if ref == "" {
		return nil, nil
	}
	target, err := d.Element(ref)
	if err != nil {
		return nil, err
	}
	if part := tree.NodeOf(target.Element); part != nil {
		return part, nil
	}
	return nil, target.Gone()
}

func (d *Desk) namer(w driver.Window) func(*a11y.Node) string {
	return func(n *a11y.Node) string { return d.refs.Name(w, n) }
}

func (d *Desk) outline(ctx context.Context, w driver.Window, tree a11y.Tree) (a11y.Listing, error) {
	screens, err := d.Screens(ctx)
	if err != nil {
		return a11y.Listing{}, err
	}
	return tree.Outline(d.namer(w), ScreenOf(screens, w.Bounds).Point), nil
}

func (d *Desk) tree(ctx context.Context, w driver.Window, textOnly bool) (a11y.Tree, error) {
	reader, err := d.treeReader(ctx)
	if err != nil {
		return a11y.Tree{}, err
	}
	return reader.Read(ctx, w, textOnly)
}

// WaitText reports whether a window, found by name each time, came to hold a
// text before ctx's deadline. Letter case and white space are ignored.
func (d *Desk) WaitText(ctx context.Context, s Screen, window, text string) (bool, error) {
	squash := func(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), "")) }
	// Waiting for text needs no picture, and must not ask to share the screen.
	ctx, cancel := context.WithCancel(driver.Quiet(ctx))
	defer cancel()
	screen, watchErr := d.watch(ctx, s, waitInterval)
	var unreadable error
	for ctx.Err() == nil {
		w, err := d.Window(ctx, window)
		var got Reading
		if err == nil {
			got, err = d.read(ctx, w, Selection{})
		}
		if err == nil && strings.Contains(squash(w.Title+"\x00"+got.Text), squash(text)) {
			return true, nil
		}
		switch {
		case ctx.Err() != nil:
		case !d.driver.Alive():
			return false, errClosed()
		case fault.Is(err, fault.NotFound): // the window may have yet to open
			unreadable = nil
		default: // and its app to show a tree
			unreadable = err
		}
		// A tree lags behind the pixels, and holds what is off the screen.
		var again <-chan time.Time
		if got.Source != OCR {
			again = time.After(time.Second)
		}
		pause := 100 * time.Millisecond
		if watchErr == nil {
			_, watchErr = screen.next(ctx, again)
		} else {
			pause = 500 * time.Millisecond
		}
		_ = driver.Pause(ctx, pause) // the loop looks at ctx
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return false, unreadable
	}
	return false, context.Cause(ctx)
}
