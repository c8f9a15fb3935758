package models

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

func TestAWheelComesFromAPrivateIndex(t *testing.T) {
	const name, content = "a_b-1-py3-none-any.whl", "a wheel"
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the password went to another server")
		}
		fmt.Fprint(w, content)
	}))
	defer storage.Close()
	var link string
	index := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch user, password, _ := r.BasicAuth(); {
		case user != "me" || password != "p@ss":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/simple/a-b/":
			http.Redirect(w, r, "http://"+r.Host+"/moved/simple/a-b/", http.StatusMovedPermanently)
		case r.URL.Path == "/moved/files/"+name:
			fmt.Fprint(w, content)
		case r.URL.Path != "/moved/simple/a-b/":
			w.WriteHeader(http.StatusNotFound)
		case strings.Contains(r.Header.Get("Accept"), "text/html"):
			fmt.Fprintf(w, `<a href="%s%s#md5=0" data-yanked="">%[2]s</a>`, link, name)
		default:
			fmt.Fprint(w, `{"files":[]}`)
		}
	}))
	defer index.Close()
	setup := Setup{Env: spawn.Env{"PIP_INDEX_URL=" + strings.Replace(index.URL, "//", "//me:p%40ss@", 1) + "/simple/"}, Client: index.Client(), Progress: func(string) {}}
	wanted := part{wheel: wheel{remote: remote{name: name, size: int64(len(content)), sha256: fmt.Sprintf("%x", sha256.Sum256([]byte(content)))}}}
	for _, link = range []string{"../../files/", index.URL + "/moved/files/", storage.URL + "/"} {
		folder := t.TempDir()
		must(t, download(t.Context(), wanted, setup, folder))
		if got, _ := os.ReadFile(filepath.Join(folder, name)); string(got) != content {
			t.Errorf("%s gave %q", link, got)
		}
	}
}
