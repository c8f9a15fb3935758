//go:build linux

package atspi

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/desktop/a11y"
	"github.com/deskrig/deskrig/internal/desktop/driver"
)

const (
	// firefoxTimeout is how long a page's process may take to hand over its text.
	firefoxTimeout = 3 * time.Second
	// pageStall is how long no further page of a PDF may load before the rest
	// count as having no text.
	pageStall = 1500 * time.Millisecond
)

// awaitFirefox returns once a page can be read. Firefox fetches each kind of data
// (a "cache domain") from the page's process when it is first asked for, and gives
// empty answers until that has arrived. The fetches keep their order, so text is
// asked for last, and its arrival shows that all have. A page without any text
// cannot be told from one whose text is late.
func (w *walker) awaitFirefox(ctx context.Context, document element) {
	document.extents(ctx, inWindow)
	document.attribute(ctx, "")
	document.count(ctx, "Action", "NActions")
	arrived, _ := driver.Poll(ctx, firefoxTimeout, func() (bool, error) { return w.hasWords(ctx, document), nil })
	if !arrived {
		w.incomplete.Store(true)
	}
}

// hasWords looks for any text but the marks of children, near a page's top.
func (w *walker) hasWords(ctx context.Context, document element) bool {
	const mostElements = 300
	stack := []element{document}
	for seen := 0; seen < mostElements && len(stack) > 0; seen++ {
		e := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if role, _ := e.role(ctx); describe(role, 0).Role == a11y.Password {
			continue
		}
		if e.interfaces(ctx).has("Text") && strings.Trim(w.text(ctx, e), embedded+" \n") != "" {
			return true
		}
		children, _ := e.children(ctx) // one that has gone has none
		slices.Reverse(children)
		stack = append(stack, children...)
	}
	return false
}

// awaitPages waits for the text of a PDF's pages. Evince starts to load a page
// when it is listed, and does not tell one that is loading from one without text.
func (w *walker) awaitPages(ctx context.Context, pages []element) {
	if len(pages) == 0 {
		return
	}
	if role, _ := pages[0].role(ctx); role != rolePage {
		return
	}
	empty := slices.Clone(pages)
	for len(empty) > 0 && w.withinLimits(1) {
		before := len(empty)
		progressed, _ := driver.Poll(ctx, pageStall, func() (bool, error) {
			empty = slices.DeleteFunc(empty, func(page element) bool { return page.hasText(ctx) })
			return len(empty) < before, nil
		})
		if !progressed {
			break
		}
	}
	if len(empty) > 0 {
		w.incomplete.Store(true)
		w.note.Store(new(fmt.Sprintf("%d of %d pages gave no text: they are blank, pictures, or still loading. "+
			"Read again, or scroll to one and use source=ocr.", len(empty), len(pages))))
	}
}

func (e element) hasText(ctx context.Context) bool { return e.count(ctx, "Text", "CharacterCount") > 0 }

// fillPage reads a page of a PDF. Asking for the text of one that is not loaded
// crashes Evince; asking for its length does not.
func (w *walker) fillPage(ctx context.Context, page element, n *a11y.Node) {
	if page.hasText(ctx) {
		n.Children = []*a11y.Node{{Role: a11y.Text, Name: w.text(ctx, page)}}
	}
}
