//go:build darwin

package macos

import (
	"context"

	"github.com/deskrig/deskrig/internal/desktop/a11y"
	"github.com/deskrig/deskrig/internal/desktop/driver"
)

// Glance implements a11y.Reader.
func (d *Driver) Glance(ctx context.Context, w driver.Window) a11y.Glance {
	// A question to an app cannot be cancelled, but times out by itself.
	answer := make(chan a11y.Glance, 1)
	go func() { answer <- d.glance(w) }()
	select {
	case seen := <-answer:
		return seen
	case <-ctx.Done():
		return a11y.Glance{}
	}
}

func (d *Driver) glance(w driver.Window) (seen a11y.Glance) {
	text := func(element ref, name string) string {
		value := d.attribute(element, name)
		defer d.release(value)
		return d.text(value)
	}
	d.withElement(w, func(app, root ref, _ string) {
		seen.Address = text(root, "AXDocument")
		focused := d.attribute(app, "AXFocusedUIElement")
		defer d.release(focused)
		if focused == 0 {
			return
		}
		if n, _, err := d.identify(focused); err == nil && n.Role != a11y.Password {
			seen.Selection = text(focused, "AXSelectedText")
		}
	})
	return seen
}
