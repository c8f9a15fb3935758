package mcp

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskrig/deskrig/internal/tool"
)

// heartbeat is how often a long call tells a listening client that it lives.
const heartbeat = 5 * time.Second

// call is the one way from a tools/call request to the service, on every transport.
func (f *front) call(ctx context.Context, request *sdk.CallToolRequest) (*callResult, error) {
	f.caller.introduce(request.ClientInfo)
	f.caller.learnConversation(request.Params.Meta)
	if needed := f.caller.learnRoots(ctx, request); needed != nil {
		return needed, nil
	}
	if token := request.Params.GetProgressToken(); token != nil {
		var stop func()
		ctx, stop = reportProgress(ctx, request.Session, token)
		defer stop()
	}
	reply, needed := f.callWithConsent(ctx, request)
	if needed != nil {
		return needed, nil
	}
	if reply.Error != nil && reply.Error.Details[tool.UnknownTool] != nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: reply.Error.Message}
	}
	return render(reply, request.ProtocolVersion()), nil
}

// reportProgress passes a tool's progress on, and sends a heartbeat between,
// which keeps some clients from giving up. Nothing is sent after stop returns.
func reportProgress(ctx context.Context, session *sdk.ServerSession, token any) (_ context.Context, stop func()) {
	var (
		mu      sync.Mutex
		count   float64
		stopped bool
		timer   *time.Timer
		started = time.Now()
	)
	report := func(message string) {
		mu.Lock()
		defer mu.Unlock()
		if !stopped && ctx.Err() == nil {
			count++
			_ = session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: token, Progress: count, Message: message})
			timer.Reset(heartbeat)
		}
	}
	mu.Lock()
	defer mu.Unlock()
	timer = time.AfterFunc(heartbeat, func() { report(fmt.Sprintf("Still working after %.0f s", time.Since(started).Seconds())) })
	return tool.WithProgress(ctx, report), func() {
		mu.Lock()
		defer mu.Unlock()
		stopped = true
		timer.Stop()
	}
}

// callResult is the SDK's CallToolResult without its nested marshallers, each
// of which scans the whole text again.
type callResult struct {
	sdk.ResultBase
	Content       []content           `json:"content"`
	IsError       bool                `json:"isError,omitempty"`
	ResultType    string              `json:"resultType,omitempty"`
	InputRequests sdk.InputRequestMap `json:"inputRequests,omitempty"`
	RequestState  string              `json:"requestState,omitempty"`
}

// needInput asks a client on the stateless revision to repeat its call with an
// answer.
func needInput(name string, request sdk.InputRequest, state string) *callResult {
	return &callResult{Content: []content{}, ResultType: "input_required", InputRequests: sdk.InputRequestMap{name: request}, RequestState: state}
}

type content struct {
	Type string `json:"type"`
	Text string `json:"text,omitempty"`
	MIME string `json:"mimeType,omitempty"`
	Data []byte `json:"data,omitempty"`
}

// render gives no structuredContent, because several clients then hide the text.
func render(reply tool.Reply, revision string) *callResult {
	result := &callResult{Content: []content{{Type: "text", Text: reply.Text()}}, IsError: reply.Error != nil}
	for _, image := range reply.Images {
		result.Content = append(result.Content, content{Type: "image", MIME: image.MIME, Data: image.Data})
	}
	if revision >= stateless {
		result.ResultType = "complete"
	}
	return result
}
