// Package site serves the overlay's page to its own webview, from a loopback
// port of deskrig-companion: the embedded files, the person's avatar, a socket
// to the window, and a way through to the daemon. It knows nothing of what is
// said on either socket.
package site

import (
	"compress/gzip"
	"crypto/rand"
	"embed"
	"io"
	"mime"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"time"

	"github.com/coder/websocket"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/companion/overlay"
)

// assets is built from web/ by `npm run build`.
//
//go:embed assets/*.gz
var assets embed.FS

// MaxAvatar is the size of the largest VRM file, in bytes.
const MaxAvatar = 256 << 20

// contentPolicy allows nothing from elsewhere. Blobs are an avatar's textures.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' blob: data:; " +
	"connect-src 'self' blob: data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// Serve serves until the process ends, and returns the page's address. Window
// is given each socket that the page opens to the window.
func Serve(launch overlay.Launch, window func(*websocket.Conn)) (string, error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return "", fault.New(fault.Unavailable, "No loopback port can be opened (%w). Check the firewall.", err)
	}
	// Other users of this machine can reach the port, but do not know the folder.
	self, folder := listener.Addr().String(), "/"+rand.Text()+"/"
	daemon := &url.URL{Scheme: "http", Host: launch.Daemon, Path: overlay.Mount}

	mux := http.NewServeMux()
	mux.Handle("/page/", &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(daemon)
		if r.In.Header.Get("Origin") == "http://"+self {
			r.Out.Header.Set("Origin", "http://"+launch.Daemon)
		}
	}})
	mux.HandleFunc("GET "+folder+"window", func(w http.ResponseWriter, r *http.Request) {
		if conn, err := websocket.Accept(w, r, nil); err == nil {
			defer func() { _ = conn.CloseNow() }()
			window(conn)
		}
	})
	mux.HandleFunc("GET "+folder+"avatar.vrm", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, launch.Avatar) })
	mux.HandleFunc("GET "+folder+"{name}", serveAsset)
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})}
	go func() { _ = server.Serve(listener) }()
	return "http://" + self + folder + "overlay.html#pair=" + launch.Code, nil
}

// CheckAvatar says why a file cannot be served as the avatar.
func CheckAvatar(file string) error {
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() || info.Size() > MaxAvatar {
		return fault.New(fault.InvalidArgument,
			"The avatar %s is not a file of at most %d MiB. Correct avatar under [companion] in config.toml.", file, MaxAvatar>>20)
	}
	return nil
}

func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	packed, err := assets.Open("assets/" + name + ".gz")
	if err != nil {
		http.NotFound(w, r)
		return
	}
	defer packed.Close()
	w.Header().Set("Content-Type", mime.TypeByExtension(path.Ext(name)))
	if plain, err := gzip.NewReader(packed); err == nil {
		_, _ = io.Copy(w, plain)
	}
}
