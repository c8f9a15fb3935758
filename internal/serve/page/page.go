// Package page serves the page: its embedded files, the pairing of a
// browser, and the WebSocket that carries its tool calls. It knows no tool by
// name and holds none of the state that the page shows.
package page

import (
	"cmp"
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/ports"
	"github.com/deskrig/deskrig/internal/serve/loopback"
	"github.com/deskrig/deskrig/internal/tool"
)

// Options is what the page is served from.
type Options struct {
	Tools   tool.Service
	Pairing *Pairing

	// Attend is called for each paired page that connects, and what it returns
	// when that page has gone.
	Attend func() (release func())
}

// Server is the page's HTTP handler.
type Server struct {
	Options

	// life ends every page's connection.
	life context.Context
	end  context.CancelFunc

	mu     sync.Mutex
	topics map[string]func() <-chan struct{}
	paired map[*page]bool
	pages  sync.WaitGroup
}

// New returns a server. It reads nothing until a request arrives.
func New(options Options) *Server {
	life, end := context.WithCancel(context.Background())
	return &Server{Options: options, life: life, end: end, topics: map[string]func() <-chan struct{}{}, paired: map[*page]bool{}}
}

// Watch tells pages that a topic has changed whenever changed's channel
// closes. They then call the tool that has the new state.
func (s *Server) Watch(topic string, changed func() <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.topics[topic] = changed
}

// Watched reports whether a paired page is connected.
func (s *Server) Watched() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.paired) > 0
}

// Notice is something that a caller has to tell the person.
type Notice struct {
	From    string `json:"from"`
	Title   string `json:"title,omitempty"`
	Message string `json:"message"`

	// OnDesktop says that this machine's desktop shows it too.
	OnDesktop bool `json:"on_desktop,omitempty"`
}

// Tell passes a notice to every connected page, and reports whether any took it.
func (s *Server) Tell(notice Notice) (taken bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for p := range s.paired {
		select {
		case p.notices <- notice:
			taken = true
		default: // it has stopped reading
		}
	}
	return taken
}

// Close disconnects every page and waits for its calls.
func (s *Server) Close() {
	s.mu.Lock()
	s.end()
	s.mu.Unlock()
	s.pages.Wait()
}

// contentPolicy allows nothing from elsewhere, and no text to become script.
// Inline styles are allowed because xterm.js colours its cells with them.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	proxy := loopback.ProxiedFrom(r)
	host, port, _ := net.SplitHostPort(r.Host)
	switch {
	// Browsers try that name at [::1] first, where any user may listen.
	case proxy == "" && strings.EqualFold(host, "localhost"):
		http.Redirect(w, r, "http://127.0.0.1:"+port+"/", http.StatusTemporaryRedirect)
	case !strings.HasPrefix(r.URL.Path, "/page/"):
		serveAsset(w, r)
	// Another port of this machine is another site, such as a dev server.
	case r.Header.Get("Origin") != cmp.Or(proxy, "http://"+r.Host):
		loopback.Fail(w, http.StatusForbidden, fault.New(fault.PolicyDenied, "Only the workbench page may use this address. Run `deskrig open`."))
	case r.URL.Path == "/page/pair":
		s.pair(w, r)
	case r.URL.Path == "/page/prove":
		proofs := s.Pairing.proofs(proxy, hostOf(r), r.URL.Query().Get("nonce"))
		loopback.JSON(w, http.StatusOK, map[string]any{"run": s.Pairing.run(), "proofs": proofs})
	default:
		s.connect(w, r)
	}
}

// hostOf names where the browser believes the daemon to be.
func hostOf(r *http.Request) string { return cmp.Or(loopback.ProxiedFrom(r), r.Host) }

func (s *Server) pair(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Code string `json:"code"`
	}
	if r.Method != http.MethodPost || json.NewDecoder(http.MaxBytesReader(w, r.Body, 1024)).Decode(&request) != nil {
		loopback.Fail(w, http.StatusBadRequest, fault.New(fault.InvalidArgument, "Pairing takes a POST of {\"code\":…}. Run `deskrig open`."))
		return
	}
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	self, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	from := visitor{proxy: loopback.ProxiedFrom(r), userAgent: r.UserAgent(), stranger: ports.OtherUser(peer, self.AddrPort())}
	ticket, err := s.Pairing.redeem(request.Code, from)
	if err != nil {
		loopback.Fail(w, http.StatusUnauthorized, err)
		return
	}
	loopback.JSON(w, http.StatusOK, map[string]string{"ticket": ticket})
}
