package mcp

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const (
	// drainTime is how long replies are still awaited once the input has ended,
	// for scripts that write their requests and close it.
	drainTime = time.Second

	// bufferSize is what a pipe holds on Linux.
	bufferSize = 64 << 10

	// envelopeSize is room for the rest of a line, beside its id and result.
	envelopeSize = 64
)

// replies is the output of stdio, and the account of what the client waits for.
type replies struct {
	mu      sync.Mutex
	out     *bufio.Writer
	open    map[jsonrpc.ID]*pendingReply
	settled chan struct{}
}

// pendingReply is a reply that the client waits for.
type pendingReply struct {
	request   *incoming
	batch     *batch
	cancelled bool

	// turns end once the reply has been written.
	turns []func()
}

// batch gathers the replies to an array of requests, which revision 2025-03-26
// allows.
type batch struct {
	missing int
	replies [][]byte
}

func newReplies(out io.Writer) *replies {
	return &replies{out: bufio.NewWriterSize(out, bufferSize), open: map[jsonrpc.ID]*pendingReply{}, settled: make(chan struct{}, 1)}
}

// expect notes a request, or refuses it if its id is in use.
func (r *replies) expect(id jsonrpc.ID, reply *pendingReply) bool {
	r.mu.Lock()
	free := r.open[id] == nil
	if free {
		r.open[id] = reply
		if reply.batch != nil {
			reply.batch.missing++
		}
	}
	r.mu.Unlock()
	if !free {
		r.refuse(nil, jsonrpc.CodeInvalidRequest, idInUse)
	}
	return free
}

// requestWith returns the request that has this id, and no reply yet.
func (r *replies) requestWith(id jsonrpc.ID) *incoming {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.open[id].request
}

// holdTurn keeps a turn until the request with this id has its reply.
func (r *replies) holdTurn(id jsonrpc.ID, end func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open[id].turns = append(r.open[id].turns, end)
}

func (p *pendingReply) endTurns() {
	if p == nil {
		return
	}
	for _, end := range p.turns {
		end()
	}
}

func (r *replies) await() {
	timeout := time.After(drainTime)
	for {
		r.mu.Lock()
		done := len(r.open) == 0
		r.mu.Unlock()
		if done {
			return
		}
		select {
		case <-r.settled:
		case <-timeout:
			return
		}
	}
}

// DropResponse is called for a cancelled request, which the protocol says
// should get no reply.
func (r *replies) DropResponse(id jsonrpc.ID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if reply := r.open[id]; reply != nil {
		reply.cancelled = true
	}
}

func (r *replies) Write(_ context.Context, message jsonrpc.Message) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	line, err := encode(r.out.AvailableBuffer(), message)
	if err != nil {
		return err
	}
	if response, ok := message.(*jsonrpc.Response); ok {
		defer r.open[response.ID].endTurns()
		line = r.settle(response.ID, line)
	}
	return r.writeLine(line)
}

// encode does not scan a result again, which the SDK has just encoded. It may use buffer.
func encode(buffer []byte, message jsonrpc.Message) ([]byte, error) {
	response, ok := message.(*jsonrpc.Response)
	if !ok || response.Error != nil {
		return jsonrpc.EncodeMessage(message)
	}
	id, err := json.Marshal(response.ID.Raw())
	line := slices.Grow(buffer, len(id)+len(response.Result)+envelopeSize)
	line = append(line, `{"jsonrpc":"2.0","id":`...)
	line = append(line, id...)
	line = append(line, `,"result":`...)
	line = append(line, response.Result...)
	return append(line, '}'), err
}

// settle returns what is to be written now that a request has its reply.
func (r *replies) settle(id jsonrpc.ID, line []byte) []byte {
	reply := r.open[id]
	if reply == nil {
		return line
	}
	delete(r.open, id)
	select {
	case r.settled <- struct{}{}:
	default:
	}
	if reply.cancelled {
		line = nil
	}
	group := reply.batch
	if group == nil {
		return line
	}
	if line != nil {
		group.replies = append(group.replies, bytes.Clone(line))
	}
	group.missing--
	if group.missing > 0 || len(group.replies) == 0 {
		return nil
	}
	return append(append([]byte{'['}, bytes.Join(group.replies, []byte{','})...), ']')
}

func (r *replies) refuse(id []byte, code int64, message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	_ = r.writeLine(refusal(id, code, message)) // the next reply fails too, and ends the session
}

func (r *replies) writeLine(line []byte) error {
	if line == nil {
		return nil
	}
	_, _ = r.out.Write(append(line, '\n')) // its error stays, for Flush to return
	return r.out.Flush()
}
