//go:build !windows

package proxy

import (
	"context"
	"runtime"

	"golang.org/x/net/http/httpproxy"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

// fromSystem finds no proxy where the program that would tell is missing.
func fromSystem(ctx context.Context, env spawn.Env) httpproxy.Config {
	if runtime.GOOS == "darwin" {
		listing, _ := env.Command(ctx, "/usr/sbin/scutil", "--proxy").Output()
		return parseMac(string(listing))
	}
	listing, _ := env.Command(ctx, "gsettings", "list-recursively", "org.gnome.system.proxy").Output()
	return parseGnome(string(listing))
}
