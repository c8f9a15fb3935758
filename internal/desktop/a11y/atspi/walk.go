//go:build linux

package atspi

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/a11y"
)

const (
	// embedded stands in an element's text for each child that is not text.
	embedded = "\ufffc"
	// inFlight questions hide the round trips through the bus.
	inFlight = 48
	// maxManaged bounds a container that makes children on demand: a
	// spreadsheet claims billions.
	maxManaged = 2000
)

// walkOptions let a walk skip questions. Each question costs the app and us about
// 25 µs, and that is nearly all the time that a long page takes.
type walkOptions struct {
	textOnly bool
	// chromium gives an element a child for each run of its text too.
	chromium bool
}

type walker struct {
	walkOptions
	slots chan struct{}
	fail  context.CancelCauseFunc
	// stop is when to settle for what has been read; it may be zero.
	stop       time.Time
	seen       sync.Map
	count      atomic.Int32
	incomplete atomic.Bool
	minimized  atomic.Bool
}

func walk(ctx context.Context, root element, options walkOptions) (a11y.Tree, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	w := walker{walkOptions: options, slots: make(chan struct{}, inFlight), fail: fail}
	if deadline, ok := ctx.Deadline(); ok {
		w.stop = deadline.Add(-time.Until(deadline) / 10)
	}
	node := w.read(ctx, root, 0, false)
	if err := context.Cause(ctx); err != nil {
		return a11y.Tree{}, err
	}
	if node == nil {
		return a11y.Tree{}, fault.New(fault.NotFound, "The window has just closed. See window_list.")
	}
	return a11y.Tree{Root: node, Incomplete: w.incomplete.Load()}, nil
}

// read returns nil for an element that is hidden or gone.
func (w *walker) read(ctx context.Context, e element, depth int, inDocument bool) *a11y.Node {
	if _, again := w.seen.LoadOrStore(e.Key(), true); again {
		return nil
	}
	if depth > a11y.MaxDepth || w.count.Add(1) > a11y.MaxNodes || depth > 0 && !w.stop.IsZero() && time.Now().After(w.stop) {
		w.incomplete.Store(true)
		return nil
	}
	role, err := e.role(ctx)
	if w.failed(err) || role == roleScrollBar || role == roleSeparator {
		return nil
	}
	// Most of a page's elements are plain runs of text.
	if role == roleStatic && inDocument {
		if text := w.text(ctx, e); text != "" && !strings.Contains(text, embedded) {
			return &a11y.Node{Role: a11y.Text, Name: text}
		}
	}
	n, states := describe(role, 0), stateSet(0)
	if !w.textOnly || !inDocument || !isProse(role) {
		if n, states, err = e.identify(ctx, role); w.failed(err) {
			return nil
		}
	}
	// A document's parts count when they are scrolled away; a document that is
	// not showing is a tab in the background.
	hidden := !states.has(stateShowing) && (!states.has(stateVisible) || n.Role == a11y.Document && !w.minimized.Load())
	if depth == 0 {
		w.minimized.Store(!states.has(stateShowing) || states.has(stateIconified))
	} else if hidden && !inDocument {
		return nil
	}
	if n.Role == a11y.Document && states.has(stateBusy) { // it is still loading
		w.incomplete.Store(true)
	}
	if role == roleSection && n.Role == a11y.Group && e.inline(ctx) {
		n.Role = a11y.Span
	}
	control := n.State&a11y.Control != 0
	if control && states.has(stateShowing) && !w.textOnly {
		n.Bounds = e.bounds(ctx)
	}
	closed := !inDocument && (role == roleMenu || role == rolePageTab) && !states.has(stateSelected)
	if n.Role != a11y.Password && !closed {
		can := interfaces{prefix + "Text"}
		if !inDocument || !isProse(role) {
			can = e.interfaces(ctx)
		}
		w.fill(ctx, e, n, can, states, depth, inDocument || n.Role == a11y.Document)
	}
	if len(n.Children) == 0 || !w.textOnly && (control || n.Role != a11y.Group && n.Role != a11y.Span && n.Role != a11y.Cell) {
		n.Name = e.name(ctx)
	}
	if n.Role == a11y.Span && len(n.Children) == 0 && !control {
		n.Role = a11y.Text
	}
	return n
}

