package page

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/serve/loopback"
	"github.com/deskrig/deskrig/internal/tool"
)

const (
	// statusUnpaired tells the page not to try its ticket again.
	statusUnpaired websocket.StatusCode = 4401

	helloTime  = 30 * time.Second
	maxHello   = 1 << 10
	maxMessage = 1 << 20

	// maxCalls bounds a page's calls and streams that are under way.
	maxCalls   = 256
	maxFolders = 512
	maxNotices = 16

	// pingGap is well below the 60 s after which nginx closes a silent connection.
	pingGap = 25 * time.Second

	// changeGap merges a burst of changes into one message.
	changeGap = 25 * time.Millisecond
)

// request is a text message from the page: a call, or news of a call's stream.
// A binary message, either way, is a call's id in four bytes and then bytes of
// its stream.
type request struct {
	ID   uint32          `json:"id"`
	Tool string          `json:"tool"`
	Dir  string          `json:"dir"`
	Args json.RawMessage `json:"args"`

	// Drawn is how many more of the stream's bytes the page has dealt with.
	Drawn  int  `json:"drawn"`
	Cancel bool `json:"cancel"`
}

// message is a text message to the page.
type message struct {
	Ready    *welcome        `json:"ready,omitempty"`
	Changed  string          `json:"changed,omitempty"`
	Notice   *Notice         `json:"notice,omitempty"`
	ID       uint32          `json:"id,omitempty"`
	Progress string          `json:"progress,omitempty"`
	Head     json.RawMessage `json:"head,omitempty"`
	Body     string          `json:"body,omitempty"`
	Ended    bool            `json:"ended,omitempty"`
}

// welcome is what a page needs to find the next daemon.
type welcome struct {
	Key  string `json:"key"`
	Host string `json:"host"`

	// Browser is its id among the paired ones.
	Browser string `json:"browser"`
}

// page is one paired page's connection.
type page struct {
	conn  *websocket.Conn
	tools tool.Service
	env   spawn.Env

	// life ends with the connection. Writes use it rather than a call's own
	// context, because a cancelled write closes the whole socket.
	life    context.Context
	work    sync.WaitGroup
	callers map[string]tool.Conn // by folder

	revoked <-chan struct{}
	notices chan Notice

	mu    sync.Mutex
	calls map[uint32]*stream
}

func (s *Server) connect(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	topics, closed := maps.Clone(s.topics), s.life.Err() != nil
	if !closed {
		s.pages.Add(1)
		defer s.pages.Done()
	}
	s.mu.Unlock()
	if closed {
		loopback.Fail(w, http.StatusServiceUnavailable, fault.New(fault.Unavailable, "Deskrig is stopping. Run `deskrig open` to start it again."))
		return
	}
	// ServeHTTP has checked the Origin, which behind a proxy need not match the Host.
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	life, end := context.WithCancel(s.life)
	defer end()

	ticket, err := readTicket(life, conn)
	if err != nil {
		return
	}
	admitted := s.Pairing.admit(ticket, loopback.ProxiedFrom(r))
	if admitted == nil {
		_ = conn.Close(statusUnpaired, "unpaired")
		return
	}
	defer s.Pairing.leave(admitted)
	defer s.Attend()()
	p := &page{
		conn: conn, tools: s.Tools, env: admitted.Env, life: life, revoked: admitted.revoked,
		callers: map[string]tool.Conn{}, calls: map[uint32]*stream{}, notices: make(chan Notice, maxNotices),
	}
	defer s.join(p)()
	p.work.Go(p.closeWhenRevoked)
	p.work.Go(p.passNotices)
	if admitted.Proxy != "" {
		p.work.Go(p.keepAlive)
	}
	for topic, changed := range topics {
		first := changed()
		p.work.Go(func() { p.announce(topic, first, changed) })
	}
	p.send(message{Ready: &welcome{Key: admitted.key.String(), Host: hostOf(r), Browser: admitted.id()}})
	p.serve()
	end()
	p.work.Wait()
}

func (s *Server) join(p *page) (leave func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paired[p] = true
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.paired, p)
	}
}

func (p *page) closeWhenRevoked() {
	select {
	case <-p.revoked:
		_ = p.conn.Close(statusUnpaired, "unpaired")
	case <-p.life.Done():
	}
}

