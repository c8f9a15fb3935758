package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deskrig/deskrig/internal/tool"
)

// witness is echo that keeps the last claim.
type witness struct {
	echo
	claim *tool.Claim
}

func (w *witness) Open(claim tool.Claim) tool.Conn {
	w.claim = &claim
	return w.echo
}

type port struct {
	HTTP
	witness
	t     *testing.T
	token tool.Claim
}

func newPort(t *testing.T) *port {
	p := &port{t: t, witness: witness{echo: echo{make(chan struct{})}}}
	p.Service = &p.witness
	t.Cleanup(p.Close)
	return p
}

func (p *port) do(ctx context.Context, method, body string, headers ...string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequestWithContext(ctx, method, "/mcp", strings.NewReader(body)), httptest.NewRecorder()
	for header := range slices.Chunk(append([]string{"Content-Type", "application/json", "Accept", "application/json, text/event-stream"}, headers...), 2) {
		r.Header.Set(header[0], header[1])
	}
	p.Streamable(w, r, &p.token)
	return w
}

func (p *port) ask(body string, headers ...string) (status int, reply map[string]any) {
	w := p.do(p.t.Context(), "POST", body, headers...)
	_ = json.Unmarshal([]byte(strings.TrimPrefix(w.Body.String(), "event: message\ndata: ")), &reply)
	return w.Code, reply
}

func (p *port) initialize() (headers []string) {
	w := p.do(p.t.Context(), "POST", `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"a","version":"1"}}}`)
	return []string{sessionHeader, w.Header().Get(sessionHeader)}
}

func mirrored(name string, more ...string) []string {
	return append([]string{revisionHeader, stateless, "Mcp-Method", "tools/call", "Mcp-Name", name}, more...)
}

func TestHTTPCallsAreAnsweredInEitherKindOfRevision(t *testing.T) {
	for _, text := range []string{"<é>", strings.Repeat("é", 4096)} {
		p := newPort(t)
		for meta, headers := range map[string][]string{"": p.initialize(), statelessMeta(stateless): mirrored("echo")} {
			line := strings.Replace(callLine("0", "echo", meta), "<é", text, 1)
			_, first := p.ask(line, headers...)
			if _, second := p.ask(line, headers...); !strings.Contains(fmt.Sprint(first), text) || !reflect.DeepEqual(first, second) {
				t.Errorf("first %.300v, then %.300v", first, second)
			}
		}
	}
}

func TestHTTPRefusesAsTheSpecificationSays(t *testing.T) {
	p, call := newPort(t), callLine("1", "echo", statelessMeta(stateless))
	session := p.initialize()
	for _, c := range []struct {
		body    string
		headers []string
		status  int
		code    any
	}{
		{call, mirrored("echo"), 200, nil},
		{call, mirrored("echo", sessionHeader, "old", "Last-Event-Id", "a_1"), 200, nil},
		{call, mirrored("other"), 400, -32020.0},
		{call, mirrored("echo", "Mcp-Method", "ping"), 400, -32020.0},
		{call, mirrored("echo", revisionHeader, "2025-11-25"), 400, -32020.0},
		{call, mirrored("echo")[2:], 400, -32020.0},
		{call, mirrored("echo", "Content-Type", "text/plain"), 415, nil},
		{callLine("1", "echo", ""), mirrored("echo"), 400, -32602.0},
		{callLine("1", "echo", ""), nil, 400, -32600.0},
		{callLine("1", "echo", ""), []string{sessionHeader, "old"}, 404, nil},
		{`{"jsonrpc":"2.0","id":1,"method":"tasks/list"}`, session, 200, -32601.0},
		{callLine("1.5", "echo", ""), session, 400, -32600.0},
		{callLine("null", "echo", ""), session, 400, -32600.0},
		{`{"jsonrpc":"2.0","id":1,"method":"ping"`, session, 400, -32700.0},
	} {
		status, reply := p.ask(c.body, c.headers...)
		if failure, _ := reply["error"].(map[string]any); status != c.status || failure["code"] != c.code {
			t.Errorf("%+v: got %d %v", c, status, reply)
		}
	}
}

func TestHTTPCallReportsProgressAndGetsNoReplyOnceCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPort(t)
		session := p.initialize()
		go func() {
			time.Sleep(time.Second)
			p.ask(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":2}}`, session...)
		}()
		w := p.do(t.Context(), "POST", callLine("2", "wait", `"progressToken":7`), session...)
		<-p.cancelled
		if got := w.Body.String(); w.Header().Get("Content-Type") != "text/event-stream" || !strings.Contains(got, `"progressToken":7`) || strings.Contains(got, `"id"`) {
			t.Errorf("got %v %s", w.Header(), got)
		}
	})
}

func TestAHeartbeatComesEvery5Seconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPort(t)
		session := p.initialize()
		time.AfterFunc(14*time.Second, func() {
			p.ask(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":2}}`, session...)
		})
		got := p.do(t.Context(), "POST", callLine("2", "wait", `"progressToken":7`), session...).Body.String()
		if strings.Count(got, "Still working") != 2 || !strings.Contains(got, "after 5 s") || !strings.Contains(got, "after 10 s") {
			t.Errorf("got %s", got)
		}
	})
}

func TestCallerIsGoneWhenItsStreamStaysClosed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPort(t)
		session := p.initialize()
		claim := p.claim
		gone := func() bool {
			synctest.Wait()
			select {
			case <-claim.Disconnected:
				return true
			default:
				return false
			}
		}
		p.ask(callLine("1", "echo", ""), session...)
		for range 2 {
			listening, stop := context.WithTimeout(t.Context(), time.Hour)
			p.do(listening, "GET", "", session...)
			stop()
			if time.Sleep(returnLimit - time.Second); gone() {
				t.Fatal("it had no time to return")
			}
		}
		if time.Sleep(2 * time.Second); !gone() {
			t.Fatal("it still counts as there")
		}
		claim = p.claim
		if status, _ := p.ask(callLine("2", "echo", ""), session...); status != 200 || gone() {
			t.Errorf("on its return it got %d", status)
		}
	})
}

func FuzzPost(f *testing.F) {
	for _, seed := range []string{callLine("1", "echo", ""), `[{"jsonrpc":"2.0","id":1,"method":"ping"}]`, `{"id":[],"method":"x"}`, `{"jsonrpc":"2.0","id":1,"method":"prompts/get","params":{"name":7}}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		if strings.Contains(body, "wait") {
			t.Skip()
		}
		p := newPort(t)
		session := p.initialize()
		first, before := p.ask(body, session...)
		second, after := p.ask(body, session...)
		if first >= 500 || first != second || !reflect.DeepEqual(before, after) || !json.Valid([]byte(body)) && first != 400 {
			t.Errorf("first %d %v, then %d %v", first, before, second, after)
		}
	})
}
