//go:build windows

package windows

import (
	"cmp"
	"context"
	"image"
	"path/filepath"
	"strings"
	"time"
	"unsafe"

	win "golang.org/x/sys/windows"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/driver"
)

// Windows implements driver.Driver.
func (d *Driver) Windows(context.Context) ([]driver.Window, error) {
	const extendedStyle, toolWindow, cloakedAttribute = ^uintptr(19), 0x80, 14 // GWL_EXSTYLE is -20
	var windows []driver.Window
	shell := d.user32.call("GetShellWindow")
	for _, handle := range d.enumerate("EnumWindows", d.eachWindow, 0) {
		if handle == shell || !d.user32.holds("IsWindowVisible", handle) ||
			d.user32.call("GetWindowLongW", handle, extendedStyle)&toolWindow != 0 {
			continue
		}
		// A suspended Store app, or a window on another virtual desktop.
		var cloaked uint32
		d.dwmapi.call("DwmGetWindowAttribute", handle, cloakedAttribute, uintptr(unsafe.Pointer(&cloaked)), unsafe.Sizeof(cloaked))
		if w := d.describe(handle); cloaked == 0 && w.Title != "" {
			windows = append(windows, w)
		}
	}
	return windows, nil
}

func (d *Driver) describe(handle uintptr) driver.Window {
	if handle == 0 {
		return driver.Window{}
	}
	// For another process's window this reads the caption, and so cannot hang.
	title := make([]uint16, 512)
	d.user32.call("GetWindowTextW", handle, uintptr(unsafe.Pointer(&title[0])), uintptr(len(title)))
	w := driver.Window{
		ID: uint64(handle), Title: win.UTF16ToString(title), Focused: handle == d.user32.call("GetForegroundWindow"),
		Minimized: d.user32.holds("IsIconic", handle), Maximized: d.user32.holds("IsZoomed", handle),
	}
	if !w.Minimized {
		w.Bounds = d.visibleBounds(handle)
	}
	w.PID = d.withProcess(handle, func(process win.Handle) {
		path, size := make([]uint16, 1024), uint32(1024)
		if win.QueryFullProcessImageName(process, 0, &path[0], &size) == nil {
			name := filepath.Base(win.UTF16ToString(path))
			w.App = strings.TrimSuffix(name, filepath.Ext(name))
		}
	})
	return w
}

// withProcess lends a window's process if it can be opened, and returns its id.
func (d *Driver) withProcess(handle uintptr, use func(win.Handle)) int {
	var pid uint32
	d.user32.call("GetWindowThreadProcessId", handle, uintptr(unsafe.Pointer(&pid)))
	if process, err := win.OpenProcess(win.PROCESS_QUERY_LIMITED_INFORMATION, false, pid); err == nil {
		defer win.CloseHandle(process) //nolint:errcheck // it was opened just above
		use(process)
	}
	return int(pid)
}

// reachable fails for a window that runs as administrator when we do not:
// Windows drops input to it, and reports success.
func (d *Driver) reachable(handle uintptr) (err error) {
	d.withProcess(handle, func(process win.Handle) {
		var token win.Token
		if win.OpenProcessToken(process, win.TOKEN_QUERY, &token) != nil {
			return
		}
		defer token.Close()
		if token.IsElevated() && !win.GetCurrentProcessToken().IsElevated() {
			err = fault.New(fault.PermissionDenied,
				"That window runs as administrator, and takes no input from other programs. "+
					"Have the person do this step, or start the app without those rights.")
		}
	})
	return err
}

// outerBounds includes the invisible border by which a window is resized.
func (d *Driver) outerBounds(handle uintptr) image.Rectangle {
	var r win.Rect
	d.user32.call("GetWindowRect", handle, uintptr(unsafe.Pointer(&r)))
	return rectangle(r)
}

func (d *Driver) visibleBounds(handle uintptr) image.Rectangle {
	const extendedFrameBounds = 9
	var r win.Rect
	if uint32(d.dwmapi.call("DwmGetWindowAttribute", handle, extendedFrameBounds, uintptr(unsafe.Pointer(&r)), unsafe.Sizeof(r))) != 0 {
		return d.outerBounds(handle)
	}
	return rectangle(r)
}

func (d *Driver) windowAt(at image.Point) uintptr {
	// The POINT goes by value: in one register, or in two words on 32 bits.
	point := []uintptr{uintptr(uint64(uint32(at.X)) | uint64(uint32(at.Y))<<32), uintptr(at.Y)}
	const root = 2
	return d.user32.call("GetAncestor", d.user32.call("WindowFromPoint", point[:8/unsafe.Sizeof(point[0])]...), root)
}

// Target implements driver.Driver.
func (d *Driver) Target(_ context.Context, at *image.Point) (driver.Window, error) {
	if at == nil {
		return d.describe(d.user32.call("GetForegroundWindow")), nil
	}
	return d.describe(d.windowAt(*at)), nil
}

// Control implements driver.Driver. Its calls are those that do not wait for
// the window's app, which may hang.
func (d *Driver) Control(ctx context.Context, w driver.Window, action driver.Action, bounds image.Rectangle) error {
	const wmClose = 0x0010
	handle := uintptr(w.ID)
	if err := cmp.Or(d.attended(), d.reachable(handle)); err != nil {
		return err
	}
	show := func(how uintptr) { d.user32.call("ShowWindowAsync", handle, how) }
	switch action {
	case driver.Focus:
		if w.Minimized {
			show(win.SW_RESTORE)
		}
		// Only the process that sent the last input may change the foreground.
		if err := d.inject([]input{{}}); err != nil {
			return err
		}
		d.user32.call("SetForegroundWindow", handle)
	case driver.Minimize:
		show(win.SW_MINIMIZE)
	case driver.Maximize:
		show(win.SW_MAXIMIZE)
	case driver.Close:
		d.user32.call("PostMessageW", handle, wmClose, 0, 0)
	default:
		if w.Minimized {
			return fault.New(fault.NotReady, "The window %.80q is minimized. Focus it first.", w.Title)
		} else if w.Maximized {
			show(win.SW_RESTORE)
		}
		if _, err := driver.Poll(ctx, time.Second, func() (bool, error) { return !d.user32.holds("IsZoomed", handle), nil }); err != nil {
			return err
		}
		const noZOrder, noActivate, asynchronous = 0x0004, 0x0010, 0x4000
		outer, visible := d.outerBounds(handle), d.visibleBounds(handle)
		corner, size := bounds.Min.Add(outer.Min.Sub(visible.Min)), bounds.Size().Add(outer.Size().Sub(visible.Size()))
		d.user32.call("SetWindowPos", handle, 0, uintptr(corner.X), uintptr(corner.Y), uintptr(size.X), uintptr(size.Y),
			noZOrder|noActivate|asynchronous)
	}
	return nil
}