// failed reports whether an element cannot be read. Unless it has only gone, that
// ends the walk.
func (w *walker) failed(err error) bool {
	if err != nil && !errors.Is(err, a11y.ErrGone) {
		w.fail(err)
	}
	return err != nil
}

// fill reads what a node holds: a value, or text and children in their order.
func (w *walker) fill(ctx context.Context, e element, n *a11y.Node, can interfaces, states stateSet, depth int, inDocument bool) {
	var text string
	if can.has("Text") {
		text = w.text(ctx, e)
	} else if number := 0.0; can.has("Value") && e.property(ctx, "Value", "CurrentValue", &number) == nil {
		n.Value = strconv.FormatFloat(number, 'g', 6, 64)
	}
	runs := strings.Split(text, embedded)
	if field := n.Role == a11y.Textbox || n.Role == "terminal" || n.Role == "spinbutton"; field && len(runs) == 1 {
		n.Value += text
		return
	}
	var children []*a11y.Node
	if len(runs) > 1 || text == "" || !inDocument || n.Role == a11y.Combobox {
		elements := w.children(ctx, e, states)
		if w.chromium && inDocument && len(runs) > 1 {
			elements = withoutRuns(elements, runs)
		}
		children = w.readAll(ctx, elements, depth, inDocument)
	}
	if len(children) == 0 || len(runs) == len(children)+1 {
		// The text has a mark for each child; otherwise the children hold it all.
		var mixed []*a11y.Node
		for i, run := range runs {
			if run != "" {
				mixed = append(mixed, &a11y.Node{Role: a11y.Text, Name: run})
			}
			if i < len(children) {
				mixed = append(mixed, children[i])
			}
		}
		children = mixed
	}
	n.Children = slices.DeleteFunc(children, func(child *a11y.Node) bool { return child == nil })
}

// withoutRuns drops the children that only repeat runs of their parent's text, if
// their number shows that each run has just one.
func withoutRuns(children []element, runs []string) []element {
	marked, at := make([]element, 0, len(runs)), 0
	for i, run := range runs {
		if run != "" {
			at++
		}
		if i < len(runs)-1 {
			if at < len(children) {
				marked = append(marked, children[at])
			}
			at++
		}
	}
	if at != len(children) {
		return children
	}
	return marked
}

func (w *walker) text(ctx context.Context, e element) (text string) {
	err := e.call(ctx, "Text.GetText", int32(0), int32(-1)).Store(&text)
	// GTK 4 takes -1 for an empty range.
	if length := int32(0); err == nil && text == "" && !w.chromium && e.property(ctx, "Text", "CharacterCount", &length) == nil &&
		length > 0 {
		err = e.call(ctx, "Text.GetText", int32(0), length).Store(&text)
	}
	w.failed(classify(ctx, err))
	return text
}

func (w *walker) children(ctx context.Context, e element, states stateSet) (elements []element) {
	if !states.has(stateManagesDescendants) {
		// The bridge of GTK 3 and the browsers refuses to list over 65,536.
		listed, err := e.children(ctx)
		if !w.failed(classify(ctx, err)) {
			return listed
		}
	}
	var count int32
	if w.failed(classify(ctx, e.property(ctx, "Accessible", "ChildCount", &count))) {
		return nil
	}
	if count > maxManaged {
		w.incomplete.Store(true)
	}
	for i := range min(count, maxManaged) {
		var child reference
		if w.failed(classify(ctx, e.call(ctx, "Accessible.GetChildAtIndex", i).Store(&child))) {
			break
		}
		elements = append(elements, element{e.reader, child.Bus, child.Path})
	}
	return elements
}

func (w *walker) readAll(ctx context.Context, elements []element, depth int, inDocument bool) []*a11y.Node {
	children := make([]*a11y.Node, len(elements))
	var group sync.WaitGroup
	for i, child := range elements {
		select {
		case w.slots <- struct{}{}:
			group.Go(func() {
				children[i] = w.read(ctx, child, depth+1, inDocument)
				<-w.slots
			})
		default:
			children[i] = w.read(ctx, child, depth+1, inDocument)
		}
	}
	group.Wait()
	return children
}
