//go:build linux

package x11

import (
	"context"
	"image"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/desktop/x11/xconn"
)

// Locker implements driver.LockChecker. While the screen stays unlocked it asks
// the server nothing: an event says when to look again.
func (d *Driver) Locker(ctx context.Context) (string, error) {
	if d.unlocked.Swap(true) {
		return "", nil
	}
	const substructureNotifyMask = 0x80000
	d.conn.Post(selectInput(d.conn.Root, substructureNotifyMask|propertyChangeMask))
	name, err := d.findLocker(ctx)
	if name != "" || err != nil {
		d.unlocked.Store(false)
	}
	return name, err
}

// mayLock reports whether an event can be the start of a lock.
func (d *Driver) mayLock(event xconn.Message) bool {
	return event.Kind() == mapNotify || (event.Kind() == propertyNotify && event.U32(4) == d.conn.Root)
}

func (d *Driver) findLocker(ctx context.Context) (string, error) {
	tree, err := d.conn.Ask(queryTree(d.conn.Root)).Reply(ctx)
	if err != nil {
		return "", err
	}
	size, err := d.conn.Ask(getGeometry(d.conn.Root)).Reply(ctx)
	if err != nil {
		return "", err
	}
	// XScreenSaver's first word here is the atom LOCK or BLANK, or else 0.
	status, err := propertyOf(ctx, d.askProperty(ctx, d.conn.Root, "_SCREENSAVER_STATUS"))
	if err != nil {
		return "", err
	}
	ids := treeChildren(tree)
	var requests []xconn.Request
	for _, id := range ids {
		requests = append(requests, xconn.NewRequest(getWindowAttributes, 0, id))
	}
	// A locker covers the screen with a window that the window manager leaves alone.
	for i, asked := range d.conn.AskEach(requests...) {
		attributes, err := asked.Reply(ctx)
		if overrideRedirect := attributes.U8(27) != 0; err != nil || !overrideRedirect || attributes.U8(26) != viewable {
			continue
		}
		w, err := d.describe(ctx, ids[i])
		if err != nil {
			return "", err
		}
		name := strings.ToLower(w.App)
		switch {
		case slices.Contains([]string{"i3lock", "xsecurelock", "xlock"}, name):
			return name, nil
		case status.data.U32(0) != none && w.Bounds.Dx() >= smallestMonitor: // the status outlives a crash, the window does not
			return "xscreensaver", nil
		case name == "" && (image.Rectangle{Max: geometrySize(size)}).In(w.outer) && d.keyboardGrabbed(ctx): // as slock is
			return "a screen locker", nil
		}
	}
	return "", context.Cause(ctx)
}

// smallestMonitor is a width in pixels that tells a cover from a helper window.
const smallestMonitor = 320

// keyboardGrabbed reports whether another program takes all keys.
func (d *Driver) keyboardGrabbed(ctx context.Context) bool {
	const grabKeyboard, ungrabKeyboard, asynchronous, success = 31, 32, byte(1), 0
	asked := d.conn.Ask(xconn.NewRequest(grabKeyboard, 0, d.conn.Root, currentTime, asynchronous, asynchronous))
	d.conn.Post(xconn.NewRequest(ungrabKeyboard, 0, currentTime))
	status, err := asked.Reply(ctx)
	return err == nil && status.U8(1) != success
}
