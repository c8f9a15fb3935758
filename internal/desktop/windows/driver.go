//go:build windows

// Package windows drives a Windows desktop: pixels through GDI, input through
// SendInput, trees through UI Automation. It knows nothing of agents or
// screenshots' sizes.
package windows

import (
	"context"
	"fmt"
	"sync"
	"unsafe"

	win "golang.org/x/sys/windows"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/picture"
)

// Driver is the desktop of this process's session.
type Driver struct {
	user32, gdi32, shcore, dwmapi, wtsapi32 library

	// The system has room for few callbacks, and never frees one, so these two
	// serve every enumeration. They add to listed, under listing.
	eachMonitor, eachWindow uintptr
	listing                 sync.Mutex
	listed                  []uintptr

	// pixels holds the last capture.
	pixels picture.Frame
}

// library is a system DLL whose functions are found on first use.
type library struct {
	dll   *win.LazyDLL
	procs *sync.Map
}

func newLibrary(name string) library { return library{win.NewLazySystemDLL(name), new(sync.Map)} }

// call returns missing if this Windows lacks the function.
//
//go:uintptrescapes
func (l library) call(name string, args ...uintptr) uintptr {
	known, ok := l.procs.Load(name)
	if !ok {
		known, _ = l.procs.LoadOrStore(name, l.dll.NewProc(name))
	}
	proc := known.(*win.LazyProc)
	if proc.Find() != nil {
		return missing
	}
	result, _, _ := proc.Call(args...)
	return result
}

// missing is E_NOTIMPL: only functions that return an HRESULT may be absent.
const missing = 0x80004001

// holds calls a function that returns a BOOL, which fills only 32 bits.
//
//go:uintptrescapes
func (l library) holds(name string, args ...uintptr) bool { return uint32(l.call(name, args...)) != 0 }

// Open prepares the process for the desktop.
func Open() *Driver {
	d := &Driver{
		user32: newLibrary("user32.dll"), gdi32: newLibrary("gdi32.dll"), shcore: newLibrary("shcore.dll"),
		dwmapi:   newLibrary("dwmapi.dll"),
		wtsapi32: newLibrary("wtsapi32.dll"),
	}
	// Otherwise Windows scales coordinates, differently on each monitor.
	const perMonitorAwareV2, perMonitorAware = ^uintptr(3), 2
	if result := d.user32.call("SetProcessDpiAwarenessContext", perMonitorAwareV2); result == missing || uint32(result) == 0 {
		d.shcore.call("SetProcessDpiAwareness", perMonitorAware)
	}
	add := func(handle uintptr) uintptr {
		d.listed = append(d.listed, handle)
		return 1
	}
	d.eachMonitor = win.NewCallback(func(monitor, _, _, _ uintptr) uintptr { return add(monitor) })
	d.eachWindow = win.NewCallback(func(window, _ uintptr) uintptr { return add(window) })
	return d
}

// enumerate calls a function of user32 that takes one of the callbacks.
func (d *Driver) enumerate(function string, args ...uintptr) []uintptr {
	d.listing.Lock()
	defer d.listing.Unlock()
	d.listed = nil
	d.user32.call(function, args...)
	return d.listed
}

// attended fails where captures would be black and input lost.
func (d *Driver) attended() error {
	const readObjects, objectName = 1, 2
	name := make([]uint16, 64)
	if desktop := d.user32.call("OpenInputDesktop", 0, 0, readObjects); desktop != 0 {
		d.user32.call("GetUserObjectInformationW", desktop, objectName, uintptr(unsafe.Pointer(&name[0])), uintptr(2*len(name)), 0)
		d.user32.call("CloseDesktop", desktop)
	}
	if shown := win.UTF16ToString(name); shown == "" || shown == "Winlogon" || shown == "Screen-saver" || d.locked() {
		return fault.New(fault.Unavailable,
			"The desktop is out of reach: it is locked, a UAC prompt is open, or Deskrig was started outside it, as over ssh. "+
				"Unlock it, or start Deskrig from it.")
	}
	return nil
}

// sessionInfo is the start of WTSINFOEXW, whose union is aligned to 8 bytes.
type sessionInfo struct{ level, _, _, _, flags uint32 }

// locked asks the session, since the lock screen is on the ordinary desktop
// until it asks for the password.
func (d *Driver) locked() bool {
	const currentSession, sessionInfoEx, stateLock = 0xffffffff, 25, 0
	var info *sessionInfo
	var size uint32
	if !d.wtsapi32.holds("WTSQuerySessionInformationW", 0, currentSession, sessionInfoEx, uintptr(unsafe.Pointer(&info)),
		uintptr(unsafe.Pointer(&size))) || info == nil {
		return false
	}
	defer win.WTSFreeMemory(uintptr(unsafe.Pointer(info)))
	return uintptr(size) >= unsafe.Sizeof(*info) && info.level == 1 && info.flags == stateLock
}

// Name implements driver.Driver.
func (d *Driver) Name() string { return "Windows" }

// Permissions implements driver.Driver.
func (d *Driver) Permissions(context.Context) (all []driver.Permission) {
	err := d.attended()
	for _, name := range []string{driver.CanCapture, driver.CanInput, driver.CanWindows, driver.CanSeeEsc} {
		all = append(all, driver.Check(name, err == nil, fmt.Sprint(err)))
	}
	return all
}

// Alive implements driver.Driver.
func (d *Driver) Alive() bool { return true }

// Close implements driver.Driver.
func (d *Driver) Close() {}
