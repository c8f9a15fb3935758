package cli

import (
	"context"
	"slices"
	"sync"

	"github.com/deskrig/deskrig/internal/link/client"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/companion"
)

// standalone is the tools of deskrig mcp --no-daemon: its own, but with the daemon's
// companion toolset. A person has one queue of tasks, and every sender looks for
// it there. Only where no daemon can run is its own used.
type standalone struct {
	own    tool.Service
	daemon *client.Client
}

func (s standalone) Open(claim tool.Claim) tool.Conn {
	return &standaloneCaller{Conn: s.own.Open(claim), daemon: s.daemon, shared: s.daemon.Open(claim)}
}

type standaloneCaller struct {
	tool.Conn
	daemon *client.Client
	shared tool.Conn

	mu    sync.Mutex
	tools []tool.Info
}

func (s *standaloneCaller) Call(ctx context.Context, request tool.Request) tool.Reply {
	switch {
	case request.Tool == "" && s.daemon.Connected(): // an answer, to a question of either's
		s.shared.Call(ctx, request)
	case s.isCompanion(ctx, request.Tool) && s.daemon.Connect(ctx) == nil:
		return s.shared.Call(ctx, request)
	}
	return s.Conn.Call(ctx, request)
}

func (s *standaloneCaller) isCompanion(ctx context.Context, name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tools == nil {
		s.tools, _ = s.List(ctx) // the call says what is wrong
	}
	return slices.ContainsFunc(s.tools, func(info tool.Info) bool { return info.Name == name && info.Toolset == companion.Name })
}
