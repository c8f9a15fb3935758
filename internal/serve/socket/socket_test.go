package socket

import (
	"context"
	"math/rand/v2"
	"net"
	"strconv"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/link/wire"
	"github.com/deskrig/deskrig/internal/serve/turns"
	"github.com/deskrig/deskrig/internal/tool"
)

type service func(context.Context, tool.Request) tool.Reply

func (s service) Open(tool.Claim) tool.Conn                           { return s }
func (s service) List(context.Context) ([]tool.Info, error)           { return nil, nil }
func (s service) Call(ctx context.Context, r tool.Request) tool.Reply { return s(ctx, r) }

func says(text string) tool.Reply { return tool.Reply{Content: tool.Content{Body: text}} }

type client struct {
	*testing.T
	conn *wire.Conn

	// served is closed when Serve has returned.
	served chan struct{}
}

func connect(t *testing.T, answer service) *client {
	server := &Server{Service: answer, Turns: turns.NewQueue(), Intake: turns.NewQueue(), Standby: NewStandby()}
	near, far := net.Pipe()
	_ = near.SetDeadline(time.Now().Add(time.Minute))
	c := &client{T: t, conn: wire.NewConn(near), served: make(chan struct{})}
	go func() {
		defer close(c.served)
		server.Serve(context.Background(), far, 0)
	}()
	t.Cleanup(func() {
		near.Close()
		<-c.served
		server.Standby.Stop()
		goleak.VerifyNone(t)
	})
	if _, err := c.conn.AwaitGreeting(); err != nil {
		t.Fatal(err)
	}
	return c
}

func (c *client) send(header wire.Header) {
	if err := c.conn.Send(wire.Frame{Header: header}); err != nil {
		c.Error(err)
	}
}

func (c *client) call(id uint64, name string) {
	c.send(wire.Header{Op: wire.OpCall, ID: id, Claim: &tool.Claim{Via: tool.ViaCLI}, Request: &tool.Request{Tool: name}})
}

func (c *client) receive() (uint64, tool.Reply) {
	frame, err := c.conn.Receive()
	if err != nil {
		c.Fatal(err)
	}
	return frame.ID, frame.Reply()
}

func TestACallThatLastsHoldsUpNoOtherAndCanBeCancelled(t *testing.T) {
	c := connect(t, func(ctx context.Context, r tool.Request) tool.Reply {
		if r.Tool == "wait" {
			<-ctx.Done()
		}
		return says(r.Tool)
	})
	for id := uint64(1); id < 20; id += 2 {
		c.call(id, "wait")
		c.call(id+1, "quick")
		if got, reply := c.receive(); got != id+1 || reply.Body != "quick" {
			t.Fatalf("%d got %+v", got, reply)
		}
		c.send(wire.Header{Op: wire.OpCancel, ID: id})
		if got, reply := c.receive(); got != id || reply.Body != "wait" {
			t.Fatalf("%d got %+v", got, reply)
		}
	}
}

// The calls end at about the moment when another reader would take over.
func TestEveryCallHasOneReplyWhoeverReads(t *testing.T) {
	c := connect(t, func(_ context.Context, r tool.Request) tool.Reply {
		microseconds, _ := strconv.Atoi(r.Tool)
		for began := time.Now(); time.Since(began) < time.Duration(microseconds)*time.Microsecond; {
			continue
		}
		return says(r.Tool)
	})
	random := rand.New(rand.NewPCG(1, 2))
	for id := range uint64(200) {
		name := strconv.Itoa(1700 + random.IntN(600))
		c.call(id, name)
		if got, reply := c.receive(); got != id || reply.Body != name {
			t.Fatalf("call %d got %d: %+v", id, got, reply)
		}
	}
}

func TestACallThatIsGivenUpIsAnsweredOnceAndKeepsNothingOpen(t *testing.T) {
	mountAnswers := make(chan struct{})
	defer close(mountAnswers)
	c := connect(t, func(_ context.Context, r tool.Request) tool.Reply {
		if r.Tool == "stuck" {
			go r.GiveUp(tool.Failure(fault.New(fault.Unavailable, "It is stuck.")))
			<-mountAnswers
		}
		return says(r.Tool)
	})
	for id := uint64(1); id <= 2; id++ {
		c.call(id, "stuck")
		if got, reply := c.receive(); got != id || !fault.Is(reply.Err(), fault.Unavailable) {
			t.Fatalf("%d got %+v", got, reply)
		}
	}
	mountAnswers <- struct{}{}
	c.call(3, "quick")
	if got, reply := c.receive(); got != 3 {
		t.Fatalf("%d got %+v", got, reply)
	}
	c.conn.Close()
	<-c.served
}
