package loopback

import (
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
