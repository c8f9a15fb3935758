package admin

import (
	"context"
	"os"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/guard/token"
	"github.com/deskrig/deskrig/internal/tool"
)

// TokenInput is the arguments of token_add.
type TokenInput struct {
	Name  string   `json:"name" required:"true" desc:"Names the client, and its [clients.NAME] section"`
	Dir   string   `json:"dir" desc:"The client's folder; default: the caller's"`
	Tools []string `json:"tools" desc:"Toolsets or tools; default: the default toolsets"`
	Mode  string   `json:"mode" enum:"read_only,standard,strict,trusted" desc:"Default: the configured mode"`
}

// NewToken is the result of token_add.
type NewToken struct {
	Dir   string `json:"dir"`
	Token string `json:"token"`
}

// Tokens is the result of token_list.
type Tokens struct {
	Tokens []token.Token `json:"tokens"`
}

// TokenName is the arguments of token_revoke.
type TokenName struct {
	Name string `json:"name" required:"true"`
}

// TokenTools returns token_add, token_list and token_revoke. The service is
// asked whether a new token's tools exist.
func TokenTools(store *token.Store, service tool.Service) []tool.Tool {
	change := tool.Effects{PersonOnly: true, Change: true}
	return []tool.Tool{
		tool.Define(tool.Spec[TokenInput, NewToken]{
			Name:        AddToken,
			Description: "Make a token for the loopback ports. Its secret is returned once.",
			Effects:     tool.Always[TokenInput](change),
			Run: func(ctx context.Context, c *tool.Caller, in *TokenInput) (*NewToken, error) {
				dir, err := realpath.Resolve(c.Abs(in.Dir))
				if err != nil {
					return nil, err
				}
				if info, err := os.Stat(dir); err != nil || !info.IsDir() {
					return nil, fault.New(fault.NotFound, "%s is not a folder. Name the project that this client works in.", dir)
				}
				if _, err := service.Open(tool.Claim{Via: tool.ViaCLI, Dir: dir, Tools: in.Tools}).List(ctx); err != nil {
					return nil, err
				}
				secret, err := store.Add(token.Token{Name: in.Name, Dir: dir, Tools: in.Tools, Mode: in.Mode})
				return &NewToken{Dir: dir, Token: secret}, err
			},
		}),
		tool.Define(tool.Spec[tool.None, Tokens]{
			Name:        ListTokens,
			Description: "List the tokens, without their secrets.",
			ReadOnly:    true,
			Run: func(context.Context, *tool.Caller, *tool.None) (*Tokens, error) {
				tokens, err := store.List()
				return &Tokens{tokens}, err
			},
		}),
		tool.Define(tool.Spec[TokenName, tool.None]{
			Name:        RevokeToken,
			Description: "Remove a token and end its connections.",
			Effects:     tool.Always[TokenName](change),
			Run: func(_ context.Context, _ *tool.Caller, in *TokenName) (*tool.None, error) {
				return nil, store.Revoke(in.Name)
			},
		}),
	}
}
