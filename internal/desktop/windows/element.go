//go:build windows

package windows

import (
	"context"
	"errors"
	"runtime"
	"unsafe"

	win "golang.org/x/sys/windows"

	"github.com/deskrig/deskrig/internal/desktop/a11y"
)

// Pattern ids of UI Automation.
const (
	invokePattern, valuePattern, expandPattern, selectionItemPattern = 10000, 10002, 10005, 10010
	textPattern, togglePattern, scrollItemPattern, legacyPattern     = 10014, 10015, 10017, 10018
)

// patternOf returns an interface that the caller releases, or nil.
func patternOf(o *object, id uintptr) (pattern *object) {
	iface := guid(map[uintptr]string{
		invokePattern:        "fb377fbe-8ea6-46d5-9c73-6499642d3059",
		valuePattern:         "a94cd8b1-0844-4cd6-9d2d-640537ab39e9",
		expandPattern:        "619be086-1f4e-4ee4-bafa-210128738730",
		selectionItemPattern: "a8efa66a-0fda-421a-9194-38021f3578ea",
		textPattern:          "32eba289-3583-42c9-9c59-3b6d9a1e9b6a",
		togglePattern:        "94cf8058-9b8d-4ab9-8bfd-4cd0a33c8c70",
		scrollItemPattern:    "b488300f-d015-4f19-9c29-bb595e3645ef",
		legacyPattern:        "828055ad-355b-4435-86d5-3b51c14a9b1b",
	}[id])
	if o.call(elementGetCurrentPatternAs, id, uintptr(unsafe.Pointer(iface)), uintptr(unsafe.Pointer(&pattern))) != nil {
		return nil
	}
	return pattern
}

// element keeps an IUIAutomationElement until it is garbage.
type element struct {
	reader *Reader
	object *object
	key    string
}

func (r *Reader) hold(o *object, key string) *element {
	_ = o.call(unknownAddRef) // it returns a count
	e := &element{r, o, key}
	runtime.AddCleanup(e, (*object).release, o)
	return e
}

// Key implements a11y.Element.
func (e *element) Key() string { return e.key }

// Inspect implements a11y.Element.
func (e *element) Inspect(ctx context.Context) (*a11y.Node, error) {
	return await(ctx, func() (*a11y.Node, error) {
		defer runtime.KeepAlive(e)
		return e.reader.identify(e.object, elementGetCurrentPropertyValue)
	})
}

// Act implements a11y.Element.
func (e *element) Act(ctx context.Context, action a11y.Action, text string) error {
	_, err := await(ctx, func() (struct{}, error) {
		defer runtime.KeepAlive(e)
		return struct{}{}, e.act(action, text)
	})
	return err
}

func (e *element) act(action a11y.Action, text string) error {
	// Each pattern's main method comes first: Invoke, Toggle, Select, Expand,
	// ScrollIntoView, SetValue. Collapse and DoDefaultAction come second.
	const first, second, expanded = 3, 4, 1
	switch action {
	case a11y.Focus:
		return e.object.call(elementSetFocus)
	case a11y.ScrollTo:
		return e.use(scrollItemPattern, first)
	case a11y.SetText:
		units, err := win.UTF16PtrFromString(text)
		if err != nil {
			return err
		}
		value := e.reader.oleaut32.call("SysAllocString", uintptr(unsafe.Pointer(units)))
		defer e.reader.oleaut32.call("SysFreeString", value)
		return e.use(valuePattern, first, value)
	}
	unfold := first
	if state, _ := e.reader.property(e.object, elementGetCurrentPropertyValue, expandState); state.number == expanded {
		unfold = second
	}
	for _, way := range [][2]int{{togglePattern, first}, {invokePattern, first}, {selectionItemPattern, first}, {expandPattern, unfold},
		{legacyPattern, second}} {
		if err := e.use(uintptr(way[0]), way[1]); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	return errors.ErrUnsupported
}

func (e *element) use(id uintptr, method int, args ...uintptr) error {
	pattern := patternOf(e.object, id)
	if pattern == nil {
		return errors.ErrUnsupported
	}
	defer pattern.release()
	return pattern.call(method, args...)
}
