//go:build linux

package portal

import (
	"bufio"
	"context"
	"image/png"
	"net/url"
	"os"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/picture"
)

// Screenshot returns all monitors in one picture. GNOME flashes the screen for
// each, so it serves only where the screen cannot be streamed.
func (p *Portal) Screenshot(ctx context.Context) (picture.Frame, error) {
	r := permission{
		name:   "Screenshot",
		grant:  "allow it",
		remedy: "Allow it in the dialog, or clear the stored refusal with: flatpak permission-remove screenshot screenshot",
		// xdg-desktop-portal 1.16 gives its dialog D-Bus's default 25 s, and then
		// drops the request without a response.
		dialogTimeout: 26 * time.Second,
	}
	p.mu.Lock()
	if p.screenshot == nil || p.screenshot.ended() {
		p.screenshot = begin(p, r, func(ctx context.Context) (picture.Frame, error) { return p.shoot(ctx, r) })
	}
	pending := p.screenshot
	p.mu.Unlock()
	return pending.wait(ctx, r)
}

func (p *Portal) shoot(ctx context.Context, r permission) (picture.Frame, error) {
	conn, err := p.connect(ctx)
	if err != nil {
		return picture.Frame{}, err
	}
	asked := time.Now()
	results, err := request(ctx, conn, r, Screenshot+".Screenshot", options{"interactive": false}, "")
	if err != nil {
		return picture.Frame{}, err
	}
	uri, _ := results["uri"].Value().(string)
	frame, err := takeFile(uri, asked)
	if err != nil {
		return frame, fault.New(fault.Unavailable, "The portal's screenshot cannot be read (%v). Restart xdg-desktop-portal.", err)
	}
	return frame, nil
}

// takeFile reads the picture, and removes it from the person's Pictures folder
// if it was made for this request.
func takeFile(uri string, asked time.Time) (picture.Frame, error) {
	address, err := url.Parse(uri)
	if err != nil {
		return picture.Frame{}, err
	}
	file, err := os.Open(address.Path)
	if err != nil {
		return picture.Frame{}, err
	}
	defer file.Close()
	img, err := png.Decode(bufio.NewReader(file))
	if err != nil {
		return picture.Frame{}, err
	}
	const coarseClock = 2 * time.Second
	if info, err := file.Stat(); err == nil && info.ModTime().After(asked.Add(-coarseClock)) {
		os.Remove(address.Path)
	}
	return picture.FromImage(img), nil
}
