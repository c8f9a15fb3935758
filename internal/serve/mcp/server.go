// Package mcp presents a tool.Service to MCP clients, on stdio and HTTP. It is
// the only importer of the MCP SDK, and knows nothing of particular tools.
package mcp

import (
	"context"
	"sync"

	"github.com/deskrig/deskrig/internal/tools/guide"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/version"
)

// stateless is the first revision without sessions, in which a server asks for
// input by returning a request for it.
const stateless = "2026-07-28"

// front answers one caller's MCP requests.
type front struct {
	caller  *caller
	dialogs sync.Map // ids of the questions on show in the client
}

var identity = sync.OnceValue(func() *sdk.Implementation {
	return &sdk.Implementation{Name: "deskrig", Title: "Deskrig", Version: version.String()}
})

// server returns the SDK's side of the front, for the HTTP session with this id.
func (f *front) server(sessionID string) *sdk.Server {
	caller := f.caller
	server := sdk.NewServer(identity(), &sdk.ServerOptions{
		GetSessionID:            func() string { return sessionID },
		Instructions:            guide.Instructions,
		Capabilities:            &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}, Prompts: &sdk.PromptCapabilities{}},
		RootsListChangedHandler: caller.rootsChanged, //nolint:staticcheck // four revisions in use have roots
	})
	addPrompts(server)
	// The tools are the service's, which may not be up yet, so the SDK's own
	// table stays empty and these two methods are answered here.
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			if call, ok := request.(*sdk.CallToolRequest); ok {
				result, err := f.call(ctx, call)
				if err != nil {
					return nil, err
				}
				return result, nil
			}
			result, err := next(ctx, method, request)
			if list, ok := result.(*sdk.ListToolsResult); ok && err == nil {
				caller.introduce(request.(*sdk.ListToolsRequest).ClientInfo)
				list.CacheScope = "private"
				list.Tools, err = f.list(ctx)
			}
			return result, err
		}
	})
	return server
}

func (f *front) list(ctx context.Context) ([]*sdk.Tool, error) {
	infos, err := f.caller.conn().List(ctx)
	if err != nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: fault.From(err).Message}
	}
	tools := make([]*sdk.Tool, len(infos))
	for i, info := range infos {
		tools[i] = &sdk.Tool{
			Name:        info.Name,
			Description: info.Description,
			InputSchema: info.Schema,
			Annotations: &sdk.ToolAnnotations{ReadOnlyHint: info.ReadOnly, DestructiveHint: &info.Destructive},
		}
	}
	return tools, nil
}
