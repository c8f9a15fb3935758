//go:build linux

package x11

import (
	"context"
	"image"

	"github.com/deskrig/deskrig/internal/desktop/x11/xconn"
)

// The core requests that the driver makes, by their names in the protocol.

// Predefined atoms.
const (
	atomPrimary         uint32 = 1
	atomAtom            uint32 = 4
	atomResourceManager uint32 = 23
	atomWMClass         uint32 = 67
)

// Event codes.
const (
	keyPress byte = 2 + iota
	keyRelease
	buttonPress
	buttonRelease
	motionNotify

	mapNotify        byte = 19
	propertyNotify   byte = 28
	selectionClear   byte = 29
	selectionRequest byte = 30
	selectionNotify  byte = 31
	clientMessage    byte = 33
)

const (
	none        uint32 = 0
	currentTime uint32 = 0
	allPlanes   uint32 = 0xffffffff
	zPixmap     byte   = 2
)

const eventMaskValue, propertyChangeMask uint32 = 0x800, 0x400000

// createListener makes an invisible window that hears of its own properties.
func createListener(window, parent uint32) xconn.Request {
	const inputOnly = uint16(2)
	return xconn.NewRequest(1, 0, window, parent, int16(0), int16(0), uint16(1), uint16(1), uint16(0), inputOnly, none, eventMaskValue,
		propertyChangeMask)
}

func selectInput(window, mask uint32) xconn.Request {
	return xconn.NewRequest(2, 0, window, eventMaskValue, mask)
}

func getGeometry(window uint32) xconn.Request { return xconn.NewRequest(14, 0, window) }

func geometrySize(m xconn.Message) image.Point { return image.Pt(int(m.U16(16)), int(m.U16(18))) }

func queryTree(window uint32) xconn.Request { return xconn.NewRequest(15, 0, window) }

func treeChildren(m xconn.Message) []uint32 { return m.Bytes(32, 4*int(m.U16(16))).Words() }

// property is a window property's value, with its type and unit in bits.
type property struct {
	kind   uint32
	format byte
	data   xconn.Message
}

// maxPart is what fits in one request.
const maxPart = 250 << 10

func changeProperty(window, name uint32, value property) xconn.Request {
	const replace = 0
	return xconn.NewRequest(18, replace, window, name, value.kind, uint32(value.format), uint32(len(value.data)*8/int(value.format)),
		[]byte(value.data))
}

func getProperty(window, name uint32, maxBytes int) xconn.Request {
	return xconn.NewRequest(20, 0, window, name, none, uint32(0), uint32(maxBytes/4))
}

func deleteProperty(window, name uint32) xconn.Request { return xconn.NewRequest(19, 0, window, name) }

func propertyOf(ctx context.Context, asked *xconn.Pending) (property, error) {
	m, err := asked.Reply(ctx)
	if err != nil {
		return property{}, err
	}
	return property{kind: m.U32(8), format: m.U8(1), data: m.Bytes(32, int(m.U32(16))*int(m.U8(1)/8))}, nil
}

func setSelectionOwner(owner, selection uint32) xconn.Request {
	return xconn.NewRequest(22, 0, owner, selection, currentTime)
}

func getSelectionOwner(selection uint32) xconn.Request { return xconn.NewRequest(23, 0, selection) }

func convertSelection(requestor, selection, target, into uint32) xconn.Request {
	return xconn.NewRequest(24, 0, requestor, selection, target, into, currentTime)
}

func sendEvent(to, mask uint32, fields ...any) xconn.Request {
	event := make([]byte, 32)
	copy(event, xconn.Pack(fields...))
	return xconn.NewRequest(25, 0, to, mask, event)
}

func queryPointer(root uint32) xconn.Request { return xconn.NewRequest(38, 0, root) }

func getPointerMapping() xconn.Request { return xconn.NewRequest(117, 0) }

func translateCoordinates(from, to uint32, p image.Point) xconn.Request {
	return xconn.NewRequest(40, 0, from, to, int16(p.X), int16(p.Y))
}

func getImage(drawable uint32, r image.Rectangle) xconn.Request {
	return xconn.NewRequest(73, zPixmap, drawable, int16(r.Min.X), int16(r.Min.Y), uint16(r.Dx()), uint16(r.Dy()), allPlanes)
}
