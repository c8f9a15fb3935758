package proxy

import (
	"context"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/sys/windows/registry"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

// fromSystem takes a value that is missing for one that is off.
func fromSystem(context.Context, spawn.Env) httpproxy.Config {
	key, err := registry.OpenKey(registry.CURRENT_USER, `Software\Microsoft\Windows\CurrentVersion\Internet Settings`, registry.QUERY_VALUE)
	if err != nil {
		return httpproxy.Config{}
	}
	defer key.Close()
	if enabled, _, _ := key.GetIntegerValue("ProxyEnable"); enabled == 0 {
		return httpproxy.Config{}
	}
	server, _, _ := key.GetStringValue("ProxyServer")
	override, _, _ := key.GetStringValue("ProxyOverride")
	return parseWindows(server, override)
}
