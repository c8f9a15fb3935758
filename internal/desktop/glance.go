package desktop

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/deskrig/deskrig/internal/desktop/a11y"
	"github.com/deskrig/deskrig/internal/desktop/driver"
)

const (
	// glanceTimeout is short, since a person's task waits for the glance.
	glanceTimeout = 1500 * time.Millisecond

	maxAddress = 1000
)

// Glance returns a window's address and selection, as far as its app tells them at once.
func (d *Desk) Glance(ctx context.Context, w driver.Window) a11y.Glance {
	reader, err := d.treeReader(ctx)
	if err != nil {
		return a11y.Glance{}
	}
	ctx, cancel := context.WithTimeout(ctx, glanceTimeout)
	defer cancel()
	seen := reader.Glance(ctx, w)
	return a11y.Glance{
		Address:   shorten(withoutLogin(seen.Address), maxAddress),
		Selection: shorten(strings.TrimSpace(seen.Selection), a11y.MaxSelection),
	}
}

// withoutLogin drops the user name and password, which a browser hides too.
func withoutLogin(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.User == nil {
		return address
	}
	parsed.User = nil
	return parsed.String()
}

func shorten(text string, characters int) string {
	if utf8.RuneCountInString(text) <= characters {
		return text
	}
	return fmt.Sprintf("%.*s…", characters, text)
}
