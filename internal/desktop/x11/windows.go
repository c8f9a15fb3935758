//go:build linux

package x11

import (
	"context"
	"errors"
	"image"
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/x11/xconn"
)

const (
	maxProperty = 16 << 10

	// A request, and the map state that its reply gives for a window on the screen.
	getWindowAttributes, viewable = 3, 2
)

func (d *Driver) askProperty(ctx context.Context, window uint32, name string) *xconn.Pending {
	return d.conn.Ask(getProperty(window, d.conn.Atom(ctx, name), maxProperty))
}

// managed reports whether a window manager runs.
func (d *Driver) managed(ctx context.Context) bool {
	check, _ := propertyOf(ctx, d.askProperty(ctx, d.conn.Root, "_NET_SUPPORTING_WM_CHECK"))
	return len(check.data) > 0
}

// Windows implements driver.Driver.
func (d *Driver) Windows(ctx context.Context) ([]driver.Window, error) {
	stack, err := propertyOf(ctx, d.askProperty(ctx, d.conn.Root, "_NET_CLIENT_LIST_STACKING"))
	if err != nil {
		return nil, err
	}
	ids, listed := stack.data.Words(), stack.kind != none
	if !listed {
		// Tiling managers may list only by age; without a manager, ask the server.
		if stack, err = propertyOf(ctx, d.askProperty(ctx, d.conn.Root, "_NET_CLIENT_LIST")); err != nil {
			return nil, err
		}
		if ids, listed = stack.data.Words(), stack.kind != none; !listed {
			tree, err := d.conn.Ask(queryTree(d.conn.Root)).Reply(ctx)
			if err != nil {
				return nil, err
			}
			ids = treeChildren(tree)
		}
	}
	focused, err := d.focused(ctx)
	if err != nil {
		return nil, err
	}
	var windows []driver.Window
	for _, id := range slices.Backward(ids) {
		w, err := d.describe(ctx, id)
		if err != nil {
			return nil, err
		}
		if w.ID != 0 && !w.isPanel && (listed || w.App != "" && !w.Minimized) {
			w.Focused = id == focused
			windows = append(windows, w.Window)
		}
	}
	return windows, nil
}

type window struct {
	driver.Window
	// inner is the app's own area, and outer adds what the manager draws around it.
	inner, outer image.Rectangle
	// isPanel marks a dock or the desktop's background.
	isPanel bool
}

// describe returns the zero window for one that has just closed.
func (d *Driver) describe(ctx context.Context, id uint32) (window, error) {
	names := []string{"_NET_WM_NAME", "WM_NAME", "WM_CLASS", "_NET_WM_PID", "_NET_WM_STATE", "_NET_WM_WINDOW_TYPE", "_NET_FRAME_EXTENTS",
		"_GTK_FRAME_EXTENTS"}
	var requests []xconn.Request
	for _, name := range names {
		requests = append(requests, getProperty(id, d.conn.Atom(ctx, name), maxProperty))
	}
	asked := d.conn.AskEach(append(requests, xconn.NewRequest(getWindowAttributes, 0, id), getGeometry(id),
		translateCoordinates(id, d.conn.Root, image.Point{}))...)
	askedAttributes, askedSize := asked[len(names)], asked[len(names)+1]
	corner, err := asked[len(names)+2].Reply(ctx)
	if _, gone := errors.AsType[xconn.Error](err); gone {
		return window{}, nil
	} else if err != nil {
		return window{}, err
	}
	// The last reply has come, so the earlier ones have, and without error.
	attributes, _ := askedAttributes.Reply(ctx)
	size, _ := askedSize.Reply(ctx)
	value := func(name string) xconn.Message {
		p, _ := propertyOf(ctx, asked[slices.Index(names, name)])
		if name == "WM_NAME" && p.kind != d.conn.Atom(ctx, "UTF8_STRING") {
			return []byte(compoundText(p.data))
		}
		return p.data
	}
	has := func(list, item string) bool { return slices.Contains(value(list).Words(), d.conn.Atom(ctx, item)) }
	grow := func(r image.Rectangle, by xconn.Message, sign int) image.Rectangle {
		return image.Rect(r.Min.X-sign*by.I16(0), r.Min.Y-sign*by.I16(8), r.Max.X+sign*by.I16(4), r.Max.Y+sign*by.I16(12))
	}

	title := value("_NET_WM_NAME")
	if len(title) == 0 {
		title = value("WM_NAME")
	}
	_, class, _ := strings.Cut(strings.TrimRight(string(value("WM_CLASS")), "\x00"), "\x00")
	inner := image.Rectangle{Max: geometrySize(size)}.Add(image.Pt(corner.I16(12), corner.I16(14)))
	outer := grow(inner, value("_NET_FRAME_EXTENTS"), 1)
	return window{
		Window: driver.Window{
			ID: uint64(id), Title: strings.ToValidUTF8(string(title), "\uFFFD"), App: class, PID: int(value("_NET_WM_PID").U32(0)),
			// GTK counts the shadow that it draws as part of its window.
			Bounds:    grow(outer, value("_GTK_FRAME_EXTENTS"), -1),
			Minimized: attributes.U8(26) != viewable || has("_NET_WM_STATE", "_NET_WM_STATE_HIDDEN"),
			Maximized: has("_NET_WM_STATE", "_NET_WM_STATE_MAXIMIZED_VERT") && has("_NET_WM_STATE", "_NET_WM_STATE_MAXIMIZED_HORZ"),
		},
		inner:   inner,
		outer:   outer,
		isPanel: has("_NET_WM_WINDOW_TYPE", "_NET_WM_WINDOW_TYPE_DOCK") || has("_NET_WM_WINDOW_TYPE", "_NET_WM_WINDOW_TYPE_DESKTOP"),
	}, nil
}

