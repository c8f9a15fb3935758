package agents

import (
	"github.com/deskrig/deskrig/internal/agents/hooks"
	"github.com/deskrig/deskrig/internal/tool"
)

// The tools that Go code calls.
const (
	Report   tool.Name[hooks.Report, Heard]  = "agent_report"
	Launched tool.Name[LaunchInput, Handoff] = "agent_launched"
	Place    tool.Name[tool.None, Placement] = "agent_placement"
	List     tool.Name[tool.None, Listing]   = "agent_list"
	Run      tool.Name[RunInput, Result]     = "agent_run"
	Wait     tool.Name[WaitInput, Result]    = "agent_wait"
)
