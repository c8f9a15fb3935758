//go:build linux

package atspi

import (
	"cmp"
	"context"
	"errors"
	"image"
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
	// maxManaged bounds a container that makes its children on demand.
	maxManaged = 2000
)

// walkOptions let a walk skip questions. Each question costs the app and us about
// 25 µs, and that is nearly all the time that a long page takes.
type walkOptions struct {
	textOnly bool
	toolkit  toolkit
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
	note       atomic.Pointer[string]
}

// scope is what an element's ancestors say about it.
type scope struct {
	depth      int
	parent     element
	parentRole uint32
	inDocument bool
	inDate     bool
	// shift corrects the places that the app gives.
	shift image.Point
}

func walk(ctx context.Context, root element, options walkOptions) (a11y.Tree, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	w := walker{walkOptions: options, slots: make(chan struct{}, inFlight), fail: fail}
	if deadline, ok := ctx.Deadline(); ok {
		w.stop = deadline.Add(-time.Until(deadline) / 10)
	}
	node := w.read(ctx, root, scope{})
	if err := context.Cause(ctx); err != nil {
		return a11y.Tree{}, err
	}
	// The elements of an app that quits meanwhile look as if they had been removed.
	if _, err := root.role(ctx); node == nil || errors.Is(err, a11y.ErrGone) {
		return a11y.Tree{}, fault.New(fault.NotFound, "The window closed while it was being read. See window_list.")
	}
	return a11y.Tree{Root: node, Incomplete: w.incomplete.Load(), Note: *cmp.Or(w.note.Load(), new(""))}, nil
}

// withinLimits counts an element, and reports whether the walk may read it.
func (w *walker) withinLimits(depth int) bool {
	late := depth > 0 && !w.stop.IsZero() && time.Now().After(w.stop)
	if depth > a11y.MaxDepth || w.count.Add(1) > a11y.MaxNodes || late {
		w.incomplete.Store(true)
		return false
	}
	return true
}

// read returns nil for an element that is hidden or gone.
func (w *walker) read(ctx context.Context, e element, in scope) *a11y.Node {
	if _, again := w.seen.LoadOrStore(e.Key(), true); again || !w.withinLimits(in.depth) {
		return nil
	}
	role, err := e.role(ctx)
	// LibreOffice keeps a menu bar of its own behind GTK's, which no input reaches.
	phantom := role == roleMenuBar && in.parentRole == roleRootPane && w.toolkit == gtk3
	if w.failed(err) || role == roleScrollBar || role == roleSeparator || phantom {
		return nil
	}
	// Most of a page's elements are plain runs of text.
	if role == roleStatic && in.inDocument {
		if text := w.text(ctx, e); text != "" && !strings.Contains(text, embedded) {
			return &a11y.Node{Role: a11y.Text, Name: text}
		}
	}
	n, states := w.identify(ctx, e, role, in)
	if n == nil {
		return nil
	}
	// Any block of a page may be something to drag, or to drop on.
	control := n.State&a11y.Control != 0
	block := in.inDocument && (n.Role == a11y.Group || n.Role == a11y.Image)
	if (control || block) && states.has(stateShowing) && !w.textOnly {
		n.Bounds = e.bounds(ctx).Add(in.shift)
	}
	closed := !in.inDocument && (role == roleMenu || role == rolePageTab) && !states.has(stateSelected)
	switch {
	case role == roleTable && in.parentRole == roleSpreadsheet && states.has(stateManagesDescendants):
		w.fillSheet(ctx, e, n)
	case role == rolePage && w.toolkit == gtk3:
		w.fillPage(ctx, e, n)
	case n.Role != a11y.Password && !closed:
		w.fill(ctx, e, n, role, states, in)
	}
	bare := n.Role == a11y.Group || n.Role == a11y.Span || n.Role == a11y.Cell
	mayBeLabelled := role == roleSection && !n.Bounds.Empty()
	if len(n.Children) == 0 || (!w.textOnly && (control || !bare || mayBeLabelled)) {
		n.Name = e.name(ctx)
	}
	if n.Role == a11y.Span && len(n.Children) == 0 && !control {
		n.Role = a11y.Text
	}
	return n
}

