package loopback

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// A proxy on this machine connects from 127.0.0.1 like any local program, so only
// what it says tells it apart: the public Host, or a header that proxies add.
// Whoever is beyond it can choose the Host, but cannot take such a header away.

type publicOriginKey struct{}

// HandlePublic is Handle for a route that the person's proxy may reach too.
func (s *Server) HandlePublic(pattern string, handler http.Handler) {
	s.mux.Handle(pattern, handler)
	s.public.Handle(pattern, handler)
}

// ProxiedFrom returns the public origin through which a request came, or "" for a local one.
func ProxiedFrom(r *http.Request) string {
	origin, _ := r.Context().Value(publicOriginKey{}).(string)
	return origin
}

func isForwarded(r *http.Request) bool {
	for name := range r.Header {
		if strings.HasPrefix(name, "X-Forwarded-") || slices.Contains([]string{"Forwarded", "Via", "X-Real-Ip"}, name) {
			return true
		}
	}
	return false
}

// namesHostOf allows for the port being left out, as nginx's $host does.
func namesHostOf(origin string, r *http.Request) bool {
	public, err := url.Parse(origin)
	if origin == "" || err != nil {
		return false
	}
	return strings.EqualFold((&url.URL{Host: r.Host}).Hostname(), public.Hostname())
}

// serveProxied takes the local Host too, which many proxies put in the public one's place.
func (s *Server) serveProxied(w http.ResponseWriter, r *http.Request, isLocalHost bool) {
	public := s.PublicOrigin()
	origin, sent := r.Header["Origin"]
	_, route := s.public.Handler(r)
	switch {
	case public == "":
		refuse(w, "This request came through a proxy. To use the page that way, set public_url under [http] in config.toml.")
	case !isLocalHost && !namesHostOf(public, r):
		refuse(w, "That Host is not served. Use the address in public_url.")
	case sent && origin[0] != public:
		refuse(w, "Requests from other web pages are refused. Use the address in public_url.")
	case route == "":
		refuse(w, "Only the workbench page is served through a proxy.")
	default:
		s.public.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), publicOriginKey{}, public)))
	}
}
