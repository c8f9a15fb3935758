package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskrig/deskrig/internal/serve/turns"
	"github.com/deskrig/deskrig/internal/tool"
)

const (
	// maxSessions is how many a token keeps, since many clients leave without
	// saying so. Past it, the one that was used longest ago ends.
	maxSessions = 1000

	// maxDecoded bounds a body that the SDK decodes, which takes it several copies.
	maxDecoded = 32 << 20

	// returnLimit is how long a client may take to open its stream again.
	returnLimit = 10 * time.Second
)

// endpoint is what one token has open over HTTP.
type endpoint struct {
	service   tool.Service
	token     *tool.Claim
	stateless *session
	sse       http.Handler
	turns     *turns.Queue

	mu       sync.Mutex
	sessions map[string]*session
}

// session is one client of a revision that has sessions or, without an id, all
// of a token's clients on the stateless one.
type session struct {
	id       string
	endpoint *endpoint
	front    *front
	server   *sdk.Server
	handler  http.Handler
	used     atomic.Int64 // in Unix nanoseconds
	streams  atomic.Int32

	posts sync.Map // a requestHeader's value to its posted
	calls sync.Map // a call's id to its context.CancelFunc

	mu    sync.Mutex
	leave context.CancelFunc
}

func newEndpoint(service tool.Service, token *tool.Claim) *endpoint {
	e := &endpoint{turns: turns.NewQueue(), service: service, token: token, sessions: map[string]*session{}}
	e.stateless = e.newSession("")
	e.sse = sdk.NewSSEHandler(e.sseServer, &sdk.SSEOptions{MaxRequestBodyBytes: maxDecoded})
	return e
}

// front serves a caller with the token's rights, who has left when gone closes.
func (e *endpoint) front(gone <-chan struct{}) *front {
	claim := *e.token
	claim.Disconnected = gone
	return &front{caller: newCaller(e.service, claim, false)}
}

func (e *endpoint) newSession(id string) *session {
	s := &session{id: id, endpoint: e, front: e.front(e.token.Disconnected), leave: func() {}}
	s.used.Store(time.Now().UnixNano())
	s.server = s.front.server(id)
	s.server.AddReceivingMiddleware(s.joinPost)
	s.handler = sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s.server },
		&sdk.StreamableHTTPOptions{Stateless: id == "", PropagateRequestCancellation: id == "", MaxRequestBodyBytes: maxDecoded})
	return s
}

// open answers initialize with a new session.
func (e *endpoint) open(w http.ResponseWriter, r *http.Request, message *incoming) {
	s := e.newSession(rand.Text())
	s.renew()
	e.mu.Lock()
	if len(e.sessions) >= maxSessions {
		byUse := func(a, b *session) int { return cmp.Compare(a.used.Load(), b.used.Load()) }
		e.end(slices.MinFunc(slices.Collect(maps.Values(e.sessions)), byUse))
	}
	e.sessions[s.id] = s
	e.mu.Unlock()
	s.post(w, r, message)
	e.sweep(s)
}

func (e *endpoint) find(w http.ResponseWriter, r *http.Request) *session {
	e.mu.Lock()
	s := e.sessions[r.Header.Get(sessionHeader)]
	e.mu.Unlock()
	if s == nil {
		// With a JSON-RPC error in it, some clients would not start a new session.
		http.Error(w, "The session has ended. Send initialize again.", http.StatusNotFound)
		return nil
	}
	s.used.Store(time.Now().UnixNano())
	return s
}

// delete ends the session's waits first, since the SDK waits for its calls.
func (e *endpoint) delete(w http.ResponseWriter, r *http.Request, s *session) {
	if r.Method == http.MethodDelete {
		s.cancelCalls()
	}
	s.handler.ServeHTTP(w, r)
	e.sweep(s)
}

// sweep forgets a session that the SDK has refused or ended.
func (e *endpoint) sweep(s *session) {
	for range s.server.Sessions() {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.end(s)
}

func (e *endpoint) end(s *session) {
	delete(e.sessions, s.id)
	s.cancelCalls()
	s.mu.Lock()
	s.leave()
	s.mu.Unlock()
	for open := range s.server.Sessions() {
		go open.Close() // it waits for the session's calls
	}
}

func (e *endpoint) close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, s := range e.sessions {
		e.end(s)
	}
}

func (s *session) cancelCalls() {
	for _, cancel := range s.calls.Range {
		cancel.(context.CancelFunc)()
	}
}

// renew lets go of what the session's caller holds, such as a task or the
// mouse. The session goes on, in case its client is still there.
func (s *session) renew() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leave()
	present, leave := context.WithCancel(context.Background())
	s.leave = leave
	s.front.caller.change(func(claim *tool.Claim) { claim.Disconnected = present.Done() })
	go func() {
		select {
		case <-s.endpoint.token.Disconnected:
			leave()
		case <-present.Done():
		}
	}()
}

// listen serves the stream that a client keeps open for as long as it is there.
func (s *session) listen(w http.ResponseWriter, r *http.Request) {
	s.streams.Add(1)
	s.handler.ServeHTTP(w, r)
	if s.streams.Add(-1) > 0 || r.Context().Err() == nil { // it was refused, or the session has ended
		return
	}
	last := s.used.Load()
	time.AfterFunc(returnLimit, func() {
		e := s.endpoint
		e.mu.Lock()
		defer e.mu.Unlock()
		if e.sessions[s.id] == s && s.used.Load() == last && s.streams.Load() == 0 && !s.busy() {
			s.renew()
		}
	})
}

func (s *session) busy() bool {
	for range s.calls.Range {
		return true
	}
	return false
}
