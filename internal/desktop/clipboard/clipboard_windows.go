package clipboard

import (
	"context"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

const (
	cfUnicodeText = 13
	gmemMoveable  = 2
	hwndMessage   = ^uintptr(2) // (HWND)-3
)

func user32(name string) *windows.LazyProc {
	return windows.NewLazySystemDLL("user32.dll").NewProc(name)
}

func kernel32(name string) *windows.LazyProc {
	return windows.NewLazySystemDLL("kernel32.dll").NewProc(name)
}

// withClipboard runs use while this thread has the clipboard open.
func withClipboard(ctx context.Context, use func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	// SetClipboardData is documented to fail when no window owns the clipboard.
	class, _ := windows.UTF16PtrFromString("STATIC")
	owner, _, err := user32("CreateWindowExW").Call(0, uintptr(unsafe.Pointer(class)), 0, 0, 0, 0, 0, 0, hwndMessage, 0, 0, 0)
	if owner == 0 {
		return refused(err)
	}
	defer user32("DestroyWindow").Call(owner) //nolint:errcheck // nothing can be done about it
	for {
		opened, _, err := user32("OpenClipboard").Call(owner)
		if uint32(opened) != 0 { // a BOOL fills only 32 bits
			break
		}
		select {
		case <-ctx.Done():
			return refused(err)
		case <-time.After(10 * time.Millisecond):
		}
	}
	defer user32("CloseClipboard").Call() //nolint:errcheck // nothing can be done about it
	return use()
}

// withMemory runs use on the UTF-16 units of a global memory object.
func withMemory(handle uintptr, use func([]uint16) error) error {
	size, _, _ := kernel32("GlobalSize").Call(handle)
	address, _, err := kernel32("GlobalLock").Call(handle)
	if address == 0 {
		return refused(err)
	}
	defer kernel32("GlobalUnlock").Call(handle) //nolint:errcheck // nothing can be done about it
	return use(unsafe.Slice(*(**uint16)(unsafe.Pointer(&address)), size/2))
}

func read(ctx context.Context, _ spawn.Env) (text string, err error) {
	err = withClipboard(ctx, func() error {
		handle, _, _ := user32("GetClipboardData").Call(cfUnicodeText)
		if handle == 0 {
			return nil
		}
		return withMemory(handle, func(units []uint16) error {
			if text = windows.UTF16ToString(units[:min(len(units), MaxBytes+1)]); len(text) > MaxBytes {
				return tooLarge()
			}
			return nil
		})
	})
	return text, err
}

func write(ctx context.Context, _ spawn.Env, text string) error {
	units, err := windows.UTF16FromString(text)
	if err != nil {
		return err
	}
	handle, _, err := kernel32("GlobalAlloc").Call(gmemMoveable, uintptr(2*len(units)))
	if handle == 0 {
		return refused(err)
	}
	err = withMemory(handle, func(into []uint16) error { copy(into, units); return nil })
	if err == nil {
		err = withClipboard(ctx, func() error {
			if ok, _, err := user32("EmptyClipboard").Call(); uint32(ok) == 0 {
				return refused(err)
			}
			if ok, _, err := user32("SetClipboardData").Call(cfUnicodeText, handle); ok == 0 {
				return refused(err)
			}
			return nil
		})
	}
	if err != nil { // otherwise the system owns the memory
		_, _, _ = kernel32("GlobalFree").Call(handle)
	}
	return err
}

func refused(err error) error {
	return fault.New(fault.Unavailable,
		"Windows refused the clipboard (%w). Another program may hold it, or the screen is locked; try again.", err)
}
