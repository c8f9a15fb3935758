package page

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/tool"
)

// tools answers "flood" and "echo" with streams, and anything else with its claim.
type tools struct {
	tool.Conn
	claim tool.Claim
}

func (tools) Open(claim tool.Claim) tool.Conn { return tools{claim: claim} }

func (s tools) Call(_ context.Context, request tool.Request) tool.Reply {
	result := tool.Reply{Fields: map[string]any{"via": s.claim.Via, "dir": s.claim.Dir}}
	switch request.Tool {
	case "flood":
		result.Stream = func(_ context.Context, peer io.ReadWriter) error {
			_, err := peer.Write(make([]byte, 1<<20))
			return err
		}
	case "echo":
		result.Stream = func(_ context.Context, peer io.ReadWriter) error { _, err := io.Copy(peer, peer); return err }
	}
	return result
}

type site struct {
	*testing.T
	*Server
	ctx context.Context
	url string
}

func newSite(t *testing.T, path string) site {
	server := New(Options{Tools: tools{}, Pairing: NewPairing(path), Attend: func() func() { return func() {} }})
	listener := httptest.NewServer(server)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(func() { cancel(); server.Close(); listener.Close() })
	return site{t, server, ctx, listener.URL}
}

func scratch(t *testing.T) string { return filepath.Join(t.TempDir(), "browsers.json") }

func (s site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s site) ticket() string {
	ticket, err := s.Pairing.redeem(s.Pairing.Invite(nil), visitor{})
	s.must(err)
	return ticket
}

func (s site) dial(ticket string) *websocket.Conn {
	conn, _, err := websocket.Dial(s.ctx, s.url+"/page/socket", &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {s.url}}}) //nolint:bodyclose // Dial owns it
	s.must(err)
	s.Cleanup(func() { _ = conn.CloseNow() })
	s.send(conn, ticket)
	return conn
}

func (s site) send(conn *websocket.Conn, text string) {
	s.must(conn.Write(s.ctx, websocket.MessageText, []byte(text)))
}

// until reads up to a message that holds want, and counts the bytes of stream 1.
func (s site) until(conn *websocket.Conn, want string) (streamed int) {
	s.Helper()
	for {
		_, data, err := conn.Read(s.ctx)
		s.must(err)
		if rest, ok := bytes.CutPrefix(data, []byte{0, 0, 0, 1}); ok {
			streamed += len(rest)
		}
		if bytes.Contains(data, []byte(want)) {
			return streamed
		}
	}
}

func (s site) wantUnpaired(conn *websocket.Conn) {
	s.Helper()
	if _, data, err := conn.Read(s.ctx); websocket.CloseStatus(err) != statusUnpaired {
		s.Fatalf("got %q, %v", data, err)
	}
}

func TestACodePairsOnceAndOnlyItsKeyOutlivesTheDaemon(t *testing.T) {
	path := scratch(t)
	s := newSite(t, path)
	code := s.Pairing.Invite(spawn.Env{"API_KEY=plum"})
	ticket, err := s.Pairing.redeem(code, visitor{})
	s.must(err)
	if _, err := s.Pairing.redeem(code, visitor{}); err == nil {
		t.Error("a code paired twice")
	}
	k := s.Pairing.admit(ticket, "").key
	if stored, _ := os.ReadFile(path); bytes.Contains(stored, []byte(k.String())) || bytes.Contains(stored, []byte("plum")) {
		t.Errorf("a secret was stored: %s", stored)
	}
	s.wantUnpaired(s.dial(code))

	later := newSite(t, path)
	later.wantUnpaired(later.dial(ticket))
	later.wantUnpaired(later.dial(k.String()))
	ticket = k.masked(k.hash(), later.Pairing.run()).String()
	conn := later.dial(ticket)
	later.send(conn, `{"id":7,"tool":"any","dir":"/project"}`)
	later.until(conn, `{"id":7,"head":{"ok":true,"dir":"/project","via":"page"},"ended":true}`)
	later.must(later.Pairing.Revoke())
	later.wantUnpaired(conn)
	later.wantUnpaired(later.dial(ticket))
}

func TestCodesAndKeysExpire(t *testing.T) {
	s := newSite(t, scratch(t))
	code := s.Pairing.Invite(nil)
	s.Pairing.codes[0].Expires = time.Now()
	if _, err := s.Pairing.redeem(code, visitor{}); err == nil {
		t.Error("an old code paired")
	}
	ticket := s.ticket()
	browsers, err := s.Pairing.record.Read()
	s.must(err)
	browsers[0].Expires = time.Now()
	s.must(s.Pairing.record.Write(browsers))
	s.wantUnpaired(s.dial(ticket))
}

