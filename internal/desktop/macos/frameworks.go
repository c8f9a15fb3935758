//go:build darwin

package macos

import (
	"reflect"
	"runtime"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// ref is any CFTypeRef. One from a function with Create or Copy in its name must
// be released; one from a Get function lives as long as its container.
type ref uintptr

type cgPoint struct{ X, Y float64 }

type cgSize struct{ Width, Height float64 }

type cgRect struct {
	Origin cgPoint
	Size   cgSize
}

// system is the C functions and constants in use, by their own names. CFIndex is
// int, size_t and CFTypeID are uint, and enums have their declared widths.
type system struct {
	CFRetain             func(ref) ref
	CFRelease            func(ref)
	CFHash               func(ref) uint
	CFGetTypeID          func(ref) uint
	CFStringGetTypeID    func() uint
	CFNumberGetTypeID    func() uint
	CFBooleanGetTypeID   func() uint
	CFArrayGetTypeID     func() uint
	CFBooleanGetValue    func(ref) bool
	CFNumberGetValue     func(number ref, kind int, into *float64) bool
	CFDictionaryGetValue func(dictionary, key ref) ref

	CFStringCreateWithCharacters func(allocator ref, chars *uint16, count int) ref
	CFStringGetLength            func(ref) int
	// A CFRange travels in two registers, as two integers do.
	CFStringGetCharacters  func(text ref, location, length int, into *uint16)
	CFArrayCreate          func(allocator ref, values *ref, count int, callbacks uintptr) ref
	CFArrayGetCount        func(ref) int
	CFArrayGetValueAtIndex func(array ref, index int) ref

	CGSessionCopyCurrentDictionary func() ref
	CGPreflightScreenCaptureAccess func() bool
	CGRequestScreenCaptureAccess   func() bool
	CGRequestPostEventAccess       func() bool

	CGGetActiveDisplayList     func(most uint32, into, count *uint32) int32
	CGMainDisplayID            func() uint32
	CGDisplayMirrorsDisplay    func(display uint32) uint32
	CGDisplayBounds            func(display uint32) cgRect
	CGDisplayCopyDisplayMode   func(display uint32) ref
	CGDisplayModeGetWidth      func(mode ref) uint
	CGDisplayModeGetPixelWidth func(mode ref) uint

	CGWindowListCopyWindowInfo             func(option, relativeTo uint32) ref
	CGRectMakeWithDictionaryRepresentation func(dictionary ref, into *cgRect) bool

	CGEventSourceCreate                            func(state int32) ref
	CGEventSourceSetLocalEventsSuppressionInterval func(source ref, seconds float64)
	CGEventSourceKeyState                          func(state int32, key uint16) bool
	CGEventCreate                                  func(source ref) ref
	CGEventGetLocation                             func(event ref) cgPoint
	CGEventCreateMouseEvent                        func(source ref, kind uint32, at cgPoint, button uint32) ref
	CGEventCreateScrollWheelEvent2                 func(source ref, units, wheels uint32, first, second, third int32) ref
	CGEventCreateKeyboardEvent                     func(source ref, key uint16, down bool) ref
	CGEventKeyboardSetUnicodeString                func(event ref, count uint, chars *uint16)
	CGEventKeyboardGetUnicodeString                func(event ref, most uint, count *uint, into *uint16)
	CGEventSetIntegerValueField                    func(event ref, field uint32, value int64)
	CGEventGetFlags                                func(event ref) uint64
	CGEventSetFlags                                func(event ref, flags uint64)
	CGEventPost                                    func(tap uint32, event ref)

	AXIsProcessTrusted                     func() bool
	AXUIElementCreateSystemWide            func() ref
	AXUIElementCreateApplication           func(pid int32) ref
	AXUIElementGetPid                      func(element ref, pid *int32) int32
	AXUIElementSetMessagingTimeout         func(element ref, seconds float32) int32
	AXUIElementCopyElementAtPosition       func(application ref, x, y float32, into *ref) int32
	AXUIElementCopyAttributeValue          func(element, attribute ref, into *ref) int32
	AXUIElementCopyMultipleAttributeValues func(element, attributes ref, options uint32, into *ref) int32
	AXUIElementSetAttributeValue           func(element, attribute, value ref) int32
	AXUIElementPerformAction               func(element, action ref) int32
	AXValueGetTypeID                       func() uint
	AXValueCreate                          func(kind uint32, from unsafe.Pointer) ref
	AXValueGetValue                        func(value ref, kind uint32, into unsafe.Pointer) bool

	// These are variables whose names start with a small k.
	KCFBooleanTrue, KCFBooleanFalse                                       ref
	KCGWindowNumber, KCGWindowOwnerPID, KCGWindowOwnerName, KCGWindowName ref
	KCGWindowLayer, KCGWindowBounds, KCGWindowIsOnscreen, KCGWindowAlpha  ref

	pushPool func() uintptr
	popPool  func(uintptr)

	// names has a string for each attribute and action, kept for good.
	names sync.Map
}

func load() (*system, error) {
	// A symbol is also sought in what a library links to: CoreGraphics,
	// CoreFoundation and HIServices.
	library, err := purego.Dlopen(
		"/System/Library/Frameworks/ApplicationServices.framework/ApplicationServices", purego.RTLD_NOW|purego.RTLD_GLOBAL)
	if err != nil {
		return nil, fault.New(fault.Unavailable,
			"The ApplicationServices framework cannot be loaded (%w). Deskrig needs macOS 12 or later.", err)
	}
	objc, err := purego.Dlopen("/usr/lib/libobjc.A.dylib", purego.RTLD_NOW)
	if err != nil {
		return nil, fault.New(fault.Unavailable, "The Objective-C runtime cannot be loaded (%w). Deskrig needs macOS 12 or later.", err)
	}
	s := &system{}
	purego.RegisterLibFunc(&s.pushPool, objc, "objc_autoreleasePoolPush")
	purego.RegisterLibFunc(&s.popPool, objc, "objc_autoreleasePoolPop")
	for field, value := range reflect.ValueOf(s).Elem().Fields() {
		if !field.IsExported() {
			continue
		}
		name, function := field.Name, value.Kind() == reflect.Func
		if !function {
			name = "k" + name[1:]
		}
		symbol, err := purego.Dlsym(library, name)
		switch {
		case err != nil:
			return nil, fault.New(fault.Unavailable, "This macOS lacks %s (%w). Deskrig needs macOS 12 or later.", name, err)
		case function:
			purego.RegisterFunc(value.Addr().Interface(), symbol)
		default:
			value.SetUint(uint64(**(**ref)(unsafe.Pointer(&symbol))))
		}
	}
	return s, nil
}

// pool opens an autorelease pool, which belongs to one thread. Without it, what
// a framework autoreleases is kept until the thread ends, and Go's do not.
func (s *system) pool() (drain func()) {
	runtime.LockOSThread()
	pool := s.pushPool()
	return func() {
		s.popPool(pool)
		runtime.UnlockOSThread()
	}
}
