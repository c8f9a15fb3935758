package daemon

import (
	"cmp"
	"net/netip"
	"os"
	"sync"

	"github.com/deskrig/deskrig/internal/base/store"
	"github.com/deskrig/deskrig/internal/guard/token"
	"github.com/deskrig/deskrig/internal/serve/bridge"
	"github.com/deskrig/deskrig/internal/serve/loopback"
	"github.com/deskrig/deskrig/internal/serve/mcp"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/admin"
)

// ports is the loopback side of the daemon.
type ports struct {
	basics
	web    *loopback.Server
	bridge *bridge.Server
	mcp    *mcp.HTTP

	// record exists while the ports are on, so that they come back after a
	// crash or an upgrade, and open pages and clients with them.
	record store.File

	opening sync.Mutex
}

type portNumbers struct {
	store.Header
	HTTP   int `json:"http"`
	Bridge int `json:"bridge"`
}

func newPorts(b basics, c core) *ports {
	tokens := token.NewStore(b.home, b.env)
	c.pipeline.Add(tool.Internal(), admin.TokenTools(tokens, c.router)...)

	web := &loopback.Server{Log: b.log, Authenticate: func(secret string) *tool.Claim { return tokens.Authenticate(secret, tool.ViaHTTP) }}
	web.PublicOrigin = func() string {
		cfg, _ := b.config.Get() // a broken file leaves the last good settings
		return cfg.HTTP.PublicOrigin()
	}
	b.busyWhile(func() bool { return web.Address() != "" })

	overHTTP := &mcp.HTTP{Service: c.router}
	web.HandleToken("/mcp", overHTTP.Streamable)
	web.HandleToken("/sse", overHTTP.SSE)

	lines := &bridge.Server{
		Service: c.router, Allow: web.Allow,
		Authenticate: func(secret string) *tool.Claim { return tokens.Authenticate(secret, tool.ViaBridge) },
	}
	lines.Mount(web)
	return &ports{basics: b, web: web, bridge: lines, mcp: overHTTP, record: store.File{Path: b.home.Path("ports.json"), Version: 1}}
}

// open turns on the configured ports.
func (p *ports) open() error { return p.openPreferring(portNumbers{}) }

// openPreferring takes the last ports where the config allows any free one.
func (p *ports) openPreferring(last portNumbers) error {
	cfg, err := p.config.Get()
	if err != nil {
		return err
	}
	webPort := cmp.Or(cfg.HTTP.Port, last.HTTP)
	bridgePort := cmp.Or(cfg.Bridge.Port, last.Bridge)
	p.opening.Lock()
	defer p.opening.Unlock()
	if current := portOf(p.web.Address()); current != 0 && webPort != 0 && current != webPort {
		p.web.Close() // the config has changed
	}
	if err := cmp.Or(p.web.Start(p.ctx, webPort), p.bridge.Start(p.ctx, bridgePort)); err != nil {
		return err
	}
	return p.record.Write(&portNumbers{HTTP: portOf(p.web.Address()), Bridge: portOf(p.bridge.Address())})
}

// reopen turns the ports on if the last daemon ended with them on.
func (p *ports) reopen() {
	var last portNumbers
	found, err := p.record.Read(&last)
	if found {
		err = p.openPreferring(last)
	}
	if err != nil {
		p.log.Warn("the loopback ports stay off", "error", err)
	}
}

func (p *ports) forget() { _ = os.Remove(p.record.Path) }

func (p *ports) close() {
	p.mcp.Close()
	p.web.Close()
}

func portOf(address string) int {
	parsed, _ := netip.ParseAddrPort(address)
	return int(parsed.Port())
}
