//go:build darwin

package macos

import (
	"errors"
	"image"
	"math"
	"slices"
	"unicode/utf16"
	"unsafe"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/a11y"
)

// The readers here take any value, null too, and give zero for another type.

// AXValueType.
const (
	axPoint uint32 = 1
	axSize  uint32 = 2
)

// release allows null, on which CFRelease would crash.
func (s *system) release(r ref) {
	if r != 0 {
		s.CFRelease(r)
	}
}

func (s *system) is(r ref, typeID func() uint) bool { return r != 0 && s.CFGetTypeID(r) == typeID() }

// newString returns a string that the caller releases.
func (s *system) newString(text string) ref {
	units := append(utf16.Encode([]rune(text)), 0)
	return s.CFStringCreateWithCharacters(0, &units[0], len(units)-1)
}

// name returns a constant string, which is never released.
func (s *system) name(text string) ref {
	known, ok := s.names.Load(text)
	if !ok {
		known, _ = s.names.LoadOrStore(text, s.newString(text))
	}
	return known.(ref)
}

func (s *system) text(r ref) string {
	if !s.is(r, s.CFStringGetTypeID) {
		return ""
	}
	length := s.CFStringGetLength(r)
	units := make([]uint16, length+1)
	s.CFStringGetCharacters(r, 0, length, &units[0])
	return string(utf16.Decode(units[:length]))
}

// number also reads a boolean, as 0 or 1.
func (s *system) number(r ref) (value float64) {
	const float64Type = 6
	if s.is(r, s.CFNumberGetTypeID) {
		s.CFNumberGetValue(r, float64Type, &value)
	} else if s.is(r, s.CFBooleanGetTypeID) && s.CFBooleanGetValue(r) {
		value = 1
	}
	return value
}

// items returns an array's members, which live as long as it does.
func (s *system) items(r ref) []ref {
	if !s.is(r, s.CFArrayGetTypeID) {
		return nil
	}
	members := make([]ref, s.CFArrayGetCount(r))
	for i := range members {
		members[i] = s.CFArrayGetValueAtIndex(r, i)
	}
	return members
}

// frame joins the values of AXPosition and AXSize.
func (s *system) frame(position, size ref) image.Rectangle {
	r := new(cgRect)
	if !s.is(position, s.AXValueGetTypeID) || !s.is(size, s.AXValueGetTypeID) ||
		!s.AXValueGetValue(position, axPoint, unsafe.Pointer(&r.Origin)) || !s.AXValueGetValue(size, axSize, unsafe.Pointer(&r.Size)) {
		return image.Rectangle{}
	}
	return r.rectangle()
}

func (r cgRect) rectangle() image.Rectangle {
	round := func(v float64) int { return int(math.Round(v)) }
	return image.Rect(0, 0, round(r.Size.Width), round(r.Size.Height)).Add(image.Pt(round(r.Origin.X), round(r.Origin.Y)))
}

// attribute returns a value that the caller releases, or null.
func (s *system) attribute(element ref, name string) (value ref) {
	if s.AXUIElementCopyAttributeValue(element, s.name(name), &value) != axSuccess {
		return 0
	}
	return value
}

// attributes asks for several values at once, and lends them to use. One that
// the element lacks is an AXValue that holds an error.
func (s *system) attributes(element ref, names []string, use func(value func(name string) ref)) int32 {
	keys := make([]ref, len(names))
	for i, name := range names {
		keys[i] = s.name(name)
	}
	list := s.CFArrayCreate(0, &keys[0], len(keys), 0) // without callbacks: the names outlive it
	defer s.release(list)
	var values ref
	status := s.AXUIElementCopyMultipleAttributeValues(element, list, 0, &values)
	if status != axSuccess {
		return status
	}
	defer s.release(values)
	members := s.items(values)
	use(func(name string) ref {
		if i := slices.Index(names, name); i >= 0 && i < len(members) {
			return members[i]
		}
		return 0
	})
	return status
}

func (s *system) setFlag(element ref, name string, on bool) int32 {
	value := s.KCFBooleanFalse
	if on {
		value = s.KCFBooleanTrue
	}
	return s.AXUIElementSetAttributeValue(element, s.name(name), value)
}

// AXError.
const (
	axSuccess        = 0
	axInvalidElement = -25202
	axCannotComplete = -25204
	axDisabled       = -25211
)

// axError turns a status into what the layer above understands.
func axError(status int32) error {
	switch status {
	case axSuccess:
		return nil
	case axInvalidElement:
		return a11y.ErrGone
	case axDisabled:
		return errUntrusted()
	case axCannotComplete:
		return fault.New(fault.Unavailable, "The app does not answer through accessibility. Wait until it responds, or use get_screenshot.")
	}
	return errors.ErrUnsupported
}
