//go:build darwin

package macos

import (
	"cmp"
	"context"
	"errors"
	"image"
	"slices"
	"strings"
	"unsafe"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/driver"
)

// CGWindowListOption.
const (
	onScreenOnly   uint32 = 1 << 0
	excludeDesktop uint32 = 1 << 4
)

type window struct {
	driver.Window
	// ordinary is an app's window or dialog, not the Dock, a menu or an overlay.
	ordinary bool
	// floating stays above those, as the overlay does.
	floating bool
}

// serverWindows asks the window server, which lists on-screen windows front first.
func (d *Driver) serverWindows(option uint32) []window {
	const normalLayer, floatingLayer, modalPanelLayer, leastSize = 0, 3, 8, 40
	list := d.CGWindowListCopyWindowInfo(option|excludeDesktop, 0)
	defer d.release(list)
	var windows []window
	for _, info := range d.items(list) {
		get := func(key ref) ref { return d.CFDictionaryGetValue(info, key) }
		var frame cgRect
		if get(d.KCGWindowBounds) == 0 || !d.CGRectMakeWithDictionaryRepresentation(get(d.KCGWindowBounds), &frame) ||
			d.number(get(d.KCGWindowAlpha)) == 0 {
			continue
		}
		layer := d.number(get(d.KCGWindowLayer))
		windows = append(windows, window{
			Window: driver.Window{
				ID: uint64(d.number(get(d.KCGWindowNumber))), PID: int(d.number(get(d.KCGWindowOwnerPID))),
				Title: d.text(get(d.KCGWindowName)), App: d.text(get(d.KCGWindowOwnerName)),
				Bounds: frame.rectangle(), Minimized: d.number(get(d.KCGWindowIsOnscreen)) == 0,
			},
			ordinary: (layer == normalLayer || layer == modalPanelLayer) && min(frame.Size.Width, frame.Size.Height) >= leastSize,
			floating: layer == floatingLayer,
		})
	}
	return windows
}

// withElement lends the accessibility element of a window. No public call maps
// one to the other, so they are matched by frame, and then by title.
func (d *Driver) withElement(w driver.Window, use func(app, element ref, title string)) (found bool) {
	defer d.pool()()
	app := d.AXUIElementCreateApplication(int32(w.PID))
	defer d.release(app)
	list := d.attribute(app, "AXWindows")
	defer d.release(list)
	var best ref
	var bestTitle string
	for _, element := range d.items(list) {
		d.attributes(element, []string{"AXTitle", "AXPosition", "AXSize"}, func(value func(string) ref) {
			title := d.text(value("AXTitle"))
			named := func(title string) bool { return w.Title != "" && strings.HasPrefix(title, w.Title) }
			if d.frame(value("AXPosition"), value("AXSize")) == w.Bounds && (best == 0 || named(title) && !named(bestTitle)) {
				best, bestTitle = element, title
			}
		})
	}
	if best != 0 && use != nil {
		use(app, best, bestTitle)
	}
	return best != 0
}

// titled fills in a title, which the window server withholds without the Screen
// Recording permission.
func (d *Driver) titled(w driver.Window) driver.Window {
	if w.Title == "" && w.ID != 0 {
		d.withElement(w, func(_, _ ref, title string) { w.Title = title })
	}
	return w
}

// pidOf releases the element.
func (d *Driver) pidOf(element ref) int {
	var pid int32
	if element != 0 {
		d.AXUIElementGetPid(element, &pid)
		d.release(element)
	}
	return int(pid)
}

// pidAt returns the process whose window takes a click at a point, or 0. The
// element there may be another's: WebKit runs its pages apart from their windows.
func (d *Driver) pidAt(at image.Point) int {
	var hit ref
	if d.AXUIElementCopyElementAtPosition(d.everything, float32(at.X), float32(at.Y), &hit) != axSuccess || hit == 0 {
		return 0
	}
	host := d.pidOf(d.attribute(hit, "AXWindow"))
	return cmp.Or(host, d.pidOf(hit))
}

// focused returns the place of the window that has the keyboard, or -1.
func (d *Driver) focused(onScreen []window) int {
	pid := d.pidOf(d.attribute(d.everything, "AXFocusedApplication"))
	if i := slices.IndexFunc(onScreen, func(w window) bool { return w.ordinary && (w.PID == pid || pid == 0) }); i >= 0 {
		return i
	}
	return slices.IndexFunc(onScreen, func(w window) bool { return w.PID == pid })
}

