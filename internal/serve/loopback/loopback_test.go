package loopback

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/deskrig/deskrig/internal/tool"
)

func TestSizeAndRateAreLimitedPerToken(t *testing.T) {
	server := &Server{Authenticate: func(secret string) *tool.Claim { return &tool.Claim{ID: secret} }}
	server.HandleToken("/", func(http.ResponseWriter, *http.Request, *tool.Claim) {})
	status := func(token string, size int64) int {
		request, response := httptest.NewRequest("POST", "http://localhost:1/", nil), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+token)
		request.ContentLength = size
		server.guard(1).ServeHTTP(response, request)
		return response.Code
	}
	if at, over := status("a", tool.MaxRequest), status("a", tool.MaxRequest+1); at != 200 || over != 413 {
		t.Errorf("at the size limit %d, over it %d", at, over)
	}
	served := 0
	for served < 1000*requestBurst && status("b", 0) == 200 {
		served++
	}
	if served < requestBurst || served == 1000*requestBurst || status("c", 0) != 200 {
		t.Errorf("%d requests were served, and then another token got %d", served, status("c", 0))
	}
}

func TestAProxiedRequestIsNeverTakenForALocalOne(t *testing.T) {
	const public, local = "https://desk.test:8443", "127.0.0.1:1"
	configured := public
	server := &Server{PublicOrigin: func() string { return configured }}
	tell := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, cmp.Or(ProxiedFrom(r), "local")) })
	server.HandlePublic("/page/", tell)
	server.Handle("/mcp", tell)
	ask := func(path, host, origin, header string) string {
		request, response := httptest.NewRequest("POST", "http://"+host+path, nil), httptest.NewRecorder()
		for name, value := range map[string]string{"Origin": origin, header: "x"} {
			if name != "" && value != "" {
				request.Header.Set(name, value)
			}
		}
		server.guard(1).ServeHTTP(response, request)
		if response.Code == http.StatusForbidden {
			return "refused"
		}
		return response.Body.String()
	}
	for _, c := range []struct{ path, host, origin, header, want string }{
		{"/page/", local, "http://" + local, "", "local"},
		{"/mcp", local, "", "", "local"},
		{"/page/", "desk.test:8443", public, "", public},
		{"/page/", "DESK.test", public, "X-Forwarded-For", public},
		{"/page/", local, public, "X-Forwarded-Proto", public},
		{"/page/", local, public, "", "refused"},
		{"/page/", local, "http://" + local, "X-Real-IP", "refused"},
		{"/page/", "desk.test", "http://desk.test:8443", "", "refused"},
		{"/page/", "other.test", public, "Via", "refused"},
		{"/mcp", "desk.test", "", "", "refused"},
		{"/mcp", local, "", "Forwarded", "refused"},
	} {
		if got := ask(c.path, c.host, c.origin, c.header); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
	configured = ""
	if got := ask("/page/", local, "", "X-Forwarded-For"); got != "refused" {
		t.Errorf("without public_url: got %s", got)
	}
}
