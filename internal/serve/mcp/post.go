package mcp

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskrig/deskrig/internal/tool"
)

// requestHeader ties a call to the request that carries it. The SDK hands a
// session's calls nothing else of their requests.
const requestHeader = "Deskrig-Request"

// posted is a POST to the streamable transport that is under way.
type posted struct {
	*incoming
	ctx context.Context
}

func (s *session) post(w http.ResponseWriter, r *http.Request, message *incoming) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	if id, ok := parseID(message.ID); ok && message.isToolCall() && s.id != "" {
		if _, taken := s.calls.LoadOrStore(id, cancel); taken {
			refuse(w, http.StatusBadRequest, nil, jsonrpc.CodeInvalidRequest, idInUse)
			return
		}
		defer s.calls.Delete(id)
	}
	if id, ok := parseID(message.Params.Cancelled); ok && message.Method == "notifications/cancelled" {
		// Ending its request leaves a cancelled call without a reply, as the protocol asks.
		if cancelCall, open := s.calls.Load(id); open {
			cancelCall.(context.CancelFunc)()
		}
	}
	key := rand.Text()
	r.Header.Set(requestHeader, key)
	s.posts.Store(key, posted{message, ctx})
	defer s.posts.Delete(key)
	r.Body = io.NopCloser(bytes.NewReader(message.forSDK()))
	s.handler.ServeHTTP(w, r.WithContext(ctx))
}

// joinPost gives a call that the SDK has accepted its arguments back, and ends its
// wait, not its work, when its request is gone. No stream can be resumed, so a
// task or output in the reply would be lost.
func (s *session) joinPost(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		call, ok := request.(*sdk.CallToolRequest)
		if !ok {
			return next(ctx, method, request)
		}
		found, open := s.posts.Load(call.Extra.Header.Get(requestHeader))
		if !open {
			return nil, context.Canceled
		}
		post := found.(posted)
		post.restore(call)
		ctx, cancel := context.WithCancel(tool.WithPeer(ctx, tool.Peer(post.ctx)))
		defer cancel()
		defer context.AfterFunc(post.ctx, cancel)()
		return next(ctx, method, request)
	}
}
