package proc

import (
	"fmt"
	"net/netip"
	"testing"
)

// Nothing here is dialled: the addresses are only parsed.
func TestAReadyURLLeadsOnlyToLoopback(t *testing.T) {
	for text, want := range map[string]string{
		"http://127.0.0.1:3000/health":        "[127.0.0.1] 3000",
		"HTTPS://App.Localhost/":              "[127.0.0.1 ::1] 443",
		"http://0.0.0.0:8080":                 "[127.0.0.1 ::1] 8080",
		"http://[::1]/":                       "[::1] 80",
		"http://example.invalid/":             "refused",
		"http://localhost.example.invalid/":   "refused",
		"http://127.0.0.1@example.invalid:1/": "refused",
		"http://192.0.2.1/":                   "refused",
		"http://localhost:0/":                 "refused",
		"file:///health":                      "refused",
		"localhost:3000":                      "refused",
	} {
		got := "refused"
		if u, err := parseReadyURL(text); err == nil {
			got = fmt.Sprint(u.hosts, u.port)
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func FuzzReadyURL(f *testing.F) {
	for _, seed := range []string{"http://localhost:3000/health", "https://a:b@[::1]/", "http://127.0.0.1.example.test",
		"http://[::ffff:127.0.0.1]:0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		u, err := parseReadyURL(text)
		if err != nil {
			return
		}
		for _, host := range u.hosts {
			if !netip.MustParseAddr(host).IsLoopback() || u.port < 1 || u.port > 65535 {
				t.Errorf("%q leads to %s, port %d", text, host, u.port)
			}
		}
	})
}
