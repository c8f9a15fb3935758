// Package socket serves a tool.Service over the daemon's own protocol. It knows
// nothing of particular tools.
package socket

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"encoding/json"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/link/wire"
	"github.com/deskrig/deskrig/internal/serve/turns"
	"github.com/deskrig/deskrig/internal/tool"
)

// Server answers connections.
type Server struct {
	Service  tool.Service
	Greeting wire.Greeting

	// Retire is asked by a newer program to stop the daemon, and tells whether
	// it will. adopts says that the program takes over what the keeper holds.
	Retire func(adopts bool) bool

	// Turns is for large replies, and Intake for large requests. All connections share them.
	Turns, Intake *turns.Queue

	// Standby is shared too, and may be nil.
	Standby *Standby

	// Leaving, if set, is closed when no more calls are to start. Those under way go on.
	Leaving <-chan struct{}
}

// Serve answers one connection, from the process pid, until it closes. When
// ctx ends, waiting calls return the state so far and the connection is closed.
func (s *Server) Serve(ctx context.Context, stream io.ReadWriteCloser, pid int) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c := &connection{server: s, wire: wire.NewConn(stream), pid: pid, turns: turns.NewQueue()}
	c.waiting = map[uint64]context.CancelFunc{}
	if c.wire.Greet(s.Greeting) != nil {
		stream.Close()
		return
	}
	readEnded := make(chan struct{})
	c.reader = func() {
		if handedOver := c.read(ctx); !handedOver {
			cancel()
			close(readEnded)
		}
	}
	go c.reader()
	select {
	case <-ctx.Done():
	case <-s.Leaving:
	}
	c.mu.Lock()
	c.closing = true
	c.mu.Unlock()
	c.calls.Wait()
	if !c.streaming.Load() {
		farewell := time.AfterFunc(time.Second, func() { stream.Close() }) // a client may have stopped reading
		c.send(wire.Header{Op: wire.OpFarewell})
		farewell.Stop()
	}
	stream.Close()
	cancel()
	<-readEnded
}

type connection struct {
	server *Server
	wire   *wire.Conn
	pid    int
	calls  sync.WaitGroup
	turns  *turns.Queue

	// reader reads until the connection ends, or another run of it takes over.
	reader func()

	callers      [wire.Slots]tool.Conn
	longestWaits [wire.Slots]time.Duration

	// streaming says that the connection carries no more frames.
	streaming atomic.Bool

	mu      sync.Mutex
	waiting map[uint64]context.CancelFunc
	closing bool
}

func (c *connection) read(ctx context.Context) (handedOver bool) {
	for {
		endIntake, err := c.server.Intake.Wait(ctx, c.wire.NextSize())
		if err != nil {
			return false
		}
		frame, err := c.wire.Receive()
		if err != nil || frame.Slot < 0 || frame.Slot >= wire.Slots {
			endIntake()
			return false
		}
		if frame.Claim != nil {
			c.callers[frame.Slot] = c.open(ctx, *frame.Claim)
			c.longestWaits[frame.Slot] = frame.Claim.LongestWait()
		}
		caller := c.callers[frame.Slot]
		switch {
		case frame.Op != wire.OpCall || frame.Request == nil || caller == nil:
			endIntake()
			c.answer(ctx, caller, frame.Header)
		case frame.Request.Stream && !event.Closed(c.server.Leaving):
			endIntake()
			c.streaming.Store(true)
			c.stream(ctx, caller, &frame)
			return false
		default:
			r := &request{connection: c, id: frame.ID, turns: []func(){endIntake}}
			if handedOver := r.start(ctx, caller, &frame); handedOver {
				return true
			}
		}
	}
}

// answer is for any frame but a call that can be made.
func (c *connection) answer(ctx context.Context, caller tool.Conn, frame wire.Header) {
	switch {
	case frame.Op == wire.OpPing:
		c.send(wire.Header{Op: wire.OpReply, ID: frame.ID})
	case frame.Op == wire.OpRetire:
		c.send(wire.Header{Op: wire.OpReply, ID: frame.ID, Failed: !c.server.Retire(frame.Adopts)})
	case frame.Op == wire.OpCancel:
		c.release(frame.ID)
	case frame.Op == wire.OpPackets:
		c.wire.SendPackets()
	case caller == nil:
		c.reply(frame.ID, tool.Failure(fault.New(fault.InvalidArgument, "The socket serves deskrig mcp and the deskrig command only.")))
	case frame.Op == wire.OpList:
		r := &request{connection: c, id: frame.ID}
		if ctx, isAdmitted := r.admit(ctx); isAdmitted {
			go func() { r.answer(list(ctx, caller)) }()
		}
	default:
		c.reply(frame.ID, tool.Failure(fault.New(fault.Unavailable,
			"The running daemon (%s) does not know %q. Run deskrig daemon stop, so that the new one starts.", c.server.Greeting.Version, frame.Op)))
	}
}

// open returns nil for a claim to be the page or a token, which are not its to make.
func (c *connection) open(ctx context.Context, claim tool.Claim) tool.Conn {
	if claim.Via != tool.ViaStdio && claim.Via != tool.ViaCLI {
		return nil
	}
	claim.PID = c.pid
	claim.Disconnected = ctx.Done()
	return c.server.Service.Open(claim)
}

func list(ctx context.Context, caller tool.Conn) tool.Reply {
	tools, err := caller.List(ctx)
	if err != nil {
		return tool.Failure(err)
	}
	encoded, err := json.Marshal(tools)
	return tool.ReplyOf(&tool.Content{Body: string(encoded)}, err)
}

func (c *connection) call(ctx context.Context, caller tool.Conn, frame *wire.Frame) tool.Reply {
	ctx = tool.WithProgress(ctx, func(message string) {
		c.send(wire.Header{Op: wire.OpProgress, ID: frame.ID, Progress: message})
	})
	if within := frame.Request.Within; within > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, within)
		defer cancel()
	}
	frame.Request.Args = frame.Part(0)
	return caller.Call(ctx, *frame.Request)
}

// stream gives the rest of the connection to one call.
func (c *connection) stream(ctx context.Context, caller tool.Conn, frame *wire.Frame) {
	reply := c.call(ctx, caller, frame)
	c.reply(frame.ID, reply)
	if reply.Stream != nil {
		_ = reply.Stream(ctx, c.wire) // the peer sees the connection end
	}
}

func (c *connection) reply(id uint64, reply tool.Reply) {
	_ = c.wire.Send(wire.ReplyFrame(id, reply)) // read sees a broken connection too
}

func (c *connection) send(header wire.Header) {
	_ = c.wire.Send(wire.Frame{Header: header}) // as above
}
