//go:build windows

package windows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"strings"
	"sync"
	"time"
	"unsafe"

	win "golang.org/x/sys/windows"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/a11y"
	"github.com/deskrig/deskrig/internal/desktop/driver"
)

// Property ids of UI Automation.
const (
	runtimeID, boundingRectangle, controlType, nameProperty = 30000, 30001, 30003, 30005
	hasKeyboardFocus, isEnabled, isPassword, isOffscreen    = 30008, 30010, 30019, 30022
	valueProperty, expandState, isSelected, toggleState     = 30045, 30070, 30079, 30086
	headingLevel                                            = 30173
)

// Reader reads trees through UI Automation.
type Reader struct {
	oleaut32 library
	// cache fetches a whole tree in one call into its app. It leaves values out,
	// so that a password's is never asked for.
	automation, cache *object
	// woken has the pids of the browsers that have been asked to build their trees.
	woken sync.Map
}

// OpenReader creates the UI Automation client.
func OpenReader() (*Reader, error) {
	const inProcess, subtree, timeoutMillis = 1, 7, 20_000
	ole32, r := newLibrary("ole32.dll"), &Reader{oleaut32: newLibrary("oleaut32.dll")}
	// From now on every thread is in the multithreaded apartment, so a goroutine
	// may move between them.
	var cookie uintptr
	err := failure(ole32.call("CoIncrementMTAUsage", uintptr(unsafe.Pointer(&cookie))))
	if err == nil {
		// CUIAutomation8 and IUIAutomation2: the first whose calls have documented timeouts.
		class, iface := guid("e22ad333-b25f-460c-83d0-0581107395c9"), guid("34723aff-0c9d-49d0-9896-7ab52df8cd8a")
		err = failure(ole32.call("CoCreateInstance", uintptr(unsafe.Pointer(class)), 0, inProcess, uintptr(unsafe.Pointer(iface)),
			uintptr(unsafe.Pointer(&r.automation))))
	}
	if err == nil {
		// The default is 2 s to get an element, and ours comes with its whole tree.
		err = r.automation.call(automationPutConnectionTimeout, timeoutMillis)
	}
	if err == nil {
		err = r.automation.call(automationCreateCacheRequest, uintptr(unsafe.Pointer(&r.cache)))
	}
	if err == nil {
		err = r.cache.call(cachePutTreeScope, subtree)
	}
	if err != nil {
		r.cache.release()
		r.automation.release()
		return nil, fault.New(fault.Unavailable, "UI Automation is not available. %w", err)
	}
	for _, id := range []uintptr{runtimeID, boundingRectangle, controlType, nameProperty, hasKeyboardFocus, isEnabled, isPassword,
		isOffscreen, expandState, isSelected, toggleState, headingLevel} {
		_ = r.cache.call(cacheAddProperty, id) // an older Windows lacks the last
	}
	return r, nil
}

// Alive reports true: the client has no connection to lose.
func (r *Reader) Alive() bool { return true }

// Close implements a11y.Reader. The client stays, since an abandoned call may
// still be using it and the process is about to end.
func (r *Reader) Close() {}

// Read implements a11y.Reader.
func (r *Reader) Read(ctx context.Context, w driver.Window, _ bool) (tree a11y.Tree, err error) {
	var loadTimeout time.Duration
	if _, awake := r.woken.LoadOrStore(w.PID, true); !awake && w.Browser() {
		loadTimeout = 4 * time.Second // the first question makes it start on its tree
	}
	_, err = driver.Poll(ctx, loadTimeout, func() (loaded bool, err error) {
		tree, err = await(ctx, func() (a11y.Tree, error) { return r.readWindow(uintptr(w.ID)) })
		return err == nil && tree.HasPage(), err
	})
	if errors.Is(err, a11y.ErrGone) || errors.Is(err, errors.ErrUnsupported) {
		err = fault.New(fault.Unavailable, "%s shows no accessibility tree. Use get_screenshot or screen_read_text.", w.App)
	}
	return tree, err
}

func (r *Reader) readWindow(handle uintptr) (a11y.Tree, error) {
	var root *object
	if err := r.automation.call(automationElementFromHandleBuildCache, handle, uintptr(unsafe.Pointer(r.cache)),
		uintptr(unsafe.Pointer(&root))); err != nil {
		return a11y.Tree{}, err
	} else if root == nil {
		return a11y.Tree{}, a11y.ErrGone
	}
	defer root.release()
	w := walker{Reader: r}
	node, err := w.read(root, 0)
	return a11y.Tree{Root: node, Incomplete: w.incomplete}, err
}

type walker struct {
	*Reader
	count      int
	incomplete bool
}

