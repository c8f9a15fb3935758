package desktop

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/driver"
)

// controlTimeout is how long a window manager may take, animation included.
const controlTimeout = 3 * time.Second

// WindowID is how agents name a window.
func WindowID(w driver.Window) string { return "w" + strconv.FormatUint(w.ID, 16) }

// Ours reports whether a window is the overlay, a consent dialog or a browser
// that shows the workbench: one where input could approve an agent's own request.
func Ours(w driver.Window) bool {
	if w.Overlay() || w.Title == "Deskrig" || strings.HasPrefix(w.Title, "Deskrig: ") {
		return true
	}
	// A browser puts its own name after the page's title.
	const mark = "— Deskrig"
	for rest, found := w.Title, true; found; {
		if _, rest, found = strings.Cut(rest, mark); found && (rest == "" || strings.HasPrefix(rest, " ")) {
			return true
		}
	}
	return false
}

func refuseOurs(w driver.Window) error {
	if Ours(w) {
		return fault.New(fault.PolicyDenied,
			"That input would go to Deskrig's own window (%.80q), which only the person may operate. Focus or click another window.",
			w.Title)
	}
	return nil
}

// Window finds a window by its id, or by part of its title or its app's name.
// The empty name is the one in use.
func (d *Desk) Window(ctx context.Context, name string) (driver.Window, error) {
	windows, err := d.driver.Windows(ctx)
	if err != nil {
		return driver.Window{}, err
	}
	return findWindow(windows, name)
}

// InUse returns the window that the person works in. They may be typing in the
// overlay about the window behind it.
func InUse(windows []driver.Window) (w driver.Window, found bool) {
	for _, inUse := range []func(driver.Window) bool{
		func(w driver.Window) bool { return w.Focused && !w.Overlay() },
		func(w driver.Window) bool { return !w.Minimized && !w.Overlay() },
	} {
		if i := slices.IndexFunc(windows, inUse); i >= 0 {
			return windows[i], true
		}
	}
	return driver.Window{}, false
}

func findWindow(windows []driver.Window, name string) (driver.Window, error) {
	if name == "" {
		if w, found := InUse(windows); found {
			return w, nil
		}
		return driver.Window{}, fault.New(fault.NotFound, "No window is open. Start an app, or name a minimized window from window_list.")
	}
	lower := strings.ToLower(name)
	for _, matches := range []func(driver.Window) bool{
		func(w driver.Window) bool { return WindowID(w) == lower },
		func(w driver.Window) bool { return w.Title == name },
		func(w driver.Window) bool { return strings.EqualFold(w.App, name) },
		func(w driver.Window) bool { return strings.Contains(strings.ToLower(w.Title+"\n"+w.App), lower) },
	} {
		found := slices.DeleteFunc(slices.Clone(windows), func(w driver.Window) bool { return !matches(w) })
		if len(found) == 1 {
			return found[0], nil
		} else if len(found) > 1 {
			return driver.Window{}, fault.New(fault.Ambiguous, "%d windows match %.80q: %s. Give one's id.", len(found), name,
				listWindows(found))
		}
	}
	return driver.Window{}, fault.New(fault.NotFound,
		"No window matches %.80q; it may have closed. See window_list for those that are open.", name)
}

func listWindows(windows []driver.Window) string {
	var names []string
	for _, w := range windows[:min(len(windows), 8)] {
		names = append(names, fmt.Sprintf("%s %.60q", WindowID(w), w.Title))
	}
	return strings.Join(names, ", ")
}

