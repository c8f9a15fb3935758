package page

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/serve/loopback"
)

// assets is built from web/ by `npm run build`. The files are compressed, and
// go to the browser as they are.
//
//go:embed assets/*.gz
var assets embed.FS

func assetAt(path string) (name, contentType string) {
	switch path {
	case "/":
		return "index.html", "text/html; charset=utf-8"
	case "/assets/page.js":
		return "page.js", "text/javascript; charset=utf-8"
	case "/assets/colours.js":
		return "colours.js", "text/javascript; charset=utf-8"
	case "/assets/page.css":
		return "page.css", "text/css; charset=utf-8"
	case "/assets/icon.svg":
		return "icon.svg", "image/svg+xml"
	case "/assets/licenses.txt":
		return "licenses.txt", "text/plain; charset=utf-8"
	}
	return "", ""
}

func serveAsset(w http.ResponseWriter, r *http.Request) {
	name, contentType := assetAt(r.URL.Path)
	packed, err := assets.ReadFile("assets/" + name + ".gz")
	if err != nil || (r.Method != http.MethodGet && r.Method != http.MethodHead) {
		loopback.Fail(w, http.StatusNotFound, fault.New(fault.NotFound, "There is nothing at this address. Run `deskrig open` for the workbench."))
		return
	}
	tag := fmt.Sprintf(`W/"%.8x"`, sha256.Sum256(packed))
	header := w.Header()
	header.Set("Content-Type", contentType)
	header.Set("Cache-Control", "no-cache")
	header.Set("ETag", tag)
	header.Set("Vary", "Accept-Encoding")
	switch {
	case r.Header.Get("If-None-Match") == tag:
		w.WriteHeader(http.StatusNotModified)
	case strings.Contains(r.Header.Get("Accept-Encoding"), "gzip"):
		header.Set("Content-Encoding", "gzip")
		_, _ = w.Write(packed)
	default:
		if plain, err := gzip.NewReader(bytes.NewReader(packed)); err == nil {
			_, _ = io.Copy(w, plain)
		}
	}
}
