package process

import "github.com/deskrig/deskrig/internal/tool"

// The tools that Go code calls.
const (
	StreamLogs    tool.Name[LogStreamInput, tool.Content]  = "log_stream"
	Stop          tool.Name[StopInput, Stopped]            = "process_stop"
	RunWorkflow   tool.Name[WorkflowInput, WorkflowResult] = "workflow_run"
	Restart       tool.Name[RestartInput, WorkflowResult]  = "service_restart"
	DetectStack   tool.Name[DetectInput, DetectedStack]    = "workflow_detect"
	ListWorkflows tool.Name[WorkflowListInput, Workflows]  = "workflow_list"
)
