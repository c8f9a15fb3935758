package models

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/version"
)

const (
	// stall is how long a download may bring nothing before it is tried again.
	stall    = time.Minute
	attempts = 3

	maxListing = 8 << 20
)

// server is the hub or the package index.
type server struct {
	client *http.Client
	base   string
	accept string

	// mirror is the variable that replaces base, and remedy is what to do if
	// the server does not have a file.
	mirror, remedy string
	// chinaMirror is a value for it where the server itself is blocked or slow.
	chinaMirror string
}

// remote is a file on a server. gitID stands in where it has no SHA-256.
type remote struct {
	name, url     string
	size          int64
	sha256, gitID string
}

func (f remote) matches(local string) bool {
	h, want := sha256.New(), f.sha256
	if want == "" {
		h, want = sha1.New(), f.gitID
		fmt.Fprintf(h, "blob %d\x00", f.size)
	}
	sum, _, err := digest(h, local)
	return err == nil && sum == want
}

// download brings a part's files into a folder, going on from what is there.
func download(ctx context.Context, p part, setup Setup, to string) (err error) {
	var (
		from  server
		files []remote
	)
	if p.wheel.name != "" {
		from = indexOf(setup)
		files, err = p.wheel.locate(ctx, from)
	} else {
		from = hubOf(setup)
		files, err = locateFiles(ctx, from, p)
	}
	for i := 0; i < len(files) && err == nil; i++ {
		err = from.fetch(ctx, files[i], filepath.Join(to, files[i].name), func(done int64) {
			setup.Progress(fmt.Sprintf("Downloading %s: %s, %d of %d MB", p.name, files[i].name, done/1e6, files[i].size/1e6))
		})
	}
	return err
}

func (s server) fetch(ctx context.Context, file remote, local string, report func(done int64)) (err error) {
	for attempt := 1; !file.matches(local); attempt++ {
		if attempt > attempts && err != nil {
			return err
		} else if attempt > attempts {
			return errors.Join(fault.New(fault.Unavailable,
				"%s does not have the checksum that was published, and was discarded. Try again, or unset %s.",
				file.name, s.mirror), os.Remove(local))
		}
		if err = s.resume(ctx, file, local, report); ctx.Err() != nil || fault.Is(err, fault.NotFound) {
			return err
		}
	}
	return nil
}

// resume completes a file, or starts over if it has its size already.
func (s server) resume(ctx context.Context, from remote, local string, report func(done int64)) error {
	file, err := os.OpenFile(local, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	done, _ := file.Seek(0, io.SeekEnd)
	if done >= from.size {
		done = 0
	}
	return s.get(ctx, from.url, done, func(body io.Reader, response *http.Response) error {
		if response.StatusCode != http.StatusPartialContent {
			done = 0
		}
		if err := file.Truncate(done); err != nil {
			return err
		}
		for done < from.size {
			report(done)
			n, err := io.CopyN(io.NewOffsetWriter(file, done), body, min(1e6, from.size-done))
			if done += n; err != nil {
				return err
			}
		}
		return nil
	})
}

// get asks for an address from an offset on.
func (s server) get(ctx context.Context, address string, offset int64, read func(body io.Reader, response *http.Response) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(stall, func() { cancel(errors.New("it stopped answering")) })
	defer watchdog.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return fault.New(fault.Unavailable, "%s is not a web address. Correct it, or unset it.", s.mirror)
	}
	// A mirror's address may hold a password or a token.
	shown := &url.URL{Scheme: request.URL.Scheme, Host: request.URL.Host, Path: request.URL.Path}
	failed := func(err error) error {
		if withAddress, ok := errors.AsType[*url.Error](err); ok {
			err = withAddress.Err
		}
		return fault.New(fault.Unavailable,
			"The download of %s failed (%w). Run the set-up again to go on, or name a mirror in %s (in mainland China: %[3]s=%[4]s).",
			shown, err, s.mirror, s.chinaMirror)
	}
	request.Header.Set("Accept", cmp.Or(s.accept, "*/*"))
	request.Header.Set("User-Agent", "deskrig/"+version.String())
	// A link or a redirect to the mirror itself does not repeat the password.
	if base, err := url.Parse(s.base); err == nil && base.User != nil && base.Scheme == shown.Scheme && base.Host == shown.Host {
		password, _ := base.User.Password()
		request.SetBasicAuth(base.User.Username(), password)
	}
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	response, err := s.client.Do(request)
	if err != nil {
		return failed(err)
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK, http.StatusPartialContent:
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound:
		return fault.New(fault.NotFound, "%s answered %s. %s, or give a folder with --from.", shown, response.Status, s.remedy)
	default:
		return failed(errors.New(response.Status))
	}
	if err := read(watched{response.Body, watchdog}, response); err != nil {
		return failed(err)
	}
	return nil
}

// watched puts off a watchdog with each read.
type watched struct {
	io.Reader
	watchdog *time.Timer
}

func (w watched) Read(p []byte) (int, error) {
	w.watchdog.Reset(stall)
	return w.Reader.Read(p)
}
