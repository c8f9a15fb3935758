package config

import (
	"net/url"
	"strings"
	"unicode"
)

// HTTP is the loopback port of MCP and the page. Port 0 takes any free one.
type HTTP struct {
	Port int `toml:"port"`

	// PublicURL is the address of the person's own HTTPS proxy to the port.
	PublicURL string `toml:"public_url"`
}

// PublicOrigin spells PublicURL as a browser does in its Origin header. It is ""
// if there is none, or if that is not a plain https address.
func (h HTTP) PublicOrigin() string {
	parsed, err := url.Parse(h.PublicURL)
	if err != nil || parsed.Scheme != "https" || parsed.Hostname() == "" {
		return ""
	}
	if parsed.User != nil || strings.Trim(parsed.Path, "/") != "" || parsed.RawQuery != "" || parsed.Fragment != "" {
		return ""
	}
	if strings.ContainsFunc(parsed.Host, func(r rune) bool { return r > unicode.MaxASCII }) {
		return "" // a browser would send its xn-- form
	}
	return "https://" + strings.ToLower(strings.TrimSuffix(parsed.Host, ":443"))
}

func (h HTTP) check(doc *Document) error {
	if h.PublicURL != "" && h.PublicOrigin() == "" {
		return doc.Errorf([]string{"http", "public_url"},
			"%.80q cannot be used. Give your proxy's HTTPS address in ASCII and without a path, such as \"https://desk.example.com\".", h.PublicURL)
	}
	return nil
}
