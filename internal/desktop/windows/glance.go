//go:build windows

package windows

import (
	"cmp"
	"context"
	"runtime"
	"unsafe"

	"github.com/deskrig/deskrig/internal/desktop/a11y"
	"github.com/deskrig/deskrig/internal/desktop/driver"
)

// Glance implements a11y.Reader.
func (r *Reader) Glance(ctx context.Context, w driver.Window) a11y.Glance {
	seen, _ := await(ctx, func() (seen a11y.Glance, err error) {
		tree, err := r.readWindow(uintptr(w.ID))
		if err != nil {
			return seen, err
		}
		for n := range tree.Root.All() {
			e, held := n.Element.(*element)
			typedIn := n.Role == a11y.Textbox && n.State&a11y.Focused != 0
			if !held || (n.Role != a11y.Document && !typedIn) {
				continue
			}
			if n.Role == a11y.Document && w.Browser() { // a page's value is its address
				value, _ := r.property(e.object, elementGetCurrentPropertyValue, valueProperty) // it may have just gone
				seen.Address = cmp.Or(seen.Address, value.text)
			}
			seen.Selection = cmp.Or(seen.Selection, r.selectedText(e.object))
			runtime.KeepAlive(e)
		}
		return seen, nil
	})
	return seen
}

func (r *Reader) selectedText(o *object) string {
	pattern := patternOf(o, textPattern)
	defer pattern.release()
	var ranges, first *object
	if pattern == nil || pattern.call(textGetSelection, uintptr(unsafe.Pointer(&ranges))) != nil || ranges == nil {
		return ""
	}
	defer ranges.release()
	if ranges.call(arrayGetElement, 0, uintptr(unsafe.Pointer(&first))) != nil || first == nil {
		return ""
	}
	defer first.release()
	return r.rangeText(first, a11y.MaxSelection+1)
}
