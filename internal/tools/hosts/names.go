package hosts

import "github.com/deskrig/deskrig/internal/tool"

// The tools that Go code calls.
const (
	Add    tool.Name[AddInput, Added]        = "host_add"
	Remove tool.Name[RemoveInput, tool.None] = "host_remove"
)
