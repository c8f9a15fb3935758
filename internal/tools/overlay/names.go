package overlay

import (
	"github.com/deskrig/deskrig/internal/companion/overlay"
	"github.com/deskrig/deskrig/internal/tool"
)

// The tools that Go code calls.
const (
	Start tool.Name[tool.None, overlay.Status] = "overlay_start"
	Stop  tool.Name[tool.None, tool.None]      = "overlay_stop"
)
