package daemon

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/netip"
	"os"
	"sync"

	"github.com/deskrig/deskrig/internal/base/store"
	"github.com/deskrig/deskrig/internal/base/version"
	"github.com/deskrig/deskrig/internal/guard/token"
	"github.com/deskrig/deskrig/internal/serve/loopback"
	"github.com/deskrig/deskrig/internal/serve/mcp"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/admin"
)

// portsFile exists while the ports are on, so that they come back after a
// crash or an upgrade, and open pages and clients with them.
func (d *Daemon) portsFile() store.File {
	return store.File{Path: d.home.Path("ports.json"), Version: 1}
}

// ports is the loopback side of the daemon.
type ports struct {
	web    *loopback.Server
	tokens *token.Store
	mcp    mcp.HTTP

	opening sync.Mutex
}

type portNumbers struct {
	store.Header
	HTTP   int `json:"http"`
	Bridge int `json:"bridge"`
}

func (d *Daemon) wirePorts() {
	p := &d.ports
	p.tokens = token.NewStore(d.home, d.env)
	p.mcp.Service = d.service
	p.web = &loopback.Server{Log: d.log, Authenticate: func(secret string) *tool.Claim { return p.tokens.Authenticate(secret, tool.ViaHTTP) }}
	p.web.HandleToken("/mcp", p.mcp.Streamable)
	p.web.HandleToken("/sse", p.mcp.SSE)
	p.web.Handle("GET /health", http.HandlerFunc(d.serveHealth))
	d.pipeline.Add(tool.Internal, admin.TokenTools(p.tokens, d.pipeline)...)
	d.busyWhile(func() bool { return p.web.Address() != "" })
}

func (d *Daemon) serveHealth(w http.ResponseWriter, r *http.Request) {
	if d.ports.web.Bearer(r) == nil {
		loopback.JSON(w, http.StatusOK, map[string]any{"ok": true, "version": version.String()})
		return
	}
	loopback.JSON(w, http.StatusOK, json.RawMessage(tool.Render(tool.Fields(d.Health()), nil).Head))
}

// OpenPorts turns on the HTTP and bridge ports, if they are not on yet.
func (d *Daemon) OpenPorts() error {
	cfg, err := d.config.Get()
	if err != nil {
		return err
	}
	return d.openPorts(portNumbers{HTTP: cfg.HTTP.Port, Bridge: cfg.Bridge.Port})
}

func (d *Daemon) openPorts(wanted portNumbers) error {
	d.ports.opening.Lock()
	defer d.ports.opening.Unlock()
	if port := portOf(d.ports.web.Address()); port != 0 && wanted.HTTP != 0 && port != wanted.HTTP {
		d.ports.web.Close() // the config has changed
	}
	if err := cmp.Or(d.ports.web.Start(d.ctx, wanted.HTTP), d.relay.bridge.Start(d.ctx, wanted.Bridge)); err != nil {
		return err
	}
	return d.portsFile().Write(&portNumbers{HTTP: portOf(d.ports.web.Address()), Bridge: portOf(d.relay.bridge.Address())})
}

// reopenPorts turns the ports on if the last daemon ended with them on.
func (d *Daemon) reopenPorts() {
	var last portNumbers
	if found, _ := d.portsFile().Read(&last); !found {
		return
	}
	cfg, err := d.config.Get()
	if err == nil {
		err = d.openPorts(portNumbers{HTTP: cmp.Or(cfg.HTTP.Port, last.HTTP), Bridge: cmp.Or(cfg.Bridge.Port, last.Bridge)})
	}
	if err != nil {
		d.log.Warn("the loopback ports stay off", "error", err)
	}
}

func (d *Daemon) forgetPorts() { _ = os.Remove(d.portsFile().Path) }

func (d *Daemon) closePorts() {
	d.ports.mcp.Close()
	d.ports.web.Close()
}

func portOf(address string) int {
	parsed, _ := netip.ParseAddrPort(address)
	return int(parsed.Port())
}
