package bridge

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/tool"
)

const (
	authLimit   = 10 * time.Second
	maxAuthLine = 4096
	maxRequests = 256

	// A reader is dropped when this much waits for it, or a write takes this long.
	maxBacklog = 64 << 20
	maxQueued  = 8192
	stallLimit = 10 * time.Second

	// drainTime is how long replies are still awaited once the input has ended,
	// for scripts that write their requests and close it.
	drainTime = time.Second
)

// event is a line to the program.
type event map[string]any

func (e event) line() []byte {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(e) // its parts are Go values, or JSON that has been parsed
	return line.Bytes()
}

// connection is one authenticated program.
type connection struct {
	*Server
	ctx  context.Context
	drop context.CancelFunc
	id   string

	token *tool.Claim

	// tools has the token's own tools, and relay those for tasks and speech.
	tools, relay tool.Conn

	outbox   chan []byte
	backlog  atomic.Int64
	tasks    sync.WaitGroup
	requests chan struct{} // one for each that is under way

	// Only the goroutine that reads uses these.
	role       string
	stopFrames context.CancelFunc
}

func (s *Server) serve(life context.Context, conn net.Conn) {
	defer conn.Close()
	ctx, drop := context.WithCancel(life)
	defer drop()
	context.AfterFunc(ctx, func() { conn.Close() })
	in := bufio.NewReaderSize(conn, maxAuthLine)
	_ = conn.SetDeadline(time.Now().Add(authLimit))
	token := s.authenticate(in)
	if token == nil {
		hangUp(conn, event{"type": "auth.fail", "code": "INVALID_TOKEN", "message": `Start with {"type":"auth","token":"…"}; deskrig token add NAME makes a token.`})
		return
	}
	_ = conn.SetDeadline(time.Time{})
	claim := *token
	claim.Disconnected = ctx.Done()
	c := &connection{
		Server: s, ctx: ctx, drop: drop, id: "bridge_" + strings.ToLower(rand.Text()[:10]),
		token: token, tools: s.Service.Open(claim), relay: s.Service.Open(forRelay(claim)),
		outbox: make(chan []byte, maxQueued), requests: make(chan struct{}, maxRequests),
	}
	c.send(event{"type": "auth.ok", "session_id": c.id})
	c.tasks.Go(func() { c.write(conn, token.Disconnected) })
	if errors.Is(c.read(in), bufio.ErrTooLong) {
		hangUp(conn, failure(nil, fault.New(fault.TooLarge, "A line may have %d MiB. Connect again, and send less at once.", tool.MaxRequest>>20)))
	} else if c.role == "" { // an agent that has gone must get no more tasks
		c.flush()
	}
	drop()
	c.tasks.Wait()
}

// flush returns when the replies that are due have been written, or after drainTime.
func (c *connection) flush() {
	defer time.AfterFunc(drainTime, c.drop).Stop()
	for range maxRequests {
		if !c.admit() {
			return
		}
	}
	c.queue(nil)
	<-c.ctx.Done()
}

// admit waits until one more request may be under way.
func (c *connection) admit() bool {
	select {
	case c.requests <- struct{}{}:
		return true
	case <-c.ctx.Done():
		return false
	}
}

func (s *Server) authenticate(in *bufio.Reader) *tool.Claim {
	line, _ := in.ReadSlice('\n')
	var first struct{ Type, Token string }
	if json.Unmarshal(clean(line), &first) != nil || first.Type != "auth" {
		return nil
	}
	return s.Authenticate(first.Token)
}

// hangUp lets a last line arrive: closing with input unread would reset the
// connection, and lose it.
func hangUp(conn net.Conn, last event) {
	_ = conn.SetDeadline(time.Now().Add(time.Second))
	_ = json.NewEncoder(conn).Encode(last)
	_ = conn.(*net.TCPConn).CloseWrite()
	_, _ = io.Copy(io.Discard, conn)
}

func clean(line []byte) []byte { return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))) }

func (c *connection) read(in io.Reader) error {
	lines := bufio.NewScanner(in)
	// Doubling from an odd size reaches the limit without a last copy for one byte.
	lines.Buffer(make([]byte, 4097), tool.MaxRequest+1)
	searched := 0
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data) // a long line is not searched again at each read
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	})
	for lines.Scan() {
		line := clean(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		m := new(message)
		err := m.parse(line)
		var rest func()
		switch {
		case err != nil:
			err = fault.New(fault.InvalidArgument, "That line was skipped (%w). Send one JSON object a line, each with a type.", err)
		case !c.Allow(c.token):
			err = fault.New(fault.Busy, "This token sends too many requests a second. Slow down.")
		case len(c.requests) == maxRequests && slices.Contains([]string{"tool.invoke", "chat.send", "voice.stt.final", "frame.subscribe"}, m.Type):
			err = fault.New(fault.Busy, "%d requests are under way on this connection. Let some finish first.", maxRequests)
		default:
			rest, err = c.handle(m)
		}
		if err != nil {
			c.send(failure(m.ID, err))
		}
		if rest != nil {
			if !c.admit() {
				return nil
			}
			c.tasks.Go(func() {
				defer func() { <-c.requests }()
				rest()
			})
		}
	}
	return lines.Err()
}

func (c *connection) write(conn net.Conn, revoked <-chan struct{}) {
	defer c.drop()
	for {
		select {
		case line := <-c.outbox:
			_ = conn.SetWriteDeadline(time.Now().Add(stallLimit))
			if _, err := conn.Write(line); err != nil || line == nil {
				return
			}
			c.backlog.Add(-int64(len(line)))
		case <-revoked:
			return
		case <-c.ctx.Done():
			return
		}
	}
}

func (c *connection) send(e event) { c.queue(e.line()) }

// queue never blocks: a program that does not keep up is dropped. A nil line
// ends the connection.
func (c *connection) queue(line []byte) {
	if c.backlog.Add(int64(len(line))) > maxBacklog {
		c.drop()
		return
	}
	select {
	case c.outbox <- line:
	default:
		c.drop()
	}
}

func failure(id jsontext.Value, err error) event {
	known := fault.From(err)
	e := event{"type": "error", "code": known.Code, "message": known.Message}
	if id != nil {
		e["id"] = id
	}
	return e
}
