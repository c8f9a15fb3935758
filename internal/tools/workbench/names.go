package workbench

import (
	"github.com/deskrig/deskrig/internal/tool"
)

// The tools that Go code calls.
const (
	OpenPage  tool.Name[OpenInput, Address] = "page_open"
	TokenUses tool.Name[tool.None, Uses]    = "token_uses"
)
