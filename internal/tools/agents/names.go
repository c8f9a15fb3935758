package agents

import (
	"github.com/deskrig/deskrig/internal/agents/dispatch"
	"github.com/deskrig/deskrig/internal/agents/hooks"
	"github.com/deskrig/deskrig/internal/tool"
)

// The tools that Go code calls.
const (
	Report   tool.Name[hooks.Report, Heard]           = "agent_report"
	Launched tool.Name[LaunchInput, dispatch.Handoff] = "agent_launched"
	List     tool.Name[tool.None, Listing]            = "agent_list"
	Run      tool.Name[RunInput, Result]              = "agent_run"
	Wait     tool.Name[WaitInput, Result]             = "agent_wait"
)
