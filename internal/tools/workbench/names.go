package workbench

import (
	"github.com/deskrig/deskrig/internal/agents/launch"
	"github.com/deskrig/deskrig/internal/tool"
)

// The tools that Go code calls.
const (
	Report   tool.Name[launch.Report, tool.None] = "agent_report"
	OpenPage tool.Name[OpenInput, Address]       = "page_open"
)
