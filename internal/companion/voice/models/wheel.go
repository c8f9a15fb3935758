package models

import (
	"archive/zip"
	"cmp"
	"context"
	"fmt"
	"html"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// wheel is a Python package in which makers publish their files. It is only a
// zip file to us: nothing of it is installed, and no Python is needed.
type wheel struct {
	remote

	// inside is the file, or the folder if it ends in a slash, to unpack.
	inside string
}

func indexOf(setup Setup) server {
	return server{
		client: setup.Client,
		base:   strings.TrimSuffix(cmp.Or(setup.Env.Get("PIP_INDEX_URL"), "https://pypi.org/simple"), "/"),
		// Left to choose, an index may send JSON.
		accept:      "text/html, application/vnd.pypi.simple.v1+html, */*;q=0.01",
		mirror:      "PIP_INDEX_URL",
		chinaMirror: "https://pypi.tuna.tsinghua.edu.cn/simple",
		remedy:      "Name another package index in PIP_INDEX_URL",
	}
}

// locate finds the wheel on its project's page of the simple repository API,
// which every mirror has in HTML.
func (w wheel) locate(ctx context.Context, index server) ([]remote, error) {
	if w.sha256 == "" {
		return nil, fault.New(fault.NotFound,
			"There is no build of it for %s on %s. The system's voice still works.", runtime.GOOS, runtime.GOARCH)
	}
	project, _, _ := strings.Cut(w.name, "-")
	err := index.get(ctx, index.base+"/"+strings.ReplaceAll(project, "_", "-")+"/", 0, func(body io.Reader, response *http.Response) error {
		page, err := io.ReadAll(io.LimitReader(body, maxListing))
		w.url = linkTo(w.name, page, response.Request.URL)
		return err
	})
	if err == nil && w.url == "" {
		err = fault.New(fault.Unavailable, "The package index does not list %s. %s.", w.name, index.remedy)
	}
	return []remote{w.remote}, err
}

// linkTo returns the address of a page's link to a file, if it has one. The file
// is pinned, so it counts even if yanked, and the link's hash is not needed. An
// HTML parser would build its tables at every start of the program.
func linkTo(file string, page []byte, base *url.URL) string {
	links := regexp.MustCompile(`(?i)<(a|base)\s(?:(?:[^>"']|"[^"]*"|'[^']*')*?\s)?href\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)`)
	for _, match := range links.FindAllStringSubmatch(string(page), -1) {
		switch link, err := base.Parse(html.UnescapeString(strings.Trim(match[2], "\"' \t\r\n"))); {
		case err != nil:
		case strings.EqualFold(match[1], "base"):
			base = link
		case path.Base(link.Path) == file:
			return link.String()
		}
	}
	return ""
}

func (w wheel) unpack(from, to string) error {
	file := filepath.Join(from, w.name)
	if !w.matches(file) {
		return fmt.Errorf("%s does not have the checksum that was published", w.name)
	}
	archive, err := zip.OpenReader(file)
	if err != nil {
		return err
	}
	defer archive.Close()
	if folder, isFolder := strings.CutSuffix(w.inside, "/"); isFolder {
		files, err := fs.Sub(archive, folder)
		if err != nil {
			return err
		}
		return os.CopyFS(to, files)
	}
	data, err := fs.ReadFile(archive, w.inside)
	return cmp.Or(err, os.WriteFile(filepath.Join(to, path.Base(w.inside)), data, 0o600))
}
