package tool

import (
	"context"
	"reflect"
	"time"
)

// Service is the tools of one Deskrig: in this process, behind the daemon's
// socket or on another host.
type Service interface {
	// Open does no work, so it cannot fail. The calls say what is wrong with a claim.
	Open(Claim) Conn
}

// Conn is one caller's handle on a Service. It needs no closing.
type Conn interface {
	List(context.Context) ([]Info, error)
	Call(context.Context, Request) Reply
}

// MaxRequest is the largest request that any interface accepts, in bytes.
const MaxRequest = 64 << 20

// Request is one call of a tool. With an Answer and no Tool, it only delivers
// that answer.
type Request struct {
	Tool string `json:"tool"`

	// Args is the JSON that the caller sent. The daemon decodes it, once.
	Args []byte `json:"-"`

	// Stream says that the caller will run the reply's Stream, if it has one.
	Stream bool `json:"stream,omitempty"`

	// Within, if set, is what is left of the caller's longest wait after the way
	// to another host.
	Within time.Duration `json:"within,omitempty"`

	// CanAsk says that the caller's client can put a question to its person.
	// A call that needs consent then returns at once with Reply.Question, and
	// is sent again with Answer.
	CanAsk bool    `json:"can_ask,omitempty"`
	Answer *Answer `json:"answer,omitempty"`

	// GiveUp, if set, lets the call run on the caller's goroutine. If it gets stuck there
	// and will never take effect, GiveUp gets its reply. Only the first reply counts.
	GiveUp func(Reply) `json:"-"`
}

// Question asks a person to consent to one exact act.
type Question struct {
	ID      string    `json:"id"`
	Text    string    `json:"text"`
	Choices []string  `json:"choices"`
	Expires time.Time `json:"expires"`
}

// Answer is the person's choice. Without one, the call waits for an answer
// from another channel.
type Answer struct {
	ID     string `json:"id"`
	Choice string `json:"choice,omitempty"`

	// Withdraw says that the call which asked has been cancelled.
	Withdraw bool `json:"withdraw,omitempty"`
}

// Every question has these two choices: what a plain Accept stands for, and
// what Decline does.
const (
	Once   = "once"
	Refuse = "no"
)

// UnknownTool is the detail that marks a NOT_FOUND as being about the tool
// itself, which MCP reports as an error of the protocol.
const UnknownTool = "unknown_tool"

// Name is a tool's name with its types. A tool that Go code calls exports its
// name as a constant, so the compiler checks both ends.
type Name[In, Out any] string

// Request returns the request for a call. Optional arguments that are zero are left out.
func (n Name[In, Out]) Request(in In) Request {
	args := argsOf(reflect.ValueOf(in))
	return Request{Tool: string(n), Args: args.JSON()}
}

// Call runs the tool. Its output is never nil; beside an error it has only a Body.
func (n Name[In, Out]) Call(ctx context.Context, conn Conn, in In) (*Out, error) {
	return n.Output(conn.Call(ctx, n.Request(in)))
}

// Open runs a tool whose output has a Stream, which the caller must then run.
func (n Name[In, Out]) Open(ctx context.Context, conn Conn, in In) (*Out, error) {
	request := n.Request(in)
	request.Stream = true
	return n.Output(conn.Call(ctx, request))
}

// Output returns what a reply of this tool holds.
func (n Name[In, Out]) Output(reply Reply) (*Out, error) {
	out, isTyped := reply.Fields.(*Out)
	if !isTyped {
		out = new(Out)
		if err := reply.Decode(out); err != nil {
			return out, err
		}
	}
	if carrier, ok := any(out).(contentCarrier); ok {
		*carrier.content() = reply.Content
	}
	return out, reply.Err()
}
