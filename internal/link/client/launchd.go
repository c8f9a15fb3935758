package client

import (
	"context"
	"time"

	"github.com/deskrig/deskrig/internal/base/autostart"
	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/ipc"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// startThroughLaunchd reports whether an installed agent's daemon now listens. One
// that this process started would have its app's permissions, and not Deskrig's own.
func startThroughLaunchd(ctx context.Context, env spawn.Env, home config.Home) bool {
	// launchd starts a job at most every 10 s.
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	// The request is repeated, since it does nothing while the last daemon is still exiting.
	for autostart.Kickstart(ctx, env, string(home)) {
		for range 50 {
			if socket, err := ipc.Dial(ctx, string(home)); err == nil {
				socket.Close()
				return true
			}
			time.Sleep(10 * time.Millisecond) // it is not our child, so no event tells
		}
	}
	return false
}