// Windows implements driver.Driver. Windows on other Spaces are left out.
func (d *Driver) Windows(ctx context.Context) ([]driver.Window, error) {
	defer d.pool()()
	monitors, err := d.Monitors(ctx)
	if err != nil {
		return nil, err
	}
	var windows []driver.Window
	onScreen := d.serverWindows(onScreenOnly)
	focused := d.focused(onScreen)
	for i, w := range onScreen {
		if w.ordinary {
			w.Focused = i == focused
			// The menu bar and the Dock keep their room.
			w.Maximized = slices.ContainsFunc(monitors, func(m driver.Monitor) bool {
				shown := w.Bounds.Intersect(m.Bounds)
				return shown.Dx() >= m.Bounds.Dx()*9/10 && shown.Dy() >= m.Bounds.Dy()*8/10
			})
			windows = append(windows, d.titled(w.Window))
		}
	}
	// The server also keeps closed windows; only accessibility tells them apart.
	for _, w := range d.serverWindows(0) {
		if w.ordinary && w.Minimized && w.Title != "" && ctx.Err() == nil && d.withElement(w.Window, nil) {
			windows = append(windows, w.Window)
		}
	}
	return windows, context.Cause(ctx)
}

// Target implements driver.Driver.
func (d *Driver) Target(_ context.Context, at *image.Point) (driver.Window, error) {
	defer d.pool()()
	onScreen := d.serverWindows(onScreenOnly)
	focused := d.focused(onScreen)
	i := focused
	if at != nil {
		// Only a hit test knows which windows let clicks through. If it names none,
		// the front one counts, since no answer would let input reach our own.
		pid := d.pidAt(*at)
		if i = slices.IndexFunc(onScreen, func(w window) bool { return at.In(w.Bounds) && w.PID == pid }); i < 0 {
			i = slices.IndexFunc(onScreen, func(w window) bool { return at.In(w.Bounds) && (w.ordinary || w.floating) })
		}
	}
	if i < 0 {
		return driver.Window{}, nil
	}
	onScreen[i].Focused = i == focused
	return d.titled(onScreen[i].Window), nil
}

// Control implements driver.Driver.
func (d *Driver) Control(ctx context.Context, w driver.Window, action driver.Action, bounds image.Rectangle) error {
	if err := d.trusted(); err != nil {
		return err
	}
	if action == driver.Maximize {
		monitors, err := d.Monitors(ctx)
		if err != nil {
			return err
		}
		for _, m := range monitors {
			if bounds.Empty() || w.Bounds.Min.Add(w.Bounds.Size().Div(2)).In(m.Bounds) {
				bounds = m.Bounds
			}
		}
	}
	status := int32(axInvalidElement)
	d.withElement(w, func(app, element ref, _ string) {
		switch action {
		case driver.Focus:
			d.setFlag(app, "AXHidden", false)
			d.setFlag(element, "AXMinimized", false)
			d.setFlag(element, "AXMain", true)
			d.AXUIElementPerformAction(element, d.name("AXRaise"))
			status = d.setFlag(app, "AXFrontmost", true)
		case driver.Minimize:
			status = d.setFlag(element, "AXMinimized", true)
		case driver.Close:
			if button := d.attribute(element, "AXCloseButton"); button != 0 {
				defer d.release(button)
				status = d.AXUIElementPerformAction(button, d.name("AXPress"))
			}
		default:
			// With this flag, which Read sets on browsers, the move is animated and
			// the resize cuts it short.
			const enhanced = "AXEnhancedUserInterface"
			flag := d.attribute(app, enhanced)
			defer d.release(flag)
			if d.number(flag) != 0 {
				d.setFlag(app, enhanced, false)
				defer d.setFlag(app, enhanced, true)
			}
			status = d.setValue(element, "AXPosition", axPoint, unsafe.Pointer(&cgPoint{float64(bounds.Min.X), float64(bounds.Min.Y)}))
			if bounds.Size() != w.Bounds.Size() {
				status = d.setValue(element, "AXSize", axSize, unsafe.Pointer(&cgSize{float64(bounds.Dx()), float64(bounds.Dy())}))
			}
		}
	})
	err := axError(status)
	if errors.Is(err, errors.ErrUnsupported) || status == axInvalidElement {
		return fault.New(fault.NotReady, "%s does not let its window %s. Use the mouse.", w.App, action)
	}
	return err
}

func (d *Driver) setValue(element ref, name string, kind uint32, from unsafe.Pointer) int32 {
	value := d.AXValueCreate(kind, from)
	defer d.release(value)
	return d.AXUIElementSetAttributeValue(element, d.name(name), value)
}