// Target implements driver.Driver. It asks the server and not the window
// manager, which knows neither overlays nor the holes in their input shapes.
func (d *Driver) Target(ctx context.Context, at *image.Point) (driver.Window, error) {
	focused, err := d.focused(ctx)
	id := focused
	if err == nil && at != nil {
		id, err = d.appAt(ctx, *at)
	}
	if err != nil || id == none {
		return driver.Window{}, err
	}
	w, err := d.describe(ctx, id)
	w.Focused = id == focused
	return w.Window, err
}

// isApp tells an app's top-level window from a frame or a widget.
func (d *Driver) isApp(ctx context.Context, id uint32) bool {
	class, _ := propertyOf(ctx, d.conn.Ask(getProperty(id, atomWMClass, 4)))
	return class.kind != none
}

// focused returns the app's window that keys go to.
func (d *Driver) focused(ctx context.Context) (uint32, error) {
	const pointerRoot = 1
	focus, err := d.conn.Ask(xconn.GetInputFocus()).Reply(ctx)
	if err != nil {
		return none, err
	}
	id := focus.U32(8)
	if id == pointerRoot || id == d.conn.Root {
		at, err := d.Pointer(ctx)
		if err != nil {
			return none, err
		}
		return d.appAt(ctx, at)
	}
	for id != none && !d.isApp(ctx, id) {
		tree, err := d.conn.Ask(queryTree(id)).Reply(ctx)
		if err != nil {
			return none, context.Cause(ctx) // otherwise it has just closed
		}
		id = tree.U32(12)
	}
	return id, nil
}

// appAt returns the app's window under a point, or whose frame is.
func (d *Driver) appAt(ctx context.Context, at image.Point) (uint32, error) {
	under, err := d.conn.Ask(translateCoordinates(d.conn.Root, d.conn.Root, at)).Reply(ctx)
	if err != nil || under.U32(8) == none {
		return none, err
	}
	// A manager puts the app's window a level or two inside its frame.
	level := []uint32{under.U32(8)}
	for range 4 {
		var requests []xconn.Request
		for _, id := range level {
			requests = append(requests, getProperty(id, atomWMClass, 4))
		}
		asked := d.conn.AskEach(requests...)
		for i, id := range level {
			if class, _ := propertyOf(ctx, asked[i]); class.kind != none {
				return id, nil
			}
		}
		var next []uint32
		for _, id := range level {
			if tree, err := d.conn.Ask(queryTree(id)).Reply(ctx); err == nil {
				next = append(next, treeChildren(tree)...)
			}
		}
		level = next
	}
	return none, context.Cause(ctx)
}

// Control implements driver.Driver.
func (d *Driver) Control(ctx context.Context, w driver.Window, action driver.Action, bounds image.Rectangle) error {
	if !d.managed(ctx) {
		return fault.New(fault.Unavailable,
			"No window manager runs on this display, so windows cannot be controlled. Start one, such as openbox.")
	}
	// A pager acts for the person, so focus-stealing rules do not hold it back.
	const fromPager, iconic, remove, add, everyDesktop = 2, 3, 0, 1, 0xffffffff
	message := func(name string, data ...uint32) xconn.Request {
		const substructureMasks = 0x180000
		return sendEvent(d.conn.Root, substructureMasks, clientMessage, byte(32), uint16(0), uint32(w.ID), d.conn.Atom(ctx, name), data)
	}
	maximize := func(change uint32) xconn.Request {
		return message("_NET_WM_STATE", change, d.conn.Atom(ctx, "_NET_WM_STATE_MAXIMIZED_VERT"),
			d.conn.Atom(ctx, "_NET_WM_STATE_MAXIMIZED_HORZ"), fromPager)
	}
	switch action {
	case driver.Focus:
		desktop, _ := propertyOf(ctx, d.askProperty(ctx, uint32(w.ID), "_NET_WM_DESKTOP"))
		if w.Minimized && len(desktop.data) > 0 && desktop.data.U32(0) != everyDesktop {
			d.conn.Post(message("_NET_CURRENT_DESKTOP", desktop.data.U32(0), currentTime))
		}
		return d.conn.Do(ctx, message("_NET_ACTIVE_WINDOW", fromPager, currentTime))
	case driver.Minimize:
		return d.conn.Do(ctx, message("WM_CHANGE_STATE", iconic))
	case driver.Maximize:
		return d.conn.Do(ctx, maximize(add))
	case driver.Close:
		return d.conn.Do(ctx, message("_NET_CLOSE_WINDOW", currentTime, fromPager))
	}
	if w.Maximized {
		// The frame's extents change when the window is restored.
		d.conn.Post(maximize(remove))
	}
	var now window
	if _, err := driver.Poll(ctx, time.Second, func() (restored bool, err error) {
		now, err = d.describe(ctx, uint32(w.ID))
		return !now.Maximized, err
	}); err != nil {
		return err
	}
	// The manager takes the corner of the frame, but the size of the app's area.
	const northWestGravity, allFour = 1, 0xf << 8
	corner := bounds.Min.Add(now.outer.Min.Sub(now.Bounds.Min))
	size := bounds.Size().Add(now.inner.Size().Sub(now.Bounds.Size()))
	return d.conn.Do(ctx, message("_NET_MOVERESIZE_WINDOW", northWestGravity|allFour|fromPager<<12, uint32(corner.X), uint32(corner.Y),
		uint32(max(1, size.X)), uint32(max(1, size.Y))))
}
