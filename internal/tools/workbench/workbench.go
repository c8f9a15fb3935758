// Package workbench declares the internal tools behind the page and agents'
// hooks: pairing, workspaces, agents' states and settings. No agent's interface
// lists or calls them. It knows nothing of HTTP.
package workbench

import (
	"context"
	"net/url"

	"github.com/deskrig/deskrig/internal/agents/connect"
	"github.com/deskrig/deskrig/internal/agents/workspace"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/tool"
)

// Pairing admits browsers to the page.
type Pairing interface {
	Invite(spawn.Env) (code string)
	InviteAnyone(spawn.Env) (code string)
	Revoke() error
}

// OpenInput is the arguments of page_open.
type OpenInput struct {
	Print bool `json:"print" desc:"The address goes on no command line, so a browser under any account may use it"`
}

// Address pairs one browser.
type Address struct {
	URL string `json:"url"`
}

// PageTools returns page_open and page_unpair. Listen turns the HTTP port on,
// and returns its address.
func PageTools(pairing Pairing, listen func() (string, error), store *workspace.Store) []tool.Tool {
	recorded := tool.Effects{PersonOnly: true, Change: true}
	return []tool.Tool{
		tool.Define(tool.Spec[OpenInput, Address]{
			Name:        OpenPage,
			Description: "Add the caller's project as a workspace, and return an address that pairs one browser.",
			Effects:     tool.Always[OpenInput](recorded),
			Run: func(_ context.Context, c *tool.Caller, in *OpenInput) (*Address, error) {
				address, err := listen()
				if err != nil {
					return nil, err
				}
				// A layout that cannot be saved must not keep the person out; the
				// page says what is wrong with it.
				_ = store.Add(c.Project)
				invite := pairing.Invite
				if in.Print {
					invite = pairing.InviteAnyone
				}
				// A browser sends a fragment to no server.
				fragment := "pair=" + invite(c.Environ()) + "&dir=" + url.QueryEscape(c.Project)
				return &Address{"http://" + address + "/#" + fragment}, nil
			},
		}),
		tool.Define(tool.Spec[tool.None, tool.None]{
			Name:        "page_unpair",
			Description: "Disconnect every browser, and forget its key.",
			Effects:     tool.Always[tool.None](recorded),
			Run: func(context.Context, *tool.Caller, *tool.None) (*tool.None, error) {
				return nil, pairing.Revoke()
			},
		}),
	}
}

type clientSetups struct {
	Clients []connect.Status `json:"clients"`
}

// SetupTool returns client_setup.
func SetupTool() tool.Tool {
	return tool.Define(tool.Spec[tool.None, clientSetups]{
		Name:        "client_setup",
		Description: "Tell which agent clients are installed, and which have an entry for Deskrig.",
		ReadOnly:    true,
		Effects:     tool.PersonOnly[tool.None],
		Run: func(_ context.Context, c *tool.Caller, _ *tool.None) (*clientSetups, error) {
			return &clientSetups{connect.Survey(connect.Here(c.Environ(), ""))}, nil
		},
	})
}
