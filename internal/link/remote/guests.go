package remote

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/tool"
)

// Guests is the far end of a link: this host's tools, for callers on another
// machine. It gives them the environment of the login that the link made.
type Guests struct {
	Service tool.Service
	Env     spawn.Env

	mu sync.Mutex
}

// List returns the tools that a guest may use.
func (g *Guests) List(ctx context.Context, claim *tool.Claim) ([]tool.Info, error) {
	if err := g.settle(claim); err != nil {
		return nil, err
	}
	return g.Service.List(ctx, claim)
}

// Call runs a tool for a guest.
func (g *Guests) Call(ctx context.Context, claim *tool.Claim, request tool.Request) tool.Reply {
	if err := g.settle(claim); err != nil {
		return tool.Failure(err)
	}
	return g.Service.Call(ctx, claim, request)
}

// settle completes a claim before its first use.
func (g *Guests) settle(claim *tool.Claim) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if claim.Env != nil {
		return nil
	}
	home := tool.Claim{Dir: g.Env.Home(), Env: g.Env}
	dir := filepath.Clean(home.Abs(claim.Dir))
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fault.New(fault.NotFound, "The host has no folder %s. Create it, or change the host's dir in config.toml.", dir)
	}
	claim.Dir, claim.Env = dir, g.Env
	return nil
}
