package mcp

import (
	"context"

	"github.com/deskrig/deskrig/internal/tools/guide"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func addPrompts(server *sdk.Server) {
	for _, each := range guide.Prompts() {
		prompt := &sdk.Prompt{Name: each.Name, Title: each.Title, Description: each.Description}
		server.AddPrompt(prompt, func(context.Context, *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
			return &sdk.GetPromptResult{Messages: []*sdk.PromptMessage{{Role: "user", Content: &sdk.TextContent{Text: each.Text}}}}, nil
		})
	}
}
