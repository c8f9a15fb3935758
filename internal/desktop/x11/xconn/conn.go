//go:build linux

// Package xconn speaks the X11 wire protocol: it connects with a given
// environment's authority, sends requests in batches and matches replies to
// them. It knows no request but the few that every client needs.
//
// The usual Go binding takes its authority from the process's environment,
// cannot give up on a hung server or pass a file, and has neither XKB nor
// XInput 2.
package xconn

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/link"
)

// maxReply holds the pixels of a 16K screen.
const maxReply = 1 << 30

// Conn is a connection to an X server.
type Conn struct {
	Setup
	*link.Link

	lastID atomic.Uint32
	atoms  sync.Map

	sending  sync.Mutex
	sequence uint16

	mu      sync.Mutex
	pending []*Pending
}

// Pending is a batch of requests whose last one has a reply.
type Pending struct {
	conn        *Conn
	first, last uint16
	done        chan struct{}
	reply       Message
	err         error
}

// Error is the server's refusal of a request.
type Error struct{ Code, Major, Minor byte }

func (e Error) Error() string {
	return fmt.Sprintf("the X server refused request %d.%d with error %d", e.Major, e.Minor, e.Code)
}

// NewID returns an unused resource id.
func (c *Conn) NewID() uint32 { return c.idBase | c.lastID.Add(1)*(c.idMask&-c.idMask)&c.idMask }

// SameClient reports whether one connection made both resources.
func (c *Conn) SameClient(a, b uint32) bool { return a&^c.idMask == b&^c.idMask }

// Post sends requests that have no reply, and ignores their errors.
func (c *Conn) Post(requests ...Request) { c.send(nil, batch{requests: requests}) }

// Ask sends requests of which the last, and only that, has a reply. An error
// of any of them is the batch's.
func (c *Conn) Ask(requests ...Request) *Pending { return c.ask(requests, nil) }

// Do sends requests that have no reply, and waits until the server has done them.
func (c *Conn) Do(ctx context.Context, requests ...Request) error {
	_, err := c.Ask(append(requests, GetInputFocus())...).Reply(ctx)
	return err
}

// DoWithFile is Do for a request that takes a file descriptor.
func (c *Conn) DoWithFile(ctx context.Context, request Request, fd int) error {
	_, err := c.ask([]Request{request, GetInputFocus()}, unix.UnixRights(fd)).Reply(ctx)
	return err
}

// Local reports whether the server can be handed a file.
func (c *Conn) Local() bool {
	_, local := c.Socket.(*net.UnixConn)
	return local
}

// AskEach sends, in one write, requests that each have a reply.
func (c *Conn) AskEach(requests ...Request) []*Pending {
	asked, batches := make([]*Pending, len(requests)), make([]batch, len(requests))
	for i := range requests {
		asked[i] = &Pending{conn: c, done: make(chan struct{})}
		batches[i] = batch{requests[i : i+1], asked[i]}
	}
	c.send(nil, batches...)
	return asked
}

func (c *Conn) ask(requests []Request, rights []byte) *Pending {
	p := &Pending{conn: c, done: make(chan struct{})}
	c.send(rights, batch{requests, p})
	return p
}

// batch has no pending if nobody waits for it.
type batch struct {
	requests []Request
	pending  *Pending
}

func (c *Conn) send(rights []byte, batches ...batch) {
	c.sending.Lock()
	defer c.sending.Unlock()
	if !c.Alive() {
		return
	}
	var all []Request
	c.mu.Lock()
	for _, b := range batches {
		first := c.sequence + 1
		c.sequence += uint16(len(b.requests))
		if all = append(all, b.requests...); b.pending != nil {
			b.pending.first, b.pending.last = first, c.sequence
			c.pending = append(c.pending, b.pending)
		}
	}
	c.mu.Unlock()
	c.Write(slices.Concat(all...), rights)
}

// Reply waits for the answer.
func (p *Pending) Reply(ctx context.Context) (Message, error) {
	select {
	case <-p.done:
		return p.reply, p.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-p.conn.Done():
		return nil, fault.New(fault.Unavailable,
			"The connection to the X server ended. Check that the desktop session is running, and try again.")
	case <-time.After(link.Timeout):
		return nil, fault.New(fault.Unavailable, "The X server does not answer; another program may have grabbed it. Try again.")
	}
}

// Listen starts reading. Events reach handle in order with the replies, so it
// may Post but must never wait.
func (c *Conn) Listen(handle func(Message)) {
	c.ReadWith(func() error {
		for in := bufio.NewReaderSize(c.Socket, 32<<10); ; {
			m, err := readMessage(in)
			if err != nil {
				return err
			}
			if m[0] > 1 {
				handle(m)
			} else {
				c.answer(m)
			}
		}
	})
}

func readMessage(in io.Reader) (Message, error) {
	m := make(Message, 32)
	if _, err := io.ReadFull(in, m); err != nil {
		return nil, err
	}
	if m[0] != 1 && m.Kind() != GenericEvent {
		return m, nil
	}
	more := 4 * int64(binary.LittleEndian.Uint32(m[4:]))
	if more > maxReply {
		return nil, fmt.Errorf("a reply of %d bytes", more)
	}
	m = append(m, make([]byte, more)...)
	_, err := io.ReadFull(in, m[32:])
	return m, err
}

func (c *Conn) answer(m Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.pending) == 0 {
		return
	}
	p, sequence := c.pending[0], m.U16(2)
	if sequence-p.first > p.last-p.first {
		return // the error of a posted request
	}
	if m[0] == 0 && p.err == nil {
		p.err = Error{Code: m[1], Major: m[10], Minor: m[8]}
	}
	if sequence == p.last {
		p.reply = m
		c.pending[0], c.pending = nil, c.pending[1:]
		close(p.done)
	}
}
