// Package client is a tool.Service whose tools run in a daemon, here or on
// another host. It dials when needed, and never repeats a call that may have
// changed something. It knows nothing of particular tools.
package client

import (
	"context"
	"errors"
	"io"
	"sync"
	"syscall"
	"time"

	"encoding/json"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/lock"
	"github.com/deskrig/deskrig/internal/link/wire"
	"github.com/deskrig/deskrig/internal/tool"
)

// grace is how long a daemon gets, past the caller's longest wait or a cancel,
// to say how the call stands.
const grace = 5 * time.Second

// Dialer opens a connection whose greeting has been read.
type Dialer func(context.Context) (*wire.Conn, error)

// Client shares one connection between all its calls.
type Client struct {
	dial Dialer

	dialing lock.Mutex

	mu       sync.Mutex
	link     *link
	readOnly map[string]bool
}

// New returns a client that has not connected yet.
func New(dial Dialer) *Client {
	return &Client{dial: dial, readOnly: map[string]bool{}}
}

// Connect makes sure that there is a connection.
func (c *Client) Connect(ctx context.Context) error {
	_, err := c.connected(ctx)
	return err
}

// Connected reports whether a call would be sent without dialling.
func (c *Client) Connected() bool { return c.current() != nil }

// Close ends the connection. A later call would open another.
func (c *Client) Close() {
	if link := c.current(); link != nil {
		link.close()
	}
}

// Open returns a caller's handle. Its claim crosses each connection once.
func (c *Client) Open(claim tool.Claim) tool.Conn { return &caller{Client: c, claim: claim} }

// caller is one of those that share a client.
type caller struct {
	*Client
	claim tool.Claim
}

// List returns the tools that the caller may use.
func (c *caller) List(ctx context.Context) ([]tool.Info, error) {
	reply := c.exchange(ctx, wire.Frame{Header: wire.Header{Op: wire.OpList}}, true)
	if err := reply.Err(); err != nil {
		return nil, err
	}
	var tools []tool.Info
	if err := json.Unmarshal([]byte(reply.Body), &tools); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, info := range tools {
		c.readOnly[info.Name] = info.ReadOnly
	}
	return tools, nil
}

// Call runs a tool.
func (c *caller) Call(ctx context.Context, request tool.Request) tool.Reply {
	if len(request.Args) > tool.MaxRequest {
		return tool.Failure(fault.New(fault.TooLarge, "The arguments are over %d MiB. Send less at once.", tool.MaxRequest>>20))
	}
	frame := wire.Frame{Header: wire.Header{Op: wire.OpCall, Request: &request}, Parts: [][]byte{request.Args}}
	if request.Stream {
		return c.openStream(ctx, frame, true)
	}
	c.mu.Lock()
	repeatable := c.readOnly[request.Tool]
	c.mu.Unlock()
	return c.exchange(ctx, frame, repeatable)
}

func (c *caller) exchange(ctx context.Context, frame wire.Frame, repeatable bool) tool.Reply {
	for attempt := 0; ; attempt++ {
		link, err := c.connected(ctx)
		if err != nil {
			return tool.Failure(err)
		}
		reply, err := link.exchange(ctx, c, frame)
		harmless := repeatable || errors.Is(err, errNotSent)
		switch {
		case err == nil:
			return reply
		case !harmless:
			return tool.Failure(fault.New(fault.OutcomeUnknown,
				"The call was sent, but %w, so it may or may not have taken effect. Check before you repeat it.", err))
		case attempt > 0 || errors.Is(err, errSilent) || ctx.Err() != nil:
			return tool.Failure(fault.New(fault.Unavailable, "The call got no result: %w. Try again, or run deskrig doctor.", err))
		}
	}
}

// openStream makes a call on a connection of its own, which the reply's stream then
// takes over. It goes to the next daemon if this one is going.
func (c *caller) openStream(ctx context.Context, request wire.Frame, mayRepeat bool) tool.Reply {
	frame := request
	conn, err := c.dial(ctx)
	if err != nil {
		return tool.Failure(err)
	}
	frame.Claim = &c.claim
	abandon := context.AfterFunc(ctx, func() { conn.Close() })
	err = conn.Send(frame)
	for err == nil && frame.Op != wire.OpReply && frame.Op != wire.OpFarewell {
		frame, err = conn.Receive()
	}
	abandon()
	if err == nil && (frame.NotRun || frame.Op == wire.OpFarewell) {
		err = errNotSent
	}
	if errors.Is(err, errNotSent) && mayRepeat {
		conn.Close()
		return c.openStream(ctx, request, false)
	}
	if err != nil {
		conn.Close()
		return tool.Failure(fault.New(fault.Unavailable, "The daemon did not open the stream (%w). Try again.", err))
	}
	reply := frame.Reply()
	if !frame.Stream {
		conn.Close()
		return reply
	}
	reply.Stream = func(ctx context.Context, peer io.ReadWriter) error { return splice(ctx, conn, peer) }
	return reply
}

// splice copies both ways until the daemon's side ends, or reading from peer
// fails. A read from peer cannot be interrupted, so the copy from it lasts
// until peer's owner closes it.
func splice(ctx context.Context, conn *wire.Conn, peer io.ReadWriter) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { conn.Close() })
	go func() {
		// Once the daemon takes no more input, its last output is still to be read.
		input := &sink{to: conn.WriteCloser}
		_, _ = io.Copy(input, peer)
		if input.err == nil {
			cancel()
		}
	}()
	// A daemon that closes with input unread resets the socket, after its output.
	if _, err := io.Copy(peer, conn.Reader); ctx.Err() == nil && !errors.Is(err, syscall.ECONNRESET) {
		return err
	}
	return nil
}

// sink tells a copy's failure to write from its failure to read.
type sink struct {
	to  io.Writer
	err error
}

func (s *sink) Write(data []byte) (n int, err error) {
	n, s.err = s.to.Write(data)
	return n, s.err
}

func (c *Client) current() *link {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.link == nil || c.link.isClosed() {
		return nil
	}
	return c.link
}

func (c *Client) connected(ctx context.Context) (*link, error) {
	if link := c.current(); link != nil {
		return link, nil
	}
	if err := c.dialing.Lock(ctx); err != nil {
		return nil, err
	}
	defer c.dialing.Unlock()
	if link := c.current(); link != nil {
		return link, nil
	}
	conn, err := c.dial(ctx)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.link = newLink(conn)
	return c.link, nil
}
