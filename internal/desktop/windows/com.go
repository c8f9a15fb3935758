//go:build windows

package windows

import (
	"context"
	"errors"
	"syscall"
	"unsafe"

	win "golang.org/x/sys/windows"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/a11y"
)

// object is a COM interface: a pointer to its table of methods.
type object struct{ methods *[128]uintptr }

// Places in the method tables of UIAutomationClient.h.
const (
	unknownAddRef, unknownRelease = 1, 2

	automationElementFromHandleBuildCache = 10
	automationCreateCacheRequest          = 20
	automationPutConnectionTimeout        = 61

	cacheAddProperty, cachePutTreeScope = 3, 7

	elementSetFocus                = 3
	elementGetCurrentPropertyValue = 10
	elementGetCachedPropertyValue  = 12
	elementGetCurrentPatternAs     = 14
	elementGetCachedChildren       = 19

	arrayGetLength, arrayGetElement = 3, 4

	textGetSelection, textGetDocumentRange, rangeGetText = 5, 7, 12
)

// call invokes a method that returns an HRESULT.
//
//go:uintptrescapes
func (o *object) call(method int, args ...uintptr) error {
	result, _, _ := syscall.SyscallN(o.methods[method], append([]uintptr{uintptr(unsafe.Pointer(o))}, args...)...)
	return failure(result)
}

func (o *object) release() {
	if o != nil {
		_ = o.call(unknownRelease) // it returns a count
	}
}

func failure(result uintptr) error {
	const elementNotAvailable, notSupported, invalidOperation, timeout = 0x80040201, 0x80040204, 0x80131509, 0x80131505
	switch code := uint32(result); {
	case int32(code) >= 0:
		return nil
	case code == elementNotAvailable:
		return a11y.ErrGone
	case code == notSupported, code == invalidOperation, code == missing:
		return errors.ErrUnsupported
	case code == timeout:
		return fault.New(fault.Unavailable, "The app does not answer through accessibility. Wait until it responds, or use get_screenshot.")
	default:
		return fault.New(fault.Unavailable, "Windows reports the error %#x. Use get_screenshot or screen_read_text.", code)
	}
}

func guid(text string) *win.GUID {
	id, err := win.GUIDFromString("{" + text + "}")
	if err != nil {
		panic(err)
	}
	return &id
}

// variant is VARIANT.
type variant struct {
	kind  uint16
	_     [3]uint16
	value [2]uintptr
}

// safeArray is SAFEARRAY, with its first bound.
type safeArray struct {
	dimensions, features uint16
	elementSize, locks   uint32
	data                 unsafe.Pointer
	count                uint32
	lowerBound           int32
}

// property is a variant's value, in whichever field suits its type.
type property struct {
	text    string
	number  int
	numbers []float64
}

func (v *variant) read() (p property) {
	const i4, r8, bstr, boolean, array = 3, 5, 8, 11, 0x2000
	value := unsafe.Pointer(&v.value)
	switch v.kind {
	case i4:
		p.number = int(*(*int32)(value))
	case boolean:
		p.number = int(*(*int16)(value) & 1)
	case bstr:
		p.text = win.UTF16PtrToString(*(**uint16)(value))
	case array | r8, array | i4:
		list := *(**safeArray)(value)
		for i := 0; list != nil && i < int(list.count); i++ {
			if item := unsafe.Add(list.data, i*int(list.elementSize)); v.kind&^array == r8 {
				p.numbers = append(p.numbers, *(*float64)(item))
			} else {
				p.numbers = append(p.numbers, float64(*(*int32)(item)))
			}
		}
	}
	return p
}

// await runs a call into another app, which cannot be cancelled but times out
// by itself.
func await[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return *new(T), context.Cause(ctx)
	}
}
