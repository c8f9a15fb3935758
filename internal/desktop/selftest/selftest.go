// Package selftest is the part of the driver test suite that is safe on a
// person's own desktop: it looks, and moves the pointer, but never clicks or
// types. It knows no particular system.
package selftest

import (
	"context"
	"errors"
	"fmt"
	"image"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/doctor"
	"github.com/deskrig/deskrig/internal/desktop"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/picture"
)

// Permissions reports what the desktop allows. It neither looks nor prompts.
func Permissions(ctx context.Context, desk *desktop.Desk) []doctor.Finding {
	var working []string
	var missing []doctor.Finding
	for _, p := range desk.Permissions(ctx) {
		if p.OK {
			working = append(working, p.Name)
		} else {
			missing = append(missing, doctor.Finding{Name: "desktop " + p.Name, Status: doctor.Warn, Detail: "Not available.", Fix: p.Hint})
		}
	}
	detail := desk.Driver().Name() + ": " + strings.Join(working, ", ")
	return append([]doctor.Finding{{Name: "desktop", Status: doctor.OK, Detail: detail}}, missing...)
}

// Run tries the driver on every monitor.
func Run(ctx context.Context, desk *desktop.Desk, agent desktop.Agent) []doctor.Finding {
	var findings []doctor.Finding
	note := func(name, detail string, err error) {
		finding := doctor.Finding{Name: "desktop " + name, Status: doctor.OK, Detail: detail}
		if err != nil {
			finding.Status, finding.Detail, finding.Fix = doctor.Fail, "Failed.", err.Error()
		}
		findings = append(findings, finding)
	}
	screens, err := desk.Screens(ctx)
	note("monitors", fmt.Sprintf("%d found", len(screens)), err)
	for _, s := range screens {
		detail, err := capture(ctx, desk, s)
		note("capture of "+s.Name, detail, err)
		note("pointer on "+s.Name, "lands where it is sent",
			desk.Drive(ctx, agent, func(ctx context.Context, controller *desktop.Controller) error {
				return point(ctx, desk, controller, s)
			}))
	}
	windows, err := desk.Driver().Windows(ctx)
	note("window list", fmt.Sprintf("%d open", len(windows)), err)
	return findings
}

func capture(ctx context.Context, desk *desktop.Desk, s desktop.Screen) (string, error) {
	var size image.Point
	black := false
	if err := desk.Capture(ctx, s, func(f picture.Frame) { size, black = f.Size, isBlack(f) }); err != nil {
		return "", err
	}
	if skew := size.X*s.Size.Y - size.Y*s.Size.X; max(skew, -skew) > 2*max(size.X, size.Y) {
		return "", fmt.Errorf("the capture is %v, not the shape of the monitor's %v; please report this", size, s.Pixels)
	}
	if black {
		return "", errors.New("the capture is all black; wake and unlock the screen, and open a window on it")
	}
	return fmt.Sprintf("%dx%d at %g%%, shown as %dx%d", size.X, size.Y, 100*s.Scale, s.Size.X, s.Size.Y), nil
}

func isBlack(f picture.Frame) bool {
	for y := range f.Size.Y {
		for x := range f.Size.X {
			if c := f.At(image.Pt(x, y)); c.R|c.G|c.B != 0 {
				return false
			}
		}
	}
	return true
}

// point stays away from the corners, where desktops have hot spots.
func point(ctx context.Context, desk *desktop.Desk, controller *desktop.Controller, s desktop.Screen) error {
	if home, at, err := desk.Pointer(ctx); err == nil {
		defer controller.Move(ctx, home, at) //nolint:errcheck // a failure has shown below
	}
	for _, to := range []image.Point{s.Size.Div(8), s.Size.Mul(7).Div(8)} {
		if err := controller.Move(ctx, s, to); err != nil {
			return err
		}
		var on desktop.Screen
		var at image.Point
		arrived, err := driver.Poll(ctx, 2*time.Second, func() (ok bool, err error) {
			on, at, err = desk.Pointer(ctx)
			return on.Bounds == s.Bounds && at.Sub(to).In(image.Rect(-2, -2, 3, 3)), err
		})
		if err != nil {
			return err
		}
		if !arrived {
			return fmt.Errorf("the pointer was sent to %v but is at %v on %s; leave the mouse alone and try again", to, at, on.Name)
		}
	}
	return nil
}