func (p *page) passNotices() {
	for {
		select {
		case notice := <-p.notices:
			p.send(message{Notice: &notice})
		case <-p.life.Done():
			return
		}
	}
}

// keepAlive also finds out that a phone has gone to sleep, or out of reach.
func (p *page) keepAlive() {
	pings := time.NewTicker(pingGap)
	defer pings.Stop()
	for {
		select {
		case <-pings.C:
		case <-p.life.Done():
			return
		}
		ctx, cancel := context.WithTimeout(p.life, pingGap)
		err := p.conn.Ping(ctx)
		cancel()
		if err != nil {
			_ = p.conn.CloseNow()
			return
		}
	}
}

// readTicket reads the first message. A browser cannot set a WebSocket's headers,
// and an address ends up in logs.
func readTicket(ctx context.Context, conn *websocket.Conn) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, helloTime)
	defer cancel()
	conn.SetReadLimit(maxHello)
	defer conn.SetReadLimit(maxMessage)
	_, ticket, err := conn.Read(ctx)
	return string(ticket), err
}

func (p *page) announce(topic string, next <-chan struct{}, changed func() <-chan struct{}) {
	for {
		select {
		case <-next:
		case <-p.life.Done():
			return
		}
		next = changed()
		p.send(message{Changed: topic})
		time.Sleep(changeGap)
	}
}

// serve reads until the connection ends. It waits for no call and no stream,
// so one busy terminal cannot hold up the keys typed into another.
func (p *page) serve() {
	for {
		kind, data, err := p.conn.Read(p.life)
		if err != nil {
			return
		}
		// The closing handshake takes a while.
		if event.Closed(p.revoked) {
			continue
		}
		var req request
		var input []byte
		if kind == websocket.MessageBinary && len(data) >= idSize {
			req.ID, input = binary.BigEndian.Uint32(data), data[idSize:]
		} else if json.Unmarshal(data, &req) != nil {
			_ = p.conn.Close(websocket.StatusUnsupportedData, "not a request")
			return
		}
		p.mu.Lock()
		call, busy := p.calls[req.ID], len(p.calls) >= maxCalls
		p.mu.Unlock()
		switch {
		case call != nil && req.Cancel:
			call.cancel()
		case call != nil:
			call.receive(input, req.Drawn)
		case req.Tool != "" && busy:
			refusal := tool.Failure(fault.New(fault.Busy, "The page has %d calls under way. Try again in a moment.", maxCalls))
			p.send(message{ID: req.ID, Ended: true, Head: refusal.Head()})
		case req.Tool != "":
			p.start(req)
		}
	}
}

func (p *page) start(req request) {
	caller := p.caller(req.Dir)
	call := newStream(p, req.ID)
	p.mu.Lock()
	p.calls[req.ID] = call
	p.mu.Unlock()
	p.work.Go(func() {
		ctx := tool.WithProgress(call.ctx, func(text string) { p.send(message{ID: req.ID, Progress: text}) })
		reply := caller.Call(ctx, tool.Request{Tool: req.Tool, Args: req.Args, Stream: true})
		last := message{ID: req.ID, Head: reply.Head(), Body: reply.Body}
		if reply.Stream != nil {
			p.send(last)
			// The page learns why a stream ended from the state that it watches.
			_ = reply.Stream(call.ctx, call)
			last = message{ID: req.ID}
		}
		call.cancel()
		p.mu.Lock()
		delete(p.calls, req.ID)
		p.mu.Unlock()
		last.Ended = true
		p.send(last)
	})
}

// caller returns the page's handle in one workspace, or with no folder, at home.
func (p *page) caller(dir string) tool.Conn {
	if p.callers[dir] == nil {
		if len(p.callers) >= maxFolders {
			clear(p.callers)
		}
		p.callers[dir] = p.tools.Open(tool.Claim{
			ID: "page:" + dir, Via: tool.ViaPage, Client: "page", Dir: cmp.Or(dir, p.env.Home()), Env: p.env,
			Tools: []string{"all"}, Disconnected: p.life.Done(),
		})
	}
	return p.callers[dir]
}

// send drops its error: a failed write closes the connection, which ends serve.
func (p *page) send(m message) {
	if data, err := json.Marshal(m); err == nil {
		_ = p.conn.Write(p.life, websocket.MessageText, data)
	}
}
