package device

import (
	"encoding/binary"
	"fmt"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/companion/voice/wire"
)

// code is one of Core Audio's four-character constants.
func code(name string) uint32 { return binary.BigEndian.Uint32([]byte(name)) }

const (
	systemObject = 1
	utf8Encoding = 0x08000100
)

// propertyAddress is AudioObjectPropertyAddress.
type propertyAddress struct{ selector, scope, element uint32 }

// streamFormat is AudioStreamBasicDescription.
type streamFormat struct {
	rate                                    float64
	id, flags, packetBytes, packetFrames    uint32
	frameBytes, channels, bitsPerChannel, _ uint32
}

// queueBuffer is the start of AudioQueueBuffer.
type queueBuffer struct {
	capacity uint32
	data     *byte
	size     uint32
}

type newQueueFunc func(format *streamFormat, callback, user, runLoop, mode uintptr, flags uint32, queue *uintptr) int32

// coreAudio is the system's frameworks.
type coreAudio struct {
	propertySize func(object uint32, address *propertyAddress, qualifierSize uint32, qualifier uintptr, size *uint32) int32
	property     func(object uint32, address *propertyAddress, qualifierSize uint32, qualifier uintptr, size *uint32,
		data unsafe.Pointer) int32

	newString func(allocator uintptr, text string, encoding uint32) uintptr
	getString func(text uintptr, buffer *byte, size int, encoding uint32) bool
	release   func(uintptr)

	newInput, newOutput newQueueFunc
	setProperty         func(queue uintptr, id uint32, data *uintptr, size uint32) int32
	allocate            func(queue uintptr, size uint32, buffer **queueBuffer) int32
	enqueue             func(queue uintptr, buffer *queueBuffer, packets uint32, descriptions uintptr) int32
	start               func(queue, when uintptr) int32
	dispose             func(queue uintptr, immediately bool) int32

	// callback serves every queue, since a callback can never be freed.
	// Input and output callbacks begin with the same three arguments.
	callback uintptr
	handlers sync.Map // a queue → its func(*queueBuffer)
}

var frameworks = sync.OnceValues(func() (*coreAudio, error) {
	c := &coreAudio{}
	for framework, functions := range map[string]map[string]any{
		"CoreAudio": {
			"AudioObjectGetPropertyDataSize": &c.propertySize,
			"AudioObjectGetPropertyData":     &c.property,
		},
		"CoreFoundation": {
			"CFStringCreateWithCString": &c.newString,
			"CFStringGetCString":        &c.getString,
			"CFRelease":                 &c.release,
		},
		"AudioToolbox": {
			"AudioQueueNewInput":       &c.newInput,
			"AudioQueueNewOutput":      &c.newOutput,
			"AudioQueueSetProperty":    &c.setProperty,
			"AudioQueueAllocateBuffer": &c.allocate,
			"AudioQueueEnqueueBuffer":  &c.enqueue,
			"AudioQueueStart":          &c.start,
			"AudioQueueDispose":        &c.dispose,
		},
	} {
		library, err := purego.Dlopen(fmt.Sprintf("/System/Library/Frameworks/%s.framework/%[1]s", framework), purego.RTLD_LAZY)
		if err != nil {
			return nil, fault.New(fault.Unavailable,
				"The system's %s cannot be loaded (%w). Sound needs macOS 11 or later.", framework, err)
		}
		for name, function := range functions {
			purego.RegisterLibFunc(function, library, name)
		}
	}
	c.callback = purego.NewCallback(func(_, queue uintptr, buffer *queueBuffer) {
		if handle, ok := c.handlers.Load(queue); ok {
			handle.(func(*queueBuffer))(buffer)
		}
	})
	return c, nil
})

// values reads a property that is an array of T; it is empty on any error.
func values[T any](c *coreAudio, object uint32, selector, scope string) []T {
	address := &propertyAddress{selector: code(selector), scope: code(scope)}
	var size uint32
	each := uint32(unsafe.Sizeof(*new(T)))
	if c.propertySize(object, address, 0, 0, &size) != 0 || size < each {
		return nil
	}
	list := make([]T, size/each)
	if c.property(object, address, 0, 0, &size, unsafe.Pointer(&list[0])) != 0 {
		return nil
	}
	return list[:size/each]
}

func (c *coreAudio) text(object uint32, selector string) string {
	buffer := make([]byte, 1024)
	for _, text := range values[uintptr](c, object, selector, "glob") {
		c.getString(text, &buffer[0], len(buffer), utf8Encoding)
		c.release(text)
	}
	return unix.ByteSliceToString(buffer)
}

// List returns the microphones and speakers.
func List() (wire.Devices, error) {
	c, err := frameworks()
	if err != nil {
		return nil, err
	}
	var devices []wire.Device
	for _, side := range []struct{ scope, preferred string }{{"inpt", "dIn "}, {"outp", "dOut"}} {
		preferred := values[uint32](c, systemObject, side.preferred, "glob")
		for _, object := range values[uint32](c, systemObject, "dev#", "glob") {
			if streams := values[uint32](c, object, "stm#", side.scope); len(streams) > 0 {
				devices = append(devices, wire.Device{
					ID:      c.text(object, "uid "),
					Name:    c.text(object, "lnam"),
					Input:   side.scope == "inpt",
					Default: len(preferred) == 1 && preferred[0] == object,
				})
			}
		}
	}
	return devices, nil
}
