// Package system declares the tools that tell about this computer and reach
// the person at it. The work is done by packages machine, notify and clipboard.
package system

import (
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/admin"
)

// Tools returns the system toolset but for Notify. OnlyReads tells a caller that may run nothing.
func Tools(health func() admin.Health, onlyReads func(*tool.Caller) bool) []tool.Tool {
	return []tool.Tool{systemInfo(health, onlyReads), envGet(), clipboardWrite(), clipboardRead()}
}
