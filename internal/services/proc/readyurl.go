package proc

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// requestTimeout is long, since dev servers compile a page when it is first asked for.
const requestTimeout = 15 * time.Second

// readyURL is a health check on this machine. No policy judges its requests,
// so they go to fixed loopback addresses: no name is resolved, no proxy used
// and no redirect followed.
type readyURL struct {
	address *url.URL
	hosts   []string
	port    int
}

func parseReadyURL(text string) (*readyURL, error) {
	address, err := url.Parse(text)
	if err != nil || (address.Scheme != "http" && address.Scheme != "https") {
		return nil, invalid("ready_url", "ready_url is not an http or https address. Write it as http://127.0.0.1:3000/health.")
	}
	u := &readyURL{address: address}
	host := strings.ToLower(address.Hostname())
	switch ip, _ := netip.ParseAddr(host); {
	case host == "localhost", strings.HasSuffix(host, ".localhost"), ip.IsUnspecified():
		u.hosts = []string{"127.0.0.1", "::1"}
	case ip.IsLoopback() && ip.Zone() == "":
		u.hosts = []string{ip.String()}
	default:
		return nil, invalid("ready_url", "ready_url must be on this machine, and %.80q is not. Use localhost, 127.0.0.1 or [::1].", host)
	}
	u.port, err = strconv.Atoi(cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme]))
	if err != nil || u.port < 1 || u.port > 65535 {
		return nil, invalid("ready_url", "The port of ready_url is out of range. Give 1 to 65535.")
	}
	return u, nil
}

// ask makes one request, and returns its status, or 0 if there was no answer.
func (u *readyURL) ask(ctx context.Context) (status int) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request := (&http.Request{URL: u.address, Header: http.Header{"Accept": {"*/*"}}}).WithContext(ctx)
	if password, ok := u.address.User.Password(); ok {
		request.SetBasicAuth(u.address.User.Username(), password)
	}
	transport := &http.Transport{
		DialContext:       u.dial,
		DisableKeepAlives: true,
		// Dev servers sign their own certificates, and only the status is read.
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0
	}
	response.Body.Close()
	return response.StatusCode
}

func (u *readyURL) dial(ctx context.Context, _, _ string) (conn net.Conn, err error) {
	for _, host := range u.hosts {
		conn, err = new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(u.port)))
		if err == nil {
			break
		}
	}
	return conn, err
}
