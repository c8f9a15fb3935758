// Package bridge serves the relay and the tools to programs that do not speak
// MCP: as lines of JSON on a loopback port, and as the /agent and /voice routes.
// Whatever a program asks for is a call through the pipeline, with its token's
// rights.
package bridge

import (
	"context"
	"net"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/serve/loopback"
	"github.com/deskrig/deskrig/internal/tool"
)

// maxConnections bounds what programs without a token can make the daemon hold.
const maxConnections = 1024

// Server is the bridge's port.
type Server struct {
	Service tool.Service

	// Authenticate returns a token's claim, or nil. Allow counts a request
	// against its rate.
	Authenticate func(secret string) *tool.Claim
	Allow        func(*tool.Claim) bool

	mu       sync.Mutex
	listener net.Listener
	work     sync.WaitGroup
}

// Start listens on a port, or on any if it is 0, until Close. Connections end
// with ctx.
func (s *Server) Start(ctx context.Context, port int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listener != nil && (port == 0 || port == s.listener.Addr().(*net.TCPAddr).Port) {
		return nil
	}
	listener, err := loopback.Listen(port, "bridge")
	if err != nil {
		return err
	}
	if s.listener != nil {
		s.listener.Close()
	}
	s.listener = listener
	s.work.Go(func() { s.accept(ctx, listener) })
	return nil
}

// Address returns host:port while the bridge listens, and otherwise "".
func (s *Server) Address() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listener == nil {
		return ""
	}
	return s.listener.Addr().String()
}

// Close returns when all connections are gone. Start's context must have ended.
func (s *Server) Close() {
	s.mu.Lock()
	if s.listener != nil {
		s.listener.Close()
	}
	s.listener = nil
	s.mu.Unlock()
	s.work.Wait()
}

func (s *Server) accept(ctx context.Context, listener net.Listener) {
	slots := make(chan struct{}, maxConnections)
	for {
		conn, err := listener.Accept()
		if err != nil {
			if s.Address() != listener.Addr().String() {
				return
			}
			time.Sleep(100 * time.Millisecond) // no event says that descriptors are free again
			continue
		}
		select {
		case slots <- struct{}{}:
			s.work.Go(func() {
				defer func() { <-slots }()
				s.serve(ctx, conn)
			})
		default:
			conn.Close()
		}
	}
}

// forRelay returns the claim with which a token uses the relay. These ports
// exist for the relay, so a token has it unless its tools were chosen.
func forRelay(claim tool.Claim) tool.Claim {
	claim.Via = tool.ViaBridge
	if len(claim.Tools) == 0 {
		claim.Tools = []string{"companion", "desktop"}
	}
	return claim
}
