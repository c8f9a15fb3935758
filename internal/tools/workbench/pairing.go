package workbench

import (
	"context"
	"net/url"
	"time"

	"rsc.io/qr"

	"github.com/deskrig/deskrig/internal/agents/workspace"
	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/tool"
)

// Pairing admits browsers to the page.
type Pairing interface {
	Invite(spawn.Env) (code string)
	InviteAnyone(env spawn.Env, proxy string) (code string)
	Browsers() ([]Browser, error)
	Revoke() error
	RevokeOne(id string) error
}

// Browser is a paired one. Opened is when a page of it last connected.
type Browser struct {
	ID        string    `json:"id"`
	UserAgent string    `json:"user_agent,omitempty"`
	Proxy     string    `json:"proxy,omitempty"`
	Paired    time.Time `json:"paired,omitzero"`
	Opened    time.Time `json:"opened"`
	Connected bool      `json:"connected"`
}

// OpenInput is the arguments of page_open.
type OpenInput struct {
	Print bool `json:"print" desc:"The address goes on no command line, so a browser under any account may use it"`
	Phone bool `json:"phone" desc:"The address is under public_url, and comes with its QR code"`
}

// Address pairs one browser.
type Address struct {
	URL string `json:"url"`

	// QR is the code's rows with their margin, in which '#' is a dark square.
	QR []string `json:"qr,omitempty"`
}

type pairedBrowsers struct {
	Browsers []Browser `json:"browsers"`
}

type unpairInput struct {
	ID string `json:"id" desc:"Default: every browser"`
}

// Page is what the tools that pair browsers work with.
type Page struct {
	Pairing Pairing
	Config  *config.File
	Layout  *workspace.Store

	// Listen turns the HTTP port on, and returns its address.
	Listen func() (string, error)
}

// Tools returns page_open, page_browsers and page_unpair.
func (p *Page) Tools() []tool.Tool {
	recorded := tool.Effects{PersonOnly: true, Change: true}
	return []tool.Tool{
		tool.Define(tool.Spec[OpenInput, Address]{
			Name:        OpenPage,
			Description: "Add the caller's project as a workspace, and return an address that pairs one browser.",
			Effects:     tool.Always[OpenInput](recorded),
			Run:         p.open,
		}),
		tool.Define(tool.Spec[tool.None, pairedBrowsers]{
			Name:        "page_browsers",
			Description: "List the paired browsers.",
			ReadOnly:    true,
			Effects:     tool.PersonOnly[tool.None],
			Run: func(context.Context, *tool.Caller, *tool.None) (*pairedBrowsers, error) {
				browsers, err := p.Pairing.Browsers()
				return &pairedBrowsers{browsers}, err
			},
		}),
		tool.Define(tool.Spec[unpairInput, tool.None]{
			Name:        "page_unpair",
			Description: "Disconnect a browser, and forget its key.",
			Effects:     tool.Always[unpairInput](recorded),
			Run: func(_ context.Context, _ *tool.Caller, in *unpairInput) (*tool.None, error) {
				if in.ID == "" {
					return nil, p.Pairing.Revoke()
				}
				return nil, p.Pairing.RevokeOne(in.ID)
			},
		}),
	}
}

func (p *Page) open(_ context.Context, c *tool.Caller, in *OpenInput) (*Address, error) {
	cfg, err := p.Config.Get()
	if err != nil {
		return nil, err
	}
	proxy := cfg.HTTP.PublicOrigin()
	if in.Phone && proxy == "" {
		return nil, fault.New(fault.Unavailable, "A phone reaches Deskrig through an HTTPS proxy of your own to 127.0.0.1:%d, "+
			"such as nginx or `tailscale serve`. Set public_url under [http] in %s to its address.", cfg.HTTP.Port, p.Config.Path())
	}
	local, err := p.Listen()
	if err != nil {
		return nil, err
	}
	// A layout that cannot be saved must not keep the person out; the page says what is wrong with it.
	_ = p.Layout.Add(c.Project)

	// A browser sends a fragment to no server.
	address := func(origin, code string) string {
		return origin + "/#pair=" + code + "&dir=" + url.QueryEscape(c.Project)
	}
	switch {
	case in.Phone:
		return withQR(address(proxy, p.Pairing.InviteAnyone(c.Environ(), proxy)))
	case in.Print:
		return &Address{URL: address("http://"+local, p.Pairing.InviteAnyone(c.Environ(), ""))}, nil
	}
	return &Address{URL: address("http://"+local, p.Pairing.Invite(c.Environ()))}, nil
}

func withQR(address string) (*Address, error) {
	// ISO/IEC 18004 asks for a light margin of four squares.
	const margin = 4
	code, err := qr.Encode(address, qr.L)
	if err != nil {
		return nil, fault.New(fault.TooLarge, "This folder's path does not fit a QR code (%w). Pair from another folder.", err)
	}
	result := &Address{URL: address}
	for y := -margin; y < code.Size+margin; y++ {
		var row []byte
		for x := -margin; x < code.Size+margin; x++ {
			square := byte(' ')
			if code.Black(x, y) {
				square = '#'
			}
			row = append(row, square)
		}
		result.QR = append(result.QR, string(row))
	}
	return result, nil
}
