package proxy

import (
	"net/url"
	"runtime"
	"testing"

	"golang.org/x/net/http/httpproxy"

	"github.com/deskrig/deskrig/e2e/xrig"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

func wantProxy(t *testing.T, proxies httpproxy.Config, host, want string) {
	t.Helper()
	got, err := proxies.ProxyFunc()(&url.URL{Scheme: "https", Host: host})
	if got == nil {
		got = &url.URL{}
	}
	if err != nil || got.String() != want {
		t.Errorf("%s goes through %q (%v), want %q; from %+v", host, got, err, want, proxies)
	}
}

func TestGnomesSettingServesWithoutVariables(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("GNOME's settings are read on Linux")
	}
	xrig.Need(t, "gsettings")
	env := spawn.Env{"PATH=/usr/bin:/bin", "HOME=" + t.TempDir(), "GSETTINGS_BACKEND=keyfile"}
	set := func(schema, key, value string) {
		if out, err := env.Command(t.Context(), "gsettings", "set", "org.gnome.system.proxy"+schema, key,
			value).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	set(".http", "host", "127.0.0.1")
	set(".http", "port", "7890")
	set("", "ignore-hosts", "['localhost', '*.inside.test']")
	wantProxy(t, Find(t.Context(), env), "hub.test", "")
	set("", "mode", "manual")
	wantProxy(t, Find(t.Context(), env), "hub.test", "http://127.0.0.1:7890")
	wantProxy(t, Find(t.Context(), env), "hub.inside.test", "")
	wantProxy(t, Find(t.Context(), env.With("no_proxy", "hub.test")), "hub.test", "")
	wantProxy(t, Find(t.Context(), env.With("all_proxy", "socks5://127.0.0.1:1080")), "hub.test", "socks5://127.0.0.1:1080")
}

func TestMacAndWindowsSettings(t *testing.T) {
	mac := parseMac(`<dictionary> {
  ExceptionsList : <array> {
    0 : *.local
    1 : 169.254/16
  }
  HTTPEnable : 0
  HTTPSEnable : 1
  HTTPSPort : 7890
  HTTPSProxy : 127.0.0.1
}`)
	wantProxy(t, mac, "hub.test", "http://127.0.0.1:7890")
	wantProxy(t, mac, "hub.local", "")
	wantProxy(t, parseMac("HTTPSEnable : 0\nHTTPSPort : 1\nHTTPSProxy : off"), "hub.test", "")

	wantProxy(t, parseWindows("127.0.0.1:7890", "localhost;*.inside.test;<local>"), "hub.test", "http://127.0.0.1:7890")
	wantProxy(t, parseWindows("127.0.0.1:7890", "localhost;*.inside.test;<local>"), "hub.inside.test", "")
	wantProxy(t, parseWindows("http=a:1;https=b:2;socks=c:3", ""), "hub.test", "http://b:2")
	wantProxy(t, parseWindows("socks=c:3", ""), "hub.test", "socks5://c:3")
}

func FuzzSettings(f *testing.F) {
	f.Add("org.gnome.system.proxy mode 'manual'\nHTTPEnable : 1\nhttps=a:1;b")
	f.Fuzz(func(_ *testing.T, text string) {
		for _, proxies := range []httpproxy.Config{parseGnome(text), parseMac(text), parseWindows(text, text)} {
			_, _ = proxies.ProxyFunc()(&url.URL{Scheme: "https", Host: "hub.test"})
		}
	})
}
