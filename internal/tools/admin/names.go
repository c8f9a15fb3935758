package admin

import "github.com/deskrig/deskrig/internal/tool"

// The tools that Go code calls.
const (
	Status      tool.Name[tool.None, Health]       = "daemon_status"
	Listen      tool.Name[tool.None, Health]       = "daemon_listen"
	Stop        tool.Name[tool.None, Stopped]      = "daemon_stop"
	Restart     tool.Name[RestartInput, tool.None] = "daemon_restart"
	AddToken    tool.Name[TokenInput, NewToken]    = "token_add"
	ListTokens  tool.Name[tool.None, Tokens]       = "token_list"
	RevokeToken tool.Name[TokenName, tool.None]    = "token_revoke"
)