func TestAnotherUserCanUseOnlyAPrintedCode(t *testing.T) {
	pairing := NewPairing(scratch(t))
	code := pairing.Invite(nil)
	_, strangers := pairing.redeem(code, visitor{stranger: true})
	_, owners := pairing.redeem(code, visitor{})
	_, printed := pairing.redeem(pairing.InviteAnyone(nil, ""), visitor{stranger: true})
	if strangers == nil || owners != nil || printed != nil {
		t.Errorf("a stranger got %v, then the owner %v; with a printed code, %v", strangers, owners, printed)
	}
}

func TestLocalhostLeadsToTheAddressThatOnlyTheDaemonHolds(t *testing.T) {
	response := httptest.NewRecorder()
	newSite(t, scratch(t)).ServeHTTP(response, httptest.NewRequest(http.MethodGet, "http://localhost:1234/", nil))
	if got := response.Header().Get("Location"); got != "http://127.0.0.1:1234/" {
		t.Errorf("got %d to %q", response.Code, got)
	}
}

func TestOnlyThePagesOwnOriginIsServed(t *testing.T) {
	s := newSite(t, scratch(t))
	for _, path := range []string{"/page/socket", "/page/pair", "/page/prove"} {
		for _, origin := range []string{"", "null", "http://127.0.0.1:1", "http://example.test"} {
			request, response := httptest.NewRequest(http.MethodPost, s.url+path, nil), httptest.NewRecorder()
			request.Header.Set("Origin", origin)
			if s.ServeHTTP(response, request); response.Code != http.StatusForbidden {
				t.Errorf("%s from %q got %d", path, origin, response.Code)
			}
		}
	}
}

func TestAStreamThatIsNotDrawnHoldsUpNothingElse(t *testing.T) {
	s := newSite(t, scratch(t))
	var sessions event.Signal
	s.Watch("sessions", sessions.Changed)
	conn := s.dial(s.ticket())
	s.send(conn, `{"id":1,"tool":"flood"}`)
	flooded := 0
	for flooded < window {
		flooded += s.until(conn, "")
	}
	s.send(conn, `{"id":2,"tool":"echo"}`)
	s.must(conn.Write(s.ctx, websocket.MessageBinary, []byte("\x00\x00\x00\x02你好")))
	flooded += s.until(conn, "你好")
	sessions.Notify()
	if flooded += s.until(conn, `{"changed":"sessions"}`); flooded != window {
		t.Fatalf("%d bytes came before any was drawn", flooded)
	}
	drawn, _ := json.Marshal(request{ID: 1, Drawn: pieceSize})
	s.send(conn, string(drawn))
	if more := s.until(conn, ""); more != pieceSize {
		t.Fatalf("%d more bytes came", more)
	}
	s.send(conn, `{"id":1,"cancel":true}`)
	s.until(conn, `{"id":1,"ended":true}`)
}

func TestThePageIsServedToClientsWithoutGzip(t *testing.T) {
	response := httptest.NewRecorder()
	newSite(t, scratch(t)).ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/", nil))
	if !strings.Contains(response.Body.String(), "— Deskrig</title>") || !strings.Contains(response.Header().Get("Content-Security-Policy"), "default-src 'none'") {
		t.Fatalf("got %v %s", response.Header(), response.Body)
	}
}

func TestACodeAndItsKeyHoldOnlyWhereTheyWereMeantTo(t *testing.T) {
	const proxy = "https://desk.test"
	pairing := NewPairing(scratch(t))
	for _, sides := range [][2]string{{"", proxy}, {proxy, ""}, {proxy, "https://other.test"}} {
		own, other := sides[0], sides[1]
		code := pairing.InviteAnyone(nil, own)
		if _, err := pairing.redeem(code, visitor{proxy: other}); err == nil {
			t.Errorf("a code for %q paired at %q", own, other)
		}
		ticket, err := pairing.redeem(code, visitor{proxy: own})
		if err != nil || pairing.admit(ticket, other) != nil || pairing.admit(ticket, own) == nil {
			t.Errorf("a ticket for %q (%v) is not good just there", own, err)
		}
	}
}

func TestOneBrowserIsShutOutAndTheOtherStays(t *testing.T) {
	s := newSite(t, scratch(t))
	lost, kept := s.ticket(), s.ticket()
	lostPage, keptPage := s.dial(lost), s.dial(kept)
	s.until(lostPage, "ready")
	s.until(keptPage, "ready")
	browsers, err := s.Pairing.Browsers()
	s.must(err)
	s.must(s.Pairing.RevokeOne(browsers[0].ID))
	s.wantUnpaired(lostPage)
	s.wantUnpaired(s.dial(lost))
	if !s.Tell(Notice{Message: "still here"}) {
		t.Fatal("no page took the notice")
	}
	s.until(keptPage, "still here")
}
