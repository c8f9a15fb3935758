package desktop

import "github.com/deskrig/deskrig/internal/tool"

// The tools that Go code calls.
const (
	GetScreenInfo    tool.Name[OnMonitor, ScreenInfo]          = "get_screen_info"
	TakeScreenshot   tool.Name[ScreenshotInput, Screenshot]    = "get_screenshot"
	CheckPermissions tool.Name[tool.None, Permissions]         = "check_permissions"
	WaitForScreen    tool.Name[ScreenWaitInput, Waited]        = "screen_wait"
	Scroll           tool.Name[ScrollInput, Acted]             = "mouse_scroll"
	ListWindows      tool.Name[WindowListInput, WindowListing] = "window_list"
	ReadText         tool.Name[ReadTextInput, WindowText]      = "screen_read_text"
)
