package admin

import (
	"context"
	"os"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/guard/token"
	"github.com/deskrig/deskrig/internal/tool"
)

type addInput struct {
	Name  string   `json:"name" required:"true" desc:"Names the client, and its [clients.NAME] section"`
	Dir   string   `json:"dir" desc:"The client's folder; default: the caller's"`
	Tools []string `json:"tools" desc:"Toolsets or tools; default: the default toolsets"`
	Mode  string   `json:"mode" enum:"read_only,standard,strict,trusted" desc:"Default: the configured mode"`
}

type revokeInput struct {
	Name string `json:"name" required:"true"`
}

// TokenTools returns token_add, token_list and token_revoke. The service is
// asked whether a new token's tools exist.
func TokenTools(store *token.Store, service tool.Service) []tool.Tool {
	change := tool.Effects{PersonOnly: true, Change: true}
	return []tool.Tool{
		tool.Define(tool.Spec[addInput]{
			Name:        "token_add",
			Description: "Make a token for the loopback ports. Its secret is returned once.",
			Effects:     tool.Always[addInput](change),
			Run: func(ctx context.Context, c *tool.Caller, in *addInput) (tool.Result, error) {
				dir, err := realpath.Resolve(c.Abs(in.Dir))
				if err != nil {
					return tool.Result{}, err
				}
				if info, err := os.Stat(dir); err != nil || !info.IsDir() {
					return tool.Result{}, fault.New(fault.NotFound, "%s is not a folder. Name the project that this client works in.", dir)
				}
				if _, err := service.List(ctx, &tool.Claim{Via: tool.ViaCLI, Dir: dir, Tools: in.Tools}); err != nil {
					return tool.Result{}, err
				}
				secret, err := store.Add(token.Token{Name: in.Name, Dir: dir, Tools: in.Tools, Mode: in.Mode})
				return tool.Fields(map[string]string{"token": secret, "dir": dir}), err
			},
		}),
		tool.Define(tool.Spec[noInput]{
			Name:        "token_list",
			Description: "List the tokens, without their secrets.",
			ReadOnly:    true,
			Run: func(context.Context, *tool.Caller, *noInput) (tool.Result, error) {
				tokens, err := store.List()
				return tool.Fields(map[string]any{"tokens": tokens}), err
			},
		}),
		tool.Define(tool.Spec[revokeInput]{
			Name:        "token_revoke",
			Description: "Remove a token and end its connections.",
			Effects:     tool.Always[revokeInput](change),
			Run: func(_ context.Context, _ *tool.Caller, in *revokeInput) (tool.Result, error) {
				return tool.Result{}, store.Revoke(in.Name)
			},
		}),
	}
}
