//go:build purego && gtk3

package window

import (
	"context"
	"errors"
	"fmt"
	"image"
	"os"
	"unsafe"

	"github.com/ebitengine/purego"
	"github.com/wailsapp/wails/v3/pkg/application"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/sessionbus"
	"github.com/deskrig/deskrig/internal/companion/overlay"
	"github.com/deskrig/deskrig/internal/desktop/driver"
)

// gdkUtility is GDK_WINDOW_TYPE_HINT_UTILITY, which tiling managers leave floating.
const gdkUtility = 5

// system is what Wails does not offer. But for keysHidden, its methods run on
// the main thread.
type system struct {
	widget uintptr
	opaque bool
	shape  [][4]int32

	// before is the window that had the focus when the overlay took it.
	before uintptr

	setAcceptFocus, setFocusOnMap, setSkipTaskbar, setSkipPager func(window uintptr, on bool)
	setTypeHint                                                 func(window uintptr, hint int32)
	stick, showAll, unref, destroyRegion                        func(uintptr)
	present, focusWindow                                        func(window uintptr, time uint32)
	isActive                                                    func(uintptr) bool
	screenOf, gdkWindowOf, activeWindow, displayOf, xDisplayOf  func(uintptr) uintptr
	serverTime                                                  func(gdkWindow uintptr) uint32
	newRegion                                                   func(boxes unsafe.Pointer, count int32) uintptr
	setInputShape, setShape                                     func(widget, region uintptr)
	queryKeymap                                                 func(xDisplay uintptr, keys *[32]byte) int32

	connect                  func(instance uintptr, signal string, handler, data, destroy uintptr, flags uint32) uint64
	getPointer               func(display, screen uintptr, x, y *int32, mask uintptr)
	resolutionOf             func(screen uintptr) float64
	trapErrors, ignoreErrors func()
}

func openSystem() (*system, error) {
	// Its symbols include those of GTK, cairo and Xlib, which it links.
	library, err := purego.Dlopen("libwebkit2gtk-4.1.so.0", purego.RTLD_NOW|purego.RTLD_GLOBAL)
	if err != nil {
		return nil, fault.New(fault.Unavailable,
			"The overlay needs WebKitGTK (%w). "+
				"Install libwebkit2gtk-4.1-0 (Debian, Ubuntu), webkit2gtk4.1 (Fedora) or webkit2gtk-4.1 (Arch). "+
				"`deskrig open` has the same panel.", err)
	}
	composited, err := hasCompositor(library)
	if err != nil {
		return nil, err
	}
	announce()
	// A Wayland window can neither place itself nor stay on top. For NVIDIA's drivers
	// Wails turns on the plain renderer; passing frames through memory suits them too.
	if err := errors.Join(os.Setenv("GDK_BACKEND", "x11"), os.Unsetenv("WEBKIT_DISABLE_DMABUF_RENDERER"),
		os.Setenv("WEBKIT_DMABUF_RENDERER_FORCE_SHM", "1")); err != nil {
		return nil, err
	}
	s := &system{opaque: !composited}
	for name, function := range map[string]any{
		"gtk_window_set_accept_focus": &s.setAcceptFocus, "gtk_window_set_focus_on_map": &s.setFocusOnMap,
		"gtk_window_set_skip_taskbar_hint": &s.setSkipTaskbar, "gtk_window_set_skip_pager_hint": &s.setSkipPager,
		"gtk_window_set_type_hint": &s.setTypeHint, "gtk_window_stick": &s.stick, "gtk_widget_show_all": &s.showAll,
		"gtk_window_present_with_time": &s.present, "gdk_window_focus": &s.focusWindow, "gtk_window_is_active": &s.isActive,
		"gtk_widget_get_screen": &s.screenOf, "gtk_widget_get_window": &s.gdkWindowOf, "gtk_widget_get_display": &s.displayOf,
		"gdk_screen_get_active_window": &s.activeWindow, "g_object_unref": &s.unref,
		"gdk_x11_display_get_xdisplay": &s.xDisplayOf, "gdk_x11_get_server_time": &s.serverTime, "XQueryKeymap": &s.queryKeymap,
		"cairo_region_create_rectangles": &s.newRegion, "cairo_region_destroy": &s.destroyRegion,
		"gtk_widget_input_shape_combine_region": &s.setInputShape, "gtk_widget_shape_combine_region": &s.setShape,
		"gdk_error_trap_push": &s.trapErrors, "gdk_error_trap_pop_ignored": &s.ignoreErrors,
		"gdk_display_get_pointer":   &s.getPointer,
		"gdk_screen_get_resolution": &s.resolutionOf, "g_signal_connect_data": &s.connect,
	} {
		purego.RegisterLibFunc(function, library, name)
	}
	return s, nil
}

