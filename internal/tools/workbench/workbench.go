// Package workbench declares the internal tools behind the page and agents'
// hooks: pairing, workspaces, agents' states and settings. No agent's interface
// lists or calls them. It knows nothing of HTTP.
package workbench

import (
	"context"
	"net/url"

	"github.com/deskrig/deskrig/internal/agents/workspace"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/tool"
)

type noInput struct{}

func personOnly[In any]() func(context.Context, *tool.Caller, *In) (tool.Effects, error) {
	return tool.Always[In](tool.Effects{PersonOnly: true})
}

// Pairing admits browsers to the page.
type Pairing interface {
	Invite(spawn.Env) (code string)
	InviteAnyone(spawn.Env) (code string)
	Revoke() error
}

type openInput struct {
	Print bool `json:"print" desc:"The address goes on no command line, so a browser under any account may use it"`
}

// PageTools returns page_open and page_unpair. Listen turns the HTTP port on,
// and returns its address.
func PageTools(pairing Pairing, listen func() (string, error), store *workspace.Store) []tool.Tool {
	recorded := tool.Effects{PersonOnly: true, Change: true}
	return []tool.Tool{
		tool.Define(tool.Spec[openInput]{
			Name:        "page_open",
			Description: "Add the caller's project as a workspace, and return an address that pairs one browser.",
			Effects:     tool.Always[openInput](recorded),
			Run: func(_ context.Context, c *tool.Caller, in *openInput) (tool.Result, error) {
				address, err := listen()
				if err != nil {
					return tool.Result{}, err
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
				return tool.Fields(map[string]string{"url": "http://" + address + "/#" + fragment}), nil
			},
		}),
		tool.Define(tool.Spec[noInput]{
			Name:        "page_unpair",
			Description: "Disconnect every browser, and forget its key.",
			Effects:     tool.Always[noInput](recorded),
			Run: func(context.Context, *tool.Caller, *noInput) (tool.Result, error) {
				return tool.Result{}, pairing.Revoke()
			},
		}),
	}
}

// SetupTool returns client_setup, which gives what survey finds in the
// configuration of the caller's agent clients.
func SetupTool[Status any](survey func(*tool.Caller) []Status) tool.Tool {
	return tool.Define(tool.Spec[noInput]{
		Name:        "client_setup",
		Description: "Tell which agent clients are installed, and which have an entry for Deskrig.",
		ReadOnly:    true,
		Effects:     personOnly[noInput](),
		Run: func(_ context.Context, c *tool.Caller, _ *noInput) (tool.Result, error) {
			return tool.Fields(map[string]any{"clients": survey(c)}), nil
		},
	})
}