// DocumentWindow returns the browser or document window that was used last, or
// the last one of the app that is named.
func (d *Desk) DocumentWindow(ctx context.Context, app string) (driver.Window, error) {
	windows, err := d.driver.Windows(ctx)
	if err != nil {
		return driver.Window{}, err
	}
	has := func(text string) bool { return strings.Contains(strings.ToLower(text), strings.ToLower(app)) }
	for _, matches := range []func(driver.Window) bool{
		func(w driver.Window) bool { return has(w.App) && (app != "" || w.Document()) },
		func(w driver.Window) bool { return has(w.Title) && w.Document() },
	} {
		if i := slices.IndexFunc(windows, func(w driver.Window) bool { return matches(w) && !Ours(w) }); i >= 0 {
			return windows[i], nil
		}
	}
	return driver.Window{}, fault.New(fault.NotFound, "No such browser or document window is open. See window_list, and give one's app.")
}

// Place is where a window should go, in a screen's coordinates. What is nil
// stays as it is.
type Place struct {
	Screen              Screen
	X, Y, Width, Height *int
}

func (p Place) apply(bounds image.Rectangle) (image.Rectangle, error) {
	or := func(given *int) int { return *cmp.Or(given, new(int)) }
	asked := p.Screen.driverRect(image.Rect(0, 0, or(p.Width), or(p.Height)).Add(image.Pt(or(p.X), or(p.Y))))
	pick := func(given *int, asked, now int) int {
		if given == nil {
			return now
		}
		return asked
	}
	corner := image.Pt(pick(p.X, asked.Min.X, bounds.Min.X), pick(p.Y, asked.Min.Y, bounds.Min.Y))
	bounds = image.Rect(0, 0, pick(p.Width, asked.Dx(), bounds.Dx()), pick(p.Height, asked.Dy(), bounds.Dy())).Add(corner)
	if !bounds.Overlaps(p.Screen.Bounds) {
		return bounds, fault.New(fault.InvalidArgument,
			"That would put the window off monitor %d. Keep part of it within %d by %d.", p.Screen.Index, p.Screen.Size.X, p.Screen.Size.Y)
	}
	return bounds, nil
}

// Control changes a window, waits for the change to show, and returns the
// window as it then is: the zero one if it has closed.
func (c *Controller) Control(ctx context.Context, w driver.Window, action driver.Action, place Place) (driver.Window, error) {
	if err := cmp.Or(c.checkAllowed(ctx), refuseOurs(w)); err != nil {
		return w, err
	}
	var bounds image.Rectangle
	if action == driver.Move || action == driver.Resize {
		var err error
		if bounds, err = place.apply(w.Bounds); err != nil && !w.Bounds.Empty() {
			return w, err
		}
	}
	before, err := c.desk.driver.Target(ctx, nil)
	if err != nil {
		return w, err
	}
	if err := c.desk.driver.Control(ctx, w, action, bounds); err != nil {
		return w, err
	}
	var now, previous driver.Window
	done, err := driver.Poll(ctx, controlTimeout, func() (bool, error) {
		windows, err := c.desk.driver.Windows(ctx)
		previous, now = now, driver.Window{}
		if i := slices.IndexFunc(windows, func(other driver.Window) bool { return other.ID == w.ID }); i >= 0 {
			now = windows[i]
		}
		switch action {
		case driver.Focus:
			// A window with a dialog open hands the focus on to it.
			front := driver.TargetIn(windows, nil)
			return !now.Minimized && (now.Focused || front.PID == w.PID && w.PID != 0 && front.ID != before.ID), err
		case driver.Minimize:
			return now.Minimized, err
		case driver.Maximize:
			return now.Maximized && now == previous, err
		case driver.Close:
			return now.ID == 0, err
		}
		// An app may round its size, to whole characters or to its least.
		return now.Bounds == bounds || !w.Maximized && now.Bounds != w.Bounds && now == previous, err
	})
	switch {
	case err != nil, done, action != driver.Close && action != driver.Focus && now.Bounds != w.Bounds:
		return now, err
	case action == driver.Close:
		return now, fault.New(fault.NotReady,
			"The window %.80q was asked to close but is still open; it may be asking about unsaved work. Look with get_screenshot.",
			w.Title)
	}
	return now, fault.New(fault.NotReady,
		"The window %.80q did not %s: its app or the window manager refused. Look with get_screenshot.", w.Title, action)
}
