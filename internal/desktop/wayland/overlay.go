//go:build linux

package wayland

import (
	"context"
	"image"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/sessionbus"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/x11"
)

// Overlay implements driver.OverlayFinder. The overlay is an X11 window, so
// XWayland tells where it is, though the compositor does not.
func (d *Driver) Overlay(ctx context.Context) (driver.Overlay, error) {
	// Connecting would start an XWayland that runs on demand.
	running, busErr := d.overlayIsRunning(ctx)
	if busErr == nil && !running {
		return driver.Overlay{}, nil
	}
	layout, err := d.layout(ctx)
	if err != nil {
		return driver.Overlay{}, err
	}
	overlay, err := x11.FindOverlay(ctx, d.env(), layout)
	if err != nil && running {
		return overlay, fault.New(fault.Unavailable, "Deskrig's overlay is on the screen, and its place cannot be found out. %w", err)
	}
	return overlay, context.Cause(ctx)
}

// overlayIsRunning looks for the name that each overlay takes on the session bus.
func (d *Driver) overlayIsRunning(ctx context.Context) (bool, error) {
	bus, err := sessionbus.Open(ctx, d.env())
	if err != nil {
		return false, err
	}
	defer bus.Close()
	var names []string
	err = bus.BusObject().CallWithContext(ctx, "org.freedesktop.DBus.ListNames", 0).Store(&names)
	return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, driver.OverlayBusName) }), err
}

// reaches reports whether a click at a point or, for nil, a key would go to the overlay.
func reaches(overlay driver.Overlay, at *image.Point) bool {
	if at == nil {
		return overlay.Focused
	}
	return slices.ContainsFunc(overlay.Shape, at.In)
}
