// Package workbench declares the internal tools behind the page and agents'
// hooks: pairing, workspaces, agents' states and settings. No agent's interface
// lists or calls them. It knows nothing of HTTP.
package workbench

import (
	"context"

	"github.com/deskrig/deskrig/internal/agents/connect"
	"github.com/deskrig/deskrig/internal/tool"
)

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
