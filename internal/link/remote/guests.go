package remote

import (
	"context"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/tool"
)

// Guests is the far end of a link: this host's tools, for callers on another
// machine. It gives them the environment of the login that the link made.
type Guests struct {
	Service tool.Service
	Env     spawn.Env
}

// Open completes a guest's claim with its folder here.
func (g *Guests) Open(claim tool.Claim) tool.Conn {
	if claim.Env != nil {
		return g.Service.Open(claim)
	}
	home := tool.Claim{Dir: g.Env.Home(), Env: g.Env}
	claim.Dir = filepath.Clean(home.Abs(claim.Dir))
	claim.Env = g.Env
	return &visit{Conn: g.Service.Open(claim), dir: claim.Dir}
}

// visit is a guest's handle, which fails until the guest's folder is there.
type visit struct {
	tool.Conn
	dir   string
	found atomic.Bool
}

func (v *visit) Call(ctx context.Context, request tool.Request) tool.Reply {
	if !v.found.Load() {
		if info, err := os.Stat(v.dir); err != nil || !info.IsDir() {
			return tool.Failure(fault.New(fault.NotFound, "The host has no folder %s. Create it, or change the host's dir in config.toml.", v.dir))
		}
		v.found.Store(true)
	}
	return v.Conn.Call(ctx, request)
}