// announce takes a name on the session bus for as long as this program runs, which
// tells a daemon on Wayland to keep agents' input off our window. Without a bus, the
// daemon always looks for it.
func announce() {
	if bus, err := sessionbus.Open(context.Background(), os.Environ()); err == nil {
		_, _ = bus.RequestName(fmt.Sprint(driver.OverlayBusName, "p", os.Getpid()), 0) // nobody else has our pid
	}
}

// hasCompositor asks the X server itself, since the answer is needed before GTK starts.
func hasCompositor(library uintptr) (bool, error) {
	var (
		initThreads          func() int32
		open                 func(name uintptr) uintptr
		screenOf, disconnect func(display uintptr) int32
		atom                 func(display uintptr, name string, onlyIfExists int32) uintptr
		owner                func(display, selection uintptr) uintptr
	)
	for name, function := range map[string]any{
		"XInitThreads": &initThreads, "XOpenDisplay": &open, "XDefaultScreen": &screenOf, "XCloseDisplay": &disconnect,
		"XInternAtom": &atom, "XGetSelectionOwner": &owner,
	} {
		purego.RegisterLibFunc(function, library, name)
	}
	initThreads()
	display := open(0)
	if display == 0 {
		return false, fault.New(fault.Unavailable,
			"The overlay needs X11 or XWayland, and DISPLAY (%q) leads to neither. Run `deskrig companion` on your desktop. "+
				"`deskrig open` has the same panel.", os.Getenv("DISPLAY"))
	}
	defer disconnect(display)
	return owner(display, atom(display, fmt.Sprint("_NET_WM_CM_S", screenOf(display)), 0)) != 0, nil
}

// isOpaque reports whether this desktop cannot blend the window with what is behind it.
func (s *system) isOpaque() bool { return s.opaque }

func (s *system) adopt(view *application.WebviewWindow) {
	s.widget = uintptr(view.NativeWindow())
	s.setAcceptFocus(s.widget, false)
	s.setFocusOnMap(s.widget, false)
	s.setSkipTaskbar(s.widget, true)
	s.setSkipPager(s.widget, true)
	s.setTypeHint(s.widget, gdkUtility)
	s.stick(s.widget)
	// A window manager may pass a shape on to its frame only when it changes.
	s.connect(s.widget, "map-event", purego.NewCallback(func(_, _, _ uintptr) uintptr { s.cut(); return 0 }), 0, 0, 0)
}

// zoom is above 1 on a desktop that is scaled by its font size, as at 150%: the
// webview follows that, and GTK does not.
func (s *system) zoom() float64 {
	if dpi := s.resolutionOf(s.screenOf(s.widget)); dpi > 0 {
		return dpi / 96
	}
	return 1
}

func (s *system) show() { s.showAll(s.widget) }

func (s *system) reshape(shape []image.Rectangle) {
	s.shape = make([][4]int32, len(shape))
	for i, box := range shape {
		s.shape[i] = [4]int32{int32(box.Min.X), int32(box.Min.Y), int32(box.Dx()), int32(box.Dy())}
	}
	s.cut()
}

func (s *system) cut() {
	region := s.newRegion(unsafe.Pointer(unsafe.SliceData(s.shape)), int32(len(s.shape)))
	defer s.destroyRegion(region)
	s.setInputShape(s.widget, region)
	if s.opaque {
		s.setShape(s.widget, region)
	}
}

// focus takes the keyboard, or gives it back unless the person has moved it on.
func (s *system) focus(take bool) {
	// A window manager grants only a request that is newer than the last input.
	now, active := s.serverTime(s.gdkWindowOf(s.widget)), s.isActive(s.widget)
	s.setAcceptFocus(s.widget, take)
	if take && active {
		return
	}
	if s.before != 0 {
		if active {
			s.trapErrors() // it may have been closed
			s.focusWindow(s.before, now)
			s.ignoreErrors()
		}
		s.unref(s.before)
		s.before = 0
	}
	if take {
		s.before = s.activeWindow(s.screenOf(s.widget))
		s.present(s.widget, now)
	}
}

func (s *system) pointer() image.Point {
	var x, y int32
	s.getPointer(s.displayOf(s.widget), 0, &x, &y, 0)
	return image.Pt(int(x), int(y))
}

// keysHidden is true on Wayland, where XWayland sees only its own windows' keys.
func (*system) keysHidden() bool { return overlay.OnWayland(os.Environ()) }

func (s *system) keysDown() (keys []int) {
	var bits [32]byte
	s.queryKeymap(s.xDisplayOf(s.displayOf(s.widget)), &bits)
	for key := range 8 * len(bits) {
		if bits[key/8]>>(key%8)&1 != 0 {
			keys = append(keys, key)
		}
	}
	return keys
}
