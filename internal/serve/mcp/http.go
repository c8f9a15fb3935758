package mcp

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/serve/loopback"
	"github.com/deskrig/deskrig/internal/tool"
)

const (
	sessionHeader  = "Mcp-Session-Id"
	revisionHeader = "Mcp-Protocol-Version"
)

// sessionMethods are the requests that a session answers. To any other the SDK
// replies in plain text, which clients take for a broken connection.
const sessionMethods = `initialize ping tools/list tools/call prompts/list prompts/get completion/complete logging/setLevel
	resources/list resources/templates/list resources/read resources/subscribe resources/unsubscribe`

// HTTP speaks MCP to callers that are already authenticated. Each token has
// its own sessions, so that one token cannot use another's.
type HTTP struct {
	Service tool.Service

	mu        sync.Mutex
	endpoints map[string]*endpoint // by the claim's ID
}

// Streamable serves the streamable transport. Revisions before the stateless
// one get a session, without which the server could not ask for consent.
func (h *HTTP) Streamable(w http.ResponseWriter, r *http.Request, token *tool.Claim) {
	e := h.endpoint(token)
	switch {
	case r.Method == http.MethodPost:
		e.post(w, r)
	case r.Header.Get(revisionHeader) >= stateless || r.Header.Get(sessionHeader) == "":
		e.stateless.handler.ServeHTTP(w, r)
	default:
		if s := e.find(w, r); s != nil && r.Method == http.MethodGet {
			s.listen(w, r)
		} else if s != nil {
			e.delete(w, r, s)
		}
	}
}

func (e *endpoint) post(w http.ResponseWriter, r *http.Request) {
	body, err := loopback.ReadBody(r)
	if err != nil {
		refuse(w, http.StatusRequestEntityTooLarge, nil, jsonrpc.CodeInvalidRequest, fault.From(err).Message)
		return
	}
	message := readIncoming(body)
	endTurn, err := e.turns.Wait(r.Context(), message.replySize())
	if err != nil { // the client has given up
		return
	}
	defer endTurn()
	switch {
	case !message.whole && !json.Valid(body):
		refuse(w, http.StatusBadRequest, nil, jsonrpc.CodeParseError, "The body is not JSON. Send one JSON-RPC 2.0 message.")
	case !message.hasProperID():
		refuse(w, http.StatusBadRequest, nil, jsonrpc.CodeInvalidRequest, improperID)
	case r.Header.Get(revisionHeader) >= stateless || message.Params.Meta.Revision != nil:
		r.Header.Del("Last-Event-Id")
		e.stateless.post(w, r, message)
	case r.Header.Get(sessionHeader) != "":
		e.postToSession(w, r, message)
	case message.Method == "initialize":
		e.open(w, r, message)
	case message.Method == "ping":
		e.stateless.post(w, r, message)
	default:
		refuse(w, http.StatusBadRequest, message.ID, jsonrpc.CodeInvalidRequest,
			"Send initialize first, and then its "+sessionHeader+" header with each request.")
	}
}

func (e *endpoint) postToSession(w http.ResponseWriter, r *http.Request, message *incoming) {
	s := e.find(w, r)
	if s == nil {
		return
	}
	isRequest := message.ID != nil && message.Method != ""
	if isRequest && !slices.Contains(strings.Fields(sessionMethods), message.Method) {
		refuse(w, http.StatusOK, message.ID, jsonrpc.CodeMethodNotFound, "There is no such method in this revision.")
		return
	}
	s.post(w, r, message)
}

func refuse(w http.ResponseWriter, status int, id []byte, code int64, message string) {
	loopback.JSON(w, status, json.RawMessage(refusal(id, code, message)))
}

// SSE serves the transport of revision 2024-11-05.
func (h *HTTP) SSE(w http.ResponseWriter, r *http.Request, token *tool.Claim) {
	h.endpoint(token).sse.ServeHTTP(w, r)
}

// sseServer serves one stream, whose end is the end of its caller and its waits.
func (e *endpoint) sseServer(r *http.Request) *sdk.Server {
	stream := r.Context()
	server := e.front(stream.Done()).server("")
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(stream, cancel)()
			return next(ctx, method, request)
		}
	})
	return server
}

// Close ends every session.
func (h *HTTP) Close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, e := range h.endpoints {
		e.close()
	}
	h.endpoints = nil
}

func (h *HTTP) endpoint(token *tool.Claim) *endpoint {
	h.mu.Lock()
	defer h.mu.Unlock()
	if known := h.endpoints[token.ID]; known != nil {
		return known
	}
	for id, e := range h.endpoints {
		if event.Closed(e.token.Disconnected) {
			e.close()
			delete(h.endpoints, id)
		}
	}
	if h.endpoints == nil {
		h.endpoints = map[string]*endpoint{}
	}
	h.endpoints[token.ID] = newEndpoint(h.Service, token)
	return h.endpoints[token.ID]
}
