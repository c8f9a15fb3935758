// Package proxy finds the HTTP proxy that a person has set, in their environment
// or their system's settings. The daemon's own environment has none. It knows
// nothing of what is fetched, and runs no proxy script (PAC).
package proxy

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

// askTimeout bounds the question to the system's settings.
const askTimeout = 5 * time.Second

// FromEnv reads the usual variables.
func FromEnv(env spawn.Env) httpproxy.Config {
	get := func(name string) string { return cmp.Or(env.Get(name), env.Get(strings.ToLower(name))) }
	return httpproxy.Config{
		HTTPProxy:  cmp.Or(get("HTTP_PROXY"), get("ALL_PROXY")),
		HTTPSProxy: cmp.Or(get("HTTPS_PROXY"), get("ALL_PROXY")),
		NoProxy:    get("NO_PROXY"),
	}
}

// Find is FromEnv or, where that names no proxy, the system's setting.
func Find(ctx context.Context, env spawn.Env) httpproxy.Config {
	own := FromEnv(env)
	if own.HTTPProxy+own.HTTPSProxy != "" {
		return own
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	found := fromSystem(ctx, env)
	found.NoProxy += "," + own.NoProxy
	return found
}

// Client returns a client that goes through the proxies.
func Client(proxies httpproxy.Config) *http.Client {
	if proxies.HTTPProxy+proxies.HTTPSProxy == "" {
		return http.DefaultClient
	}
	choose := proxies.ProxyFunc()
	return &http.Client{Transport: &http.Transport{
		Proxy:             func(r *http.Request) (*url.URL, error) { return choose(r.URL) },
		DisableKeepAlives: true, // nobody would close them
	}}
}

// address is empty for a proxy that is not filled in.
func address(scheme, host, port string) string {
	if host == "" || port == "" || port == "0" {
		return ""
	}
	return scheme + "://" + net.JoinHostPort(host, port)
}

// parseGnome reads the output of `gsettings list-recursively org.gnome.system.proxy`,
// whose lines are like: org.gnome.system.proxy.https port 7890
func parseGnome(listing string) httpproxy.Config {
	values := map[string]string{}
	for line := range strings.Lines(listing) {
		if words := strings.SplitN(strings.TrimSpace(line), " ", 3); len(words) == 3 {
			kind := strings.TrimPrefix(words[0], "org.gnome.system.proxy")
			values[kind+"."+words[1]] = strings.NewReplacer("@as ", "", "'", "", "[", "", "]", "").Replace(words[2])
		}
	}
	if values[".mode"] != "manual" {
		return httpproxy.Config{}
	}
	of := func(scheme, kind string) string { return address(scheme, values[kind+".host"], values[kind+".port"]) }
	// GNOME uses the HTTP proxy for HTTPS too, unless that has its own.
	plain := cmp.Or(of("http", ".http"), of("socks5", ".socks"))
	return httpproxy.Config{HTTPProxy: plain, HTTPSProxy: cmp.Or(of("http", ".https"), plain), NoProxy: values[".ignore-hosts"]}
}

// parseMac reads the output of `scutil --proxy`, whose lines are like "HTTPSPort : 7890".
// The entries of its one list, the exceptions, have numbers for names.
func parseMac(listing string) httpproxy.Config {
	values := map[string]string{}
	var exceptions []string
	listing, _, _ = strings.Cut(listing, "__SCOPED__") // each network interface's own copy follows
	for line := range strings.Lines(listing) {
		name, value, found := strings.Cut(strings.TrimSpace(line), " : ")
		if found && strings.Trim(name, "0123456789") == "" {
			exceptions = append(exceptions, value)
		}
		values[name] = value
	}
	of := func(scheme, kind string) string {
		if values[kind+"Enable"] != "1" {
			return ""
		}
		return address(scheme, values[kind+"Proxy"], values[kind+"Port"])
	}
	return httpproxy.Config{
		HTTPProxy:  cmp.Or(of("http", "HTTP"), of("socks5", "SOCKS")),
		HTTPSProxy: cmp.Or(of("http", "HTTPS"), of("socks5", "SOCKS")),
		NoProxy:    strings.Join(exceptions, ","),
	}
}

// parseWindows reads the registry's ProxyServer, which is "host:port" or a list
// like "http=host:port;https=host:port", and its ProxyOverride.
func parseWindows(server, override string) httpproxy.Config {
	proxies := httpproxy.Config{NoProxy: strings.ReplaceAll(override, ";", ",")}
	var all string
	for _, entry := range strings.FieldsFunc(server, func(r rune) bool { return r == ';' || r == ' ' }) {
		switch kind, place, hasKind := strings.Cut(entry, "="); {
		case !hasKind:
			all = entry
		case kind == "http":
			proxies.HTTPProxy = place
		case kind == "https":
			proxies.HTTPSProxy = place
		case kind == "socks":
			all = "socks5://" + place
		}
	}
	proxies.HTTPProxy = cmp.Or(proxies.HTTPProxy, all)
	proxies.HTTPSProxy = cmp.Or(proxies.HTTPSProxy, all)
	return proxies
}
