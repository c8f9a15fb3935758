//go:build linux

package atspi

import (
	"cmp"
	"context"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/deskrig/deskrig/internal/desktop/a11y"
	"github.com/deskrig/deskrig/internal/desktop/driver"
)

// mostGlanced bounds the elements outside a page that a glance looks at.
const mostGlanced = 1000

// Glance implements a11y.Reader.
func (r *Reader) Glance(ctx context.Context, w driver.Window) (seen a11y.Glance) {
	frames, _ := r.frames(ctx) // without them, nothing matches
	f, found := match(ctx, frames, w)
	if !found {
		return seen
	}
	// A browser starts on its tree when it is first asked.
	var loadTimeout time.Duration
	if r.meet(ctx, f.app).isBrowser() {
		loadTimeout = wakeTimeout
	}
	_, _ = driver.Poll(ctx, loadTimeout, func() (bool, error) {
		seen = f.glance(ctx)
		return seen.Address != "", nil
	})
	return seen
}

// glance looks among the elements that show for a web page, or else for a selection
// in the text that has the focus or on a PDF's page.
func (f frame) glance(ctx context.Context) a11y.Glance {
	queue := []element{f.element}
	for i := 0; i < min(len(queue), mostGlanced) && ctx.Err() == nil; i++ {
		e := queue[i]
		states, _ := e.states(ctx) // one that has gone has none
		if !states.has(stateShowing) {
			continue
		}
		role, _ := e.role(ctx)
		switch role {
		case roleWebDocument:
			if address := e.address(ctx); !isBrowsersOwn(address) {
				return a11y.Glance{Address: address, Selection: e.selection(ctx)}
			}
		case roleMenuBar:
		default:
			if states.has(stateFocused) || role == rolePage {
				if selected := e.selection(ctx); selected != "" {
					return a11y.Glance{Selection: selected}
				}
			}
			if !states.has(stateManagesDescendants) {
				children, _ := e.children(ctx)
				queue = append(queue, children...)
			}
		}
	}
	return a11y.Glance{}
}

// address asks by Chromium's name for it, and by Firefox's and WebKit's.
func (e element) address(ctx context.Context) string {
	var attributes map[string]string
	_ = e.call(ctx, "Document.GetAttributes").Store(&attributes) // one that has gone has none
	return cmp.Or(attributes["URI"], attributes["DocURL"])
}

// isBrowsersOwn recognises the parts of a browser's frame that are pages themselves.
func isBrowsersOwn(address string) bool {
	return strings.Contains(address, ".top-chrome/") || strings.HasPrefix(address, "chrome://browser/")
}

func (e element) selection(ctx context.Context) string {
	var text selectedText
	text.add(ctx, e, 0)
	return text.String()
}

// selectedText gathers a selection. In a page, an element's text has a mark for each
// child, and a child whose mark is selected says how much of its own text is.
type selectedText struct{ strings.Builder }

func (s *selectedText) full() bool { return utf8.RuneCountInString(s.String()) > a11y.MaxSelection }

func (s *selectedText) add(ctx context.Context, e element, depth int) {
	role, err := e.role(ctx)
	kind := describe(role, 0).Role
	if err != nil || kind == a11y.Password || depth > a11y.MaxDepth || !e.interfaces(ctx).has("Text") {
		return
	}
	text, start := e.selectedRange(ctx)
	runs := strings.Split(text, embedded)
	skipped := 0
	if len(runs) > 1 {
		// The marks are counted, since Chromium's GetLinkIndex miscounts after an emoji.
		skipped = strings.Count(e.textBetween(ctx, 0, start), embedded)
	}
	for i, run := range runs {
		s.WriteString(strings.ReplaceAll(run, "\ufeff", "")) // Firefox pads each emoji with one
		if i == len(runs)-1 || s.full() {
			break
		}
		if child, found := e.markedChild(ctx, skipped+i); found {
			s.add(ctx, child, depth+1)
		}
	}
	inline := kind == a11y.Span || kind == a11y.Link
	if text != "" && !inline && !strings.HasSuffix(s.String(), "\n") {
		s.WriteByte('\n')
	}
}

// selectedRange returns the start of an element's first selection, as text and as an offset.
func (e element) selectedRange(ctx context.Context) (text string, start int32) {
	var count, end int32
	if e.call(ctx, "Text.GetNSelections").Store(&count) != nil || count <= 0 {
		return "", 0
	}
	if e.call(ctx, "Text.GetSelection", int32(0)).Store(&start, &end) != nil || start == end {
		return "", 0
	}
	start, end = min(start, end), max(start, end)
	return e.textBetween(ctx, start, min(end, start+a11y.MaxSelection+1)), start
}

func (e element) textBetween(ctx context.Context, start, end int32) (text string) {
	if start < end {
		_ = e.call(ctx, "Text.GetText", start, end).Store(&text) // one that has gone has none
	}
	return text
}

// markedChild returns the child that the mark of this number stands for.
func (e element) markedChild(ctx context.Context, number int) (element, bool) {
	link, found := e.related(e.call(ctx, "Hypertext.GetLink", int32(number)))
	if !found {
		return element{}, false
	}
	return link.related(link.call(ctx, "Hyperlink.GetObject", int32(0)))
}
