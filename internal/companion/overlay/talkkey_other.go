//go:build !linux

package overlay

import (
	"context"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

// CheckTalkKey returns nil: only Linux has desktops that can have no talk key.
func CheckTalkKey(context.Context, spawn.Env) error { return nil }
