package cli

import (
	"context"
	"slices"
	"sync"

	"github.com/deskrig/deskrig/internal/link/client"
	"github.com/deskrig/deskrig/internal/tool"
)

// sharedRelay is a front's own tools, but with the daemon's companion toolset:
// a person has one queue of tasks, and every sender looks for it there. Only
// where no daemon can run is the front's own used.
type sharedRelay struct {
	tool.Service
	daemon *client.Client

	mu    sync.Mutex
	tools []tool.Info
}

func (s *sharedRelay) Call(ctx context.Context, claim *tool.Claim, request tool.Request) tool.Reply {
	switch {
	case request.Tool == "" && s.daemon.Connected(): // an answer, to a question of either's
		s.daemon.Call(ctx, claim, request)
	case s.isCompanion(ctx, claim, request.Tool) && s.daemon.Connect(ctx) == nil:
		return s.daemon.Call(ctx, claim, request)
	}
	return s.Service.Call(ctx, claim, request)
}

func (s *sharedRelay) isCompanion(ctx context.Context, claim *tool.Claim, name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tools == nil {
		s.tools, _ = s.List(ctx, claim) // the call says what is wrong
	}
	return slices.ContainsFunc(s.tools, func(info tool.Info) bool { return info.Name == name && info.Toolset == "companion" })
}
