// Package loopback is the loopback HTTP server: the Host, Origin, token, size and
// rate checks that every route shares. It knows nothing of what is mounted.
package loopback

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/tool"
)

// Server is the HTTP port. Routes are mounted before it starts.
type Server struct {
	// Authenticate returns the claim of a bearer token, or nil.
	Authenticate func(secret string) *tool.Claim
	Log          *slog.Logger

	// PublicOrigin returns the origin of the person's own proxy to this port, or "".
	PublicOrigin func() string

	// mux has every route, and public those that the proxy may reach too.
	mux, public http.ServeMux
	holders     sync.Map // claim id to *holder

	mu      sync.Mutex
	server  *http.Server
	address string
}

// Handle mounts a handler that does its own authentication.
func (s *Server) Handle(pattern string, handler http.Handler) { s.mux.Handle(pattern, handler) }

// HandleToken mounts a handler for the holders of a token. Revoking the token
// cancels its requests.
func (s *Server) HandleToken(pattern string, handle func(http.ResponseWriter, *http.Request, *tool.Claim)) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		claim := s.Bearer(r)
		if claim == nil {
			challenge := `Bearer realm="deskrig"`
			if r.Header.Get("Authorization") != "" {
				challenge += `, error="invalid_token"`
			}
			w.Header().Set("WWW-Authenticate", challenge)
			Fail(w, http.StatusUnauthorized, fault.New(fault.PolicyDenied, "The token is missing or not valid. Make one with deskrig token add NAME, and send it as Authorization: Bearer TOKEN."))
			return
		}
		if !s.Allow(claim) {
			w.Header().Set("Retry-After", "1")
			Fail(w, http.StatusTooManyRequests, fault.New(fault.Busy, "This token is over %d requests a second. Slow down.", requestRate))
			return
		}
		defer s.holderOf(claim).begin()()
		ctx, cancel := context.WithCancel(tool.WithPeer(r.Context(), r.RemoteAddr))
		defer cancel()
		go func() {
			select {
			case <-claim.Disconnected:
				cancel()
			case <-ctx.Done():
			}
		}()
		handle(w, r.WithContext(ctx), claim)
	})
}

// Bearer returns the claim of the request's token, or nil.
func (s *Server) Bearer(r *http.Request) *tool.Claim {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return nil
	}
	return s.Authenticate(strings.TrimSpace(secret))
}

// Start listens on a port, unless the server is listening already. Requests'
// contexts end with ctx.
func (s *Server) Start(ctx context.Context, port int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.server != nil {
		return nil
	}
	listener, err := Listen(port, "http")
	if err != nil {
		return err
	}
	s.address = listener.Addr().String()
	server := &http.Server{
		Handler:           s.guard(listener.Addr().(*net.TCPAddr).Port),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       5 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	s.server = server
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.Log.Error("the HTTP port failed", "error", err)
		}
	}()
	return nil
}

// Listen binds a loopback port, which the named config section sets.
func Listen(port int, section string) (net.Listener, error) {
	listener, err := net.Listen("tcp4", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return nil, fault.New(fault.PortInUse, "Port %d cannot be used (%w). Free it, or set another port under [%s] in config.toml. Agents on stdio are not affected.", port, err, section)
	}
	return listener, nil
}

// Address returns host:port while the server listens, and otherwise "".
func (s *Server) Address() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.address
}

// Close stops listening, and gives requests under way a moment to finish.
func (s *Server) Close() {
	s.mu.Lock()
	server := s.server
	s.server, s.address = nil, ""
	s.mu.Unlock()
	if server == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		server.Close()
	}
}

// guard keeps out web pages: another site's scripts send their Origin, and a
// name rebound to this machine sends its Host.
func (s *Server) guard(port int) http.Handler {
	suffix := ":" + strconv.Itoa(port)
	hosts := []string{"127.0.0.1" + suffix, "localhost" + suffix}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		isLocalHost := slices.Contains(hosts, strings.ToLower(r.Host))
		origin, sent := r.Header["Origin"]
		isLocalOrigin := !sent || slices.ContainsFunc(hosts, func(host string) bool { return origin[0] == "http://"+host })
		switch {
		case isForwarded(r) || (!isLocalHost && namesHostOf(s.PublicOrigin(), r)):
			s.serveProxied(w, r, isLocalHost)
		case !isLocalHost:
			refuse(w, "That Host is not served. Use http://%s.", hosts[0])
		case !isLocalOrigin && origin[0] == s.PublicOrigin():
			refuse(w, "The proxy makes requests look like this machine's own. Have it set the header X-Forwarded-For.")
		case !isLocalOrigin:
			refuse(w, "Requests from other web pages are refused.")
		case r.ContentLength > tool.MaxRequest:
			Fail(w, http.StatusRequestEntityTooLarge,
				fault.New(fault.TooLarge, "The request is over %d MiB. Send less at once.", tool.MaxRequest>>20))
		default:
			r.Body = http.MaxBytesReader(w, r.Body, tool.MaxRequest)
			s.mux.ServeHTTP(w, r)
		}
	})
}

func refuse(w http.ResponseWriter, format string, args ...any) {
	Fail(w, http.StatusForbidden, fault.New(fault.PolicyDenied, format, args...))
}

// ReadBody returns a request's whole body.
func ReadBody(r *http.Request) ([]byte, error) {
	body := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
	if _, err := body.ReadFrom(r.Body); err != nil {
		return nil, fault.New(fault.TooLarge, "The body was not read whole (%w). It may have %d MiB.", err, tool.MaxRequest>>20)
	}
	return body.Bytes(), nil
}

// Fail writes an error in the form that tools use.
func Fail(w http.ResponseWriter, status int, err error) {
	JSON(w, status, tool.Failure(err))
}

// JSON writes a value as the whole response.
func JSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // the client has gone
}
