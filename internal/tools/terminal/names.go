package terminal

import "github.com/deskrig/deskrig/internal/tool"

// The tools that Go code calls.
const (
	Create    tool.Name[CreateInput, Created]   = "session_create"
	Interrupt tool.Name[Target, Outcome]        = "session_interrupt"
	Resize    tool.Name[ResizeInput, tool.None] = "session_resize"
	Attach    tool.Name[Target, Streamed]       = "session_attach"
	Run       tool.Name[RunInput, Streamed]     = "session_run"
	Read      tool.Name[ReadInput, Outcome]     = "session_read_output"
	List      tool.Name[ListInput, Listing]     = "session_list"
	Close     tool.Name[CloseInput, Closed]     = "session_close"
)