func (w *walker) read(o *object, depth int) (*a11y.Node, error) {
	w.count++
	n, err := w.identify(o, elementGetCachedPropertyValue)
	if err != nil {
		return nil, err
	}
	if n.State&a11y.Control != 0 || n.Role == a11y.Heading {
		id, _ := w.property(o, elementGetCachedPropertyValue, runtimeID)
		n.Element = w.hold(o, fmt.Sprint(id.numbers))
	}
	switch n.Role {
	case a11y.Password:
		return n, nil
	case a11y.Document:
		n.Value = w.wholeText(o)
	case a11y.Textbox, a11y.Combobox, "spinbutton", "slider":
		value, _ := w.property(o, elementGetCurrentPropertyValue, valueProperty) // it may have just gone
		if n.Value = value.text; n.Value == "" && n.Role == a11y.Textbox {
			n.Value = w.wholeText(o)
		}
	}
	var children *object
	var length int32
	if o.call(elementGetCachedChildren, uintptr(unsafe.Pointer(&children))) != nil || children == nil {
		return n, nil
	}
	defer children.release()
	if err := children.call(arrayGetLength, uintptr(unsafe.Pointer(&length))); err != nil {
		return nil, err
	}
	for i := range length {
		if w.count >= a11y.MaxNodes || depth >= a11y.MaxDepth {
			w.incomplete = true
			break
		}
		var child *object
		if children.call(arrayGetElement, uintptr(i), uintptr(unsafe.Pointer(&child))) == nil && child != nil {
			if node, err := w.read(child, depth+1); err == nil && node.Role != "scrollbar" {
				n.Children = append(n.Children, node)
			}
			child.release()
		}
	}
	return n, nil
}

// property reads a cached or a current value, according to the method.
func (r *Reader) property(o *object, method int, id uintptr) (property, error) {
	var v variant
	if err := o.call(method, id, uintptr(unsafe.Pointer(&v))); err != nil {
		return property{}, err
	}
	defer func() { r.oleaut32.call("VariantClear", uintptr(unsafe.Pointer(&v))) }()
	return v.read(), nil
}

// identify returns the node without its contents.
func (r *Reader) identify(o *object, method int) (*a11y.Node, error) {
	kind, err := r.property(o, method, controlType)
	if err != nil {
		return nil, err
	}
	get := func(id uintptr) property {
		p, _ := r.property(o, method, id) // what is not supported is zero
		return p
	}
	const on, expanded, firstHeadingLevel = 1, 1, 80051
	role, control := roleOf(kind.number)
	level := max(0, int(get(headingLevel).number)-firstHeadingLevel+1)
	if get(isPassword).number != 0 {
		role, control = a11y.Password, true
	} else if level > 0 {
		role = a11y.Heading
	}
	n := &a11y.Node{Role: role, Level: level, Name: get(nameProperty).text,
		State: a11y.StateIf(a11y.Control, control) |
			a11y.StateIf(a11y.Focused, get(hasKeyboardFocus).number != 0) | a11y.StateIf(a11y.Checked, get(toggleState).number == on) |
			a11y.StateIf(a11y.Selected, get(isSelected).number != 0) | a11y.StateIf(a11y.Expanded, get(expandState).number == expanded) |
			a11y.StateIf(a11y.Disabled, control && get(isEnabled).number == 0)}
	if box := get(boundingRectangle).numbers; len(box) == 4 && get(isOffscreen).number == 0 { // left, top, width, height
		n.Bounds = image.Rect(int(box[0]), int(box[1]), int(box[0]+box[2]), int(box[1]+box[3]))
	}
	return n, nil
}

// roleOf takes a control type's id, of which the first is UIA_ButtonControlTypeId.
func roleOf(id int) (role a11y.Role, control bool) {
	controls := [...]a11y.Role{
		0: "button", 2: "checkbox", 3: a11y.Combobox, 4: a11y.Textbox, 5: a11y.Link, 7: "listitem", 11: "menuitem",
		13: "radio", 15: "slider", 16: "spinbutton", 19: "tab", 24: "treeitem", 30: a11y.Document, 31: "button", 36: "",
	}
	others := [len(controls)]a11y.Role{
		6: a11y.Image, 8: "list", 9: "menu", 10: "menubar", 12: "progressbar", 14: "scrollbar", 21: "toolbar", 23: "tree",
		28: "table", 29: a11y.Cell, 32: "window", 35: a11y.Cell, 36: "table",
	}
	if id -= 50000; id < 0 || id >= len(controls) {
		return a11y.Group, false
	}
	return cmp.Or(controls[id], others[id], a11y.Group), controls[id] != ""
}

// wholeText reads an editor's or a page's text, with its own line breaks.
func (r *Reader) wholeText(o *object) string {
	const most = 16 << 20
	pattern := patternOf(o, textPattern)
	defer pattern.release()
	var whole *object
	if pattern == nil || pattern.call(textGetDocumentRange, uintptr(unsafe.Pointer(&whole))) != nil || whole == nil {
		return ""
	}
	defer whole.release()
	return r.rangeText(whole, most)
}

func (r *Reader) rangeText(textRange *object, most uintptr) string {
	var text *uint16
	if textRange.call(rangeGetText, most, uintptr(unsafe.Pointer(&text))) != nil {
		return ""
	}
	defer func() { r.oleaut32.call("SysFreeString", uintptr(unsafe.Pointer(text))) }()
	return strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufffc", "").Replace(win.UTF16PtrToString(text))
}