// identify returns the node without its name, contents or place, or nil if it is hidden.
func (w *walker) identify(ctx context.Context, e element, role uint32, in scope) (*a11y.Node, stateSet) {
	n, states := describe(role, 0), stateSet(0)
	n.Element = e
	if !w.textOnly || !in.inDocument || !isProse(role) {
		var err error
		n, states, err = e.identify(ctx, role)
		if w.failed(err) {
			return nil, 0
		}
	}
	// A document's parts count when they are scrolled away; a document that is
	// not showing is a tab in the background.
	background := n.Role == a11y.Document && !w.minimized.Load()
	hidden := !states.has(stateShowing) && (!states.has(stateVisible) || background)
	if in.depth == 0 {
		w.minimized.Store(!states.has(stateShowing) || states.has(stateIconified))
	} else if hidden && !in.inDocument {
		return nil, 0
	}
	switch {
	case n.Role == a11y.Document && states.has(stateBusy): // it is still loading
		w.incomplete.Store(true)
	case role == roleSection && n.Role == a11y.Group && e.attribute(ctx, "display") == "inline":
		n.Role = a11y.Span
	case role == roleHeading:
		n.Level, _ = strconv.Atoi(e.attribute(ctx, "level")) // 0 is unknown
	case role == roleSpinButton && in.inDate:
		_ = e.property(ctx, "Value", "MaximumValue", &n.Max) // Firefox does not tell
	}
	return n, states
}

// paneShift is how far LibreOffice's own controls lie from where it says. It
// leaves GTK's menu bar above them out of account.
func paneShift(ctx context.Context, pane, container element) image.Point {
	const tallestMenuBar = 100
	down := container.bounds(ctx).Max.Y - pane.bounds(ctx).Max.Y
	if down < 0 || down > tallestMenuBar {
		return image.Point{}
	}
	return image.Pt(0, down)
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
func (w *walker) fill(ctx context.Context, e element, n *a11y.Node, role uint32, states stateSet, in scope) {
	can := interfaces{prefix + "Text"}
	if !in.inDocument || !isProse(role) {
		can = e.interfaces(ctx)
	}
	if role == roleWebDocument && w.toolkit == firefox && !in.inDocument {
		w.awaitFirefox(ctx, e)
	}
	var text string
	if can.has("Text") {
		text = w.text(ctx, e)
	}
	// LibreOffice gives its buttons the value 0, and Chromium its sliders an empty text.
	isGauge := role == roleSlider || role == roleProgressBar
	if can.has("Value") && !isButton(role) && n.Role != a11y.Group && (isGauge || !can.has("Text")) {
		n.Value = e.amount(ctx)
	}
	runs := strings.Split(text, embedded)
	if field := n.Role == a11y.Textbox || n.Role == "terminal" || n.Role == a11y.Spinbutton; field && len(runs) == 1 {
		n.Value += text
		if text == "" && in.inDate && can.has("Value") {
			n.Value = e.amount(ctx)
		}
		return
	}
	inner := scope{
		depth: in.depth + 1, parent: e, parentRole: role, shift: in.shift,
		inDocument: in.inDocument || n.Role == a11y.Document,
		inDate:     in.inDate || n.Role == a11y.Date,
	}
	if role == roleRootPane && w.toolkit == gtk3 && in.depth > 0 {
		inner.shift = paneShift(ctx, e, in.parent)
	}
	var children []*a11y.Node
	if len(runs) > 1 || text == "" || !inner.inDocument || n.Role == a11y.Combobox {
		elements := w.children(ctx, e, states)
		if w.toolkit == chromium && inner.inDocument && len(runs) > 1 {
			elements = withoutRuns(elements, runs)
		}
		if n.Role == a11y.Document && w.toolkit == gtk3 {
			w.awaitPages(ctx, elements)
		}
		children = w.readAll(ctx, elements, inner)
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
	if err == nil && text == "" && w.toolkit == otherToolkit {
		if length := e.count(ctx, "Text", "CharacterCount"); length > 0 {
			err = e.call(ctx, "Text.GetText", int32(0), length).Store(&text)
		}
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

func (w *walker) readAll(ctx context.Context, elements []element, in scope) []*a11y.Node {
	children := make([]*a11y.Node, len(elements))
	var group sync.WaitGroup
	for i, child := range elements {
		w.spawn(&group, func() { children[i] = w.read(ctx, child, in) })
	}
	group.Wait()
	return children
}

// spawn does some reading beside the caller if a slot is free, and else at once.
func (w *walker) spawn(group *sync.WaitGroup, read func()) {
	select {
	case w.slots <- struct{}{}:
		group.Go(func() {
			read()
			<-w.slots
		})
	default:
		read()
	}
}
