//go:build linux

// Package wlconn speaks the Wayland wire protocol: it numbers objects, encodes
// requests and hands each event to its object's handler. It knows no interface
// but wl_display.
package wlconn

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/link"
)

// Display is the object that every connection starts with.
const Display Object = 1

// Object is an object's id.
type Object uint32

// Handler receives an object's events, one at a time. It may send requests but
// must never wait.
type Handler func(opcode uint16, args *Args)

// File is a file descriptor among a request's arguments.
type File int

// Conn is a connection to a compositor.
type Conn struct {
	*link.Link

	sending sync.Mutex

	mu       sync.Mutex
	handlers map[Object]Handler
	last     Object
	free     []Object
}

// Dial connects to a compositor's socket.
func Dial(ctx context.Context, path string) (*Conn, error) {
	socket, err := new(net.Dialer).DialContext(ctx, "unix", path)
	if err != nil {
		return nil, fault.New(fault.Unavailable,
			"There is no Wayland compositor at %s (%w). Set WAYLAND_DISPLAY and XDG_RUNTIME_DIR as the desktop session has them.",
			path, err)
	}
	c := &Conn{Link: link.New(socket), handlers: map[Object]Handler{}, last: Display}
	c.ReadWith(c.read)
	return c, nil
}

// Peer returns the compositor's process and user ids.
func (c *Conn) Peer() (peer unix.Ucred) {
	if raw, err := c.Socket.(*net.UnixConn).SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // a closed socket has no peer
			if found, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
				peer = *found
			}
		})
	}
	return peer
}

// Send sends a request. Its arguments are ints, uint32s, Objects, strings and
// Files; a Handler makes a new object, which is returned. A failure ends the
// connection, and shows in the next Wait.
func (c *Conn) Send(to Object, opcode uint16, args ...any) (made Object) {
	// Ids must reach the compositor in the order in which they are given out.
	c.sending.Lock()
	defer c.sending.Unlock()
	word := binary.NativeEndian.AppendUint32
	message, rights := word(word(make([]byte, 0, 32), uint32(to)), 0), []byte(nil)
	for _, arg := range args {
		switch value := arg.(type) {
		case int:
			message = word(message, uint32(value))
		case uint32:
			message = word(message, value)
		case Object:
			message = word(message, uint32(value))
		case Handler:
			made = c.allocate(value)
			message = word(message, uint32(made))
		case string:
			message = append(word(message, uint32(len(value)+1)), value...)
			message = append(message, make([]byte, 4-len(value)%4)...)
		case File:
			rights = unix.UnixRights(int(value))
		default:
			panic(fmt.Sprintf("wlconn: an argument cannot be %T", arg))
		}
	}
	binary.NativeEndian.PutUint32(message[4:], uint32(len(message))<<16|uint32(opcode))
	c.Write(message, rights)
	return made
}

// IgnoreEvents is the handler of an object whose events do not matter.
func IgnoreEvents() Handler { return func(uint16, *Args) {} }

func (c *Conn) allocate(handler Handler) Object {
	c.mu.Lock()
	defer c.mu.Unlock()
	id := c.last + 1
	if n := len(c.free); n > 0 {
		id, c.free = c.free[n-1], c.free[:n-1]
	} else {
		c.last = id
	}
	c.handlers[id] = handler
	return id
}

// Handle sets the handler of an object that the compositor made; nil removes it.
func (c *Conn) Handle(id Object, handler Handler) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.handlers[id] = handler; handler == nil {
		delete(c.handlers, id)
	}
}

// Sync waits until the compositor has done every request, and their events
// have been handled.
func (c *Conn) Sync(ctx context.Context) error {
	synced := make(chan struct{}, 1)
	c.Send(Display, 0, Handler(func(uint16, *Args) { synced <- struct{}{} }))
	_, err := Wait(ctx, c, synced, time.After(link.Timeout))
	return err
}

// Wait receives what a handler sends, unless the connection ends first.
func Wait[T any](ctx context.Context, c *Conn, from <-chan T, limit <-chan time.Time) (value T, err error) {
	select {
	case value = <-from:
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-c.Done():
		err = fault.New(fault.Unavailable,
			"The connection to the compositor ended (%v). Check that the desktop session is running, and try again.", c.Err())
	case <-limit:
		err = fault.New(fault.Unavailable, "The compositor does not answer; the monitor may be asleep. Wake it and try again.")
	}
	return value, err
}

func (c *Conn) read() error {
	// No message is longer than its 16-bit length can say.
	buffer, rights, filled := make([]byte, 1<<16), make([]byte, unix.CmsgSpace(4*32)), 0
	args := &Args{}
	defer args.closeFiles()
	for {
		n, rightsLength, _, _, err := c.Socket.(*net.UnixConn).ReadMsgUnix(buffer[filled:], rights)
		if err != nil {
			return err
		}
		args.addFiles(rights[:rightsLength])
		rest := buffer[:filled+n]
		for len(rest) >= 8 {
			id, head := Object(binary.NativeEndian.Uint32(rest)), binary.NativeEndian.Uint32(rest[4:])
			size := int(head >> 16)
			if size < 8 {
				return errors.New("a message is shorter than its header")
			} else if size > len(rest) {
				break
			}
			args.data, rest = rest[8:size], rest[size:]
			if err := c.dispatch(id, uint16(head), args); err != nil {
				return err
			}
		}
		filled = copy(buffer, rest)
	}
}

func (c *Conn) dispatch(id Object, opcode uint16, args *Args) error {
	const protocolError = 0
	c.mu.Lock()
	handler := c.handlers[id]
	if id == Display && opcode != protocolError {
		deleted := Object(args.Uint())
		delete(c.handlers, deleted)
		c.free = append(c.free, deleted)
	}
	c.mu.Unlock()
	if id == Display && opcode == protocolError {
		return fmt.Errorf("object %d, error %d: %s", args.Uint(), args.Uint(), args.Text())
	}
	if handler != nil {
		handler(opcode, args)
	}
	return nil
}
