package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskrig/deskrig/internal/serve/turns"
	"github.com/deskrig/deskrig/internal/tool"
)

// ServeStdio speaks MCP on a pair of streams until the input or ctx ends.
func ServeStdio(ctx context.Context, service tool.Service, claim tool.Claim, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	f := &front{caller: newCaller(service, claim, true)}
	conn := &lineConn{
		replies:     newReplies(out),
		in:          bufio.NewReaderSize(in, bufferSize),
		intake:      turns.NewExpiringQueue(),
		turns:       turns.NewQueue(),
		longestWait: claim.LongestWait(),
	}
	server := f.server("")
	server.AddReceivingMiddleware(conn.restoreArguments, conn.awaitTurn)
	session, err := server.Connect(ctx, conn, nil)
	if err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- session.Wait() }()
	select {
	case <-ctx.Done():
	case err := <-ended:
		if !errors.Is(err, io.EOF) {
			return err
		}
	}
	return nil
}

// lineConn is the stdio transport. Unlike the SDK's, it answers a bad or
// oversize line with an error and goes on.
type lineConn struct {
	*replies
	in    *bufio.Reader
	queue []jsonrpc.Message

	// intake is for large requests, and turns for large replies.
	intake, turns *turns.Queue
	longestWait   time.Duration
}

func (c *lineConn) Connect(context.Context) (sdk.Connection, error) { return c, nil }
func (c *lineConn) SessionID() string                               { return "" }
func (c *lineConn) Close() error                                    { return nil }

func (c *lineConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	for len(c.queue) == 0 {
		line, err := readLine(c.in, tool.MaxRequest)
		if oversize, ok := errors.AsType[*oversizeLine](err); ok {
			c.refuse(oversize.id(), jsonrpc.CodeInvalidRequest, oversize.Error())
			continue
		}
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		if len(line) > 0 {
			c.acceptLine(ctx, line)
		} else if err != nil {
			c.await()
			return nil, err
		}
	}
	message := c.queue[0]
	c.queue[0] = nil
	c.queue = c.queue[1:]
	return message, nil
}

// acceptLine queues the message on a line, or the batch of them, for the SDK.
func (c *lineConn) acceptLine(ctx context.Context, line []byte) {
	var members []json.RawMessage
	if line[0] != '[' || json.Unmarshal(line, &members) != nil || len(members) == 0 {
		c.accept(ctx, line, nil)
		return
	}
	group := &batch{}
	for _, member := range members {
		c.accept(ctx, member, group)
	}
}

func (c *lineConn) accept(ctx context.Context, text []byte, group *batch) {
	read := readIncoming(text)
	message, err := jsonrpc.DecodeMessage(read.forSDK())
	if err != nil {
		code := int64(jsonrpc.CodeInvalidRequest)
		if !json.Valid(text) {
			code = jsonrpc.CodeParseError
		}
		c.refuse(leadingID(text), code, "That line is not a JSON-RPC 2.0 message, and was skipped. Send one JSON object a line.")
		return
	}
	if !read.hasProperID() {
		c.refuse(nil, jsonrpc.CodeInvalidRequest, improperID)
		return
	}
	request, isRequest := message.(*jsonrpc.Request)
	if isRequest && request.IsCall() {
		endIntake, _ := c.intake.Wait(ctx, len(text)) // it fails only as the session ends
		if !c.expect(request.ID, &pendingReply{request: read, batch: group, turns: []func(){endIntake}}) {
			endIntake()
			return
		}
	}
	c.queue = append(c.queue, message)
}

// awaitTurn keeps large replies from piling up before a client that reads them slowly.
func (c *lineConn) awaitTurn(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		call, ok := request.(*sdk.CallToolRequest)
		if !ok {
			return next(ctx, method, request)
		}
		if size := c.requestWith(call.ID).replySize(); size > 0 {
			waiting, cancel := context.WithTimeout(ctx, c.longestWait)
			defer cancel()
			endTurn, err := c.turns.Wait(waiting, size)
			if err != nil {
				return render(tool.Failure(err), call.ProtocolVersion()), nil
			}
			c.holdTurn(call.ID, endTurn)
		}
		return next(ctx, method, request)
	}
}

func (c *lineConn) restoreArguments(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		if call, ok := request.(*sdk.CallToolRequest); ok {
			c.requestWith(call.ID).restore(call)
		}
		return next(ctx, method, request)
	}
}
